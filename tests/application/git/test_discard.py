import os
import shutil

import pytest

from tests.support.patches import list_changed_lines, make_numbered_lines
from tests.support.repo import Repo


def discard_and_undo(workspace, repo, path, scope="all"):
    """Return the state after the discard, having checked that undo and redo are exact."""
    before = repo.take_snapshot()
    undo_id = workspace.discard(path, scope)
    after = repo.take_snapshot()
    redo_id = workspace.undo(undo_id)
    assert repo.take_snapshot() == before
    workspace.undo(redo_id)
    assert repo.take_snapshot() == after
    return after["status"]


def expect_discard_error(workspace, repo, path, scope="all"):
    before = repo.take_snapshot()
    error = workspace.expect_error(
        "git/discard", path=path, expectedRevision=workspace.get_revision(path, scope), scope=scope
    )
    assert (error.code, repo.take_snapshot()) == ("CONFLICT", before)
    return error.message


@pytest.mark.parametrize(
    ("named", "other"), [("log[1].txt", "log1.txt"), (":x", "x"), ("*", "y"), ("a ", "a"), (":!x", "z")]
)
def test_paths_are_literal(workspace, repo, named, other):
    repo.commit({named: "1\n", other: "1\n"})
    repo.write(named, "2\n")
    repo.write(other, "2\n")
    assert list(workspace.get_diff(path=named)) == [named]
    assert discard_and_undo(workspace, repo, named) == [f" M {other}"]


@pytest.mark.parametrize(
    "name",
    [b"space ", b"new\nline", b"-n", b'q"\\\t', b"caf\xe9", b"\xff/\xfe", "\uefe9".encode(), b"a b/a b"],
)
@pytest.mark.parametrize("tracked", [True, False])
def test_any_name_works_through_the_path_that_the_server_gave(workspace, repo, name, tracked):
    repo.commit({name: "1\n"} if tracked else {})
    repo.write(name, "2\n")
    (path,) = workspace.get_status()
    assert path == workspace.call("file/list")["entries"][-1]["path"]
    assert workspace.call("file/read", path=path)["file"]["content"] == "2\n"
    assert list_changed_lines(workspace.get_diff(path=path)[path])[-1] == "+2"
    assert discard_and_undo(workspace, repo, path) == []


def test_an_escaped_name_collides_with_no_real_one(workspace, repo):
    repo.write(b"caf\xe9", "bytes")
    (escaped,) = workspace.get_status()
    repo.write(escaped, "real")
    assert sorted(
        workspace.call("file/read", path=path)["file"]["content"] for path in workspace.get_status()
    ) == [
        "bytes",
        "real",
    ]


def stage_then_put_back(repo):
    repo.write("a", "staged\n")
    repo.git("add", "a")
    repo.write("a", make_numbered_lines(9))


def move_with_intent_to_add(repo):
    os.rename(repo / "a", repo / "b")
    repo.git("add", "-N", "b")


def delete_intent_to_add(repo):
    repo.write("b", "b\n")
    repo.git("add", "-N", "b")
    (repo / "b").unlink()


def add_then_delete(repo):
    repo.write("b", "only in the index\n")
    repo.git("add", "b")
    (repo / "b").unlink()


def to_symlink(repo):
    (repo / "a").unlink()
    (repo / "a").symlink_to("d")


def replace_with_empty_directory(repo):
    (repo / "a").unlink()
    (repo / "a/empty").mkdir(parents=True)


def ignore_tracked_file(repo):
    repo.git("rm", "--cached", "a")
    repo.write(".git/info/exclude", "a\n")
    repo.write("a", "local secret\n")


