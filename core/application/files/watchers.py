"""Shares one file watcher per workspace, and closes it when its last listener leaves."""

import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from core.adapters.watching.change_tracker import ChangeTracker
from core.adapters.watching.watcher import ChangeBatch, Watcher


class WatcherRegistry:
    def __init__(self, data_directory: Path) -> None:
        self._data_directory = data_directory
        self._by_root: dict[bytes, Watcher] = {}
        self._trackers_by_root: dict[bytes, dict[str, ChangeTracker]] = {}

    @contextlib.asynccontextmanager
    async def subscribe_to_changes(
        self, root: bytes, listener: Callable[[ChangeBatch], None]
    ) -> AsyncIterator[Watcher]:
        """Call `listener` with every change under `root` from entering the context until leaving it."""
        if root not in self._by_root:
            self._by_root[root], self._trackers_by_root[root] = Watcher(root, self._data_directory), {}
        watcher = self._by_root[root]
        watcher.listeners.append(listener)
        try:
            await watcher.wait_until_ready()
            yield watcher
        finally:
            watcher.listeners.remove(listener)
            if not watcher.listeners:
                del self._trackers_by_root[root]
                await self._by_root.pop(root).close()

    def find_change_tracker(self, root: bytes, consumer: str) -> ChangeTracker | None:
        """Return the tracker of `consumer` for `root`, or None if that is not watched. It keeps no watcher open."""
        if not (watcher := self._by_root.get(root)):
            return None
        trackers = self._trackers_by_root[root]
        if consumer not in trackers:
            trackers[consumer] = ChangeTracker(watcher)
        return trackers[consumer]
