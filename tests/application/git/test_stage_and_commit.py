import contextlib
import shutil
import sqlite3
import subprocess

import psutil
import pytest

from tests.support.patches import list_changed_lines, make_numbered_lines
from tests.support.server import ServerError, wait_until


def stage_file(workspace, path, **selection):
    return workspace.call(
        "git/stage", path=path, expectedRevision=workspace.get_revision(path, "working"), **selection
    )["undoId"]


def unstage_file(workspace, path, **selection):
    return workspace.call(
        "git/unstage", path=path, expectedRevision=workspace.get_revision(path, "staged"), **selection
    )["undoId"]


def read_staged(repo, path):
    return repo.git("cat-file", "blob", f":{path}", exact=True).encode("utf-8", "surrogateescape")


def make_content(first, last, line_end="\n", encoding="utf-8"):
    return (f"{first}\n{make_numbered_lines(20)}{last}").replace("\n", line_end).encode(encoding)


@pytest.mark.parametrize(
    "form", [{}, {"line_end": "\r\n"}, {"encoding": "latin-1"}], ids=["lf", "crlf", "latin-1"]
)
def test_hunks_are_staged_unstaged_and_discarded_to_the_byte(workspace, repo, form):
    repo.commit({"f": make_content("caf\u00e9", "old", **form)})
    repo.write("f", make_content("th\u00e9", "new", **form))
    stage_file(workspace, "f", hunks=[1])
    assert read_staged(repo, "f") == make_content("caf\u00e9", "new", **form)
    stage_file(workspace, "f")
    unstage_file(workspace, "f", hunks=[1])
    assert read_staged(repo, "f") == make_content("th\u00e9", "old", **form)
    unstage_file(workspace, "f")
    undo_id = workspace.discard("f", hunks=[0])
    assert (repo / "f").read_bytes() == make_content("caf\u00e9", "new", **form)
    workspace.undo(undo_id)
    assert (repo / "f").read_bytes() == make_content("th\u00e9", "new", **form)


@pytest.mark.parametrize(
    ("attributes", "form"),
    [
        ("f text", {"line_end": "\r\n"}),
        ("f text eol=crlf", {}),
        ("f working-tree-encoding=UTF-16LE", {"encoding": "utf-16-le"}),
    ],
)
def test_what_git_converts_stays_as_it_is_on_disk(workspace, repo, attributes, form):
    repo.commit({".gitattributes": attributes, "f": make_content("a", "old\n", **form)})
    repo.write("f", make_content("b", "new\n", **form))
    stage_file(workspace, "f", hunks=[1])
    workspace.discard("f", "working", hunks=[0])
    assert (read_staged(repo, "f"), (repo / "f").read_bytes()) == (
        make_content("a", "new\n"),
        make_content("a", "new\n", **form),
    )


def test_staging_leaves_committed_crlf_alone_as_git_add_does(workspace, repo):
    repo.commit({"f": "a\r\nb\r\n"})
    repo.git("config", "core.autocrlf", "true")
    repo.write("f", "a\r\nc\r\n")
    stage_file(workspace, "f")
    assert read_staged(repo, "f") == b"a\r\nc\r\n"


def test_lines_of_changed_new_deleted_and_renamed_files(workspace, repo):
    repo.commit({"pairs": "a\nb\n", "gone": "1\n2\n", "old": make_numbered_lines(30)})
    repo.write("pairs", "A\nB\n")
    repo.write("new", "x\ny\n", mode=0o755)
    (repo / "gone").unlink()
    repo.git("mv", "old", "moved")
    repo.write("moved", make_numbered_lines(32, start=0))
    stage_file(workspace, "pairs", lines=[{"oldLine": 1}, {"newLine": 1}])
    stage_file(workspace, "new", lines=[{"newLine": 2}])
    stage_file(workspace, "gone", lines=[{"oldLine": 1}])
    stage_file(workspace, "moved", hunks=[0])
    assert [read_staged(repo, path) for path in ("pairs", "new", "gone")] == [b"A\nb\n", b"y\n", b"2\n"]
    files = workspace.get_diff(scope="staged")
    assert (files["new"]["newMode"], files["moved"]["originalPath"], list_changed_lines(files["moved"])) == (
        "100755",
        "old",
        ["+line 0"],
    )
    unstage_file(workspace, "moved")
    unstage_file(workspace, "new", hunks=[0])
    assert workspace.get_status(paths=["old", "moved", "new"]) == {"moved": "??", "new": "??", "old": " D"}


