from typing import Literal

from pydantic import Field

from protocol.base import Label, ThreadParams, WireModel
from protocol.commit import Commit, HookChangesResult, Message
from protocol.git import Ref
from protocol.thread import Thread


class WorktreeLosses(WireModel):
    """The `details` of a clean that needs `force`. Each list has at most 100 entries."""

    uncommitted: list[str]
    ignored: list[str] = Field(description="Ignored files, except exact copies of the project's own files.")
    repositories: list[str] = Field(description="Submodules and clones, which have commits of their own.")
    commits: list[str] = Field(description="The id and subject of each commit that would become unreachable.")
    total: int


class WorktreeCreateParams(ThreadParams):
    fork: bool = Field(
        default=False,
        description="Fork the Thread, as `thread/fork` does, and give the worktree to the child. If the request "
        "fails, the child is deleted.",
    )
    title: Label | None = Field(default=None, description="The child Thread's title. Used only with `fork`.")
    branch: Ref | None = Field(
        default=None,
        description="The worktree's branch, `deepcode/<threadId>` by default. An existing branch is checked out "
        "at its tip, and `base` is then only what it is compared with.",
    )
    branch_from_title: bool = Field(
        default=False,
        description="Without `branch`, derive an unused name from the Thread's title, such as `retry-uploads`.",
    )
    base: Ref | None = Field(
        default=None,
        description="The branch, tag or commit to start from. It becomes the Thread's `baseRef`.",
    )


class WorktreeRemoveParams(ThreadParams):
    disposition: Literal["keep", "clean"]
    force: bool = False
    delete_branch: bool = False


class WorktreeResult(WireModel):
    thread: Thread
    path: str
    branch: str
    disposition: Literal["created", "reclaimed", "kept", "cleaned"]
    dirty: bool = Field(description="Whether it had uncommitted changes before this request.")
    empty_submodules: list[str] = Field(
        default=[],
        description="The first submodules of a new worktree that are not checked out: the project does not have "
        "them checked out either, or their commit could not be fetched.",
    )
    undo_id: str | None = None
    not_kept: list[str] = Field(
        default=[], description="The first paths that a forced clean could not back up."
    )


class WorktreeMergeParams(ThreadParams):
    strategy: Literal["merge", "squash"] = "merge"
    message: Message | None = None
    into: Ref | None = Field(
        default=None,
        description="The branch that the project has checked out, if it is not the Thread's base.",
    )


class WorktreeMergeResult(HookChangesResult):
    commit: Commit = Field(description="The new tip of `branch`.")
    branch: str = Field(description="The branch that is checked out in the project.")
    undo_id: str
