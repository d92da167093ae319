"""Captures the current state of a workspace into the checkpoint store."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from core.adapters.checkpoints.capture import capture_files
from core.adapters.checkpoints.ignored_files import capture_ignored_files, select_candidates
from core.adapters.checkpoints.incremental_scan import IncrementalScan
from core.adapters.checkpoints.ref_changes import record_start_refs
from core.adapters.checkpoints.repository_state import store_staged_blobs
from core.adapters.checkpoints.scan import WorkspaceScan
from core.adapters.checkpoints.scanner import WorkspaceScanner
from core.adapters.checkpoints.store import CheckpointCommit, CheckpointStore
from core.adapters.checkpoints.timeline import StateDocuments, StoredRepository, TimelineEntry
from core.adapters.clock import generate_id
from core.adapters.locks import FileLocks
from core.adapters.tasks import gather_pair, run_shielded
from core.adapters.watching.change_tracker import ChangeTracker
from core.application.files.watchers import WatcherRegistry
from core.application.turns import boundaries
from core.application.turns.boundaries import RepositorySnapshot
from core.domain.checkpoint import IgnoredFiles
from protocol.checkpoint import CheckpointReason

PRUNING_LOCK_KEY = b"checkpoints"
_FULL_SCAN_INTERVAL_SECONDS = 600

# How a watched workspace is scanned. "changed" lists the directories that had events. "boundary" also checks the
# excluded directories, whose changes a Turn reports. "background" is "full" once in each interval, which repairs
# what no event reports, such as a write through a hard link that was made outside the workspace.
type ScanMode = Literal["changed", "boundary", "background", "full"]


@dataclass
class _CachedState:
    """What the last capture of a watched workspace knew. It is valid while the store has `generation`."""

    scan: IncrementalScan
    full_scan_time: float
    generation: str = ""
    # The directories with files that the last capture could not store reliably.
    unsettled_directories: Collection[bytes] = ()
    ignored_candidates: list[bytes] | None = None
    repository: tuple[StoredRepository, str] | None = None


class Capture(NamedTuple):
    """A workspace's state, whose content is stored. `CheckpointRecorder.commit_capture` makes it durable."""

    root: bytes
    scan: WorkspaceScan
    snapshot: RepositorySnapshot | None
    ignored_files: IgnoredFiles
    staged_blobs: dict[str, str]
    commit: CheckpointCommit
    cache_entry: tuple[ChangeTracker, _CachedState] | None

    def add_checkpoint(
        self, reason: CheckpointReason, label: str | None, turn_id: str | None
    ) -> TimelineEntry:
        """Make the commit add this state to the timeline."""
        head, branch = self.snapshot.state[:2] if self.snapshot else (None, None)
        self.commit.checkpoint = TimelineEntry(
            generate_id("checkpoint"),
            time.time(),
            reason,
            label,
            turn_id,
            head,
            branch,
            *self.commit.documents,
        )
        return self.commit.checkpoint


