"""Terminals, test runs, Turns and agents."""

import json
import os

from tests.bench.scenarios import register_scenario
from tests.support.turns import AGENT_COMMAND

EDITED_IN_A_TURN = 10
REPORTED_TESTS = 100


@register_scenario(
    *("terminal/create", "terminal/write", "terminal/resize", "terminal/list"),
    *("terminal/detach", "terminal/attach", "terminal/ack", "terminal/close"),
    *("terminal/programs", "terminal/resolve"),
)
def measure_terminal(context):
    terminal = {"terminalId": context.call_timed("terminal/create")["terminal"]["terminalId"]}
    context.call_timed("terminal/write", data="x", **terminal)
    context.call_timed("terminal/resize", columns=100, rows=30, **terminal)
    context.call_timed("terminal/list")
    context.call_timed("terminal/programs", **terminal)
    context.call_timed("terminal/resolve", path=context.repo.changed[0], **terminal)
    context.call_timed("terminal/detach", **terminal)
    context.call_timed("terminal/attach", flowControl=True, **terminal)
    context.call_timed("terminal/ack", bytes=1, **terminal)
    context.call_timed("terminal/close", **terminal)


@register_scenario("test/discover", "test/state")
def measure_discovery(context):
    context.repo.edit_file()
    context.call_timed("test/discover")
    context.call_timed("test/state")


@register_scenario("test/run", "test/history", "test/read", "test/results", "test/compare", "test/export")
def measure_test_runs(context):
    """Use a runner that only prints a report, so that the time is the server's overhead."""
    events = ({"Action": "pass", "Package": "app", "Test": f"Test{n}"} for n in range(REPORTED_TESTS))
    (report := context.bench.create_directory() / "report").write_text(
        "".join(f"{json.dumps(e)}\n" for e in events)
    )
    command = {"id": "report", "argv": ["sh", "-c", f"cat '{report}'"], "runner": "go"}
    context.call("project/update", settings={"testCommands": [command]})
    context.repo.edit_file()
    result = context.call_timed("test/run", commandId="report")
    assert result["counts"]["passed"] == REPORTED_TESTS, result["stderr"]
    context.call_timed("test/history")
    context.call_timed("test/read", itemId=result["item"]["id"])
    context.call_timed("test/results", itemId=result["item"]["id"])
    context.call_timed("test/compare", itemId=result["item"]["id"], baselineItemId=result["item"]["id"])
    context.call_timed("test/export", itemId=result["item"]["id"])


@register_scenario("test/follow")
def measure_follow(context):
    """Measure the time to the first replayed output."""
    server = context.entry_point.server
    context.call(
        "project/update", settings={"testCommands": [{"id": "slow", "argv": ["sh", "-c", "echo; sleep 600"]}]}
    )
    run = {"threadId": server.thread_id, "runId": os.urandom(8).hex()}
    server.send("test/run", commandId="slow", outlive=True, **run)
    with context.bench.enforce_timeout():
        server.wait_for_notification("test.output")
    request, _ = context.measure_call(
        "test/follow",
        lambda: (server.send("test/follow", **run), server.wait_for_notification("test.output")),
    )
    server.write({"method": "$/cancelRequest", "params": {"id": request}})
    while server.read().get("id") != request:
        pass


def _make_prompt_params(text="Work"):
    return {"prompt": text, "messageId": os.urandom(8).hex()}


def _edit_files(context):
    for _ in range(EDITED_IN_A_TURN):
        context.repo.edit_file()


@register_scenario(
    "turn/start",
    "turn/complete",
    "turn/read",
    "turn/list",
    "turn/changes",
    "turn/resolve",
    "turn/revert",
    "turn/refs/restore",
)
def measure_turns(context):
    # A server's first checkpoint copies the workspace. The `checkpoints` suite times that one.
    turn = {"turnId": context.call("turn/start", **_make_prompt_params())["turn"]["id"]}
    _edit_files(context)
    context.call_timed("turn/complete", **turn)
    context.call_timed("turn/read", **turn)
    context.call_timed("turn/list")
    context.call_timed("turn/changes", **turn)
    context.call_timed("turn/resolve")
    context.call_timed("turn/revert", **turn)
    context.call_timed("turn/refs/restore", **turn)
    # Last, because a Turn that the CLI starts ends with its process.
    context.call(
        "turn/complete", turnId=context.call_timed("turn/start", **_make_prompt_params())["turn"]["id"]
    )


@register_scenario("approval/respond", "turn/interrupt")
def measure_agent(context):
    context.call("settings/update", agents={"scripted": {"command": AGENT_COMMAND}})
    script = json.dumps([["run_shell", "true"], ["wait_for_cancel"]])
    turn_id = context.call("turn/start", agent="scripted", **_make_prompt_params(script))["turn"]["id"]
    with context.bench.enforce_timeout():
        approval = context.entry_point.server.wait_for_notification("approval.requested")["payload"][
            "approval"
        ]
    context.call_timed("approval/respond", approvalId=approval["id"], decision="denied")
    context.call_timed("turn/interrupt", turnId=turn_id)
