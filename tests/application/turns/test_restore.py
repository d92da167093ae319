import contextlib
import hashlib
import json
import os
import shutil
import sqlite3

from protocol.checkpoint import MAX_IGNORED_GROUP_PATHS
from tests.support.checkpoints import (
    create_checkpoint,
    get_changes_since,
    list_checkpoints,
    restore_checkpoint,
)
from tests.support.turns import LINES, get_notices, record_turn


def test_a_restore_reverses_reset_clean_and_gc_and_can_be_undone(workspace, repo):
    repo.commit({".gitignore": ".env*\ndata/\n", "a": LINES, "removed": "old\n"})
    repo.write(".env", "KEY=secret\n", 0o600)
    (repo / ".env.link").symlink_to(".env")
    repo.write("data/dev.db", b"rows\0")
    repo.write("a", "staged\n")
    repo.write("new/file", "staged\n")
    repo.git("add", "a", "new")
    repo.git("rm", "-q", "removed")
    repo.write("a", "unstaged\n")
    repo.write("untracked", "mine\n")
    expected, checkpoint_id = repo.take_snapshot(), create_checkpoint(workspace)
    repo.git("reset", "-q", "--hard")
    repo.git("clean", "-qfdx")
    repo.prune_objects()
    destroyed = repo.take_snapshot()

    preview = restore_checkpoint(workspace, checkpoint_id, dryRun=True)
    assert {file["path"]: (file["action"], file["ignored"]) for file in preview["files"]} == {
        **dict.fromkeys([".env", ".env.link", "data/dev.db"], ("created", True)),
        **dict.fromkeys(["new/file", "untracked"], ("created", False)),
        "a": ("overwritten", False),
        "removed": ("deleted", False),
    }
    assert (preview["indexPaths"], preview["notices"]) == (["a", "new/file", "removed"], [])
    assert repo.take_snapshot() == destroyed
    result = restore_checkpoint(workspace, checkpoint_id, expectedRevision=preview["revision"])
    assert repo.take_snapshot() == expected
    assert repo.git("show", ":a") == "staged"
    assert list_checkpoints(workspace)[0]["reason"] == "restore"
    assert restore_checkpoint(workspace, checkpoint_id)["undoId"] is None
    workspace.undo(result["undoId"])
    assert repo.take_snapshot() == destroyed


def test_a_restore_by_path_changes_nothing_else(workspace, repo):
    repo.commit({"src/a": "one\n", "b": "one\n", "same": "one\n"})
    checkpoint_id = create_checkpoint(workspace)
    shutil.rmtree(repo / "src")
    repo.write("b", "two\n")
    repo.git("add", "-A")
    result = restore_checkpoint(workspace, checkpoint_id[:20], paths=["src/a", "same"])
    assert (result["paths"], repo.get_status()) == (["src/a"], ["M  b"])
    error = workspace.expect_error("checkpoint/restore", checkpointId=checkpoint_id, paths=["typo"])
    assert error.code == "FILE_NOT_FOUND"


def test_a_restore_that_differs_from_its_preview_is_refused(workspace, repo):
    checkpoint_id = create_checkpoint(workspace)
    repo.write("a", "previewed\n")
    revision = restore_checkpoint(workspace, checkpoint_id, dryRun=True)["revision"]
    repo.write("b", "not previewed\n")
    error = workspace.expect_error(
        "checkpoint/restore", checkpointId=checkpoint_id, expectedRevision=revision
    )
    assert (error.code, repo.read("b")) == ("CONFLICT", "not previewed\n")


def test_ignored_files_are_never_deleted_and_binary_ones_are_overwritten_only_by_name(workspace, repo):
    repo.commit({".gitignore": "*.local\n"})
    for name, content in {"text.local": "one\n", "binary.local": b"one\0", "blocked.local": "one\n"}.items():
        repo.write(name, content)
    checkpoint_id = create_checkpoint(workspace)
    (repo / "blocked.local").unlink()
    for name in ("text.local", "binary.local", "new.local", "blocked.local/file"):
        repo.write(name, "two\n")
    result = restore_checkpoint(workspace, checkpoint_id)
    assert result["paths"] == ["text.local"]
    assert [notice["paths"] for notice in result["notices"]] == [["binary.local", "blocked.local"]]
    assert restore_checkpoint(workspace, checkpoint_id, paths=["binary.local"])["paths"] == ["binary.local"]
    assert [repo.read(f"{name}.local") for name in ("text", "binary", "new")] == ["one\n", "one\0", "two\n"]


