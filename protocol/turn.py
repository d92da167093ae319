from typing import Annotated, Literal

from pydantic import Field

from protocol.agent import ImageIds
from protocol.base import (
    Cursor,
    Id,
    Offset,
    Params,
    ThreadParams,
    Unused,
    WireModel,
)
from protocol.conversation import (
    Approval,
    FinalStatus,
    Item,
    Turn,
)
from protocol.git import ChangeKind
from protocol.limits import MIB

MAX_CHECKPOINT_FILE_BYTES = 16 * MIB
MAX_CHECKPOINT_BYTES = 4096 * MIB
MAX_CHECKPOINT_PATHS = 500_000
MAX_CHECKPOINT_STAGED_BYTES = 256 * MIB
MAX_INVENTORY_PATHS = 10_000
MAX_UNSAMPLED_DIRECTORIES = 50_000
MAX_CHECKPOINT_STORE_BYTES = 8192 * MIB
MAX_UNPUSHED_COMMITS = 100
MAX_UNPUSHED_COMMIT_BYTES = 32 * MIB
MAX_DROPPED_COMMIT_BYTES = 512 * MIB
MAX_COMMIT_STORE_BYTES = 2048 * MIB
CHECKPOINT_RETENTION_DAYS = 30
# A number, an id or an id prefix.
TURN_REFERENCE_PATTERN = r"[0-9]+|turn_[0-9a-f]+|[0-9a-f]{4,}"

Decision = Literal["approved_once", "approved_session", "denied"]
CheckpointState = Literal["running", "complete", "recovered"]
NotCapturedReason = Literal["ignored", "too_large", "repository", "unreadable"]
UncapturedStatus = Literal["added", "modified", "deleted", "unchanged"]
FileRevertState = Literal["applied", "partly_reverted", "conflicted", "reverted", "protected"]
TurnRevertState = Literal["applied", "partly_reverted", "reverted"]
EffectKind = Literal[
    "checkpoint_failed",
    "checkpoint_missed",
    "ignored_deleted",
    "ignored_overwritten",
    "uncaptured_deleted",
    "uncaptured_overwritten",
    "end_not_captured",
    "head_moved",
    "ref_moved",
    "ref_created",
    "ref_deleted",
    "refs_changed",
    "stash_created",
    "stash_dropped",
    "hooks_changed",
    "config_changed",
    "operation_started",
    "index_changed",
]
TurnPurpose = Literal["revert", "unattended_revert", "restore_refs"]
Sequence = Annotated[
    int,
    Field(description="The sequence number of the Thread's last event. This page reflects no later event."),
]


class TurnStartParams(ThreadParams):
    prompt: Annotated[str, Field(min_length=1)]
    message_id: Id = Field(description="An idempotency key: repeating it returns the same Turn.")
    agent: Annotated[str, Field(min_length=1, max_length=100)] | None = Field(
        default=None, description="A name from `agent/list`. If omitted, the client runs the Turn itself."
    )
    image_ids: ImageIds = Field(default=[])
    silence_seconds: Annotated[float, Field(gt=0, le=86_400)] = Field(
        default=900,
        description="The idle timeout: how long the agent may send nothing while no Approval is pending.",
    )
    command: Annotated[str, Field(min_length=1, max_length=4096)] | None = Field(
        default=None,
        description="The command line that the client will run itself. Requires a trusted project. When "
        "`interruptRequestedAt` is set, the client stops the command and calls `turn/complete`.",
    )
    model: Unused = None
    connection_id: Unused = None
    reasoning_effort: Unused = None
    skills: list[str] = Field(
        default=[], description="Accepted for compatibility with protocol 1.0, and ignored."
    )


class TurnReadParams(Params):
    turn_id: Id
    after: Offset = Field(default=0, description="The `nextAfter` of the previous page.")


class TurnParams(ThreadParams):
    turn_id: Id


class TurnCompleteParams(TurnParams):
    status: FinalStatus = "completed"
    exit_status: Annotated[int, Field(ge=0, le=255)] | None = Field(
        default=None,
        description="The exit status of the Turn's command, or 128 plus the signal that ended it. If given, it "
        "replaces `status`: the Turn is `interrupted` after a stop request, SIGHUP, SIGINT or SIGTERM, "
        "`completed` for 0, and otherwise `failed`.",
    )
    error_message: Annotated[str, Field(max_length=4000)] | None = Field(
        default=None, description="Why the Turn failed."
    )


class TurnListParams(ThreadParams):
    limit: Annotated[int, Field(ge=1, le=500)] = 100
    offset: Offset = 0


