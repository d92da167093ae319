"""Runs git on an excerpt of the index. With the real one, even a command on one path reads every entry."""

import asyncio
import contextlib
import mmap
import os
import struct
from collections.abc import AsyncIterator, Collection
from dataclasses import replace
from pathlib import Path

from core.adapters.files.confined_directory import compute_stat_revision
from core.adapters.git.config import read_config_files
from core.adapters.git.private_index import PLAIN_INDEX_CONFIG, create_scratch_directory
from core.adapters.git.repository import GitRepository
from core.domain.git.index_file import IndexLayout
from core.domain.paths import RULE_FILE_NAMES, iter_parents, join_path

# In a sparse checkout, git ignores the skip-worktree flag of a file that exists.
_CONFIG = {key: value for key, value in PLAIN_INDEX_CONFIG.items() if key != "core.sparseCheckout"}


class IndexExcerpts:
    def __init__(self) -> None:
        self._revision = ""
        self._layout: IndexLayout | None = None

    @contextlib.asynccontextmanager
    async def use_excerpt(
        self, repository: GitRepository, paths: Collection[bytes]
    ) -> AsyncIterator[GitRepository | None]:
        """Yield `repository` with a private copy of the entries that concern `paths`, or None if none can be made."""
        config = await read_config_files(repository)
        # With `core.ignoreCase`, an entry in another case decides whether a path is tracked.
        is_case_sensitive = config.values.get(b"core.ignorecase", [b"false"])[-1] == b"false"
        if not is_case_sensitive or not (excerpt := await self._read_excerpt(repository, paths)):
            yield None
            return
        data, modified_ns = excerpt
        with create_scratch_directory() as directory:
            index_path = Path(os.fsdecode(directory), "index")
            index_path.write_bytes(data)
            # Git compares the content of each file that is as new as the index.
            os.utime(index_path, ns=(modified_ns, modified_ns))
            git = repository.git.with_overrides({"GIT_INDEX_FILE": str(index_path)}, _CONFIG)
            yield replace(repository, git=git)

    async def _read_excerpt(
        self, repository: GitRepository, paths: Collection[bytes]
    ) -> tuple[bytes, int] | None:
        """Return the excerpt and the index's mtime, or None if the index is absent or in another format."""
        trees = [repository.prefix + path for path in paths]
        parents = {parent for path in trees for parent in iter_parents(path)}
        # Git falls back to the index for a rule file that is not on disk.
        rule_files = [join_path(parent, name) for parent in (b"", *parents) for name in RULE_FILE_NAMES]
        with (
            contextlib.suppress(OSError, ValueError, IndexError, struct.error),
            open(os.path.join(repository.git_dir, b"index"), "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            file_stat = os.fstat(file.fileno())
            if (revision := compute_stat_revision(file_stat)) != self._revision:
                self._revision, self._layout = revision, None
                self._layout = await asyncio.to_thread(IndexLayout, data, repository.object_format)
            if self._layout:
                files = [*trees, *parents, *rule_files]
                return self._layout.extract_entries(data, files, trees), file_stat.st_mtime_ns
        return None
