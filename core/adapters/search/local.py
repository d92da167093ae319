"""Reads a local project's working tree, without ignored files and without following symlinks."""

import asyncio
import contextlib
import itertools
import os
import tempfile
import threading
from collections.abc import Iterator

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.repository import open_repository
from core.domain.paths import join_path
from core.domain.search.faults import ProviderFault
from core.domain.search.gate import get_readable_kind
from core.domain.search.snapshot import MAX_PATHS, Snapshot, sort_by_read_priority
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire
from protocol.search import SearchSpec


@contextlib.contextmanager
def create_empty_directory() -> Iterator[bytes]:
    """Create a private temporary directory, and delete it with its contents on exit."""
    with tempfile.TemporaryDirectory(prefix="workbench-search-", ignore_cleanup_errors=True) as directory:
        yield os.fsencode(os.path.realpath(directory))


async def read_directory(root: bytes, spec: SearchSpec) -> Snapshot:
    cancelled = threading.Event()
    try:
        return await asyncio.to_thread(_read_files, root, await _list_git_files(root), spec, cancelled)
    except (WorkbenchError, OSError) as error:
        return Snapshot(fault=ProviderFault("not_found", str(error)))
    finally:
        cancelled.set()


async def _list_git_files(root: bytes) -> list[bytes]:
    """List the tracked and unignored files under `root`. The list is empty outside a repository."""
    paths: list[bytes] = []
    with contextlib.suppress(WorkbenchError):
        repository = await open_repository(root, trusted=False)
        options = ("-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
        async with repository.git.stream_fields(
            "ls-files", *options, *repository.build_pathspecs()
        ) as batches:
            async for fields in batches:
                paths += [field[len(repository.prefix) :] for field in fields if not field.endswith(b"/")]
                if len(paths) > MAX_PATHS:
                    break
    return paths


def _walk_directory(root: bytes) -> Iterator[bytes]:
    for directory, subdirectories, names in os.walk(root):
        relative_directory = directory[len(root) :].lstrip(b"/")
        # A directory in which not even a README would be read holds other people's code.
        subdirectories[:] = sorted(
            name
            for name in subdirectories
            if get_readable_kind(to_wire(join_path(relative_directory, name)) + "/README.md", 1)
        )
        yield from (join_path(relative_directory, name) for name in sorted(names))


def _read_files(root: bytes, listed: list[bytes], spec: SearchSpec, cancelled: threading.Event) -> Snapshot:
    snapshot = Snapshot()
    with ConfinedDirectory(root) as directory_handle:
        found = itertools.islice(listed or _walk_directory(root), MAX_PATHS + 1)
        try:
            for path, _ in sort_by_read_priority([(to_wire(name), 1) for name in found], spec):
                if cancelled.is_set():
                    break
                # Deleted files, links and pipes are skipped.
                with (
                    contextlib.suppress(OSError, WorkbenchError),
                    directory_handle.open_file(from_wire(path)) as file,
                ):
                    if snapshot.register_file(path, size := os.fstat(file.fileno()).st_size):
                        snapshot.texts[path] = file.read(size)
        except ProviderFault as fault:
            snapshot.fault = fault
    return snapshot
