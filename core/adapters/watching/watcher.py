"""Turns a workspace's file events into batches of changed paths."""

import asyncio
import contextlib
import fnmatch
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from core.adapters.files.writing import make_temporary_name
from core.adapters.tasks import run_shielded
from core.adapters.watching.git_state import GitStateKind
from core.adapters.watching.source import EventCallback, EventSource
from core.adapters.watching.watch_set import WatchSet
from core.domain.paths import is_within
from protocol.errors import WorkbenchError

# The debounce coalesces the events of one save. The throttle limits batches to about 12 a second.
_DEBOUNCE_SECONDS = 0.01
_THROTTLE_SECONDS = 0.06
# The refresh interval while some directory is not watched.
_FALLBACK_INTERVAL_SECONDS = 3
_IGNORE_FILE_POLL_SECONDS = 1
_MAX_PATHS = 20_000
_TEMPORARY_FILE_PATTERN = make_temporary_name("*")


@dataclass
class ChangeBatch:
    """A batch of changed paths. `new_paths` may have been created. With `overflow`, any path may have changed."""

    paths: set[bytes] = field(default_factory=set)
    new_paths: set[bytes] = field(default_factory=set)
    git_changed: bool = False
    overflow: bool = False

    def __bool__(self) -> bool:
        return bool(self.paths or self.git_changed or self.overflow)

    def merge_batch(self, other: ChangeBatch) -> None:
        """Merge `other` into this batch, which overflows if it then has more than `_MAX_PATHS` paths."""
        self.paths |= other.paths
        self.new_paths |= other.new_paths
        self.git_changed |= other.git_changed
        self.overflow |= other.overflow or len(self.paths) > _MAX_PATHS
        if self.overflow:
            self.paths, self.new_paths, self.git_changed = set(), set(), True


