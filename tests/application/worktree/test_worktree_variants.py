"""Worktrees with a renamed branch, with submodules or git-crypt, and those that another program created."""

import subprocess

import pytest

from tests.support.repo import Repo, clean_environment
from tests.support.server import Workspace

ALLOW_FILE = ("-c", "protocol.file.allow=always")


def create_worktree(workspace):
    return Repo(workspace.call("git/worktree/create")["path"])


def clean_worktree(workspace, **params):
    return workspace.call("git/worktree/remove", disposition="clean", **params)


def open_directory(server, directory):
    return Workspace(server, server.call("workspace/open", path=str(directory))["thread"])


def test_renamed_branch_is_merged_cleaned_and_restored(workspace, repo):
    repo.commit({"a": "1\n"})
    tree = create_worktree(workspace)
    tree.commit({"a": "2\n"})
    tree.git("branch", "-m", "first")
    repo.git("branch", "-m", "first", "feature/second")
    workspace.call("git/worktree/merge")
    assert (repo.read("a"), workspace.call("thread/read")["thread"]["worktreeBranch"]) == (
        "2\n",
        "feature/second",
    )
    tree.git("branch", "-m", "third")
    cleaned = clean_worktree(workspace, deleteBranch=True)
    assert (cleaned["branch"], repo.git("branch", "--format=%(refname:short)")) == ("third", "main")
    workspace.undo(cleaned["undoId"])
    assert tree.git("branch", "--show-current") == "third"


def test_another_branch_is_not_mistaken_for_a_rename(workspace, repo):
    repo.commit({"a": "1\n"})
    repo.git("branch", "mine")
    tree = create_worktree(workspace)
    tree.git("switch", "mine")
    repo.git("branch", "-D", f"deepcode/{workspace.id}")
    error = workspace.expect_error("git/worktree/remove", disposition="clean", deleteBranch=True, force=True)
    assert (error.details["actual"], "mine" in repo.git("branch")) == ("mine", True)


@pytest.fixture
def nested_submodules(repo, tmp_path):
    """`repo` has the submodule `lib`, which has `inner`. Neither remote can be reached."""
    inner, library = Repo(tmp_path / "inner"), Repo(tmp_path / "library")
    inner.commit({"i": "inner\n"})
    library.git(*ALLOW_FILE, "submodule", "add", str(inner.path), "inner")
    library.commit({"l": "library\n"})
    repo.git(*ALLOW_FILE, "submodule", "add", "--name", "other.name", str(library.path), "lib")
    repo.git(*ALLOW_FILE, "submodule", "update", "--init", "--recursive")
    repo.commit({"a": "1\n"})
    inner.path.rename(tmp_path / "inner.gone")
    library.path.rename(tmp_path / "library.gone")


def test_submodules_are_checked_out_offline_and_need_no_force(workspace, repo, tmp_path, nested_submodules):
    config = repo.read(".git/config")
    tree = create_worktree(workspace)
    assert (tree.read("lib/l"), tree.read("lib/inner/i"), tree.get_status()) == ("library\n", "inner\n", [])
    assert tree.git("-C", "lib/inner", "remote", "get-url", "origin") == str(tmp_path / "inner")
    assert repo.read(".git/config") == config
    workspace.undo(clean_worktree(workspace)["undoId"])
    assert (tree.read("lib/inner/i"), tree.get_status()) == ("inner\n", [])


@pytest.mark.parametrize("command", [("branch", "mine"), ("stash", "--include-untracked")])
def test_work_hidden_in_a_submodule_needs_force(workspace, nested_submodules, command):
    tree = create_worktree(workspace)
    if command[0] == "stash":
        tree.write("lib/inner/new", "work\n")
    tree.git("-C", "lib/inner", *command)
    assert "lib" in workspace.expect_error("git/worktree/remove", disposition="clean").details["repositories"]


def test_submodule_that_the_project_lacks_is_named(workspace, repo, nested_submodules):
    repo.git("submodule", "deinit", "--force", "lib")
    assert workspace.call("git/worktree/create")["emptySubmodules"] == ["lib"]


