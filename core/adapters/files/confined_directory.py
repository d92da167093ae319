"""Confines file access to a directory: each path component is opened with `openat` and O_NOFOLLOW.

This prevents time-of-check to time-of-use races: if a component is replaced by a symlink after a check, the
next open fails instead of escaping the directory.
"""

import contextlib
import functools
import hashlib
import os
import stat
import struct
from collections.abc import Collection, Iterator
from types import TracebackType
from typing import BinaryIO, Self

from core.domain.paths import is_within, iter_parents, join_path
from core.domain.states import FileState
from protocol.errors import WorkbenchError
from protocol.limits import KIB, MAX_BACKUP_FILE_BYTES
from protocol.paths import to_wire

CHUNK_BYTES = 256 * KIB
READ_DIRECTORY_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_TRAVERSE_DIRECTORY_FLAGS = READ_DIRECTORY_FLAGS | getattr(os, "O_PATH", 0)
# Without O_NONBLOCK, opening a FIFO would wait for a writer.
_READ_FILE_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_STAT_REVISION = struct.Struct(">4Q")
_UINT64_MASK = 2**64 - 1
NOT_FOUND_ERRORS = (FileNotFoundError, NotADirectoryError)


class ConfinedDirectory:
    """An open directory, `root`. The methods take paths relative to it and cannot escape it."""

    def __init__(self, root: bytes) -> None:
        self.root = root
        _reject_parent_traversal(root)
        try:
            self._root_fd = _open_descendant(os.open(b"/", _TRAVERSE_DIRECTORY_FLAGS), root.split(b"/"))
        except NOT_FOUND_ERRORS:
            raise WorkbenchError(
                "WORKSPACE_OUT_OF_SCOPE" if os.path.exists(root) else "FILE_NOT_FOUND",
                f"The workspace {to_wire(root)} no longer exists, or its path now contains a symlink. "
                "Restore it, or add the project at its new path. For a worktree, `git/worktree/create` "
                "recreates it and `git/worktree/remove` unregisters it.",
                reason="workspace_missing",
                details={"workspacePath": to_wire(root)},
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        os.close(self._root_fd)

    def resolve_path(self, path: bytes) -> bytes:
        """Return `path` with its symlinks resolved. Raise WORKSPACE_OUT_OF_SCOPE if one leaves the root."""
        resolved_path = self.root
        for name in path.split(b"/") if path else ():
            resolved_path = os.path.join(resolved_path, name)
            if os.path.islink(resolved_path):
                resolved_path = os.path.realpath(resolved_path)
                if not is_within(resolved_path, self.root):
                    raise WorkbenchError(
                        "WORKSPACE_OUT_OF_SCOPE",
                        f"{to_wire(path)} leads out of the workspace through a symlink. "
                        "Add the symlink's target as a project.",
                    )
        return resolved_path[len(self.root) :].lstrip(b"/")

    @contextlib.contextmanager
    def open_directory(self, path: bytes) -> Iterator[int]:
        """Open the directory `path`, and yield a descriptor that supports `scandir` and `fsync`."""
        with self.open_parent(path or b".") as (parent_fd, name):
            descriptor = os.open(name, READ_DIRECTORY_FLAGS, dir_fd=parent_fd)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    @contextlib.contextmanager
    def open_parent(self, path: bytes) -> Iterator[tuple[int, bytes]]:
        """Open the parent directory of `path`, and yield its descriptor and the last component of `path`."""
        *directory_names, name = path.split(b"/")
        _reject_parent_traversal(path)
        descriptor = _open_descendant(os.dup(self._root_fd), directory_names)
        try:
            yield descriptor, name
        finally:
            os.close(descriptor)

    def open_file(self, path: bytes) -> BinaryIO:
        """Open the regular file `path` for unbuffered reading."""
        with self.open_parent(path) as (parent_fd, name):
            return open_regular_file(parent_fd, name, path)

    def get_stat(self, path: bytes) -> os.stat_result | None:
        """Return the `lstat` result of `path`, or None if it does not exist."""
        try:
            with self.open_parent(path) as (parent_fd, name):
                return os.lstat(name, dir_fd=parent_fd)
        except NOT_FOUND_ERRORS:
            return None

    def read_state(self, path: bytes) -> FileState | None:
        """Return the `FileState` of `path`, or None if it does not exist."""
        try:
            with self.open_parent(path) as (parent_fd, name):
                return read_file_state(parent_fd, name)
        except NOT_FOUND_ERRORS:
            return None

    def list_names(self, path: bytes) -> list[str]:
        """Return the names of the entries in the directory `path`."""
        with self.open_directory(path) as directory_fd:
            return os.listdir(directory_fd)

    def iter_files(self, path: bytes) -> Iterator[bytes]:
        """Yield `path`, or every non-directory below it if it is a directory. A `.git` counts as a file."""
        if (info := self.get_stat(path)) is None:
            return
        if not stat.S_ISDIR(info.st_mode) or os.path.basename(path) == b".git":
            yield path
            return
        with self.open_directory(path) as directory_fd, os.scandir(directory_fd) as entries:
            children = [
                (join_path(path, os.fsencode(entry.name)), entry.is_dir(follow_symlinks=False))
                for entry in entries
            ]
        for child_path, is_directory in children:
            yield from self.iter_files(child_path) if is_directory else [child_path]

    def get_stat_revisions(self, paths: Collection[bytes]) -> dict[bytes, list[str | None]]:
        """Return the stat revisions of each path and its ancestors, to detect a change to any of them."""

        @functools.cache
        def get_revision(path: bytes) -> str | None:
            info = self.get_stat(path)
            return compute_stat_revision(info) if info else None

        return {path: [get_revision(ancestor) for ancestor in (path, *iter_parents(path))] for path in paths}

    def find_changed_since(self, paths: Collection[bytes], since_ns: int) -> set[bytes]:
        """Return the `paths` whose own ctime, or that of an ancestor, is `since_ns` or later."""

        @functools.cache
        def has_changed(path: bytes) -> bool | None:
            try:
                return os.lstat(os.path.join(self.root, path)).st_ctime_ns >= since_ns
            except OSError:
                return None

        def is_affected(path: bytes) -> bool:
            change_flags = [has_changed(ancestor) for ancestor in (path, *iter_parents(path))]
            # If the first component is missing, only the root's ctime shows whether it existed since.
            return any(change_flags) or (change_flags[-1] is None and has_changed(b"") is not False)

        return set(filter(is_affected, paths))

    def read_chunks(self, path: bytes) -> Iterator[bytes]:
        """Yield the content of the file `path` in chunks, or the target if it is a symlink."""
        with self.open_parent(path) as (parent_fd, name):
            if stat.S_ISLNK(os.lstat(name, dir_fd=parent_fd).st_mode):
                yield os.readlink(name, dir_fd=parent_fd)
                return
            with open_regular_file(parent_fd, name, path) as file:
                while chunk := file.read(CHUNK_BYTES):
                    yield chunk


def _reject_parent_traversal(path: bytes) -> None:
    if b".." in path.split(b"/"):
        raise WorkbenchError("WORKSPACE_OUT_OF_SCOPE", f"{to_wire(path)} leads out of the workspace.")


def _open_descendant(descriptor: int, names: list[bytes]) -> int:
    """Open the descendant directory at the components `names`. Close `descriptor`, even on failure."""
    for name in filter(None, names):
        parent_fd = descriptor
        try:
            descriptor = os.open(name, _TRAVERSE_DIRECTORY_FLAGS, dir_fd=parent_fd)
        finally:
            os.close(parent_fd)
    return descriptor


def open_regular_file(parent_fd: int, name: bytes, path: bytes) -> BinaryIO:
    """Open `name` in `parent_fd`. Raise INVALID_REQUEST, naming `path`, unless it is a regular file."""
    descriptor = os.open(name, _READ_FILE_FLAGS, dir_fd=parent_fd)
    mode = os.fstat(descriptor).st_mode
    if not stat.S_ISREG(mode):
        os.close(descriptor)
        file_type = "a directory" if stat.S_ISDIR(mode) else "a pipe, socket or device"
        raise WorkbenchError("INVALID_REQUEST", f"{to_wire(path)} is {file_type}. Name a regular file.")
    return open(descriptor, "rb", buffering=0)


def compute_stat_revision(info: os.stat_result) -> str:
    """Return a token that changes whenever the file does: it includes ctime, which no program can set."""
    return _STAT_REVISION.pack(
        info.st_ino, info.st_size, info.st_mtime_ns & _UINT64_MASK, info.st_ctime_ns & _UINT64_MASK
    ).hex()


def read_file_state(parent_fd: int, name: bytes) -> FileState | None:
    """Return the `FileState` of `name` in `parent_fd`, or None if it does not exist.

    A special, unreadable or oversized file gets its stat revision in place of a SHA-256 digest.
    """
    try:
        info = os.lstat(name, dir_fd=parent_fd)
    except NOT_FOUND_ERRORS:
        return None
    permissions = stat.S_IMODE(info.st_mode)
    if stat.S_ISDIR(info.st_mode):
        return FileState("directory", permissions, 0, "")
    if stat.S_ISLNK(info.st_mode):
        target = os.readlink(name, dir_fd=parent_fd)
        return FileState("symlink", 0, len(target), hashlib.sha256(target).hexdigest())
    if not stat.S_ISREG(info.st_mode):
        return FileState("special", permissions, 0, compute_stat_revision(info))
    if info.st_size <= MAX_BACKUP_FILE_BYTES:
        with contextlib.suppress(PermissionError), open_regular_file(parent_fd, name, name) as file:
            digest = hashlib.sha256()
            while chunk := file.read(min(info.st_size + 1, CHUNK_BYTES)):
                digest.update(chunk)
            return FileState("file", permissions, info.st_size, digest.hexdigest())
    return FileState("file", permissions, info.st_size, compute_stat_revision(info))
