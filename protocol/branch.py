from typing import Literal

from pydantic import Field

from protocol.base import ThreadParams, WireModel
from protocol.git import Operation, Ref
from protocol.undo import Force


class BranchChangeParams(ThreadParams):
    force: Force = False


class WorktreeUpdateParams(BranchChangeParams):
    strategy: Literal["merge", "rebase"] = "merge"


class GitSwitchParams(BranchChangeParams):
    branch: Ref = Field(
        description="A local branch, or a remote one as `name` or `remote/name`, which gets a local branch that "
        "tracks it."
    )
    create: bool = Field(default=False, description="Create `branch`, which must not exist.")
    start: Ref | None = Field(default=None, description="Where a created branch starts. Defaults to HEAD.")


class GitContinueParams(BranchChangeParams):
    allow_markers: bool = Field(default=False, description="Commit staged conflict markers as they are.")


class BranchChangeResult(WireModel):
    outcome: Literal["done", "unchanged", "stopped"] = Field(
        description="`stopped` means that `conflicts` remain, or that `operation` is still in progress."
    )
    summary: str = Field(description="What happened, in one sentence.")
    branch: str | None = Field(description="The branch that is checked out now. A rebase detaches HEAD.")
    head: str | None
    operation: Operation | None = Field(
        default=None, description="The operation that `git/continue` or `git/abort` must end."
    )
    conflicts: list[str] = Field(
        default=[],
        description="The first 100 conflicted paths, relative to the repository root. Without an `operation`, "
        "they conflict with uncommitted changes.",
    )
    conflict_count: int = 0
    autostash: Literal["pending", "stored"] | None = Field(
        default=None,
        description="Set if uncommitted changes are not in the working tree. `pending`: they return when "
        "`operation` ends. `stored`: git could not apply them, so they are the newest entry of the stash list.",
    )
    output: str = Field(default="", description="The output of git and its hooks.")
    undo_id: str | None = Field(default=None, description="Null if nothing changed.")
