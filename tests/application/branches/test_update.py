"""Updating a worktree from its base."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.branches import LINES, call_and_check_undo, install_hook, read_state, replace_line

pytestmark = pytest.mark.parametrize("strategy", ["merge", "rebase"])


def update(attempt, strategy):
    return call_and_check_undo(*attempt, "git/worktree/update", strategy=strategy)


def test_update_keeps_staged_unstaged_and_untracked_work(attempt, repo, strategy):
    workspace, worktree = attempt
    assert workspace.call("git/worktree/update", strategy=strategy)["outcome"] == "unchanged"
    worktree.commit({"own": "own\n"})
    repo.git("rm", "-q", "old/file")
    base = repo.commit({"shared": replace_line(0, "main"), "new/deep/file": "new\n", "old": "now a file\n"})
    repo.write("other", "stashed by the user\n")
    repo.git("stash")
    staged = replace_line(10, "staged")
    for name in ("shared", "notes"):
        worktree.write(name, staged)
        worktree.git("add", name)
        worktree.write(name, replace_line(19, "unstaged", staged))
    worktree.write("other", "private\n", 0o600)
    worktree.write("untracked", "untracked\n")
    worktree.git("add", "-N", worktree.write("intended", "intended\n"))
    stashes = repo.git("stash", "list")
    workspace.call("git/worktree/update", strategy=strategy)
    assert repo.git("stash", "list") == stashes
    workspace.call("undo/apply")
    assert update(attempt, strategy)["outcome"] == "done"
    assert worktree.git("rev-parse", "HEAD^2" if strategy == "merge" else "HEAD^") == base
    assert worktree.get_status() == [" A intended", "MM notes", " M other", "MM shared", "?? untracked"]
    assert worktree.git("show", ":shared", exact=True) == replace_line(0, "main", staged)
    assert worktree.read("shared") == replace_line(0, "main", replace_line(19, "unstaged", staged))
    assert (worktree / "other").stat().st_mode & 0o777 == 0o600


def test_conflict_with_uncommitted_work_leaves_the_stash_list_alone(attempt, repo, strategy):
    worktree = attempt[1]
    worktree.commit({"own": "own\n"})
    repo.commit({"shared": replace_line(0, "main")})
    worktree.write("shared", replace_line(0, "mine"))
    result = update(attempt, strategy)
    assert (result["outcome"], result["operation"], result["conflicts"]) == ("stopped", None, ["shared"])
    assert {"main", "mine"} <= set(worktree.read("shared").split())
    assert repo.git("stash", "list") == ""
    assert attempt[0].expect_error("git/commit", message="x").details["reason"] == "conflicts_remain"


@pytest.mark.parametrize("method", ["git/continue", "git/abort"])
def test_conflict_then_continue_or_abort(attempt, repo, strategy, method):
    workspace, worktree = attempt
    worktree.commit({"shared": replace_line(0, "mine")}, "Mine")
    worktree.commit({"own": "own\n"}, "Second")
    repo.commit({"shared": replace_line(0, "main"), "added": "added\n"})
    worktree.write("notes", "staged\n")
    worktree.git("add", "notes")
    worktree.write("other", "unstaged\n")
    before = read_state(worktree)
    result = update(attempt, strategy)
    assert (result["operation"], result["conflicts"], result["autostash"]) == (
        strategy,
        ["shared"],
        "pending",
    )
    assert workspace.expect_error("git/continue").details["reason"] == "conflicts_remain"
    assert workspace.expect_error("git/worktree/update").details["reason"] == "operation_in_progress"
    for request, params in (("git/worktree/merge", {}), ("git/worktree/remove", {"disposition": "clean"})):
        assert workspace.expect_error(request, **params).details["reason"] == "operation_in_progress"
    worktree.git("add", "shared")
    assert workspace.expect_error("git/continue").details["reason"] == "conflict_markers_staged"
    worktree.write("shared", replace_line(0, "both"))
    worktree.git("add", "shared")
    if method == "git/abort":
        worktree.write("shared", "edited again\n")
    assert call_and_check_undo(workspace, worktree, method)["outcome"] == "done"
    assert worktree.get_status() == ["M  notes", " M other"]
    assert repo.git("stash", "list") == ""
    if method == "git/abort":
        assert read_state(worktree) == before
    else:
        assert worktree.git("show", "HEAD:shared", exact=True) == replace_line(0, "both")
        assert "#" not in worktree.git("log", "--format=%B")


@pytest.mark.parametrize("name", ["untracked", "secret.env"])
def test_untracked_or_ignored_file_is_not_overwritten(attempt, repo, strategy, name):
    workspace, worktree = attempt
    worktree.commit({"own": "own\n"})
    repo.git("add", "-f", repo.write(name, "main\n"))
    repo.commit()
    worktree.write(name, "mine\n")
    before = read_state(worktree)
    assert workspace.expect_error("git/worktree/update", strategy=strategy).details["paths"] == [name]
    assert read_state(worktree) == before


def test_untracked_directory_that_replaces_a_deleted_file_is_not_stashed(attempt, repo, strategy):
    workspace, worktree = attempt
    repo.commit({"added": "added\n"})
    worktree.git("rm", "-q", "notes")
    worktree.write("notes/draft", "the only copy\n")
    assert workspace.expect_error("git/worktree/update", strategy=strategy).details["paths"] == [
        "notes/draft"
    ]


def test_file_that_the_branch_stopped_tracking_survives(attempt, repo, strategy):
    workspace, worktree = attempt
    worktree.git("rm", "-q", "--cached", "notes")
    worktree.commit({".gitignore": "notes\n", "notes": "the only copy\n"})
    repo.commit({"added": "added\n"})
    if strategy == "merge":
        update(attempt, strategy)
    else:
        assert workspace.expect_error("git/worktree/update", strategy=strategy).details["paths"] == ["notes"]
    assert worktree.read("notes") == "the only copy\n"


def test_update_after_a_squash_brings_no_conflict_with_itself(attempt, repo, strategy):
    workspace, worktree = attempt
    worktree.commit({"shared": replace_line(0, "zero")})
    worktree.commit({"shared": replace_line(0, "first")})
    workspace.call("git/worktree/merge", strategy="squash")
    worktree.commit({"shared": replace_line(0, "second")})
    repo.commit({"added": "added\n"})
    assert update(attempt, strategy)["outcome"] == "done"
    assert worktree.git("diff", "--name-only", "main") == "shared"
    assert worktree.read("shared") == replace_line(0, "second")


def test_content_hidden_by_a_filter_is_kept(attempt, repo, strategy):
    worktree = attempt[1]
    repo.git("config", "filter.strip.clean", "sed /output/d")
    repo.write(".git/info/attributes", "notes filter=strip\nshared filter=strip\n")
    worktree.commit({"notes": f"{LINES}code\noutput\n", "shared": f"{LINES}output\n"})
    repo.commit({"shared": replace_line(0, "main")})
    update(attempt, strategy)
    assert worktree.read("notes") == f"{LINES}code\noutput\n"
    assert worktree.get_status() == []


def test_rejecting_hook_rolls_everything_back(attempt, repo, strategy):
    workspace, worktree = attempt
    worktree.commit({"own": "own\n"})
    repo.commit({"shared": replace_line(0, "main"), "added": "added\n"})
    worktree.write("shared", replace_line(19, "mine"))
    worktree.write("local.env", "secret\n")
    for name in ("pre-merge-commit", "pre-rebase"):
        install_hook(repo, name, "rm local.env; echo not today; exit 1")
    before = read_state(worktree)
    assert "not today" in workspace.expect_error("git/worktree/update", strategy=strategy).details["output"]
    assert read_state(worktree) == before


def test_undo_merges_later_edits_and_refuses_after_a_commit(attempt, repo, strategy):
    workspace, worktree = attempt
    worktree.commit({"own": "own\n"})
    repo.commit({"shared": replace_line(0, "main")})
    undo_id = workspace.call("git/worktree/update", strategy=strategy)["undoId"]
    worktree.commit({"shared": replace_line(19, "later", worktree.read("shared"))})
    assert workspace.expect_error("undo/apply", undoId=undo_id).code == "FILE_CHANGED"
    worktree.git("reset", "-q", "HEAD^")
    assert workspace.call("undo/apply", undoId=undo_id)["merged"] == ["shared"]
    assert worktree.read("shared") == replace_line(19, "later")


def test_update_signs_commits_and_keeps_git_crypt_files_readable(
    attempt, repo, strategy, find_tool, tmp_path
):
    worktree = attempt[1]
    find_tool("git-crypt")
    subprocess.run([find_tool("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    repo.git("crypt", "init")
    shutil.copytree(repo / ".git/git-crypt", Path(worktree.git("rev-parse", "--git-dir"), "git-crypt"))
    worktree.commit({"own": "own\n"})
    repo.commit({".gitattributes": "secret filter=git-crypt\n", "secret": "plain text\n"})
    for key, value in {
        "commit.gpgSign": "true",
        "gpg.format": "ssh",
        "user.signingKey": tmp_path / "key",
    }.items():
        repo.git("config", key, value)
    update(attempt, strategy)
    assert worktree.read("secret") == "plain text\n"
    assert "BEGIN SSH SIGNATURE" in worktree.git("cat-file", "commit", "HEAD")
