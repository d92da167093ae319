from typing import Literal

from pydantic import Field

from protocol.base import Cursor, WireModel
from protocol.git import DiffSourceParams

GeneratedKind = Literal["lock_file", "generated"]


class MoveEnd(WireModel):
    """The lines of a moved block on one side of a file's diff."""

    path: str = Field(description="The file's `path` in the diff.")
    fingerprint: str = Field(description="That of the diff to which the line numbers apply.")
    first_line: int
    last_line: int


class ReplacedLine(WireModel):
    line: int
    text: str


class MovedBlockEdit(WireModel):
    """Lines that differ between the ends of a move. Blank lines and the block's indentation are ignored."""

    old_lines: list[ReplacedLine]
    new_lines: list[int]
    new_line_before: int = Field(description="The line of the new side that the edit follows.")


class MovedBlock(WireModel):
    old: MoveEnd
    new: MoveEnd
    edits: list[MovedBlockEdit]


class FileAnalysis(WireModel):
    path: str
    fingerprint: str = Field(description="That of the diff that was analyzed.")
    generated: GeneratedKind | None = Field(description="Set if a tool writes this file.")
    edit_group: str | None = Field(description="Shared by the files that have the same edit.")


class ReviewAnalyzeParams(DiffSourceParams):
    cursor: Cursor | None = None


class ReviewAnalyzeResult(WireModel):
    files: list[FileAnalysis] = Field(description="Only the files that are generated or in a group.")
    moves: list[MovedBlock]
    next_cursor: str | None
