import json
import os
import shutil

import pytest

from protocol.limits import MAX_BACKUP_FILE_BYTES
from tests.support.repo import Repo
from tests.support.server import Workspace, wait_until
from tests.support.turns import AGENT_COMMAND, wait_for_turn_end


def start_attempts(workspace, agents, *steps, **params):
    result = workspace.call("attempt/start", agents=agents, prompt=json.dumps(steps), messageId="m", **params)
    return result["attempts"]


def list_titles(entries):
    return [entry["thread"]["title"] for entry in entries]


@pytest.fixture
def workspace(server, repo):
    """A Thread on a server of its own, whose settings a test may change."""
    return server.open(repo)


@pytest.fixture
def agents(server, repo):
    repo.commit({"a": "1\n"})
    agents = {
        name: {"command": AGENT_COMMAND, "env": {"AUTHOR": name, "AGENT_TRAITS": "images"}}
        for name in ("ada", "bob")
    }
    server.call("settings/update", agents=agents)


def test_each_agent_works_in_its_own_worktree_and_one_is_kept(workspace, repo, agents):
    step = ["run_shell", "echo $AUTHOR > a", False]
    started = start_attempts(workspace, ["ada", "bob", "ada"], step, title="Retry uploads")
    assert list_titles(started) == ["ada 1: Retry uploads", "bob: Retry uploads", "ada 2: Retry uploads"]
    for attempt in started:
        wait_for_turn_end(workspace, attempt["turnId"])
    trees = [Repo(attempt["thread"]["worktreePath"]) for attempt in started]
    assert [tree.read("a") for tree in (repo, *trees)] == ["1\n", "ada\n", "bob\n", "ada\n"]
    repeated = start_attempts(workspace, ["ada", "bob", "ada"], step)
    assert [attempt["turnId"] for attempt in repeated] == [attempt["turnId"] for attempt in started]

    workspace.call("git/worktree/create", fork=True, title="Unrelated")
    rows = workspace.call("attempt/compare", groupId="m")["attempts"]
    assert [(row["branch"], row["agent"], row["status"]) for row in rows] == [
        ("ada-1-retry-uploads", "ada", "completed"),
        ("bob-retry-uploads", "bob", "completed"),
        ("ada-2-retry-uploads", "ada", "completed"),
    ]
    result = workspace.server.call("attempt/keep", threadId=started[1]["thread"]["id"])
    assert ([entry["thread"]["status"] for entry in result["cleaned"]], result["skipped"]) == (
        ["archived"] * 2,
        [],
    )
    assert list_titles(workspace.call("attempt/compare")["attempts"]) == ["bob: Retry uploads", "Unrelated"]
    workspace.undo(result["cleaned"][0]["undoId"])
    restored = workspace.call("attempt/compare", groupId="m")["attempts"][0]
    assert (restored["branch"], restored["thread"]["status"]) == ("ada-1-retry-uploads", "idle")
    assert trees[0].read("a") == "ada\n"


@pytest.mark.parametrize("params", [{"agents": ["ada", "absent"]}, {"agents": ["ada"], "base": "absent"}])
def test_a_bad_request_creates_nothing(workspace, repo, agents, params):
    assert (
        workspace.expect_error("attempt/start", prompt="[]", messageId="m", **params).code
        == "INVALID_REQUEST"
    )
    assert (len(repo.git("worktree", "list").splitlines()), repo.git("branch")) == (1, "* main")


def test_a_prompt_waits_for_setup_and_a_failure_concerns_one_attempt(workspace, agents):
    command = "git branch --show-current | grep -q ada && echo ready > installed"
    workspace.server.call("setup/configure", projectId=workspace.project_id, setupCommand=command)
    started, failed = start_attempts(
        workspace, ["ada", "bob"], ["run_shell", "cp installed a", False], title="Work"
    )
    wait_for_turn_end(workspace, started["turnId"])
    assert Repo(started["thread"]["worktreePath"]).read("a") == "ready\n"
    assert (failed["turnId"], failed["error"]["reason"]) == (None, "setup_failed")


def test_a_running_attempt_is_cleaned_only_if_it_may_be_stopped(workspace, agents):
    steps = ["write_file", "draft", "half"], ["wait_for_cancel"]
    image_id = workspace.call("image/add", data="R0lGODlh")["imageId"]
    kept, other = start_attempts(workspace, ["ada", "bob"], *steps, imageIds=[image_id])
    attempt, tree = Workspace(workspace.server, other["thread"]), Repo(other["thread"]["worktreePath"])
    (copy_id,) = attempt.call("turn/list")["turns"][0]["imageIds"]
    assert attempt.call("image/read", imageId=copy_id)["data"] == "R0lGODlh"
    wait_until(lambda: (tree.path / "draft").exists())
    result = workspace.server.call("attempt/keep", threadId=kept["thread"]["id"])
    assert (result["cleaned"], result["skipped"][0]["error"]["reason"]) == ([], "turn_active")
    result = workspace.server.call("attempt/keep", threadId=kept["thread"]["id"], stopRunning=True)
    assert (attempt.call("turn/list")["turns"][0]["status"], tree.path.exists()) == ("interrupted", False)
    assert [row["status"] for row in workspace.call("attempt/compare")["attempts"]] == ["running"]
    workspace.undo(result["cleaned"][0]["undoId"])
    assert tree.read("draft") == "half"


def test_keep_loses_no_commit_and_no_file(workspace, repo, create_attempt):
    (kept, _), (committed, first), (large, second) = map(create_attempt, ["Kept", "Committed", "Large"])
    first.commit({"a": "committed\n"})
    first.write("build/out", "ignored\n")
    os.truncate(second.write("data", "") and second.path / "data", MAX_BACKUP_FILE_BYTES + 1)
    result = kept.call("attempt/keep", otherThreadIds=[committed.id, large.id])
    assert [entry["keptBranch"] for entry in result["cleaned"]] == ["committed"]
    assert [entry["error"]["reason"] for entry in result["skipped"]] == ["backup_too_large"]
    assert (repo.git("show", "committed:a"), second.path.exists()) == ("committed", True)
    workspace.undo(result["cleaned"][0]["undoId"])
    assert first.read("build/out") == "ignored\n"
    (forced,) = kept.call("attempt/keep", otherThreadIds=[large.id], force=True)["cleaned"]
    assert (forced["notKept"], forced["keptBranch"], repo.git("branch", "--list", "large")) == (
        ["data"],
        None,
        "",
    )


def test_keep_refuses_an_unclear_choice(workspace, create_attempt):
    (kept, kept_tree), (other, tree) = map(create_attempt, ["Kept", "Other"])
    assert kept.expect_error("attempt/keep").code == "INVALID_REQUEST"
    assert kept.expect_error("attempt/keep", otherThreadIds=[other.id, kept.id]).code == "INVALID_REQUEST"
    assert workspace.expect_error("attempt/keep", otherThreadIds=[other.id]).code == "CONFLICT"
    shutil.rmtree(kept_tree.path)
    assert kept.expect_error("attempt/keep", otherThreadIds=[other.id]).code == "CONFLICT"
    assert tree.path.exists()
