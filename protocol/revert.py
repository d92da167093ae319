"""Reverting a Turn's changes, and restoring the refs that it dropped."""

from typing import Annotated, Literal

from pydantic import Field

from protocol.base import Params, WireModel, WirePath
from protocol.turn import NotCaptured, TurnParams
from protocol.undo import Force

MAX_REVERT_HUNKS = 5000

RevertOutcome = Literal[
    "reverted", "merged", "partly_reverted", "conflicted", "skipped", "already_reverted", "protected"
]
RevertNoticeKind = Literal[
    "overlap",
    "conflicted",
    "skipped",
    "ignored_skipped",
    "protected",
    "committed",
    "staged",
    "index_unreadable",
]


class HunkChoice(Params):
    """A hunk of a file in `git/diff` with this `turnId`."""

    path: WirePath
    index: int


class TurnRevertParams(TurnParams):
    paths: list[WirePath] | None = Field(
        default=None,
        description="Revert only these files or directories. Either path of a moved file selects the move. "
        "`.` is the whole workspace.",
    )
    excluded_paths: list[WirePath] = Field(
        default=[], description="Files or directories to exclude from the revert."
    )
    hunks: Annotated[list[int | HunkChoice], Field(max_length=MAX_REVERT_HUNKS)] | None = Field(
        default=None,
        description="Revert only these hunks of their files, and other files only if `paths` selects them. A bare "
        "`index` refers to the single file in `paths`.",
    )
    on_conflict: Literal["fail", "markers"] = Field(
        default="fail",
        description="With `markers`, a text file gets conflict markers (`conflicted`), any other conflicting file "
        "is left as it is (`skipped`), and the rest is reverted.",
    )
    dry_run: bool = False
    force: Force = False
    overwrite: bool = Field(
        default=False,
        description="Also revert `protected` files, and files that changed after the Turn's end checkpoint, "
        "which did not capture them, and changed ignored files that `paths` names. "
        "Their current content is backed up for undo.",
    )


class RevertedFile(WireModel):
    path: str = Field(description="As in `turn/changes`.")
    outcome: RevertOutcome


class RevertNotice(WireModel):
    """A change that remains after the revert. More kinds may be added: show `summary` for unknown ones."""

    kind: RevertNoticeKind
    summary: str


class TurnRevertResult(WireModel):
    paths: list[str] = Field(description="The changed files, truncated to fit. `pathCount` is the total.")
    path_count: int
    merged: list[str] = Field(description="The files whose later edits are preserved by a merge.")
    not_captured: list[NotCaptured] = Field(description="The first 100 uncaptured paths.")
    files: list[RevertedFile] = Field(
        description="The outcome for each selected file, truncated to fit the response."
    )
    file_count: int = Field(
        description="The number of `reverted`, `merged` or `partly_reverted` files. A move counts once."
    )
    conflict_count: int = Field(description="The number of `conflicted` files.")
    index_paths: list[str] = Field(
        description="The paths whose index entries are reverted, truncated to fit the response."
    )
    index_path_count: int
    notices: list[RevertNotice]
    undo_id: str | None = Field(description="Null in a dry run, or if nothing was left to revert.")


class TurnRefsRestoreParams(TurnParams):
    refs: Annotated[list[Annotated[str, Field(max_length=4096)]], Field(max_length=1000)] | None = Field(
        default=None,
        description="Restore only these: an effect's `ref`, the name of a branch or tag, or `stash`.",
    )
    dry_run: bool = False
    force: Force = False
    overwrite: bool = Field(
        default=False,
        description="Also set a ref that has changed since the Turn. Its current commits are backed up for undo.",
    )


class RestoredRef(WireModel):
    ref: str = Field(description="As in the Turn's effects.")
    outcome: Literal["restored", "already_restored"]
    summary: str


class TurnRefsRestoreResult(WireModel):
    refs: list[RestoredRef] = Field(
        description="The outcome for each selected ref, truncated to fit the response."
    )
    ref_count: int = Field(description="The number of `restored` refs.")
    undo_id: str | None = Field(description="Null in a dry run, or if nothing was left to restore.")
