"""Every kind of undo entry applies after git has pruned all unreachable objects."""

import os

import pytest

from tests.support.repo import Repo


def stage_file(workspace, path):
    return workspace.call("git/stage", path=path, expectedRevision=workspace.get_revision(path, "working"))[
        "undoId"
    ]


def assert_round_trips(workspace, repo, make_change):
    """Undo, redo and undo the change again, with a prune before each."""

    def read_state():
        repo.git("fsck", "--connectivity-only")
        return repo.take_snapshot(), repo.git("log", "--format=%H")

    before, undo_id = read_state(), make_change()
    for expected in (before, read_state(), before):
        repo.prune_objects()
        undo_id = workspace.undo(undo_id)
        assert read_state() == expected


@pytest.mark.parametrize("operation", ["stage", "unstage", "discard", "commit"])
def test_index_and_commit_entries(workspace, repo, operation):
    repo.commit({"a": "committed\n"})
    repo.write("a", "staged\n")
    repo.git("add", "a")
    repo.write("a", "unstaged\n")
    changes = {
        "stage": lambda: stage_file(workspace, "a"),
        "unstage": lambda: workspace.call(
            "git/unstage", path="a", expectedRevision=workspace.get_revision("a", "staged")
        )["undoId"],
        "discard": lambda: workspace.discard("a"),
        "commit": lambda: workspace.call("git/commit", message="x")["undoId"],
    }
    assert_round_trips(workspace, repo, changes[operation])


@pytest.mark.parametrize("git", ["git", "git-2.44.0", "git-2.56.0"])
def test_the_first_commit(start_server, repo, find_tool, git):
    workspace = start_server(
        {"PATH": os.path.dirname(find_tool(git)) + os.pathsep + os.environ["PATH"]}
    ).open(repo)
    repo.write("a", "1\n")
    repo.git("add", "a")
    made = workspace.call("git/commit", message="x")
    redo_id = workspace.undo(made["undoId"])
    repo.prune_objects()
    workspace.undo(redo_id)
    assert repo.git("rev-parse", "HEAD") == made["commit"]["id"]


@pytest.mark.parametrize("operation", ["merge", "cherry-pick"])
def test_a_conflict_resolution_and_its_commit_after_the_branch_is_deleted(workspace, repo, operation):
    repo.commit({"a": "base\n"})
    repo.git("switch", "-qc", "other")
    other = repo.commit({"a": "theirs\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"a": "ours\n"})
    repo.git(operation, "other", check=False)
    repo.git("branch", "-D", "other")
    conflicted = repo.take_snapshot()
    workspace.call("git/resolve", path="a", side="theirs", expectedRevision=workspace.get_revision("a"))
    workspace.call("git/commit", message="x")
    repo.prune_objects()
    workspace.call("undo/apply")
    assert repo.git("show", "-s", "--format=%H", other) == other
    repo.prune_objects()
    workspace.call("undo/apply")
    assert repo.take_snapshot() == conflicted


@pytest.mark.parametrize("is_committed", [False, True])
def test_staging_on_a_commit_that_was_amended(workspace, repo, is_committed):
    repo.commit({"a": "1\n"})
    repo.write("a", "2\n")
    undo_id = stage_file(workspace, "a")
    repo.git("commit", "-q", "--amend", "-m", "Reworded", *([] if is_committed else ["--only"]))
    repo.prune_objects()
    if is_committed:
        assert "committed since" in workspace.expect_error("undo/apply", undoId=undo_id).message
    else:
        workspace.undo(undo_id)
        assert repo.get_status() == [" M a"]


@pytest.mark.parametrize("strategy", ["merge", "squash"])
def test_a_merge_whose_worktree_is_gone(workspace, repo, strategy):
    repo.commit({"a": "1\n"})
    Repo(workspace.call("git/worktree/create")["path"]).commit({"a": "2\n", "b": "new\n"})
    repo.commit({"c": "3\n"})

    def merge_and_clean():
        undo_id = workspace.call("git/worktree/merge", strategy=strategy)["undoId"]
        workspace.call("git/worktree/remove", disposition="clean", force=True, deleteBranch=True)
        return undo_id

    assert_round_trips(workspace, repo, merge_and_clean)


def test_a_clean_keeps_commits_that_only_the_reflog_holds(workspace, repo):
    repo.commit({"a": "1\n"})
    worktree = Repo(workspace.call("git/worktree/create")["path"])
    worktree.commit({"a": "abandoned\n"})
    worktree.git("reset", "-q", "--hard", "HEAD~")
    undo_id = workspace.call("git/worktree/remove", disposition="clean", deleteBranch=True)["undoId"]
    repo.prune_objects()
    workspace.undo(undo_id)
    assert worktree.git("show", "HEAD@{1}:a") == "abandoned"


@pytest.mark.parametrize("base", ["unchanged", "amended", "published"])
def test_a_forced_clean_after_a_squash_and_the_deletion_of_its_branch(workspace, repo, base):
    repo.commit({"a": "1\n"})
    if base == "published":
        repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    created = workspace.call("git/worktree/create")
    worktree = Repo(created["path"])
    worktree.commit({"a": "2\n"})
    if base == "amended":
        repo.git("commit", "-q", "--amend", "-m", "Reworded")
    else:
        workspace.call("git/worktree/merge", strategy="squash")
    worktree.git(
        "update-ref", "refs/worktree/saved", worktree.git("commit-tree", "-m", "Saved", "HEAD^{tree}")
    )
    worktree.write("a", "staged\n")
    worktree.git("add", "a")
    worktree.write("notes", "uncommitted\n")
    before = worktree.take_snapshot(), worktree.git("log", "-p", "HEAD", "refs/worktree/saved")
    undo_id = workspace.call("git/worktree/remove", disposition="clean", force=True)["undoId"]
    repo.git("branch", "-D", created["branch"])
    repo.prune_objects()
    workspace.undo(undo_id)
    assert (worktree.take_snapshot(), worktree.git("log", "-p", "HEAD", "refs/worktree/saved")) == before
