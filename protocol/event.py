from typing import Annotated, Literal

from pydantic import Field

from protocol.base import JsonObject, Offset, ThreadParams, Timestamp, WireModel

EventType = Literal[
    "thread.created",
    "thread.updated",
    "thread.renamed",
    "thread.archived",
    "turn.started",
    "turn.updated",
    "turn.completed",
    "turn.recovered",
    "item.created",
    "item.delta",
    "item.updated",
    "approval.requested",
    "approval.resolved",
]


def get_notification_method(event_type: str) -> str:
    """Return the JSON-RPC notification method that carries events of `event_type`."""
    return "thread.updated" if event_type.startswith("thread.") else event_type


class Event(WireModel):
    event_id: str
    sequence: int
    type: EventType
    thread_id: str
    turn_id: str | None
    item_id: str | None
    timestamp: Timestamp
    payload: JsonObject


class EventReplayParams(ThreadParams):
    after: Offset = 0
    limit: Annotated[int, Field(ge=1, le=1000)] = 500


class EventReplayResult(WireModel):
    events: list[Event]
    next_after: int | None = Field(description="The `after` value for the next page. Null on the last page.")
    has_more: bool
