"""Output buffering, signal handling and process setup, shared by the stdio and browser transports."""

import abc
import asyncio
import resource
import signal
from collections.abc import Callable

from protocol.limits import KIB

# How long a stopping server waits for its client to read the remaining responses.
SHUTDOWN_FLUSH_TIMEOUT_SECONDS = 1
_LOW_WATER_BYTES = 64 * KIB
_MIN_DESCRIPTOR_LIMIT = 1024


class OutputBuffer(abc.ABC):
    """A transport's buffer of outgoing messages. Subclasses set `backlog_reduced` after writing."""

    def __init__(self) -> None:
        self.backlog_reduced = asyncio.Event()

    @property
    @abc.abstractmethod
    def backlog(self) -> int:
        """Return the number of bytes not yet written to the client."""

    @abc.abstractmethod
    def send(self, message: bytes) -> None:
        """Queue `message` without blocking. Drop it if the client has disconnected."""

    async def wait_until_drained(self, max_backlog_bytes: int = _LOW_WATER_BYTES) -> None:
        """Wait until the backlog is at most `max_backlog_bytes`."""
        while self.backlog > max_backlog_bytes:
            self.backlog_reduced.clear()
            await self.backlog_reduced.wait()


def raise_file_descriptor_limit() -> None:
    """Raise the soft limit on open file descriptors to `_MIN_DESCRIPTOR_LIMIT`, if the hard limit allows it."""
    # The macOS default is 256, which terminals alone can exhaust.
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft_limit < _MIN_DESCRIPTOR_LIMIT <= hard_limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (_MIN_DESCRIPTOR_LIMIT, hard_limit))


def handle_signals(handler: Callable[[], object], *signal_numbers: signal.Signals) -> None:
    """Call `handler` on each of `signal_numbers`. SIGHUP stays ignored if it is, as under `nohup`."""
    for signal_number in signal_numbers:
        if signal_number != signal.SIGHUP or signal.getsignal(signal_number) is not signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(signal_number, handler)


def create_stop_event() -> asyncio.Event:
    """Return an event that is set on SIGTERM, SIGHUP or SIGINT."""
    stop_event = asyncio.Event()
    handle_signals(stop_event.set, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
    return stop_event
