"""The handlers for `checkpoint/create` and `checkpoint/list`."""

import asyncio
from datetime import datetime

from core.adapters.checkpoints.timeline import TimelineEntry
from core.adapters.clock import format_timestamp
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.turns.checkpoints import CheckpointManager
from core.domain.paging import decode_cursor, encode_cursor, take_page
from protocol.checkpoint import (
    Checkpoint,
    CheckpointCreateParams,
    CheckpointListParams,
    CheckpointListResult,
    CheckpointResult,
)
from protocol.errors import WorkbenchError

_MAX_SEQUENCE = 2**63 - 1
# A timestamp on the wire is truncated to this resolution.
_MICROSECOND = 1e-6


@method("checkpoint/create", Order.CHANGE, needs_trust=True)
async def create_checkpoint(
    context: RequestContext, params: CheckpointCreateParams, checkpoints: CheckpointManager
) -> CheckpointResult:
    """Take a checkpoint of the workspace: its files, small ignored files, the index, HEAD and the refs. It is
    allowed while a Turn is active."""
    checkpoint = await checkpoints.create_checkpoint(context.workspace, "manual", params.label)
    return CheckpointResult(checkpoint=to_wire_checkpoint(checkpoint))


@method("checkpoint/list")
async def list_checkpoints(
    context: RequestContext, params: CheckpointListParams, checkpoints: CheckpointManager
) -> CheckpointListResult:
    """List the workspace's checkpoints, the newest first. `git/diff` with `checkpointId` returns what has changed
    since one."""
    sequence = decode_cursor(params.cursor, int)[0] if params.cursor else _MAX_SEQUENCE
    entries = await asyncio.to_thread(
        checkpoints.store.timeline.list_checkpoints,
        context.workspace.root,
        params.limit + 1,
        max(0, min(sequence, _MAX_SEQUENCE)),
        None if params.until is None else _parse_time(params.until) + _MICROSECOND,
    )
    page, has_more = take_page(map(to_wire_checkpoint, entries), params.limit)
    return CheckpointListResult(
        checkpoints=page, next_cursor=encode_cursor(entries[len(page)].sequence) if has_more else None
    )


def to_wire_checkpoint(entry: TimelineEntry) -> Checkpoint:
    return Checkpoint(
        id=entry.id,
        created_at=format_timestamp(entry.created_at),
        reason=entry.reason,
        label=entry.label,
        turn_id=entry.turn_id,
        head=entry.head,
        branch=entry.branch,
    )


def format_checkpoint_name(entry: TimelineEntry) -> str:
    return f"checkpoint {entry.label or format_timestamp(entry.created_at)}"


def _parse_time(timestamp: str) -> float:
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except ValueError, OverflowError:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"`until` must be an ISO 8601 time, such as 2027-01-31T14:05:00Z, not {timestamp!a}.",
        ) from None