SCENARIOS = {
    "staged, then put back": (stage_then_put_back, "a", "modified"),
    "rm --cached": (lambda repo: repo.git("rm", "--cached", "a"), "a", "deleted"),
    "rm --cached, ignored and edited": (ignore_tracked_file, "a", "modified"),
    "git rm": (lambda repo: repo.git("rm", "a"), "a", "deleted"),
    "git mv": (lambda repo: repo.git("mv", "a", "d/b"), "d/b", "renamed"),
    "add -N after a move": (move_with_intent_to_add, "b", "renamed"),
    "add -N, then deleted": (delete_intent_to_add, "b", "deleted"),
    "added, then deleted": (add_then_delete, "b", "added"),
    "type change": (to_symlink, "a", "type_changed"),
    "empty directory in its place": (replace_with_empty_directory, "a", "deleted"),
    "mode": (lambda repo: (repo / "a").chmod(0o755), "a", "modified"),
    "directories removed": (lambda repo: shutil.rmtree(repo / "d"), "d/e/a", "deleted"),
    "private untracked file": (lambda repo: repo.write("key", "k\n", mode=0o600), "key", "untracked"),
}


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("detached", [False, True], ids=["branch", "detached"])
def test_each_kind_of_change_is_shown_discarded_and_restored(workspace, repo, scenario, detached):
    change, path, kind = SCENARIOS[scenario]
    repo.commit({"a": make_numbered_lines(9), "d/e/a": "deep\n"})
    if detached:
        repo.git("switch", "--detach")
    clean = repo.take_snapshot()
    change(repo)
    assert {path: file["status"] for path, file in workspace.get_diff().items()} == {path: kind}
    assert discard_and_undo(workspace, repo, path) == []
    assert repo.take_snapshot() == clean


def test_a_staged_change_that_the_disk_lacks_is_visible_and_survives_gc(workspace, repo):
    repo.commit({"a": make_numbered_lines(9)})
    stage_then_put_back(repo)
    file = workspace.get_diff()["a"]
    assert file["stagedOnly"] and "+staged" in list_changed_lines(file)
    undo_id = workspace.discard("a")
    repo.git("gc", "--prune=now")
    workspace.undo(undo_id)
    assert repo.git("show", ":a") == "staged"


def test_before_the_first_commit(workspace, repo):
    repo.write("a", "1\n")
    repo.git("add", "a")
    repo.write("a", "2\n")
    assert workspace.get_status() == {"a": "AM"}
    assert (
        list_changed_lines(workspace.get_diff()["a"]),
        list_changed_lines(workspace.get_diff(scope="staged")["a"]),
    ) == (["+2"], ["+1"])
    assert discard_and_undo(workspace, repo, "a") == []


def test_scopes_discard_only_what_they_show(workspace, repo):
    repo.commit({"a": "head\n"})
    repo.write("a", "staged\n")
    repo.git("add", "a")
    repo.write("a", "disk\n")
    for scope in ("staged", "working"):
        assert (
            workspace.expect_error(
                "git/discard", path="a", expectedRevision=workspace.get_revision("a", scope)
            ).code
            == "FILE_CHANGED"
        )
    assert "not staged" in expect_discard_error(workspace, repo, "a", "staged")
    assert discard_and_undo(workspace, repo, "a", "working") == ["M  a"]
    assert discard_and_undo(workspace, repo, "a", "staged") == []


@pytest.mark.parametrize("change", ["bytes", "mode", "index", "head"])
def test_a_revision_covers_bytes_mode_index_and_head(workspace, repo, change):
    repo.commit({"a": "0\n"})
    repo.commit({"a": "1\n"})
    file = repo.write("a", b"\0two")
    times, revision = file.stat(), workspace.get_revision("a")
    {
        "bytes": lambda: repo.write("a", b"\0owt"),
        "mode": lambda: file.chmod(0o755),
        "index": lambda: repo.git("add", "a"),
        "head": lambda: repo.git("reset", "--soft", "HEAD~"),
    }[change]()
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    error = workspace.expect_error("git/discard", path="a", expectedRevision=revision)
    assert (error.code, error.details["actual"]) == ("FILE_CHANGED", workspace.get_revision("a"))


