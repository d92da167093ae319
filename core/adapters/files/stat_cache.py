"""Caches values that are read from a few files, for as long as the stat data of those files is unchanged."""

import contextlib
import os
import time
from collections.abc import Awaitable, Callable, Hashable, Iterable

from core.adapters.clock import get_clock_tick_ns

_MAX_ENTRIES = 64

# The inode, size, mtime and ctime of each existing file, by path.
type StatSnapshot = dict[bytes, tuple[int, int, int, int]]


def read_stat_snapshot(files: Iterable[bytes], directories: Iterable[bytes] = ()) -> StatSnapshot:
    """Stat `files`, and every file below `directories`. A path that cannot be read is omitted."""
    paths, snapshot = list(files), {}
    for directory in directories:
        paths += (os.path.join(parent, name) for parent, _, names in os.walk(directory) for name in names)
    for path in paths:
        with contextlib.suppress(OSError):
            info = os.stat(path)
            snapshot[path] = info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns
    return snapshot


class StatCache[T]:
    """A cache with one value for each key, which evicts the least recently loaded."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[StatSnapshot | None, T]] = {}

    def get_last_value(self, key: Hashable) -> T | None:
        """Return the value that was last loaded for `key`, which may be stale."""
        return self._entries[key][1] if key in self._entries else None

    async def get_value(self, key: Hashable, snapshot: StatSnapshot, load: Callable[[], Awaitable[T]]) -> T:
        """Return the cached value if `snapshot` is the one it was loaded with, and otherwise call `load`."""
        if (entry := self._entries.get(key)) and entry[0] == snapshot:
            return entry[1]
        # A file that changed within the current clock tick could change again with equal stat data.
        now_ns = time.time_ns()
        is_racy = any(now_ns - ctime < get_clock_tick_ns(ctime) for *_, ctime in snapshot.values())
        value = await load()
        self._entries.pop(key, None)
        self._entries[key] = None if is_racy else snapshot, value
        if len(self._entries) > _MAX_ENTRIES:
            del self._entries[next(iter(self._entries))]
        return value
