"""Rules that take checkpoints and restore them after random edits."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.reliability.machines.workspace import (
    EDIT_LISTS,
    INDEXES,
    WorkspaceMachine,
    collect_garbage,
    select_item,
)
from tests.support.checkpoints import create_checkpoint


class CheckpointMachine(WorkspaceMachine):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        # For each checkpoint id, the files that git does not ignore, and the index.
        self.checkpoint_states = {}

    @rule(edits=EDIT_LISTS, index=INDEXES, is_staged=st.booleans(), run_gc=st.booleans())
    def restore_after_edits(self, edits, index, is_staged, run_gc):
        repo = self.repo
        tree = repo.take_snapshot()["tree"]
        paths = repo.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        files = {path: tree[path] for path in paths if path in tree and tree[path][1] is not None}
        self.checkpoint_states[create_checkpoint(self.workspace)] = files, repo.git("ls-files", "--stage")
        self.edit_externally(edits)
        if is_staged:
            repo.git("add", "-A")
        if run_gc:
            collect_garbage(repo)
        checkpoint_id = select_item(self.checkpoint_states, index)
        assert self.apply_change("checkpoint/restore", run_gc=run_gc, checkpointId=checkpoint_id), (
            "A restore was refused"
        )
        expected_files, expected_index = self.checkpoint_states[checkpoint_id]
        tree = repo.take_snapshot()["tree"]
        assert {path: tree.get(path) for path in expected_files} == expected_files
        assert repo.git("ls-files", "--stage") == expected_index
