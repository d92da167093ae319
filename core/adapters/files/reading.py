"""Bounded reads of file content and directory entries."""

import contextlib
import os
import stat
import tempfile
from collections.abc import Awaitable, Callable, Hashable
from typing import NamedTuple

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.os_errors import translate_os_errors
from core.domain.paths import join_path

MAX_BOM_BYTES = 4


class FileRange(NamedTuple):
    """A byte range of a file. `prefix` is the start of the file, at least long enough to hold a BOM."""

    data: bytes
    prefix: bytes
    file_size: int


def read_range(descriptor: int, offset: int, max_bytes: int) -> FileRange:
    """Read up to `max_bytes` at `offset`, without moving the file position."""
    data = os.pread(descriptor, max_bytes, offset)
    prefix = os.pread(descriptor, MAX_BOM_BYTES, 0) if offset else data
    return FileRange(data, prefix, os.fstat(descriptor).st_size)


def read_file_range(root: bytes, path: bytes, offset: int, max_bytes: int) -> FileRange:
    """Read up to `max_bytes` at `offset` of the file `path`, following only symlinks that stay in `root`."""
    with (
        translate_os_errors(path),
        ConfinedDirectory(root) as directory,
        directory.open_file(directory.resolve_path(path)) as file,
    ):
        return read_range(file.fileno(), offset, max_bytes)


def read_with_permissions(directory: ConfinedDirectory, path: bytes, max_bytes: int) -> tuple[bytes, int]:
    """Return the first `max_bytes` of the file `path` and its permission bits, from one descriptor."""
    with directory.open_file(path) as file:
        return file.read(max_bytes), stat.S_IMODE(os.fstat(file.fileno()).st_mode)


def stat_entry(directory: ConfinedDirectory, path: bytes) -> os.stat_result:
    """Return the `lstat` result of `path`. Raise OSError if it does not exist."""
    with directory.open_parent(path) as (parent_fd, name):
        return os.lstat(name, dir_fd=parent_fd)


def has_entry(root: bytes, path: bytes) -> bool:
    """Return whether `path` exists under `root`. A dangling symlink exists."""
    return os.path.lexists(os.path.join(root, path))


def read_entry_sizes(directory: ConfinedDirectory, path: bytes) -> dict[bytes, int | None]:
    """Return the size of each direct child of `path`, or None for a directory. No symlink is followed."""
    with directory.open_directory(path) as descriptor, os.scandir(descriptor) as entries:
        return {
            join_path(path, os.fsencode(entry.name)): (
                None if entry.is_dir(follow_symlinks=False) else entry.stat(follow_symlinks=False).st_size
            )
            for entry in entries
        }


class TemporaryFileCache:
    """A single-entry cache that gives random access to streamed content, through a temporary file."""

    def __init__(self, exit_stack: contextlib.AsyncExitStack) -> None:
        self._descriptors: dict[Hashable, int] = {}
        self._open_files = exit_stack.enter_context(contextlib.ExitStack())

    async def get_descriptor(
        self, key: Hashable, copy_content: Callable[[Callable[[bytes], object]], Awaitable[None]]
    ) -> int:
        """Return a descriptor for the content of `key`, valid until the caller's next `await`.

        On a cache miss, `copy_content` is called with a function that appends a chunk to a new file.
        """
        if key not in self._descriptors:
            with contextlib.ExitStack() as cleanup:
                file = cleanup.enter_context(tempfile.TemporaryFile())
                await copy_content(file.write)
                file.flush()
                self._open_files.close()
                self._open_files.push(cleanup.pop_all())
                self._descriptors = {key: file.fileno()}
        return self._descriptors[key]
