"""Keeps the status of each watched workspace, and asks git again only for the paths that have changed.

A read first drains the watcher, so it sees every write that finished before it. No write operation uses this cache.
"""

import asyncio
import contextlib
import os
import time
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Any

from core.adapters.clock import CLOCK_TICK_NS
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.index_excerpt import IndexExcerpts
from core.adapters.git.repository import MAX_PATHSPECS, GitRepository
from core.adapters.git.status import StatusPage, read_status
from core.adapters.git.status_inputs import find_status_path, get_settings_token
from core.adapters.git.working_status import read_working_status
from core.adapters.watching.change_tracker import ChangeTracker
from core.application.files.watchers import WatcherRegistry
from core.domain.git.status import BoundedRecordCollector, StatusRecord, merge_working_status
from core.domain.paths import RULE_FILE_NAMES, iter_parents
from protocol.errors import WorkbenchError

_MAX_DERIVED_BYTES = 1024 * 1024
_RECONCILE_DELAY_SECONDS = 10


@dataclass
class _DerivedValues:
    # Referenced for as long as its id is a key, so that the id is not reused.
    record: StatusRecord
    by_key: dict[Hashable, Any] = field(default_factory=dict)
    size_bytes: int = 0


class WatchedStatus:
    """The status of one workspace, and values derived from its records, such as their diffs.

    A path that may have changed gets a new record object, so a record's identity tells whether a value is current.
    """

    def __init__(self, tracker: ChangeTracker) -> None:
        self.tracker = tracker
        self._lock = asyncio.Lock()
        self._index_excerpts = IndexExcerpts()
        self._status: StatusPage | None = None
        self._settings_token: object = None
        self._derived_by_record_id: dict[int, _DerivedValues] = {}
        self._derived_bytes = 0
        self._unreported_paths: set[bytes] = set()
        self._verified_at_ns = 0
        self._reconciliation: asyncio.Task[None] | None = None

    @property
    def is_truncated(self) -> bool:
        """Whether the status has more records than one page, which makes a full one useless for other pages."""
        return bool(self._status and self._status.next_path)

    async def refresh_status(self, repository: GitRepository) -> StatusPage:
        """Return the first page of the whole workspace's status."""
        async with self._lock:
            # A failure or cancellation loses the changes that were taken, so it must leave no status behind.
            previous, self._status = self._status, None
            paths = await self._take_changed_paths(repository)
            status = (
                await self._update_status(repository, previous, paths)
                if previous and paths is not None
                else None
            )
            if not status:
                self._verified_at_ns = time.time_ns() - CLOCK_TICK_NS
                status = await read_status(repository)
            elif not self._reconciliation:
                self._reconciliation = asyncio.create_task(self._reconcile_status(repository))
            if status is not previous:
                self._drop_stale_values(status.records)
            self._status = status
            return status

    def get_derived_value(self, record: StatusRecord, key: Hashable) -> Any:
        """Return the value that was stored for `record` under `key`, or None if its path may have changed since."""
        values = self._derived_by_record_id.get(id(record))
        return values.by_key.get(key) if values else None

    def set_derived_value(self, record: StatusRecord, key: Hashable, value: object, size_bytes: int) -> None:
        """Store `value`, which was computed from the disk after `record` was read, if there is capacity."""
        values = self._derived_by_record_id.get(id(record))
        if (
            values is not None
            and key not in values.by_key
            and self._derived_bytes + size_bytes <= _MAX_DERIVED_BYTES
        ):
            values.by_key[key] = value
            values.size_bytes += size_bytes
            self._derived_bytes += size_bytes

    def cancel_reconciliation(self) -> None:
        if self._reconciliation:
            self._reconciliation.cancel()

    async def _take_changed_paths(self, repository: GitRepository) -> set[bytes] | None:
        """Return the paths to examine again, or None if a change can affect any path."""
        changes = await self.tracker.take_changes()
        previous_token, self._settings_token = self._settings_token, await get_settings_token(repository)
        unreported_paths, self._unreported_paths = self._unreported_paths, set()
        if changes is None or changes.git_changed or previous_token is not self._settings_token:
            return None
        paths = {
            os.path.dirname(path) if os.path.basename(path) in RULE_FILE_NAMES else path
            for path in changes.paths | unreported_paths
        }
        roots = [path for path in paths if paths.isdisjoint(iter_parents(path))]
        if b"" in paths or len(roots) > MAX_PATHSPECS:
            return None
        return {find_status_path(repository, path) for path in roots}

    async def _update_status(
        self, repository: GitRepository, previous: StatusPage, paths: Collection[bytes]
    ) -> StatusPage | None:
        """Return `previous` with the trees at `paths` read again, or None if only a full status can be exact."""
        if previous.next_path or previous.unreadable:
            return None
        if not paths:
            return previous
        async with self._index_excerpts.use_excerpt(repository, paths) as excerpt:
            working = await read_working_status(excerpt, paths) if excerpt else None
        records = None if working is None else merge_working_status(previous.records, working, paths)
        return None if records is None else previous._replace(records=records)

    def _drop_stale_values(self, records: Collection[StatusRecord]) -> None:
        self._derived_by_record_id = {
            id(record): self._derived_by_record_id.get(id(record)) or _DerivedValues(record)
            for record in records
        }
        self._derived_bytes = sum(values.size_bytes for values in self._derived_by_record_id.values())

    async def _reconcile_status(self, repository: GitRepository) -> None:
        """Find the changes that cause no event, such as a write through a hard link, for the next read."""
        await asyncio.sleep(_RECONCILE_DELAY_SECONDS)
        with (
            contextlib.suppress(WorkbenchError, OSError),
            ConfinedDirectory(repository.workspace) as confined,
        ):
            if cached := not self.tracker.is_closed and self._status:
                since_ns, self._verified_at_ns = self._verified_at_ns, time.time_ns() - CLOCK_TICK_NS
                records = (await read_status(repository)).records
                changed_paths = await asyncio.to_thread(
                    confined.find_changed_since, [record.path for record in records], since_ns
                )
                self._unreported_paths |= changed_paths | {
                    record.path for record in set(records) ^ set(cached.records)
                }
        self._reconciliation = None


