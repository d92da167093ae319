"""Rules for Turns that change files, refs, the index and ignored files, and for their reverts."""

import zlib

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from tests.reliability.machines.workspace import (
    EDIT_LISTS,
    FIXTURE_FILES,
    IGNORED_FILE,
    INDEXES,
    PLAIN_FILE,
    WorkspaceMachine,
    collect_garbage,
    select_item,
)

_GIT_STEPS = st.lists(st.sampled_from(["stage", "commit", "gc"]), max_size=3)


class TurnMachine(WorkspaceMachine):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.turn_ids = []

    @rule(edits=EDIT_LISTS, git_steps=_GIT_STEPS, is_reverted=st.booleans())
    def edit_in_turn(self, edits, git_steps, is_reverted):
        self.run_turn(lambda: self.edit_externally(edits), git_steps, is_reverted)

    @rule(path=st.sampled_from(FIXTURE_FILES), git_steps=_GIT_STEPS)
    def stage_in_turn(self, path, git_steps):
        self.edit_file(path)
        self.run_turn(lambda: self.edit_file(path), ["stage", *git_steps])

    @rule(
        route=st.sampled_from(["rename", "copy and delete", "compress and delete", "delete", "overwrite"]),
        git_steps=_GIT_STEPS,
        is_source_excluded=st.booleans(),
    )
    def destroy_ignored_file_in_turn(self, route, git_steps, is_source_excluded):
        text = self.make_unique_text()
        source = self.repo.write(IGNORED_FILE, text)
        destination = self.repo / f"moved-{next(self.serial_numbers)}"
        copy = zlib.compress(text.encode()) if route == "compress and delete" else text.encode()

        def destroy_file():
            if route == "rename":
                source.rename(destination)
            elif route == "overwrite":
                source.write_text(self.make_unique_text())
            else:
                if route != "delete":
                    destination.write_bytes(copy)
                source.unlink()

        self.run_turn(destroy_file, git_steps, is_reverted=False)
        has_copy = destination.exists()
        excluded_paths = [IGNORED_FILE] if is_source_excluded and has_copy else []
        self.apply_change("turn/revert", turnId=self.turn_ids[-1], excludedPaths=excluded_paths)
        is_back = source.exists() and source.read_text() == text
        assert is_back or (excluded_paths and destination.read_bytes() == copy), (
            "After a revert, an ignored file is not back and has no copy"
        )

    @rule(
        edits=EDIT_LISTS,
        index=INDEXES,
        hunk=st.integers(0, 1),
        on_conflict=st.sampled_from(["fail", "markers"]),
    )
    def revert_after_later_edits(self, edits, index, hunk, on_conflict):
        path = select_item(FIXTURE_FILES, index)
        self.run_turn(lambda: self.edit_file(path), [], is_reverted=False)
        self.edit_externally(edits)
        hunks = [{"path": path, "index": 0}] if hunk else None
        self.apply_change("turn/revert", turnId=self.turn_ids[-1], hunks=hunks, onConflict=on_conflict)

    @rule(run_gc=st.booleans())
    def drop_commit_in_turn(self, run_gc):
        repo = self.repo
        repo.git("commit", "-q", "--allow-empty", "-m", self.make_unique_text())
        commit = repo.git("rev-parse", "HEAD")
        self.run_turn(lambda: repo.git("reset", "-q", "--soft", "HEAD~"), ["gc"] * run_gc, is_reverted=False)
        self.apply_change("turn/refs/restore", turnId=self.turn_ids[-1])
        assert repo.git("rev-parse", "HEAD") == commit, "A dropped commit was not restored"

    @rule(git_steps=_GIT_STEPS)
    def ignore_and_overwrite_in_turn(self, git_steps):
        self.edit_file(PLAIN_FILE)

        def ignore_and_overwrite():
            self.repo.git("rm", "-qf", "--cached", "--ignore-unmatch", PLAIN_FILE)
            self.repo.write(".gitignore", f"data/\n{PLAIN_FILE}\n")
            self.repo.write(PLAIN_FILE, self.make_unique_text())

        self.run_turn(ignore_and_overwrite, git_steps)

    @precondition(lambda self: self.turn_ids)
    @rule(index=INDEXES, run_gc=st.booleans())
    def revert_earlier_turn(self, index, run_gc):
        self.apply_change("turn/revert", run_gc=run_gc, turnId=select_item(self.turn_ids, index))

    def run_turn(self, edit_workspace, git_steps, is_reverted=True):
        """Run `edit_workspace` and `git_steps` as one Turn. An immediate revert must restore what it started with."""
        repo = self.repo
        start, start_index = repo.take_snapshot()["tree"], repo.git("ls-files", "--stage")
        captured_paths = repo.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        turn_id = self.workspace.start_turn()["id"]
        edit_workspace()
        for step in git_steps:
            if step == "stage":
                repo.git("add", "-A")
            elif step == "commit":
                repo.git("commit", "-q", "--allow-empty", "-m", "Agent")
            else:
                collect_garbage(repo)
        self.workspace.call("turn/complete", turnId=turn_id)
        self.turn_ids.append(turn_id)
        if not is_reverted:
            return
        result = self.apply_change("turn/revert", turnId=turn_id)
        assert result, "The immediate revert of a Turn was refused"
        end = repo.take_snapshot()["tree"]
        expected = {
            path: start[path] for path in captured_paths if path in start and start[path][1] is not None
        }
        assert {path: end.get(path) for path in expected} == expected, (
            "A revert did not restore a captured file"
        )
        if "commit" not in git_steps:
            assert repo.git("ls-files", "--stage") == start_index, "A revert did not restore the index"
