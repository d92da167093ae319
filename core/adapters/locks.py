"""Inter-process file locks (`flock`). The kernel releases them when a process exits, so none is stale."""

import asyncio
import contextlib
import errno
import fcntl
import hashlib
import os
import time
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import NamedTuple

_POLL_INTERVAL_SECONDS = 0.005
_REPORT_DELAY_SECONDS = 0.5
_HOLDER_RECORD_BYTES = 128


class LockHolder(NamedTuple):
    """Both fields are None if the holder wrote no record, as for background work or on a full disk."""

    process_id: int | None
    operation: str | None


class LockUser(NamedTuple):
    """The operation that takes a lock. `on_wait` gets the holder during a long wait, and None after it."""

    operation: str
    on_wait: Callable[[LockHolder | None], None]


class FileLocks:
    """Named locks, each backed by one file in `directory`."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(mode=0o700, exist_ok=True)
        self._directory = directory

    @contextlib.asynccontextmanager
    async def lock_exclusive(
        self, name: bytes, *, wait: bool = True, user: LockUser | None = None
    ) -> AsyncIterator[None]:
        """Hold the lock `name`. If it is held and `wait` is False, raise BlockingIOError.

        The lock file records `user`, so that a waiting process can report the holder.
        """
        with self._open_lock_file(name) as descriptor:
            if not _try_lock(descriptor, fcntl.LOCK_EX):
                if not wait:
                    raise BlockingIOError(errno.EAGAIN, "Another operation holds the lock")
                await _wait_for_lock(descriptor, user)
            try:
                if user:
                    _write_holder(descriptor, f"{os.getpid()} {user.operation}")
                yield
            finally:
                if user:
                    _write_holder(descriptor, "")

    @contextlib.contextmanager
    def lock_shared(self, name: bytes) -> Iterator[None]:
        """Hold a shared lock on `name`, which marks it as in use."""
        with self._open_lock_file(name) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            yield

    def is_locked(self, name: bytes) -> bool:
        """Return whether `name` is locked, in shared or exclusive mode."""
        with self._open_lock_file(name) as descriptor:
            return not _try_lock(descriptor, fcntl.LOCK_EX)

    def is_locked_exclusively(self, name: bytes) -> bool:
        """Return whether `name` is locked in exclusive mode. Concurrent callers do not disturb each other."""
        with self._open_lock_file(name) as descriptor:
            return not _try_lock(descriptor, fcntl.LOCK_SH)

    def delete_lock_file(self, name: bytes) -> None:
        """Delete the lock file of `name`, which must never be locked again."""
        self._get_lock_path(name).unlink(missing_ok=True)

    def _get_lock_path(self, name: bytes) -> Path:
        return self._directory / hashlib.sha256(name).hexdigest()[:32]

    @contextlib.contextmanager
    def _open_lock_file(self, name: bytes) -> Iterator[int]:
        descriptor = os.open(self._get_lock_path(name), os.O_RDWR | os.O_CREAT, 0o600)
        try:
            yield descriptor
        finally:
            os.close(descriptor)


async def _wait_for_lock(descriptor: int, user: LockUser | None) -> None:
    """Poll until the lock is acquired: a blocking `flock` could not be cancelled."""
    next_report_time = time.monotonic() + _REPORT_DELAY_SECONDS
    while not _try_lock(descriptor, fcntl.LOCK_EX):
        if user and time.monotonic() >= next_report_time:
            user.on_wait(_read_holder(descriptor))
            next_report_time = time.monotonic() + _REPORT_DELAY_SECONDS
        await asyncio.sleep(_POLL_INTERVAL_SECONDS)
    if user:
        user.on_wait(None)


def _write_holder(descriptor: int, record: str) -> None:
    with contextlib.suppress(OSError):
        os.pwrite(descriptor, record.encode().ljust(_HOLDER_RECORD_BYTES), 0)


def _read_holder(descriptor: int) -> LockHolder:
    match os.pread(descriptor, _HOLDER_RECORD_BYTES, 0).decode(errors="replace").split():
        case [process_id, operation] if process_id.isdecimal():
            return LockHolder(int(process_id), operation)
    return LockHolder(None, None)


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
