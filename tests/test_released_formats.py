"""Every kind of data that a release stored opens whole. The release itself writes the data."""

import hashlib
import json

import pytest

from tests.support.release import ReleasedServer, extract_release
from tests.support.repo import Repo
from tests.support.server import Workspace, wait_until
from tests.support.turns import AGENT_COMMAND, LINES, record_turn, run_shell_turn

RELEASES = {"0.3.0": "92a2439"}
UNIT_TEST = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_one(self):\n        assert 0\n"


@pytest.fixture(scope="session", params=RELEASES)
def release_directory(request, tmp_path_factory, skip_unavailable):
    directory = tmp_path_factory.mktemp("release")
    if not extract_release(RELEASES[request.param], directory):
        skip_unavailable(f"This clone does not have release {request.param}. Run `git fetch --unshallow`.")
    return directory


@pytest.fixture
def released(release_directory, database, env, repo):
    """`repo` as a trusted workspace of the released server."""
    repo.commit({"a": LINES, "b": LINES, "directory/c": "c\n", "tests/test_unit.py": UNIT_TEST})
    server = ReleasedServer(release_directory, database, env)
    project = server.call("project/add", path=str(repo.path), trustState="trusted")["project"]
    yield Workspace(server, server.call("thread/start", projectId=project["id"], title="Stored")["thread"])
    server.process.kill()
    server.process.wait()


