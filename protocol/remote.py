"""Fetching, pulling and pushing, and pull requests."""

from typing import Annotated, Literal

from pydantic import Field

from protocol.base import Notification, ThreadParams, WireModel
from protocol.branch import BranchChangeParams
from protocol.git import Ref

MAX_TITLE_CHARS = 256

CommitId = Annotated[str, Field(pattern="^([0-9a-f]{40}|[0-9a-f]{64})$")]
RemoteOperation = Literal["fetch", "pull", "push"]
CheckState = Literal["failed", "pending", "passed", "skipped"]


class Remote(WireModel):
    name: str
    url: str = Field(description="Without credentials.")


class RemoteBranch(WireModel):
    """A branch of a remote as it was last fetched or pushed, compared with HEAD."""

    remote: str
    branch: str
    commit: str | None = Field(description="Null if the remote is not known to have this branch.")
    ahead: int = Field(
        description="Commits of HEAD that it lacks, or if `commit` is null, that the remote lacks."
    )
    behind: int


class GitSyncStatusResult(WireModel):
    remotes: list[Remote] = Field(description="The first 100.")
    branch: str | None = Field(description="Null for a detached HEAD.")
    head: str | None
    push_target: RemoteBranch | None = Field(description="Null if `git/push` has no default destination.")
    pull_source: RemoteBranch | None = Field(description="Null if `git/pull` has no source.")
    was_pushed: bool = Field(
        description="Whether `pushTarget` exists, or the branch still tracks it after its deletion."
    )
    pull_request_base: str | None = Field(
        description="The branch that a pull request would merge into. Null if there is none, as on that branch."
    )


class GitFetchParams(ThreadParams):
    remote: Ref | None = Field(
        default=None, description="By default, the remotes of the branch and of the Thread's base."
    )


class RefChange(WireModel):
    name: str = Field(description="A remote-tracking branch, such as `origin/main`.")
    old_commit: str | None
    new_commit: str | None


class GitFetchResult(WireModel):
    remotes: list[str]
    changes: list[RefChange] = Field(description="The first 100.")
    change_count: int


class GitPullParams(BranchChangeParams):
    strategy: Literal["merge", "rebase"] | None = Field(
        default=None, description="Overrides `pull.rebase` and `pull.ff`."
    )


class GitPushParams(ThreadParams):
    remote: Ref | None = None
    expected_branch: Ref | None = Field(
        default=None, description="Fail with FILE_CHANGED unless this branch is checked out."
    )
    expected_commit: CommitId | None = Field(
        default=None, description="Fail with FILE_CHANGED unless HEAD is this commit."
    )
    overwrite: CommitId | None = Field(
        default=None,
        description="Replace the remote branch, only if it is exactly at this commit: the `remoteCommit` of the "
        "error that the user confirmed.",
    )
    allow_secrets: bool = Field(default=False, description="Push commits that contain a secret.")


class GitPushResult(WireModel):
    remote: str
    branch: str
    commit: str
    outcome: Literal["created", "updated", "overwritten", "up_to_date"]
    output: str = Field(description="What the hooks and the remote wrote.")


class GitProgress(Notification):
    """A line of progress or output of a fetch, pull or push, sent to the client that started it."""

    method = "git.progress"

    thread_id: str
    operation: RemoteOperation
    text: str
    percent: int | None = Field(
        description="Of the current phase. Null for a line that is not a progress meter."
    )


class PullRequestTargetParams(ThreadParams):
    base: Ref | None = Field(default=None, description="The branch to merge into. See `git/syncStatus`.")


class PullRequestDraftParams(PullRequestTargetParams):
    include_prompts: bool = Field(default=False, description="Quote each Turn's prompt in `body`.")


class PullRequestDraftResult(WireModel):
    title: str
    body: str
    prompts: str = Field(
        description="The section that `includePrompts` appends to `body`. Empty without Turns."
    )
    repository: str = Field(description="Where it would be opened, as host and path.")
    base: str
    branch: str
    head: str = Field(description="The commit that `body` describes.")
    needs_push: bool = Field(description="Whether the remote branch is not at `head`.")
    has_uncommitted_changes: bool
    method: Literal["gh", "browser"] = Field(description="`browser` if `gh` is not logged in to the host.")


class PullRequestCreateParams(PullRequestTargetParams):
    title: Annotated[str, Field(min_length=1, max_length=MAX_TITLE_CHARS, pattern=r"^[^\x00\r\n]+$")]
    body: Annotated[str, Field(max_length=65_536)] = ""
    draft: bool = Field(default=False, description="Mark it as not ready for review. Only with `gh`.")
    expected_commit: CommitId | None = Field(
        default=None, description="Fail with FILE_CHANGED unless HEAD is this commit."
    )


class PullRequestCreateResult(WireModel):
    url: str = Field(
        description="The pull request, or if it was not `created`, the host's page for opening one."
    )
    created: bool
    includes_body: bool = Field(
        description="False if `url` cannot carry the body, so the user must paste it."
    )


class PullRequestCheck(WireModel):
    name: str
    state: CheckState
    url: str | None


class PullRequest(WireModel):
    number: int
    url: str
    title: str
    state: Literal["open", "draft", "merged", "closed"]
    base: str
    head: str = Field(description="The commit that the checks ran on.")
    is_current: bool = Field(description="Whether `head` is the workspace's HEAD.")
    review: Literal["approved", "changes_requested", "review_required"] | None
    checks: list[PullRequestCheck] = Field(description="The first 100, failures first.")
    check_counts: dict[CheckState, int]
    check_state: CheckState | None = Field(description="The worst state of any check. Null without checks.")


class PullRequestReadResult(WireModel):
    pull_request: PullRequest | None
    is_available: bool = Field(
        description="False if `gh` cannot be asked, so a pull request may exist unseen."
    )
