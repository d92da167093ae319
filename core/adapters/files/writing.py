"""Atomic file writes: after a crash, a path has either its old state or its new one."""

import contextlib
import errno
import fnmatch
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from core.adapters.files.confined_directory import (
    NOT_FOUND_ERRORS,
    READ_DIRECTORY_FLAGS,
    ConfinedDirectory,
    open_regular_file,
    read_file_state,
)
from core.adapters.files.metadata import apply_metadata, copy_macos_attributes, read_metadata
from core.adapters.os_errors import translate_os_errors
from core.domain.paths import iter_parents
from core.domain.states import FileState, Metadata, has_same_content
from protocol.errors import WorkbenchError, make_file_changed_error
from protocol.paths import to_wire

# Reading the umask means setting it, so it is read once, before any worker thread creates files.
UMASK = os.umask(0o077)
os.umask(UMASK)
NEW_DIRECTORY_PERMISSIONS = 0o777 & ~UMASK
# From this many files on, one `syncfs` is faster than an `fsync` for each. Only Linux has it.
_MIN_SYNCFS_FILES = 32


class FileEdit(NamedTuple):
    """A change to one path. `before` is the state that the caller saw; `content` yields the bytes of `after`."""

    path: bytes
    before: FileState | None
    after: FileState | None
    content: Callable[[], Iterable[bytes]] = tuple
    metadata: Metadata | None = None


def make_temporary_name(change_id: str, suffix: str = "") -> bytes:
    return f".workbench-{change_id}{suffix}.tmp".encode()


def apply_edit(confined_root: ConfinedDirectory, edit: FileEdit, change_id: str) -> None:
    """Change the path of `edit` from its state `before` to `after`, where None means absent.

    Raise FILE_CHANGED if a file no longer matches `before`. A directory is created only where nothing exists, and
    removed only if it is empty. `change_id` names the temporary file.
    """
    if edit.after and edit.after.has_content:
        list(replace_files(confined_root, [edit], change_id))
        return
    with translate_os_errors(edit.path), confined_root.open_parent(edit.path) as (directory_fd, name):
        if edit.after is None:
            _remove_entry(directory_fd, name, edit.path, edit.before)
        else:
            with contextlib.suppress(FileExistsError):
                _make_directory(directory_fd, name, edit.after.permissions | 0o700, edit.metadata)


def replace_files(
    confined_root: ConfinedDirectory, edits: Sequence[FileEdit], change_id: str
) -> Iterator[FileEdit]:
    """Write and sync a temporary file for each of `edits`. Then rename each over its path, and yield its edit.

    Raise FILE_CHANGED at a path that no longer matches `before`.
    """
    temporary_names = [make_temporary_name(change_id, f"-{index}") for index in range(len(edits))]
    syncs_each_file = sys.platform != "linux" or len(edits) < _MIN_SYNCFS_FILES
    try:
        paths_by_device = {}
        for edit, temporary_name in zip(edits, temporary_names, strict=True):
            with translate_os_errors(edit.path), confined_root.open_parent(edit.path) as (directory_fd, name):
                _write_temporary_file(directory_fd, name, edit, temporary_name, sync=syncs_each_file)
                paths_by_device[os.fstat(directory_fd).st_dev] = edit.path
        for path in () if syncs_each_file else paths_by_device.values():
            with (
                translate_os_errors(path),
                confined_root.open_directory(os.path.dirname(path)) as directory_fd,
            ):
                _sync_file_system(directory_fd)
        for edit, temporary_name in zip(edits, temporary_names, strict=True):
            with translate_os_errors(edit.path), confined_root.open_parent(edit.path) as (directory_fd, name):
                _require_unchanged(directory_fd, name, edit.path, edit.before)
                os.replace(temporary_name, name, src_dir_fd=directory_fd, dst_dir_fd=directory_fd)
            yield edit
    except BaseException:
        for edit, temporary_name in zip(edits, temporary_names, strict=True):
            with (
                contextlib.suppress(OSError, WorkbenchError),
                confined_root.open_parent(edit.path) as (directory_fd, _),
            ):
                os.unlink(temporary_name, dir_fd=directory_fd)
        raise


def remove_empty_parents(root_directory: ConfinedDirectory, paths: Iterable[bytes]) -> None:
    """Remove each ancestor directory of `paths` that is empty, as a checkout does."""
    for directory in sorted({parent for path in paths for parent in iter_parents(path)}, reverse=True):
        with (
            contextlib.suppress(OSError, WorkbenchError),
            root_directory.open_parent(directory) as (parent_fd, name),
        ):
            os.rmdir(name, dir_fd=parent_fd)


