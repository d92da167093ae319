"""A cleaned worktree comes back with all that git does not record of it."""

import contextlib
import json
import os
import shutil
import sqlite3

import pytest

from tests.support.repo import Repo
from tests.support.server import wait_until


@pytest.fixture
def tree(workspace, repo):
    repo.write("run.sh", "#!/bin/sh\n", mode=0o755)
    repo.commit({"a": "a\n", "d/b": "b\n", "e/c": "c\n", ".gitignore": ".env\nbuild/\n"})
    return Repo(workspace.call("git/worktree/create")["path"])


@pytest.fixture
def submodule(tree, tmp_path):
    """A submodule with a commit that no other repository has."""
    library = Repo(tmp_path / "library")
    library.commit({"f": "1\n"})
    tree.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "sub")
    Repo(tree / "sub").commit({"f": "2\n"}, "Only here")
    tree.commit()
    return Repo(tree / "sub")


def clean_worktree(workspace, **params):
    return workspace.call("git/worktree/remove", disposition="clean", **params)


def get_at_risk_details(workspace):
    return workspace.expect_error("git/worktree/remove", disposition="clean").details


def read_repository_state(repository):
    repository.git("fsck", "--strict")
    return (
        repository.take_snapshot(),
        repository.git("log", "--all", "--reflog"),
        repository.git("stash", "list"),
    )


def test_permissions_and_empty_directories_are_restored_without_force(workspace, tree):
    for name in ("empty/deep/er", "d/empty", "build/empty", os.fsdecode(b"caf\xe9")):
        (tree / name).mkdir(parents=True)
    for name, mode in {
        "a": 0o600,
        "run.sh": 0o700,
        "d": 0o2750,
        "e": 0o555,
        "empty": 0o777,
        ".": 0o700,
    }.items():
        (tree / name).chmod(mode)
    before = tree.take_snapshot()
    workspace.undo(clean_worktree(workspace)["undoId"])
    assert (tree.take_snapshot(), tree.path.stat().st_mode & 0o777) == (before, 0o700)


def test_permissions_are_restored_under_another_umask_and_where_git_ignores_them(start_server, repo):
    repo.write("run.sh", "", mode=0o755)
    repo.commit({"a": "", "d/b": ""})
    repo.git("config", "core.fileMode", "false")
    workspace = start_server(umask=0o077).open(repo)
    tree = Repo(workspace.call("git/worktree/create")["path"])
    (tree / "run.sh").chmod(0o600)
    before, undo_id = tree.take_snapshot(), clean_worktree(workspace)["undoId"]
    workspace.bind_to(start_server(umask=0o022)).undo(undo_id)
    assert tree.take_snapshot() == before


def test_a_secret_that_is_included_only_since_the_clean_stays_private(workspace, repo, tree):
    undo_id = clean_worktree(workspace)["undoId"]
    repo.write(".worktreeinclude", ".env\n")
    repo.write(".env", "KEY=1\n", mode=0o600)
    workspace.undo(undo_id)
    assert (tree / ".env").stat().st_mode & 0o777 == 0o600


def test_line_endings_that_git_converts_are_restored_as_they_were(workspace, tree):
    tree.commit({".gitattributes": "* text=auto\n", "windows.txt": "one\r\ntwo\r\n"})
    workspace.undo(clean_worktree(workspace)["undoId"])
    assert (tree.read("windows.txt"), tree.get_status()) == ("one\r\ntwo\r\n", [])


def test_ignored_files_in_untracked_directories_are_listed_and_are_restored(workspace, tree):
    for name in ("new/work", "new/.env", "new/deep/build/out", "only/.env"):
        tree.write(name, name)
    before = tree.take_snapshot()
    assert get_at_risk_details(workspace)["ignored"] == ["new/.env", "new/deep", "only"]
    workspace.undo(clean_worktree(workspace, force=True)["undoId"])
    assert tree.take_snapshot() == before


def test_a_sparse_worktree_is_restored_sparse_and_with_its_own_settings(workspace, tree):
    tree.git("sparse-checkout", "init", "--cone")
    tree.git("sparse-checkout", "set", "d")
    tree.git("config", "--worktree", "user.name", "Only here")
    before = tree.take_snapshot()
    workspace.undo(clean_worktree(workspace)["undoId"])
    assert (tree.take_snapshot(), tree.git("config", "user.name")) == (before, "Only here")


@pytest.mark.parametrize("repository_path", ["clone", "d", "build/deep/clone"])
def test_a_nested_repository_is_restored_with_its_commits_stash_and_index(workspace, tree, repository_path):
    inner = Repo(tree / repository_path)
    inner.commit({"f": "1\n"})
    inner.write("f", "stashed\n")
    inner.git("stash")
    inner.write("f", "staged\n")
    inner.git("add", "f")
    Repo(inner / "inner").commit({"g": "deeper\n"})
    before = tree.take_snapshot(), read_repository_state(inner), read_repository_state(Repo(inner / "inner"))
    assert repository_path in get_at_risk_details(workspace)["repositories"]
    cleaned = clean_worktree(workspace, force=True)
    assert cleaned["notKept"] == []
    workspace.undo(workspace.undo(workspace.undo(cleaned["undoId"])))
    assert (
        tree.take_snapshot(),
        read_repository_state(inner),
        read_repository_state(Repo(inner / "inner")),
    ) == before


