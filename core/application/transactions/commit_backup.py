"""Backups of the commits that an undo entry needs, so that it survives `git gc`."""

from collections.abc import Collection

from core.adapters.git.reachability import is_connected, pack_objects, unpack_objects
from core.adapters.git.repository import GitRepository
from core.adapters.store.pack import Pack
from core.domain.undo_context import Span
from protocol.errors import WorkbenchError


async def back_up_commits(
    repository: GitRepository, commits: Collection[str], excluded: Collection[str], pack: Pack
) -> Span:
    """Append to `pack` the objects reachable from `commits` but not from `excluded`."""
    await pack_objects(repository, commits, excluded, pack.write)
    return pack.finish_blob()[0]


async def restore_commits(
    repository: GitRepository, commits: Collection[str], pack: Pack, backup: Span | None
) -> None:
    """Make the history of `commits` complete, from `backup` if git has pruned any of it."""
    if await is_connected(repository, commits):
        return
    if backup:
        await unpack_objects(repository, pack.read_span(backup))
    if not await is_connected(repository, commits):
        raise WorkbenchError(
            "CONFLICT",
            f"Git has pruned history of commit {', '.join(commit[:12] for commit in list(commits)[:5])} "
            "that this undo entry does not hold. Fetch it from another clone, then undo again.",
        )