def sync_parent_directories(confined_root: ConfinedDirectory, paths: Iterable[bytes]) -> None:
    """Make the directory entries of `paths` durable, with one `fsync` for each existing parent."""
    for path in {os.path.dirname(path) for path in paths}:
        with contextlib.suppress(*NOT_FOUND_ERRORS), confined_root.open_directory(path) as directory_fd:
            os.fsync(directory_fd)


def remove_temporary_files(confined_root: ConfinedDirectory, directory: bytes, change_id: str) -> None:
    with contextlib.suppress(OSError), confined_root.open_directory(directory) as directory_fd:
        pattern = os.fsdecode(make_temporary_name(change_id, "*"))
        for name in fnmatch.filter(os.listdir(directory_fd), pattern):
            os.unlink(name, dir_fd=directory_fd)


def require_writable(confined_root: ConfinedDirectory, path: bytes) -> None:
    """Raise PermissionError if `path` is read-only, although a rename over it would succeed."""
    with confined_root.open_parent(path) as (parent_fd, name):
        if not os.access(name, os.W_OK, dir_fd=parent_fd):
            raise PermissionError(errno.EACCES, "The file is read-only")


def _make_directory(parent_fd: int, name: bytes, permissions: int, metadata: Metadata | None) -> None:
    """Create a directory. With default permissions it keeps inherited bits, such as set-group-ID."""
    os.mkdir(name, permissions, dir_fd=parent_fd)
    if metadata or permissions != NEW_DIRECTORY_PERMISSIONS:
        descriptor = os.open(name, READ_DIRECTORY_FLAGS, dir_fd=parent_fd)
        try:
            if metadata:
                apply_metadata(descriptor, metadata)
            os.fchmod(descriptor, permissions)
        finally:
            os.close(descriptor)


def _remove_entry(directory_fd: int, name: bytes, path: bytes, before: FileState | None) -> None:
    if before and before.kind == "directory":
        try:
            os.rmdir(name, dir_fd=directory_fd)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
    else:
        _require_unchanged(directory_fd, name, path, before)
        os.unlink(name, dir_fd=directory_fd)


def _write_temporary_file(
    directory_fd: int, name: bytes, edit: FileEdit, temporary_name: bytes, *, sync: bool
) -> None:
    """Create `temporary_name` with the content and metadata that `edit` gives to `name`."""
    assert edit.after
    if edit.after.kind == "symlink":
        os.symlink(b"".join(edit.content()), temporary_name, dir_fd=directory_fd)
        return
    descriptor = os.open(temporary_name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=directory_fd)
    with open(descriptor, "wb") as file:
        file.writelines(edit.content())
        file.flush()
        if edit.before and edit.before.kind == "file":
            _inherit_metadata(directory_fd, name, edit.path, descriptor)
        elif edit.metadata:
            apply_metadata(descriptor, edit.metadata)
        os.fchmod(descriptor, edit.after.permissions)
        if sync:
            os.fsync(descriptor)


def _sync_file_system(descriptor: int) -> None:
    """Sync every file on the file system of `descriptor`, with the guarantees of `fsync`."""
    import ctypes

    if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _inherit_metadata(directory_fd: int, name: bytes, path: bytes, replacement_fd: int) -> None:
    """Copy the owner and extended attributes of `name` to `replacement_fd`, or raise PERMISSION_DENIED."""
    original_stat = os.lstat(name, dir_fd=directory_fd)
    if not stat.S_ISREG(original_stat.st_mode):
        return
    metadata = Metadata(original_stat.st_uid, original_stat.st_gid, {})
    with contextlib.suppress(OSError), open_regular_file(directory_fd, name, path) as original:
        metadata = read_metadata(original.fileno())
        copy_macos_attributes(original.fileno(), replacement_fd)
    if not apply_metadata(replacement_fd, metadata):
        raise WorkbenchError(
            "PERMISSION_DENIED",
            f"{to_wire(path)} has another owner or group, which saving it would change. "
            "Change its owner first, or save it as that user.",
        )


def _require_unchanged(directory_fd: int, name: bytes, path: bytes, expected: FileState | None) -> None:
    actual = read_file_state(directory_fd, name)
    if not has_same_content(actual, expected):
        raise make_file_changed_error(to_wire(path), expected and expected.digest, actual and actual.digest)
