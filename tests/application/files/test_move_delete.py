import json
import os

import pytest

from tests.support.repo import Repo


@pytest.fixture(autouse=True)
def files(repo):
    repo.write("src/run.sh", "#!/bin/sh\n", 0o755)
    repo.commit({"a.txt": "a\r\n", "b.txt": "b", "src/deep/c.bin": b"\0\xff", ".gitignore": "*.env\n"})
    repo.write("src/secret.env", "key", 0o600)
    (repo / "src/empty").mkdir()
    (repo / "src/up").symlink_to("../a.txt")
    (repo / "link").symlink_to("src")


def get_revision_params(workspace, path):
    entries = workspace.call("file/list", path=os.path.dirname(path), depth=1)["entries"]
    return {"path": path, "expectedRevision": next(e["revision"] for e in entries if e["path"] == path)}


@pytest.mark.parametrize("path", ["a.txt", "src", "src/empty", "link", "link/up"])
def test_a_delete_is_undone_and_redone_exactly(workspace, repo, path):
    before = repo.take_snapshot()
    undo_id = workspace.call("file/delete", **get_revision_params(workspace, path))["undoId"]
    after, real = repo.take_snapshot(), path.replace("link/", "src/")
    assert after["tree"] == {k: v for k, v in before["tree"].items() if not f"{k}/".startswith(f"{real}/")}
    redo_id = workspace.undo(undo_id)
    assert repo.take_snapshot() == before
    workspace.undo(redo_id)
    assert repo.take_snapshot() == after


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="Python has extended attributes only on Linux")
def test_undoing_a_delete_restores_owners_attributes_and_directory_permissions(workspace, repo):
    entry_paths = [repo / "src/deep", repo / "src/deep/c.bin"]
    for entry_path in entry_paths:
        os.setxattr(entry_path, "user.origin", b"\0mine")
        if os.geteuid() == 0:
            os.chown(entry_path, 1234, 5678)
    entry_paths[0].chmod(0o2777)

    def read_metadata():
        return [
            (*entry_path.stat()[4:6], entry_path.stat().st_mode, os.getxattr(entry_path, "user.origin"))
            for entry_path in entry_paths
        ]

    before = read_metadata()
    workspace.undo(workspace.call("file/delete", **get_revision_params(workspace, "src"))["undoId"])
    assert read_metadata() == before


@pytest.mark.parametrize(
    ("path", "new_path"),
    [("a.txt", "A.TXT"), ("a.txt", "x/y/-a [1] "), ("src", "lib/src"), ("link", "link2")],
)
def test_a_move_is_undone_and_redone_exactly(workspace, repo, path, new_path):
    before, inode = repo.take_snapshot(), (repo / path).lstat().st_ino
    undo_id = workspace.call("file/move", **get_revision_params(workspace, path), newPath=new_path)["undoId"]
    after = repo.take_snapshot()
    assert (repo / new_path).lstat().st_ino == inode
    assert path not in after["tree"] and after["index"] == before["index"]
    redo_id = workspace.undo(undo_id)
    assert repo.take_snapshot() == before
    workspace.undo(redo_id)
    assert repo.take_snapshot() == after


def test_undoing_a_move_keeps_later_edits_and_overwrites_nothing(workspace, repo):
    undo_id = workspace.call("file/move", **get_revision_params(workspace, "a.txt"), newPath="moved")[
        "undoId"
    ]
    repo.write("moved", "edited")
    repo.write("a.txt", "newcomer")
    assert workspace.expect_error("undo/apply", undoId=undo_id).code == "FILE_CHANGED"
    assert repo.read("a.txt") == "newcomer"
    (repo / "a.txt").unlink()
    workspace.undo(undo_id)
    assert repo.read("a.txt") == "edited"


def test_a_huge_file_moves_but_is_deleted_only_by_force(workspace, repo):
    os.truncate(repo.write("src/huge", ""), 3 * 2**30)
    workspace.undo(
        workspace.call("file/move", **get_revision_params(workspace, "src/huge"), newPath="elsewhere")[
            "undoId"
        ]
    )
    assert (
        workspace.expect_error("file/delete", **get_revision_params(workspace, "src")).code
        == "FILE_TOO_LARGE"
    )
    assert (repo / "src/huge").stat().st_size == 3 * 2**30
    workspace.undo(
        workspace.call("file/delete", **get_revision_params(workspace, "src"), force=True)["undoId"]
    )
    assert repo.read("src/secret.env") == "key"


