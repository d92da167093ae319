"""Finds a blob in the repository or among the checkpoints, and reads it in pages."""

import contextlib
import functools
from collections.abc import AsyncIterator, Callable

from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.files.reading import FileRange, TemporaryFileCache, read_range
from core.adapters.git.history import require_commit
from core.adapters.git.objects import read_blob_sizes, read_tree_entries
from core.adapters.git.repository import GitRepository
from core.application.git.blob_views import BlobView
from core.application.runtime.workspace import Workspace
from protocol.errors import WorkbenchError
from protocol.paths import to_wire


class BlobReader:
    def __init__(
        self, get_checkpoint_repository: Callable[[], GitRepository], exit_stack: contextlib.AsyncExitStack
    ) -> None:
        self._get_checkpoint_repository = get_checkpoint_repository
        # Git can only stream a blob from its start, so cache the one that is being paginated.
        self._cache = TemporaryFileCache(exit_stack)

    async def read_blob_range(
        self, repository: GitRepository, view: BlobView, offset: int, max_bytes: int
    ) -> FileRange:
        """Read up to `max_bytes` at `offset` of the content of `view`."""
        descriptor = await self._cache.get_descriptor(view, functools.partial(view.copy_content, repository))
        return read_range(descriptor, offset, max_bytes)

    async def find_blob(
        self, workspace: Workspace, path: bytes, oid: str | None, ref: str = "HEAD"
    ) -> tuple[GitRepository, str, int]:
        """Return the repository, id and size of the blob `oid`, or of `path` at `ref` if `oid` is None."""
        if oid is None:
            repository = await workspace.open_git_repository()
            entry = (await read_tree_entries(repository, await require_commit(repository, ref), [path])).get(
                path
            )
            oid = entry.oid if entry else None
        async for candidate in self._iter_repositories(workspace):
            if oid and (size := (await read_blob_sizes(candidate, [oid])).get(oid)) is not None:
                return candidate, oid, size
        raise WorkbenchError("FILE_NOT_FOUND", f"There is no file {to_wire(path)} at {oid or ref}.")

    async def _iter_repositories(self, workspace: Workspace) -> AsyncIterator[GitRepository]:
        """Yield the workspace's repository, if it has one, and then the checkpoint repository."""
        if find_checkout_root(workspace.root):
            yield await workspace.open_git_repository()
        yield self._get_checkpoint_repository()
