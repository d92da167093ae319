"""Two attempts at one prompt."""

import os
from pathlib import Path

from tests.bench.scenarios import register_scenario
from tests.support.server import wait_until
from tests.support.turns import AGENT_COMMAND


@register_scenario("attempt/start", "attempt/compare", "attempt/diff", "attempt/keep")
def measure_attempts(context):
    context.call("settings/update", agents={"scripted": {"command": AGENT_COMMAND}})
    prompt = {"prompt": '[["write_file", "attempt.txt", "Work"]]', "messageId": os.urandom(8).hex()}
    started = context.call_timed("attempt/start", agents=["scripted", "scripted"], **prompt)
    kept, other = (attempt["thread"] for attempt in started["attempts"])
    for thread in (kept, other):
        wait_until(
            lambda id=thread["id"]: context.call("thread/read", threadId=id)["thread"]["status"] != "running"
        )
    context.call_timed("attempt/compare", groupId=started["groupId"])
    context.call_timed("attempt/diff", threadId=kept["id"], otherThreadId=other["id"])
    context.call_timed("attempt/keep", threadId=kept["id"])
    context.call(
        "git/worktree/remove", threadId=kept["id"], disposition="clean", force=True, deleteBranch=True
    )
    # The server deletes the files after its reply, and the next scenario must not pay for that.
    wait_until(lambda: not any(Path(kept["worktreePath"]).parent.glob("*.removing")), 600)