class StatusCache:
    def __init__(self, watchers: WatcherRegistry, exit_stack: contextlib.AsyncExitStack) -> None:
        self._watchers = watchers
        self._entries: dict[tuple[bytes, bool], WatchedStatus] = {}
        exit_stack.callback(self._cancel_reconciliations)

    def find_watched_status(self, repository: GitRepository) -> WatchedStatus | None:
        """Return the cached status of `repository`'s workspace, or None if that is not watched."""
        for key in [key for key, entry in self._entries.items() if entry.tracker.is_closed]:
            self._entries.pop(key).cancel_reconciliation()
        key = repository.workspace, repository.trusted
        tracker = self._watchers.find_change_tracker(repository.workspace, f"status:{repository.trusted}")
        if tracker and tracker.is_exact and key not in self._entries:
            self._entries[key] = WatchedStatus(tracker)
        return self._entries.get(key)

    async def read_status(
        self, repository: GitRepository, paths: Collection[bytes] = (), start_path: bytes = b""
    ) -> StatusPage:
        """Return what `core.adapters.git.status.read_status` would."""
        watched = self.find_watched_status(repository)
        if not watched or ((paths or start_path) and watched.is_truncated):
            return await read_status(repository, paths, start_path)
        status = await watched.refresh_status(repository)
        if not paths and not start_path:
            return status._replace(records=list(status.records))
        if status.next_path or status.unreadable:
            return await read_status(repository, paths, start_path)
        collector = BoundedRecordCollector(paths, start_path)
        collector.add_records(status.records)
        return StatusPage(status.branch, *collector.finish(), [])

    def _cancel_reconciliations(self) -> None:
        for entry in self._entries.values():
            entry.cancel_reconciliation()
