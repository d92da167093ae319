"""The handler for `git/worktree/remove`."""

import asyncio
import shlex
import time
from typing import cast

from core.adapters.files.path_queries import is_directory
from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.files.worktree_paths import WorktreePaths
from core.adapters.git import refs, worktrees
from core.adapters.git.ancestry import contains_change
from core.adapters.git.history import find_commit
from core.adapters.git.operations import require_no_operation
from core.adapters.git.repository import GitRepository
from core.adapters.tasks import run_shielded
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread, update_thread
from core.application.transactions.file_edits import make_backup_limit_error
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import TransactionInfo
from core.application.worktree.backup import UncommittedState, read_uncommitted_state
from core.application.worktree.contents import EMPTY_CONTENTS, WorktreeContents, scan_worktree
from core.application.worktree.nested_repositories import SUBMODULES_ARCHIVE_NAME, select_repositories
from core.application.worktree.ownership import (
    find_branch_tip,
    get_owned_worktree,
    is_dirty,
    open_project_repository,
    open_verified_worktree,
    require_branch_free,
)
from core.application.worktree.transactions import WorktreeCleanTransaction
from core.application.worktree.trash import Trash
from core.domain.paths import format_path_list, is_within, join_path
from core.domain.undo_context import StoredThread, WorktreeCleanContext
from protocol.errors import WorkbenchError
from protocol.limits import MAX_BACKUP_TOTAL_BYTES
from protocol.paths import from_wire, to_wire
from protocol.thread import Thread
from protocol.worktree import WorktreeLosses, WorktreeRemoveParams, WorktreeResult

_MAX_LISTED_ITEMS = 100


@method("git/worktree/remove", Order.CHANGE, needs_idle=True)
async def remove_worktree(
    context: RequestContext, params: WorktreeRemoveParams, transactions: TransactionManager, trash: Trash
) -> WorktreeResult:
    """Remove or keep the Thread's worktree. `keep` leaves it attached to the Thread. `clean` deletes it, moves the
    Thread back to the project, and can be undone. A clean that would lose data requires `force`; without it, the
    error's details are `WorktreeLosses`."""
    thread, worktree_paths = get_owned_worktree(context, params.thread_id)
    context.workspaces.require_idle(worktree_paths.path)
    result = WorktreeResult(
        thread=thread,
        path=to_wire(worktree_paths.path),
        branch=worktree_paths.branch,
        disposition="kept",
        dirty=False,
    )
    if (
        params.disposition == "clean"
        and find_checkout_root(worktree_paths.project_root) != worktree_paths.project_root
    ):
        # Without a repository no file is known to be safe to delete, so the Thread is only detached.
        return result.model_copy(update={"thread": _move_thread_to_project(context, thread, worktree_paths)})
    if params.disposition == "keep":
        result.dirty = is_directory(worktree_paths.path) and await is_dirty(
            await context.workspace.open_git_repository()
        )
        return result
    info = TransactionInfo("git/worktree/remove", f"Clean the worktree of {thread.title}", force=True)
    undo_id, dirty = await clean_worktree(
        context, transactions, trash, thread, worktree_paths, info, params.delete_branch, params.force
    )
    entry = transactions.store.get_entry(undo_id)
    changes = {
        "disposition": "cleaned",
        "dirty": dirty,
        "undo_id": undo_id,
        "not_kept": entry.not_kept if entry else [],
    }
    return result.model_copy(update=changes | {"thread": get_thread(context.database, thread.id)})


async def clean_worktree(
    context: RequestContext,
    transactions: TransactionManager,
    trash: Trash,
    thread: Thread,
    worktree_paths: WorktreePaths,
    info: TransactionInfo,
    delete_branch: bool,
    accept_losses: bool,
) -> tuple[str, bool]:
    """Back up and remove the worktree. Return the undo id, and whether it had uncommitted changes.

    Raise CONFLICT if data would be lost, unless `accept_losses` is set. The caller holds the worktree's lock.
    """
    scan_started_ns = time.time_ns()
    project = await open_project_repository(worktree_paths.project_root)
    _require_no_live_processes(context, worktree_paths)
    worktree = await _open_removable_worktree(project, worktree_paths, thread.project_id)
    # What setup has installed is recorded when it ends.
    if await context.workspaces.commands.stop_commands(thread.id, "setup"):
        scan_started_ns = time.time_ns()
    tip = await find_branch_tip(project, worktree_paths)
    delete_branch = delete_branch and tip is not None
    if delete_branch:
        await require_branch_free(project, worktree_paths)
    contents = await scan_worktree(worktree, worktree_paths) if worktree else EMPTY_CONTENTS
    modules_directory = worktrees.find_modules_directory(project, worktree_paths.path)
    if not accept_losses:
        commits, commit_count = (
            await _list_unmerged_commits(context, project, worktree_paths.branch)
            if delete_branch
            else ([], 0)
        )
        _require_no_losses(contents, modules_directory, commits, commit_count)
    if await context.workspaces.commands.stop_commands(thread.id):
        # They may have written since the scan.
        return await clean_worktree(
            context, transactions, trash, thread, worktree_paths, info, delete_branch, accept_losses
        )
    undo_context = WorktreeCleanContext(cast(StoredThread, thread.model_dump()), tip, delete_branch)
    uncommitted = UncommittedState()
    if worktree:
        uncommitted = await read_uncommitted_state(worktree, tip, contents)
        undo_context = undo_context._replace(
            private_refs=await worktrees.read_private_refs(worktree),
            reflog_commits=await worktrees.list_reflog_commits(worktree),
            layout=contents.layout.to_json(),
            settings=worktrees.read_worktree_settings(worktree),
        )
    remaining_bytes = MAX_BACKUP_TOTAL_BYTES - uncommitted.unignored_bytes
    repositories, lost_repositories = await asyncio.to_thread(
        select_repositories,
        worktree_paths.path,
        contents.layout.git_entries,
        modules_directory,
        remaining_bytes,
    )
    if lost_repositories and not info.force:
        raise make_backup_limit_error(lost_repositories)
    transaction = WorktreeCleanTransaction(
        worktree_paths.path if worktree else worktree_paths.project_root,
        info,
        uncommitted.files,
        project=project,
        paths=worktree_paths,
        context=undo_context,
        index=uncommitted.index_edits,
        scanned_at_ns=scan_started_ns,
        submodule_store=modules_directory,
        repositories=repositories,
        lost_repositories=lost_repositories,
    )
    undo_id = await run_shielded(_remove_worktree(context, transactions, trash, transaction, thread))
    return undo_id, bool(contents.uncommitted)


