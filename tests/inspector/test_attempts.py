"""One prompt for several agents: the sidebar, the table, the diff of two, and keeping one."""

import json
import re

from playwright.sync_api import expect

from tests.support.repo import Repo
from tests.support.turns import AGENT_COMMAND

WORK = {
    "ada": [["write_file", "a.txt", "by ada\n"]],
    "bob": [["write_file", "a.txt", "<<<<<<< ours\nby bob\n=======\n>>>>>>> theirs\n"], ["wait_for_cancel"]],
}


def test_attempts_are_started_compared_and_one_is_kept(inspector, server, repo):
    repo.commit({"a.txt": "original\n"})
    workspace = server.open(repo)
    server.call(
        "project/update",
        projectId=workspace.project_id,
        settings={"testCommands": [{"id": "ok", "argv": ["true"]}]},
    )
    agents = {
        name: {"command": AGENT_COMMAND, "env": {"AGENT_SCRIPTS": json.dumps({"Retry uploads": steps})}}
        for name, steps in WORK.items()
    }
    server.call("settings/update", agents=agents)
    page = inspector.open(repo, width=1600)
    page.get_by_role("button", name="Agent: ada").click()
    page.get_by_role("menuitem", name="Try several agents…").click()
    page.get_by_role("dialog").get_by_label("Prompt").fill("Retry uploads")
    page.get_by_role("button", name="Start 2 attempts").click()

    ada, bob = (page.get_by_role("row").filter(has_text=f"{name}: Retry uploads") for name in WORK)
    expect(ada).to_contain_text(re.compile(r"completed1 file \+1 −1"))
    threads = {row["agent"]: row["thread"] for row in workspace.call("attempt/compare")["attempts"]}
    ada.get_by_role("button", name="Run the tests").click()
    expect(ada).to_contain_text("passed")
    expect(bob).to_contain_text(re.compile("running.*1 high"), timeout=40_000)
    inspector.check_accessibility()
    for row in (ada, bob):
        row.get_by_role("checkbox").check()
    page.get_by_role("button", name="Show the diff").click()
    expect(
        page.get_by_role("heading", name="From “ada: Retry uploads” to “bob: Retry uploads”")
    ).to_be_visible()
    expect(page.get_by_role("main").get_by_text("by ada")).to_be_visible()
    expect(page.get_by_role("group", name="Summary of ada: Retry uploads")).to_contain_text(
        "+1 −1tests passed"
    )

    page.get_by_role("button", name="Compare worktrees").click()
    ada.get_by_role("button", name="Keep this one").click()
    page.get_by_role("button", name="Stop and remove 1 worktree").click()
    bob_summary = page.get_by_role("group", name="Summary of bob: Retry uploads")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_text("Kept ada: Retry uploads, and removed 1 worktree", exact=True)).to_be_visible()
    expect(bob_summary).to_have_count(0)
    page.get_by_role("button", name="Undo", exact=True).click()
    expect(bob_summary).to_contain_text("1 finding")
    assert "by bob" in Repo(threads["bob"]["worktreePath"]).read("a.txt")
