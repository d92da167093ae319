"""The handler for `turn/changes`."""

import contextlib
from typing import NamedTuple

from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from core.application.runtime.page_states import PageStates
from core.application.runtime.records import get_turn
from core.application.transactions.manager import TransactionManager
from core.application.turns.checkpoints import CheckpointManager, RecordedTurn
from core.application.turns.effects import describe_missed_checkpoints, get_not_captured, list_effects
from core.application.turns.overlaps import list_overlaps
from core.application.turns.ref_effects import find_restored_changes
from core.application.turns.revert_state import RevertStates, read_revert_states
from core.application.turns.turn_diffs import get_steps_from, make_change
from core.domain.checkpoint import Step
from core.domain.paging import decode_cursor, encode_cursor, take_page
from core.domain.turn_boundary import RefChange
from protocol.errors import WorkbenchError
from protocol.limits import KIB
from protocol.paths import to_wire
from protocol.turn import FileRevertState, NotCaptured, TurnChangesParams, TurnChangesResult, TurnFile

# Revert states are read from the disk, so only a page that follows at once may reuse them.
_LISTING_TTL_SECONDS = 1


class _Listing(NamedTuple):
    """What all pages share. `summary` is a result without files."""

    summary: TurnChangesResult
    steps: list[Step]
    revert_states: dict[bytes, FileRevertState]
    shared_paths: set[bytes]


class TurnListings(PageStates[_Listing]):
    def __init__(self) -> None:
        super().__init__(_LISTING_TTL_SECONDS)


@method("turn/changes")
async def list_changes(
    context: RequestContext,
    params: TurnChangesParams,
    checkpoints: CheckpointManager,
    transactions: TransactionManager,
    turn_listings: TurnListings,
) -> TurnChangesResult:
    """List the files that a Turn changed, in path order and with their revert state, and its other effects.
    `git/diff` with `turnId` returns the diffs."""
    start = decode_cursor(params.cursor, bytes)[0] if params.cursor else b""
    key = params.thread_id, params.turn_id
    listing = turn_listings.take_state((key, params.cursor)) or await _read_listing(
        context, checkpoints, transactions, params.turn_id
    )
    remaining_steps = get_steps_from(listing.steps, start)
    entries = (
        _build_turn_file(step, listing.revert_states[step.path], step.path in listing.shared_paths)
        for step in remaining_steps
    )
    files, has_more = take_page(entries, params.limit, 450 * KIB)
    next_cursor = encode_cursor(remaining_steps[len(files)].path) if has_more else None
    if next_cursor:
        turn_listings.put_state((key, next_cursor), listing)
    return listing.summary.model_copy(update={"files": files, "next_cursor": next_cursor})


async def _read_listing(
    context: RequestContext, checkpoints: CheckpointManager, transactions: TransactionManager, turn_id: str
) -> _Listing:
    recorded = await checkpoints.find_recorded_turn(context.workspace, turn_id)
    steps = recorded.changes.files if recorded else []
    states = (
        await read_revert_states(context, checkpoints, transactions, recorded)
        if recorded
        else RevertStates({}, None, [])
    )
    overlaps = await list_overlaps(context.database, checkpoints, recorded) if recorded else []
    summary = TurnChangesResult(
        checkpoint=recorded.state if recorded else None,
        files=[],
        file_count=len(steps),
        not_captured=list_not_captured(recorded) if recorded else [],
        not_captured_count=len(get_not_captured(recorded)) if recorded else 0,
        ignored_files=take_page(states.ignored_files, len(states.ignored_files), 150 * KIB)[0],
        effects=describe_missed_checkpoints(get_turn(context.database, turn_id))
        + (list_effects(recorded, await _find_restored_refs(context, recorded)) if recorded else []),
        overlaps=[overlap.to_wire_model() for overlap in overlaps],
        revert_state=states.turn,
        reverted_count=list(states.files.values()).count("reverted"),
        next_cursor=None,
    )
    return _Listing(summary, steps, states.files, {path for overlap in overlaps for path in overlap.paths})


async def _find_restored_refs(context: RequestContext, recorded: RecordedTurn) -> set[RefChange]:
    if any(change.is_destructive for change in recorded.end.ref_changes):
        # The Turn's changes are listed even if git cannot read the repository.
        with contextlib.suppress(WorkbenchError):
            return await find_restored_changes(
                await context.workspace.open_git_repository(), recorded.end.ref_changes
            )
    return set()


def list_not_captured(recorded: RecordedTurn) -> list[NotCaptured]:
    """Return the first page of the changed paths that no checkpoint has captured."""
    entries = (
        NotCaptured(path=to_wire(path), reason=reason, status=status)
        for path, (reason, status) in get_not_captured(recorded).items()
    )
    return take_page(entries, 100, 100 * KIB)[0]


def _build_turn_file(step: Step, revert_state: FileRevertState, is_shared: bool) -> TurnFile:
    change = make_change(step)
    return TurnFile(
        path=to_wire(step.path),
        original_path=None if step.origin is None else to_wire(step.origin),
        status=change.get_kind(change.get_new_mode(None)) if step.is_end_captured else "modified",
        revert_state=revert_state,
        shared=is_shared,
    )
