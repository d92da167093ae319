"""Packs commits that `git gc` may prune, and restores them to the object database."""

import tempfile
from collections.abc import Callable, Collection, Iterable

from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError

_REMOTE_DEFAULT_BRANCHES = [f"refs/remotes/*/{name}" for name in ("HEAD", "main", "master")]
# Without this, a partial clone downloads every blob that the traversal visits.
_NO_FETCH = "--missing=allow-promisor"


def _format_range(included: Collection[str], excluded: Collection[str]) -> bytes:
    return "".join(f"{line}\n" for line in (*included, *(f"^{commit}" for commit in excluded))).encode()


async def list_remote_default_tips(repository: GitRepository) -> list[str]:
    """Return the tip of each remote's default branch, whose history is by convention never rewritten."""
    tips = await repository.git.run_text("for-each-ref", "--format=%(objectname)", *_REMOTE_DEFAULT_BRANCHES)
    return tips.split()


async def measure_objects(
    repository: GitRepository, included: Collection[str], excluded: Collection[str]
) -> int:
    """Return the disk usage in bytes of the objects reachable from `included` but not from `excluded`."""
    options = ("--objects", "--disk-usage", _NO_FETCH, "--stdin")
    return int(await repository.git.run_text("rev-list", *options, stdin=_format_range(included, excluded)))


async def pack_objects(
    repository: GitRepository,
    included: Collection[str],
    excluded: Collection[str],
    write: Callable[[bytes], object],
) -> None:
    """Pass to `write` a packfile of the objects reachable from `included` but not from `excluded`."""
    options = ("--quiet", "--revs", "--stdout", "--delta-base-offset", "--include-tag", _NO_FETCH)
    revisions = _format_range(included, excluded)
    async with repository.git.stream("pack-objects", *options, stdin=revisions) as chunks:
        async for chunk in chunks:
            write(chunk)


async def unpack_objects(repository: GitRepository, packfile: Iterable[bytes]) -> None:
    """Add the objects of `packfile` to the object database."""
    with tempfile.TemporaryFile() as file:
        file.writelines(packfile)
        file.seek(0)
        await repository.git.run("index-pack", "--stdin", stdin=file.fileno())


async def is_connected(repository: GitRepository, commits: Collection[str]) -> bool:
    """Return whether every object reachable from `commits` is in the object database."""
    arguments, revisions = ("--quiet", "--stdin", "--not", "--all"), _format_range(commits, ())
    try:
        # Commits are walked on their own first: with `--missing`, newer git skips a missing starting commit.
        await repository.git.run("rev-list", *arguments, stdin=revisions)
        await repository.git.run("rev-list", "--objects", _NO_FETCH, *arguments, stdin=revisions)
    except GitCommandError:
        return False
    return True
