"""A worktree's own work, after a squash and after a rebase on the upstream of its base."""

import pytest

from tests.support.repo import Repo


@pytest.fixture
def tree(workspace, repo):
    repo.commit({"a": "1\n", "b": "1\n"})
    return Repo(workspace.call("git/worktree/create")["path"])


def squash_worktree(workspace):
    return workspace.call("git/worktree/merge", strategy="squash")


def list_own_paths(workspace):
    paths = list(workspace.get_diff(sinceBase=True))
    assert paths == list(workspace.get_diff(base="main"))
    return paths


def advance_upstream(repo, files):
    """Commit `files` to `origin/main`, and leave `main` where it is."""
    repo.git("switch", "--quiet", "--detach")
    repo.commit(files)
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.git("switch", "--quiet", "main")
    return repo.git("rev-parse", "origin/main")


def test_clean_after_a_squash_needs_no_force(workspace, repo, tree):
    tree.commit({"a": "2\n"})
    tree.commit({"a": "3\n"})
    tip = tree.git("rev-parse", "HEAD")
    squash_worktree(workspace)
    repo.commit({"a": "4\n"})
    cleaned = workspace.call("git/worktree/remove", disposition="clean", deleteBranch=True)
    assert repo.git("branch", "--format=%(refname:short)") == "main"
    workspace.undo(cleaned["undoId"])
    assert tree.git("rev-parse", "HEAD") == tip


def test_clean_names_only_the_commits_after_a_squash(workspace, tree):
    tree.commit({"a": "2\n"})
    squash_worktree(workspace)
    tree.commit({"b": "2\n"})
    error = workspace.expect_error("git/worktree/remove", disposition="clean", deleteBranch=True)
    assert [line.split()[0] for line in error.details["commits"]] == [
        tree.git("rev-parse", "--short", "HEAD")
    ]


def test_a_removed_squash_no_longer_counts(workspace, repo, tree):
    tree.commit({"a": "2\n"})
    squash_worktree(workspace)
    assert list_own_paths(workspace) == []
    repo.git("reset", "--hard", "HEAD^")
    assert list_own_paths(workspace) == ["a"]
    error = workspace.expect_error("git/worktree/remove", disposition="clean", deleteBranch=True)
    assert len(error.details["commits"]) == 1


@pytest.mark.parametrize("strategy", ["squash", "merge"])
@pytest.mark.parametrize("is_updated", [False, True])
def test_a_second_merge_takes_only_the_new_work(workspace, repo, tree, strategy, is_updated):
    tree.commit({"a": "2\n", "c": "1\n"})
    squash_worktree(workspace)
    assert "nothing to merge" in workspace.expect_error("git/worktree/merge", strategy=strategy).message
    repo.commit({"b": "2\n"})
    if is_updated:
        tree.git("merge", "--quiet", "--no-edit", "main")
    tree.commit({"a": "3\n"})
    assert list_own_paths(workspace) == ["a"]
    assert len(workspace.call("git/log", base="main")["commits"]) == 1 + is_updated
    merged = workspace.call("git/worktree/merge", strategy=strategy)
    assert [repo.git("show", f"main:{name}") for name in "abc"] == ["3", "2", "1"]
    if strategy == "squash":
        assert merged["commit"]["body"].count("* ") == 1 + is_updated
    assert list_own_paths(workspace) == []


@pytest.mark.parametrize("has_diverged", [False, True])
def test_commits_of_the_upstream_are_not_own_work(workspace, repo, tree, has_diverged):
    tree.commit({"a": "2\n"})
    upstream = advance_upstream(repo, {"theirs": "1\n"})
    tree.git("rebase", "--quiet", "origin/main")
    if has_diverged:
        repo.commit({"b": "2\n"})
    parent = repo.git("rev-parse", "main") if has_diverged else upstream
    assert list_own_paths(workspace) == ["a"]
    assert len(workspace.call("git/log", base="main")["commits"]) == 1
    assert squash_worktree(workspace)["commit"]["parents"] == [parent]
    assert (repo.git("diff", "--name-only", "main^", "main"), repo.get_status()) == ("a", [])


@pytest.mark.parametrize("is_updated", [False, True])
def test_a_squash_still_counts_after_the_base_is_rebased(workspace, repo, tree, is_updated):
    tree.commit({"a": "2\n"})
    advance_upstream(repo, {"theirs": "1\n"})
    squash_worktree(workspace)
    repo.git("rebase", "--quiet", "origin/main")
    if is_updated:
        tree.git("merge", "--quiet", "--no-edit", "main")
    assert list_own_paths(workspace) == []
    tree.commit({"a": "3\n"})
    squash_worktree(workspace)
    repo.git("commit", "--quiet", "--amend", "-m", "Reworded")
    assert repo.read("a") == "3\n"
    workspace.call("git/worktree/remove", disposition="clean", deleteBranch=True)
    assert not tree.path.exists()


def test_the_configured_upstream_takes_precedence(workspace, repo, tree):
    upstream = advance_upstream(repo, {"theirs": "1\n"})
    repo.git("update-ref", "-d", "refs/remotes/origin/main")
    repo.git("remote", "add", "source", "../absent")
    repo.git("update-ref", "refs/remotes/source/trunk", upstream)
    repo.git("branch", "--set-upstream-to=source/trunk")
    tree.git("rebase", "--quiet", "source/trunk")
    assert list_own_paths(workspace) == []


def test_since_base_without_a_worktree_compares_with_head(workspace, repo):
    repo.commit({"a": "1\n"})
    (repo.path / "a").write_text("2\n")
    assert list(workspace.get_diff(sinceBase=True)) == ["a"]
