"""Changing requests for the SIGKILL campaign. Each function prepares a repository and returns a `Scenario`."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from tests.application.files.test_transfers import upload_text
from tests.support.branches import LINES, replace_line
from tests.support.checkpoints import create_checkpoint
from tests.support.repo import Repo
from tests.support.server import Workspace
from tests.support.turns import record_turn

# More files than one batch needs to be synced with `syncfs`.
BATCH_PATHS = [f"batch/{number % 3}/{number}" for number in range(36)]


class Scenario(NamedTuple):
    """`method` is called in `workspace`, with the result of `build_params(workspace)`, and changes `repo`."""

    workspace: Workspace
    repo: Repo
    method: str
    build_params: Callable = lambda workspace: {}


def _write_uncommitted_edits(repo):
    repo.git("add", repo.write("notes", "staged\n"))
    repo.write("shared", replace_line(19, "unstaged", repo.read("shared")))
    repo.write("untracked", "untracked\n")


def _create_diverged_worktree(workspace, repo, own_files):
    created = workspace.call("git/worktree/create", fork=True)
    worktree = Repo(created["path"])
    worktree.commit(own_files)
    repo.commit({"shared": replace_line(0, "main"), "added/file": "added\n"})
    _write_uncommitted_edits(worktree)
    return Workspace(workspace.server, created["thread"]), worktree


def _start_conflicted_update(workspace, repo, strategy):
    workspace, worktree = _create_diverged_worktree(workspace, repo, {"shared": replace_line(0, "own")})
    assert workspace.call("git/worktree/update", strategy=strategy)["operation"] == strategy
    worktree.git("add", worktree.write("shared", replace_line(0, "resolved")))
    return workspace, worktree


def _commit_to_other_branch(repo):
    repo.git("switch", "-qc", "other")
    repo.commit({"shared": replace_line(0, "other"), "added/file": "added\n"})
    repo.git("switch", "-q", "main")


def _rewrite_batch(repo):
    for path in BATCH_PATHS:
        repo.write(path, f"new in {path}\n")


def prepare_switch(workspace, repo):
    _commit_to_other_branch(repo)
    _write_uncommitted_edits(repo)
    return Scenario(workspace, repo, "git/switch", lambda _: {"branch": "other"})


def prepare_update(workspace, repo):
    workspace, worktree = _create_diverged_worktree(workspace, repo, {"own": "own\n"})
    return Scenario(workspace, worktree, "git/worktree/update", lambda _: {"strategy": "rebase"})


def prepare_continue(workspace, repo):
    return Scenario(*_start_conflicted_update(workspace, repo, "rebase"), "git/continue")


def prepare_abort(workspace, repo):
    return Scenario(*_start_conflicted_update(workspace, repo, "merge"), "git/abort")


def prepare_amend(workspace, repo):
    _write_uncommitted_edits(repo)
    return Scenario(workspace, repo, "git/commit", lambda _: {"message": "Amended", "amend": True})


def prepare_pull(workspace, repo):
    _commit_to_other_branch(repo)
    repo.git("init", "-q", "--bare", "../remote.git")
    repo.git("remote", "add", "origin", str(repo.path.parent / "remote.git"))
    repo.git("push", "-q", "origin", "other:main")
    repo.git("branch", "-u", "origin/main")
    repo.commit({"own": "own\n"})
    repo.git("remote", "set-head", "origin", "main")
    _write_uncommitted_edits(repo)
    return Scenario(workspace, repo, "git/pull", lambda _: {"strategy": "merge"})


def prepare_restore(workspace, repo):
    repo.write("deleted/file", "deleted\n")
    checkpoint_id = create_checkpoint(workspace)
    (repo / "deleted/file").unlink()
    _write_uncommitted_edits(repo)
    return Scenario(workspace, repo, "checkpoint/restore", lambda _: {"checkpointId": checkpoint_id})


def prepare_hunk_revert(workspace, repo):
    with record_turn(workspace) as turn_id:
        repo.write("shared", replace_line(0, "first", replace_line(19, "last")))
    params = {"turnId": turn_id, "hunks": [{"path": "shared", "index": 1}]}
    return Scenario(workspace, repo, "turn/revert", lambda _: params)


def prepare_save_in_parts(workspace, repo):
    data = repo.write("large", "old\n" * 50_000).read_bytes()
    target = {"path": "large", "expectedSha256": hashlib.sha256(data).hexdigest()}
    return Scenario(
        workspace, repo, "file/write", lambda client: target | upload_text(client.server, "new\n" * 50_000)
    )


def prepare_keep(workspace, repo):
    other, worktree = _create_diverged_worktree(workspace, repo, {"own": "own\n"})
    kept = Workspace(workspace.server, workspace.call("git/worktree/create", fork=True)["thread"])
    return Scenario(kept, worktree, "attempt/keep", lambda _: {"otherThreadIds": [other.id]})


def prepare_batch_revert(workspace, repo):
    repo.commit(dict.fromkeys(BATCH_PATHS, "old\n"))
    with record_turn(workspace) as turn_id:
        _rewrite_batch(repo)
    return Scenario(workspace, repo, "turn/revert", lambda _: {"turnId": turn_id})


def prepare_batch_discard(workspace, repo):
    repo.commit(dict.fromkeys(BATCH_PATHS, "old\n"))
    _rewrite_batch(repo)

    def build_params(client):
        files = client.get_diff().values()
        targets = [{"path": file["path"], "expectedRevision": file["revision"]} for file in files]
        return {"action": "discard", "files": targets}

    return Scenario(workspace, repo, "git/bulk", build_params)


INITIAL_FILES = {"shared": LINES, "notes": "notes\n"}
SCENARIOS = {
    name.removeprefix("prepare_"): value for name, value in globals().items() if name.startswith("prepare_")
}
