"""Trust and history belong to a repository, not to its path."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

from core.adapters.git import identity
from core.domain.project_identity import ProjectIdentity
from tests.support.repo import Repo
from tests.support.traps import write_trap


@pytest.fixture
def run_json(cli):
    def run_json(directory, *arguments):
        completed = cli("--json", *arguments, cwd=directory)
        assert completed.returncode == 0, completed.stderr
        return json.loads(completed.stdout)

    return run_json


def open_workspace(server, directory):
    return server.call("workspace/open", path=str(directory))


def get_trust(server, directory):
    return open_workspace(server, directory)["project"]["trustState"]


def discard_edit(server, repo):
    """Return a trusted workspace whose undo history holds an edit of `a`."""
    repo.commit({"a": "1\n"})
    repo.write("a", "edited\n")
    workspace = server.open(repo)
    workspace.discard("a")
    return workspace


def move_directory(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return source.rename(target)


def copy_directory(source, target):
    subprocess.run(["cp", "-a", source, target], check=True)
    return target


def create_monitored_repository(directory, tmp_path):
    """Create a repository whose `core.fsmonitor` writes the marker file `trap-executed`."""
    repo = Repo(directory)
    repo.commit({"other": "1\n"})
    repo.git("config", "core.fsmonitor", str(write_trap(tmp_path)) + " </dev/null")
    return repo


def clear_identities(database):
    """Leave the projects as the migration of a 0.3.0 database does."""
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE projects SET identity = NULL")


@pytest.mark.parametrize("target", ["renamed", "elsewhere/caf\u00e9 \udce9"])
def test_history_and_trust_follow_a_move(cli, run_json, repo, tmp_path, target):
    repo.commit({"a": "1\n", "pkg/b": "1\n"})
    project = run_json(repo.path, "trust")["project"]
    assert cli("run", "--", "sh", "-c", "echo 2 > pkg/b").returncode == 0
    repo.write("a", "edited\n")
    run_json(repo.path, "discard", "a")
    moved = move_directory(repo.path, tmp_path / target)
    run_json(moved / "pkg", "undo")
    assert (moved / "a").read_text() == "edited\n"
    assert cli("--json", "revert", "--yes", cwd=moved).returncode == 0
    assert (moved / "pkg/b").read_text() == "1\n"
    (listed,) = run_json(moved, "call", "project/list")["projects"]
    assert (listed["id"], listed["trustState"]) == (project["id"], "trusted")
    assert listed["displayName"][:3] == moved.name[:3] and not repo.path.exists()


def test_a_running_server_follows_a_rename(server, repo, tmp_path):
    workspace = discard_edit(server, repo)
    turn = workspace.start_turn()
    repo.write("new", "1\n")
    workspace.call("turn/complete", turnId=turn["id"])
    assert list(workspace.get_diff(turnId=turn["id"])) == ["new"]
    renamed = move_directory(repo.path, tmp_path / "renamed")
    workspace.call("undo/apply")
    workspace.call("turn/revert", turnId=turn["id"])
    assert (renamed / "a").read_text() == "edited\n" and not (renamed / "new").exists()
    server.wait_for_notification(
        "thread.updated", lambda event: event["payload"]["thread"]["workspacePath"] == str(renamed)
    )


@pytest.mark.parametrize("move", ["project", "parent", "project to another parent"])
@pytest.mark.parametrize("opened_first", ["project", "worktree"])
def test_a_worktree_follows_a_move(server, tmp_path, move, opened_first):
    repo = Repo(tmp_path / "code/repo")
    repo.commit({"a": "1\n"})
    workspace = server.open(repo)
    worktree = Path(workspace.call("git/worktree/create")["path"])
    (worktree / "a").write_text("edited\n")
    workspace.discard("a")
    if move == "parent":
        root = move_directory(tmp_path / "code", tmp_path / "src") / "repo"
        worktree = tmp_path / "src" / worktree.relative_to(tmp_path / "code")
    else:
        root = move_directory(repo.path, tmp_path / ("code/new" if move == "project" else "far/new"))
    for directory in [worktree, root] if opened_first == "worktree" else [root, worktree]:
        assert open_workspace(server, directory)["project"]["id"] == workspace.project_id
    workspace.call("undo/apply")
    assert Repo(worktree).get_status() == [" M a"]
    assert f"worktree {worktree}\n" in Repo(root).git("worktree", "list", "--porcelain")
    assert workspace.call("git/worktree/create")["path"] == str(worktree)
    undo_id = workspace.call("git/worktree/remove", disposition="clean", force=True)["undoId"]
    assert not worktree.exists()
    workspace.undo(undo_id)
    assert workspace.get_status() == {"a": " M"}


def test_submodules_of_a_worktree_follow_a_move(server, repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"a": "1\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "deps/sub")
    repo.commit()
    worktree = Repo(server.open(repo).call("git/worktree/create")["path"])
    worktree.git("-c", "protocol.file.allow=always", "submodule", "update", "--init")
    worktree.write("deps/sub/a", "2\n")
    open_workspace(server, move_directory(repo.path, tmp_path / "far/away/repo"))
    assert Repo(worktree / "deps/sub").get_status() == [" M a"]


def test_clean_without_a_repository_says_that_nothing_was_removed(cli, run_json, repo):
    repo.commit({"a": "1\n"})
    run_json(repo.path, "trust")
    worktree = run_json(repo.path, "worktree", "new")["path"]
    shutil.rmtree(repo.path)
    output = cli("worktree", "clean", cwd=worktree).stdout
    assert "nothing was removed" in output and "undo" not in output and Path(worktree, "a").exists()


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_copy_is_a_new_untrusted_project(server, repo, tmp_path, is_renamed):
    workspace = discard_edit(server, repo)
    copy = copy_directory(repo.path, tmp_path / "copy")
    if is_renamed:
        move_directory(repo.path, tmp_path / "renamed")
    opened = open_workspace(server, copy)
    assert opened["project"]["id"] != workspace.project_id and opened["project"]["trustState"] == "untrusted"
    assert server.call("undo/list", threadId=opened["thread"]["id"])["entries"] == []
    assert workspace.call("undo/apply")


@pytest.mark.parametrize("target", ["repo", "other disk"])
def test_the_only_remaining_copy_gets_the_history_but_not_the_trust(server, repo, tmp_path, target):
    workspace = discard_edit(server, repo)
    backup = copy_directory(repo.path, tmp_path / "backup")
    shutil.rmtree(repo.path)
    restored = move_directory(backup, tmp_path / target)
    project = open_workspace(server, restored)["project"]
    assert (project["id"], project["trustState"]) == (workspace.project_id, "untrusted")
    assert "not in the repository that was trusted" in workspace.expect_error("undo/apply").message
    server.call("project/update", projectId=workspace.project_id, trustState="trusted")
    workspace.call("undo/apply")
    assert (restored / "a").read_text() == "edited\n"


@pytest.mark.parametrize("removed", [".", ".git"])
def test_another_repository_at_a_trusted_path_is_untrusted(cli, server, repo, tmp_path, removed):
    workspace = discard_edit(server, repo)
    shutil.rmtree(repo / removed)
    create_monitored_repository(repo.path, tmp_path)
    assert workspace.get_status() == {}
    assert workspace.expect_error("terminal/create").code == "PERMISSION_DENIED"
    assert server.call("project/list")["projects"][0]["trustState"] == "untrusted"
    assert "untrusted" in cli("status").stdout
    assert not (tmp_path / "trap-executed").exists()
    assert cli("trust").returncode == cli("status").returncode == 0
    assert (tmp_path / "trap-executed").exists()


def test_another_repository_at_a_worktree_path_is_untrusted(server, repo, tmp_path):
    workspace = discard_edit(server, repo)
    worktree = workspace.call("git/worktree/create")["path"]
    shutil.rmtree(worktree)
    create_monitored_repository(worktree, tmp_path)
    assert workspace.get_status() == {}
    assert get_trust(server, worktree) == "untrusted"
    assert not (tmp_path / "trap-executed").exists()


def test_a_moved_repository_keeps_its_history_after_its_path_is_reused(server, repo, tmp_path):
    workspace = discard_edit(server, repo)
    moved = move_directory(repo.path, tmp_path / "archive/repo")
    successor = server.open(Repo(repo.path))
    assert successor.project_id != workspace.project_id and successor.call("undo/list")["entries"] == []
    assert get_trust(server, moved) == get_trust(server, repo.path) == "trusted"
    workspace.call("undo/apply")
    assert (moved / "a").read_text() == "edited\n"


def test_the_history_of_a_deleted_repository_stays_reachable(server, repo):
    repo.write("notes", "the only copy\n")
    workspace = server.open(repo)
    workspace.discard("notes")
    shutil.rmtree(repo.path)
    assert open_workspace(server, Repo(repo.path).path)["project"]["id"] != workspace.project_id
    placeholder = Path(
        server.call("project/read", projectId=workspace.project_id)["project"]["canonicalPath"]
    )
    placeholder.mkdir()
    assert server.open(placeholder).call("undo/apply")
    assert (placeholder / "notes").read_text() == "the only copy\n"


def test_swapped_repositories_keep_their_own_trust(server, repo, tmp_path):
    workspace = discard_edit(server, repo)
    other = server.open(create_monitored_repository(tmp_path / "other", tmp_path), trusted=False)
    for source, target in (("repo", "swap"), ("other", "repo"), ("swap", "other")):
        move_directory(tmp_path / source, tmp_path / target)
    assert open_workspace(server, repo.path)["project"]["id"] == other.project_id
    assert other.get_status() == {} and not (tmp_path / "trap-executed").exists()
    workspace.call("undo/apply")
    assert (tmp_path / "other/a").read_text() == "edited\n"


def test_a_project_in_a_subdirectory_follows_its_repository(server, repo, tmp_path):
    repo.commit({"pkg/a": "1\n"})
    workspace = server.open(repo / "pkg")
    shutil.rmtree(repo / "pkg")
    repo.git("restore", "pkg")
    workspace.call("file/write", path="b", content="", expectedSha256=None)
    repo.git("mv", "pkg", "lib")
    workspace.call("file/write", path="c", content="", expectedSha256=None)
    renamed = move_directory(repo.path, tmp_path / "renamed")
    workspace.call("undo/apply")
    assert sorted(os.listdir(renamed / "lib")) == ["a", "b"]


def test_a_plain_directory_keeps_its_trust_through_a_move_and_git_init(server, tmp_path):
    (tmp_path / "plain").mkdir()
    workspace = server.open(tmp_path / "plain")
    workspace.call("file/write", path="a", content="1\n", expectedSha256=None)
    repo = Repo(move_directory(tmp_path / "plain", tmp_path / "far/plain"))
    assert get_trust(server, repo.path) == "trusted"
    repo.git("config", "core.hooksPath", ".husky")
    workspace.call("undo/apply")
    assert not (repo / "a").exists()


def test_a_repository_unpacked_into_a_trusted_plain_directory_is_untrusted(server, tmp_path):
    (tmp_path / "plain").mkdir()
    workspace = server.open(tmp_path / "plain")
    create_monitored_repository(tmp_path / "plain", tmp_path)
    assert workspace.get_status() == {} and get_trust(server, tmp_path / "plain") == "untrusted"
    assert not (tmp_path / "trap-executed").exists()


def test_a_project_without_a_stored_identity_keeps_its_trust_and_history(server, database, repo, tmp_path):
    repo.git("config", "core.hooksPath", ".husky")
    workspace = discard_edit(server, repo)
    clear_identities(database)
    assert get_trust(server, repo.path) == "trusted"
    assert get_trust(server, move_directory(repo.path, tmp_path / "far/repo")) == "trusted"
    assert workspace.call("undo/apply")


def test_a_repository_replaced_before_the_upgrade_is_untrusted(server, database, repo, tmp_path):
    workspace = discard_edit(server, repo)
    clear_identities(database)
    shutil.rmtree(repo.path)
    create_monitored_repository(repo.path, tmp_path)
    assert workspace.get_status() == {} and not (tmp_path / "trap-executed").exists()


def test_the_birth_time_tells_a_reused_inode_number_apart(repo):
    stored = identity.read_identity(bytes(repo.path))
    inode_number, _, birth_time_ns = stored.directory_id.partition(":")
    assert int(inode_number) == repo.path.stat().st_ino and int(birth_time_ns) <= repo.path.stat().st_ctime_ns
    reused = ProjectIdentity.from_json(stored.to_json().replace(birth_time_ns, "1"))
    assert stored.matches(stored) and not stored.matches(reused)


def test_without_birth_times_a_repository_is_still_identified(monkeypatch, repo, tmp_path):
    monkeypatch.setattr(identity, "get_birth_time_ns", lambda path: None)
    assert not identity.read_identity(bytes(tmp_path)).is_unique
    repo.commit()
    stored = identity.read_identity(bytes(repo.path))
    renamed = move_directory(repo.path, tmp_path / "renamed")
    assert identity.find_renamed_directory(bytes(repo.path), stored) == bytes(renamed)
    shutil.rmtree(renamed / ".git")
    assert not stored.matches(identity.read_identity(bytes(Repo(renamed).path)))


@pytest.mark.parametrize("trusted", [False, True])
def test_the_root_of_a_bare_layout_is_refused_and_its_worktree_works(server, repo, tmp_path, trusted):
    repo.commit({"a": "1\n"})
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "layout/.bare"))
    (tmp_path / "layout/.git").write_text("gitdir: ./.bare\n")
    layout = Repo(tmp_path / "layout")
    layout.git("worktree", "add", "-q", "main")
    layout.write("main/a", "2\n")
    refusal = server.open(layout, trusted).expect_error("git/status")
    assert refusal.code == "GIT_UNAVAILABLE" and "git worktree list" in refusal.message
    assert server.open(layout / "main", trusted).get_status() == {"a": " M"}