class TurnSnapshot(WireModel):
    turn: Turn
    items: list[Item]
    approvals: list[Approval] = Field(description="The Approvals of the Items on this page.")
    has_more: bool
    next_after: int | None
    sequence: Sequence


class TurnResult(WireModel):
    turn: Turn


class TurnInterruptResult(WireModel):
    accepted: bool
    turn: Turn


class TurnListResult(WireModel):
    turns: list[Turn]
    next_offset: int | None
    sequence: Sequence


class TurnChangesParams(TurnParams):
    limit: Annotated[int, Field(ge=1, le=5000)] = 500
    cursor: Cursor | None = None


class TurnFile(WireModel):
    path: str
    original_path: str | None
    status: ChangeKind
    revert_state: FileRevertState = Field(
        description="A `protected` file holds content from a path that the Turn's start did not capture, such as "
        "an ignored one. It may be the only copy, so a revert changes it only with `overwrite`. A "
        "`conflicted` file has a revert's conflict markers."
    )
    shared: bool = Field(description="Whether a Turn in `overlaps` recorded a change to it too.")


class IgnoredFile(WireModel):
    """An ignored file that the Turn deleted or overwrote, and its start captured. No method returns its content."""

    path: str
    status: Literal["deleted", "modified"]
    revert_state: Literal["applied", "reverted", "changed"] = Field(
        description="`changed` if it has been changed again since the Turn."
    )
    reverted_by_default: bool = Field(
        description="If false, a revert restores it only if `paths` names it exactly."
    )


class TurnEffect(WireModel):
    """A side effect of a Turn that its diff does not show. More kinds may be added: show `summary` for unknown ones."""

    kind: EffectKind
    summary: str
    paths: list[str] = Field(default=[], description="The first 20 affected paths.")
    path_count: int = 0
    old_commit: str | None = None
    new_commit: str | None = None
    ref: str | None = Field(
        default=None, description="The full name of the changed ref, or a stash's commit."
    )
    ref_state: Literal["restorable", "restored"] | None = Field(
        default=None,
        description="Set if the Turn deleted `ref` or dropped commits from it: see `turn/refs/restore`.",
    )


class TurnOverlap(WireModel):
    """A Turn that was active at the same time in the workspace. Each edit made meanwhile counts for both."""

    turn_id: str
    thread_id: str
    number: int | None
    path_count: int = Field(description="How many changed files the two Turns have in common.")
    summary: str


class NotCaptured(WireModel):
    """A file or directory that changed in the Turn but was not captured. Diffs and reverts exclude it."""

    path: str
    reason: NotCapturedReason
    status: UncapturedStatus = Field(description="`unchanged` if only the ignore rules changed.")


class TurnChangesResult(WireModel):
    checkpoint: CheckpointState | None = Field(
        description="Null if the Turn has no checkpoint. The changes of a `recovered` Turn may include later ones."
    )
    files: list[TurnFile]
    file_count: int
    not_captured: list[NotCaptured] = Field(description="The first 100 uncaptured paths.")
    not_captured_count: int
    ignored_files: list[IgnoredFile] = Field(description="Truncated to fit the response.")
    effects: list[TurnEffect]
    overlaps: list[TurnOverlap] = Field(description="The first 20 concurrent Turns.")
    revert_state: TurnRevertState | None = Field(
        description="The combined state of the Turn's file and index changes. Null if it has neither."
    )
    reverted_count: int = Field(description="How many of the `fileCount` files are reverted.")
    next_cursor: str | None


class TurnResolveParams(ThreadParams):
    reference: Annotated[str, Field(max_length=200)] | None = Field(
        default=None,
        description="A Turn's `number`, its id, or a unique prefix of the id of at least 4 characters.",
    )
    purpose: TurnPurpose = Field(
        default="revert",
        description="Selects the default. `revert` is the latest Turn with changes to revert. `unattended_revert` "
        "skips only reverted Turns. `restore_refs` is the latest Turn with a ref to restore.",
    )


class ApprovalRespondParams(Params):
    approval_id: Id
    decision: Decision
    option_id: Annotated[str, Field(max_length=1000)] | None = Field(
        default=None,
        description="The `id` of one of the agent's own `request.options`; `decision` must be that option's. "
        "Without it, `decision` must be in `request.decisions`.",
    )
    message: Annotated[str, Field(max_length=10_000)] | None = Field(
        default=None, description="A note that is stored with the decision."
    )


class ApprovalResult(WireModel):
    approval: Approval
