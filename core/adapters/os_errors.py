"""Translates operating system and SQLite errors into `WorkbenchError`."""

import contextlib
import errno
import os
import sqlite3
from collections.abc import Iterator

from core.adapters.store.corruption import is_corruption_error
from protocol.errors import ErrorCode, WorkbenchError
from protocol.paths import to_wire

CORRUPTION_REMEDY = "Start Workbench again: it will quarantine the file and recover its readable rows."
_DISK_FULL: tuple[ErrorCode, str] = ("CONFLICT", "Free some space, then try again.")
_PERMISSION_DENIED: tuple[ErrorCode, str] = ("PERMISSION_DENIED", "Check its owner and permissions.")
_CODE_AND_REMEDY_BY_ERRNO: dict[int | None, tuple[ErrorCode, str]] = {
    errno.ENOENT: ("FILE_NOT_FOUND", "Check the path."),
    errno.ENOTDIR: ("FILE_NOT_FOUND", "A component of the path is not a directory."),
    errno.EISDIR: ("INVALID_REQUEST", "Pass the path of a file."),
    errno.ELOOP: ("INVALID_REQUEST", "Its symlinks form a loop, or a component was replaced by a symlink."),
    errno.ENAMETOOLONG: ("INVALID_REQUEST", "Use a shorter name."),
    errno.EILSEQ: ("INVALID_REQUEST", "This file system does not accept that name."),
    errno.EACCES: _PERMISSION_DENIED,
    errno.EPERM: _PERMISSION_DENIED,
    errno.EROFS: _PERMISSION_DENIED,
    errno.EFBIG: ("FILE_TOO_LARGE", "The file exceeds the system's file size limit."),
    errno.ENOSPC: _DISK_FULL,
    errno.EDQUOT: _DISK_FULL,
}


def to_workbench_error(error: OSError | sqlite3.Error, path: bytes | None = None) -> WorkbenchError:
    """Return the `WorkbenchError` for `error`. Its message names `path`, or else `error.filename`."""
    if is_corruption_error(error):
        return WorkbenchError("CONFLICT", f"Workbench's database is damaged. {CORRUPTION_REMEDY}")
    if isinstance(error, sqlite3.Error):
        return WorkbenchError(
            "CONFLICT",
            f"Workbench's database failed: {error}. Check the free space, or run `workbench doctor`.",
            retryable=True,
        )
    code, remedy = _CODE_AND_REMEDY_BY_ERRNO.get(error.errno, ("CONFLICT", "Try again."))
    if path is None and isinstance(error.filename, str | bytes | os.PathLike):
        path = os.fsencode(error.filename)
    path_prefix = f"{to_wire(path)}: " if path else ""
    return WorkbenchError(
        code, f"{path_prefix}{error.strerror or error}. {remedy}", retryable=code == "CONFLICT"
    )


@contextlib.contextmanager
def translate_os_errors(path: bytes) -> Iterator[None]:
    """Re-raise an OSError from the block as a `WorkbenchError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise to_workbench_error(error, path) from error