def test_discarding_staged_lines_takes_them_out_of_the_index_too(workspace, repo):
    repo.commit({"f": make_content("a", "old")})
    repo.write("f", make_content("b", "new"))
    repo.git("add", "f")
    workspace.discard("f", hunks=[0])
    assert read_staged(repo, "f") == (repo / "f").read_bytes() == make_content("a", "new")
    repo.write("f", make_content("c", "new"))
    with pytest.raises(ServerError, match="both staged and unstaged"):
        workspace.discard("f", hunks=[1])


@pytest.mark.parametrize(
    "selection",
    [
        {"hunks": [1]},
        {"hunks": [-1]},
        {"hunks": []},
        {"lines": []},
        {"lines": [{"newLine": 1}]},
        {"lines": [{}]},
    ],
)
def test_a_selection_that_is_not_in_the_diff_changes_nothing(workspace, repo, selection):
    repo.commit({"f": "a\n"})
    repo.write("f", "a\nb\n")
    with pytest.raises(ServerError, match="INVALID_REQUEST"):
        workspace.discard("f", **selection)
    assert repo.read("f") == "a\nb\n"


def test_a_view_that_hides_white_space_authorizes_no_change(workspace, repo):
    repo.commit({"f": make_content("a", "old")})
    repo.write("f", make_content("  a", "new"))
    file = workspace.get_diff(ignoreWhitespace=True)["f"]
    assert list_changed_lines(file) == ["-old", "+new"]
    assert (
        workspace.expect_error("git/discard", path="f", expectedRevision=file["revision"], hunks=[0]).code
        == "FILE_CHANGED"
    )


def test_many_files_change_together_or_not_at_all(workspace, repo):
    for number in range(40):
        repo.write(f"f{number}", "x\n")
    files = [
        {"path": path, "expectedRevision": file["revision"]} for path, file in workspace.get_diff().items()
    ]
    repo.write("f9", "later\n")
    assert workspace.expect_error("git/bulk", action="discard", files=files).code == "FILE_CHANGED"
    assert len(repo.get_status()) == 40


@pytest.mark.parametrize("first", [True, False], ids=["first commit", "later commit"])
def test_a_commit_uses_the_hooks_and_its_undo_leaves_the_changes_staged(workspace, repo, first):
    if not first:
        repo.commit({"a": "0\n"})
    repo.write(".git/hooks/commit-msg", '#!/bin/sh\necho checked\necho "Ticket: 7" >> "$1"\n', mode=0o755)
    repo.write("a", "1\n")
    assert "Nothing is staged" in workspace.expect_error("git/commit", message="x").message
    stage_file(workspace, "a")
    before = repo.take_snapshot()
    result = workspace.call("git/commit", message="--amend $(id)\n\n#12 stays")
    assert (result["commit"]["subject"], result["commit"]["body"], result["output"]) == (
        "--amend $(id)",
        "#12 stays\nTicket: 7",
        "checked",
    )
    assert repo.get_status() == []
    redo_id = workspace.undo(result["undoId"])
    assert repo.take_snapshot() == before
    undo_id = workspace.undo(redo_id)
    repo.commit({"a": "later\n"})
    assert workspace.expect_error("undo/apply", undoId=undo_id).code == "FILE_CHANGED"


@pytest.mark.parametrize(
    "hook", ["echo lint failed >&2; exit 1", "echo lint failed; read answer </dev/tty || exit 1"]
)
def test_a_failing_or_asking_hook_shows_its_output_and_keeps_the_message(workspace, repo, hook):
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\n{hook}\n", mode=0o755)
    repo.write("a", "1\n")
    stage_file(workspace, "a")
    error = workspace.expect_error("git/commit", message="My message")
    assert "lint failed" in error.details["output"] and error.details["message"] == "My message"
    assert repo.get_status() == ["A  a"]


