"""A Turn reports what it did to refs, hooks and config, and `turn/refs/restore` restores the refs."""

import asyncio
import os

import pytest

from core.adapters.checkpoints.repository_state import read_repository_state
from core.adapters.git.repository import open_repository
from core.adapters.git.runner import GitRunner
from tests.support.turns import LINES, record_turn, revert_turn, run_shell_turn

PRUNE = "git reflog expire --expire-unreachable=now --all; git gc -q --prune=now"


@pytest.fixture(autouse=True)
def history(repo):
    repo.commit({"a": LINES, "pkg/b": LINES})
    repo.git("switch", "-qc", "x")
    repo.commit({"only-on-x": "x\n"})
    repo.git("tag", "-am", "Release", "v1")
    repo.git("switch", "-q", "main")
    repo.commit({"a": "second\n", "pkg/b": "second\n"})
    for text in ("older", "newer"):
        repo.write("a", f"{text} stash\n")
        repo.git("stash", "push", "-m", text)


def list_summaries(workspace, turn_id):
    return [effect["summary"] for effect in workspace.call("turn/changes", turnId=turn_id)["effects"]]


def list_refs(repo):
    return repo.git("for-each-ref"), repo.git("stash", "list")


def prune_commits(repo):
    repo.git("reflog", "expire", "--expire-unreachable=now", "HEAD", "refs/heads/main")
    repo.git("gc", "-q", "--prune=now")


def restore_refs(workspace, turn_id, **params):
    return workspace.call("turn/refs/restore", turnId=turn_id, **params)


def test_effects_name_each_ref_hook_and_config_key(workspace, repo):
    branch, tag, stash, root = (repo.git("rev-parse", name)[:10] for name in ("x", "v1", "stash", "main~"))
    script = """git reset -q --hard HEAD~; git branch -qD x; git tag -d v1; git stash drop; git tag v2
        mkdir -p .git/hooks; echo true > .git/hooks/pre-push; chmod +x .git/hooks/pre-push
        git config user.name Agent; git config url.https://token@example.com/.insteadOf secret-value"""
    assert list_summaries(workspace, run_shell_turn(workspace, repo, script)) == [
        f"Dropped the stash {stash}.",
        "Moved branch main back 1 commit.",
        f"Deleted branch x ({branch}).",
        f"Deleted tag v1 ({tag}).",
        f"Created tag v2 ({root}).",
        "Added the git hook pre-push.",
        "Changed git config: url.https://example.com/.insteadof, user.name.",
    ]
    script = "echo false > .git/hooks/pre-push; git commit -q --allow-empty -m New; git pack-refs --all"
    assert list_summaries(workspace, run_shell_turn(workspace, repo, script)) == [
        "Moved branch main forward 1 commit.",
        "Changed the git hook pre-push.",
    ]


@pytest.mark.parametrize("is_pruned_in_turn", [False, True])
@pytest.mark.parametrize("is_reverted_first", [False, True])
def test_dropped_commits_survive_garbage_collection(workspace, repo, is_pruned_in_turn, is_reverted_first):
    repo.write("a", "staged by the user\n")
    repo.git("add", "a")
    before, dropped_commit = (list_refs(repo), repo.take_snapshot()), repo.git("rev-parse", "x")
    script = "git reset -q --hard HEAD~; git branch -qD x; git tag -d v1; git stash clear"
    turn_id = run_shell_turn(workspace, repo, f"{script}; {PRUNE if is_pruned_in_turn else 'true'}")
    prune_commits(repo)
    assert not repo.git("cat-file", "-t", dropped_commit, check=False)
    after = list_refs(repo)
    assert (restore_refs(workspace, turn_id, dryRun=True)["refCount"], list_refs(repo)) == (5, after)

    if is_reverted_first:
        revert_turn(workspace, turn_id)
    restore_refs(workspace, turn_id)
    if not is_reverted_first:
        revert_turn(workspace, turn_id)
    assert (list_refs(repo), repo.take_snapshot()) == before
    repo.git("fsck", "--full")
    effects = workspace.call("turn/changes", turnId=turn_id)["effects"]
    assert [effect["refState"] for effect in effects if effect["ref"]] == ["restored"] * 5
    assert restore_refs(workspace, turn_id)["undoId"] is None


