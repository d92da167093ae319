from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from protocol.base import Cursor, Label, ThreadParams, WireModel, WirePath

MAX_FINDABLE_FILES = 500_000
MAX_GREP_LINE_CHARS = 400


class FileFindParams(ThreadParams):
    query: Annotated[str, Field(max_length=1000)]
    limit: Annotated[int, Field(ge=1, le=1000)] = 50


class PathMatch(WireModel):
    path: str
    positions: list[int] = Field(
        description="The offsets of the matched characters in `path`, in code points."
    )


class FileFindResult(WireModel):
    matches: list[PathMatch]
    truncated: bool


class GrepScopeParams(ThreadParams):
    path: WirePath = Field("", description="Search only this directory or file.")
    glob: Label | Annotated[list[Label], Field(max_length=32)] | None = Field(
        None, description=".gitignore syntax plus `{a,b}`, relative to `path`. A leading `!` excludes files."
    )


class FileGrepParams(GrepScopeParams):
    query: Label
    regex: bool = Field(False, description="Perl-compatible, or POSIX extended if git lacks PCRE.")
    case_sensitive: bool = False
    limit: Annotated[int, Field(ge=1, le=10_000)] = 500
    cursor: Cursor | None = None


# A TypedDict, because a page has thousands of matches and a dict is much cheaper than a model.
class LineMatch(TypedDict):
    path: str
    line: int
    text: Annotated[
        str,
        Field(
            description="The line without its line ending. A long line is truncated around the first match."
        ),
    ]
    ranges: Annotated[
        list[list[int]], Field(description="Each match's start and end in `text`, in code points.")
    ]
    cutBefore: bool
    cutAfter: bool


class FileGrepResult(WireModel):
    matches: list[LineMatch]
    next_cursor: str | None


class FileGrepSkippedParams(GrepScopeParams):
    non_ascii: bool = Field(False, description="Whether the query has non-ASCII characters.")


SkipReason = Literal["unreadable", "encoding", "binary"]


class SkippedFile(WireModel):
    path: str
    reason: SkipReason = Field(description="`encoding` is text in which a UTF-8 query cannot match.")


class FileGrepSkippedResult(WireModel):
    files: list[SkippedFile] = Field(description="The first 200, with the binary files last.")
    file_count: int


class FileLocateParams(ThreadParams):
    path: WirePath
    line: Annotated[int, Field(ge=1, le=2**53)]
    encoding: Label = "utf-8"


class FileLocateResult(WireModel):
    line: int = Field(description="The requested line number, or the last line's if the file is shorter.")
    offset: int


class FileEncodingParams(ThreadParams):
    path: WirePath
    candidates: Annotated[list[Label], Field(max_length=32)] = Field([], description="Encodings to preview.")


class PreviewLine(WireModel):
    line: int
    text: str = Field(description="A long line is truncated around its first non-ASCII character.")


class EncodingPreview(WireModel):
    encoding: str
    lines: list[PreviewLine] = Field(
        description="The first non-ASCII lines, or the first lines if there are none."
    )


class FileEncodingResult(WireModel):
    encoding: str | None = Field(description="Null unless the file has a BOM or is valid UTF-8.")
    previews: list[EncodingPreview] = Field(description="One for each candidate that decodes the file.")