def test_a_database_and_its_journal_are_restored_only_together(workspace, repo):
    def run_statements(script):
        with contextlib.closing(sqlite3.connect(repo / "dev.db", isolation_level=None)) as connection:
            connection.executescript(script)
            return create_checkpoint(workspace), connection.execute("SELECT * FROM rows").fetchall()

    repo.commit({".gitignore": "dev.db*\n"})
    checkpoint_id, _ = run_statements(
        "PRAGMA journal_mode = WAL; CREATE TABLE rows (n); INSERT INTO rows VALUES (1)"
    )
    run_statements("INSERT INTO rows VALUES (2)")
    assert restore_checkpoint(workspace, checkpoint_id)["paths"] == []
    restore_checkpoint(workspace, checkpoint_id, paths=["dev.db"])
    assert run_statements("")[1] == [(1,)]


def test_dependency_and_build_trees_are_not_captured(workspace, repo):
    repo.commit({".gitignore": "node_modules/\nvenv/\nbuild/\nvar/\n*.o\n.env\n"})
    for number in range(MAX_IGNORED_GROUP_PATHS + 1):
        for name in (f"build/{number}", f"src{number % 9}/{number}.o", f"var/cache/{number}"):
            repo.write(name, "generated\n")
    for name in ("node_modules/a/index.js", "venv/pyvenv.cfg", "var/dev.db", ".env"):
        repo.write(name, "small\n")
    os.truncate(repo.write("var/large.db", ""), 16 * 1024 * 1024 + 1)
    checkpoint_id = create_checkpoint(workspace)
    repo.git("clean", "-qfdx")
    result = restore_checkpoint(workspace, checkpoint_id)
    assert result["paths"] == [".env", "var/dev.db"]
    assert "build, node_modules" in get_notices(result)["not_captured"]


def test_a_restore_names_a_moved_head_and_its_refs_are_restored_after_gc(workspace, repo):
    repo.commit({"a": "one\n"})
    dropped_commit = repo.commit({"a": "two\n"})
    repo.git("branch", "topic")
    expected, checkpoint_id = repo.take_snapshot(), create_checkpoint(workspace)
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.git("branch", "-D", "topic")
    repo.prune_objects()
    notices = get_notices(restore_checkpoint(workspace, checkpoint_id))
    assert dropped_commit[:12] in notices["head_moved"]
    assert notices["refs_lost"].startswith("2 of the branches")
    result = workspace.call("checkpoint/refs/restore", checkpointId=checkpoint_id)
    assert repo.git("rev-parse", "HEAD", "topic").split() == [dropped_commit] * 2
    assert repo.take_snapshot() == expected
    workspace.undo(result["undoId"])
    assert repo.git("branch", "--contains", dropped_commit) == ""


def test_a_file_in_a_directory_that_became_ignored_is_restored_and_not_shown_as_deleted(workspace, repo):
    repo.write("notes/a", "one\n")
    checkpoint_id = create_checkpoint(workspace)
    repo.write(".gitignore", "notes/\n")
    repo.write("notes/a", "two\n")
    assert get_changes_since(workspace, checkpoint_id) == {".gitignore": "added"}
    assert restore_checkpoint(workspace, checkpoint_id)["paths"] == [".gitignore", "notes/a"]


def test_no_diff_or_blob_read_returns_an_ignored_file(workspace, repo):
    repo.commit({".gitignore": ".env\n", "a": "one\n"})
    repo.write(".env", "KEY=secret\n")
    checkpoint_id = create_checkpoint(workspace)
    with record_turn(workspace) as turn_id:
        repo.write(".env", "KEY=other secret\n")
        repo.write(".gitignore", "")
    for source in ({"checkpointId": checkpoint_id}, {"turnId": turn_id}):
        diff = workspace.call("git/diff", **source)
        assert [file["path"] for file in diff["files"]] == [".gitignore"]
        assert "secret" not in json.dumps([diff, workspace.call("git/diff", path=".env", **source)])
    restore_checkpoint(workspace, checkpoint_id)
    oid = hashlib.sha256(b"blob 11\0KEY=secret\n").hexdigest()
    assert repo.read(".env") == "KEY=secret\n"
    assert workspace.expect_error("git/show", path=".env", blob=oid).code == "FILE_NOT_FOUND"
