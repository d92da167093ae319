"""The handler for `attempt/keep`."""

from core.adapters.git.worktrees import list_unique_commit_ids
from core.application.attempts.compare_service import require_same_project
from core.application.attempts.requests import call_method, to_attempt_error
from core.application.projects.thread_service import archive_thread
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import TransactionInfo
from core.application.turns.turn_service import interrupt_turn
from core.application.worktree.ownership import (
    find_branch_tip,
    get_owned_worktree,
    open_project_repository,
    require_not_external,
)
from core.application.worktree.remove_service import clean_worktree
from core.application.worktree.trash import Trash
from protocol.attempt import AttemptKeepParams, AttemptKeepResult, CleanedAttempt, SkippedAttempt
from protocol.base import ThreadParams
from protocol.errors import WorkbenchError
from protocol.paths import from_wire
from protocol.thread import Thread
from protocol.turn import TurnParams


@method("attempt/keep", Order.LONG, needs_trust=True)
async def keep_attempt(
    context: RequestContext,
    params: AttemptKeepParams,
    transactions: TransactionManager,
    trash: Trash,
) -> AttemptKeepResult:
    """Keep this Thread's worktree, clean those of the other attempts, and archive their Threads. Each clean has its
    own undo entry, which holds the uncommitted and ignored files. An attempt that is running, or that cannot be fully
    backed up, is skipped."""
    result = AttemptKeepResult(cleaned=[], skipped=[])
    for thread in _list_other_attempts(context, params):
        other_context = context.with_params(ThreadParams(thread_id=thread.id))
        try:
            require_not_external(thread)
            await _stop_turns(other_context, thread, params.stop_running)
            cleaned = await _clean_attempt(other_context, transactions, trash, params.force)
            archived = await call_method(context, archive_thread, ThreadParams(thread_id=thread.id))
            result.cleaned.append(cleaned.model_copy(update={"thread": archived.thread}))
        except (WorkbenchError, OSError) as error:
            result.skipped.append(SkippedAttempt(thread=thread, error=to_attempt_error(error)))
    return result


def _list_other_attempts(context: RequestContext, params: AttemptKeepParams) -> list[Thread]:
    """Return the Threads to clean. Raise INVALID_REQUEST if `params` names the kept one, or selects no group."""
    database, workspace = context.database, context.workspace
    # If the chosen attempt is gone, cleaning the others would leave none.
    if not get_owned_worktree(context, params.thread_id, allow_external=True)[1].exists:
        raise WorkbenchError("CONFLICT", "The directory of this worktree is missing, so nothing was cleaned.")
    if params.other_thread_ids is not None:
        thread_ids = list(dict.fromkeys(params.other_thread_ids))
        if params.thread_id in thread_ids:
            raise WorkbenchError("INVALID_REQUEST", "The attempt to keep is also among those to clean.")
    elif group_id := database.attempts.find_group_id(params.thread_id):
        group = database.attempts.list_group(workspace.project_id, group_id)
        thread_ids = [thread_id for thread_id in group.values() if thread_id != params.thread_id]
    else:
        raise WorkbenchError(
            "INVALID_REQUEST",
            "This worktree is not one of several attempts at a prompt. Name the worktrees to clean.",
        )
    threads = [get_thread(database, thread_id) for thread_id in thread_ids]
    for thread in threads:
        require_same_project(workspace, thread)
    return [thread for thread in threads if thread.worktree_path]


async def _stop_turns(context: RequestContext, thread: Thread, should_stop: bool) -> None:
    """Interrupt the Turns in the worktree of `thread` if `should_stop`. Raise CONFLICT for a terminal agent's."""
    context.turns.recover_orphans()
    for turn in context.turns.list_active_turns(from_wire(thread.worktree_path or thread.workspace_path)):
        if turn.source == "hook":
            # Interrupting would end only the record, and the agent would go on in a deleted directory.
            raise WorkbenchError("CONFLICT", f"{turn.agent} is running there in a terminal. Stop it first.")
        if should_stop:
            await call_method(context, interrupt_turn, TurnParams(thread_id=turn.thread_id, turn_id=turn.id))


async def _clean_attempt(
    context: RequestContext, transactions: TransactionManager, trash: Trash, force: bool
) -> CleanedAttempt:
    """Clean the worktree of the context's Thread. Its branch is deleted only if other refs have all its commits."""
    async with context.lock_workspace() as workspace:
        thread, paths = get_owned_worktree(context, workspace.thread_id)
        context.workspaces.require_idle(paths.path)
        project = await open_project_repository(paths.project_root)
        has_commits = bool(
            await find_branch_tip(project, paths) and await list_unique_commit_ids(project, paths.branch)
        )
        info = TransactionInfo("git/worktree/remove", f"Clean the worktree of {thread.title}", force)
        undo_id, _ = await clean_worktree(
            context, transactions, trash, thread, paths, info, not has_commits, accept_losses=True
        )
    entry = transactions.store.get_entry(undo_id)
    return CleanedAttempt(
        thread=thread,
        undo_id=undo_id,
        kept_branch=paths.branch if has_commits else None,
        not_kept=entry.not_kept if entry else [],
    )
