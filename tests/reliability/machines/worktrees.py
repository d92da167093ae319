"""Rules for worktree merges, forced cleans and keeping one attempt."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.reliability.machines.workspace import (
    EDIT_LISTS,
    FIXTURE_FILES,
    NOTEBOOK,
    WorkspaceMachine,
    collect_garbage,
)
from tests.support.random_edits import apply_edit
from tests.support.repo import Repo
from tests.support.server import Workspace

_STRATEGIES = st.sampled_from(["squash", "merge"])
_PATHS = st.sampled_from(FIXTURE_FILES)


class WorktreeMachine(WorkspaceMachine):
    @rule(strategy=_STRATEGIES, path=_PATHS, run_gc=st.booleans())
    def merge_over_hidden_lines(self, strategy, path, run_gc):
        self.edit_file(NOTEBOOK)
        # Git now considers the notebook clean, although its hidden lines exist only on disk.
        self.repo.commit()
        workspace, _ = self.create_worktree([NOTEBOOK, path])
        self.apply_change("git/worktree/merge", workspace, run_gc, strategy=strategy)

    @rule(strategy=_STRATEGIES, path=_PATHS, is_staged=st.booleans(), delete_branch=st.booleans())
    def merge_and_force_clean(self, strategy, path, is_staged, delete_branch):
        workspace, worktree = self.create_worktree([path])
        self.apply_change("git/worktree/merge", workspace, strategy=strategy)
        for edited_path in (path, "untracked"):
            self.edit_file(edited_path, worktree)
        if is_staged:
            worktree.git("add", "-A")
            self.edit_file(path, worktree)
        expected = worktree.take_snapshot(), worktree.git("rev-parse", "HEAD")
        result = workspace.call(
            "git/worktree/remove", disposition="clean", force=True, deleteBranch=delete_branch
        )
        if not delete_branch:
            self.repo.git("branch", "-D", result["branch"])
        collect_garbage(self.repo)
        workspace.undo(result["undoId"])
        assert (worktree.take_snapshot(), worktree.git("rev-parse", "HEAD")) == expected, (
            "The undo of a clean is not exact"
        )

    @rule(path=_PATHS, edits=EDIT_LISTS)
    def keep_one_attempt(self, path, edits):
        (kept, kept_worktree), (other, worktree) = self.create_worktree([path]), self.create_worktree([path])
        self.edit_file(path, worktree)
        for edit in edits:
            apply_edit(worktree, *edit)

        def read_states():
            return [
                (repo.take_snapshot(), repo.git("rev-parse", "HEAD")) for repo in (kept_worktree, worktree)
            ]

        expected = read_states()
        (cleaned,) = kept.call("attempt/keep", otherThreadIds=[other.id])["cleaned"]
        assert not worktree.path.exists()
        collect_garbage(self.repo)
        self.workspace.undo(cleaned["undoId"])
        assert read_states() == expected, "The undo of `attempt/keep` is not exact"

    def create_worktree(self, paths):
        """Fork the Thread into a worktree, and commit edits to `paths` there. Return its Workspace and Repo."""
        workspace = Workspace(self.server, self.workspace.call("thread/fork")["thread"])
        worktree = Repo(workspace.call("git/worktree/create")["path"])
        for path in paths:
            self.edit_file(path, worktree)
        worktree.commit()
        return workspace, worktree
