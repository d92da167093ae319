"""Handlers that start, read, list, complete and interrupt Turns."""

import asyncio
import contextlib

from core.adapters.clock import generate_id, get_current_timestamp
from core.adapters.store.database import Database
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread, get_turn, require_unarchived
from core.application.runtime.turn_log import TurnFailure
from core.application.runtime.workspace import Workspace, require_trust
from core.application.turns.agents.prompt_content import validate_prompt
from core.application.turns.agents.registry import get_launch_config
from core.application.turns.agents.runner import AgentRunner
from core.application.turns.checkpoints import CheckpointManager
from core.application.turns.turn_completion import TurnCompletion
from core.domain.paging import measure_json_bytes, take_page
from protocol.conversation import Turn
from protocol.errors import WorkbenchError, make_turn_active_error
from protocol.limits import MAX_PAGE_BYTES
from protocol.thread import Thread
from protocol.turn import (
    TurnCompleteParams,
    TurnInterruptResult,
    TurnListParams,
    TurnListResult,
    TurnParams,
    TurnReadParams,
    TurnResult,
    TurnSnapshot,
    TurnStartParams,
)

_MAX_ITEMS_PER_PAGE = 1000
_INTERRUPT_TIMEOUT_SECONDS = 15


@method("turn/start", Order.CHANGE)
async def start_turn(
    context: RequestContext,
    params: TurnStartParams,
    checkpoints: CheckpointManager,
    agent_runner: AgentRunner,
    turn_completion: TurnCompletion,
) -> TurnSnapshot:
    """Start a Turn, with a checkpoint if the project is trusted. With `agent`, that agent receives the prompt, and no
    client may change the workspace until it ends. Otherwise only this client may, until it calls `turn/complete`."""
    validate_prompt(context.database, params)
    if params.agent and params.command:
        raise WorkbenchError("INVALID_REQUEST", "Pass `agent` or `command`, not both.")
    await context.workspaces.wait_for_setup(params.thread_id)
    async with context.lock_workspace() as workspace:
        context.turns.recover_orphans()
        turn = context.database.turns.find_by_message_id(
            params.thread_id, params.message_id
        ) or await _create_turn(context, checkpoints, agent_runner, turn_completion, workspace, params)
    return _build_snapshot(context.database, turn.id)


@method("turn/read")
def read_turn(context: RequestContext, params: TurnReadParams) -> TurnSnapshot:
    """Return a Turn with as many of its Items as fit one message."""
    context.turns.recover_orphans()
    return _build_snapshot(context.database, params.turn_id, params.after)


@method("turn/list")
def list_turns(context: RequestContext, params: TurnListParams) -> TurnListResult:
    """List a Thread's Turns, the newest first."""
    get_thread(context.database, params.thread_id)
    context.turns.recover_orphans()
    sequence = context.database.events.get_last_sequence(params.thread_id)
    rows = context.database.turns.iter_in_thread(params.thread_id, params.offset)
    turns, has_more = take_page(rows, params.limit)
    return TurnListResult(
        turns=turns, next_offset=params.offset + len(turns) if has_more else None, sequence=sequence
    )


@method("turn/complete", Order.CHANGE)
async def complete_turn(
    context: RequestContext, params: TurnCompleteParams, turn_completion: TurnCompletion
) -> TurnResult:
    """End a Turn whose work the client did itself. A Turn that has already ended is unchanged."""
    context.turns.recover_orphans()
    turn = get_turn(context.database, params.turn_id, params.thread_id)
    if turn.agent and not turn.source and not turn.completed_at:
        raise WorkbenchError("CONFLICT", f"{turn.agent} is working on this Turn. `turn/interrupt` stops it.")
    status, error_message = params.status, params.error_message
    if params.exit_status is not None and not turn.completed_at:
        status = turn_completion.get_final_status(turn, params.exit_status)
        if status == "failed":
            error_message = error_message or f"The command ended with status {params.exit_status}."
    failure = TurnFailure("CLIENT_FAILED", error_message) if error_message else None
    await turn_completion.finish_turn(turn.id, status, status, failure)
    return TurnResult(turn=get_turn(context.database, turn.id))


