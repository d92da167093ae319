"""The push method."""

from typing import Literal

from core.adapters.git.ancestry import is_ancestor
from core.adapters.git.history import find_commit
from core.adapters.git.refs import count_divergent_commits
from core.adapters.git.remotes import (
    has_tracking_refs,
    read_missing_commits,
    record_pushed_commit,
    set_upstream,
    was_on_branch,
)
from core.adapters.git.transport import PushReport, fetch_branch, fetch_remote, push_commit
from core.adapters.locks import FileLocks
from core.adapters.tasks import run_shielded
from core.application.findings.checker import FindingChecker
from core.application.remotes.branch_state import BranchState, read_branch_state
from core.application.remotes.fetch_service import lock_tracking_refs
from core.application.remotes.outgoing_secrets import require_no_secrets
from core.application.remotes.progress import RemoteProgress
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain.remotes.config import BranchAddress
from protocol.errors import WorkbenchError
from protocol.remote import GitPushParams, GitPushResult

_MAX_LISTED_COMMITS = 50
_DIVERGENCE_CAUSES = ("(fetch first)", "(non-fast-forward)", "(stale info)")
_OUTCOMES: dict[str, Literal["created", "updated", "overwritten", "up_to_date"]] = {
    "*": "created",
    " ": "updated",
    "+": "overwritten",
    "=": "up_to_date",
}


@method("git/push", Order.LONG, needs_idle=True)
async def push_branch(
    context: RequestContext, params: GitPushParams, finding_checker: FindingChecker, locks: FileLocks
) -> GitPushResult:
    """Push the current branch to the remote's branch of the same name, and nothing else. Progress comes as
    `git.progress`. If the remote has commits that HEAD lacks, the error is CONFLICT with `remoteCommit` and
    `commits` in its details, and the reason `push_rewritten` if the local branch once had them all, or else
    `push_behind`. A secret in any outgoing commit is `push_has_secrets`, with `secrets`.
    """
    state = await read_branch_state(context)
    if params.expected_branch not in (None, state.branch):
        raise WorkbenchError(
            "FILE_CHANGED", f"{params.expected_branch} is no longer checked out. Nothing was pushed."
        )
    push = _Push(context, locks, state, state.select_push_target(params.remote), params)
    with context.workspaces.mark_occupied(context.workspace):
        return await context.workspaces.run_until_revoked(params.thread_id, push.execute(finding_checker))


class _Push:
    """One push of a fixed commit, so that a commit made meanwhile is not sent unchecked."""

    def __init__(
        self,
        context: RequestContext,
        locks: FileLocks,
        state: BranchState,
        target: BranchAddress,
        params: GitPushParams,
    ) -> None:
        self._workspace = context.workspace
        self._locks = locks
        self._state = state
        self._repository = state.repository
        self._target = target
        self._params = params
        self._head = state.require_head(params.expected_commit)
        self._progress = RemoteProgress(context, "push")

    async def execute(self, finding_checker: FindingChecker) -> GitPushResult:
        repository, target, head = self._repository, self._target, self._head
        # Git would run the pre-push hook before it reports a divergence that is known already.
        known_commit = await find_commit(repository, target.tracking_ref)
        if (
            known_commit
            and not self._params.overwrite
            and not await is_ancestor(repository, known_commit, head)
        ):
            await self._require_fast_forward()
        if not self._params.allow_secrets:
            # Otherwise the whole history would count as outgoing, although a fork has nearly all of it.
            if not await has_tracking_refs(repository, target.remote):
                async with lock_tracking_refs(self._locks, repository):
                    await fetch_remote(repository, target.remote, self._progress.report_line)
            await require_no_secrets(
                finding_checker, self._workspace, repository, head, target.remote, self._progress
            )
        report = await push_commit(
            repository,
            target,
            head,
            self._progress.report_line,
            lease=self._params.overwrite,
            check_submodules=self._state.config.should_check_submodules(),
        )
        if report.flag == "!":
            if report.summary.endswith(_DIVERGENCE_CAUSES):
                await self._require_fast_forward()
            raise self._make_rejection_error(report)
        await run_shielded(self._record_push())
        return GitPushResult(
            remote=target.remote,
            branch=target.branch,
            commit=head,
            outcome=_OUTCOMES[report.flag],
            output=report.output,
        )

    async def _require_fast_forward(self) -> None:
        """Fetch the remote branch, and raise CONFLICT with the commits that replacing it would remove."""
        repository, target, head = self._repository, self._target, self._head
        async with lock_tracking_refs(self._locks, repository):
            remote_commit = await fetch_branch(repository, target, self._progress.report_line)
        if not remote_commit or await is_ancestor(repository, remote_commit, head):
            return
        count, _ = await count_divergent_commits(repository, remote_commit, head)
        commits = await read_missing_commits(repository, remote_commit, head, _MAX_LISTED_COMMITS)
        is_rewritten = await was_on_branch(repository, remote_commit, target.branch)
        lines = [f"  {commit.id[:7]} {commit.subject[:200]} ({commit.author_name})" for commit in commits]
        if count > len(commits):
            lines.append(f"  and {count - len(commits):,} more")
        problem, remedy = (
            (
                f"{target.branch} was rewritten. Pushing it would remove these commits from {target.name}",
                f"To remove them, pass `overwrite` {remote_commit}",
            )
            if is_rewritten
            else (f"{target.name} has commits that {target.branch} lacks", "Pull them first.")
        )
        raise WorkbenchError(
            "CONFLICT",
            "\n".join([f"Nothing was pushed. {problem}:", *lines, remedy]),
            reason="push_rewritten" if is_rewritten else "push_behind",
            details={
                "threadId": self._workspace.thread_id,
                "target": target.name,
                "head": head,
                "remoteCommit": remote_commit,
                "commitCount": count,
                "commits": [commit.model_dump(exclude={"body", "parents"}) for commit in commits],
            },
        )

    def _make_rejection_error(self, report: PushReport) -> WorkbenchError:
        cause = report.summary.partition("(")[2].removesuffix(")")
        if cause == "stale info":
            cause = "it is no longer at the commit to overwrite"
        return WorkbenchError(
            "CONFLICT",
            f"The push to {self._target.name} was rejected: {cause}.\n{report.output[-4000:]}".strip(),
            reason="push_rejected",
            details={"target": self._target.name, "cause": cause, "output": report.output},
        )

    async def _record_push(self) -> None:
        """Update the tracking ref, and track the target unless the user chose another upstream."""
        state, target = self._state, self._target
        if not state.config.map_to_tracking_ref(target.remote, target.branch):
            await record_pushed_commit(self._repository, target, self._head)
        base = state.find_thread_base()
        tracks_base = base and state.config.find_upstream(target.branch) == base
        if tracks_base or not state.config.get_value(f"branch.{target.branch}.merge"):
            await set_upstream(self._repository, target.branch, target)
