"""Records the files that Workbench itself put into a worktree, so that a clean can tell them from the user's.

A record maps a digest of each file's path to a digest of its inode, size, mode and modification time. The change
time is left out: pnpm and uv hard-link files from a shared store, so another worktree's install alters it.
"""

import contextlib
import hashlib
import os
import stat
import struct
from collections.abc import Iterator

from core.adapters.files.checkout_layout import walk_directories
from core.adapters.files.confined_directory import NOT_FOUND_ERRORS
from core.domain.paths import join_path

type FileDigests = dict[bytes, bytes]

_DIGEST_BYTES = 12
_ENTRY = struct.Struct(f"{_DIGEST_BYTES}s{_DIGEST_BYTES}s")


def iter_file_stats(root: bytes, directory: bytes = b"") -> Iterator[tuple[bytes, os.stat_result]]:
    """Yield the `root`-relative path and `lstat` result of each non-directory at or below `directory`."""
    top = os.path.join(root, directory)
    try:
        info = os.lstat(top)
    except NOT_FOUND_ERRORS:
        return
    if not stat.S_ISDIR(info.st_mode):
        yield directory, info
        return
    for parent, entries in walk_directories(top.rstrip(b"/"), enter_git=True):
        prefix = join_path(directory, parent) if parent else directory
        yield from (
            (join_path(prefix, name), info) for name, info in entries if not stat.S_ISDIR(info.st_mode)
        )


def compute_digests(path: bytes, info: os.stat_result) -> tuple[bytes, bytes]:
    """Return the key and value that a record holds for the file `path` in the state `info`."""
    state = b"%d %d %d %d" % (info.st_ino, info.st_size, info.st_mode, info.st_mtime_ns)
    return _hash_bytes(path), _hash_bytes(state)


def scan_digests(root: bytes, directory: bytes = b"") -> FileDigests:
    return dict(compute_digests(*entry) for entry in iter_file_stats(root, directory))


def read_record(record_path: bytes) -> FileDigests:
    """Return the stored record. A missing or truncated one is empty, so every file counts as the user's."""
    with contextlib.suppress(OSError, struct.error), open(record_path, "rb") as file:
        return dict(_ENTRY.iter_unpack(file.read()))
    return {}


def write_record(record_path: bytes, record: FileDigests) -> None:
    with open(record_path, "wb") as file:
        file.writelines(_ENTRY.pack(*entry) for entry in record.items())


def record_new_files(record_path: bytes, root: bytes, before: FileDigests) -> None:
    """Add the files written since the scan `before` to the record, except those that the user had made or edited."""
    record = read_record(record_path)
    record |= {
        key: state for key, state in scan_digests(root).items() if before.get(key) in (None, record.get(key))
    }
    write_record(record_path, record)


def _hash_bytes(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=_DIGEST_BYTES).digest()
