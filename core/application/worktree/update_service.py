"""The handler for `git/worktree/update`."""

from core.adapters.tasks import gather_pair
from core.application.branches.checkout_state import CheckoutState
from core.application.branches.integration import integrate_commit
from core.application.git.base import resolve_base, select_newest_tip
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread
from core.application.transactions.manager import TransactionManager
from protocol.branch import BranchChangeResult, WorktreeUpdateParams
from protocol.errors import WorkbenchError


@method("git/worktree/update", Order.SLOW_CHANGE, needs_idle=True)
async def update_worktree(
    context: RequestContext, params: WorktreeUpdateParams, transactions: TransactionManager
) -> BranchChangeResult:
    """Bring the commits of the Thread's base into its worktree, by a merge or a rebase. If the base branch only lags
    its upstream, the upstream is used; nothing is fetched. Uncommitted changes are kept. A conflict is the outcome
    `stopped`, which `git/continue` or `git/abort` ends. An untracked or ignored file that would be overwritten is
    CONFLICT, with `details.paths`."""
    thread = get_thread(context.database, params.thread_id)
    if not (thread.worktree_path and thread.base_ref):
        raise WorkbenchError(
            "CONFLICT",
            "This Thread has no worktree to update. Create one with `git/worktree/create`.",
            reason="worktree_missing",
        )
    repository = await context.workspace.open_git_repository()
    checkout, base = await gather_pair(
        CheckoutState.read(context, transactions), resolve_base(context.database, repository, thread.base_ref)
    )
    name, commit = await select_newest_tip(repository, base)
    squashed_commits = [tip for tip in base.merged_tips if tip not in base.tips.values()]
    return await integrate_commit(
        checkout,
        "git/worktree/update",
        commit,
        name,
        params.strategy,
        force=params.force,
        squashed_commits=squashed_commits,
    )
