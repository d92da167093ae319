"""The handler for `turn/revert`."""

import asyncio
from collections.abc import Collection, Iterable, Iterator

from core.adapters.checkpoints.capture import encode_blob
from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.store.pack import Pack
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import FileTransaction, TransactionInfo
from core.application.turns.changes_service import list_not_captured
from core.application.turns.checkpoints import CheckpointManager, RecordedTurn
from core.application.turns.effects import format_paths
from core.application.turns.file_revert import FileRevert, is_file_edit
from core.application.turns.ignored_revert import (
    IgnoredPlan,
    find_protected_paths,
    plan_ignored_steps,
    read_ignored_states,
    select_ignored_steps,
)
from core.application.turns.index_revert import IndexRevert
from core.application.turns.overlaps import list_overlaps
from core.application.turns.revert_selection import (
    MAX_LISTED_BYTES,
    RevertSelection,
    format_turn_name,
    require_revertible,
    select_changes,
    take_path_page,
)
from core.application.turns.revert_state import RevertRecords, read_revert_records, record_revert
from core.domain.checkpoint import Step
from core.domain.paging import take_page
from core.domain.paths import format_path_list, parse_path
from core.domain.undo_context import StagingContext
from protocol.errors import WorkbenchError
from protocol.paths import to_wire
from protocol.revert import RevertedFile, RevertNotice, RevertNoticeKind, TurnRevertParams, TurnRevertResult

_NOTICE_TEMPLATES: dict[RevertNoticeKind, str] = {
    "conflicted": "Resolve the conflict markers in {}.",
    "skipped": "Not reverted: {}. Later changes conflict, and markers cannot show that conflict.",
    "ignored_skipped": "Not restored: {}. The ignored file has changed since the Turn, or cannot be replaced safely.",
    "protected": "Not reverted: {}. This may be the only copy of content from a path that the revert does not restore.",
    "committed": "HEAD still holds the change to {}, which was committed. The revert shows as uncommitted changes.",
    "staged": "The index still holds staged changes to {}. Unstage them if they should not be committed.",
}


@method("turn/revert", Order.CHANGE, needs_idle=True)
async def revert_turn(
    context: RequestContext,
    params: TurnRevertParams,
    checkpoints: CheckpointManager,
    transactions: TransactionManager,
) -> TurnRevertResult:
    """Revert one Turn's changes to files and the index, with a three-way merge that preserves every other edit.
    Commits are not changed. Unless `onConflict` is `markers`, a conflict, even in a dry run, is CONFLICT with the
    files in `details.paths`."""
    root = context.workspace.root
    recorded = await checkpoints.require_recorded_turn(context.workspace, params.turn_id)
    require_revertible(recorded, root)
    selection = await select_changes(checkpoints, recorded, params)
    files = [step for step in selection.steps if step.old or step.new]
    reverted_paths = (await read_revert_records(checkpoints, transactions, recorded)).complete
    undo_id = None
    with transactions.create_scratch_pack() as scratch:
        ignored_steps, ignored_plan, protected_paths = await _plan_ignored_files(
            checkpoints, recorded, selection, reverted_paths, scratch, params
        )
        plan = await _plan_files(
            checkpoints, recorded, selection, reverted_paths, protected_paths, scratch, params
        )
        skipped_paths = {step.path for step in files}.intersection(plan.list_paths("skipped"))
        plan.edits += ignored_plan.edits
        plan.outcomes |= ignored_plan.outcomes
        await asyncio.to_thread(plan.resolve_directories)
        edited_paths = {edit.path for edit in plan.edits}
        changed_steps = [
            step for step in files if step.path in plan.outcomes and not edited_paths.isdisjoint(step.paths)
        ]
        restored = {path for step in changed_steps for path in step.paths}
        unchanged = {
            path for step in files if plan.outcomes.get(step.path) == "skipped" for path in step.paths
        }
        unchanged |= reverted_paths
        selection = selection._replace(
            staging=[change for change in selection.staging if change.path not in unchanged]
        )
        index_plan, notices = await _plan_index(context, checkpoints, recorded, selection, restored)
        index_paths = [step.path for step in index_plan.steps] if index_plan else []
        if (plan.edits or index_paths) and not params.dry_run:
            info = TransactionInfo(
                "turn/revert", f"Revert {format_turn_name(recorded.turn)}", force=params.force
            )
            transaction = FileTransaction(root, info, plan.edits)
            if index_plan and index_paths:
                transaction.index, transaction.staging = (
                    await index_plan.build_edits(),
                    StagingContext(index_plan.head),
                )
            undo_id = await transactions.apply(transaction)
            changed_paths = {*(edit.path for edit in plan.edits), *index_paths}
            partial_paths = changed_paths & {*selection.partial_reverts, *plan.list_paths("conflicted")}
            record_revert(
                checkpoints,
                params.turn_id,
                RevertRecords(changed_paths - partial_paths, partial_paths),
                undo_id,
            )
            context.turns.update_turn(params.turn_id, revert_undo_id=undo_id)
    changed = sorted(edit.path for edit in plan.edits if is_file_edit(edit))
    files += ignored_steps
    outcomes = [
        RevertedFile(path=to_wire(step.path), outcome=plan.outcomes.get(step.path, "already_reverted"))
        for step in files
    ]
    overlaps = [
        overlap.restrict_to(restored)
        for overlap in await list_overlaps(context.database, checkpoints, recorded)
    ]
    return TurnRevertResult(
        paths=take_path_page(changed),
        path_count=len(changed),
        merged=take_path_page(
            [step.origin or step.path for step in files if plan.outcomes.get(step.path) == "merged"]
        ),
        not_captured=list_not_captured(recorded),
        files=take_page(outcomes, len(outcomes), MAX_LISTED_BYTES)[0],
        file_count=sum(
            plan.outcomes.get(step.path) in ("reverted", "merged", "partly_reverted") for step in files
        ),
        conflict_count=len(plan.list_paths("conflicted")),
        index_paths=take_path_page(index_paths),
        index_path_count=len(index_paths),
        notices=[
            *(
                RevertNotice(kind="overlap", summary=overlap.format_summary())
                for overlap in overlaps
                if overlap.paths
            ),
            *_build_notice("conflicted", plan.list_paths("conflicted")),
            *_build_notice("skipped", skipped_paths),
            *_build_notice("ignored_skipped", set(plan.list_paths("skipped")) & ignored_plan.outcomes.keys()),
            *_build_notice("protected", plan.list_paths("protected")),
            *notices,
        ],
        undo_id=undo_id,
    )


