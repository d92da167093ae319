"""Generates patches for given pairs of old and new content.

They are generated from a private index, so the caller pairs renames, identically on every page.
"""

import functools
import math
import os
from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from core.adapters.git.private_index import PLAIN_INDEX_CONFIG, create_scratch_directory, use_private_index
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitRunner
from core.adapters.tasks import gather_all
from core.domain.git.patch import Patch, PatchSplitter
from core.domain.states import Blob, IndexEntry
from protocol.limits import MAX_DIFF_LINES, MAX_DIFF_TEXT_BYTES

_MAX_PROCESSES = min(os.cpu_count() or 1, 4)
# Below this count, starting another process costs more than it saves.
_MIN_FILES_PER_PROCESS = 24
DIFF_CONFIG = {
    "core.bigFileThreshold": "512m",
    "core.quotePath": "true",
    "core.safecrlf": "false",
    "diff.suppressBlankEmpty": "false",
}


class DiffOptions(NamedTuple):
    """The options of a diff."""

    ignore_whitespace: bool = False
    textconv: bool = False


class PatchSet(NamedTuple):
    """Patches by path. A path without a patch is unchanged.

    If `last_path` is set, the output was truncated and later paths were not compared.
    """

    by_path: dict[bytes, Patch]
    last_path: bytes | None = None


async def diff_work_tree(
    repository: GitRepository, old: Mapping[bytes, IndexEntry], options: DiffOptions
) -> PatchSet:
    """Compare blobs with the files at their paths in the work tree."""

    async def diff_partition(partition: Mapping[bytes, IndexEntry]) -> PatchSet:
        with use_private_index(repository, partition) as private_repository:
            return await _collect_patches(
                private_repository.git, repository.prefix, options, "diff-files", "--ita-invisible-in-index"
            )

    return await _diff_in_parallel(diff_partition, old)


async def diff_blobs(
    repository: GitRepository, pairs: Mapping[bytes, tuple[Blob | None, Blob | None]], options: DiffOptions
) -> PatchSet:
    """Compare blobs with blobs: the old ones as a tree in a scratch repository, the new ones as an index."""
    return await _diff_in_parallel(functools.partial(_diff_blob_partition, repository, options), pairs)


async def _diff_in_parallel[T](
    diff_partition: Callable[[Mapping[bytes, T]], Coroutine[Any, Any, PatchSet]], sides: Mapping[bytes, T]
) -> PatchSet:
    """Partition `sides` by path and run `diff_partition` on each concurrently, as git diff is single-threaded."""
    paths = sorted(sides)
    partition_size = max(math.ceil(len(paths) / _MAX_PROCESSES), _MIN_FILES_PER_PROCESS)
    partitions = (
        {path: sides[path] for path in paths[offset : offset + partition_size]}
        for offset in range(0, len(paths), partition_size)
    )
    patches: dict[bytes, Patch] = {}
    for by_path, last_path in await gather_all(map(diff_partition, partitions)):
        patches |= by_path
        if last_path:
            return PatchSet(patches, last_path)
    return PatchSet(patches)


async def _diff_blob_partition(
    repository: GitRepository, options: DiffOptions, pairs: Mapping[bytes, tuple[Blob | None, Blob | None]]
) -> PatchSet:
    old = {
        path: IndexEntry(get_comparable_mode(before, after.mode if after else None), before.oid)
        for path, (before, after) in pairs.items()
        if before
    }
    new = {path: IndexEntry(*after) for path, (_, after) in pairs.items() if after}
    with (
        create_scratch_directory() as directory,
        use_private_index(repository, old, directory) as before,
        use_private_index(repository, new) as after,
    ):
        scratch_path = Path(os.fsdecode(directory))
        tree = (
            await create_bare_repository(scratch_path, repository.object_format)
            .with_overrides({"GIT_INDEX_FILE": before.git.env["GIT_INDEX_FILE"]})
            .run_text("write-tree", "--missing-ok")
        )
        git = add_alternate(after.git, scratch_path / "objects")
        return await _collect_patches(git, repository.prefix, options, "diff-index", "--cached", tree, "--")


def get_comparable_mode(old: Blob, new_mode: int | None) -> int:
    """Return the mode to give the old entry so that git diffs the contents.

    If the file types differ, git emits a deletion and an addition instead.
    """
    return new_mode or old.mode


def create_bare_repository(directory: Path, object_format: str) -> GitRunner:
    """Create a minimal bare repository in `directory` (see gitrepository-layout(5)) and return its runner."""
    for name in ("objects", "refs"):
        (directory / name).mkdir(parents=True, exist_ok=True)
    (directory / "HEAD").write_text("ref: refs/heads/none\n")
    (directory / "config").write_text(
        f"[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = {object_format}\n"
    )
    return GitRunner(os.fsencode(directory), {"GIT_DIR": str(directory)}, PLAIN_INDEX_CONFIG)


def add_alternate(git: GitRunner, objects_directory: Path) -> GitRunner:
    """Return `git` with `objects_directory` as an alternate. The path is quoted, as it may contain a colon."""
    quoted = '"{}"'.format(str(objects_directory).replace("\\", "\\\\").replace('"', '\\"'))
    return git.with_overrides({"GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted})


async def _collect_patches(
    git: GitRunner, prefix: bytes, options: DiffOptions, command: str, *arguments: str
) -> PatchSet:
    """Run a diff `command` and split its output by path. Stop git once the output exceeds one page."""
    flags = [
        *("--patch", "--unified=3", "--no-renames", "--no-color"),
        # Abbreviating an oid requires an object lookup to keep it unique.
        "--full-index",
        *("--no-ext-diff", "--ignore-submodules=dirty", "--submodule=short"),
        "--textconv" if options.textconv else "--no-textconv",
        *(["--ignore-all-space"] if options.ignore_whitespace else []),
    ]
    splitter = PatchSplitter()
    patches: dict[bytes, Patch] = {}
    line_count = byte_count = 0
    async with git.with_overrides(config=DIFF_CONFIG).stream(command, *flags, *arguments) as chunks:
        async for chunk in chunks:
            for path, patch in splitter.feed(chunk):
                patches[path[len(prefix) :]] = patch
                line_count += patch.body.count(b"\n")
                byte_count += len(patch.body)
                if (
                    patch.too_large
                    or line_count > MAX_DIFF_LINES * 1.25
                    or byte_count > MAX_DIFF_TEXT_BYTES * 1.25
                ):
                    return PatchSet(patches, path[len(prefix) :])
    return PatchSet(patches | {path[len(prefix) :]: patch for path, patch in splitter.finish()})
