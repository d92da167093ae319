"""A digest of a workspace's content. Staging and committing do not change it, and an undo restores it."""

import asyncio
import contextlib
import hashlib
import heapq
import itertools
import os
import stat
from collections.abc import Iterable
from typing import NamedTuple

from core.adapters.files.confined_directory import ConfinedDirectory, compute_stat_revision
from core.adapters.files.path_queries import has_entry
from core.adapters.files.source_directory import ConfinedSourceDirectory
from core.adapters.git.index import read_index_chunks
from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.git.status import StatusPage, read_status
from core.adapters.tasks import gather_pair
from core.domain.paths import join_path
from core.domain.testing.source_directory import is_source_directory
from protocol.errors import WorkbenchError
from protocol.limits import MIB

# A larger file is identified by its stat, so an unchanged one may count as changed.
_MAX_HASHED_BYTES = MIB
_MAX_FILES_WITHOUT_GIT = 50_000


class HeadState(NamedTuple):
    """The commit at HEAD, and whether the workspace has no uncommitted changes."""

    commit: str | None = None
    is_clean: bool = False


async def compute_tree_state(root: bytes, *, trusted: bool, as_of_ns: int | None = None) -> str | None:
    """Return the digest of the files under `root`, or None if there are too many changes to compute it.

    If a file changed after `as_of_ns`, the digest matches no tree, so it can be computed while tests run.
    """
    return (await read_workspace_state(root, trusted=trusted, as_of_ns=as_of_ns))[0]


async def read_workspace_state(
    root: bytes, *, trusted: bool, as_of_ns: int | None
) -> tuple[str | None, HeadState]:
    """Return the result of `compute_tree_state`, and the `HeadState` from the same git status."""
    head_state = HeadState()
    with contextlib.suppress(WorkbenchError, OSError):
        try:
            repository = await open_repository(root, trusted=trusted)
        except WorkbenchError:
            return await asyncio.to_thread(_hash_plain_directory, root, as_of_ns), head_state
        status, index = await gather_pair(read_status(repository), read_index_chunks(repository))
        head_state = HeadState(status.branch.commit, is_clean=not status.records)
        return await _hash_checkout(repository, status, index, as_of_ns), head_state
    return None, head_state


async def compute_checkout_state(repository: GitRepository, status: StatusPage) -> str | None:
    """Return what `compute_tree_state` does, for a workspace whose `status` the caller has read."""
    return await _hash_checkout(repository, status, await read_index_chunks(repository), None)


async def _hash_checkout(
    repository: GitRepository, status: StatusPage, index: list[bytes], as_of_ns: int | None
) -> str | None:
    if status.next_path is not None:
        return None
    root = repository.workspace
    nested = {
        record.path: await compute_tree_state(
            join_path(root, record.path), trusted=repository.trusted, as_of_ns=as_of_ns
        )
        for record in status.records
        if record.nested and has_entry(os.path.join(root, record.path, b".git"))
    }
    changed = [
        path
        for record in status.records
        if record.working != " "
        for path in (record.path, record.original)
        if path
    ]
    return await asyncio.to_thread(_hash_working_tree, repository, index, changed, nested, as_of_ns)


def _hash_working_tree(
    repository: GitRepository,
    index: list[bytes],
    changed: list[bytes],
    nested: dict[bytes, str | None],
    as_of_ns: int | None,
) -> str:
    """Return the digest of `index` as it would be after `git add --all` of the `changed` paths."""
    with ConfinedDirectory(repository.workspace) as directory_root:
        on_disk = {
            repository.prefix + path: str(nested[path]).encode()
            if path in nested
            else _compute_index_entry(directory_root, path, repository.object_format, as_of_ns)
            for path in changed
        }
    lines = (line.partition(b"\t") for chunk in index for line in chunk.split(b"\0"))
    unchanged = ((path, entry) for entry, _, path in lines if path not in on_disk)
    return _hash_entries(
        heapq.merge(unchanged, sorted((path, entry) for path, entry in on_disk.items() if entry))
    )


def _compute_index_entry(
    directory_root: ConfinedDirectory, path: bytes, object_format: str, as_of_ns: int | None
) -> bytes | None:
    if not (info := directory_root.get_stat(path)) or stat.S_ISDIR(info.st_mode):
        return None
    if not _is_changed_after(info, as_of_ns) and info.st_size <= _MAX_HASHED_BYTES:
        with contextlib.suppress(OSError, WorkbenchError):
            return _format_index_entry(info, b"".join(directory_root.read_chunks(path)), object_format)
    return _format_stat_entry(info, as_of_ns)


def _hash_plain_directory(root: bytes, as_of_ns: int | None) -> str | None:
    with ConfinedDirectory(root) as directory_root:
        all_paths = (
            join_path(directory.path, os.fsencode(name))
            for directory in ConfinedSourceDirectory(directory_root, b"").walk_tree(is_source_directory)
            for name, is_directory in directory.names.items()
            if not is_directory
        )
        paths = sorted(itertools.islice(all_paths, _MAX_FILES_WITHOUT_GIT + 1))
        if len(paths) > _MAX_FILES_WITHOUT_GIT:
            return None
        return _hash_entries(
            (path, _format_stat_entry(info, as_of_ns))
            for path in paths
            if (info := directory_root.get_stat(path))
        )


def _format_index_entry(info: os.stat_result, content: bytes, object_format: str) -> bytes:
    mode = 0o120000 if stat.S_ISLNK(info.st_mode) else 0o100755 if info.st_mode & 0o100 else 0o100644
    blob = hashlib.new(object_format, b"blob %d\0%b" % (len(content), content))
    return b"%o %b 0" % (mode, blob.hexdigest().encode())


def _format_stat_entry(info: os.stat_result, as_of_ns: int | None) -> bytes:
    return b"changed meanwhile" if _is_changed_after(info, as_of_ns) else compute_stat_revision(info).encode()


def _is_changed_after(info: os.stat_result, as_of_ns: int | None) -> bool:
    return as_of_ns is not None and info.st_ctime_ns > as_of_ns


def _hash_entries(files: Iterable[tuple[bytes, bytes]]) -> str:
    digest, parts, separator = hashlib.sha256(), itertools.chain.from_iterable(files), b""
    while batch := list(itertools.islice(parts, 4096)):
        digest.update(separator + b"\0".join(batch))
        separator = b"\0"
    return digest.hexdigest()
