from typing import Annotated, Literal

from pydantic import Field

from protocol.base import Cursor, Id, ThreadParams, WireModel, WirePath
from protocol.git import DiffSourceParams
from protocol.limits import MAX_REQUEST_PATHS
from protocol.review import Side

FindingKind = Literal[
    "secret",
    "test_removed",
    "test_skipped",
    "assertion_weakened",
    "check_disabled",
    "suppression_added",
    "dependency_added",
    "moved_code_changed",
    "conflict_marker",
]
Severity = Literal["high", "medium", "low"]
UncheckedCause = Literal["too_large", "binary", "unreadable", "syntax_error", "too_many_findings", "error"]

MAX_FINDINGS_PER_PAGE = 1000


class Finding(WireModel):
    id: str = Field(
        description="The same in every diff that has this finding, until the lines that it cites change."
    )
    kind: FindingKind
    severity: Severity = Field(description="`high` should almost never pass unread.")
    path: str = Field(description="The file's `path` in the diff.")
    line: int
    side: Side = Field(description="`old` if `line` is a line of the old version.")
    message: str = Field(description="What changed. Code is between backticks. It never repeats a secret.")
    dismissed: bool = False


class UncheckedFile(WireModel):
    path: str
    cause: UncheckedCause
    message: str = Field(description="A sentence that says what was not checked, and why.")


class FindingCounts(WireModel):
    """Totals over all pages. A dismissed finding is counted only in `dismissed`."""

    high: int
    medium: int
    low: int
    dismissed: int
    files: int = Field(description="The changed files, including the unchecked ones.")
    unchecked: int


class FindingSourceParams(DiffSourceParams):
    """A diff, selected as in `git/diff`."""

    paths: Annotated[list[WirePath], Field(max_length=MAX_REQUEST_PATHS)] | None = Field(
        default=None, description="Report only these files or directories, matched literally."
    )
    kinds: list[FindingKind] | None = Field(default=None, description="Look only for these kinds.")


class ReviewCheckParams(FindingSourceParams):
    include_dismissed: bool = False
    limit: Annotated[int, Field(ge=1, le=MAX_FINDINGS_PER_PAGE)] = MAX_FINDINGS_PER_PAGE
    cursor: Cursor | None = None


class ReviewCheckResult(WireModel):
    findings: list[Finding]
    unchecked: list[UncheckedFile] = Field(
        description="The files that were not fully checked. This list is paged along with `findings`."
    )
    counts: FindingCounts
    next_cursor: str | None


class FindingDismissParams(ThreadParams):
    finding_id: Id
    dismissed: bool = Field(default=True, description="False restores the finding.")


class FindingExportParams(FindingSourceParams):
    min_severity: Severity = "low"


class FindingExportResult(WireModel):
    markdown: str = Field(description="Empty if there are no findings.")
    count: int = Field(description="The number of findings in `markdown`.")
