"""Restores a cleaned worktree (undo), and cleans a restored one (redo)."""

import asyncio

from core.adapters.files.checkout_layout import restore_layout
from core.adapters.files.worktree_paths import WorktreePaths
from core.adapters.git import worktrees
from core.adapters.git.repository import GitRepository
from core.adapters.store.pack import Pack
from core.application.projects.thread_service import create_thread
from core.application.runtime.branch_tracking import follow_branch_rename
from core.application.runtime.context import RequestContext
from core.application.runtime.records import get_project, update_thread
from core.application.transactions.commit_backup import restore_commits
from core.application.transactions.index_edits import IndexEdits
from core.application.transactions.manager import TransactionManager
from core.application.transactions.reversal import Reversal
from core.application.transactions.transaction import TransactionInfo
from core.application.worktree.contents import scan_worktree
from core.application.worktree.create_service import ensure_worktree, move_thread_to_worktree
from core.application.worktree.nested_repositories import require_intact_archives, restore_repositories
from core.application.worktree.ownership import (
    find_branch_tip,
    get_owned_worktree,
    open_project_repository,
    open_verified_worktree,
)
from core.application.worktree.remove_service import clean_worktree
from core.application.worktree.transactions import WorktreeRestoreTransaction, list_required_commits
from core.application.worktree.trash import Trash
from core.domain.manifest import Manifest
from core.domain.undo_context import WorktreeCleanContext, WorktreeRestoreContext
from protocol.errors import WorkbenchError


async def clean_restored_worktree(
    context: RequestContext,
    transactions: TransactionManager,
    trash: Trash,
    info: TransactionInfo,
    undo_context: WorktreeRestoreContext,
) -> str:
    """Undo a restore by cleaning the worktree again. Return the undo id."""
    _, worktree_paths = get_owned_worktree(context, thread_id := undo_context.thread["id"])
    # Does not wait: the project's lock is held, and a merge acquires the two in the opposite order.
    async with context.workspaces.lock_second_checkout(
        context.workspace.root, worktree_paths.path, wait=False
    ):
        context.workspaces.require_idle(worktree_paths.path)
        await follow_branch_rename(context.database, context.workspaces.load_workspace(thread_id))
        thread, worktree_paths = get_owned_worktree(context, thread_id)
        undo_id, _ = await clean_worktree(
            context,
            transactions,
            trash,
            thread,
            worktree_paths,
            info,
            undo_context.delete_branch,
            accept_losses=True,
        )
        return undo_id


async def restore_worktree(
    context: RequestContext,
    transactions: TransactionManager,
    project_root: bytes,
    info: TransactionInfo,
    undo_context: WorktreeCleanContext,
    manifest: Manifest,
    pack: Pack,
) -> str:
    """Undo a clean, and return the undo id. Each step is idempotent, so after a crash it is applied again."""
    project_id, stored_thread, commit = context.workspace.project_id, undo_context.thread, undo_context.tip
    project, existing_thread = (
        await open_project_repository(project_root),
        context.database.threads.get(stored_thread["id"]),
    )
    worktree_paths = WorktreePaths.locate_worktree(
        project_root,
        stored_thread["id"],
        existing_thread.worktree_path if existing_thread else None,
        stored_thread.get("worktreeBranch"),
    )
    if commit is None:
        raise WorkbenchError(
            "CONFLICT", "The worktree's branch was deleted before the clean, so there is nothing to restore."
        )
    if (tip := await find_branch_tip(project, worktree_paths)) not in (None, commit):
        raise _make_changed_error(
            f"{worktree_paths.branch} has moved since. Reset it to {commit}", commit, tip
        )
    if await _has_new_content(context, project, worktree_paths):
        raise _make_changed_error(
            "The Thread has a worktree again, with changes of its own. Clean that", None, tip
        )
    await asyncio.to_thread(require_intact_archives, undo_context.repositories, pack)
    await restore_commits(project, list_required_commits(undo_context), pack, undo_context.commits)
    worktree, _ = await ensure_worktree(project, worktree_paths, project_id, commit)
    await worktrees.write_refs(worktree, undo_context.private_refs)
    if undo_context.settings is not None:
        await worktrees.restore_worktree_settings(worktree, undo_context.settings)
    reversal = Reversal(worktree_paths.path, manifest, pack)
    await reversal.plan_overwrite()
    rewritten = [edit.path for edit in reversal.files if edit.before and edit.after]
    transaction = WorktreeRestoreTransaction(
        worktree_paths.path,
        info,
        reversal.files,
        IndexEdits(worktree, reversal.index.changed_steps if reversal.index else [], rewritten),
        project_root=project_root,
        context=WorktreeRestoreContext(stored_thread, undo_context.delete_branch),
    )
    undo_id = await transactions.apply(transaction)
    await asyncio.to_thread(restore_repositories, undo_context.repositories, pack, worktree)
    if undo_context.layout:
        await asyncio.to_thread(restore_layout, worktree_paths.path, undo_context.layout)
    # The entry outlives the Thread, which is then recreated with its old id.
    owner = get_project(context.database, project_id)
    thread = context.database.threads.get(stored_thread["id"]) or create_thread(
        context.database, owner, stored_thread["title"], owner.canonical_path, thread_id=stored_thread["id"]
    )
    if thread.archived_at and not stored_thread.get("archivedAt"):
        thread = update_thread(context.database, thread.id, status="idle", archived_at=None)
    move_thread_to_worktree(context, thread, worktree_paths, stored_thread["baseRef"])
    return undo_id


async def _has_new_content(
    context: RequestContext, project: GitRepository, worktree_paths: WorktreePaths
) -> bool:
    """Return whether the worktree exists again with content that the restore would overwrite."""
    worktree_paths.roll_back_removal()
    if worktrees.find_modules_directory(project, worktree_paths.path):
        return True
    if not worktree_paths.exists:
        return False
    context.workspaces.require_idle(worktree_paths.path)
    contents = await scan_worktree(
        await open_verified_worktree(project, worktree_paths, context.workspace.project_id), worktree_paths
    )
    return bool(contents.uncommitted or contents.ignored or contents.repositories)


def _make_changed_error(problem: str, expected: str | None, actual: str | None) -> WorkbenchError:
    return WorkbenchError(
        "FILE_CHANGED", f"{problem} first.", details={"expected": expected, "actual": actual}
    )
