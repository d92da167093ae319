"""Runs git on contents that are in no repository, through a temporary one."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from pathlib import Path

from core.adapters.git.patches import DiffOptions, create_bare_repository, diff_blobs
from core.adapters.git.private_index import create_scratch_directory, use_private_index
from core.adapters.git.repository import GitRepository
from core.domain.git.patch import Patch
from core.domain.states import Blob, IndexEntry

_OBJECT_FORMAT = "sha256"
_FILE_MODE = 0o100644
_BOOLEAN_VALUES = {b"set": True, b"true": True, b"unset": False, b"false": False}


@contextlib.asynccontextmanager
async def _store_contents(contents: Sequence[bytes]) -> AsyncIterator[tuple[GitRepository, list[Blob]]]:
    """Yield a temporary bare repository, and a blob in it for each of `contents`."""
    with create_scratch_directory() as root:
        directory = Path(os.fsdecode(root))
        git = create_bare_repository(directory, _OBJECT_FORMAT)

        def write_files() -> None:
            for index, content in enumerate(contents):
                (directory / str(index)).write_bytes(content)

        await asyncio.to_thread(write_files)
        names = "".join(f"{index}\n" for index in range(len(contents))).encode()
        oids = await git.run_text("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names)
        repository = GitRepository(git, root, b"", root, _OBJECT_FORMAT, True, frozenset())
        yield repository, [Blob(_FILE_MODE, oid) for oid in oids.split()]


async def diff_contents(
    pairs: Mapping[bytes, tuple[bytes, bytes]], options: DiffOptions
) -> dict[bytes, Patch]:
    """Return the patch from the old to the new content of each path in `pairs`."""
    patches = dict.fromkeys(pairs, Patch())
    if not pairs:
        return patches
    async with _store_contents([content for pair in pairs.values() for content in pair]) as (
        repository,
        blobs,
    ):
        remaining = dict(zip(pairs, zip(blobs[::2], blobs[1::2], strict=True), strict=True))
        while remaining:
            by_path, last_path = await diff_blobs(repository, remaining, options)
            patches |= by_path
            remaining = {path: pair for path, pair in remaining.items() if last_path and path > last_path}
    return patches


async def read_boolean_attribute(
    attribute_files: Mapping[bytes, bytes], name: str, paths: Collection[bytes]
) -> dict[bytes, bool]:
    """Return the attribute `name` of each of `paths` for which it is true or false.

    `attribute_files` has the content of each .gitattributes by path. No other source of attributes applies.
    """
    if not any(name.encode() in content for content in attribute_files.values()):
        return {}
    fields: list[bytes] = []
    async with _store_contents(list(attribute_files.values())) as (repository, blobs):
        entries = {path: IndexEntry(*blob) for path, blob in zip(attribute_files, blobs, strict=True)}
        with use_private_index(repository, entries) as private_repository:
            git = private_repository.git.with_overrides(config={"core.attributesFile": os.devnull})
            path_list = b"".join(path + b"\0" for path in paths)
            async with git.stream_fields(
                "check-attr", "--cached", "-z", "--stdin", name, stdin=path_list
            ) as batches:
                async for batch in batches:
                    fields += batch
    values = zip(fields[0::3], fields[2::3], strict=True)
    return {path: _BOOLEAN_VALUES[value] for path, value in values if value in _BOOLEAN_VALUES}
