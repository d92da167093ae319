"""The handler for `turn/resolve`."""

import re

from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from core.application.runtime.records import get_thread
from core.application.transactions.manager import TransactionManager
from core.application.turns.checkpoints import CheckpointManager
from core.application.turns.ref_effects import find_restored_changes
from core.application.turns.revert_state import read_revert_states
from protocol.conversation import Turn
from protocol.errors import WorkbenchError
from protocol.paths import to_wire
from protocol.turn import TURN_REFERENCE_PATTERN, TurnResolveParams, TurnResult

_MAX_SEARCHED_TURNS = 100
_MAX_LISTED_MATCHES = 5
_MAX_NUMBER_DIGITS = 9
_MIN_PREFIX_LENGTH = 4


@method("turn/resolve")
async def resolve_turn(
    context: RequestContext,
    params: TurnResolveParams,
    checkpoints: CheckpointManager,
    transactions: TransactionManager,
) -> TurnResult:
    """Return the Turn that a number, an id or an id prefix names, from any Thread of this workspace. Without
    `reference`, return the default Turn for `purpose`."""
    context.turns.recover_orphans()
    if params.reference is not None:
        return TurnResult(turn=_find_referenced_turn(context, params.reference))
    if params.purpose == "restore_refs":
        return TurnResult(turn=await _find_turn_with_dropped_refs(context, checkpoints))
    is_unattended = params.purpose == "unattended_revert"
    return TurnResult(turn=await _find_turn_to_revert(context, checkpoints, transactions, is_unattended))


def _find_referenced_turn(context: RequestContext, reference: str) -> Turn:
    turns, workspace_path = context.database.turns, to_wire(context.workspace.root)
    matches: list[Turn] = []
    if re.fullmatch(TURN_REFERENCE_PATTERN, reference):
        if reference.isdecimal() and len(reference) <= _MAX_NUMBER_DIGITS:
            matches = turns.list_by_number(workspace_path, int(reference))
        if not matches and len(reference) >= _MIN_PREFIX_LENGTH:
            prefix = "turn_" + reference.removeprefix("turn_")
            matches = turns.list_by_id_prefix(workspace_path, prefix, _MAX_LISTED_MATCHES)
    if len(matches) == 1:
        return matches[0]
    if matches:
        listed = ", ".join(turn.id for turn in matches)
        raise WorkbenchError("INVALID_REQUEST", f"{reference} matches several Turns. Pass one of: {listed}.")
    if turn := turns.get(reference):
        other_path = get_thread(context.database, turn.thread_id).workspace_path
        raise WorkbenchError(
            "INVALID_REQUEST", f"That Turn belongs to {other_path}. Send the request from that directory."
        )
    raise WorkbenchError(
        "TURN_NOT_FOUND", f"There is no Turn {reference} in this workspace. `turn/list` lists them."
    )


def _list_recent_turns(context: RequestContext) -> list[Turn]:
    return context.database.turns.list_in_workspace(to_wire(context.workspace.root), _MAX_SEARCHED_TURNS)


async def _find_turn_to_revert(
    context: RequestContext,
    checkpoints: CheckpointManager,
    transactions: TransactionManager,
    is_unattended: bool,
) -> Turn:
    """Return the latest Turn that is not reverted, or else the latest reverted one.

    Turns that changed nothing are skipped only if the user will confirm the choice (`is_unattended` is false).
    """
    reverted_turn = None
    for turn in _list_recent_turns(context):
        recorded = await checkpoints.find_recorded_turn(
            context.workspaces.load_workspace(turn.thread_id), turn.id
        )
        state = (
            (await read_revert_states(context, checkpoints, transactions, recorded)).turn
            if recorded
            else None
        )
        if state == "reverted" and (turn.revert_undo_id or not is_unattended):
            reverted_turn = reverted_turn or turn
        elif state or is_unattended:
            return turn
    if reverted_turn:
        return reverted_turn
    raise WorkbenchError(
        "TURN_NOT_FOUND", "No recent Turn changed files in this workspace. `turn/list` lists them."
    )


async def _find_turn_with_dropped_refs(context: RequestContext, checkpoints: CheckpointManager) -> Turn:
    """Return the latest Turn that deleted a ref or dropped commits, unless all of that has been restored."""
    for turn in _list_recent_turns(context):
        recorded = await checkpoints.find_recorded_turn(
            context.workspaces.load_workspace(turn.thread_id), turn.id
        )
        changes = [change for change in recorded.end.ref_changes if change.is_destructive] if recorded else []
        if changes and set(changes) - await find_restored_changes(
            await context.workspace.open_git_repository(), changes
        ):
            return turn
    raise WorkbenchError("TURN_NOT_FOUND", "No recent Turn has a branch, tag or stash left to restore.")
