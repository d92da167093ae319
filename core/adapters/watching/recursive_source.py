"""The macOS `EventSource`, through watchfiles: FSEvents watches a tree with no cost per directory."""

import asyncio
import os
import threading

from watchfiles import Change
from watchfiles._rust_notify import RustNotify

from core.adapters.watching.source import EventCallback
from core.domain.paths import iter_parents

_STEP_MS = 25


class RecursiveEventSource:
    def __init__(self, on_event: EventCallback) -> None:
        self.is_exact = False
        self._on_event = on_event
        self._loop = asyncio.get_running_loop()
        self._directories: set[bytes] = set()
        self._stop_event_by_tree: dict[bytes, threading.Event] = {}

    def add_watch(self, directory: bytes, descriptor: int) -> None:
        self._directories.add(directory)
        if self._stop_event_by_tree.keys().isdisjoint([directory, *iter_parents(directory)]):
            # Unlike `watchfiles.watch`, this constructor starts the watch before it returns.
            notifier = RustNotify([os.fsdecode(directory)], False, False, 0, True, True)
            stop_event = self._stop_event_by_tree[directory] = threading.Event()
            threading.Thread(
                target=self._read_events, args=(directory, notifier, stop_event), daemon=True
            ).start()

    def remove_watch(self, directory: bytes) -> None:
        self._directories.discard(directory)

    def poll_events(self) -> None:
        """Do nothing: FSEvents cannot be polled synchronously."""

    def close(self) -> None:
        for stop_event in list(self._stop_event_by_tree.values()):
            stop_event.set()

    def _read_events(self, tree: bytes, notifier: RustNotify, stop_event: threading.Event) -> None:
        with notifier:
            while not stop_event.is_set():
                try:
                    changes = notifier.watch(_STEP_MS, _STEP_MS, 0, stop_event)
                except OSError, RuntimeError:
                    del self._stop_event_by_tree[tree]
                    self._loop.call_soon_threadsafe(self._on_event, None, True)
                    return
                if isinstance(changes, set) and not stop_event.is_set():
                    self._loop.call_soon_threadsafe(self._forward_changes, changes)

    def _forward_changes(self, changes: set[tuple[int, str]]) -> None:
        for change, name in changes:
            path = os.fsencode(name)
            if path in self._directories or os.path.dirname(path) in self._directories:
                self._on_event(path, change != Change.modified)
