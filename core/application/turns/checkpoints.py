"""Takes checkpoints, and computes the changes of a Turn, or those since a checkpoint, from them."""

import asyncio
import contextlib
import logging
import sqlite3
from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from core.adapters.checkpoints import pruning
from core.adapters.checkpoints.capture import read_stored_content
from core.adapters.checkpoints.ignored_files import describe_end_state
from core.adapters.checkpoints.object_cache import ObjectCache
from core.adapters.checkpoints.scanner import WorkspaceScanner
from core.adapters.checkpoints.store import CheckpointStore, StoredTurnState
from core.adapters.checkpoints.timeline import TimelineEntry
from core.adapters.files.path_queries import resolve_symlinks
from core.adapters.locks import FileLocks
from core.adapters.store.database import Database
from core.application.files.watchers import WatcherRegistry
from core.application.runtime.records import get_turn
from core.application.runtime.turn_log import TurnLog
from core.application.runtime.workspace import Workspace, WorkspaceManager, require_trust
from core.application.turns import boundaries
from core.application.turns.recorder import PRUNING_LOCK_KEY, CheckpointRecorder
from core.domain.checkpoint import (
    Step,
    TurnChanges,
    classify_changes,
    find_exact_moves,
    find_hidden_entries,
    is_same_entry,
    list_move_candidates,
    merge_move_steps,
)
from core.domain.paths import is_overlapping
from core.domain.similar_files import find_similar_moves
from core.domain.turn_boundary import RepositoryState, TurnEnd
from protocol.checkpoint import CheckpointReason
from protocol.conversation import Turn
from protocol.errors import WorkbenchError
from protocol.limits import MIB
from protocol.turn import CHECKPOINT_RETENTION_DAYS, CheckpointState

CHECKPOINT_ERRORS = (WorkbenchError, OSError, sqlite3.Error)
_MAX_LABEL_CHARS = 1000
# Git's rename detection compares every deleted file with every added file: O(deleted * added).
_MAX_RENAME_PAIRS = 250_000
_MAX_RENAME_DETECTION_BYTES = 64 * MIB


class RecordedTurn(NamedTuple):
    """A Turn's recorded changes. If `failure` is set, the end checkpoint failed and `changes` may be incomplete.

    `ignored_steps` has the ignored files that the start captured and the Turn changed; `changes` never has their
    content, which must reach no diff. In each, `after` is None if the file was deleted, and has the kind "ignored"
    if the end did not capture it.
    """

    turn: Turn
    root: bytes
    state: CheckpointState
    changes: TurnChanges
    start_repository: RepositoryState | None
    end: TurnEnd
    failure: str | None
    ignored_steps: list[Step]


