"""Traverses a directory in listing order, skipping `.git` and following no symlink."""

import bisect
import itertools
import os
import sys
from collections.abc import Generator, Iterator, Sequence

from core.adapters.files.confined_directory import READ_DIRECTORY_FLAGS

_ENCODING = sys.getfilesystemencoding()
# Directories first, then by case-folded name, then by exact name.
type SortKey = tuple[bool, str, str]


def make_sort_key(name: str, is_directory: bool) -> SortKey:
    return not is_directory, name.casefold(), name


def walk_directory(
    directory_fd: int, path: bytes, depth: int, after: Sequence[SortKey] = ()
) -> Generator[tuple[bytes, os.stat_result]]:
    """Yield the path and `lstat` result of each entry, in depth-first pre-order, up to `depth` levels.

    `path` is the path of `directory_fd`. `after` is a pagination cursor: the sort key of each component from
    this directory down to the last entry already listed.
    """
    prefix = path + b"/" if path else b""
    for is_directory, decoded_name in _iter_sorted_entries(directory_fd, after[0] if after else None):
        if decoded_name == ".git":
            continue
        name = decoded_name.encode(_ENCODING, "surrogateescape")
        is_cursor_entry = after and make_sort_key(decoded_name, is_directory) == after[0]
        try:
            if not is_cursor_entry:
                yield prefix + name, os.lstat(name, dir_fd=directory_fd)
            if is_directory and depth > 1:
                child_fd = os.open(name, READ_DIRECTORY_FLAGS, dir_fd=directory_fd)
                try:
                    yield from walk_directory(
                        child_fd, prefix + name, depth - 1, after[1:] if is_cursor_entry else ()
                    )
                finally:
                    os.close(child_fd)
        except OSError:
            # Skip an entry that was deleted or cannot be opened, and list the rest.
            continue


def _iter_sorted_entries(directory_fd: int, start: SortKey | None) -> Iterator[tuple[bool, str]]:
    """Yield (is_directory, name) in `SortKey` order, from the key `start`, in O(n log n).

    Two stable sorts replace one by `make_sort_key`, which would take longer than reading the directory. Files
    are sorted only if the iteration reaches them.
    """
    names: dict[bool, list[str]] = {True: [], False: []}
    with os.scandir(directory_fd) as entries:
        for entry in entries:
            names[entry.is_dir(follow_symlinks=False)].append(entry.name)
    for is_directory, group in names.items():
        group.sort()
        group.sort(key=str.casefold)
        start_index = (
            bisect.bisect_left(group, start, key=lambda name: make_sort_key(name, is_directory))
            if start
            else 0
        )
        yield from zip(itertools.repeat(is_directory), group[start_index:])
