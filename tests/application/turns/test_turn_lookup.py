"""Turn numbers, and `turn/resolve`."""

import sys

from tests.support.server import Workspace
from tests.support.turns import run_shell_turn


def resolve_turn(workspace, **params):
    return workspace.call("turn/resolve", **params)["turn"]


def test_numbers_count_across_threads_and_skip_test_runs(workspace, repo):
    server = workspace.server
    commands = [{"id": "pass", "argv": [sys.executable, "-c", ""]}]
    server.call("project/update", projectId=workspace.project_id, settings={"testCommands": commands})
    first_id = run_shell_turn(workspace, repo, "echo 1 > a")
    workspace.call("test/run", commandId="pass")
    other = Workspace(
        server, server.call("thread/start", projectId=workspace.project_id, title="Other")["thread"]
    )
    second_id = run_shell_turn(other, repo, "echo 2 > b")
    third_id = run_shell_turn(workspace, repo, "true")
    turns = workspace.call("turn/list")["turns"]
    assert [(turn["ordinal"], turn["number"]) for turn in turns] == [(3, 3), (2, None), (1, 1)]

    for reference, turn_id in {
        "1": first_id,
        "2": second_id,
        second_id[:13]: second_id,
        third_id[5:15]: third_id,
    }.items():
        assert resolve_turn(workspace, reference=reference)["id"] == turn_id
    for reference in ("4", "", "%", "turn_", "9" * 100, "\u0661"):
        assert workspace.expect_error("turn/resolve", reference=reference).code == "TURN_NOT_FOUND"
    assert resolve_turn(workspace)["id"] == second_id
    assert resolve_turn(workspace, purpose="unattended_revert")["id"] == third_id
    assert workspace.expect_error("turn/resolve", purpose="restore_refs").code == "TURN_NOT_FOUND"
