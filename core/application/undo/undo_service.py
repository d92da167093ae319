"""Handlers for `undo/list` and `undo/apply`."""

import asyncio

from core.adapters.git.repository import open_repository
from core.adapters.store.pack import Pack
from core.adapters.tasks import run_shielded
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.branch_updates import undo_branch_change
from core.application.transactions.head_updates import HeadTransaction
from core.application.transactions.manager import TransactionManager
from core.application.transactions.ref_updates import RefTransaction
from core.application.transactions.reversal import (
    AlreadyUndoneError,
    MergeFunction,
    Reversal,
    require_nothing_to_undo,
)
from core.application.transactions.transaction import FileTransaction, TransactionInfo
from core.application.turns.checkpoints import CheckpointManager
from core.application.worktree.restore import clean_restored_worktree, restore_worktree
from core.application.worktree.trash import Trash
from core.domain.manifest import Manifest
from core.domain.paging import decode_cursor, encode_cursor
from core.domain.undo_context import (
    BranchContext,
    HeadContext,
    RefsContext,
    WorktreeCleanContext,
    WorktreeRestoreContext,
)
from protocol.errors import WorkbenchError
from protocol.limits import UNDO_RETENTION_DAYS
from protocol.paths import to_wire
from protocol.undo import UndoApplyParams, UndoApplyResult, UndoListParams, UndoListResult

_MAX_SEQUENCE = 2**62
_MAX_LISTED_PATHS = 100


@method("undo/list")
async def list_entries(
    context: RequestContext, params: UndoListParams, transactions: TransactionManager
) -> UndoListResult:
    """List the undo entries of this workspace, from all of its Threads, newest first."""
    before_sequence = (
        min(abs(decode_cursor(params.cursor, int)[0]), _MAX_SEQUENCE) if params.cursor else _MAX_SEQUENCE
    )
    entries, last_sequence = await asyncio.to_thread(
        transactions.store.list_entries, context.workspace.root, before_sequence, params.limit
    )
    return UndoListResult(
        entries=entries, next_cursor=None if last_sequence is None else encode_cursor(last_sequence)
    )


@method("undo/apply", Order.CHANGE, needs_idle=True)
async def apply_undo(
    context: RequestContext,
    params: UndoApplyParams,
    transactions: TransactionManager,
    checkpoints: CheckpointManager,
    trash: Trash,
) -> UndoApplyResult:
    """Restore what a change replaced, with a three-way merge of later edits to the same text files. A conflict is
    FILE_CHANGED, and `details.paths` lists every path that `overwrite` would replace. The result has the undo id of
    this undo."""
    store, workspace = transactions.store, context.workspace
    for entry_id in (
        [params.undo_id]
        if params.undo_id
        else await asyncio.to_thread(store.list_undoable_ids, workspace.root)
    ):
        # A worktree's Thread may also undo what was done in its project, such as a clean.
        root = await asyncio.to_thread(store.find_owner, workspace.root, entry_id) or workspace.project_root
        try:
            if result := await _undo_entry(context, transactions, checkpoints, trash, root, entry_id, params):
                return result
        except AlreadyUndoneError:
            # Without `undo_id`, skip an entry that the user has reversed manually.
            if params.undo_id:
                raise
    problem = f"no undo entry {params.undo_id}" if params.undo_id else "nothing to undo"
    raise WorkbenchError(
        "INVALID_REQUEST",
        f"This workspace has {problem}. `undo/list` lists the changes of the last {UNDO_RETENTION_DAYS} days.",
        reason="nothing_to_undo",
        details={"retentionDays": UNDO_RETENTION_DAYS},
    )


async def _undo_entry(
    context: RequestContext,
    transactions: TransactionManager,
    checkpoints: CheckpointManager,
    trash: Trash,
    root: bytes,
    entry_id: str,
    params: UndoApplyParams,
) -> UndoApplyResult | None:
    """Reverse the entry `entry_id` in the history of `root`. Return None if there is no such entry."""
    if not (loaded := await asyncio.to_thread(transactions.store.load_entry, root, entry_id)):
        return None
    entry, manifest, pack = loaded
    operation = "redo" if entry.operation == "undo" else "undo"
    info = TransactionInfo(operation, entry.summary, params.force, undoes=entry.id)
    # Cleans and restores are listed only in the project; other entries also where they were requested.
    local_info, merged = info._replace(made_from=context.workspace.root), list[bytes]()
    with pack:
        async with context.workspaces.lock_second_checkout(context.workspace.root, root):
            context.workspaces.require_idle(root, context.session.own_turn_ids)
            match manifest.context:
                case WorktreeCleanContext() as undo_context:
                    undo_id = await run_shielded(
                        restore_worktree(context, transactions, root, info, undo_context, manifest, pack)
                    )
                case WorktreeRestoreContext() as undo_context:
                    undo_id = await clean_restored_worktree(context, transactions, trash, info, undo_context)
                case HeadContext() as undo_context if head_undo_id := await _undo_head_move(
                    transactions, root, local_info, undo_context, manifest, pack, params
                ):
                    undo_id = head_undo_id
                case BranchContext():
                    undo_id, merged = await undo_branch_change(
                        transactions,
                        root,
                        local_info,
                        loaded,
                        None if params.overwrite else _get_merge_function(checkpoints),
                        is_named=bool(params.undo_id),
                    )
                case RefsContext() as undo_context:
                    undo_id = await transactions.apply(
                        await RefTransaction.prepare_undo(
                            root, local_info, undo_context, manifest, pack, params.overwrite
                        )
                    )
                case _:
                    reversal = Reversal(root, manifest, pack)
                    undo_id = await _undo_edits(
                        checkpoints, transactions, reversal, local_info, entry.operation, params.overwrite
                    )
                    merged = reversal.merged_paths
    return UndoApplyResult(
        undo_id=undo_id, summary=entry.summary, merged=list(map(to_wire, merged[:_MAX_LISTED_PATHS]))
    )


async def _undo_head_move(
    transactions: TransactionManager,
    root: bytes,
    info: TransactionInfo,
    undo_context: HeadContext,
    manifest: Manifest,
    pack: Pack,
    params: UndoApplyParams,
) -> str | None:
    """Return the undo id, or None if git has moved HEAD back and only the entry's files remain to restore."""
    repository = await open_repository(root, trusted=True)
    try:
        transaction = await HeadTransaction.prepare_undo(
            repository, info, undo_context, manifest.files, pack, params.overwrite
        )
    except AlreadyUndoneError:
        if params.undo_id and manifest.files:
            return None
        raise
    return await transactions.apply(transaction)


def _get_merge_function(checkpoints: CheckpointManager) -> MergeFunction:
    """Return the three-way merge. The object cache is created only if a file needs it."""
    return lambda ours, base, theirs: checkpoints.object_cache.merge_contents(ours, base, theirs)


async def _undo_edits(
    checkpoints: CheckpointManager,
    transactions: TransactionManager,
    reversal: Reversal,
    info: TransactionInfo,
    undone_operation: str,
    overwrite: bool,
) -> str:
    with transactions.create_scratch_pack() as scratch:
        if overwrite:
            await reversal.plan_overwrite()
        else:
            await reversal.plan_merge(undone_operation, _get_merge_function(checkpoints), scratch)
        if not (reversal.files or reversal.index or reversal.moves):
            require_nothing_to_undo(reversal.manifest)
        return await transactions.apply(
            FileTransaction(reversal.root, info, reversal.files, reversal.index, reversal.moves)
        )
