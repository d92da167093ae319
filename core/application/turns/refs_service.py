"""The handlers for `turn/refs/restore` and `checkpoint/refs/restore`."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from core.adapters.checkpoints.commit_store import CommitStore
from core.adapters.checkpoints.ref_changes import compare_refs
from core.adapters.checkpoints.repository_state import read_repository_state
from core.adapters.git.repository import open_repository
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.manager import TransactionManager
from core.application.transactions.ref_updates import RefTransaction, find_head_update, rebase_updates
from core.application.transactions.transaction import TransactionInfo
from core.application.turns.checkpoint_service import format_checkpoint_name
from core.application.turns.checkpoints import CheckpointManager
from core.application.turns.ref_effects import (
    build_restore_update,
    find_restored_changes,
    format_ref,
    get_ref_id,
)
from core.application.turns.revert_selection import format_turn_name, require_revertible
from core.domain.paging import take_page
from core.domain.turn_boundary import RefChange
from core.domain.undo_context import STASH_REF, RefUpdate
from protocol.checkpoint import CheckpointRefsRestoreParams
from protocol.errors import WorkbenchError
from protocol.revert import RestoredRef, TurnRefsRestoreParams, TurnRefsRestoreResult

_MAX_LISTED_REFS = 1000
_MIN_STASH_PREFIX_LENGTH = 4


class _RestoreRequest(NamedTuple):
    changes: Sequence[RefChange]
    pack_names: Sequence[str]
    info: TransactionInfo
    dry_run: bool
    overwrite: bool


@method("turn/refs/restore", Order.CHANGE, needs_idle=True)
async def restore_refs(
    context: RequestContext,
    params: TurnRefsRestoreParams,
    checkpoints: CheckpointManager,
    transactions: TransactionManager,
) -> TurnRefsRestoreResult:
    """Restore the branches, tags and stashes that a Turn deleted or moved off their commits, even after `git gc`.
    No file changes: `turn/revert` reverts those. A ref that has changed since the Turn is FILE_CHANGED."""
    recorded = await checkpoints.require_recorded_turn(context.workspace, params.turn_id)
    require_revertible(recorded, context.workspace.root)
    changes = _select_changes(recorded.end.ref_changes, params.refs, "in this Turn")
    summary = f"Restore refs of {format_turn_name(recorded.turn)}"
    info = TransactionInfo("turn/refs/restore", summary, params.force, made_from=context.workspace.root)
    request = _RestoreRequest(changes, recorded.end.commit_packs, info, params.dry_run, params.overwrite)
    return await _restore_changes(context, checkpoints, transactions, request)


@method("checkpoint/refs/restore", Order.CHANGE, needs_idle=True)
async def restore_checkpoint_refs(
    context: RequestContext,
    params: CheckpointRefsRestoreParams,
    checkpoints: CheckpointManager,
    transactions: TransactionManager,
) -> TurnRefsRestoreResult:
    """Restore the branches, tags and stashes that were deleted or moved off their commits since a checkpoint. A
    branch that only gained commits stays. No file changes: `checkpoint/restore` restores those."""
    checkpoint = await checkpoints.find_checkpoint(context.workspace, params.checkpoint_id)
    repository, changes = await context.workspace.open_git_repository(), []
    if stored := await asyncio.to_thread(checkpoints.store.timeline.read_repository, checkpoint):
        changes = await compare_refs(repository, stored.state, await read_repository_state(repository))
    changes = _select_changes(changes, params.refs, "since this checkpoint")
    summary = f"Restore refs of {format_checkpoint_name(checkpoint)}"
    info = TransactionInfo("checkpoint/refs/restore", summary, params.force, made_from=context.workspace.root)
    request = _RestoreRequest(changes, (), info, params.dry_run, overwrite=False)
    return await _restore_changes(context, checkpoints, transactions, request)


async def _restore_changes(
    context: RequestContext,
    checkpoints: CheckpointManager,
    transactions: TransactionManager,
    request: _RestoreRequest,
) -> TurnRefsRestoreResult:
    changes, pack_names, info, dry_run, overwrite = request
    # A branch is the whole checkout's, even if the workspace is a subdirectory.
    repository = await open_repository((await context.workspace.open_git_repository()).root, trusted=True)
    restored = await find_restored_changes(repository, changes)
    # The stash is a stack, so the oldest is stored first.
    updates = [build_restore_update(change) for change in reversed(changes) if change not in restored]
    updates = await rebase_updates(repository, updates, overwrite)
    await find_head_update(repository, updates)
    undo_id = None
    if updates and not dry_run:
        tips = [update.after for update in updates if update.after]
        commits = CommitStore(checkpoints.store.commit_directory)
        if not await commits.restore_commits(repository, tips, pack_names):
            raise WorkbenchError(
                "CONFLICT",
                "Git has pruned commits that no checkpoint holds, so no ref was changed. Fetch them from another "
                "clone, or name only other refs.",
            )
        undo_id = await transactions.apply(await RefTransaction.prepare(repository, info, updates))
    entries = (
        RestoredRef(
            ref=get_ref_id(change),
            outcome="already_restored" if change in restored else "restored",
            summary=_format_update(build_restore_update(change)),
        )
        for change in changes
    )
    return TurnRefsRestoreResult(
        refs=take_page(entries, _MAX_LISTED_REFS)[0], ref_count=len(updates), undo_id=undo_id
    )


def _select_changes(
    changes: Sequence[RefChange], names: Sequence[str] | None, period: str
) -> list[RefChange]:
    """Return the destructive `changes` that `names` match, or all of them for None."""
    changes = [change for change in changes if change.is_destructive]
    selected = set(changes) if names is None else set()
    for name in names or ():
        if not (matches := [change for change in changes if _is_named(change, name)]):
            raise WorkbenchError("INVALID_REQUEST", f"{name!r} was not deleted and lost no commits {period}.")
        selected.update(matches)
    return [change for change in changes if change in selected]


def _is_named(change: RefChange, name: str) -> bool:
    if (
        change.ref == STASH_REF
        and len(name) >= _MIN_STASH_PREFIX_LENGTH
        and get_ref_id(change).startswith(name)
    ):
        return True
    return change.ref in (name, f"refs/{name}", f"refs/heads/{name}", f"refs/tags/{name}")


def _format_update(update: RefUpdate) -> str:
    commit = (update.after or "")[:10]
    return f"stash {commit}" if update.ref == STASH_REF else f"{format_ref(update.ref)} at {commit}"
