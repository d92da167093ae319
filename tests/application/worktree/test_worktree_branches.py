"""The branch and base of a worktree."""

import pytest

from core.domain.branch_names import choose_branch_name
from tests.support.repo import Repo


@pytest.mark.parametrize(
    ("title", "used_names", "expected"),
    [
        ("Retry failed uploads!", [], "retry-failed-uploads"),
        ("Don't crash on café.lock", [], "dont-crash-on-cafe-lock"),
        ("修复 上传", [], "修复-上传"),
        ("--- 🎉", [], "worktree"),
        ("Head", [], "head-2"),
        ("Fix", ["FIX", "fix-2/old"], "fix-3"),
        ("word " * 20, [], "-".join(["word"] * 8)),
        ("x" * 100, [], "x" * 40),
    ],
)
def test_branch_name_from_title(title, used_names, expected):
    assert choose_branch_name(title, used_names) == expected


def fork(workspace, **params):
    return workspace.call("git/worktree/create", fork=True, **params)


def test_title_gives_unique_branches_and_undo_restores_the_name(workspace, repo):
    repo.commit({"a": "1\n"})
    repo.git("update-ref", "refs/remotes/origin/retry", "HEAD")
    first, second = (fork(workspace, title="Retry", branchFromTitle=True) for _ in range(2))
    assert [first["branch"], second["thread"]["worktreeBranch"]] == ["retry-2", "retry-3"]
    cleaned = workspace.server.call(
        "git/worktree/remove", threadId=first["thread"]["id"], disposition="clean", deleteBranch=True
    )
    assert fork(workspace, title="Retry", branchFromTitle=True)["branch"] == "retry-4"
    workspace.call("undo/apply", undoId=cleaned["undoId"])
    assert Repo(first["path"]).git("branch", "--show-current").strip() == "retry-2"


@pytest.mark.parametrize("base", ["old", "HEAD~1"])
def test_base_is_the_start_and_is_stored_unambiguously(workspace, repo, base):
    repo.commit({"a": "1\n"})
    repo.git("branch", "old")
    repo.commit({"a": "2\n"})
    result = fork(workspace, branch="feature/x", base=base)
    assert (result["branch"], Repo(result["path"]).read("a")) == ("feature/x", "1\n")
    assert result["thread"]["baseRef"] == ("old" if base == "old" else repo.git("rev-parse", "old").strip())


@pytest.mark.parametrize(
    "params",
    [{"branch": name} for name in ("a b", "-f", "@{-1}", "HEAD", "main", "main/x")] + [{"base": "missing"}],
)
def test_refused_branch_or_base_changes_nothing(workspace, repo, params):
    repo.commit({"a": "1\n"})
    expected = repo.git("branch"), repo.git("worktree", "list")
    assert workspace.expect_error("git/worktree/create", fork=True, **params).code != "INTERNAL_ERROR"
    assert (repo.git("branch"), repo.git("worktree", "list")) == expected


def test_failed_fork_keeps_an_existing_branch(workspace, repo):
    repo.commit({"a": "1\n"})
    repo.git("branch", "mine")
    hook = repo.path / ".git/hooks/post-checkout"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\ngit update-ref --no-deref HEAD HEAD\n")
    hook.chmod(0o755)
    workspace.expect_error("git/worktree/create", fork=True, branch="mine")
    assert "mine" in repo.git("branch")
