from typing import Annotated, Literal

from pydantic import Field

from protocol.agent import ImageIds
from protocol.base import Id, Label, Offset, ThreadParams, WireModel
from protocol.commit import Commit
from protocol.conversation import TurnStatus
from protocol.errors import ErrorCode
from protocol.findings import FindingCounts
from protocol.git import Ref
from protocol.thread import Thread

MAX_ATTEMPTS = 10
MAX_COMPARED_ATTEMPTS = 50

ThreadIds = Annotated[list[Id], Field(max_length=MAX_COMPARED_ATTEMPTS)]


class AttemptError(WireModel):
    """A failure that concerns one attempt, and so does not fail the request."""

    code: ErrorCode
    message: str
    reason: str | None = Field(description="As `details.reason` of an error.")


class AttemptStartParams(ThreadParams):
    prompt: Annotated[str, Field(min_length=1)]
    message_id: Id = Field(
        description="An idempotency key, which becomes the attempts' `groupId`. Repeating it starts only the "
        "attempts that have not started."
    )
    agents: Annotated[
        list[Annotated[str, Field(min_length=1, max_length=100)]],
        Field(min_length=1, max_length=MAX_ATTEMPTS),
    ] = Field(description="Names from `agent/list`, one for each attempt. A name may repeat.")
    title: Label | None = Field(
        default=None, description="Follows the agent's name in each title. Default: the start of the prompt."
    )
    base: Ref | None = Field(default=None, description="As in `git/worktree/create`.")
    image_ids: ImageIds = Field(default=[])
    send_prompt: bool = Field(
        default=True, description="If false, only create the worktrees, for example to run their tests first."
    )


class StartedAttempt(WireModel):
    agent: str
    thread: Thread | None = Field(description="Null if its worktree could not be created.")
    turn_id: str | None = Field(description="Null after an `error`, or without `sendPrompt`.")
    error: AttemptError | None


class AttemptStartResult(WireModel):
    group_id: str
    attempts: list[StartedAttempt] = Field(description="In the order of `agents`.")


class AttemptCompareParams(ThreadParams):
    group_id: Id | None = Field(default=None, description="Only the attempts at this prompt.")
    thread_ids: ThreadIds | None = Field(default=None, description="Only these Threads.")
    limit: Annotated[int, Field(ge=1, le=MAX_COMPARED_ATTEMPTS)] = MAX_COMPARED_ATTEMPTS
    offset: Offset = 0


class AttemptChange(WireModel):
    """A worktree's own work: its commits and its uncommitted changes, as `git/diff` shows them with `sinceBase`."""

    file_count: int
    additions: int
    deletions: int
    uncommitted_count: int = Field(description="The number of uncommitted paths. A rename counts as two.")
    ahead: int = Field(description="The number of its commits that the base lacks.")
    behind: int = Field(description="The number of commits of the base, or its upstream, that it lacks.")
    findings: FindingCounts


class AttemptTests(WireModel):
    """The latest run of each test command of a Thread, combined."""

    status: Literal["passed", "failed", "partial"] = Field(
        description="`partial` if nothing failed, but a run was cancelled, covered only selected tests, or "
        "lost tests of its baseline."
    )
    is_fresh: bool = Field(description="False if the files have changed since any of those runs.")
    summary: str


class Attempt(WireModel):
    """A Thread that has a worktree."""

    thread: Thread
    branch: str | None = Field(description="Null if HEAD is detached, or after an `error`.")
    group_id: str | None = Field(description="Null unless `attempt/start` created it.")
    agent: str | None = Field(description="The agent of its latest Turn.")
    status: TurnStatus | None = Field(description="The status of its latest Turn. Null if it has none.")
    change: AttemptChange | None = Field(description="Null after an `error`.")
    tests: AttemptTests | None = Field(description="Null if no test has run in this Thread.")
    error: AttemptError | None


class AttemptCompareResult(WireModel):
    attempts: list[Attempt]
    next_offset: int | None


class AttemptDiffParams(ThreadParams):
    other_thread_id: Id = Field(description="The Thread whose files are the old side.")


class AttemptDiffResult(WireModel):
    commit: Commit = Field(description="Pass its id as `commit` to `git/diff`. No ref points to it.")


class AttemptKeepParams(ThreadParams):
    other_thread_ids: ThreadIds | None = Field(
        default=None, description="The Threads to clean. Default: the other attempts at the same prompt."
    )
    stop_running: bool = Field(default=False, description="First interrupt their active Turns.")
    force: bool = Field(default=False, description="Clean even a worktree that is too large to back up.")


class CleanedAttempt(WireModel):
    thread: Thread
    undo_id: str = Field(description="Restores the worktree and unarchives the Thread.")
    kept_branch: str | None = Field(description="Its branch, which remains if it has commits of its own.")
    not_kept: list[str] = Field(description="With `force`: the first paths that could not be backed up.")


class SkippedAttempt(WireModel):
    thread: Thread
    error: AttemptError = Field(
        description="The reason `turn_active` needs `stopRunning`, and `backup_too_large` needs `force`."
    )


class AttemptKeepResult(WireModel):
    cleaned: list[CleanedAttempt]
    skipped: list[SkippedAttempt] = Field(description="The attempts whose worktrees remain as they were.")
