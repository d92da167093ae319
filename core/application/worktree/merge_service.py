"""The handler for `git/worktree/merge`."""

from core.adapters.git.ancestry import create_virtual_merge, find_common_ancestor, is_ancestor
from core.adapters.git.committing import commit_tree
from core.adapters.git.history import (
    find_commit,
    read_commit,
    read_current_branch,
    read_listed_commits,
    read_tree_id,
    require_commit,
)
from core.adapters.git.operations import require_no_operation
from core.adapters.git.repository import GitRepository, read_git_version
from core.adapters.git.runner import GitCommandError
from core.adapters.git.status import read_status
from core.adapters.git.worktrees import merge_trees
from core.adapters.tasks import gather_pair
from core.application.git.base import Base, resolve_base
from core.application.git.commit_service import validate_commit_message
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.head_updates import HeadTransaction
from core.application.transactions.hook_backup import track_hook_changes
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import TransactionInfo
from core.application.worktree.ownership import (
    get_owned_worktree,
    open_project_repository,
    open_verified_worktree,
)
from core.domain.paths import format_path_list
from core.domain.undo_context import HeadMove
from protocol.errors import WorkbenchError
from protocol.paths import to_wire
from protocol.thread import Thread
from protocol.worktree import WorktreeMergeParams, WorktreeMergeResult

# The first version with `git merge-tree --write-tree`.
_MIN_MERGE_GIT_VERSION = (2, 38)
_MAX_LISTED_SUBJECTS = 100


@method("git/worktree/merge", Order.CHANGE, needs_idle=True)
async def merge_worktree(
    context: RequestContext, params: WorktreeMergeParams, transactions: TransactionManager
) -> WorktreeMergeResult:
    """Merge the worktree's commits into the branch that the project has checked out. A conflict is detected before
    any write: it is CONFLICT with the files in `details.paths`, and both working trees are unchanged."""
    thread, worktree_paths = get_owned_worktree(context, params.thread_id, allow_external=True)
    async with context.workspaces.lock_second_checkout(worktree_paths.path, worktree_paths.project_root):
        context.workspaces.require_idle(worktree_paths.project_root, context.session.own_turn_ids)
        project = await open_project_repository(worktree_paths.project_root)
        worktree = await open_verified_worktree(project, worktree_paths, thread.project_id)
        await require_no_operation(worktree)
        status, (branch, tip, base) = await gather_pair(
            read_status(worktree, renames=False),
            _resolve_sides(context, project, worktree, params.into or thread.base_ref),
        )
        if uncommitted := [record.path for record in status.records]:
            raise WorkbenchError(
                "CONFLICT",
                f"The merge would leave out uncommitted changes ({format_path_list(uncommitted)}). Commit them first.",
            )
        head = base.tips[branch]
        async with track_hook_changes(context, transactions, project, ["commit-msg"]) as hook_changes:
            merge_commit = await _create_merge_commit(project, thread, base, head, tip, params)
        if params.strategy == "squash":
            context.database.squash_merges.insert_squash(thread.project_id, merge_commit, tip)
        summary = f"{params.strategy.capitalize()} {thread.title} into {branch}"
        info = TransactionInfo("git/worktree/merge", summary, made_from=context.workspace.root)
        transaction, commit = await gather_pair(
            HeadTransaction.prepare(project, info, HeadMove(branch, head, merge_commit, checkout=True)),
            read_commit(project, merge_commit),
        )
        transaction.is_fast_forward = True
        return WorktreeMergeResult(
            commit=commit,
            branch=branch,
            undo_id=await transactions.apply(transaction),
            hook_paths=hook_changes.paths,
            hook_undo_id=hook_changes.undo_id,
        )


async def _resolve_sides(
    context: RequestContext, project: GitRepository, worktree: GitRepository, expected_branch: str | None
) -> tuple[str, str, Base]:
    """Return the project's branch, the worktree's commit, and their relation."""
    await require_no_operation(project)
    branch, tip = await _get_target_branch(project, expected_branch), await require_commit(worktree, "HEAD")
    return branch, tip, await resolve_base(context.database, project, branch, tip)


async def _get_target_branch(project: GitRepository, expected: str | None) -> str:
    """Return the project's current branch. Raise CONFLICT if `expected` is another existing branch."""
    branch = await read_current_branch(project)
    if branch is None:
        raise WorkbenchError(
            "CONFLICT", "The project's HEAD is detached. Switch it to the branch to merge into."
        )
    if expected != branch and await find_commit(project, f"refs/heads/{expected}"):
        raise WorkbenchError(
            "CONFLICT",
            f"The project has {branch} checked out, not {expected}. Switch back, or pass {branch} as `into`.",
            reason="branch_mismatch",
            details={"checkedOut": branch, "expected": expected},
        )
    return branch


async def _create_merge_commit(
    project: GitRepository, thread: Thread, base: Base, head: str, tip: str, params: WorktreeMergeParams
) -> str:
    """Create the merge or squash commit of `tip` into `head` and return its id, or `tip` for a fast-forward."""
    is_squash = params.strategy == "squash"
    parent, merged_commits = head, base.squashed_tips
    if is_squash and len(base.tips) > 1 and base.fork_point != head:
        # Commits of the upstream must not become part of the squash.
        shared = await find_common_ancestor(project, tip, list(base.tips.values()))
        if shared and await is_ancestor(project, head, shared):
            parent = shared
        elif shared and not await is_ancestor(project, shared, head):
            merged_commits = [*merged_commits, shared]
    if not base.own_commits and (is_squash or await is_ancestor(project, tip, head) or base.squashed_tips):
        raise _make_nothing_to_merge_error()
    if not is_squash and not params.message and base.is_fast_forward:
        return tip
    tree = await _merge_without_conflicts(project, parent, tip, merged_commits)
    if is_squash and tree == await read_tree_id(project, parent):
        raise _make_nothing_to_merge_error()
    message = params.message or (
        await _build_squash_message(project, thread, base) if is_squash else f"Merge {thread.title}"
    )
    validate_commit_message(message)
    return await commit_tree(project, tree, [parent] if is_squash else [head, tip], message)


async def _merge_without_conflicts(
    project: GitRepository, head: str, tip: str, merged_commits: list[str]
) -> str:
    """Return the tree that merges `tip` into `head`, treating `merged_commits` as ancestors of `head`."""
    ours = await create_virtual_merge(project, head, merged_commits) if merged_commits else head
    try:
        tree, conflicts = await merge_trees(project, ours, tip)
    except GitCommandError:
        if await read_git_version() >= _MIN_MERGE_GIT_VERSION:
            raise
        raise WorkbenchError(
            "NOT_SUPPORTED", "Merging needs git {}.{} or newer.".format(*_MIN_MERGE_GIT_VERSION)
        ) from None
    if tree is None:
        raise WorkbenchError(
            "CONFLICT",
            f"Both sides changed {format_path_list(conflicts) or 'the same directory'}, so nothing was "
            "merged. In the worktree, run `workbench worktree update`, resolve the conflict, run "
            "`workbench continue`, and merge again.",
            reason="merge_conflict",
            details={"paths": [to_wire(path) for path in conflicts[:100]]},
        )
    return tree


async def _build_squash_message(project: GitRepository, thread: Thread, base: Base) -> str:
    commits = await read_listed_commits(project, base.own_commits[:_MAX_LISTED_SUBJECTS])
    return f"{thread.title}\n\n" + "".join(f"* {commit.subject}\n" for commit in reversed(commits))


def _make_nothing_to_merge_error() -> WorkbenchError:
    return WorkbenchError("CONFLICT", "There is nothing to merge: the project has all of this work already.")
