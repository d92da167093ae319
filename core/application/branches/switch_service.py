"""The handler for `git/switch`."""

from core.adapters.git import branching
from core.adapters.git.branch_names import is_valid_branch_name
from core.adapters.git.checkout import reject_untracked_overwrite
from core.adapters.git.history import require_commit
from core.adapters.git.refs import compare_trees, require_not_checked_out_elsewhere
from core.application.branches.checkout_state import CheckoutState
from core.application.branches.command import GitCommand, run_command
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.manager import TransactionManager
from protocol.branch import BranchChangeResult, GitSwitchParams
from protocol.errors import WorkbenchError
from protocol.paths import from_wire


@method("git/switch", Order.SLOW_CHANGE, needs_idle=True)
async def switch_branch(
    context: RequestContext, params: GitSwitchParams, transactions: TransactionManager
) -> BranchChangeResult:
    """Check out a branch, and take the uncommitted changes along. Those that conflict with it get conflict
    markers. An untracked or ignored file that would be overwritten is CONFLICT, with `details.paths`. The undo
    switches back, and deletes a branch that was created."""
    if params.start and not params.create:
        raise WorkbenchError("INVALID_REQUEST", "`start` is only for a branch that `create` makes.")
    # `remote/name` may mean any of these local branches.
    parts = params.branch.split("/")
    ref_names = [f"refs/heads/{'/'.join(parts[index:])}" for index in range(len(parts))]
    checkout = await CheckoutState.read(context, transactions, ref_names)
    checkout.require_no_operation()
    branch, commit, options = await _resolve_branch(checkout, params)
    if branch == checkout.before.branch:
        return checkout.make_unchanged_result(f"Already on {branch}.")
    head = checkout.before.head
    changes = await compare_trees(checkout.repository, head, commit) if commit != head else {}
    reject_untracked_overwrite(
        await checkout.find_untracked_files([path for path, (old, _) in changes.items() if not old])
    )
    is_stashed = bool(head) and not checkout.dirty_paths.isdisjoint(changes)
    if is_stashed:
        # Git checks this too, but only after the changes have been stashed.
        await require_not_checked_out_elsewhere(checkout.repository, [f"refs/heads/{branch}"])
    target = f"{'' if options[0] == '--no-guess' else 'the new branch '}{branch}"
    command = GitCommand(
        ["switch", "--quiet", *options],
        f"Switch to {target}",
        f"Switched to {target}",
        target=commit,
        paths=changes.keys(),
        ref_names=[f"refs/heads/{branch}"],
        stasher="caller" if is_stashed else None,
        is_done=lambda state: state.branch == branch,
    )
    return await run_command(checkout, "git/switch", command, params.force)


async def _resolve_branch(
    checkout: CheckoutState, params: GitSwitchParams
) -> tuple[str, str | None, list[str | bytes]]:
    """Return the local branch that `params` means, its commit, and the options of `git switch`."""
    repository, name, local_refs = checkout.repository, params.branch, checkout.before.refs
    if params.create:
        if not await is_valid_branch_name(repository, name):
            raise WorkbenchError("INVALID_REQUEST", f"{name} is not a valid branch name.")
        if f"refs/heads/{name}" in local_refs:
            raise WorkbenchError(
                "CONFLICT", f"The branch {name} already exists. Switch to it, or choose another name."
            )
        commit = await require_commit(repository, params.start) if params.start else checkout.before.head
        return name, commit, ["--no-track", "--create", from_wire(name), *filter(None, [commit])]
    if f"refs/heads/{name}" not in local_refs:
        matches = await branching.find_remote_branches(repository, name)
        if len(matches) > 1:
            choices = " or ".join(ref.removeprefix("refs/remotes/") for ref in matches)
            raise WorkbenchError("INVALID_REQUEST", f"Several remotes have a branch {name}. Name {choices}.")
        if not matches:
            raise WorkbenchError(
                "INVALID_REQUEST",
                f"There is no local or remote branch {name}. `workbench switch --create` creates one.",
            )
        [(remote_ref, (name, commit))] = matches.items()
        if f"refs/heads/{name}" not in local_refs:
            return name, commit, ["--track", "--create", from_wire(name), from_wire(remote_ref)]
    return name, local_refs[f"refs/heads/{name}"], ["--no-guess", "--", from_wire(name)]