class Watcher:
    """Watches the workspace at `root`, and passes each `ChangeBatch` to `listeners`."""

    def __init__(self, root: bytes, data_directory: Path) -> None:
        self.listeners: list[Callable[[ChangeBatch], None]] = []
        # Like `listeners`, but they also get our temporary files, and each directory that becomes watched.
        self.trackers: list[Callable[[ChangeBatch], None]] = []
        self._root = root
        self._events: dict[bytes, bool] = {}
        self._has_lost_events = False
        self.is_closed = False
        self._ignore_file_lock = asyncio.Lock()
        self._events_pending = asyncio.Event()
        self._flush_lock = asyncio.Lock()
        try:
            self._source = _open_event_source(self._record_event)
        except OSError as error:
            raise WorkbenchError(
                "CONFLICT",
                f"Cannot create a file watcher ({error.strerror}). Close other programs that watch "
                "files, or raise fs.inotify.max_user_instances.",
                retryable=True,
            ) from None
        self._watch_set = WatchSet(root, self._source, data_directory)
        self._startup_task = asyncio.create_task(self._watch_set.rebuild_watches())
        self._tasks = [
            self._startup_task,
            *map(asyncio.create_task, (self._run_batch_loop(), self._poll_ignore_file())),
        ]

    @property
    def is_complete(self) -> bool:
        """Whether every directory that should be watched is watched."""
        return self._watch_set.is_complete and b"" in self._watch_set.directories

    @property
    def is_exact(self) -> bool:
        """Whether every change in the workspace causes an event before the call that made it returns."""
        return self._startup_task.done() and self._source.is_exact and self.is_complete and not self.is_closed

    async def wait_until_ready(self) -> None:
        """Wait until the initial watches are added."""
        await asyncio.shield(self._startup_task)

    async def flush_pending_events(self) -> None:
        """Notify the listeners of all queued events, without the debounce delay."""
        await self.wait_until_ready()
        if not self.is_closed:
            self._source.poll_events()
        if self._events or self._has_lost_events or self._flush_lock.locked():
            await run_shielded(self._flush_events())

    async def drain_events(self) -> bool:
        """Notify the listeners of every change made before this call. Return False if some may be unreported."""
        if not self._startup_task.done() or self.is_closed or not self._source.is_exact:
            return False
        await self._check_ignore_file()
        if not self._watch_set.is_root_unchanged():
            self._record_event(None, True)
        await self.flush_pending_events()
        return self.is_exact

    def is_watched(self, directory: bytes) -> bool:
        return directory in self._watch_set.directories

    async def close(self) -> None:
        self.is_closed = True
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        self._source.close()

    def _record_event(self, path: bytes | None, is_created_or_removed: bool) -> None:
        if path is None or len(self._events) > _MAX_PATHS:
            self._has_lost_events = True
        else:
            self._events[path] = is_created_or_removed or self._events.get(path, False)
        self._events_pending.set()

    async def _run_batch_loop(self) -> None:
        await self.wait_until_ready()
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(None if self.is_complete else _FALLBACK_INTERVAL_SECONDS):
                    await self._events_pending.wait()
            if self._events_pending.is_set():
                await asyncio.sleep(_DEBOUNCE_SECONDS)
            elif not self._watch_set.is_complete:
                self._notify_listeners(ChangeBatch(overflow=True))
            else:
                # The workspace root was deleted, and may have been recreated.
                self._has_lost_events = os.path.isdir(self._root)
            if await self._flush_events():
                await asyncio.sleep(_THROTTLE_SECONDS)

    async def _poll_ignore_file(self) -> None:
        while True:
            await asyncio.sleep(_IGNORE_FILE_POLL_SECONDS)
            await self._check_ignore_file()

    async def _check_ignore_file(self) -> None:
        async with self._ignore_file_lock:
            if self._watch_set.ignore_file and await self._watch_set.ignore_file.has_changed():
                self._record_event(None, True)

    async def _flush_events(self) -> bool:
        """Update the watches for the pending events, and return whether the listeners were notified."""
        async with self._flush_lock:
            self._events_pending.clear()
            events, has_lost_events, self._events, self._has_lost_events = (
                self._events,
                self._has_lost_events,
                {},
                False,
            )
            paths, rescan_paths, git_kinds = self._classify_events(events)
            if has_lost_events or b"" in rescan_paths:
                await self._watch_set.rebuild_watches()
                return self._notify_listeners(ChangeBatch(overflow=True))
            self._watch_set.unwatch_trees(rescan_paths)
            new_paths = {*rescan_paths, *await self._watch_set.watch_new_directories(rescan_paths)}
            tracker_paths = set(filter(_is_own_temporary_file, paths | new_paths))
            paths = (paths | new_paths) - tracker_paths
            was_notified = self._notify_listeners(ChangeBatch(paths, new_paths & paths, bool(git_kinds)))
            if "index" in git_kinds:
                tracker_paths.update(await self._watch_set.refresh_ignored_directories())
            for tracker in self.trackers if tracker_paths else ():
                tracker(ChangeBatch(tracker_paths))
            return was_notified

    def _classify_events(self, events: dict[bytes, bool]) -> tuple[set[bytes], set[bytes], set[GitStateKind]]:
        """Return the changed paths, the paths whose watches must be rebuilt, and the changed git state kinds."""
        paths, rescan_paths, git_kinds = set[bytes](), set[bytes](), set[GitStateKind]()
        watch_set = self._watch_set
        for absolute_path, is_created_or_removed in events.items():
            if kind_by_repository := dict(watch_set.classify_git_path(absolute_path)):
                git_kinds.update(kind_by_repository.values())
                # A nested repository's own status is part of the workspace's.
                paths.update(filter(None, kind_by_repository))
                rescan_paths.update(
                    directory for directory, kind in kind_by_repository.items() if kind == "ignores"
                )
                if is_created_or_removed and not any(
                    absolute_path in watch_set.git_paths[directory].files for directory in kind_by_repository
                ):
                    watch_set.watch_git((), [absolute_path])
            elif is_within(absolute_path, self._root):
                path = absolute_path[len(self._root) :].lstrip(b"/")
                directory, name = os.path.split(path)
                parent_directory, directory_name = os.path.split(directory)
                if (
                    directory_name == b".git"
                    and parent_directory in watch_set.directories
                    and parent_directory not in watch_set.git_paths
                ):
                    rescan_paths.add(parent_directory)
                elif path and directory not in watch_set.directories:
                    continue
                elif name == b".gitignore" or (
                    name == b".git" and (is_created_or_removed or directory not in watch_set.git_paths)
                ):
                    paths.add(directory if name == b".git" else path)
                    rescan_paths.add(directory)
                elif name != b".git":
                    paths.add(path)
                    if is_created_or_removed:
                        rescan_paths.add(path)
        return paths, rescan_paths, git_kinds

    def _notify_listeners(self, changes: ChangeBatch) -> bool:
        for listener in [*self.listeners, *self.trackers] if changes else ():
            listener(changes)
        return bool(changes)


def _open_event_source(on_event: EventCallback) -> EventSource:
    if sys.platform == "linux":
        from core.adapters.watching.inotify import InotifyEventSource

        return InotifyEventSource(on_event)
    from core.adapters.watching.recursive_source import RecursiveEventSource

    return RecursiveEventSource(on_event)


def _is_own_temporary_file(path: bytes) -> bool:
    return path.endswith(b".tmp") and fnmatch.fnmatchcase(os.path.basename(path), _TEMPORARY_FILE_PATTERN)
