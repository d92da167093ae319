"""Runs git on a temporary index that contains only selected paths.

The cost is proportional to those paths, not to the repository, and the user's index is never locked.
"""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from dataclasses import replace

from core.adapters.git.index import read_entries
from core.adapters.git.repository import GitRepository
from core.domain.git.index_file import serialize_index
from core.domain.states import Blob, IndexEntry

# Disables the features that git applies to any index that it reads or writes.
PLAIN_INDEX_CONFIG = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "hook.post-index-change.enabled": "false",
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
}


@contextlib.contextmanager
def create_scratch_directory() -> Iterator[bytes]:
    """Yield the real path of a temporary directory, and delete it on exit."""
    with tempfile.TemporaryDirectory(prefix="workbench-") as directory:
        yield os.path.realpath(os.fsencode(directory))


@contextlib.contextmanager
def use_private_index(
    repository: GitRepository, entries: Mapping[bytes, IndexEntry], directory: bytes | None = None
) -> Iterator[GitRepository]:
    """Yield `repository` with a temporary index of `entries`.

    If git will rewrite the index, pass a private `directory` to create it in.
    """
    with tempfile.NamedTemporaryFile(prefix=b"workbench-", dir=directory) as file:
        prefixed_entries = {repository.prefix + path: entry for path, entry in entries.items()}
        file.write(serialize_index(prefixed_entries, repository.object_format))
        file.flush()
        yield replace(
            repository,
            git=repository.git.with_overrides({"GIT_INDEX_FILE": os.fsdecode(file.name)}, PLAIN_INDEX_CONFIG),
        )


@contextlib.asynccontextmanager
async def check_out_to_scratch(
    repository: GitRepository, blobs: Mapping[bytes, Blob]
) -> AsyncIterator[bytes]:
    """Check out `blobs` into a temporary tree, and yield the workspace's directory in it.

    Line-ending conversion and smudge filters are applied.
    """
    with (
        create_scratch_directory() as directory,
        use_private_index(repository, _make_index_entries(blobs)) as private_repository,
    ):
        tree = directory + b"/"
        os.makedirs(tree + repository.prefix, exist_ok=True)
        if blobs:
            await private_repository.git.run("checkout-index", "--all", b"--prefix=" + tree)
        yield (tree + repository.prefix).rstrip(b"/")


async def store_files(
    repository: GitRepository, paths: Collection[bytes], old_blobs: Mapping[bytes, Blob]
) -> dict[bytes, Blob]:
    """Return the blobs that `git add` creates from `paths`. `old_blobs` affect modes and line endings."""
    if not paths:
        return {}
    with (
        create_scratch_directory() as directory,
        use_private_index(repository, _make_index_entries(old_blobs), directory) as private_repository,
    ):
        path_list = b"".join(repository.prefix + path + b"\0" for path in paths)
        await private_repository.git.run(
            "update-index", "-z", "--add", "--replace", "--stdin", stdin=path_list
        )
        return {
            path: Blob(*state[0][:2])
            for path, state in (await read_entries(private_repository, paths)).items()
            if state
        }


def _make_index_entries(blobs: Mapping[bytes, Blob]) -> dict[bytes, IndexEntry]:
    return {path: IndexEntry(*blob) for path, blob in blobs.items()}
