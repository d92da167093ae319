from typing import Annotated, Literal

from pydantic import Field

from protocol.base import Id, Label, Offset, Params, ThreadParams, Timestamp, Unused, WireModel, WirePath
from protocol.project import Project

ThreadMode = Literal["code", "paper", "brief", "review", "goal"]
ThreadStatus = Literal["idle", "running", "waiting", "failed", "archived"]
SetupStatus = Literal["pending", "running", "succeeded", "failed", "skipped"]
AttentionState = Literal["waiting", "failed", "finished", "running"]


class Thread(WireModel):
    id: str
    project_id: str
    parent_thread_id: str | None
    title: str
    mode: ThreadMode
    status: ThreadStatus
    is_unread: bool = Field(
        default=False,
        description="True from the end of a Turn that the user did not stop, until `thread/acknowledge`.",
    )
    workspace_path: str
    worktree_path: str | None = None
    worktree_branch: str | None = Field(
        default=None,
        description="The branch of its worktree. It stays after a clean, and a new worktree continues from it.",
    )
    is_worktree_external: bool = Field(
        default=False, description="True if another program created the worktree. Workbench never removes it."
    )
    setup_status: SetupStatus | None = Field(
        default=None, description="The state of the project's setup command here. Null if it has none to run."
    )
    base_ref: str | None = Field(
        default=None, description="The ref that its worktree branched from. Usable as `base`."
    )
    model: str | None = None
    connection_id: str | None = None
    reasoning_effort: str | None = None
    access_preset_override: None = None
    created_at: Timestamp
    updated_at: Timestamp
    archived_at: Timestamp | None = None


class ThreadStartParams(Params):
    project_id: Id
    title: Label
    mode: ThreadMode = "code"
    workspace_path: WirePath | None = Field(
        default=None, description="A directory inside the project: absolute, or relative to the project."
    )
    parent_thread_id: Id | None = None
    model: Unused = None
    connection_id: Unused = None
    reasoning_effort: Unused = None
    agent_preset: Unused = None


class ThreadListParams(Params):
    project_id: Id | None = None
    include_archived: bool = False
    cwd: WirePath | None = Field(default=None, description="Only Threads whose workspace is this directory.")
    limit: Annotated[int, Field(ge=1, le=500)] = 100
    offset: Offset = 0


class ThreadRenameParams(ThreadParams):
    title: Label


class ThreadForkParams(ThreadParams):
    title: Label | None = None


class ThreadResumeParams(Params):
    session_id: Id = Field(description="A Thread's id.")
    workspace_path: Unused = None


class ThreadResult(WireModel):
    thread: Thread


class ThreadListResult(WireModel):
    threads: list[Thread]
    next_offset: int | None


class ThreadAttentionParams(Params):
    limit: Annotated[int, Field(ge=1, le=500)] = 100
    offset: Offset = 0


class AttentionEntry(WireModel):
    thread: Thread
    project_name: str
    state: AttentionState
    needs_user: bool = Field(description="True if the Thread is waiting, or its Turn's end is unread.")


class ThreadAttentionResult(WireModel):
    entries: list[AttentionEntry]
    next_offset: int | None


class ThreadDeleteResult(WireModel):
    thread_id: str
    cleanup_pending: bool


class WorkspaceOpenParams(Params):
    path: Annotated[WirePath, Field(min_length=1)]


class WorkspaceOpenResult(WireModel):
    project: Project
    thread: Thread
