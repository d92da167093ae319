"""`git/diff` with `sinceViewed`."""

import contextlib
import sqlite3

from core.adapters.store.review import ViewedMarkTable, ViewedPatch
from tests.support.turns import run_shell_turn

BASE = "".join(f"line {number}\n" for number in range(30))
VIEWED = BASE.replace("line 2\n", "viewed\n")


def mark_viewed(workspace, **source):
    (file,) = workspace.call("git/diff", **source)["files"]
    workspace.call("review/mark", path=file["path"], fingerprint=file["fingerprint"], **source)


def read_changed_lines(workspace):
    (file,) = workspace.call("git/diff", sinceViewed=True)["files"]
    lines = [line["text"] for hunk in file["hunks"] for line in hunk["lines"] if line["kind"] != "context"]
    return file["sinceViewed"], lines


def test_only_later_lines_are_shown_and_authorize_no_write(workspace, repo):
    repo.commit({"a": BASE})
    repo.write("a", VIEWED)
    mark_viewed(workspace)
    assert read_changed_lines(workspace) == (False, ["line 2", "viewed"])
    repo.write("a", VIEWED + "later\n")
    assert read_changed_lines(workspace) == (True, ["later"])
    (file,) = workspace.call("git/diff", sinceViewed=True)["files"]
    assert (file["additions"], file["deletions"], file["hunkScopes"]) == (1, 0, [])
    for method in ("git/discard", "git/stage"):
        assert (
            workspace.expect_error(method, path="a", expectedRevision=file["revision"]).code == "FILE_CHANGED"
        )
    mark_viewed(workspace)
    repo.write("a", BASE + "later\n")
    assert read_changed_lines(workspace) == (True, ["viewed", "line 2"])


def test_a_renamed_file_is_compared_with_its_viewed_version(workspace, repo):
    repo.commit({"a": BASE})
    repo.git("mv", "a", "b")
    repo.write("b", VIEWED)
    mark_viewed(workspace)
    repo.write("b", VIEWED + "later\n")
    assert read_changed_lines(workspace) == (True, ["later"])


def test_a_mark_on_a_turn_hides_only_the_lines_that_it_showed(workspace, repo):
    repo.commit({"a": BASE})
    first_turn = run_shell_turn(workspace, repo, "echo first >> a")
    second_turn = run_shell_turn(workspace, repo, "echo second >> a")
    repo.write("a", BASE + "first\nsecond\nthird\n")
    mark_viewed(workspace, turnId=second_turn)
    assert read_changed_lines(workspace) == (False, ["first", "second", "third"])
    mark_viewed(workspace, turnId=first_turn)
    assert read_changed_lines(workspace) == (True, ["second", "third"])


def test_an_edit_just_before_the_mark_is_not_taken_as_viewed(workspace, repo):
    repo.commit({"a": BASE})
    repo.write("a", VIEWED)
    (file,) = workspace.call("git/diff")["files"]
    repo.write("a", VIEWED + "unseen\n")
    workspace.call("review/mark", path="a", fingerprint=file["fingerprint"])
    repo.write("a", VIEWED + "unseen\nlater\n")
    assert read_changed_lines(workspace) == (False, ["line 2", "viewed", "unseen", "later"])


def test_the_oldest_patch_is_dropped_at_the_size_limit(server, repo, database):
    workspace = server.open(repo)
    repo.write("a", "viewed\n")
    mark_viewed(workspace)
    repo.write("a", "viewed\nlater\n")
    with contextlib.closing(sqlite3.connect(database, autocommit=True)) as connection:
        marks = ViewedMarkTable(connection)
        marks.insert_mark(workspace.id, "newer", "0")
        marks.insert_patch(workspace.id, ViewedPatch("newer", "0", "0", b"body"))
        assert read_changed_lines(workspace) == (True, ["later"])
        marks.prune_patches(2000)
        assert marks.find_patch(workspace.id, "newer", "0") == b"body"
    assert read_changed_lines(workspace) == (False, ["viewed", "later"])
