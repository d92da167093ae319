from typing import Annotated, Literal

from pydantic import Field

from protocol.base import Cursor, Id, Label, ThreadParams, Timestamp, WireModel, WirePath
from protocol.limits import MIB
from protocol.undo import Force

MAX_IGNORED_FILES = 1000
MAX_IGNORED_BYTES = 64 * MIB
# An ignored directory with more paths, or a file extension with more ignored files, is taken for generated output.
MAX_IGNORED_GROUP_PATHS = 200

CheckpointReason = Literal["turn_start", "turn_end", "tool", "edit", "manual", "restore"]
RestoreAction = Literal["created", "overwritten", "deleted"]
RestoreNoticeKind = Literal[
    "ignored_skipped",
    "not_captured",
    "index_not_restored",
    "head_moved",
    "refs_lost",
    "operation_in_progress",
]
CheckpointId = Annotated[Id, Field(description="A checkpoint's id, or a unique prefix of it.")]


class Checkpoint(WireModel):
    id: str
    created_at: Timestamp
    reason: CheckpointReason = Field(
        description="`tool` is before a tool call, `edit` after a burst of edits, and `restore` before a restore."
    )
    label: str | None
    turn_id: str | None
    head: str | None = Field(description="The commit of HEAD. Null if there was none.")
    branch: str | None


class CheckpointCreateParams(ThreadParams):
    label: Label | None = None


class CheckpointResult(WireModel):
    checkpoint: Checkpoint


class CheckpointListParams(ThreadParams):
    until: Annotated[Timestamp, Field(max_length=100)] | None = Field(
        default=None, description="List only the checkpoints that were taken at or before this time."
    )
    limit: Annotated[int, Field(ge=1, le=500)] = 100
    cursor: Cursor | None = None


class CheckpointListResult(WireModel):
    checkpoints: list[Checkpoint]
    next_cursor: str | None


class CheckpointRestoreParams(ThreadParams):
    checkpoint_id: CheckpointId
    paths: list[WirePath] | None = Field(default=None, description="Restore only these files or directories.")
    dry_run: bool = False
    expected_revision: Id | None = Field(
        default=None,
        description="The `revision` of a dry run. If the restore would now differ from it, it is CONFLICT.",
    )
    force: Force = False


class CheckpointRefsRestoreParams(ThreadParams):
    checkpoint_id: CheckpointId
    refs: Annotated[list[Annotated[str, Field(max_length=4096)]], Field(max_length=1000)] | None = Field(
        default=None,
        description="Restore only these: a dry run's `ref`, the name of a branch or tag, or `stash`.",
    )
    dry_run: bool = False
    force: Force = False


class RestoredFile(WireModel):
    path: str
    action: RestoreAction
    ignored: bool = Field(description="Whether git ignored it at the checkpoint. No diff shows such a file.")


class RestoreNotice(WireModel):
    """A difference that remains after the restore. More kinds may be added: show `summary` for unknown ones."""

    kind: RestoreNoticeKind
    summary: str
    paths: list[str] = Field(default=[], description="The first 20 affected paths.")


class CheckpointRestoreResult(WireModel):
    checkpoint: Checkpoint
    paths: list[str] = Field(description="The changed files, truncated to fit. `pathCount` is the total.")
    path_count: int
    files: list[RestoredFile] = Field(description="What happens to each changed file, truncated to fit.")
    index_paths: list[str] = Field(description="The paths whose index entries change, truncated to fit.")
    index_path_count: int
    notices: list[RestoreNotice]
    revision: str
    undo_id: str | None = Field(description="Null in a dry run, or if there was nothing to restore.")
