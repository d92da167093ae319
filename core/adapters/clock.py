"""Timestamps and random ids."""

import os
import time

# An upper bound on how far a file's timestamp lags behind `time.time_ns()`.
CLOCK_TICK_NS = 10_000_000
_SECOND_NS = 10**9
# A file written twice within one tick of its file system's clock keeps its stat data.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2 * _SECOND_NS


def format_timestamp(seconds: float) -> str:
    """Format the Unix time `seconds` as ISO 8601 in UTC, with microseconds."""
    whole_seconds, fraction = divmod(seconds, 1)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(whole_seconds))}.{int(fraction * 1e6):06}Z"


def get_current_timestamp() -> str:
    return format_timestamp(time.time())


def generate_id(prefix: str) -> str:
    """Return `prefix`, an underscore and 96 random bits in hexadecimal."""
    return f"{prefix}_{os.urandom(12).hex()}"


def get_clock_tick_ns(timestamp_ns: int) -> int:
    """Return the resolution of the file system clock that gave `timestamp_ns`."""
    return _FINE_TICK_NS if timestamp_ns % _SECOND_NS else _COARSE_TICK_NS
