"""Atomic renames that never overwrite the target."""

import errno
import os
import sys

from core.adapters.files.confined_directory import NOT_FOUND_ERRORS, ConfinedDirectory
from protocol.errors import WorkbenchError

# renameatx_np with RENAME_EXCL, or renameat2 with RENAME_NOREPLACE. Python wraps neither.
_LIBC_FUNCTION_NAME, _NO_REPLACE_FLAG = ("renameatx_np", 4) if sys.platform == "darwin" else ("renameat2", 1)
_UNSUPPORTED_ERRNOS = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def rename_without_overwrite(confined_root: ConfinedDirectory, source: bytes, target: bytes) -> None:
    """Rename `source` to `target` and sync both parents. Raise FileExistsError if `target` exists."""
    (source_directory, source_name), (target_directory, target_name) = (
        os.path.split(source),
        os.path.split(target),
    )
    with (
        confined_root.open_directory(source_directory) as source_fd,
        confined_root.open_directory(target_directory) as target_fd,
    ):
        if is_equivalent_name(confined_root, source, target) or not _try_exclusive_rename(
            source_fd, source_name, target_fd, target_name
        ):
            if confined_root.get_stat(target) and not is_equivalent_name(confined_root, source, target):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
            os.rename(source_name, target_name, src_dir_fd=source_fd, dst_dir_fd=target_fd)
        os.fsync(target_fd)
        if source_directory != target_directory:
            os.fsync(source_fd)


def is_equivalent_name(confined_root: ConfinedDirectory, source: bytes, target: bytes) -> bool:
    """Return whether `target` is `source` itself under another letter case or Unicode normalization."""
    source_stat, target_stat = confined_root.get_stat(source), confined_root.get_stat(target)
    return bool(
        source_stat and target_stat and os.path.samestat(source_stat, target_stat)
    ) and not has_exact_name(confined_root, target)


def has_exact_name(confined_root: ConfinedDirectory, path: bytes) -> bool:
    """Return whether the parent directory lists the last component of `path` byte for byte."""
    directory, name = os.path.split(path)
    try:
        with confined_root.open_directory(directory) as descriptor:
            return os.fsdecode(name) in os.listdir(descriptor)
    except NOT_FOUND_ERRORS:
        return False


def _try_exclusive_rename(source_fd: int, source_name: bytes, target_fd: int, target_name: bytes) -> bool:
    """Rename with the no-replace flag. Return False if the system does not support it, as on NFS."""
    import ctypes

    libc_rename = getattr(ctypes.CDLL(None, use_errno=True), _LIBC_FUNCTION_NAME, None)
    if libc_rename is None:
        return False
    if libc_rename(source_fd, source_name, target_fd, target_name, _NO_REPLACE_FLAG) == 0:
        return True
    if (error_number := ctypes.get_errno()) in _UNSUPPORTED_ERRNOS:
        return False
    if error_number == errno.EXDEV:
        raise WorkbenchError("NOT_SUPPORTED", "That move would cross file systems. Use `mv` in a terminal.")
    raise OSError(error_number, os.strerror(error_number))
