"""The methods that stage and unstage changes."""

import asyncio
from collections.abc import Sequence

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.conversions import read_conversions
from core.adapters.git.history import find_commit
from core.adapters.git.objects import read_blob, read_blob_prefix, read_tree_entries
from core.adapters.git.private_index import store_files
from core.adapters.git.repository import GitRepository
from core.adapters.tasks import gather_pair
from core.application.git.discard_service import discard_files
from core.application.git.filtered_files import write_partial_blob
from core.application.git.revision_check import (
    ReviewedChange,
    format_summary,
    reject_conflicted_file,
    reject_nested_repository,
    resolve_selection,
    verify_revisions,
)
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.file_edits import read_disk_states
from core.application.transactions.index_edits import IndexEdits
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import FileTransaction, TransactionInfo
from core.domain.git.changes import Change
from core.domain.git.conflict_markers import count_start_markers
from core.domain.git.conversion import Conversion
from core.domain.git.selection import apply_lines, revert_lines
from core.domain.paths import parse_file_path
from core.domain.states import FILE_MODE, Blob
from core.domain.undo_context import StagingContext
from protocol.errors import WorkbenchError, make_file_changed_error
from protocol.git import GitBulkParams, Scope, SelectionParams
from protocol.limits import MAX_GIT_OUTPUT_BYTES
from protocol.paths import to_wire
from protocol.undo import Undoable

type IndexBlobs = dict[bytes, Blob | None]


@method("git/stage", Order.CHANGE, needs_idle=True)
async def stage_change(
    context: RequestContext, params: SelectionParams, transactions: TransactionManager
) -> Undoable:
    """Stage a file's change, or selected hunks or lines of it. Staging the whole of a conflicted file marks
    it as resolved.
    """
    repository, path = await context.workspace.open_git_repository(), parse_file_path(params.path)
    reviewed_changes = await verify_revisions(repository, {path: params.expected_revision}, "working")
    change, state, _ = reviewed_changes[0]
    if selection := await resolve_selection(repository, reviewed_changes[0], params):
        content = await asyncio.to_thread(
            apply_lines, await read_blob(repository, change.old), selection.body, selection.lines
        )
        mode = change.old.mode if change.old else change.get_new_mode(state) or FILE_MODE
        blobs = _get_rename_removals(reviewed_changes) | {
            path: await write_partial_blob(repository, path, mode, content, selection.conversion)
        }
    else:
        blobs = await _store_working_files(repository, reviewed_changes)
    transaction = FileTransaction(
        repository.workspace,
        TransactionInfo(
            "git/stage", format_summary("Stage", reviewed_changes, selection), force=params.force
        ),
    )
    return await _update_index(transactions, repository, transaction, blobs, reviewed_changes)


@method("git/unstage", Order.CHANGE, needs_idle=True)
async def unstage_change(
    context: RequestContext, params: SelectionParams, transactions: TransactionManager
) -> Undoable:
    """Unstage a file's change, or selected hunks or lines of it. The working tree is not modified."""
    repository, path = await context.workspace.open_git_repository(), parse_file_path(params.path)
    reviewed_changes = await verify_revisions(repository, {path: params.expected_revision}, "staged")
    change = reviewed_changes[0].change
    if selection := await resolve_selection(repository, reviewed_changes[0], params):
        content = await asyncio.to_thread(
            revert_lines, await read_blob(repository, change.new), selection.body, selection.lines
        )
        mode = (change.new or change.old or Blob(FILE_MODE, "")).mode
        blobs: IndexBlobs = {
            path: await write_partial_blob(repository, path, mode, content, selection.conversion)
        }
    else:
        blobs = await _read_head_blobs(repository, reviewed_changes)
    transaction = FileTransaction(
        repository.workspace,
        TransactionInfo(
            "git/unstage", format_summary("Unstage", reviewed_changes, selection), force=params.force
        ),
    )
    return await _update_index(transactions, repository, transaction, blobs, reviewed_changes)


@method("git/bulk", Order.CHANGE, needs_idle=True)
async def apply_bulk_action(
    context: RequestContext, params: GitBulkParams, transactions: TransactionManager
) -> Undoable:
    """Stage, unstage or discard several whole files atomically, as one undo entry."""
    repository = await context.workspace.open_git_repository()
    scopes: dict[str, Scope] = {"stage": "working", "unstage": "staged", "discard": params.scope}
    revisions = {parse_file_path(file.path): file.expected_revision for file in params.files}
    reviewed_changes = await verify_revisions(repository, revisions, scopes[params.action])
    summary = format_summary(params.action.capitalize(), reviewed_changes)
    transaction = FileTransaction(
        repository.workspace, TransactionInfo(f"git/{params.action}", summary, force=params.force)
    )
    if params.action == "discard":
        return Undoable(
            undo_id=await discard_files(
                transactions, repository, transaction, reviewed_changes, params.scope, params.overwrite
            )
        )
    blobs = await (_store_working_files if params.action == "stage" else _read_head_blobs)(
        repository, reviewed_changes
    )
    return await _update_index(transactions, repository, transaction, blobs, reviewed_changes)


