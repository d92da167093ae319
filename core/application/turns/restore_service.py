"""The handler for `checkpoint/restore`."""

import asyncio
from collections.abc import Collection, Iterable, Iterator, Sequence

from core.adapters.files.writing import FileEdit
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import FileTransaction, TransactionInfo
from core.application.turns.checkpoint_service import format_checkpoint_name, to_wire_checkpoint
from core.application.turns.checkpoints import CheckpointManager
from core.application.turns.effects import format_paths
from core.application.turns.file_revert import FileRevert, is_file_edit
from core.application.turns.ignored_restore import select_ignored_steps
from core.application.turns.index_restore import IndexRestore
from core.domain.checkpoint import IgnoredFiles, Step, TurnChanges
from core.domain.git.changes import hash_values
from core.domain.paging import take_page
from core.domain.paths import format_path_list, is_within_any, iter_parents, parse_path
from core.domain.undo_context import StagingContext
from protocol.checkpoint import (
    CheckpointRestoreParams,
    CheckpointRestoreResult,
    RestoredFile,
    RestoreNotice,
    RestoreNoticeKind,
)
from protocol.errors import WorkbenchError
from protocol.limits import KIB
from protocol.paths import to_wire

_MAX_LISTED_BYTES = 200 * KIB
_NOTICE_TEMPLATES: dict[RestoreNoticeKind, str] = {
    "ignored_skipped": "Not restored: {}. An ignored binary file is overwritten only if it is named, and no "
    "ignored file replaces a directory or a file in its path.",
    "not_captured": "Not restored, since the checkpoint does not hold them: {}.",
    "index_not_restored": "The index entries of {} are not restored: their content is gone, or they belong to a "
    "merge conflict.",
}


@method("checkpoint/restore", Order.CHANGE, needs_idle=True)
async def restore_checkpoint(
    context: RequestContext,
    params: CheckpointRestoreParams,
    checkpoints: CheckpointManager,
    transactions: TransactionManager,
) -> CheckpointRestoreResult:
    """Set the files and the index to their state at a checkpoint, after taking a checkpoint of the present. Files
    that were added since are deleted, unless they are ignored. No ref is moved: see `checkpoint/refs/restore`."""
    workspace, root = context.workspace, context.workspace.root
    checkpoint = await checkpoints.find_checkpoint(workspace, params.checkpoint_id)
    selection = {b""} if params.paths is None else set(map(parse_path, params.paths))
    changes = await checkpoints.read_changes_since(workspace, checkpoint, full_scan=True)
    ignored_files = await asyncio.to_thread(checkpoints.store.timeline.read_ignored_files, checkpoint)
    index_plan = IndexRestore(checkpoints.store, checkpoint)
    await index_plan.plan_entries(workspace, selection)
    index_paths = [step.path for step in index_plan.steps]
    known_paths = [
        *(step.path for step in changes.steps),
        *changes.not_captured,
        *ignored_files,
        *index_paths,
    ]
    await asyncio.to_thread(_require_known_paths, checkpoints, root, selection, known_paths)
    steps = _select_steps(changes.steps, selection)
    ignored_steps, skipped_paths = await asyncio.to_thread(
        select_ignored_steps, checkpoints.store, root, ignored_files, selection, steps
    )
    undo_id = None
    with transactions.create_scratch_pack() as scratch:
        plan = FileRevert(checkpoints, root, scratch, overwrite=True)
        await plan.plan_steps([*steps, *ignored_steps])
        if plan.conflicts:
            message = f"{format_path_list(plan.conflicts)} changed during the restore. Nothing was changed."
            raise WorkbenchError("CONFLICT", message, retryable=True)
        await asyncio.to_thread(plan.resolve_directories)
        ignored_paths = {step.path for step in ignored_steps}
        revision = hash_values(
            # An ignored file, such as a log, may never stop changing.
            [(edit.path, edit.path in ignored_paths or edit.before, edit.after) for edit in plan.edits],
            index_plan.steps,
        )
        if params.expected_revision not in (None, revision):
            message = (
                "The workspace has changed since the preview. Nothing was changed. Preview the restore again."
            )
            raise WorkbenchError("CONFLICT", message)
        if (plan.edits or index_paths) and not params.dry_run:
            await checkpoints.create_checkpoint(workspace, "restore")
            info = TransactionInfo(
                "checkpoint/restore", f"Restore {format_checkpoint_name(checkpoint)}", force=params.force
            )
            transaction = FileTransaction(root, info, plan.edits)
            if index_paths:
                transaction.index = await index_plan.build_edits()
                transaction.staging = StagingContext(index_plan.head)
            undo_id = await transactions.apply(transaction)
    edits = sorted(filter(is_file_edit, plan.edits), key=lambda edit: edit.path)
    return CheckpointRestoreResult(
        checkpoint=to_wire_checkpoint(checkpoint),
        paths=_take_list((to_wire(edit.path) for edit in edits), len(edits)),
        path_count=len(edits),
        files=_take_list((_describe_edit(edit, edit.path in ignored_paths) for edit in edits), len(edits)),
        index_paths=_take_list(map(to_wire, index_paths), len(index_paths)),
        index_path_count=len(index_paths),
        notices=[
            *_build_notice("ignored_skipped", skipped_paths),
            *_build_notice("not_captured", _list_lost_paths(changes, ignored_files, selection)),
            *_build_notice("index_not_restored", index_plan.skipped_paths),
            *index_plan.notices,
        ],
        revision=revision,
        undo_id=undo_id,
    )


