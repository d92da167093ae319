from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from protocol.base import Cursor, Digest, Id, Params, ThreadParams, WireModel, WirePath
from protocol.limits import MAX_REQUEST_PATHS
from protocol.undo import Force

ChangeKind = Literal[
    "modified", "added", "deleted", "renamed", "copied", "type_changed", "untracked", "conflicted"
]
Scope = Literal["all", "staged", "working"]
Operation = Literal["merge", "rebase", "cherry-pick", "revert"]
Ref = Annotated[str, Field(min_length=1, max_length=1000)]
Nested = Annotated[
    Literal["submodule", "repository"] | None,
    Field(description="Set if the path is a submodule or a nested repository."),
]
Unreadable = Annotated[
    list[str],
    Field(description="Up to 20 paths that git could not scan for changes, because permission was denied."),
]
SkippedFilter = Annotated[
    str | None,
    Field(
        description="The filter that was skipped because the project is untrusted. The file may be unchanged."
    ),
]

Overwrite = Annotated[
    bool,
    Field(
        description="For a discard of whole files: write them as a checkout does, even if that removes content "
        "that a filter excludes from the diff, or leaves them modified. Undo restores the content."
    ),
]


class GitStatusEntry(WireModel):
    path: str
    original_path: str | None
    index_status: str
    worktree_status: str
    kind: ChangeKind
    nested: Nested
    skipped_filter: SkippedFilter


class GitStatus(WireModel):
    repository_root: str
    branch: str | None
    upstream: str | None
    ahead: int
    behind: int
    detached: bool
    operation: Operation | None = Field(description="The git operation in progress.")
    entries: list[GitStatusEntry]
    unreadable: Unreadable = Field(default_factory=list)


# A TypedDict, because a page has thousands of lines and a dict is much cheaper than a model.
class DiffLine(TypedDict):
    """`crlf` marks a line that ends in CR LF, and `cut` one that was truncated to fit a page."""

    kind: Literal["context", "addition", "deletion", "meta"]
    text: str
    oldLine: int | None
    newLine: int | None
    crlf: NotRequired[bool]
    cut: NotRequired[bool]


class DiffHunk(WireModel):
    index: int = Field(description="The 0-based index in the file's diff. Parts of a split hunk share it.")
    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    heading: str
    lines: list[DiffLine]


class FileDiff(WireModel):
    path: str
    original_path: str | None
    status: ChangeKind
    binary: bool
    additions: int
    deletions: int
    revision: str
    hunks: list[DiffHunk]
    fingerprint: str = Field(
        description="Identifies this diff for `review/mark`. Staging does not change it."
    )
    viewed: Literal["no", "yes", "changed"] = Field(
        description="`changed` if the diff changed after it was marked as viewed."
    )
    since_viewed: bool = Field(
        default=False,
        description="The hunks and counts compare with the version that was viewed. They are read-only, and "
        "`revision` is not valid for any write.",
    )
    old_blob: str | None = Field(
        description="The old side's blob id, for `git/show`. Null if there is no old file."
    )
    new_blob: str | None = Field(
        description="The new side's blob id. Null if that side is the file on disk, or is deleted."
    )
    old_mode: str | None
    new_mode: str | None
    too_large: bool
    continues: bool = Field(description="Whether this file's hunks continue on the next page.")
    staged_only: bool = Field(description="The file equals HEAD, so the hunks show its staged change.")
    nested: Nested
    skipped_filter: SkippedFilter
    hunk_scopes: list[Scope] = Field(
        default_factory=list,
        description="The scopes in which these hunk indexes and line numbers apply: `working` to stage, `staged` "
        "to unstage, and the request's `scope` to discard. Empty if the hunks are read-only.",
    )
    notes: list[str] = Field(description="Human-readable notes on what the hunks cannot show.")


class PagedPathsParams(ThreadParams):
    paths: Annotated[list[WirePath], Field(max_length=MAX_REQUEST_PATHS)] | None = Field(
        default=None, description="File or directory paths, matched literally."
    )
    limit: Annotated[int, Field(ge=1)] | None = Field(
        default=None, description="The maximum page size. Setting it enables pagination."
    )
    cursor: Cursor | None = None


class GitStatusParams(PagedPathsParams):
    pass


class GitStatusResult(WireModel):
    status: GitStatus
    next_cursor: str | None


class DiffSourceParams(ThreadParams):
    """Selects the two versions that a diff compares."""

    scope: Scope = "all"
    base: Ref | None = Field(
        default=None,
        description="Compare against the merge base of this ref and HEAD, instead of HEAD. For the Thread's "
        "`baseRef`, commits of that branch's upstream, and work that a squash has merged, are left out too.",
    )
    since_base: bool = Field(
        default=False,
        description="If the Thread has a `baseRef`, use it as `base`. Ignored when another source is given, "
        "or a scope other than `all`.",
    )
    commit: Ref | None = Field(default=None, description="Show this commit against its first parent.")
    turn_id: Id | None = Field(default=None, description="Show what changed in this Turn.")
    checkpoint_id: Id | None = Field(
        default=None,
        description="Show what has changed since this checkpoint, which a unique prefix of its id may name. Ignored "
        "files are never shown.",
    )


class GitDiffParams(DiffSourceParams, PagedPathsParams):
    path: WirePath | None = None
    ignore_whitespace: bool = Field(
        default=False,
        description="Ignore whitespace changes. The returned revisions are not valid for any write.",
    )
    unviewed: bool = Field(default=False, description="Exclude the files that are marked as viewed.")
    since_viewed: bool = Field(
        default=False,
        description="For a file that changed after it was marked as viewed, return only what changed since.",
    )


class GitDiffResult(WireModel):
    files: list[FileDiff]
    next_cursor: str | None
    unreadable: Unreadable = Field(default_factory=list)


class LineChoice(Params):
    """A deleted line by its `oldLine`, or an added line by its `newLine`."""

    old_line: int | None = None
    new_line: int | None = None


class ReviewedParams(ThreadParams):
    path: WirePath
    expected_revision: Digest = Field(
        description="From `git/diff`: the working diff to stage, the staged diff to unstage."
    )
    force: Force = False


class SelectionParams(ReviewedParams):
    hunks: list[int] | None = Field(default=None, description="Select these hunks, by `index`.")
    lines: list[LineChoice] | None = Field(
        default=None, description="Select these lines, in addition to `hunks`."
    )


class GitDiscardParams(SelectionParams):
    scope: Scope = Field(default="all", description="The scope of the diff that returned `expectedRevision`.")
    overwrite: Overwrite = False


class ReviewedFile(Params):
    path: WirePath
    expected_revision: Digest


class GitBulkParams(ThreadParams):
    action: Literal["stage", "unstage", "discard"]
    files: Annotated[list[ReviewedFile], Field(min_length=1, max_length=MAX_REQUEST_PATHS)]
    scope: Scope = Field(
        default="all", description="For a discard: the scope of the diff that returned the revisions."
    )
    force: Force = False
    overwrite: Overwrite = False


class GitDiscardResult(WireModel):
    discarded: bool
    path: str
    undo_id: str
