"""Stores the files of a work tree as git objects, without changing its index or any ref."""

import os
from collections.abc import Collection

from core.adapters.git.private_index import create_scratch_directory, use_private_index
from core.adapters.git.repository import GitRepository


async def write_snapshot_tree(repository: GitRepository, changed_paths: Collection[bytes]) -> str:
    """Return the tree of HEAD with each of `changed_paths` as it is on disk."""
    with create_scratch_directory() as directory, use_private_index(repository, {}, directory) as private:
        await private.git.run("read-tree", "HEAD")
        # Deletions come first, so that a file can replace a directory, and the reverse.
        paths = sorted(changed_paths, key=lambda path: _is_file(os.path.join(repository.root, path)))
        await private.git.run(
            "update-index",
            *("-z", "--add", "--remove", "--replace", "--stdin"),
            stdin=b"".join(path + b"\0" for path in paths),
        )
        return await private.git.run_text("write-tree")


def _is_file(path: bytes) -> bool:
    return os.path.isfile(path) or os.path.islink(path)
