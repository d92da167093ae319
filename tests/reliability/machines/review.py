"""Rules for file methods, staging, discards and undo."""

import contextlib

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from tests.reliability.machines.workspace import (
    HIDDEN_PREFIX,
    INDEXES,
    LFS_FILE,
    NOTEBOOK,
    WorkspaceMachine,
    select_item,
)
from tests.support.random_edits import NAMES, TEXTS
from tests.support.server import ServerError

_ACTIONS_AND_SCOPES = st.sampled_from(
    [
        ("discard", "all"),
        ("discard", "working"),
        ("discard", "staged"),
        ("stage", "working"),
        ("unstage", "staged"),
    ]
)


class ReviewMachine(WorkspaceMachine):
    @rule(path=NAMES, text=TEXTS)
    def write_file(self, path, text):
        expected_sha256 = None
        with contextlib.suppress(ServerError):
            expected_sha256 = self.workspace.call("file/read", path=path)["file"]["sha256"]
        self.apply_change("file/write", path=path, content=text, expectedSha256=expected_sha256)

    @rule(
        action_and_scope=_ACTIONS_AND_SCOPES,
        index=INDEXES,
        granularity=st.sampled_from(["file", "hunk", "all"]),
        run_gc=st.booleans(),
    )
    def stage_or_discard(self, action_and_scope, index, granularity, run_gc):
        action, scope = action_and_scope
        if not (files := self.workspace.get_diff(scope=scope)):
            return
        params = {"scope": scope} if action == "discard" else {}
        if granularity == "all":
            targets = [{"path": path, "expectedRevision": file["revision"]} for path, file in files.items()]
            self.apply_change("git/bulk", run_gc=run_gc, action=action, files=targets, **params)
        else:
            path = select_item(files, index)
            params |= {"path": path, "expectedRevision": files[path]["revision"]}
            self.apply_change(
                f"git/{action}", run_gc=run_gc, **params, **({"hunks": [0]} if granularity == "hunk" else {})
            )

    @rule(index=INDEXES, new_path=st.none() | NAMES)
    def move_or_delete(self, index, new_path):
        if entry := select_item(self.workspace.call("file/list", depth=8)["entries"], index):
            params = {"path": entry["path"], "expectedRevision": entry["revision"]}
            if new_path:
                self.apply_change("file/move", newPath=new_path, **params)
            else:
                self.apply_change("file/delete", **params)

    @rule(run_gc=st.booleans())
    def commit_index(self, run_gc):
        self.apply_change("git/commit", run_gc=run_gc, message="Work")

    @precondition(lambda self: self.destroyed_contents)
    @rule(index=INDEXES, overwrite=st.booleans())
    def undo_earlier_change(self, index, overwrite):
        self.apply_change(
            "undo/apply", undoId=select_item(self.destroyed_contents, index), overwrite=overwrite
        )


class FilterMachine(WorkspaceMachine):
    """Partial discards of files whose bytes on disk are not the bytes that git compares."""

    @rule(index=INDEXES, is_staged=st.booleans())
    def discard_notebook_hunk(self, index, is_staged):
        if file := self.edit_and_diff(NOTEBOOK, is_staged):
            hidden_lines = {
                line for line in self.repo.read(NOTEBOOK).splitlines() if line.startswith(HIDDEN_PREFIX)
            }
            self.discard_part(file, hunks=[index % len(file["hunks"])])
            assert hidden_lines <= set(self.repo.read(NOTEBOOK).splitlines()), (
                "A discard removed lines that no diff showed"
            )

    @rule(index=INDEXES, is_staged=st.booleans())
    def discard_lfs_line(self, index, is_staged):
        if file := self.edit_and_diff(LFS_FILE, is_staged):
            lines = [line for hunk in file["hunks"] for line in hunk["lines"] if line["kind"] == "addition"]
            was_pointer = "git-lfs" in self.repo.read(LFS_FILE)
            self.discard_part(file, lines=[{"newLine": select_item(lines, index)["newLine"]}])
            assert was_pointer or "git-lfs" not in self.repo.read(LFS_FILE), "A discard wrote an LFS pointer"

    def edit_and_diff(self, path, is_staged):
        """Edit `path`, and return its diff if that is a modification with hunks."""
        self.edit_file(path)
        if is_staged:
            self.repo.git("add", "-f", path)
        file = self.workspace.get_diff(path=path).get(path)
        return file if file and file["status"] == "modified" and file["hunks"] else None

    def discard_part(self, file, **selection):
        self.apply_change("git/discard", path=file["path"], expectedRevision=file["revision"], **selection)