async def _plan_ignored_files(
    checkpoints: CheckpointManager,
    recorded: RecordedTurn,
    selection: RevertSelection,
    reverted_paths: Collection[bytes],
    scratch: Pack,
    params: TurnRevertParams,
) -> tuple[list[Step], IgnoredPlan, set[bytes]]:
    """Return the selected ignored steps, their plan, and the files to protect for content that stays missing."""
    states = await asyncio.to_thread(read_ignored_states, checkpoints, recorded)
    named_paths = set(map(parse_path, params.paths or ()))
    steps = select_ignored_steps(recorded, states, selection.ignored_paths, named_paths)
    # A change to a file since its revert is the user's, and no conflict.
    restored_paths = states.at_start | (set(reverted_paths) - states.at_end)
    overwritable_paths = named_paths if params.overwrite else set()
    pending_steps = [
        step for step in steps if step.path in overwritable_paths or step.path not in restored_paths
    ]
    plan = await plan_ignored_steps(checkpoints, recorded.root, pending_steps, overwritable_paths, scratch)
    restored_paths |= {step.path for step in steps if plan.outcomes.get(step.path) != "skipped"}
    return steps, plan, find_protected_paths(recorded, restored_paths)


async def _plan_files(
    checkpoints: CheckpointManager,
    recorded: RecordedTurn,
    selection: RevertSelection,
    reverted_paths: Collection[bytes],
    protected_paths: Collection[bytes],
    scratch: Pack,
    params: TurnRevertParams,
) -> FileRevert:
    """Plan the file edits. A conflict at one of `reverted_paths` comes from an edit made since that revert."""
    contents = {encode_blob(content)[0]: content for _, content in selection.partial_reverts.values()}
    plan = FileRevert(checkpoints, recorded.root, scratch, params.overwrite, contents)
    await plan.plan_steps(selection.steps)
    for path in selection.partial_reverts.keys() & plan.outcomes.keys():
        plan.outcomes[path] = "partly_reverted"
    if not params.overwrite:
        plan.protect_paths(protected_paths)
    conflicts = plan.conflicts.difference(reverted_paths)
    if params.on_conflict == "markers":
        await asyncio.to_thread(plan.add_conflict_markers, conflicts)
    else:
        _require_no_conflicts(conflicts, selection.steps)
    return plan


async def _plan_index(
    context: RequestContext,
    checkpoints: CheckpointManager,
    recorded: RecordedTurn,
    selection: RevertSelection,
    restored_paths: Collection[bytes],
) -> tuple[IndexRevert | None, list[RevertNotice]]:
    """Plan the index edits. A repository that the Turn has broken must not block the revert of its files."""
    if not find_checkout_root(recorded.root):
        return None, []
    try:
        plan = IndexRevert(checkpoints, recorded, await context.workspace.open_git_repository())
        await plan.plan_changes(selection.staging, selection.partial_reverts)
        committed, staged = await plan.find_remaining_paths(restored_paths)
    except WorkbenchError as error:
        if error.code != "GIT_UNAVAILABLE":
            raise
        return None, [
            RevertNotice(kind="index_unreadable", summary=f"The index is not reverted: {error.message}")
        ]
    return plan, [*_build_notice("committed", committed), *_build_notice("staged", staged)]


def _build_notice(kind: RevertNoticeKind, paths: Collection[bytes]) -> Iterator[RevertNotice]:
    if paths:
        yield RevertNotice(kind=kind, summary=_NOTICE_TEMPLATES[kind].format(format_paths(paths)))


def _require_no_conflicts(conflicts: Collection[bytes], steps: Iterable[Step]) -> None:
    if not conflicts:
        return
    message = (
        f"Later edits to {format_path_list(conflicts)} overlap this Turn's. Nothing was changed. Leave "
        "those files out, revert the later Turns first, or write conflict markers with `onConflict`."
    )
    if unmergeable := [step.path for step in steps if step.path in conflicts and not step.is_end_captured]:
        message += f" `overwrite` restores {format_path_list(unmergeable)}, and backs up the current content for undo."
    raise WorkbenchError("CONFLICT", message, details={"paths": take_path_page(sorted(conflicts))})
