"""A revert restores the ignored files that a Turn's start captured, and they never block it."""

import contextlib
import json
import shutil
import sqlite3

import pytest

from tests.support.processes import UNPRIVILEGED_WRAPPER
from tests.support.turns import (
    LINES,
    get_effects,
    get_notices,
    get_outcomes,
    get_revert_states,
    record_turn,
    replace_text,
    revert_turn,
    run_shell_turn,
)

SECRET = "TOKEN=only-in-the-checkpoint\n"
ROWS = "1,the only copy\n" * 10


@pytest.fixture(autouse=True)
def ignored_files(repo):
    repo.commit({".gitignore": ".env\ndata/\n*.db*\n", "tracked": LINES})
    for name, text in {".env": SECRET + LINES, "data/deep/n.csv": ROWS, "dev.db": "\0rows"}.items():
        repo.write(name, text)
    (repo / ".env").chmod(0o600)


def get_ignored_states(workspace, turn_id):
    files = workspace.call("turn/changes", turnId=turn_id)["ignoredFiles"]
    return {file["path"]: file["revertState"] for file in files}


@pytest.mark.parametrize(
    "script",
    [
        "git clean -fdxq",
        "echo TOKEN= > .env",
        "mv data/deep/n.csv n.csv",
        "mv .env tracked",
        "gzip -c .env > renamed; rm .env",
        "base64 data/deep/n.csv >> tracked; rm -r data",
    ],
)
def test_deleted_and_overwritten_files_are_restored_and_undone(workspace, repo, script):
    before = repo.take_snapshot()
    turn_id = run_shell_turn(workspace, repo, script)
    after = repo.take_snapshot()
    changes = workspace.call("turn/changes", turnId=turn_id)
    assert (changes["revertState"], changes["notCaptured"]) == ("applied", [])
    assert {effect["kind"] for effect in changes["effects"]} <= {"ignored_deleted", "ignored_overwritten"}

    result = revert_turn(workspace, turn_id)
    assert (repo.take_snapshot(), result["notices"]) == (before, [])
    assert get_revert_states(workspace, turn_id)[0] == "reverted"
    workspace.undo(result["undoId"])
    assert (repo.take_snapshot(), get_revert_states(workspace, turn_id)[0]) == (after, "applied")


def test_a_changed_binary_file_is_restored_only_by_name_and_an_added_one_stays(workspace, repo):
    turn_id = run_shell_turn(workspace, repo, "echo more >> dev.db; echo agent | tee data/new added")
    assert get_effects(workspace, turn_id)["ignored_overwritten"]["paths"] == ["dev.db"]
    assert get_outcomes(revert_turn(workspace, turn_id, paths=["."], overwrite=True)) == {"added": "reverted"}
    assert get_revert_states(workspace, turn_id)[0] == "reverted"
    assert get_ignored_states(workspace, turn_id) == {"dev.db": "applied"}
    assert get_outcomes(revert_turn(workspace, turn_id, paths=["dev.db"])) == {"dev.db": "reverted"}
    assert (repo.read("dev.db"), repo.read("data/new")) == ("\0rows", "agent\n")


def test_a_later_edit_is_merged_or_stays(workspace, repo):
    turn_id = run_shell_turn(workspace, repo, "echo agent | tee -a .env tracked > data/deep/n.csv")
    replace_text(repo, ".env", "line 1\n", "mine\n")
    repo.write("data/deep/n.csv", "mine\n")
    result = revert_turn(workspace, turn_id, overwrite=True, onConflict="markers")
    assert get_outcomes(result) == {".env": "merged", "data/deep/n.csv": "skipped", "tracked": "reverted"}
    assert "data/deep/n.csv" in get_notices(result)["ignored_skipped"]
    assert repo.read(".env") == SECRET + LINES.replace("line 1\n", "mine\n")
    assert get_ignored_states(workspace, turn_id) == {".env": "reverted", "data/deep/n.csv": "changed"}
    revert_turn(workspace, turn_id, paths=["data/deep/n.csv"], overwrite=True)
    assert repo.read("data/deep/n.csv") == ROWS


@pytest.mark.parametrize(
    "obstacle",
    ["mkdir -p data/deep/n.csv/x", "mkdir data; ln -s ../.. data/deep", "mkdir data; echo file > data/deep"],
)
def test_an_obstructed_file_does_not_block_the_revert(workspace, repo, obstacle):
    turn_id = run_shell_turn(workspace, repo, f"rm -r data; {obstacle}; echo agent >> tracked")
    assert get_outcomes(revert_turn(workspace, turn_id)) == {
        "data/deep/n.csv": "skipped",
        "tracked": "reverted",
    }
    assert not (repo.path.parent / "n.csv").exists()


def test_a_read_only_directory_does_not_block_the_revert(start_server, repo):
    workspace = start_server(wrapper=UNPRIVILEGED_WRAPPER).open(repo)
    turn_id = run_shell_turn(
        workspace, repo, "rm data/deep/n.csv; chmod 555 data/deep; echo agent >> tracked"
    )
    assert get_outcomes(revert_turn(workspace, turn_id)) == {
        "data/deep/n.csv": "skipped",
        "tracked": "reverted",
    }


def test_possible_copies_are_protected_until_their_source_is_back(workspace, repo):
    turn_id = run_shell_turn(workspace, repo, "gzip -c .env > renamed; cat .env >> tracked; rm .env")
    outcomes = get_outcomes(revert_turn(workspace, turn_id, excludedPaths=[".env"]))
    assert outcomes == {"renamed": "protected", "tracked": "protected"}
    revert_turn(workspace, turn_id, paths=[".env"])
    assert get_outcomes(revert_turn(workspace, turn_id, paths=["renamed"])) == {"renamed": "reverted"}


def test_a_write_ahead_log_is_restored_only_with_its_database(workspace, repo, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "app.db", isolation_level=None)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES (1)")
        for name in ("app.db", "app.db-wal"):
            shutil.copy(tmp_path / name, repo / name)

    def run_query(query):
        with contextlib.closing(sqlite3.connect(repo / "app.db", isolation_level=None)) as connection:
            return connection.execute(query).fetchall()

    with record_turn(workspace) as turn_id:
        run_query("INSERT INTO t VALUES (2)")
    assert revert_turn(workspace, turn_id)["undoId"] is None
    assert run_query("SELECT x FROM t") == [(1,), (2,)]
    revert_turn(workspace, turn_id, paths=["app.db"])
    assert run_query("SELECT x FROM t") == [(1,)]


def test_no_response_has_the_content(workspace, repo):
    turn_id = run_shell_turn(workspace, repo, "echo TOKEN= > .env; echo agent >> tracked")
    responses = [
        workspace.call("turn/changes", turnId=turn_id),
        workspace.call("git/diff", turnId=turn_id),
        workspace.call("git/diff", turnId=turn_id, path=".env"),
        workspace.expect_error("turn/revert", turnId=turn_id, paths=[".env"], hunks=[0]).message,
        revert_turn(workspace, turn_id),
        workspace.call("undo/list"),
    ]
    assert SECRET.strip() not in json.dumps(responses)