def test_cancelling_a_commit_stops_its_hook_and_leaves_no_lock(workspace, repo, tmp_path):
    pid_file = tmp_path / "pid"
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\necho $$ > {pid_file}\nexec sleep 100\n", mode=0o755)
    repo.write("a", "1\n")
    stage_file(workspace, "a")
    request = workspace.send("git/commit", message="x")
    hook = psutil.Process(int(wait_until(lambda: pid_file.exists() and pid_file.read_text())))
    workspace.server.cancel(request)
    with pytest.raises(ServerError, match="CANCELLED"):
        workspace.server.wait_for_result(request)
    wait_until(lambda: not hook.is_running() or hook.status() == psutil.STATUS_ZOMBIE)
    assert unstage_file(workspace, "a")


def test_commits_and_merges_are_signed_as_the_user_has_set(workspace, repo, tmp_path, skip_unavailable):
    if not shutil.which("ssh-keygen"):
        skip_unavailable("ssh-keygen is not installed")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    repo.commit({"a": "0\n"})
    for key, value in (
        ("gpg.format", "ssh"),
        ("user.signingKey", str(tmp_path / "key")),
        ("commit.gpgSign", "true"),
    ):
        repo.git("config", key, value)
    workspace.call("git/worktree/create")
    workspace.call("file/write", path="b", content="1\n", expectedSha256=None)
    stage_file(workspace, "b")
    made = [
        workspace.call("git/commit", message="Work"),
        workspace.call("git/worktree/merge", strategy="squash"),
    ]
    assert all("gpgsig" in repo.git("cat-file", "commit", result["commit"]["id"]) for result in made)


def test_a_subdirectory_project_commits_nothing_that_it_did_not_show(shared_server, repo):
    repo.write("pkg/a", "1\n")
    repo.write("elsewhere", "1\n")
    repo.git("add", "-A")
    assert "elsewhere" in shared_server.open(repo / "pkg").expect_error("git/commit", message="x").message


def test_conflicts_are_resolved_by_a_side_or_an_edit_and_can_be_restored(workspace, repo):
    repo.commit(dict.fromkeys(("edited", "ours", "removed", "theirs"), "base\n"))
    repo.git("switch", "-c", "other")
    (repo / "removed").unlink()
    repo.commit(dict.fromkeys(("edited", "ours", "theirs"), "theirs\n"))
    repo.git("switch", "main")
    repo.commit(dict.fromkeys(("edited", "ours", "removed", "theirs"), "ours\n"))
    repo.git("merge", "other", check=False)
    assert workspace.call("git/status")["status"]["operation"] == "merge"
    before = repo.take_snapshot()

    def resolve_conflict(path, side):
        return workspace.call(
            "git/resolve", path=path, side=side, expectedRevision=workspace.get_revision(path)
        )["undoId"]

    for path, side in (("ours", "ours"), ("theirs", "theirs"), ("removed", "theirs")):
        workspace.undo(resolve_conflict(path, side))
        assert repo.take_snapshot() == before
    for path, side in (("ours", "ours"), ("theirs", "theirs"), ("removed", "theirs")):
        resolve_conflict(path, side)
    with pytest.raises(ServerError, match="conflict markers"):
        stage_file(workspace, "edited")
    repo.write("edited", "both\n")
    stage_file(workspace, "edited")
    result = workspace.call("git/commit", message="Merge")
    assert (len(result["commit"]["parents"]), repo.get_status()) == (2, [])
    assert [repo.read(name) for name in ("edited", "ours", "theirs")] == ["both\n", "ours\n", "theirs\n"]
    assert not (repo / "removed").exists()