async def _update_index(
    transactions: TransactionManager,
    repository: GitRepository,
    transaction: FileTransaction,
    blobs: IndexBlobs,
    reviewed_changes: Sequence[ReviewedChange],
) -> Undoable:
    """Set the index entries to `blobs` in `transaction`. None removes an entry."""
    unchanged_paths = [
        change.path for change, *_ in reviewed_changes if change.record.entry == blobs[change.path]
    ]
    # A file whose blob is unchanged, as with a notebook's outputs, is listed until its stat data is refreshed.
    transaction.index, head = await gather_pair(
        IndexEdits.from_blobs(repository, blobs, restored=unchanged_paths), find_commit(repository, "HEAD")
    )
    transaction.staging = StagingContext(head)
    return Undoable(undo_id=await transactions.apply(transaction))


def _get_rename_removals(reviewed_changes: Sequence[ReviewedChange]) -> IndexBlobs:
    return {change.original: None for change, *_ in reviewed_changes if change.original is not None}


async def _read_head_blobs(
    repository: GitRepository, reviewed_changes: Sequence[ReviewedChange]
) -> IndexBlobs:
    for change, *_ in reviewed_changes:
        reject_conflicted_file(change)
    paths = {*_get_rename_removals(reviewed_changes), *(change.path for change, *_ in reviewed_changes)}
    head_blobs = await read_tree_entries(repository, await find_commit(repository, "HEAD"), paths)
    return {path: head_blobs.get(path) for path in sorted(paths)}


async def _store_working_files(
    repository: GitRepository, reviewed_changes: Sequence[ReviewedChange]
) -> IndexBlobs:
    """Store the working tree content of each change, and return the new index entries.

    Git opens the files by path, so raise FILE_CHANGED if a file or a parent directory changed meanwhile.
    """
    for change, state, _ in reviewed_changes:
        if change.record.nested == "repository":
            reject_nested_repository(change)
        if change.record.conflicted and state and state.kind == "file":
            await _require_resolved(repository, change)
    existing_states = {
        change.path: state for change, state, _ in reviewed_changes if change.get_new_mode(state)
    }
    old_blobs = {
        change.path: change.old
        for change, *_ in reviewed_changes
        if change.old and change.path in existing_states
    }
    with ConfinedDirectory(repository.workspace) as root_directory:
        revisions_before = await asyncio.to_thread(root_directory.get_stat_revisions, existing_states)
        stored_blobs = await store_files(repository, existing_states, old_blobs)
        states = await read_disk_states(repository.workspace, existing_states)
        revisions_after = await asyncio.to_thread(root_directory.get_stat_revisions, existing_states)
    for path, state in existing_states.items():
        if (
            revisions_before[path] != revisions_after[path]
            or states[path] != state
            or path not in stored_blobs
        ):
            raise make_file_changed_error(to_wire(path), state.digest if state else None, None)
    return _get_rename_removals(reviewed_changes) | {
        change.path: stored_blobs.get(change.path) for change, *_ in reviewed_changes
    }


async def _require_resolved(repository: GitRepository, change: Change) -> None:
    """Raise CONFLICT if the file has more conflict markers than our side, whose markers are its own text."""
    conversion = (await read_conversions(repository, [change.path])).get(change.path, Conversion())
    if conversion.encoding:
        # The markers on disk are in that encoding; those in a blob are in UTF-8.
        stored_blob = (await store_files(repository, [change.path], {})).get(change.path)
        content = (
            await read_blob_prefix(repository, stored_blob.oid, MAX_GIT_OUTPUT_BYTES) if stored_blob else b""
        )
    else:
        with (
            ConfinedDirectory(repository.workspace) as root_directory,
            root_directory.open_file(change.path) as file,
        ):
            content = await asyncio.to_thread(file.read, MAX_GIT_OUTPUT_BYTES)
    marker_count = count_start_markers(content)
    if marker_count and marker_count > count_start_markers(await read_blob(repository, change.old)):
        raise WorkbenchError(
            "CONFLICT", f"{to_wire(change.path)} still contains conflict markers. Remove them first."
        )