def _require_known_paths(
    checkpoints: CheckpointManager, root: bytes, selection: set[bytes], known_paths: Sequence[bytes]
) -> None:
    """Raise FILE_NOT_FOUND for a selected path that is in neither the checkpoint nor the latest state."""
    unknown = (
        selection - {b"", *known_paths} - {parent for path in known_paths for parent in iter_parents(path)}
    )
    entries = {path: checkpoints.store.timeline.find_entry(root, path) for path in unknown}
    if missing := [path for path, entry in entries.items() if not (entry and entry.is_captured)]:
        raise WorkbenchError("FILE_NOT_FOUND", f"The checkpoint does not hold {format_path_list(missing)}.")


def _select_steps(steps: Sequence[Step], selection: Collection[bytes]) -> list[Step]:
    """Select the steps within `selection`, and those that recreate a directory above it."""
    ancestors = {parent for path in selection for parent in iter_parents(path)}
    return [
        step
        for step in steps
        if step.is_within(selection)
        or (step.path in ancestors and step.before and not (step.old or step.new))
    ]


def _list_lost_paths(changes: TurnChanges, ignored_files: IgnoredFiles, selection: set[bytes]) -> list[bytes]:
    """List the uncaptured paths that were destroyed, except ignored ones that are restored or merely changed."""
    held_paths = {*ignored_files, *(parent for path in ignored_files for parent in iter_parents(path))}
    return [
        path
        for path, (reason, status) in changes.not_captured.items()
        if (status == "deleted" or (status == "modified" and (reason != "ignored" or path in selection)))
        and path not in held_paths
        and is_within_any(path, selection)
    ]


def _describe_edit(edit: FileEdit, is_ignored: bool) -> RestoredFile:
    has_before, has_after = (bool(state and state.has_content) for state in (edit.before, edit.after))
    return RestoredFile(
        path=to_wire(edit.path),
        action="deleted" if not has_after else "overwritten" if has_before else "created",
        ignored=is_ignored,
    )


def _build_notice(kind: RestoreNoticeKind, paths: Collection[bytes]) -> Iterator[RestoreNotice]:
    if paths:
        listed_paths = take_page(map(to_wire, sorted(paths)), 20, 4 * KIB)[0]
        summary = _NOTICE_TEMPLATES[kind].format(format_paths(paths))
        yield RestoreNotice(kind=kind, summary=summary, paths=listed_paths)


def _take_list[T](values: Iterable[T], count: int) -> list[T]:
    return take_page(values, count, _MAX_LISTED_BYTES)[0]
