"""The pull method."""

from core.adapters.git.remotes import find_replaced_commit, has_merge_commits
from core.adapters.git.transport import fetch_branch
from core.adapters.locks import FileLocks
from core.application.branches.checkout_state import CheckoutState
from core.application.branches.integration import Strategy, integrate_commit
from core.application.remotes.branch_state import read_branch_state
from core.application.remotes.fetch_service import lock_tracking_refs
from core.application.remotes.progress import RemoteProgress
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.workspace import require_trust
from core.application.transactions.manager import TransactionManager
from core.domain.remotes.config import RemoteConfig, is_true
from protocol.branch import BranchChangeResult
from protocol.errors import WorkbenchError
from protocol.remote import GitPullParams


@method("git/pull", Order.LONG, needs_idle=True)
async def pull_branch(
    context: RequestContext, params: GitPullParams, transactions: TransactionManager, locks: FileLocks
) -> BranchChangeResult:
    """Fetch the branch's upstream, with `git.progress`, and integrate it as `git/worktree/update` does. The workspace
    is locked only for the second step. If the branches have diverged and neither `strategy` nor git's configuration
    says how to reconcile them, the error is CONFLICT with the reason `branch_diverged`.
    """
    state = await read_branch_state(context)
    branch, source = state.require_branch(), state.select_pull_source()
    async with lock_tracking_refs(locks, state.repository):
        commit = await context.workspaces.run_until_revoked(
            params.thread_id,
            fetch_branch(state.repository, source, RemoteProgress(context, "pull").report_line),
        )
    if commit is None:
        raise WorkbenchError(
            "CONFLICT", f"{source.remote} has no branch {source.branch}, so there is nothing to pull."
        )
    async with context.lock_workspace() as workspace:
        require_trust(workspace)
        context.workspaces.require_idle(workspace.root, context.session.own_turn_ids)
        checkout = await CheckoutState.read(context, transactions)
        repository, head = checkout.repository, checkout.before.head
        if checkout.before.branch != branch:
            raise WorkbenchError("FILE_CHANGED", f"{branch} is no longer checked out. Nothing was pulled.")
        strategy, replaced_commit = _select_strategy(state.config, branch, params), None
        if strategy == "rebase" and head:
            keeps_merges = not params.strategy and state.config.get_pull_rebase(branch) in ("merges", "m")
            if keeps_merges and await has_merge_commits(repository, head, commit):
                raise WorkbenchError(
                    "NOT_SUPPORTED",
                    f"pull.rebase is `merges`, and a rebase here would flatten the merges of {branch}. Run `git pull`.",
                )
            replaced_commit = await find_replaced_commit(repository, source, commit, head)
        return await integrate_commit(
            checkout,
            "git/pull",
            commit,
            source.name,
            strategy,
            force=params.force,
            squashed_commits=[replaced_commit] if replaced_commit else [],
        )


def _select_strategy(config: RemoteConfig, branch: str, params: GitPullParams) -> Strategy:
    """Return the strategy that `git pull` would use."""
    if params.strategy:
        return params.strategy
    fast_forward, rebase = config.get_value("pull.ff"), config.get_pull_rebase(branch)
    if fast_forward == "only" or (fast_forward is None and rebase is None):
        return "ff-only"
    if is_true(rebase):
        return "rebase"
    return "merge" if fast_forward is None or is_true(fast_forward) else "no-ff"
