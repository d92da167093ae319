"""Determines which paths git ignores."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from typing import BinaryIO

from core.adapters.git.repository import GitRepository
from core.adapters.tasks import gather_pair
from core.domain.paths import iter_parents

# Submits a batch of paths. An empty batch signals the end of input.
type SubmitPaths = Callable[[Collection[bytes]], None]

# Without `--no-index`, the cost is O(paths * index entries).
_CHECK_IGNORE_COMMAND = ("check-ignore", "-z", "--stdin", "--no-index")


async def match_ignore_rules(repository: GitRepository, paths: Collection[bytes]) -> set[bytes]:
    """Return the subset of `paths` that match an ignore rule, whether or not they are tracked."""
    if not paths:
        return set()
    return _parse_paths(
        repository,
        await repository.git.run(
            *_CHECK_IGNORE_COMMAND, stdin=_encode_paths(repository, paths), ok_codes=(0, 1)
        ),
    )


async def find_ignored_paths(repository: GitRepository, paths: Collection[bytes]) -> set[bytes]:
    """Return the ignored subset of `paths`. A tracked file, or a directory containing one, is not ignored."""
    return await _exclude_tracked_paths(repository, await match_ignore_rules(repository, paths))


async def scan_with_ignore_check[T](
    repository: GitRepository, scan: Callable[[SubmitPaths], T]
) -> tuple[T, set[bytes]]:
    """Run `scan` in a thread while git concurrently checks the paths that it submits.

    Return the result of `scan`, and the submitted paths that are ignored.
    """
    read_end, write_end = os.pipe()
    with _open_pipe_writer(write_end) as pipe, open(read_end, "rb") as source:

        def submit_paths(paths: Collection[bytes]) -> None:
            # If git has exited, its exit status reports the error.
            with contextlib.suppress(BrokenPipeError):
                pipe.write(_encode_paths(repository, paths))
                pipe.flush()
                if not paths:
                    pipe.close()

        async with repository.git.stream(*_CHECK_IGNORE_COMMAND, stdin=read_end, ok_codes=(0, 1)) as chunks:
            source.close()
            result, output = await gather_pair(asyncio.to_thread(scan, submit_paths), _join_chunks(chunks))
    return result, await _exclude_tracked_paths(repository, _parse_paths(repository, output))


@contextlib.contextmanager
def _open_pipe_writer(descriptor: int) -> Iterator[BinaryIO]:
    """Open `descriptor` with a buffered writer, whose lock prevents a close during another thread's write.

    That race would otherwise follow a cancellation.
    """
    pipe = os.fdopen(descriptor, "wb")
    try:
        yield pipe
    finally:
        with contextlib.suppress(BrokenPipeError):
            pipe.close()


async def _join_chunks(chunks: AsyncIterator[bytes]) -> bytes:
    return b"".join([chunk async for chunk in chunks])


def _get_path_prefix(repository: GitRepository) -> bytes:
    """Return the prefix for input paths. "./" keeps a leading ":" from being parsed as pathspec magic."""
    return b"./" + repository.prefix


def _encode_paths(repository: GitRepository, paths: Collection[bytes]) -> bytes:
    prefix = _get_path_prefix(repository)
    return b"".join([prefix + path + b"\0" for path in paths])


def _parse_paths(repository: GitRepository, output: bytes) -> set[bytes]:
    return {name.removeprefix(_get_path_prefix(repository)) for name in output.split(b"\0")[:-1]}


async def _exclude_tracked_paths(repository: GitRepository, ignored: set[bytes]) -> set[bytes]:
    if ignored_roots := [path for path in ignored if ignored.isdisjoint(iter_parents(path))]:
        options = ("-z", "--cached", "--ignored", "--exclude-standard")
        async with repository.git.stream_fields(
            "ls-files", *options, *repository.build_pathspecs(ignored_roots)
        ) as batches:
            async for fields in batches:
                for tracked in (field[len(repository.prefix) :] for field in fields):
                    ignored -= {tracked, *iter_parents(tracked)}
    return ignored