class CheckpointRecorder:
    def __init__(
        self, store: CheckpointStore, locks: FileLocks, scanner: WorkspaceScanner, watchers: WatcherRegistry
    ) -> None:
        self._store = store
        self._locks = locks
        self._scanner = scanner
        self._watchers = watchers
        # A state is removed for the duration of a capture, so that one that fails leaves none.
        self._cached_states: dict[ChangeTracker, _CachedState] = {}

    @contextlib.asynccontextmanager
    async def lock_workspace(self, root: bytes) -> AsyncIterator[None]:
        """Exclude other captures of `root`, and pruning, which would delete new blobs as unreferenced."""
        async with self._locks.lock_exclusive(b"checkpoint:" + root):
            with contextlib.ExitStack() as lock_stack:
                await run_shielded(
                    asyncio.to_thread(lock_stack.enter_context, self._locks.lock_shared(PRUNING_LOCK_KEY))
                )
                yield

    async def capture_workspace(
        self, root: bytes, trusted: bool, mode: ScanMode, *, best_effort: bool
    ) -> Capture:
        """Store what has changed in `root`. The caller holds `lock_workspace`.

        Past a limit, raise FILE_TOO_LARGE, or with `best_effort` capture what fits.
        """
        store, tracker = self._store, self._watchers.find_change_tracker(root, "checkpoints")
        (scan, state), snapshot = await gather_pair(
            self._scan_workspace(root, trusted, mode, best_effort, tracker),
            boundaries.read_repository(root, trusted),
        )
        directories = await capture_files(store, root, scan, best_effort)
        repository = snapshot and await self._store_repository(snapshot, state.repository if state else None)

        def store_ignored_files() -> Capture:
            candidates = state.ignored_candidates if state and scan.has_same_exclusions() else None
            if candidates is None:
                candidates = select_candidates(scan.iter_ignored_paths())
            if state:
                state.ignored_candidates, state.repository = candidates, repository
                state.unsettled_directories = [
                    path for path, digest in directories.digests.items() if not digest
                ]
            records = capture_ignored_files(
                store, root, candidates, self._scanner.hidden_paths, scan.started_ns
            )
            ignored_files = {path: record.entry for path, record in records.items()}
            commit = CheckpointCommit(
                directories,
                StateDocuments(store.add_ignored_files(ignored_files), repository and repository[1]),
                {path: record.stat_key for path, record in records.items() if record.stat_key},
            )
            staged_blobs = repository[0].staged_blobs if repository else {}
            cache_entry = (tracker, state) if tracker and state else None
            return Capture(root, scan, snapshot, ignored_files, staged_blobs, commit, cache_entry)

        return await asyncio.to_thread(store_ignored_files)

    async def commit_capture(self, capture: Capture) -> None:
        generation = await run_shielded(
            asyncio.to_thread(self._store.commit_checkpoint, capture.root, capture.commit)
        )
        if capture.cache_entry:
            tracker, state = capture.cache_entry
            state.generation, self._cached_states[tracker] = generation, state
        self._cached_states = {
            tracker: state for tracker, state in self._cached_states.items() if not tracker.is_closed
        }

    async def _scan_workspace(
        self, root: bytes, trusted: bool, mode: ScanMode, best_effort: bool, tracker: ChangeTracker | None
    ) -> tuple[WorkspaceScan, _CachedState | None]:
        """Scan what `tracker` reports as changed if that suffices, and otherwise the whole workspace."""
        state = self._cached_states.pop(tracker, None) if tracker else None
        changes = await tracker.take_changes() if tracker else None
        if state and changes is not None and mode != "full":
            is_due = (
                mode == "background" and time.monotonic() - state.full_scan_time > _FULL_SCAN_INTERVAL_SECONDS
            )
            if not is_due and state.generation == await asyncio.to_thread(self._store.read_generation, root):
                directories = state.unsettled_directories
                if scan := await state.scan.update_scan(
                    changes.paths, directories, trusted, mode == "boundary"
                ):
                    return scan, state
        full_scan = await self._scanner.scan_workspace(root, trusted, best_effort)
        if not (tracker and full_scan.is_exact):
            return full_scan.scan, None
        incremental_scan = await asyncio.to_thread(
            IncrementalScan, self._scanner, root, full_scan, tracker.is_watched
        )
        return full_scan.scan, _CachedState(incremental_scan, time.monotonic())

    async def _store_repository(
        self, snapshot: RepositorySnapshot, previous: tuple[StoredRepository, str] | None
    ) -> tuple[StoredRepository, str]:
        """Store the state, staged blobs and unpushed commits. Return the stored document and its digest."""
        if previous and previous[0].state == snapshot.state:
            return previous
        await record_start_refs(self._store.commit_directory, *snapshot)
        repository = StoredRepository(snapshot.state, await store_staged_blobs(self._store, *snapshot))
        return repository, await asyncio.to_thread(self._store.timeline.add_repository, repository)
