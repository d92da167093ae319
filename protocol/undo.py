from typing import Annotated

from pydantic import Field

from protocol.base import Cursor, Id, ThreadParams, Timestamp, WireModel

Force = Annotated[bool, Field(description="Proceed even if some content is too large to back up for undo.")]


class UndoEntry(WireModel):
    id: str
    operation: str = Field(description="The method that made the change, or `git/hooks`, `undo` or `redo`.")
    summary: str
    paths: list[str] = Field(description="The first few changed paths; `pathCount` is the total.")
    path_count: int
    not_kept: list[str] = Field(
        description="The first few paths whose content a forced change did not back up."
    )
    byte_size: int
    undoes: str | None = Field(description="For an undo, the entry that it reversed.")
    undone_by: str | None
    created_at: Timestamp


class UndoListParams(ThreadParams):
    limit: Annotated[int, Field(ge=1, le=500)] = 100
    cursor: Cursor | None = None


class UndoListResult(WireModel):
    entries: list[UndoEntry]
    next_cursor: str | None


class UndoApplyParams(ThreadParams):
    undo_id: Id | None = Field(
        default=None, description="Defaults to the latest change that has not been undone."
    )
    overwrite: bool = Field(
        default=False,
        description="Replace files that changed after the entry, instead of merging. Their content is backed up.",
    )
    force: Force = False


class Undoable(WireModel):
    undo_id: str


class UndoApplyResult(Undoable):
    summary: str
    merged: list[str] = Field(
        default=[], description="The first 100 files whose later edits were merged with the undo."
    )