def test_unlocked_git_crypt_project_gets_a_decrypted_worktree(workspace, repo, tmp_path, find_tool):
    subprocess.run(
        [find_tool("git-crypt"), "init"], cwd=repo.path, env=clean_environment(tmp_path), check=True
    )
    repo.commit({".gitattributes": "secret filter=git-crypt diff=git-crypt\n", "secret": "one\n"})
    repo.write(".git/hooks/post-checkout", f"#!/bin/sh\ncp secret {tmp_path}/seen\n", 0o755)
    tree = create_worktree(workspace)
    assert (tree.read("secret"), tree.get_status(), (tmp_path / "seen").read_text()) == ("one\n", [], "one\n")
    tree.commit({"secret": "two\n"})
    workspace.undo(clean_worktree(workspace)["undoId"])
    workspace.call("git/worktree/merge")
    assert (tree.read("secret"), repo.read("secret")) == ("two\n", "two\n")
    assert int(repo.git("cat-file", "-s", "HEAD:secret")) > len("two\n")


@pytest.mark.parametrize("location", ["../outside", ".claude/worktrees/inside"])
def test_external_worktree_is_a_thread_that_is_merged_but_never_cleaned(workspace, repo, location):
    repo.commit({"d/a": "1\n", ".gitignore": ".claude/\n"})
    repo.git("worktree", "add", "-b", "feature", location)
    tree = Repo((repo / location).resolve())
    external = open_directory(workspace.server, tree / "d")
    keys = ("projectId", "title", "worktreePath", "isWorktreeExternal", "baseRef")
    assert [external.thread[key] for key in keys] == [
        workspace.project_id,
        "feature",
        str(tree.path),
        True,
        "main",
    ]
    assert open_directory(workspace.server, tree.path).id == external.id
    tree.commit({"d/a": "2\n"})
    assert Repo(external.call("git/worktree/create", fork=True)["path"]).read("d/a") == "2\n"
    external.call("git/worktree/merge")
    assert repo.read("d/a") == "2\n"
    assert external.expect_error("git/worktree/remove", disposition="clean", force=True).code == "CONFLICT"
    assert external.expect_error("git/worktree/create").code == "CONFLICT"
    external.call("thread/delete")
    assert tree.read("d/a") == "2\n"


def test_copied_git_file_does_not_inherit_the_project_or_its_trust(workspace, repo, tmp_path):
    repo.commit({"a": "1\n"})
    repo.git("worktree", "add", tmp_path / "real")
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy/.git").write_text((tmp_path / "real/.git").read_text())
    project = workspace.server.call("workspace/open", path=str(tmp_path / "copy"))["project"]
    assert (project["id"] != workspace.project_id, project["trustState"]) == (True, "untrusted")


def test_worktree_that_is_already_a_project_stays_one(workspace, repo, tmp_path):
    repo.commit({"a": "1\n"})
    repo.git("worktree", "add", tmp_path / "separate")
    separate = workspace.server.open(tmp_path / "separate")
    turn_id = separate.start_turn()["id"]
    separate.call("turn/complete", turnId=turn_id)
    reopened = open_directory(workspace.server, tmp_path / "separate")
    assert (
        (reopened.project_id, reopened.id)
        == (separate.project_id, separate.id)
        != (workspace.project_id, separate.id)
    )
    assert [turn["id"] for turn in reopened.call("turn/list")["turns"]] == [turn_id]


def test_hook_from_an_external_worktree_starts_a_turn_in_its_thread(server, repo, tmp_path):
    repo.commit({"a": "1\n"})
    workspace = server.open(repo)
    repo.git("worktree", "add", path := tmp_path / "agent")
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Work", "cwd": str(path)}
    turn_id = server.call("hook/report", agent="claude", cwd=str(path), payload=payload)["turnId"]
    external = open_directory(server, path)
    assert external.project_id == workspace.project_id
    assert [turn["id"] for turn in external.call("turn/list")["turns"]] == [turn_id]
