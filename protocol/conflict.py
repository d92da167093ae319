"""Models for reading and resolving merge conflicts."""

from typing import Annotated, Literal

from pydantic import Field

from protocol.base import ThreadParams, WireModel, WirePath
from protocol.git import ReviewedParams
from protocol.undo import Undoable

ResolvedSide = Literal["ours", "theirs", "both"]
ConflictIndex = Annotated[int, Field(ge=0, le=2**31)]


class GitConflictsParams(ThreadParams):
    path: WirePath
    index: ConflictIndex = Field(
        default=0, description="The 0-based conflict to return. A larger index returns the last one."
    )


class SideNames(WireModel):
    """The branch of each side, or else its commit or a description."""

    ours: str
    theirs: str


class ConflictSide(WireModel):
    lines: list[str] = Field(description="The first lines, each truncated to 500 characters.")
    line_count: int


class Conflict(WireModel):
    index: int
    line: int = Field(description="The line number of its first marker.")
    ours: ConflictSide
    theirs: ConflictSide


class GitConflictsResult(WireModel):
    revision: str = Field(description="The `expectedRevision` for `git/resolve`.")
    side_names: SideNames
    conflict_count: int = Field(
        description="0 for a binary or deleted file, and after the markers are removed."
    )
    conflict: Conflict | None
    deleted_by: Literal["ours", "theirs"] | None = Field(description="The side that does not have the file.")
    edited: bool = Field(description="The file has no conflict to choose from, and equals neither side.")


class GitResolveParams(ReviewedParams):
    side: ResolvedSide = Field(description="`both` keeps our lines, then theirs.")
    conflict: ConflictIndex | None = Field(
        default=None, description="Resolve only the conflict with this `index`. Defaults to all of them."
    )
    whole_file: bool = Field(
        default=False,
        description="Replace the file with that side's version, dropping the edits that merged cleanly.",
    )


class GitResolveResult(Undoable):
    resolved: bool = Field(description="True if no conflict is left in the file, which is then staged.")
