"""Reads blobs and files with the content conversions that a diff or a checkout applies."""

import io
from collections.abc import Callable, Collection
from typing import NamedTuple

from core.adapters.git.conversions import copy_smudged_blob, read_cleaned_files, read_conversions
from core.adapters.git.objects import copy_blob, read_blob_prefix
from core.adapters.git.repository import GitRepository
from core.domain.git.patch import BINARY_PROBE_BYTES, is_binary_content
from protocol.limits import MAX_GIT_OUTPUT_BYTES


class BlobView(NamedTuple):
    """A blob as stored or, if `path` is set, as smudged for that file of `workspace`."""

    oid: str
    workspace: bytes | None = None
    path: bytes | None = None

    @property
    def is_converted(self) -> bool:
        return self.path is not None

    async def copy_content(self, repository: GitRepository, write: Callable[[bytes], object]) -> None:
        if self.path is None:
            await copy_blob(repository, self.oid, write)
        else:
            await copy_smudged_blob(repository, self.path, self.oid, write)


async def get_blob_view(repository: GitRepository, path: bytes, oid: str, *, as_in_diff: bool) -> BlobView:
    """Return the view with the lines that a diff shows if `as_in_diff`, and otherwise the smudged content."""
    conversion = (await read_conversions(repository, [path])).get(path) if repository.trusted else None
    if not conversion or not conversion.filter_name:
        return BlobView(oid)
    is_smudged = not as_in_diff or (
        conversion.textconv_driver and b"\0" in await read_blob_prefix(repository, oid, BINARY_PROBE_BYTES)
    )
    return BlobView(oid, repository.workspace, path) if is_smudged else BlobView(oid)


async def read_blob_as_in_diff(repository: GitRepository, path: bytes, oid: str) -> bytes:
    """Return up to MAX_GIT_OUTPUT_BYTES of the text whose lines a diff of the blob numbers."""
    view = await get_blob_view(repository, path, oid, as_in_diff=True)
    if not view.is_converted:
        return await read_blob_prefix(repository, oid, MAX_GIT_OUTPUT_BYTES)
    content = io.BytesIO()
    await view.copy_content(
        repository, lambda chunk: content.write(chunk[: MAX_GIT_OUTPUT_BYTES - content.tell()])
    )
    return content.getvalue()


async def read_files_as_in_diff(repository: GitRepository, paths: Collection[bytes]) -> dict[bytes, bytes]:
    """Return the text that a diff shows of each file whose content git rewrites. Other paths are omitted."""
    conversions = await read_conversions(repository, paths)
    rewritten_paths = [path for path, conversion in conversions.items() if conversion.rewrites_content]
    contents = (
        await read_cleaned_files(repository, rewritten_paths, MAX_GIT_OUTPUT_BYTES) if rewritten_paths else {}
    )
    # A binary blob has no lines, except through textconv, which shows the content on disk.
    return {path: content for path, content in contents.items() if not is_binary_content(content)}
