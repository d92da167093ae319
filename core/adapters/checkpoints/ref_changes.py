"""Compares the refs at a Turn's start and end, and keeps the commits that the Turn dropped."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path

from core.adapters.checkpoints.commit_store import CommitStore
from core.adapters.git.refs import count_divergent_commits, is_reachable_from_refs, list_other_worktree_refs
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.domain.turn_boundary import DETACHED_HEAD, RefChange, RepositoryState
from core.domain.undo_context import STASH_REF
from protocol.errors import WorkbenchError

# Counting takes one git process for each moved ref.
_MAX_COUNTED_REFS = 20


async def record_start_refs(store_directory: Path, repository: GitRepository, state: RepositoryState) -> None:
    """Keep the unpushed commits of `state`."""
    with _log_failure():
        await CommitStore(store_directory).keep_unpushed_commits(repository, state.tips)


async def record_ref_changes(
    store_directory: Path,
    repository: GitRepository,
    turn_id: str,
    start: RepositoryState,
    end: RepositoryState,
) -> tuple[list[RefChange], list[str]]:
    """Return the ref changes from `start` to `end`, and the names of the packs of the commits that they dropped."""
    changes, pack_names = [], []
    with _log_failure():
        changes = await compare_refs(repository, start, end)
        if dropped_tips := {change.old for change in changes if change.old and change.is_destructive}:
            pack_names = await CommitStore(store_directory).keep_dropped_commits(
                repository, turn_id, dropped_tips, start.tips, end.tips
            )
    return changes, pack_names


async def compare_refs(
    repository: GitRepository, start: RepositoryState, end: RepositoryState
) -> list[RefChange]:
    """Return the changes to branches, tags, stashes and a detached HEAD from `start` to `end`."""
    changes = [RefChange(STASH_REF, stash, None) for stash in start.stashes if stash not in end.stashes]
    changes += (RefChange(STASH_REF, None, stash) for stash in end.stashes if stash not in start.stashes)
    is_head_left = start.head and not start.branch and start.head != end.head
    if is_head_left and start.head and not await is_reachable_from_refs(repository, start.head):
        changes.append(RefChange(DETACHED_HEAD, start.head, None))
    if start.refs is None or end.refs is None or start.refs == end.refs:
        return changes
    # Refs are shared, so a branch that another worktree has checked out is moved by the work done there.
    other_refs, counted_count = await list_other_worktree_refs(repository), 0
    for ref in sorted({*start.refs, *end.refs} - other_refs):
        change = RefChange(ref, start.refs.get(ref), end.refs.get(ref))
        if change.old == change.new:
            continue
        if change.old and change.new and ref.startswith("refs/heads/") and counted_count < _MAX_COUNTED_REFS:
            counted_count += 1
            # The Turn may have pruned the old commit.
            with contextlib.suppress(GitCommandError):
                dropped_count, added_count = await count_divergent_commits(repository, change.old, change.new)
                change = change._replace(dropped_count=dropped_count, added_count=added_count)
        changes.append(change)
    return changes


@contextlib.contextmanager
def _log_failure() -> Iterator[None]:
    """Log an error instead of raising it: a damaged repository must not fail the checkpoint of the files."""
    try:
        yield
    except (WorkbenchError, OSError) as error:
        logging.warning("Could not back up the repository's commits: %s", error)
