"""Reads and writes blobs."""

import asyncio
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping

from core.adapters.git.repository import GitRepository
from core.domain.states import Blob


async def copy_blob(repository: GitRepository, oid: str, write: Callable[[bytes], object]) -> None:
    """Pass the content of blob `oid` to `write` in chunks."""
    async with repository.git.stream("cat-file", "blob", oid) as chunks:
        async for chunk in chunks:
            write(chunk)


async def read_blobs(repository: GitRepository, sizes: Mapping[str, int]) -> AsyncIterator[tuple[str, bytes]]:
    """Yield (oid, chunk) for each blob in `sizes`, using one git process. An empty chunk ends a blob."""
    if not sizes:
        return
    request = "".join(f"{oid}\n" for oid in sizes).encode()
    async with repository.git.stream("cat-file", "--batch=", stdin=request) as chunks:
        buffer = memoryview(b"")
        for oid, size in sizes.items():
            # With an empty format, each blob is preceded and followed by a line feed.
            for remaining_bytes, is_content in ((1, False), (size, True), (1, False)):
                while remaining_bytes:
                    buffer = buffer or memoryview(await anext(chunks))
                    chunk, buffer = buffer[:remaining_bytes], buffer[remaining_bytes:]
                    remaining_bytes -= len(chunk)
                    if is_content:
                        yield oid, bytes(chunk)
            yield oid, b""
        await anext(chunks, None)


async def read_blob_contents(repository: GitRepository, sizes: Mapping[str, int]) -> dict[str, bytes]:
    """Return the whole content of each blob in `sizes`. The caller must have checked their total size."""
    chunks: dict[str, list[bytes]] = {oid: [] for oid in sizes}
    async for oid, chunk in read_blobs(repository, sizes):
        chunks[oid].append(chunk)
    return {oid: b"".join(parts) for oid, parts in chunks.items()}


async def read_blob(repository: GitRepository, blob: Blob | None) -> bytes:
    """Return the whole content of `blob`, or b"" for None. The caller must have checked its size."""
    return await read_blob_prefix(repository, blob.oid, sys.maxsize) if blob else b""


async def read_blob_prefix(repository: GitRepository, oid: str, max_bytes: int) -> bytes:
    """Return the first `max_bytes` of blob `oid`."""
    data = bytearray()
    async with repository.git.stream("cat-file", "blob", oid) as chunks:
        async for chunk in chunks:
            data += chunk
            if len(data) >= max_bytes:
                break
    return bytes(data[:max_bytes])


async def read_blob_sizes(repository: GitRepository, oids: Collection[str]) -> dict[str, int]:
    """Return the size in bytes of each of `oids`, omitting those that are not blobs in the repository."""
    if not oids:
        return {}
    lines = await repository.git.run_text(
        "cat-file",
        "--batch-check=%(objectname) %(objecttype) %(objectsize)",
        stdin="\n".join([*oids, ""]).encode(),
    )
    return {row[0]: int(row[2]) for row in map(str.split, lines.split("\n")) if row[1] == "blob"}


async def write_blob(repository: GitRepository, content: Iterable[bytes]) -> str:
    """Store the chunks of `content` as a blob, without filters, and return its oid."""
    with tempfile.TemporaryFile() as file:
        await asyncio.to_thread(file.writelines, content)
        file.seek(0)
        return await repository.git.run_text(
            "hash-object", "-w", "--stdin", "--no-filters", stdin=file.fileno()
        )


async def read_tree_entries(
    repository: GitRepository, commit: str | None, paths: Collection[bytes]
) -> dict[bytes, Blob]:
    """Return the entries of `commit` at exactly `paths`. `commit` is None on an unborn branch."""
    entries: dict[bytes, Blob] = {}
    if commit is None or not paths:
        return entries
    async with repository.git.stream_fields(
        "ls-tree", "-z", "-r", commit, *repository.build_pathspecs(paths)
    ) as batches:
        async for fields in batches:
            for metadata, _, name in (field.partition(b"\t") for field in fields):
                if (path := name[len(repository.prefix) :]) in paths:
                    mode, _, oid = metadata.split()
                    entries[path] = Blob(int(mode, 8), oid.decode())
    return entries