def test_a_commit_that_was_stored_without_operation_state_is_undone(server, repo):
    before = repo.commit({"a": "1\n"})
    repo.git("add", repo.write("a", "2\n"))
    workspace = server.open(repo)
    undo_id = workspace.call("git/commit", message="Work")["undoId"]
    path = f"{server.database}-data/undo/undo.sqlite3"
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as store:
        notes = "$.context.head.notes_before", "$.context.head.notes_after"
        store.execute("UPDATE bodies SET manifest = json_remove(manifest, ?, ?)", notes)
        assert "notes" not in store.execute("SELECT manifest FROM bodies").fetchone()[0]
    workspace.undo(undo_id)
    assert (repo.git("rev-parse", "HEAD"), repo.get_status()) == (before, ["M  a"])


def stop_at_a_conflict(workspace, repo, operation):
    repo.commit({"a": "base\n"})
    repo.git("switch", "-c", "other")
    repo.commit({"a": "theirs\n"}, "Theirs")
    repo.git("switch", "main")
    repo.commit({"a": "ours\n"}, "Ours")
    repo.git(operation, "other", check=False)
    repo.write("a", "settled\n")
    stage_file(workspace, "a")


@pytest.mark.parametrize("operation", ["merge", "cherry-pick", "revert", "rebase"])
def test_undoing_a_commit_resumes_the_operation_that_it_ended(workspace, repo, operation):
    stop_at_a_conflict(workspace, repo, operation)
    before = repo.git("status"), repo.git("rev-parse", "HEAD"), repo.read(".git/MERGE_MSG")
    made = workspace.call("git/commit", message="Settle")
    after = repo.git("status"), repo.git("rev-parse", "HEAD")
    redo = workspace.call("undo/apply", undoId=made["undoId"])["undoId"]
    assert (repo.git("status"), repo.git("rev-parse", "HEAD"), repo.read(".git/MERGE_MSG")) == before
    again = workspace.call("undo/apply", undoId=redo)["undoId"]
    assert (repo.git("status"), repo.git("rev-parse", "HEAD")) == after
    workspace.undo(again)
    repo.git("-c", "core.editor=true", operation, "--continue")
    assert repo.git("log", "-1", "--format=%P").split() == made["commit"]["parents"]
    assert (repo.read("a"), repo.get_status()) == ("settled\n", [])


def test_a_merge_commit_is_not_redone_once_the_merge_was_aborted(workspace, repo):
    stop_at_a_conflict(workspace, repo, "merge")
    redo = workspace.call("undo/apply", undoId=workspace.call("git/commit", message="Settle")["undoId"])[
        "undoId"
    ]
    repo.git("merge", "--abort")
    assert "no longer in progress" in workspace.expect_error("undo/apply", undoId=redo).message
    assert (repo.read("a"), repo.get_status()) == ("ours\n", [])


@pytest.mark.parametrize("left", ["", "x"])
def test_a_hunk_is_restored_with_the_line_endings_of_a_checkout(workspace, repo, left):
    repo.commit({".gitattributes": "f eol=crlf", "f": "a\r\nb\r\n"})
    repo.write("f", left)
    workspace.discard("f", hunks=[0])
    assert (repo.read("f"), repo.get_status()) == ("a\r\nb\r\n", [])


def test_a_commit_that_was_made_before_the_cancel_is_reported_with_its_undo(workspace, repo, tmp_path):
    repo.write(".git/hooks/post-commit", f"#!/bin/sh\ntouch {tmp_path}/running\nexec sleep 100\n", mode=0o755)
    repo.write("a", "1\n")
    stage_file(workspace, "a")
    request = workspace.send("git/commit", message="x")
    wait_until((tmp_path / "running").exists)
    workspace.server.cancel(request)
    workspace.undo(workspace.server.wait_for_result(request)["undoId"])
    assert repo.get_status() == ["A  a"]


def test_staging_is_not_undone_once_it_is_committed(workspace, repo):
    repo.write("a", "1\n")
    undo_id = stage_file(workspace, "a")
    repo.commit()
    assert "committed since" in workspace.expect_error("undo/apply", undoId=undo_id).message
    assert repo.get_status() == []
