"""Determines which of a Turn's files are reverted, from the disk, the index and the undo history."""

import asyncio
import contextlib
import functools
from collections.abc import Collection
from typing import NamedTuple

from core.adapters.files.confined_directory import ConfinedDirectory
from core.application.runtime.context import RequestContext
from core.application.transactions.manager import TransactionManager
from core.application.turns.checkpoints import CheckpointManager, RecordedTurn
from core.application.turns.file_revert import FileRevert
from core.application.turns.ignored_revert import IgnoredStates, find_protected_paths, read_ignored_states
from core.application.turns.index_revert import IndexRevert
from core.domain.checkpoint import Step
from protocol.errors import WorkbenchError
from protocol.paths import to_wire
from protocol.turn import FileRevertState, IgnoredFile, TurnRevertState


class RevertRecords(NamedTuple):
    """The paths whose reverts are in effect. A `partial` one was of some hunks, or wrote conflict markers."""

    complete: set[bytes]
    partial: set[bytes]


class RevertStates(NamedTuple):
    files: dict[bytes, FileRevertState]
    turn: TurnRevertState | None
    ignored_files: list[IgnoredFile]


async def read_revert_states(
    context: RequestContext,
    checkpoints: CheckpointManager,
    transactions: TransactionManager,
    recorded: RecordedTurn,
) -> RevertStates:
    """Return the revert state of each file and of the Turn.

    A file is reverted if a revert would not change it, or if edits made since its revert conflict.
    """
    files, staging = recorded.changes.files, recorded.end.staging
    reverted, pending_index = set[bytes](), {change.path for change in staging}
    recorded_paths, partial_paths, marked_paths = set[bytes](), set[bytes](), set[bytes]()
    if recorded.state != "running" and recorded.root == context.workspace.root:
        recorded_paths, partial_paths = await read_revert_records(checkpoints, transactions, recorded)
        # A workspace that cannot be read shows no revert, and the Turn's changes are still listed.
        with contextlib.suppress(WorkbenchError, OSError):
            if candidates := await asyncio.to_thread(
                _list_candidates, recorded, recorded_paths | partial_paths
            ):
                with transactions.create_scratch_pack() as scratch:
                    plan = FileRevert(checkpoints, recorded.root, scratch)
                    await plan.plan_steps(candidates)
                unreverted = plan.outcomes.keys() | (plan.conflicts - recorded_paths)
                reverted, marked_paths = {step.path for step in candidates} - unreverted, plan.marked_paths
            if staging and (reverted or not files):
                index_plan = IndexRevert(checkpoints, recorded, await context.workspace.open_git_repository())
                await index_plan.plan_changes(
                    [change for change in staging if change.path not in recorded_paths]
                )
                pending_index = {step.path for step in index_plan.steps}
    ignored = await asyncio.to_thread(read_ignored_states, checkpoints, recorded)
    ignored_files = [_build_ignored_file(step, ignored, recorded_paths) for step in recorded.ignored_steps]
    protected_paths = find_protected_paths(
        recorded, ignored.at_start | (ignored.at_end & ignored.default) | recorded_paths
    )
    states: dict[bytes, FileRevertState] = {}
    for step in files:
        if step.path in reverted and pending_index.isdisjoint(step.paths):
            states[step.path] = "reverted"
        elif step.path in partial_paths:
            states[step.path] = "conflicted" if step.path in marked_paths else "partly_reverted"
        else:
            states[step.path] = "protected" if step.path in protected_paths else "applied"
    # An ignored file that has changed again, or is restored only by name, does not keep the Turn unreverted.
    counted_states = [
        *states.values(),
        *(
            file.revert_state
            for file in ignored_files
            if file.reverted_by_default and file.revert_state != "changed"
        ),
    ]
    turn_state: TurnRevertState | None = "applied"
    if not (counted_states or staging):
        turn_state = None
    elif set(counted_states) <= {"reverted"} and not pending_index:
        turn_state = "reverted"
    elif "reverted" in counted_states or partial_paths:
        turn_state = "partly_reverted"
    return RevertStates(states, turn_state, ignored_files)


def _build_ignored_file(step: Step, states: IgnoredStates, reverted_paths: Collection[bytes]) -> IgnoredFile:
    is_reverted = step.path in states.at_start or step.path in reverted_paths
    return IgnoredFile(
        path=to_wire(step.path),
        status="modified" if step.after else "deleted",
        revert_state="applied" if step.path in states.at_end else "reverted" if is_reverted else "changed",
        reverted_by_default=step.path in states.default,
    )


def record_revert(checkpoints: CheckpointManager, turn_id: str, records: RevertRecords, undo_id: str) -> None:
    """Store the paths of the revert `undo_id`. A path can have several partial reverts, so their keys add its id."""
    partial_keys = (b"%b\0%b" % (path, undo_id.encode()) for path in records.partial)
    checkpoints.store.add_reverted_paths(turn_id, [*records.complete, *partial_keys], undo_id)


async def read_revert_records(
    checkpoints: CheckpointManager, transactions: TransactionManager, recorded: RecordedTurn
) -> RevertRecords:
    """Return the paths whose revert is in effect, through any number of undos and redos."""
    if not recorded.turn.revert_undo_id:
        return RevertRecords(set(), set())

    @functools.cache
    def is_in_effect(undo_id: str) -> bool:
        undo_count = 0
        while (entry := transactions.store.get_entry(undo_id)) and entry.undone_by:
            undo_id, undo_count = entry.undone_by, undo_count + 1
        return undo_count % 2 == 0

    def read_paths() -> RevertRecords:
        undo_ids = checkpoints.store.read_reverted_paths(recorded.turn.id)
        keys = {key for key, undo_id in undo_ids.items() if is_in_effect(undo_id)}
        complete = {key for key in keys if b"\0" not in key}
        return RevertRecords(complete, {key.partition(b"\0")[0] for key in keys} - complete)

    return await asyncio.to_thread(read_paths)


def _list_candidates(recorded: RecordedTurn, recorded_paths: Collection[bytes]) -> list[Step]:
    """List the files that may be reverted. The others differ in size from the start, so they are not read."""
    with ConfinedDirectory(recorded.root) as root_directory:

        def has_start_size(step: Step) -> bool:
            info = root_directory.get_stat(step.origin or step.path)
            if step.before and step.old:
                return info is not None and info.st_size == step.before.size
            return (info is None) == (step.before is None)

        return [
            step for step in recorded.changes.files if step.path in recorded_paths or has_start_size(step)
        ]
