from typing import Annotated

from pydantic import Field

from protocol.base import Cursor, ThreadParams, Timestamp, WireModel, WirePath
from protocol.file import FileReadParams
from protocol.git import Ref
from protocol.limits import MAX_REQUEST_PATHS

Message = Annotated[str, Field(min_length=1, max_length=50_000)]


class Commit(WireModel):
    id: str
    parents: list[str]
    subject: str
    body: str = Field(description="Truncated to 10,000 characters.")
    author_name: str
    author_email: str
    authored_at: Timestamp


class GitLogParams(ThreadParams):
    ref: Ref = "HEAD"
    base: Ref | None = Field(default=None, description="Exclude the commits reachable from this ref.")
    path: WirePath | None = None
    limit: Annotated[int, Field(ge=1, le=500)] = 100
    cursor: Cursor | None = None


class GitLogResult(WireModel):
    commits: list[Commit]
    next_cursor: str | None


class GitShowParams(FileReadParams):
    ref: Ref = "HEAD"
    blob: Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")] | None = Field(
        default=None, description="The `oldBlob` or `newBlob` of a diff. Overrides `ref`."
    )


class GitRefsResult(WireModel):
    refs: list[str] = Field(description="Up to 500 local and remote branches, most recent first.")


class GitCommitParams(ThreadParams):
    message: Message | None = Field(
        default=None, description="Required, except with `amend`, where it defaults to the commit's message."
    )
    amend: bool = Field(default=False, description="Replace the last commit, adding the staged changes.")
    expected_branch: Ref | None = Field(
        default=None, description="Fail with FILE_CHANGED unless this branch is checked out."
    )
    expected_head: Ref | None = Field(
        default=None, description="Fail with FILE_CHANGED unless HEAD has this commit id."
    )
    expected_paths: Annotated[list[WirePath], Field(max_length=MAX_REQUEST_PATHS)] | None = Field(
        default=None, description="Fail with FILE_CHANGED if a path that is not in this list is staged."
    )
    check_secrets: bool = Field(
        default=False,
        description="Fail with CONFLICT, reason `commit_adds_secret`, if the staged changes have a `high` or "
        "`medium` secret finding that is not dismissed. `details` has `findings`, `findingCount` and `digest`.",
    )
    accepted_secrets: Annotated[str, Field(max_length=64)] | None = Field(
        default=None, description="The `digest` of that error. It accepts exactly those secrets."
    )


class GitCommitMessageResult(WireModel):
    message: str | None


class HookChangesResult(WireModel):
    hook_paths: list[str] = Field(
        default=[],
        description="The first 100 paths that changed while the hooks ran, relative to the repository root.",
    )
    hook_undo_id: str | None = Field(default=None, description="The undo entry that restores `hookPaths`.")


class GitCommitResult(HookChangesResult):
    commit: Commit
    output: str = Field(description="The output of the hooks.")
    undo_id: str
