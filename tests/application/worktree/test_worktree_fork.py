"""`git/worktree/create` with `fork` creates a child Thread with its worktree, or neither."""

import pytest

from tests.support.repo import Repo


def list_thread_ids(workspace):
    return [
        thread["id"]
        for thread in workspace.server.call("thread/list", projectId=workspace.project_id)["threads"]
    ]


def test_fork_creates_a_child_thread_in_a_new_worktree(workspace, repo):
    repo.commit({"a": "committed\n"})
    repo.write("a", "uncommitted\n")
    result = workspace.call("git/worktree/create", fork=True, title="Child")
    child = result["thread"]
    assert (child["title"], child["parentThreadId"], child["worktreePath"]) == (
        "Child",
        workspace.id,
        result["path"],
    )
    assert Repo(result["path"]).read("a") == "committed\n"
    assert workspace.call("thread/read")["thread"]["worktreePath"] is None


def test_fork_without_a_commit_leaves_no_thread(workspace):
    assert workspace.expect_error("git/worktree/create", fork=True).code == "CONFLICT"
    assert list_thread_ids(workspace) == [workspace.id]


@pytest.mark.parametrize("phase", ["checkout", "verification"])
def test_failed_fork_leaves_no_thread_branch_or_directory(workspace, repo, phase):
    repo.commit({"a": "text\n", ".gitattributes": "a filter=failing\n"})
    if phase == "checkout":
        repo.git("config", "filter.failing.smudge", "false")
        repo.git("config", "filter.failing.required", "true")
    else:
        hook = repo.path / ".git/hooks/post-checkout"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text("#!/bin/sh\ngit update-ref --no-deref HEAD HEAD\n")
        hook.chmod(0o755)
    expected = repo.git("branch"), repo.git("worktree", "list")
    workspace.expect_error("git/worktree/create", fork=True)
    assert list_thread_ids(workspace) == [workspace.id]
    assert (repo.git("branch"), repo.git("worktree", "list")) == expected
    assert not list(repo.path.parent.glob(".*.deepcode-worktrees"))
