"""The handler for `git/worktree/create`."""

import asyncio
import contextlib
import logging

from core.adapters.files.path_queries import is_canonical_directory
from core.adapters.files.worktree_paths import WorktreePaths, delete_directory_tree
from core.adapters.git import worktrees
from core.adapters.git.hooks import list_untracked_hook_files
from core.adapters.git.ignores import find_ignored_paths
from core.adapters.git.refs import delete_branch
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.adapters.tasks import run_shielded
from core.application.projects.thread_service import create_child_thread
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_project, get_thread, update_thread
from core.application.setup.runner import SetupRunner
from core.application.worktree.branch_selection import choose_worktree_paths, resolve_start_and_base
from core.application.worktree.ownership import (
    find_branch_tip,
    is_dirty,
    open_project_repository,
    open_verified_worktree,
    require_branch_free,
)
from core.application.worktree.submodules import check_out_submodules
from core.application.worktree.trash import Trash
from core.domain.paths import join_path
from core.domain.project_commands import read_project_commands
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire
from protocol.thread import SetupStatus, Thread
from protocol.worktree import WorktreeCreateParams, WorktreeResult


@method("git/worktree/create", Order.CHANGE, needs_trust=True)
async def create_worktree(
    context: RequestContext, params: WorktreeCreateParams, trash: Trash, setup_runner: SetupRunner
) -> WorktreeResult:
    """Create a worktree and move the Thread into it, or reclaim the Thread's existing worktree. A new worktree
    starts from `base`, or else from the last commit of the parent Thread's worktree or of the project. It gets the
    ignored files that `.worktreeinclude` lists. The project's setup command then runs in the background."""
    result = await (fork_into_worktree if params.fork else _move_into_worktree)(context, trash, params)
    if result.thread.setup_status == "pending":
        await setup_runner.start_pending_setup(result.thread.id)
        result.thread = get_thread(context.database, result.thread.id)
    return result


async def _move_into_worktree(
    context: RequestContext, trash: Trash, params: WorktreeCreateParams
) -> WorktreeResult:
    async with (
        context.lock_workspace() as workspace,
        context.workspaces.lock_second_checkout(workspace.root, workspace.project_root),
    ):
        context.turns.recover_orphans()
        thread = get_thread(context.database, params.thread_id)
        if thread.status in ("running", "waiting") and not thread.worktree_path:
            raise WorkbenchError(
                "CONFLICT",
                "A Turn is active in this Thread. Wait for it to end, or fork the Thread.",
                retryable=True,
            )
        if not thread.worktree_path:
            # They run in the checkout that the Thread is leaving.
            await context.workspaces.commands.stop_commands(thread.id)
        project = await open_project_repository(workspace.project_root)
        worktree_paths = await choose_worktree_paths(context, project, thread, params)
        return await _attach_worktree(context, trash, project, thread, worktree_paths, params.base)


async def fork_into_worktree(
    context: RequestContext, trash: Trash, params: WorktreeCreateParams
) -> WorktreeResult:
    """Create a child Thread and its worktree. Delete both if the request fails or is cancelled."""
    project_root = context.workspace.project_root
    async with context.workspaces.lock_checkout(project_root):
        project = await open_project_repository(project_root)
        thread = create_child_thread(context, params.title)
        worktree_paths, is_new_branch = WorktreePaths(project_root, thread.id), False
        try:
            worktree_paths = await choose_worktree_paths(context, project, thread, params)
            is_new_branch = await find_branch_tip(project, worktree_paths) is None
            return await _attach_worktree(context, trash, project, thread, worktree_paths, params.base)
        except BaseException:
            # Without a worktree, the child would edit the project's own files.
            context.database.threads.delete_by_id(thread.id)
            await run_shielded(_delete_unused_worktree(project, worktree_paths, is_new_branch))
            raise