def test_what_was_not_reviewed_is_not_destroyed(workspace, repo):
    repo.commit({"a": "file\n", "old": make_numbered_lines(9), "d/f": "1\n", "i": "1\n"})
    (repo / "a").unlink()
    repo.write("a/inner/work", "unreviewed\n")
    repo.git("mv", "old", "new")
    repo.write("old", "unreviewed\n")
    shutil.rmtree(repo / "d")
    repo.write("d", "unreviewed\n")
    repo.git("rm", "i")
    repo.write("i/staged", "unreviewed\n")
    repo.git("add", "i")
    shutil.rmtree(repo / "i")
    for path, obstacle in (("a", "a/inner/work"), ("new", "old"), ("d/f", "destroy d "), ("i", "i/staged")):
        assert obstacle in expect_discard_error(workspace, repo, path)
    before = repo.take_snapshot()
    files = [
        {"path": path, "expectedRevision": file["revision"]} for path, file in workspace.get_diff().items()
    ]
    undo_id = workspace.call("git/bulk", action="discard", files=files)["undoId"]
    assert repo.get_status() == []
    workspace.undo(undo_id)
    assert repo.take_snapshot() == before


def test_conflicts_submodules_and_clones_are_shown_as_such_and_left_unchanged(workspace, repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"f": "1\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "sub")
    repo.commit({"a": "base\n"})
    repo.git("switch", "-c", "theirs")
    repo.commit({"a": "theirs\n"})
    repo.git("switch", "main")
    repo.commit({"a": "ours\n"})
    repo.git("merge", "theirs", check=False)
    repo.write("sub/f", "2\n")
    Repo(repo / "clone").commit({"f": "1\n"})
    assert workspace.get_status() == {"a": "UU", "clone": "??", "sub": " M"}
    shown = {path: (file["status"], file["nested"]) for path, file in workspace.get_diff().items()}
    assert shown == {
        "a": ("conflicted", None),
        "clone": ("untracked", "repository"),
        "sub": ("modified", "submodule"),
    }
    for path, reason in (("a", "merge conflict"), ("clone", "repository of its own"), ("sub", "submodule")):
        assert reason in expect_discard_error(workspace, repo, path)


def test_a_discard_writes_what_a_checkout_would(workspace, repo):
    repo.git("config", "core.autocrlf", "true")
    repo.write("rot13.sh", "tr a-z n-za-m\n")
    repo.git("config", "filter.rot.clean", "sh ./rot13.sh")
    repo.git("config", "filter.rot.smudge", "sh ./rot13.sh")
    repo.commit(
        {".gitattributes": "coded filter=rot -text\n*.sh -text\n", "plain": "a\nb\n", "coded": "hello\n"}
    )
    repo.write("plain", "changed\n")
    repo.write("coded", "changed\n")
    discard_and_undo(workspace, repo, "coded")
    workspace.discard("plain")
    assert (repo.read("plain"), repo.read("coded"), repo.get_status()) == ("a\r\nb\r\n", "hello\n", [])


def test_a_held_index_lock_refuses_the_discard_whole(workspace, repo):
    repo.commit({"a": "1\n"})
    repo.write("a", "2\n")
    repo.git("add", "a")
    repo.write(".git/index.lock", "")
    assert "index.lock" in expect_discard_error(workspace, repo, "a")
    assert workspace.call("undo/list")["entries"] == []


def test_a_staged_view_never_discards_an_edit_that_git_was_configured_to_skip(workspace, repo):
    repo.commit({"a": "1\n"})
    repo.write("a", "2\n")
    repo.git("add", "a")
    repo.git("update-index", "--assume-unchanged", "a")
    revision = workspace.get_revision("a", "staged")
    repo.write("a", "unseen\n")
    for params in ({"scope": "staged"}, {"scope": "all"}, {"scope": "staged", "hunks": [0]}):
        assert (
            workspace.expect_error("git/discard", path="a", expectedRevision=revision, **params).code
            == "CONFLICT"
        )
    assert repo.read("a") == "unseen\n"


def test_attributes_are_discarded_before_the_files_that_they_govern(workspace, repo):
    repo.commit({"a": "1\n"})
    repo.write("a", "2\n")
    repo.write(".gitattributes", "* text eol=crlf -diff\n")
    files = workspace.get_diff()
    assert "may be hiding" in files["a"]["notes"][0]
    named = [{"path": path, "expectedRevision": file["revision"]} for path, file in files.items()]
    assert "Discard it first" in workspace.expect_error("git/bulk", action="discard", files=named).message
    workspace.discard(".gitattributes")
    workspace.discard("a")
    assert repo.read("a") == "1\n"
