"""The interface between the watcher and the operating system's file events."""

from collections.abc import Callable
from typing import Protocol

# Takes an absolute path, and whether it was created or removed. A path of None means that events were lost.
type EventCallback = Callable[[bytes | None, bool], None]


class EventSource(Protocol):
    """Reports events for the watched directories and their direct entries."""

    # Whether every change in a watched directory has been reported once `poll_events` returns.
    is_exact: bool

    def add_watch(self, directory: bytes, descriptor: int) -> None:
        """Watch `directory`, open as `descriptor`. Thread-safe. Raise OSError (ENOSPC) at the watch limit."""

    def remove_watch(self, directory: bytes) -> None: ...

    def poll_events(self) -> None:
        """Deliver the queued events immediately."""

    def close(self) -> None: ...
