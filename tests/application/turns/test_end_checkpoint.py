"""A Turn whose end checkpoint is hard or impossible to take is still listed and reverted."""

import os

import pytest

from core.adapters.checkpoints.scan import RepositoryWalk
from protocol.turn import MAX_CHECKPOINT_FILE_BYTES
from tests.support.turns import (
    LINES,
    get_changes,
    get_effects,
    get_notices,
    open_checkpoint_store,
    record_turn,
    revert_turn,
    run_shell_turn,
)


def test_a_turn_that_writes_5_gb_is_reverted(workspace, repo):
    repo.commit({"a": LINES})
    with record_turn(workspace) as turn_id:
        repo.write("a", "agent\n")
        repo.write("added", "agent\n")
        for number in range(320):
            os.truncate(repo.write(f"output/{number}", ""), MAX_CHECKPOINT_FILE_BYTES)
    result = workspace.call("turn/changes", turnId=turn_id)
    assert (result["checkpoint"], result["notCapturedCount"]) == ("complete", 320)
    assert revert_turn(workspace, turn_id)["paths"] == ["a", "added"]
    assert (repo.read("a"), len(os.listdir(repo / "output"))) == (LINES, 320)


@pytest.mark.parametrize("damaged_file", ["index", "config"])
def test_a_turn_that_breaks_the_repository_is_reverted(workspace, repo, damaged_file):
    repo.commit({"a": LINES, "tracked.log": LINES})
    repo.commit({".gitignore": "*.log\n"})
    turn_id = run_shell_turn(workspace, repo, f"echo '[agent' | tee a tracked.log .git/{damaged_file}")
    assert list(get_notices(revert_turn(workspace, turn_id))) == ["index_unreadable"]
    assert (repo.read("a"), repo.read("tracked.log")) == (LINES, LINES)


def test_a_failed_end_checkpoint_is_reported_and_taken_later(server, repo):
    repo.commit({"a": LINES})
    workspace = server.open(repo)
    with record_turn(workspace) as turn_id, open_checkpoint_store(server.database) as store:
        repo.write("a", "agent\n")
        store.execute(
            "CREATE TRIGGER fail BEFORE INSERT ON blobs BEGIN SELECT RAISE(ABORT, 'disk is full'); END"
        )
    assert "disk is full" in get_effects(workspace, turn_id)["checkpoint_failed"]["summary"]

    with open_checkpoint_store(server.database) as store:
        store.execute("DROP TRIGGER fail")
    revert_turn(workspace, turn_id, paths=["a"])
    assert (repo.read("a"), get_effects(workspace, turn_id)) == (LINES, {})


@pytest.mark.parametrize(
    ("crashed_in", "next_in", "is_next_trusted"), [("pkg", "", True), ("", "pkg", True), ("pkg", "", False)]
)
def test_a_crashed_turn_ends_where_an_overlapping_turn_begins(
    start_server, repo, crashed_in, next_in, is_next_trusted
):
    repo.commit({"pkg/a": LINES})
    crashed = start_server().open(repo / crashed_in)
    crashed_id = crashed.start_turn()["id"]
    repo.write("pkg/first", "first\n")
    crashed.server.kill()
    server = start_server()
    with record_turn(server.open(repo / next_in, trusted=is_next_trusted)):
        repo.write("pkg/second", "second\n")
    assert list(map(os.path.basename, get_changes(crashed.bind_to(server), crashed_id))) == ["first"]


def test_a_scan_past_the_path_limit_leaves_out_the_directory_that_does_not_fit(repo):
    for number in range(20):
        repo.write(f"output/{number}", "")
    repo.write("source/a", "")
    walk = RepositoryWalk(bytes(repo.path), {}, [], 10, best_effort=True)
    walk.list_directories(list(walk.list_directories([""])))
    assert (walk.directories[""].excluded, list(walk.directories)) == (
        {"output": "too_large"},
        ["", "source/"],
    )