def assert_contains(actual, expected, location="result"):
    """Assert that `actual` equals `expected`, apart from keys that only `actual` has."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value, f"{location}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_contains(*pair, f"{location}[{index}]")
    else:
        assert actual == expected, location


def run_agent_turn(workspace):
    """Run a Turn whose agent asks for one approval, and return its id."""
    turn_id = workspace.start_turn(json.dumps([["edit_file", "b", "agent\n"]]), agent="scripted")["id"]
    server = workspace.server
    [approval] = wait_until(lambda: server.call("turn/read", turnId=turn_id)["approvals"])
    server.call("approval/respond", approvalId=approval["id"], decision="approved_once")
    wait_until(lambda: server.call("turn/read", turnId=turn_id)["turn"]["completedAt"])
    return turn_id


def test_the_database_and_settings_read_as_they_were_written(released, repo, start_server):
    old_server, thread = released.server, {"threadId": released.id}
    old_server.call("settings/update", llmModel="model", agents={"scripted": {"command": AGENT_COMMAND}})
    old_server.call("project/update", projectId=released.project_id, settings={"custom": [1, "é"]})
    released.call("thread/fork")
    turn_id = run_agent_turn(released)
    released.call("comment/add", path="b", line=1, body="Why?")
    released.call("review/mark", path="b", fingerprint=released.get_diff()["b"]["fingerprint"])
    released.call("file/mkdir", path="created")
    command_id = released.call("test/discover")["commands"][0]["id"]
    item_id = released.call("test/run", commandId=command_id)["item"]["id"]
    requests = [
        ("project/list", {}),
        ("thread/list", {"projectId": released.project_id}),
        ("turn/read", {"turnId": turn_id}),
        ("turn/changes", thread | {"turnId": turn_id}),
        ("test/results", thread | {"itemId": item_id}),
        *((method, thread) for method in ("turn/list", "event/replay", "comment/list", "undo/list")),
        *((method, thread) for method in ("test/history", "review/export")),
    ]
    expected = [old_server.call(method, **params) for method, params in requests]
    old_server.close()

    server = start_server()
    for (method, params), result in zip(requests, expected, strict=True):
        assert_contains(server.call(method, **params), result, method)
    assert released.bind_to(server).get_diff()["b"]["viewed"] == "yes"
    settings = json.dumps(server.call("settings/read"))
    assert '"model"' in settings and json.dumps(AGENT_COMMAND) in settings


def test_every_kind_of_undo_entry_applies(released, repo, start_server):
    def get_entry_revision(path):
        entries = released.call("file/list", depth=1)["entries"]
        return next(entry["revision"] for entry in entries if entry["path"] == path)

    history = []

    def record_change(method, **params):
        history.append((repo.take_snapshot(), repo.git("rev-parse", "HEAD")))
        history[-1] += (released.call(method, **params)["undoId"],)

    repo.write("a", "edited\n", 0o755)
    repo.write("large", bytes(range(256)) * 8192)
    record_change(
        "file/write", path="b", content="b\n", expectedSha256=hashlib.sha256(LINES.encode()).hexdigest()
    )
    record_change("file/mkdir", path="created/nested")
    record_change(
        "file/move", path="directory", newPath="moved", expectedRevision=get_entry_revision("directory")
    )
    record_change("file/delete", path="large", expectedRevision=get_entry_revision("large"))
    record_change("git/discard", path="a", expectedRevision=released.get_revision("a"))
    record_change("git/stage", path="b", expectedRevision=released.get_revision("b", "working"))
    record_change("git/commit", message="Stored")
    released.server.close()

    workspace = released.bind_to(start_server())
    for snapshot, head, undo_id in reversed(history):
        workspace.undo(undo_id)
        assert (repo.take_snapshot(), repo.git("rev-parse", "HEAD")) == (snapshot, head)


def test_checkpoints_revert_and_a_stored_revert_undoes(released, repo, start_server):
    with record_turn(released) as first_turn_id:
        repo.write("a", "first\n")
        (repo / "directory/c").rename(repo / "c")
    with record_turn(released) as second_turn_id:
        repo.write("b", "second\n")
    undo_id = released.call("turn/revert", turnId=second_turn_id)["undoId"]
    released.server.close()

    workspace = released.bind_to(start_server())
    workspace.call("turn/revert", turnId=first_turn_id)
    assert repo.get_status() == []
    workspace.undo(undo_id)
    assert repo.read("b") == "second\n"


def test_a_stored_turn_diffs_and_its_revert_loses_no_uncaptured_content(released, repo, start_server):
    repo.write("data/n.csv", "the only copy\n")
    repo.commit({".gitignore": "data/\n"})
    repo.git("clone", "-q", "--bare", ".", "app.git")
    repo.write("b", "the user's edit\n")
    script = "mv data/n.csv .; git rm -q --cached b; echo b >> .gitignore; echo agent > b; git -C app.git branch new"
    turn_id = run_shell_turn(released, repo, script)
    released.server.close()

    workspace = released.bind_to(start_server())
    assert list(workspace.get_diff(turnId=turn_id)) == [".gitignore", "n.csv"]
    assert workspace.call("turn/revert", turnId=turn_id)["paths"] == [".gitignore", "b"]
    assert (repo.read("n.csv"), repo.read("b")) == ("the only copy\n", "the user's edit\n")
    repo.git("-C", "app.git", "rev-parse", "--verify", "new")


def test_worktrees_stay_ours_and_their_merge_and_clean_undo(released, repo, start_server):
    def create_worktree():
        thread = released.server.call("thread/start", projectId=released.project_id, title="Aside")["thread"]
        workspace = Workspace(released.server, thread)
        return workspace, Repo(workspace.call("git/worktree/create")["path"])

    (live, live_worktree), (cleaned, cleaned_worktree) = create_worktree(), create_worktree()
    head = repo.git("rev-parse", "HEAD")
    live_worktree.commit({"merged": "merged\n"})
    merge_undo_id = live.call("git/worktree/merge")["undoId"]
    cleaned_worktree.write("a", "uncommitted\n")
    clean_undo_id = cleaned.call("git/worktree/remove", disposition="clean", force=True)["undoId"]
    released.server.close()

    server = start_server()
    released.bind_to(server).undo(merge_undo_id)
    assert (repo.git("rev-parse", "HEAD"), repo.get_status()) == (head, [])
    cleaned.bind_to(server).undo(clean_undo_id)
    assert cleaned_worktree.read("a") == "uncommitted\n"
    live.bind_to(server).call("git/worktree/remove", disposition="clean")
    assert not live_worktree.path.exists()