async def _remove_worktree(
    context: RequestContext,
    transactions: TransactionManager,
    trash: Trash,
    transaction: WorktreeCleanTransaction,
    thread: Thread,
) -> str:
    """Apply `transaction`, then unregister the worktree. Repeating the clean finishes what a crash left."""
    project, worktree_paths = transaction.project, transaction.paths
    undo_id = await transactions.apply(transaction)
    await worktrees.unregister_missing_worktree(project, worktree_paths.path, worktree_paths.branch)
    if transaction.context.delete_branch:
        await refs.delete_branch(project, worktree_paths.branch)
    _move_thread_to_project(context, thread, worktree_paths)
    worktree_paths.delete_manifest()
    trash.schedule_deletion(worktree_paths)
    return undo_id


def _move_thread_to_project(context: RequestContext, thread: Thread, worktree_paths: WorktreePaths) -> Thread:
    """Move `thread` back to the project, to the same subdirectory if that exists."""
    subdirectory = join_path(
        worktree_paths.project_root, from_wire(thread.workspace_path)[len(worktree_paths.path) + 1 :]
    )
    workspace = to_wire(subdirectory if is_directory(subdirectory) else worktree_paths.project_root)
    return update_thread(
        context.database,
        thread.id,
        workspace_path=workspace,
        worktree_path=None,
        base_ref=None,
        setup_status=None,
    )


async def _list_unmerged_commits(
    context: RequestContext, project: GitRepository, branch: str
) -> tuple[list[str], int]:
    """Return the first commits that deleting `branch` would lose, and their count. A squash preserves commits."""
    commits = await worktrees.list_unique_commit_ids(project, branch)
    squashed_tips = [
        tip
        for squash_commit, tip in context.database.squash_merges.find_squashes(commits)
        if await refs.is_reachable_from_refs(project, squash_commit)
        or await contains_change(project, "HEAD", squash_commit)
    ]
    return await worktrees.list_unique_commits(project, branch, squashed_tips, _MAX_LISTED_ITEMS)


def _require_no_live_processes(context: RequestContext, worktree_paths: WorktreePaths) -> None:
    workspaces = map(from_wire, context.database.threads.list_workspace_paths())
    if any(
        is_within(directory, worktree_paths.path) and context.workspaces.is_occupied(directory)
        for directory in workspaces
    ):
        raise WorkbenchError(
            "CONFLICT",
            "A terminal or a test run is live in this worktree, in this server or another. Close it first.",
            retryable=True,
        )


async def _open_removable_worktree(
    project: GitRepository, worktree_paths: WorktreePaths, project_id: str
) -> GitRepository | None:
    """Open the worktree, or return None if it does not exist. Raise CONFLICT if a clean could not be undone."""
    if not worktree_paths.exists:
        return None
    worktree = await open_verified_worktree(project, worktree_paths, project_id)
    if worktrees.is_locked(worktree):
        command = f"git worktree unlock {shlex.quote(to_wire(worktree_paths.path))}"
        raise WorkbenchError("CONFLICT", f"This worktree is locked. Run `{command}` first.")
    if await find_branch_tip(project, worktree_paths) is None:
        head = await find_commit(project, "HEAD")
        command = f"git -C {shlex.quote(to_wire(worktree_paths.path))} reset --soft {head}"
        raise WorkbenchError(
            "CONFLICT",
            f"{worktree_paths.branch} has been deleted, and an undo would need it. Run `{command}` first.",
        )
    # An undo could restore the files, but not the operation's state.
    await require_no_operation(worktree)
    return worktree


def _require_no_losses(
    contents: WorktreeContents, modules_directory: bytes | None, commits: list[str], commit_count: int
) -> None:
    paths_by_kind = {
        "uncommitted changes": contents.uncommitted,
        "ignored files": contents.ignored,
        "nested repositories": contents.repositories
        or ([SUBMODULES_ARCHIVE_NAME] if modules_directory and not contents.are_submodules_unchanged else []),
    }
    descriptions = [f"{kind} ({format_path_list(paths)})" for kind, paths in paths_by_kind.items() if paths]
    if commit_count:
        descriptions.append(f"{commit_count:,} commits that no other ref holds ({'; '.join(commits[:5])})")
    if descriptions:
        uncommitted, ignored, repositories = (
            [to_wire(path)[:500] for path in paths[:_MAX_LISTED_ITEMS]] for paths in paths_by_kind.values()
        )
        total = sum(map(len, paths_by_kind.values())) + commit_count
        losses = WorktreeLosses(
            uncommitted=uncommitted, ignored=ignored, repositories=repositories, commits=commits, total=total
        )
        raise WorkbenchError(
            "CONFLICT",
            f"Cleaning would remove {', '.join(descriptions)}. Save what you need, or pass `force`.",
            details=losses.model_dump(),
        )
