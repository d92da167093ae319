"""Handlers for `git/continue` and `git/abort`."""

from core.adapters.git.ancestry import is_ancestor
from core.adapters.git.branching import list_staged_marker_paths, list_touched_paths
from core.adapters.git.history import find_commit
from core.adapters.git.worktrees import list_changed_paths
from core.application.branches.checkout_state import MAX_LISTED_PATHS, CheckoutState
from core.application.branches.command import GitCommand, run_command
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.manager import TransactionManager
from core.domain.paths import format_path_list
from core.domain.undo_context import RepositoryState
from protocol.branch import BranchChangeParams, BranchChangeResult, GitContinueParams
from protocol.errors import WorkbenchError
from protocol.paths import to_wire


@method("git/continue", Order.SLOW_CHANGE, needs_idle=True)
async def continue_operation(
    context: RequestContext, params: GitContinueParams, transactions: TransactionManager
) -> BranchChangeResult:
    """Commit the staged resolution with git's prepared message, and resume the merge, rebase, cherry-pick or revert
    in progress, whoever began it. It is CONFLICT while unmerged paths or staged conflict markers remain. The undo
    returns to this step, with the resolution staged."""
    checkout = await CheckoutState.read(context, transactions)
    state = checkout.before
    program = _get_git_command(state)
    if interrupted := await _plan_interrupted_merge(checkout, is_abort=False):
        return await run_command(checkout, "git/continue", interrupted, params.force)
    checkout.require_no_conflicts()
    if program == "rebase" and (
        paths := [record.path for record in checkout.records if record.working != " " and not record.nested]
    ):
        raise WorkbenchError(
            "CONFLICT",
            f"A rebase cannot continue with unstaged changes in {format_path_list(paths)}. Stage or discard them.",
        )
    if not params.allow_markers:
        await _require_no_markers(checkout)
    # A resolution that leaves nothing to commit drops that commit. A merging rebase does so by itself.
    is_picking = "rebase-apply/next" in state.files or (
        program != "rebase" and state.refs.keys() & {"CHERRY_PICK_HEAD", "REVERT_HEAD"}
    )
    option = "--skip" if is_picking and not checkout.has_staged_changes else "--continue"
    command = await _plan_command(checkout, [program, option], "Continue", "Finished")
    return await run_command(checkout, "git/continue", command, params.force)


@method("git/abort", Order.SLOW_CHANGE, needs_idle=True)
async def abort_operation(
    context: RequestContext, params: BranchChangeParams, transactions: TransactionManager
) -> BranchChangeResult:
    """Abort the merge, rebase, cherry-pick or revert in progress, whoever began it. The undo resumes it, with the
    resolutions and edits that the abort removed."""
    checkout = await CheckoutState.read(context, transactions)
    if interrupted := await _plan_interrupted_merge(checkout, is_abort=True):
        return await run_command(checkout, "git/abort", interrupted, params.force)
    command = await _plan_command(
        checkout, [_get_git_command(checkout.before), "--abort"], "Abort", "Aborted"
    )
    # Git refuses to reset a path that has both staged and unstaged changes.
    mixed_paths = [
        record.path
        for record in checkout.records
        if " " not in (record.staged, record.working) and not (record.conflicted or record.nested)
    ]
    return await run_command(
        checkout, "git/abort", command._replace(paths_to_stage=mixed_paths), params.force
    )


def _get_git_command(state: RepositoryState) -> str:
    """Return the git command that runs the operation in progress. Raise CONFLICT if there is none."""
    if not state.operation:
        raise WorkbenchError("CONFLICT", "No merge, rebase, cherry-pick or revert is in progress.")
    return "am" if "rebase-apply/applying" in state.files else state.operation


async def _plan_command(
    checkout: CheckoutState, arguments: list[str], verb: str, done_verb: str
) -> GitCommand:
    state, repository = checkout.before, checkout.repository
    paths: set[bytes] = set()
    if (original_head := state.read_rebase_value("orig-head")) and state.head:
        paths = await list_changed_paths(repository, state.head, original_head)
        paths |= await list_touched_paths(repository, original_head, state.head)
    return GitCommand(
        arguments,
        f"{verb} the {state.operation}",
        f"{done_verb} the {state.operation}",
        target=original_head,
        paths=paths,
        is_done=lambda after: not after.operation,
    )


async def _plan_interrupted_merge(checkout: CheckoutState, *, is_abort: bool) -> GitCommand | None:
    """Return the command that ends a merge whose process was killed, or None for any other state."""
    state, repository = checkout.before, checkout.repository
    if state.operation != "merge" or not state.head:
        return None
    # Git writes MERGE_HEAD after the autostash and the files, and removes it after the post-merge hook.
    if merge_heads := state.files.get("MERGE_HEAD", "").split():
        if not (is_committed := await is_ancestor(repository, merge_heads[0], state.head)):
            return None
    else:
        is_committed = await find_commit(repository, f"{state.autostash}^") != state.head
    if is_committed == is_abort:
        moment, remedy = ("after", "continue") if is_committed else ("before", "abort")
        raise WorkbenchError(
            "CONFLICT",
            f"The merge was interrupted {moment} its commit. Run `workbench {remedy}` instead.",
        )
    verbs = ("Abort", "Aborted") if is_abort else ("Continue", "Finished")
    command = await _plan_command(
        checkout, ["reset", "--quiet", "--merge"] if is_abort else ["merge", "--quit"], *verbs
    )
    return command._replace(stash=state.autostash)


async def _require_no_markers(checkout: CheckoutState) -> None:
    """Raise CONFLICT if a staged file has conflict markers that neither side of the operation has."""
    state = checkout.before
    if not (state.head and checkout.has_staged_changes):
        return
    sides = [state.head, *state.files.get("MERGE_HEAD", "").split()]
    sides += (state.refs[ref] for ref in ("REBASE_HEAD", "CHERRY_PICK_HEAD") if ref in state.refs)
    if paths := sorted(await list_staged_marker_paths(checkout.repository, sides)):
        raise WorkbenchError(
            "CONFLICT",
            f"Conflict markers are staged in {format_path_list(paths)}. Remove them and stage again, or run "
            "`workbench continue --allow-markers`.",
            reason="conflict_markers_staged",
            details={"paths": list(map(to_wire, paths[:MAX_LISTED_PATHS])), "pathCount": len(paths)},
        )