@method("turn/interrupt", Order.CHANGE)
async def interrupt_turn(
    context: RequestContext, params: TurnParams, turn_completion: TurnCompletion
) -> TurnInterruptResult:
    """Stop a Turn, in whichever server it runs, and cancel its Approvals. The response is sent once it has ended.
    `accepted` is false if it had already ended. A Turn whose `source` is `hook` is ended, but its agent runs on."""
    context.turns.recover_orphans()
    with context.database.transaction():
        turn = get_turn(context.database, params.turn_id, params.thread_id)
        if not turn.completed_at:
            context.turns.update_turn(
                turn.id, interrupt_requested_at=turn.interrupt_requested_at or get_current_timestamp()
            )
            context.turns.cancel_approvals(turn.id)
    if (turn.agent or turn.command) and not turn.source and turn.id not in context.session.own_turn_ids:
        # Its checkpoint must come after the last write, so the server or client that runs it ends it.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_INTERRUPT_TIMEOUT_SECONDS):
                await context.turns.wait_until(lambda: get_turn(context.database, turn.id).completed_at)
    await turn_completion.finish_turn(
        turn.id, "interrupted", "ended_by_user" if turn.source else "interrupted"
    )
    return TurnInterruptResult(accepted=not turn.completed_at, turn=get_turn(context.database, turn.id))


async def _create_turn(
    context: RequestContext,
    checkpoints: CheckpointManager,
    agent_runner: AgentRunner,
    turn_completion: TurnCompletion,
    workspace: Workspace,
    params: TurnStartParams,
) -> Turn:
    """Take the checkpoint, store the Turn and start its agent. The caller holds the checkout's lock."""
    turn_id = generate_id("turn")
    if params.agent or params.command:
        require_trust(workspace)
    _require_startable(get_thread(context.database, params.thread_id))
    context.workspaces.require_idle(workspace.root)
    launch_config = get_launch_config(params.agent) if params.agent else None
    variables = context.workspaces.commands.build_variables(params.thread_id) if launch_config else {}
    await checkpoints.take_start_checkpoint(workspace, turn_id)
    with context.database.transaction():
        # The checkpoint took time, and outside a checkout the lock does not cover ancestors or descendants.
        thread = get_thread(context.database, params.thread_id)
        _require_startable(thread)
        context.workspaces.require_idle(workspace.root)
        turn = context.turns.begin_turn(turn_id, thread, params)
    if launch_config:
        launch_config = launch_config._replace(environment={**launch_config.environment, **variables})
        agent_runner.start_turn(turn, workspace.root, launch_config, params.silence_seconds)
    else:
        context.session.own_turn_ids.add(turn_id)
        context.session.on_close.push_async_callback(
            turn_completion.finish_turn, turn_id, "interrupted", "client_left"
        )
    return turn


def _require_startable(thread: Thread) -> None:
    """Raise an error if `thread` is archived or has an active Turn."""
    require_unarchived(thread)
    if thread.status in ("running", "waiting"):
        raise make_turn_active_error(
            "TURN_ALREADY_ACTIVE",
            "This Thread has an active Turn. Complete or interrupt it first.",
            thread.id,
        )


def _build_snapshot(database: Database, turn_id: str, after: int = 0) -> TurnSnapshot:
    """Return the Turn with one page of the Items whose ordinal is greater than `after`."""
    # Another server may be writing, and the Items must be those of `sequence`.
    with database.transaction():
        turn = get_turn(database, turn_id)
        items = database.items.iter_in_turn(turn_id, after)
        pairs, has_more = take_page(
            ((item, database.approvals.find_by_item_id(item.id)) for item in items),
            _MAX_ITEMS_PER_PAGE,
            MAX_PAGE_BYTES - measure_json_bytes(turn),
        )
        return TurnSnapshot(
            turn=turn,
            items=[item for item, _ in pairs],
            approvals=[approval for _, approval in pairs if approval],
            has_more=has_more,
            next_after=pairs[-1][0].ordinal if has_more else None,
            sequence=database.events.get_last_sequence(turn.thread_id),
        )