@pytest.mark.parametrize("mode", ["--hard", "--soft"])
def test_a_restore_is_undone_and_redone_from_a_subdirectory(shared_server, repo, mode):
    workspace = shared_server.open(repo / "pkg")
    turn_id = run_shell_turn(workspace, repo, f"git reset -q {mode} HEAD~; git stash drop")
    after = list_refs(repo), repo.take_snapshot()
    undo_id = restore_refs(workspace, turn_id)["undoId"]
    restored = list_refs(repo), repo.take_snapshot()
    assert (repo.git("diff", "--cached"), restored[1]["tree"]) == ("", after[1]["tree"])
    redo_id = workspace.undo(undo_id)
    assert (list_refs(repo), repo.take_snapshot()) == after
    prune_commits(repo)
    workspace.undo(redo_id)
    assert (list_refs(repo), repo.take_snapshot()) == restored


def test_a_ref_that_changed_since_needs_overwrite(workspace, repo):
    old_commit = repo.git("rev-parse", "main")
    turn_id = run_shell_turn(workspace, repo, "git commit -q --amend -m Amended; git branch -qD x")
    assert list_summaries(workspace, turn_id)[0] == "Rewrote branch main: dropped 1 commit and added 1."
    repo.commit({"later": "mine\n"})
    later = list_refs(repo)
    assert workspace.expect_error("turn/refs/restore", turnId=turn_id).code == "FILE_CHANGED"
    assert workspace.expect_error("turn/refs/restore", turnId=turn_id, refs=["v1"]).code == "INVALID_REQUEST"
    undo_id = restore_refs(workspace, turn_id, refs=["main"], overwrite=True)["undoId"]
    assert (repo.git("rev-parse", "main"), repo.git("branch", "--list", "x")) == (old_commit, "")
    assert repo.read("later") == "mine\n"
    prune_commits(repo)
    workspace.undo(undo_id)
    assert (list_refs(repo), repo.get_status()) == (later, [])


def test_commits_dropped_by_successive_turns_are_restored(workspace, repo):
    repo.commit({"a": "third\n"})
    old_commit = repo.git("rev-parse", "main")
    turn_id = run_shell_turn(workspace, repo, "git reset -q --hard HEAD~")
    run_shell_turn(workspace, repo, "git stash clear; git reset -q --hard HEAD~")
    prune_commits(repo)
    restore_refs(workspace, turn_id, overwrite=True)
    assert repo.git("rev-parse", "main") == old_commit
    repo.git("fsck", "--full")


def test_a_detached_commit_is_restored_as_a_branch(workspace, repo):
    repo.git("switch", "-q", "--detach")
    repo.commit({"a": "detached\n"})
    commit = repo.git("rev-parse", "HEAD")
    restore_refs(workspace, run_shell_turn(workspace, repo, "git switch -q main"))
    assert repo.git("rev-parse", f"detached-{commit[:10]}") == commit


def test_the_branch_of_another_worktree_is_neither_reported_nor_moved(workspace, repo, tmp_path):
    reset_id = run_shell_turn(workspace, repo, "git branch -f x x~")
    repo.git("worktree", "add", "-q", str(tmp_path / "other"), "x")
    assert "another worktree" in workspace.expect_error("turn/refs/restore", turnId=reset_id).message
    with record_turn(workspace) as turn_id:
        repo.git("-C", str(tmp_path / "other"), "commit", "-q", "--allow-empty", "-m", "Elsewhere")
    assert list_summaries(workspace, turn_id) == []


def test_an_unchanged_git_directory_is_read_without_running_git(repo, monkeypatch):
    commands, stream_output = [], GitRunner.stream

    def record_command(runner, command, *arguments, **options):
        commands.append(command)
        return stream_output(runner, command, *arguments, **options)

    async def read_cached_state():
        """Read until no git process runs. Files that changed within a clock tick are not cached."""
        async with asyncio.timeout(30):
            while True:
                commands.clear()
                state = await read_repository_state(
                    await open_repository(os.fsencode(repo.path), trusted=True)
                )
                if not commands:
                    return state

    monkeypatch.setattr(GitRunner, "stream", record_command)
    repo.write("a", "edit\n")
    states = [asyncio.run(read_cached_state())]
    for command in ("add a", "tag dir/v2", "stash drop stash@{1}", "config a.b c", "switch --detach"):
        repo.git(*command.split())
        states.append(asyncio.run(read_cached_state()))
        assert states[-1] != states[-2], command
