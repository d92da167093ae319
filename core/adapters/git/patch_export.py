"""Builds a patch that `git apply` accepts.

Both sides become trees in a temporary object directory, and git diffs the trees. Content is stored as `git add`
would store it, because `git apply` converts a file in the same way before it matches the patch.
"""

import asyncio
import contextlib
import os
import stat
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from core.adapters.git.conversions import store_scratch_files
from core.adapters.git.index import read_entries
from core.adapters.git.objects import read_blob_sizes, read_blobs
from core.adapters.git.patches import DIFF_CONFIG, add_alternate, create_bare_repository
from core.adapters.git.private_index import create_scratch_directory, store_files, use_private_index
from core.adapters.git.repository import GitRepository
from core.adapters.git.scratch_tree import copy_files
from core.domain.git.changes import Change
from core.domain.paths import join_path
from core.domain.states import GITLINK_MODE, SYMLINK_MODE, Blob, IndexEntry

_CONVERSION_FAILED = "its clean filter or encoding conversion failed"


class PatchBuilder:
    """Collects the two sides of a patch. `omitted` has the reason for each path that it must leave out."""

    def __init__(self, repository: GitRepository) -> None:
        self._repository = repository
        self._old: dict[bytes, Blob] = {}
        self._new: dict[bytes, Blob] = {}
        self.omitted: dict[bytes, str] = {}

    async def add_changes(self, changes: Sequence[Change]) -> None:
        """Add `changes` whose blobs are in the repository, reading the work tree where it is the new side."""
        new: dict[bytes, Blob] = {}
        disk_changes = []
        for change in changes:
            record = change.record
            if change.on_disk and (record.working != " " or record.conflicted):
                disk_changes.append(change)
            elif blob := record.entry if change.on_disk else change.new:
                new[change.path] = blob
        new |= await self._store_work_tree_files(disk_changes)
        self._add_sides(changes, _get_old_blobs(changes), new)

    async def add_checkpoint_changes(self, source: GitRepository, changes: Sequence[Change]) -> None:
        """Add `changes` whose blobs are in `source` and hold unconverted file content."""
        old = await self._convert_blobs(source, _get_old_blobs(changes))
        new = await self._convert_blobs(source, {change.path: change.new for change in changes if change.new})
        self._add_sides(changes, old, new)

    async def write_patch(self, write: Callable[[bytes], object], *, binary: bool) -> None:
        """Pass the patch to `write` in chunks. Its paths are relative to the repository's root, as git's are."""
        trees = [await self._write_tree(side) for side in (self._old, self._new)]
        async with self._repository.git.with_overrides(config=DIFF_CONFIG).stream(
            "diff-tree",
            *("-r", "--patch", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv"),
            *("--ignore-submodules=none", "--submodule=short"),
            *(["--binary"] if binary else []),
            *trees,
        ) as chunks:
            async for chunk in chunks:
                write(chunk)

    def _add_sides(
        self, changes: Sequence[Change], old: Mapping[bytes, Blob], new: Mapping[bytes, Blob]
    ) -> None:
        for change in changes:
            old_path = change.original or change.path
            if change.path in self.omitted or old_path in self.omitted:
                continue
            if change.old:
                self._old[old_path] = old[old_path]
            if change.path in new:
                self._new[change.path] = new[change.path]

    async def _store_work_tree_files(self, changes: Sequence[Change]) -> dict[bytes, Blob]:
        """Return the blob of each of `changes` that exists in the work tree."""
        repository = self._repository
        indexed = {change.path: blob for change in changes if (blob := change.record.entry or change.old)}
        nested = {change.path: change.record.nested for change in changes}
        with create_scratch_directory() as tree:
            uncopied_paths = await asyncio.to_thread(copy_files, repository, nested.keys(), tree)
            submodule_paths = {path for path in uncopied_paths if nested[path] == "submodule"}
            for path in uncopied_paths - submodule_paths:
                self.omitted[path] = (
                    "it is a git repository of its own"
                    if nested[path]
                    else "it is unreadable, too large, or not a regular file"
                )
            directory = join_path(tree, repository.prefix.rstrip(b"/"))
            copied_paths = [path for path in nested if _is_copied_file(directory, path)]
            blobs = await self._store_scratch_files(directory, copied_paths, indexed)
        return blobs | await store_files(repository, submodule_paths, {})

    async def _convert_blobs(self, source: GitRepository, blobs: Mapping[bytes, Blob]) -> dict[bytes, Blob]:
        """Return the repository's equivalent of each of the unconverted `blobs` in `source`."""
        entries = await read_entries(self._repository, blobs.keys())
        indexed = {
            path: Blob(blobs[path].mode, state[0].oid)
            for path, state in entries.items()
            if state and state[0].mode != GITLINK_MODE
        }
        with create_scratch_directory() as tree:
            directory = join_path(tree, self._repository.prefix.rstrip(b"/"))
            await _write_blob_files(source, blobs, directory)
            return await self._store_scratch_files(directory, list(blobs), indexed)

    async def _store_scratch_files(
        self, directory: bytes, paths: Sequence[bytes], indexed: Mapping[bytes, Blob]
    ) -> dict[bytes, Blob]:
        for path, name in (await self._repository.find_skipped_filters(paths)).items():
            self.omitted[path] = f"its filter {name} does not run in an untrusted project"
        paths = [path for path in paths if path not in self.omitted]
        blobs = await store_scratch_files(
            self._repository, directory, paths, {path: indexed[path] for path in paths if path in indexed}
        )
        self.omitted |= {path: _CONVERSION_FAILED for path in paths if path not in blobs}
        return blobs

    async def _write_tree(self, blobs: Mapping[bytes, Blob]) -> str:
        entries = {path: IndexEntry(*blob) for path, blob in blobs.items()}
        with (
            create_scratch_directory() as directory,
            use_private_index(self._repository, entries, directory) as private_repository,
        ):
            return await private_repository.git.run_text("write-tree", "--missing-ok")


@contextlib.asynccontextmanager
async def open_patch_builder(repository: GitRepository | None) -> AsyncIterator[PatchBuilder]:
    """Yield a builder for `repository`, or for a plain directory if it is None. No object enters the repository."""
    with create_scratch_directory() as directory:
        if repository is None:
            git = create_bare_repository(Path(os.fsdecode(directory)), "sha1")
            yield PatchBuilder(GitRepository(git, directory, b"", directory, "sha1", False, frozenset()))
            return
        objects = await repository.git.run_text(
            "rev-parse", "--path-format=absolute", "--git-path", "objects"
        )
        git = add_alternate(repository.git, Path(objects)).with_overrides(
            {"GIT_OBJECT_DIRECTORY": os.fsdecode(directory)}
        )
        yield PatchBuilder(replace(repository, git=git))


def _get_old_blobs(changes: Sequence[Change]) -> dict[bytes, Blob]:
    return {change.original or change.path: change.old for change in changes if change.old}


def _is_copied_file(directory: bytes, path: bytes) -> bool:
    """Return whether `path` is a file or symlink in `directory`, and none of its parents is a symlink."""
    file_path = join_path(directory, path)
    parent = os.path.dirname(file_path)
    return os.path.realpath(parent) == parent and (os.path.islink(file_path) or os.path.isfile(file_path))


async def _write_blob_files(source: GitRepository, blobs: Mapping[bytes, Blob], directory: bytes) -> None:
    """Write each of `blobs` to its path in `directory`, without any conversion."""
    paths_by_oid: dict[str, list[bytes]] = {}
    for path, blob in blobs.items():
        paths_by_oid.setdefault(blob.oid, []).append(path)
        os.makedirs(os.path.dirname(join_path(directory, path)), exist_ok=True)
    content = bytearray()
    async for oid, chunk in read_blobs(source, await read_blob_sizes(source, paths_by_oid)):
        content += chunk
        if not chunk:
            for path in paths_by_oid[oid]:
                await asyncio.to_thread(_write_file, join_path(directory, path), blobs[path].mode, content)
            content = bytearray()


def _write_file(file_path: bytes, mode: int, content: bytearray) -> None:
    if mode == SYMLINK_MODE:
        os.symlink(bytes(content), file_path)
        return
    with open(file_path, "xb") as file:
        file.write(content)
    os.chmod(file_path, 0o755 if mode & stat.S_IXUSR else 0o644)
