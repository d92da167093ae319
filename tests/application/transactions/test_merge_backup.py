"""A merge backs up the files that it overwrites, including what a clean filter hides from git."""

import subprocess

import pytest

from tests.support.notebooks import make_notebook
from tests.support.repo import Repo


@pytest.fixture
def worktree(workspace, repo, env, find_tool):
    """A worktree that has changed `n.ipynb`, whose outputs in the project git does not see."""
    subprocess.run([find_tool("nbstripout"), "--install"], cwd=repo.path, env=env, check=True)
    repo.write("n.ipynb", make_notebook("train()", "three hours of results"), mode=0o600)
    repo.commit()
    worktree = Repo(workspace.call("git/worktree/create")["path"])
    worktree.commit({"n.ipynb": make_notebook("train(2)")})
    return worktree


@pytest.mark.parametrize("is_deleted", [False, True])
def test_undoing_a_merge_restores_notebook_outputs(workspace, repo, worktree, is_deleted):
    if is_deleted:
        (worktree / "n.ipynb").unlink()
        worktree.commit()
    before = repo.take_snapshot()
    undo_id = workspace.call("git/worktree/merge")["undoId"]
    merged = repo.take_snapshot()
    for expected in (before, merged, before):
        undo_id = workspace.undo(undo_id)
        assert repo.take_snapshot() == expected


def test_undoing_a_merge_replaces_newer_outputs_only_with_overwrite(workspace, repo, worktree):
    undo_id = workspace.call("git/worktree/merge")["undoId"]
    repo.write("n.ipynb", make_notebook("train(2)", "newer results"))
    repo.git("add", "n.ipynb")
    assert workspace.expect_error("undo/apply", undoId=undo_id).details["paths"] == ["n.ipynb"]
    redo_id = workspace.undo(undo_id, overwrite=True)
    assert "three hours" in repo.read("n.ipynb")
    workspace.undo(redo_id)
    assert "newer results" in repo.read("n.ipynb")


def test_outputs_are_restored_after_the_merge_was_reset_with_git(workspace, repo, worktree):
    undo_id = workspace.call("git/worktree/merge")["undoId"]
    repo.git("reset", "-q", "--hard", "HEAD~")
    workspace.undo(undo_id, overwrite=True)
    assert "three hours" in repo.read("n.ipynb")


def test_a_merge_that_fails_after_its_checkout_restores_the_outputs(workspace, repo, worktree):
    before = repo.take_snapshot()
    repo.write(".git/refs/heads/main.lock", "")
    assert "main.lock" in workspace.expect_error("git/worktree/merge").message
    assert repo.take_snapshot() == before