async def _attach_worktree(
    context: RequestContext,
    trash: Trash,
    project: GitRepository,
    thread: Thread,
    worktree_paths: WorktreePaths,
    requested_base: str | None,
) -> WorktreeResult:
    """Create or reclaim the worktree of `thread`. The caller holds the project's lock."""
    worktrees.require_readable_includes(project)
    start, base = await resolve_start_and_base(context, project, thread, requested_base)
    worktree, existed = await ensure_worktree(project, worktree_paths, thread.project_id, start)
    # Submodule repositories that exist already may hold the user's commits.
    has_submodules = worktrees.find_modules_directory(project, worktree_paths.path)
    is_new = not (has_submodules or (existed and thread.worktree_path))
    empty_submodules = await check_out_submodules(project, worktree, worktree_paths) if is_new else []
    trash.schedule_deletion(worktree_paths)
    if thread.worktree_path and not existed:
        thread = update_thread(
            context.database, thread.id, setup_status=_get_initial_setup_status(context, thread)
        )
    return WorktreeResult(
        thread=move_thread_to_worktree(context, thread, worktree_paths, thread.base_ref or base),
        path=to_wire(worktree_paths.path),
        branch=worktree_paths.branch,
        empty_submodules=[to_wire(path)[:500] for path in empty_submodules[:100]],
        disposition="reclaimed" if existed else "created",
        # `git status` would read every file of a new checkout, whose index entries are all racily clean.
        dirty=existed and await is_dirty(worktree),
    )


async def _delete_unused_worktree(
    project: GitRepository, worktree_paths: WorktreePaths, is_new_branch: bool
) -> None:
    """Delete what a failed fork created. An error here must not replace the one that caused the failure."""
    with contextlib.suppress(OSError, WorkbenchError):
        if worktree_paths.read_manifest_branch():
            await asyncio.to_thread(delete_directory_tree, worktree_paths.path)
            await worktrees.unregister_missing_worktree(project, worktree_paths.path, worktree_paths.branch)
            worktree_paths.delete_manifest()
            if is_new_branch:
                await delete_branch(project, worktree_paths.branch)


async def ensure_worktree(
    project: GitRepository, worktree_paths: WorktreePaths, project_id: str, start: str
) -> tuple[GitRepository, bool]:
    """Create the worktree from commit `start`, or resume an interrupted creation.

    Return its repository, and whether its directory already existed.
    """
    worktree_paths.roll_back_removal()
    worktree_paths.remove_if_empty()
    existed = worktree_paths.exists
    if not existed:
        await _add_worktree(project, worktree_paths, project_id, start)
    worktree = await open_verified_worktree(project, worktree_paths, project_id)
    if worktree_paths.is_unfinished:
        await worktrees.finish_checkout(project, worktree)
        # Without a generated hooks directory, such as husky's, git would skip every hook in the worktree.
        candidates = [
            *await worktrees.list_included_files(project),
            *await list_untracked_hook_files(project),
        ]
        included = await find_ignored_paths(project, candidates)
        await asyncio.to_thread(worktree_paths.copy_from_project, sorted(included))
        worktree_paths.finish_creation()
    return worktree, existed


async def _add_worktree(
    project: GitRepository, worktree_paths: WorktreePaths, project_id: str, start: str
) -> None:
    await require_branch_free(project, worktree_paths)
    is_new_branch = await find_branch_tip(project, worktree_paths) is None
    worktree_paths.begin_creation(project_id)
    if modules_directory := worktrees.find_modules_directory(project, worktree_paths.path):
        await worktrees.recreate_worktree_directory(project, worktree_paths.path, modules_directory)
        return
    try:
        await worktrees.add_worktree(
            project, worktree_paths.path, worktree_paths.branch, start if is_new_branch else None
        )
    except GitCommandError as error:
        # Git removes a worktree that it could not finish. If it exists, only the hook failed.
        if worktree_paths.exists:
            logging.warning(
                "The post-checkout hook failed in the new worktree: %s", ascii(error.stderr[-1000:])
            )
            return
        if is_new_branch and await find_branch_tip(project, worktree_paths) == start:
            await delete_branch(project, worktree_paths.branch)
        worktree_paths.delete_manifest()
        raise


def move_thread_to_worktree(
    context: RequestContext, thread: Thread, worktree_paths: WorktreePaths, base: str | None
) -> Thread:
    """Move `thread` into the worktree, to the same subdirectory if that exists, and set its base ref to `base`."""
    if thread.worktree_path:
        return thread
    subdirectory = join_path(
        worktree_paths.path, from_wire(thread.workspace_path)[len(worktree_paths.project_root) + 1 :]
    )
    workspace = subdirectory if is_canonical_directory(subdirectory) else worktree_paths.path
    return update_thread(
        context.database,
        thread.id,
        workspace_path=to_wire(workspace),
        worktree_path=to_wire(worktree_paths.path),
        worktree_branch=worktree_paths.branch,
        base_ref=base,
        setup_status=_get_initial_setup_status(context, thread),
    )


def _get_initial_setup_status(context: RequestContext, thread: Thread) -> SetupStatus | None:
    commands = read_project_commands(get_project(context.database, thread.project_id).settings)
    return "pending" if commands.setup_command else None
