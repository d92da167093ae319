"""Reports the progress of a change to the client whose request it is."""

import asyncio
import time
from collections.abc import Callable
from contextvars import ContextVar

# Takes the completed count and the total count. It may be called from a worker thread.
type ProgressReporter = Callable[[int, int], None]

_MIN_TOTAL_COUNT = 1000
_INTERVAL_SECONDS = 0.2

# The reporter of the request that the current task serves.
progress_reporter = ContextVar[ProgressReporter]("progress_reporter", default=lambda completed, total: None)


def create_progress_reporter(send_progress: ProgressReporter) -> ProgressReporter:
    """Return a reporter that calls `send_progress` on the running loop, throttled, and only for a large change."""
    loop, next_time = asyncio.get_running_loop(), 0.0

    def report_progress(completed_count: int, total_count: int) -> None:
        nonlocal next_time
        if total_count >= _MIN_TOTAL_COUNT and (
            time.monotonic() >= next_time or completed_count == total_count
        ):
            next_time = time.monotonic() + _INTERVAL_SECONDS
            loop.call_soon_threadsafe(send_progress, completed_count, total_count)

    return report_progress
