"""Caches the index of each workspace's file names for `file/find`."""

import asyncio
import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from core.adapters.files.reading import has_entry
from core.adapters.git.file_listing import list_unignored_files
from core.adapters.watching.watcher import ChangeBatch, Watcher
from core.application.files.watchers import WatcherRegistry
from core.domain.fuzzy.index import PathIndex
from protocol.errors import WorkbenchError
from protocol.paths import to_wire

_IDLE_TIMEOUT_SECONDS = 600


def _iter_paths(names: bytes) -> Iterator[str]:
    return (to_wire(match[0]) for match in re.finditer(rb"[^\0]+", names))


class CachedPathIndex:
    """The path index of one workspace. It is reused only while a watcher is running to invalidate it."""

    def __init__(self, watchers: WatcherRegistry, data_directory: Path, root: bytes) -> None:
        self._watchers = watchers
        self._data_directory = data_directory
        self._root = root
        self._listing_hash = 0
        self._index = PathIndex(())
        self._pending_changes = ChangeBatch()
        self._refresh_lock = asyncio.Lock()
        self._watcher: Watcher | None = None
        self._watch_task: asyncio.Task[None] | None = None
        self._used_event = asyncio.Event()

    async def refresh_index(self) -> PathIndex:
        """Return the index, listing the files again unless the watcher shows that it is current."""
        async with self._refresh_lock:
            if self._watcher:
                await self._watcher.flush_pending_events()
            changes, self._pending_changes = self._pending_changes, ChangeBatch()
            try:
                if not self._watcher or changes.git_changed or self._has_unindexed_path(changes.new_paths):
                    await self._rebuild_index()
            except BaseException:
                self._pending_changes.merge_batch(changes)
                raise
            return self._index

    def keep_watching(self) -> None:
        """Start the watcher if it is not running, and reset its idle timeout."""
        self._used_event.set()
        if not self._watch_task or self._watch_task.done():
            self._watch_task = asyncio.create_task(self._watch_until_idle())

    async def stop_watching(self) -> None:
        if self._watch_task:
            self._watch_task.cancel()
            await asyncio.wait([self._watch_task])

    def _has_unindexed_path(self, new_paths: set[bytes]) -> bool:
        """Return whether a path in `new_paths` exists and is not indexed.

        An atomic save creates no such path: its temporary file is gone and its target is indexed.
        """
        unindexed_paths = (path for path in new_paths if to_wire(path) not in self._index)
        return any(has_entry(self._root, path) for path in unindexed_paths)

    async def _rebuild_index(self) -> None:
        names = await list_unignored_files(self._root, self._data_directory)
        if (listing_hash := hash(names)) != self._listing_hash:
            self._index = await asyncio.to_thread(PathIndex, _iter_paths(names), self._index)
            self._listing_hash = listing_hash

    async def _watch_until_idle(self) -> None:
        subscription = self._watchers.subscribe_to_changes(
            self._root, lambda changes: self._pending_changes.merge_batch(changes)
        )
        with contextlib.suppress(WorkbenchError, OSError):
            async with subscription as self._watcher:
                try:
                    self._pending_changes.merge_batch(ChangeBatch(overflow=True))
                    await self.refresh_index()
                    with contextlib.suppress(TimeoutError):
                        while True:
                            self._used_event.clear()
                            async with asyncio.timeout(_IDLE_TIMEOUT_SECONDS):
                                await self._used_event.wait()
                finally:
                    self._watcher, self._listing_hash, self._index = None, 0, PathIndex(())


class FileIndexes:
    """The cached path indexes, by workspace root."""

    def __init__(
        self, watchers: WatcherRegistry, data_directory: Path, exit_stack: contextlib.AsyncExitStack
    ) -> None:
        self._watchers = watchers
        self._data_directory = data_directory
        self._exit_stack = exit_stack
        self._by_root: dict[bytes, CachedPathIndex] = {}

    def get_cached_index(self, root: bytes) -> CachedPathIndex:
        if root not in self._by_root:
            self._by_root[root] = CachedPathIndex(self._watchers, self._data_directory, root)
            self._exit_stack.push_async_callback(self._by_root[root].stop_watching)
        return self._by_root[root]
