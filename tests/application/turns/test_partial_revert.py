"""Reverting by hunk, and with conflict markers."""

import pytest

from tests.support.turns import (
    LINES,
    get_notices,
    get_outcomes,
    get_revert_states,
    record_turn,
    replace_text,
    revert_turn,
    run_shell_turn,
)

TWO_HUNKS = LINES.replace("line 2\n", "first\n").replace("line 29\n", "second\n")


@pytest.fixture
def turn_id(workspace, repo):
    repo.commit({"a": LINES, "b": LINES, "binary": "\0old"})
    with record_turn(workspace) as turn_id:
        for name, text in {"a": TWO_HUNKS, "b": TWO_HUNKS, "binary": "\0new", "added": "new\n"}.items():
            repo.write(name, text)
        repo.git("add", "-A")
    return turn_id


def test_hunks_are_reverted_one_at_a_time(workspace, repo, turn_id):
    replace_text(repo, "a", "line 15\n", "my later edit\n")
    result = revert_turn(workspace, turn_id, paths=["a"], hunks=[1])
    assert get_outcomes(result) == {"a": "partly_reverted"}
    staged = LINES.replace("line 2\n", "first\n")
    assert repo.read("a") == staged.replace("line 15\n", "my later edit\n")
    assert repo.git("show", ":a") == staged.strip()
    turn_state, states = get_revert_states(workspace, turn_id)
    assert (turn_state, states["a"], states["b"]) == ("partly_reverted", "partly_reverted", "applied")
    assert get_outcomes(revert_turn(workspace, turn_id, paths=["a"], hunks=[1])) == {"a": "already_reverted"}

    undo_id = revert_turn(workspace, turn_id, hunks=[{"path": "a", "index": 0}])["undoId"]
    assert (repo.read("a"), repo.read("b")) == (LINES.replace("line 15\n", "my later edit\n"), TWO_HUNKS)
    assert get_revert_states(workspace, turn_id)[1]["a"] == "reverted"
    workspace.undo(undo_id)
    assert get_revert_states(workspace, turn_id)[1]["a"] == "partly_reverted"
    workspace.undo(result["undoId"])
    assert get_revert_states(workspace, turn_id)[0] == "applied"


def test_hunks_combine_with_whole_files_and_leave_the_rest_revertible(workspace, repo, turn_id):
    hunks = [{"path": "a", "index": 0}, {"path": "added", "index": 0}]
    assert get_outcomes(revert_turn(workspace, turn_id, paths=["."], excludedPaths=["b"], hunks=hunks)) == {
        "a": "partly_reverted",
        "added": "reverted",
        "binary": "reverted",
    }
    revert_turn(workspace, turn_id)
    assert repo.get_status() == []


def test_a_hunk_of_a_moved_file_leaves_its_name(workspace, repo):
    repo.commit({"old": LINES})
    turn_id = run_shell_turn(workspace, repo, "mv old new; echo agent >> new")
    revert_turn(workspace, turn_id, paths=["new"], hunks=[0])
    assert (repo.read("new"), (repo / "old").exists()) == (LINES, False)
    assert get_revert_states(workspace, turn_id)[1] == {"new": "partly_reverted"}


def test_an_invalid_hunk_selection_changes_nothing(workspace, repo, turn_id):
    before = repo.take_snapshot()
    for params in (
        {"paths": ["a"], "hunks": [2]},
        {"paths": ["a"], "hunks": []},
        {"paths": ["a", "b"], "hunks": [0]},
        {"paths": ["binary"], "hunks": [0]},
        {"hunks": [0]},
        {"hunks": [{"path": "a", "index": 0}], "excludedPaths": ["a"]},
    ):
        assert workspace.expect_error("turn/revert", turnId=turn_id, **params).code == "INVALID_REQUEST"
    assert repo.take_snapshot() == before


def test_markers_show_a_text_conflict_and_other_conflicts_are_skipped(workspace, repo, turn_id):
    replace_text(repo, "a", "first\n", "mine\n")
    repo.write("binary", "\0mine")
    before = repo.take_snapshot()
    assert workspace.expect_error("turn/revert", turnId=turn_id).details["paths"] == ["a", "binary"]

    result = revert_turn(workspace, turn_id, onConflict="markers")
    assert get_outcomes(result) == {
        "a": "conflicted",
        "added": "reverted",
        "b": "reverted",
        "binary": "skipped",
    }
    assert (result["fileCount"], result["conflictCount"]) == (2, 1)
    assert {"conflicted", "skipped"} <= get_notices(result).keys()
    marked = LINES.replace("line 2\n", "<<<<<<< current\nmine\n=======\nline 2\n>>>>>>> before the Turn\n")
    assert (repo.read("a"), repo.read("binary"), repo.git("show", ":binary")) == (marked, "\0mine", "\0new")
    assert get_revert_states(workspace, turn_id) == (
        "partly_reverted",
        {"a": "conflicted", "added": "reverted", "b": "reverted", "binary": "applied"},
    )
    repeated = revert_turn(workspace, turn_id, onConflict="markers")
    assert (repeated["undoId"], get_outcomes(repeated)["a"], repo.read("a")) == (None, "conflicted", marked)

    repo.write("a", LINES)
    assert get_revert_states(workspace, turn_id)[1]["a"] == "reverted"
    repo.write("a", marked)
    workspace.undo(result["undoId"])
    assert repo.take_snapshot() == before
