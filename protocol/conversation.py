"""A Thread's stored records. Startup imports these, so the Turn methods' models are in turn.py."""

from typing import Literal

from pydantic import Field

from protocol.base import JsonObject, Timestamp, WireModel

TurnStatus = Literal["queued", "running", "waiting_approval", "completed", "failed", "interrupted"]
FinalStatus = Literal["completed", "failed", "interrupted"]
ItemStatus = Literal["pending", "in_progress", "completed", "failed", "declined"]
ItemKind = Literal[
    "user_message",
    "assistant_message",
    "reasoning_summary",
    "plan",
    "tool_call",
    "command_execution",
    "file_change",
    "diff",
    "test_result",
    "approval_request",
    "artifact",
    "error",
    "completion",
]
ApprovalCategory = Literal["command", "file_write", "network", "external_tool", "destructive"]
ApprovalStatus = Literal["pending", "approved_once", "approved_session", "denied", "cancelled", "expired"]


class Turn(WireModel):
    id: str
    thread_id: str
    ordinal: int
    number: int | None = Field(
        default=None,
        description="The number to show. It counts the Turns of all Threads in the workspace, and is null for a "
        "test run outside any Turn.",
    )
    prompt: str
    status: TurnStatus
    agent: str | None = Field(
        default=None, description="The agent's name. Null if the client runs the Turn itself."
    )
    command: str | None = Field(
        default=None, description="The command line that the client runs as this Turn."
    )
    image_ids: list[str] = Field(default=[], description="The images that were sent with the prompt.")
    source: Literal["hook"] | None = Field(
        default=None,
        description="`hook` if `agent` runs in a terminal and its hooks report this Turn. It then has no Approvals: "
        "`waiting_approval` means that the agent asks for permission in its terminal.",
    )
    missed_checkpoint_count: int = Field(
        default=0, description="How many checkpoints failed or came too late. An `error` Item describes each."
    )
    stop_reason: str | None = None
    error_code: str | None = None
    error_message: str | None = None
    started_at: Timestamp | None = None
    interrupt_requested_at: Timestamp | None = None
    completed_at: Timestamp | None = None
    revert_undo_id: str | None = Field(
        default=None, description="The undo entry of the Turn's latest revert."
    )


class Item(WireModel):
    id: str
    thread_id: str
    turn_id: str
    ordinal: int
    kind: ItemKind
    status: ItemStatus
    summary: str
    payload: JsonObject
    created_at: Timestamp
    updated_at: Timestamp


class Approval(WireModel):
    id: str
    thread_id: str
    turn_id: str
    item_id: str
    category: ApprovalCategory
    status: ApprovalStatus
    request: JsonObject
    decision: JsonObject | None = None
    requested_at: Timestamp
    resolved_at: Timestamp | None = None
