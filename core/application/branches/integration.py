"""Integrates a commit into the current branch, by a fast-forward, a merge or a rebase."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from core.adapters.git.ancestry import find_common_ancestor
from core.adapters.git.branching import graft_parents, list_touched_paths
from core.adapters.git.checkout import reject_untracked_overwrite
from core.adapters.git.history import read_commit
from core.adapters.git.refs import compare_trees
from core.adapters.tasks import gather_pair
from core.application.branches.checkout_state import CheckoutState
from core.application.branches.command import GitCommand, run_command
from protocol.branch import BranchChangeResult
from protocol.errors import WorkbenchError

type Strategy = Literal["ff-only", "merge", "no-ff", "rebase"]

# These override the user's defaults, with which a merge could stop without a conflict.
_MERGE_ARGUMENTS = ("merge", "--quiet", "--no-stat", "--no-edit", "--commit", "--no-squash")
_REBASE_ARGUMENTS = ("rebase", "--quiet", "--no-stat", "--merge", "--no-fork-point", "--no-autosquash")


async def integrate_commit(
    checkout: CheckoutState,
    method: str,
    commit: str,
    name: str,
    strategy: Strategy,
    *,
    force: bool = False,
    squashed_commits: Sequence[str] = (),
) -> BranchChangeResult:
    """Integrate the commit id `commit`, called `name`, into the current branch, as one undo entry of `method`.

    `checkout` is from `CheckoutState.read`, under the checkout's lock. A conflict is the outcome `stopped`, not an
    error. With `ff-only`, diverged histories are CONFLICT with the reason `branch_diverged`. `commit` contains
    `squashed_commits` by content only, and they count as its ancestors.
    """
    checkout.require_no_operation()
    with contextlib.ExitStack() as stack:
        repository = checkout.repository
        if squashed_commits:
            parents = [*(await read_commit(repository, commit)).parents, *squashed_commits]
            repository = stack.enter_context(graft_parents(repository, commit, parents))
        if not (
            command := await _plan_command(replace(checkout, repository=repository), commit, name, strategy)
        ):
            return checkout.make_unchanged_result(f"Already up to date with {name}.")
        # The backup must see the true history, in which even a fast-forward may leave commits unreachable.
        if squashed_commits:
            command = command._replace(repository=repository, is_rewrite=True)
        return await run_command(checkout, method, command, force)


async def _plan_command(
    checkout: CheckoutState, commit: str, name: str, strategy: Strategy
) -> GitCommand | None:
    """Return the command that integrates `commit`, or None if the branch contains it."""
    repository, head = checkout.repository, checkout.before.head
    branch = checkout.before.branch or "HEAD"
    if head:
        ancestor, changes = await gather_pair(
            find_common_ancestor(repository, head, [commit]), compare_trees(repository, head, commit)
        )
    else:
        ancestor, changes = None, await compare_trees(repository, None, commit)
    if ancestor == commit:
        return None
    if head and not ancestor:
        raise WorkbenchError("CONFLICT", f"{name} shares no history with {branch}, so nothing was changed.")
    is_fast_forward = ancestor == head and not (head and strategy == "no-ff")
    if strategy == "ff-only" and not is_fast_forward:
        raise WorkbenchError(
            "CONFLICT",
            f"{branch} and {name} have diverged, so a fast-forward is impossible. Merge or rebase instead.",
            reason="branch_diverged",
            details={"ref": name},
        )
    paths, added_paths = set(changes), {path for path, (old, _) in changes.items() if not old}
    is_rebase = strategy == "rebase" and not is_fast_forward
    if is_rebase and head:
        replayed_paths = await list_touched_paths(repository, head, commit)
        paths, added_paths = paths | replayed_paths, added_paths | replayed_paths
    untracked = await checkout.find_untracked_files(added_paths)
    if untracked and not (is_rebase or is_fast_forward):
        # A merge does not bring back a path that only this branch has removed.
        unchanged = added_paths - (await compare_trees(repository, ancestor, commit)).keys()
        untracked = await checkout.find_untracked_files(added_paths - unchanged)
        paths -= unchanged
    reject_untracked_overwrite(untracked)
    needs_stash = bool(head) and bool(
        checkout.dirty_paths if is_rebase or checkout.has_staged_changes else checkout.dirty_paths & paths
    )
    if is_rebase:
        arguments, summaries = (
            [*_REBASE_ARGUMENTS],
            (f"Rebase {branch} onto {name}", f"Rebased {branch} onto {name}"),
        )
    elif is_fast_forward:
        arguments = [*_MERGE_ARGUMENTS, "--ff-only"]
        summaries = f"Fast-forward {branch} to {name}", f"Fast-forwarded {branch} to {name}"
    else:
        mode = "--no-ff" if strategy == "no-ff" else "--ff"
        arguments = [*_MERGE_ARGUMENTS, mode, "-m", f"Merge branch '{name}' into {branch}"]
        summaries = f"Merge {name} into {branch}", f"Merged {name} into {branch}"
    return GitCommand(
        [*arguments, "--autostash" if needs_stash else "--no-autostash", commit],
        *summaries,
        target=commit,
        paths=paths,
        stasher="git" if needs_stash else None,
        is_rewrite=is_rebase,
        is_done=lambda state: not state.operation and state.head != head,
    )
