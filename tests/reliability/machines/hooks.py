"""Rules for commits whose pre-commit hook stashes the unstaged edits, as pre-commit and lint-staged do."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.reliability.machines.workspace import FIXTURE_FILES, WorkspaceMachine, get_file_contents
from tests.support.server import ServerError, wait_until

# Like those tools, it restores the edits on SIGINT and not on SIGTERM.
_HOOK = """#!/bin/sh
git diff --name-only --diff-filter=M -z > .git/unstaged
tar -cf .git/stash.tar --null -T .git/unstaged
git checkout-index --force -z --stdin < .git/unstaged
restore() {{ {restore_command}; }}
trap 'restore; exit 130' INT
: > .git/hook-started
while {is_blocking}; do sleep 0.05; done
restore
exit {exit_code}
"""
_FILE_ORDERS = st.permutations(FIXTURE_FILES)


class HookMachine(WorkspaceMachine):
    @rule(paths=_FILE_ORDERS, outcome=st.sampled_from(["cancel", "pass", "fail"]))
    def commit_with_restoring_hook(self, paths, outcome):
        contents, _ = self.run_commit(paths, outcome, "tar -xf .git/stash.tar")
        assert contents <= get_file_contents(self.repo.take_snapshot()), "A hook could not restore its stash"

    @rule(paths=_FILE_ORDERS, outcome=st.sampled_from(["fail", "pass", "cancel"]))
    def commit_with_destructive_hook(self, paths, outcome):
        contents, new_entries = self.run_commit(paths, outcome, "true")
        for entry in new_entries:
            self.workspace.undo(entry["id"])
        assert contents <= get_file_contents(self.repo.take_snapshot()), (
            "Undo did not recover what a hook destroyed"
        )

    def run_commit(self, paths, outcome, restore_command):
        """Edit `paths`, stage the first and commit. Return the earlier file contents and the new undo entries."""
        for path in paths:
            self.edit_file(path)
        self.repo.git("add", "-f", paths[0])
        script = _HOOK.format(
            restore_command=restore_command,
            is_blocking="true" if outcome == "cancel" else "false",
            exit_code=int(outcome == "fail"),
        )
        hook, marker = (
            self.repo.write(".git/hooks/pre-commit", script, 0o755),
            self.repo / ".git/hook-started",
        )
        contents = get_file_contents(self.repo.take_snapshot())
        old_ids = {entry["id"] for entry in self.workspace.call("undo/list")["entries"]}
        request_id = self.workspace.send("git/commit", message="Work")
        if outcome == "cancel":
            wait_until(marker.exists)
            self.server.cancel(request_id)
        try:
            self.server.wait_for_result(request_id)
            assert outcome == "pass"
        except ServerError as error:
            assert outcome != "pass" and error.code != "INTERNAL_ERROR"
        hook.unlink()
        marker.unlink()
        return contents, [
            entry for entry in self.workspace.call("undo/list")["entries"] if entry["id"] not in old_ids
        ]
