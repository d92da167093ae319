"""Rules that switch, update, pull, continue and abort, with random commits and uncommitted edits."""

from hypothesis import note
from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.reliability.machines.workspace import EDIT_LISTS, FIXTURE_FILES, WorkspaceMachine, collect_garbage
from tests.support.branches import read_state
from tests.support.random_edits import apply_edit
from tests.support.repo import Repo
from tests.support.server import ServerError, Workspace

_EDITED_FILES = st.lists(st.sampled_from(FIXTURE_FILES), max_size=2, unique=True)
_CHANGES = st.tuples(EDIT_LISTS, _EDITED_FILES)
_DIVERGENCES = st.tuples(_CHANGES, _CHANGES, _CHANGES)
_ENDINGS = st.sampled_from(["git/continue", "git/abort"])


def _read_tracked_state(repo):
    """Return `read_state` without what git does not track: directories, and permissions other than the x bit."""
    state = read_state(repo)
    files = {
        path: (int(mode, 8) & 0o170100, content)
        for path, (mode, content) in state["tree"].items()
        if content is not None
    }
    return state | {"tree": files}


class _DivergedMachine(WorkspaceMachine):
    def create_diverged_worktree(self, incoming, own, uncommitted):
        """Return the Workspace, Repo and base branch of a worktree in which both branches have a new commit."""
        base = f"base-{next(self.serial_numbers)}"
        self.repo.git("branch", base)
        created = self.workspace.call("git/worktree/create", fork=True, base=base)
        workspace, worktree = Workspace(self.server, created["thread"]), Repo(created["path"])
        for branch, change in ((base, incoming), (created["branch"], own)):
            worktree.git("switch", "-q", branch)
            self.apply_edits(worktree, *change)
            worktree.commit()
        self.apply_edits(worktree, *uncommitted)
        return workspace, worktree, base

    def end_operation(self, workspace, worktree, method):
        worktree.git("add", "-A")
        params = {"allowMarkers": True} if method == "git/continue" else {}
        self.change_and_reverse(workspace, worktree, method, **params)

    def apply_edits(self, repo, edits, paths):
        for edit in edits:
            apply_edit(repo, *edit)
        for path in paths:
            self.edit_file(path, repo)

    def change_and_reverse(self, workspace, repo, method, **params):
        """Check that a refusal changes nothing and that undo and redo are exact. Return the operation left."""
        before, result = _read_tracked_state(repo), {}
        stashes = repo.git("stash", "list")
        try:
            result = workspace.call(method, **params)
        except ServerError as error:
            assert error.code == "CONFLICT", error
            note(f"{method} was refused: {error}")
        note(f"{method}: {result}")
        after, undo_id = _read_tracked_state(repo), result.get("undoId")
        if result.get("outcome") == "done" and method in ("git/switch", "git/worktree/update", "git/pull"):
            committed = repo.git(
                "diff", "-z", "--name-only", "--no-renames", before["head"].split()[0], "HEAD"
            )
            for path in before["tree"].keys() - set(committed.split("\0")):
                assert after["tree"].get(path) == before["tree"][path], f"{method} changed {path}"
        for expected in (before, after) if undo_id else (before,):
            # During an operation, git would prune the autostash.
            if undo_id and not workspace.call("git/status")["status"]["operation"]:
                collect_garbage(repo)
            undo_id = undo_id and workspace.undo(undo_id)
            for key, actual in _read_tracked_state(repo).items():
                assert actual == expected[key], f"{key}: {actual!r} != {expected[key]!r}"
        assert repo.git("stash", "list") == stashes or result["autostash"] == "stored"
        return result.get("operation")


class BranchMachine(_DivergedMachine):
    @rule(changes=_DIVERGENCES, action=st.sampled_from(["rebase", "merge", "switch"]), ending=_ENDINGS)
    def change_branch(self, changes, action, ending):
        workspace, worktree, base = self.create_diverged_worktree(*changes)
        if action == "switch":
            self.change_and_reverse(workspace, worktree, "git/switch", branch=base)
        elif self.change_and_reverse(workspace, worktree, "git/worktree/update", strategy=action):
            self.end_operation(workspace, worktree, ending)


class PullMachine(_DivergedMachine):
    @rule(changes=_DIVERGENCES, strategy=st.sampled_from(["rebase", "merge"]), ending=_ENDINGS)
    def pull_from_bare_remote(self, changes, strategy, ending):
        workspace, worktree, base = self.create_diverged_worktree(*changes)
        remote_path = str(self.tmp_path_factory.mktemp("remote"))
        worktree.git("init", "-q", "--bare", remote_path)
        worktree.git("remote", "add", f"{base}-remote", remote_path)
        # The push creates the remote-tracking ref, which the undo of a pull does not restore.
        worktree.git("push", "-q", "--no-verify", f"{base}-remote", f"{base}:incoming")
        worktree.git("branch", "-u", f"{base}-remote/incoming")
        if self.change_and_reverse(workspace, worktree, "git/pull", strategy=strategy):
            self.end_operation(workspace, worktree, ending)