class CheckpointManager:
    """The service that takes, reads and prunes checkpoints."""

    def __init__(
        self,
        store: CheckpointStore,
        directory: Path,
        database: Database,
        locks: FileLocks,
        turns: TurnLog,
        workspaces: WorkspaceManager,
        watchers: WatcherRegistry,
    ) -> None:
        self._database = database
        self._locks = locks
        self._turns = turns
        self._workspaces = workspaces
        self._directory = directory
        self.store = store
        # A one-entry cache, since each page of a long diff reads the same Turn.
        self._cached_record: RecordedTurn | None = None
        # A revert must never restore an older copy of Workbench's own stores.
        database_path = resolve_symlinks(database.path)
        store_paths = [database_path + suffix for suffix in (b"", b"-wal", b"-shm")]
        store_paths.append(resolve_symlinks(database.data_directory))
        scanner = WorkspaceScanner(lambda root: self.object_cache.create_runner(root), store_paths)
        self._recorder = CheckpointRecorder(store, locks, scanner, watchers)

    @cached_property
    def object_cache(self) -> ObjectCache:
        return ObjectCache(self._directory / "shelf", self.store)

    async def create_checkpoint(
        self,
        workspace: Workspace,
        reason: CheckpointReason,
        label: str | None = None,
        turn_id: str | None = None,
    ) -> TimelineEntry:
        """Add the current state of a trusted workspace to its timeline, durably. It may raise CHECKPOINT_ERRORS.

        For the reason "edit", return the newest checkpoint instead if nothing has changed since.
        """
        require_trust(workspace)
        root, label = workspace.root, label and label[:_MAX_LABEL_CHARS]
        await self._end_stale_turns(root)
        async with self._recorder.lock_workspace(root):
            # Whatever fits is better than nothing when files are about to be changed.
            capture = await self._recorder.capture_workspace(
                root,
                True,
                "background" if reason == "edit" else "changed",
                best_effort=reason in ("tool", "restore"),
            )
            checkpoint = None
            if reason == "edit":
                checkpoint = await asyncio.to_thread(
                    self.store.timeline.find_current_checkpoint, root, capture.commit.documents
                )
            checkpoint = checkpoint or capture.add_checkpoint(reason, label, turn_id)
            await self._recorder.commit_capture(capture)
        if reason != "tool":
            await self._prune_if_needed()
        return checkpoint

    async def take_start_checkpoint(
        self, workspace: Workspace, turn_id: str, label: str | None = None
    ) -> None:
        """End the overlapping Turns that have no end checkpoint. In a trusted project, checkpoint the start.

        With `label`, the timeline lists it as a manual checkpoint, for a Turn that may never be stored.
        """
        root = workspace.root
        await self._end_stale_turns(root)
        if not workspace.trusted:
            return
        async with self._recorder.lock_workspace(root):
            capture = await self._recorder.capture_workspace(root, True, "boundary", best_effort=False)
            capture.add_checkpoint("manual" if label else "turn_start", label, None if label else turn_id)
            capture.commit.new_turn = await boundaries.record_start(
                self.store, root, turn_id, capture.scan, capture.snapshot, capture.staged_blobs
            )
            # Other Turns stay open only while they are active.
            for open_id, open_root in (await asyncio.to_thread(self.store.list_open_turns)).items():
                if open_root == root and (
                    not (turn := self._database.turns.get(open_id)) or turn.completed_at
                ):
                    capture.commit.turn_states[open_id] = "late"
            await self._recorder.commit_capture(capture)

    async def take_end_checkpoint(self, workspace: Workspace, turn_id: str) -> None:
        """Take the end checkpoint. A failure is logged, and leaves the checkpoint open as a server crash would."""
        try:
            await self._update_checkpoint(workspace, turn_id, "ended")
            await self._prune_if_needed()
        except CHECKPOINT_ERRORS as error:
            logging.warning("The checkpoint at the end of %s failed: %s", turn_id, error)

    async def find_recorded_turn(self, workspace: Workspace, turn_id: str) -> RecordedTurn | None:
        """Return the Turn's changes, up to now if it is running, or None if it has no checkpoint."""
        self._turns.recover_orphans()
        turn = get_turn(self._database, turn_id, workspace.thread_id)
        failure = await self._try_update_checkpoint(
            workspace, turn_id, "late" if turn.completed_at else "open"
        )
        record = await asyncio.to_thread(self.store.read_record, turn_id)
        if record is None:
            return None
        if self._cached_record and self._cached_record.turn.id == turn_id:
            return self._cached_record._replace(turn=turn, root=record.root)
        state: CheckpointState = "complete" if record.state == "ended" else "recovered"
        if record.state == "open" and not turn.completed_at:
            state = "running"
        start, end = await asyncio.to_thread(boundaries.load_boundaries, self.store, record, turn)
        changes = await self._read_changes(turn_id, end)
        ignored_steps = await asyncio.to_thread(self._read_ignored_steps, turn_id)
        recorded = RecordedTurn(
            turn, record.root, state, changes, start.repository, end, failure, ignored_steps
        )
        if record.state != "open":
            self._cached_record = recorded
        return recorded

    async def require_recorded_turn(self, workspace: Workspace, turn_id: str) -> RecordedTurn:
        """Return the Turn's changes. Raise NOT_SUPPORTED if it has no checkpoint."""
        if recorded := await self.find_recorded_turn(workspace, turn_id):
            return recorded
        raise WorkbenchError(
            "NOT_SUPPORTED",
            f"Turn {turn_id} has no checkpoint. Only Turns in a trusted project get one, and it is kept for "
            f"{CHECKPOINT_RETENTION_DAYS} days at most.",
            reason="no_checkpoint",
            details={"retentionDays": CHECKPOINT_RETENTION_DAYS},
        )

    async def find_checkpoint(self, workspace: Workspace, id_prefix: str) -> TimelineEntry:
        """Return the workspace's only checkpoint whose id starts with `id_prefix`, or raise INVALID_REQUEST."""
        full_prefix = f"checkpoint_{id_prefix.removeprefix('checkpoint_')}"
        matches = await asyncio.to_thread(self.store.timeline.find_checkpoints, workspace.root, full_prefix)
        if len(matches) != 1:
            raise WorkbenchError(
                "INVALID_REQUEST",
                f"{'More than one' if matches else 'No'} checkpoint of this workspace has an id that starts with "
                f"{id_prefix!a}. `workbench checkpoints` lists those that are retained, for "
                f"{CHECKPOINT_RETENTION_DAYS} days at most.",
            )
        return matches[0]

    async def read_changes_since(
        self, workspace: Workspace, checkpoint: TimelineEntry, *, full_scan: bool = False
    ) -> TurnChanges:
        """Return the changes from `checkpoint` to now, without moves. With `full_scan`, rely on no file events."""
        root = workspace.root
        await self._end_stale_turns(root)
        async with self._recorder.lock_workspace(root):
            # It may have been pruned before the lock was taken.
            await self.find_checkpoint(workspace, checkpoint.id)
            capture = await self._recorder.capture_workspace(
                root, workspace.trusted, "full" if full_scan else "changed", best_effort=True
            )
            await self._recorder.commit_capture(capture)
            steps = await asyncio.to_thread(self.store.timeline.read_steps, root, checkpoint)
        return await asyncio.to_thread(lambda: classify_changes(steps, find_hidden_entries(steps), ()))

    async def detect_moves(self, changes: TurnChanges, excluded_paths: Collection[bytes] = ()) -> TurnChanges:
        """Return `changes` with each move merged into one step. No file moves to or from `excluded_paths`."""

        def list_movable_steps(steps: list[Step]) -> list[Step]:
            return [step for step in steps if step.path not in excluded_paths]

        steps = await asyncio.to_thread(
            lambda: merge_move_steps(changes.steps, find_exact_moves(list_movable_steps(changes.steps)))
        )
        deleted, added = list_move_candidates(list_movable_steps(steps))
        if not (deleted and added):
            return changes._replace(steps=steps)
        size = sum(side.size for step in (*deleted, *added) for side in (step.before, step.after) if side)
        if len(deleted) * len(added) <= _MAX_RENAME_PAIRS and size <= _MAX_RENAME_DETECTION_BYTES:
            moves = await self.object_cache.detect_renames(deleted, added)
        else:
            moves = await asyncio.to_thread(
                find_similar_moves, deleted, added, partial(read_stored_content, self.store)
            )
        return changes._replace(steps=merge_move_steps(steps, moves))

    async def _end_stale_turns(self, root: bytes) -> None:
        """Take the missing end checkpoint of each completed Turn whose workspace overlaps `root`."""
        for open_id, open_root in (await asyncio.to_thread(self.store.list_open_turns)).items():
            turn = self._database.turns.get(open_id) if is_overlapping(open_root, root) else None
            if turn and turn.completed_at:
                await self._try_update_checkpoint(
                    self._workspaces.load_workspace(turn.thread_id), open_id, "late"
                )

    async def _try_update_checkpoint(
        self, workspace: Workspace, turn_id: str, state: StoredTurnState
    ) -> str | None:
        """Update the checkpoint, and return the error message on failure. It then stays open for a retry."""
        try:
            await self._update_checkpoint(workspace, turn_id, state)
        except CHECKPOINT_ERRORS as error:
            return error.message if isinstance(error, WorkbenchError) else str(error)
        return None

    async def _update_checkpoint(self, workspace: Workspace, turn_id: str, state: StoredTurnState) -> None:
        """Capture the current files into the Turn's checkpoint, if that is open, and set its state to `state`."""
        record = await asyncio.to_thread(self.store.read_record, turn_id)
        if not record or record.state != "open":
            return
        root = record.root
        async with self._recorder.lock_workspace(root):
            if await asyncio.to_thread(self.store.read_record, turn_id) != record:
                return
            capture = await self._recorder.capture_workspace(
                root, workspace.trusted, "boundary", best_effort=True
            )
            await boundaries.record_end(self.store, root, turn_id, capture.snapshot)
            if start_files := await asyncio.to_thread(self.store.read_turn_ignored_files, turn_id, "start"):
                end_files = await asyncio.to_thread(
                    describe_end_state, root, start_files, capture.ignored_files
                )
                await asyncio.to_thread(self.store.write_end_ignored_files, turn_id, end_files)
            if state == "ended":
                capture.add_checkpoint("turn_end", None, turn_id)
            capture.commit.turn_states[turn_id] = state
            await self._recorder.commit_capture(capture)

    def _read_ignored_steps(self, turn_id: str) -> list[Step]:
        start_files = self.store.read_turn_ignored_files(turn_id, "start")
        end_files = self.store.read_turn_ignored_files(turn_id, "end")
        if start_files is None or end_files is None:
            return []
        steps = (Step(path, entry, end_files.get(path)) for path, entry in sorted(start_files.items()))
        return [step for step in steps if not is_same_entry(step.before, step.after)]

    async def _read_changes(self, turn_id: str, end: TurnEnd) -> TurnChanges:
        changes = await asyncio.to_thread(
            lambda: classify_changes(
                self.store.read_steps(turn_id), end.uncaptured_entries, end.git_directories
            )
        )
        return await self.detect_moves(changes, end.imported)

    async def _prune_if_needed(self) -> None:
        if await asyncio.to_thread(pruning.needs_pruning, self.store.database):
            with contextlib.suppress(BlockingIOError):
                async with self._locks.lock_exclusive(PRUNING_LOCK_KEY, wait=False):
                    await asyncio.to_thread(pruning.prune_checkpoints, self.store.database)
                await asyncio.to_thread(self.object_cache.prune_objects)