@pytest.mark.parametrize(
    ("path", "new_path", "code"),
    [
        ("a.txt", "b.txt", "CONFLICT"),
        ("a.txt", "a.txt", "CONFLICT"),
        ("a.txt", "hard", "CONFLICT"),
        ("a.txt", "b.txt/a", "CONFLICT"),
        ("src/deep", "src/empty", "CONFLICT"),
        ("src", "link/deep/src", "INVALID_REQUEST"),
        ("a.txt", "new/" + "n" * 300, "INVALID_REQUEST"),
        ("a.txt", "", "INVALID_REQUEST"),
        ("a.txt", "../a.txt", "WORKSPACE_OUT_OF_SCOPE"),
        ("a.txt", "out/a.txt", "WORKSPACE_OUT_OF_SCOPE"),
        ("a.txt", ".GIT/hooks/a", "WORKSPACE_OUT_OF_SCOPE"),
        ("a.txt", "hooks/pre-commit", "WORKSPACE_OUT_OF_SCOPE"),
        ("src", "x/.git", "WORKSPACE_OUT_OF_SCOPE"),
    ],
)
def test_a_refused_move_changes_nothing(workspace, repo, tmp_path, path, new_path, code):
    (repo / "out").symlink_to(tmp_path)
    (repo / "hooks").symlink_to(".git/hooks")
    os.link(repo / "a.txt", repo / "hard")
    before = repo.take_snapshot()
    assert (
        workspace.expect_error("file/move", **get_revision_params(workspace, path), newPath=new_path).code
        == code
    )
    assert repo.take_snapshot() == before


@pytest.mark.parametrize(("method", "params"), [("file/move", {"newPath": "new"}), ("file/delete", {})])
def test_a_stale_revision_or_a_repository_inside_is_refused(workspace, repo, method, params):
    file, directory, gone = (
        get_revision_params(workspace, "a.txt"),
        get_revision_params(workspace, "src"),
        get_revision_params(workspace, "b.txt"),
    )
    repo.write("a.txt", "newer")
    Repo(repo / "src/more/nested")
    (repo / "b.txt").unlink()
    before = repo.take_snapshot()
    codes = [
        workspace.expect_error(method, **path_params, **params).code
        for path_params in (file, directory, gone, get_revision_params(workspace, "src"))
    ]
    assert codes == ["FILE_CHANGED", "FILE_CHANGED", "FILE_NOT_FOUND", "WORKSPACE_OUT_OF_SCOPE"]
    assert repo.take_snapshot() == before


def test_deleting_a_link_to_outside_leaves_its_target(workspace, repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/keep").touch()
    (repo / "src/out").symlink_to(tmp_path / "outside")
    workspace.call("file/delete", **get_revision_params(workspace, "src"))
    assert (tmp_path / "outside/keep").exists()


def test_a_directory_is_made_with_its_parents_and_undone(workspace, repo):
    before = repo.take_snapshot()
    undo_id = workspace.call("file/mkdir", path="x/y")["undoId"]
    assert (repo / "x/y").is_dir()
    assert [workspace.expect_error("file/mkdir", path=path).code for path in ("x/y", "a.txt", "a.txt/x")] == [
        "CONFLICT"
    ] * 3
    workspace.undo(undo_id)
    assert repo.take_snapshot() == before


def test_each_method_needs_trust_and_an_idle_workspace(server, start_server, repo):
    workspace = server.open(repo, trusted=False)
    requests = {
        "file/move": get_revision_params(workspace, "a.txt") | {"newPath": "new"},
        "file/delete": get_revision_params(workspace, "a.txt"),
        "file/mkdir": {"path": "new"},
    }
    assert {workspace.expect_error(name, **params).code for name, params in requests.items()} == {
        "PERMISSION_DENIED"
    }
    start_server().open(repo).start_turn()
    assert {workspace.expect_error(name, **params).code for name, params in requests.items()} == {"CONFLICT"}


def test_the_commands_work_from_a_subdirectory_and_are_undone(cli, repo):
    before = repo.take_snapshot()
    assert cli("delete", "a.txt").returncode == 3
    cli("trust")
    inside = {"cwd": repo / "src"}
    assert cli("mkdir", "made", **inside).stdout.startswith("Created made.")
    assert cli("move", "../a.txt", "made", **inside).stdout.startswith("Moved ../a.txt to made/a.txt.")
    assert cli("delete", "made", "typo", **inside).returncode == 1
    assert repo.read("src/made/a.txt") == "a\r\n"
    assert "undoId" in json.loads(cli("delete", "made/a.txt", "made/", "--json", **inside).stdout)
    assert not (repo / "src/made").exists()
    for _ in range(3):
        cli("undo")
    assert repo.take_snapshot() == before
