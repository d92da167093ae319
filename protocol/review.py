from typing import Annotated, Literal

from pydantic import Field

from protocol.base import Digest, Id, Offset, Params, ThreadParams, Timestamp, WireModel, WirePath
from protocol.git import DiffSourceParams
from protocol.limits import MAX_REQUEST_PATHS

Side = Literal["new", "old"]
Body = Annotated[str, Field(pattern=r"\S", max_length=20_000)]

ANCHOR_CONTEXT_LINES = 3
MAX_ANCHOR_LINE_CHARS = 500
LineNumber = Annotated[int, Field(ge=1, le=2**31)]
AnchorText = Annotated[str, Field(max_length=MAX_ANCHOR_LINE_CHARS)]
ContextLines = Annotated[list[AnchorText], Field(max_length=ANCHOR_CONTEXT_LINES)]


class LineContext(Params):
    """The lines around a line, nearest first, each truncated to 500 characters."""

    above: ContextLines
    below: ContextLines
    unique: bool = Field(default=False, description="No other line of the file has this line's text.")


class LineAnchor(LineContext):
    line: LineNumber
    text: AnchorText


class ReviewLocateParams(ThreadParams):
    anchor: LineAnchor = Field(description="The line in the previous version.")
    candidates: Annotated[list[LineAnchor], Field(max_length=200)] = Field(
        description="The lines of the new version that have the same text."
    )


class ReviewLocateResult(WireModel):
    line: int | None = Field(description="The matching candidate's `line`. Null if none is certain enough.")


class ViewedFile(Params):
    path: WirePath
    fingerprint: Digest


class ReviewMarkParams(DiffSourceParams):
    path: WirePath
    fingerprint: Digest = Field(description="From `git/diff`.")
    viewed: bool = True
    other_files: Annotated[list[ViewedFile], Field(max_length=MAX_REQUEST_PATHS)] = Field(
        default_factory=list, description="More files to mark in the same way."
    )


class Comment(WireModel):
    id: str
    path: str
    side: Side
    line: int = Field(
        description="The current line number; the original one if outdated or on the `old` side."
    )
    line_text: str
    body: str
    resolved: bool
    outdated: bool = Field(default=False, description="The line has changed, or a deleted line was restored.")
    created_at: Timestamp
    updated_at: Timestamp


class CommentAddParams(ThreadParams):
    path: WirePath
    line: LineNumber
    body: Body
    line_text: str | None = Field(
        default=None, description="The expected text of the line. A mismatch fails with FILE_CHANGED."
    )
    side: Side = Field(default="new", description="`old` is for a deleted line.")
    blob: Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")] | None = Field(
        default=None,
        description="The diff's blob for that side. Defaults to the file on disk, or to HEAD's blob for `old`.",
    )
    context: LineContext | None = Field(
        default=None,
        description="The context that `line` and `lineText` had when the user chose them. With it, the comment "
        "follows a line that has moved since, and is saved as outdated if the line has changed.",
    )


class CommentParams(ThreadParams):
    comment_id: Id


class CommentUpdateParams(CommentParams):
    body: Body | None = None
    resolved: bool | None = None


class CommentResult(WireModel):
    comment: Comment


class CommentListParams(ThreadParams):
    path: WirePath | None = None
    limit: Annotated[int, Field(ge=1, le=500)] = 500
    offset: Offset = 0


class CommentListResult(WireModel):
    comments: list[Comment]
    next_offset: int | None


class ReviewExportParams(ThreadParams):
    offset: Offset = 0


class ReviewExportResult(WireModel):
    markdown: str
    count: int
    next_offset: int | None
