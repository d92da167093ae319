"""Provides a Turn's changes, or those since a checkpoint, as a source for `git/diff`."""

import asyncio
import bisect
import contextlib
import hashlib
from collections.abc import Awaitable, Callable, Hashable, Sequence

from core.adapters.checkpoints.capture import read_stored_content
from core.adapters.git.history import find_commit
from core.adapters.git.objects import read_tree_entries
from core.adapters.git.patches import DiffOptions
from core.application.diffs.pager import DiffView
from core.application.runtime.workspace import Workspace
from core.application.turns.checkpoints import CheckpointManager
from core.domain.checkpoint import Step, TurnChanges
from core.domain.git.changes import Change, ChangeListing
from core.domain.git.status import StatusRecord
from core.domain.states import SYMLINK_MODE, Blob, FileState
from protocol.errors import WorkbenchError
from protocol.git import FileDiff
from protocol.limits import MAX_DIFF_FILES, MIB
from protocol.paths import from_wire

_MAX_BATCH_BYTES = 64 * MIB
_REGULAR_FILE_TYPE = 0o100000


class CheckpointDiffs:
    def __init__(self, checkpoints: CheckpointManager) -> None:
        self._checkpoints = checkpoints

    async def create_view(
        self, workspace: Workspace, turn_id: str, paths: frozenset[bytes], style: DiffOptions
    ) -> DiffView:
        """Return a pageable view of the Turn's changes within `paths`. The workspace needs no repository."""

        async def read_changes() -> TurnChanges:
            return (await self._checkpoints.require_recorded_turn(workspace, turn_id)).changes

        return self._build_view((workspace, turn_id), read_changes, paths, style)

    async def create_checkpoint_view(
        self, workspace: Workspace, checkpoint_id: str, paths: frozenset[bytes], style: DiffOptions
    ) -> DiffView:
        """Return a pageable view of the changes within `paths` from the checkpoint to now."""
        checkpoints = self._checkpoints
        checkpoint = await checkpoints.find_checkpoint(workspace, checkpoint_id)

        async def read_changes() -> TurnChanges:
            return await checkpoints.detect_moves(await checkpoints.read_changes_since(workspace, checkpoint))

        return self._build_view((workspace, checkpoint.id), read_changes, paths, style)

    def _build_view(
        self,
        key: Hashable,
        read_changes: Callable[[], Awaitable[TurnChanges]],
        paths: frozenset[bytes],
        style: DiffOptions,
    ) -> DiffView:
        checkpoints = self._checkpoints

        async def list_changes_from(start: bytes) -> ChangeListing:
            remaining_steps = [
                step
                for step in get_steps_from((await read_changes()).files, start)
                if step.is_end_captured and (not paths or step.is_within(paths))
            ]
            count, remaining_bytes = 0, _MAX_BATCH_BYTES
            while count < min(len(remaining_steps), MAX_DIFF_FILES) and remaining_bytes > 0:
                remaining_bytes -= sum(
                    side.size
                    for side in (remaining_steps[count].before, remaining_steps[count].after)
                    if side
                )
                count += 1
            await asyncio.to_thread(checkpoints.object_cache.write_objects, remaining_steps[:count])
            return ChangeListing(
                list(map(make_change, remaining_steps[:count])),
                remaining_steps[count].path if count < len(remaining_steps) else None,
            )

        return DiffView((key, paths, style), checkpoints.object_cache.repository, style, list_changes_from)

    async def align_fingerprints(
        self, workspace: Workspace, files: Sequence[FileDiff]
    ) -> dict[str, list[str]]:
        """Replace each fingerprint with that of the same edit on disk. Return the others that count as viewed.

        Those are the replaced fingerprint, and that of the diff from HEAD to the Turn's end, which contains the edit.
        """
        store = self._checkpoints.store
        try:
            repository = await workspace.open_git_repository()
            head = await find_commit(repository, "HEAD")
            committed = await read_tree_entries(
                repository, head, {from_wire(file.original_path or file.path) for file in files}
            )
        except WorkbenchError:
            return {}

        def align_file(file: FileDiff) -> list[str]:
            old, state = None, None
            if file.old_blob and file.old_mode:
                content = read_stored_content(store, file.old_blob)
                oid = hashlib.new(
                    repository.object_format, b"blob %d\0%b" % (len(content), content)
                ).hexdigest()
                old = Blob(_describe_file(file.old_mode, b"").git_mode, oid)
            if file.new_blob and file.new_mode:
                state = _describe_file(file.new_mode, read_stored_content(store, file.new_blob))
            change = Change(StatusRecord(from_wire(file.path), " ", " "), None, old, None, on_disk=True)
            from_head = change._replace(old=committed.get(from_wire(file.original_path or file.path)))
            replaced, file.fingerprint = file.fingerprint, change.compute_fingerprint(state)
            return [replaced, from_head.compute_fingerprint(state)]

        def align_files() -> dict[str, list[str]]:
            aliases = {}
            for file in files:
                with contextlib.suppress(WorkbenchError):
                    aliases[file.path] = align_file(file)
            return aliases

        return await asyncio.to_thread(align_files)


def get_steps_from(steps: list[Step], start: bytes) -> list[Step]:
    """Return the sorted `steps` whose path is at least `start`, by binary search."""
    return steps[bisect.bisect_left(steps, start, key=lambda step: step.path) :]


def make_change(step: Step) -> Change:
    """Convert `step` to the `Change` that the diff code takes."""
    old, new = step.old, step.new
    if (
        old
        and old == new
        and step.before
        and step.after
        and step.before.permissions != step.after.permissions
    ):
        # Git's two file modes (644, 755) would hide this permission change.
        old, new = (
            Blob(_REGULAR_FILE_TYPE | side.permissions, side.oid) for side in (step.before, step.after)
        )
    return Change(StatusRecord(step.path, " ", " "), step.origin, old, new, on_disk=False)


def _describe_file(mode_text: str, content: bytes) -> FileState:
    mode = int(mode_text, 8)
    digest = hashlib.sha256(content).hexdigest()
    return FileState("symlink" if mode == SYMLINK_MODE else "file", mode & 0o777, len(content), digest)