def test_a_submodule_is_restored_with_its_commits(workspace, tree, submodule):
    submodule.write("f", "work\n")
    before = tree.take_snapshot(), read_repository_state(submodule)
    assert get_at_risk_details(workspace)["repositories"] == ["sub"]
    cleaned = clean_worktree(workspace, force=True, deleteBranch=True)
    assert cleaned["notKept"] == []
    workspace.undo(cleaned["undoId"])
    assert (tree.take_snapshot(), read_repository_state(submodule)) == before


@pytest.mark.parametrize(
    "removal_method", ["deinit", "directory deleted, then cleaned", "directory deleted, then made again"]
)
def test_the_commits_of_a_submodule_outlive_its_checkout(workspace, tree, submodule, removal_method):
    if removal_method == "deinit":
        tree.git("submodule", "deinit", "--force", "sub")
    else:
        shutil.rmtree(tree.path)
    if removal_method.endswith("again"):
        assert workspace.call("git/worktree/create")["disposition"] == "created" and tree.get_status() == []
    else:
        assert get_at_risk_details(workspace)["repositories"] == [".git/modules"]
        workspace.undo(clean_worktree(workspace, force=True)["undoId"])
    tree.git("submodule", "update", "--init", "--no-fetch")
    assert submodule.git("log", "-1", "--format=%s") == "Only here"


def test_a_history_past_the_limit_is_named_and_takes_no_budget_from_other_files(workspace, tree, submodule):
    with open(os.path.join(submodule.git("rev-parse", "--absolute-git-dir"), "huge"), "wb") as file:
        file.truncate(2**30)
    submodule.write("f", "work\n")
    tip = Repo(tree / "small").commit({"g": "1\n"})
    cleaned = clean_worktree(workspace, force=True)
    assert cleaned["notKept"] == [".git/modules", "sub/.git"]
    workspace.undo(cleaned["undoId"])
    assert (submodule.read("f"), Repo(tree / "small").git("rev-parse", "HEAD")) == ("work\n", tip)
    assert workspace.get_status()


def test_undoing_a_clean_replaces_no_newer_repository(workspace, tree):
    Repo(tree / "d").commit(message="Old")
    undo_id = clean_worktree(workspace, force=True)["undoId"]
    workspace.call("git/worktree/create")
    tip = Repo(tree / "d").commit(message="New")
    assert workspace.expect_error("undo/apply", undoId=undo_id).code == "FILE_CHANGED"
    assert Repo(tree / "d").git("rev-parse", "HEAD") == tip


def test_an_entry_of_the_first_release_is_undone(server, repo):
    repo.commit({"a": "a\n"})
    workspace = server.open(repo)
    tree = Repo(workspace.call("git/worktree/create")["path"])
    tree.write("work", "1\n")
    undo_id = clean_worktree(workspace, force=True)["undoId"]
    path = f"{server.database}-data/undo/undo.sqlite3"
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as store:
        manifest = json.loads(store.execute("SELECT manifest FROM bodies").fetchone()[0])
        context = manifest["context"]
        context["worktree"] = {key: context["worktree"][key] for key in ("thread", "commit", "deleteBranch")}
        store.execute("UPDATE bodies SET manifest = ?", [json.dumps(manifest)])
    workspace.undo(undo_id)
    assert tree.read("work") == "1\n"


@pytest.mark.parametrize("change", ["touch {tree}/a", "mv {outside} {tree}/d/"])
def test_what_changes_during_the_clean_stops_it(workspace, repo, tree, tmp_path, change):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/work").write_text("old work\n")
    command = change.format(tree=tree.path, outside=tmp_path / "outside")
    tree.commit({".gitattributes": "a filter=slow\n"})
    # The clean runs this filter while it looks through the worktree.
    repo.git("config", "filter.slow.smudge", f"sleep 0.05; {command}; cat")
    error = workspace.expect_error("git/worktree/remove", disposition="clean", force=True)
    assert "still writing" in error.message and tree.read("a") == "a\n"


def test_the_files_are_deleted_before_the_server_exits_or_else_by_the_next(start_server, repo):
    repo.commit({f"d/{number}": "" for number in range(200)})
    workspace = start_server().open(repo)
    managed = Repo(workspace.call("git/worktree/create")["path"]).path.parent
    clean_worktree(workspace)
    workspace.server.close()
    assert not managed.exists()
    (managed / "left.removing/read-only").mkdir(0o555, parents=True)
    workspace.bind_to(start_server()).call("git/worktree/create")
    wait_until(lambda: not (managed / "left.removing").exists())
