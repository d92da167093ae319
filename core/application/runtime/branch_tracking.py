"""Keeps a Thread's `worktree_branch` up to date with what was done to it by git."""

import contextlib

from core.adapters.git.layout import read_head_branch
from core.adapters.store.database import Database
from core.application.runtime.records import get_thread, update_thread
from core.application.runtime.workspace import Workspace
from protocol.errors import WorkbenchError
from protocol.paths import from_wire


async def follow_branch_rename(database: Database, workspace: Workspace) -> None:
    """Store the new name of the worktree's branch in the database and the manifest, if the reflog shows a rename.

    An external worktree has no branch of its own, so any switch is followed. The caller holds the checkout's lock.
    """
    thread = get_thread(database, workspace.thread_id)
    if not (workspace.trusted and thread.worktree_path):
        return
    path, old_branch = from_wire(thread.worktree_path), thread.worktree_branch
    if old_branch and read_head_branch(path) == old_branch:
        return
    from core.adapters.files.worktree_paths import WorktreePaths
    from core.adapters.git.branch_names import list_former_names
    from core.adapters.git.history import find_commit
    from core.adapters.git.repository import open_repository
    from core.adapters.git.worktrees import list_registered_worktrees

    # A failure here is reported by the request's own checks.
    with contextlib.suppress(WorkbenchError):
        project = await open_repository(workspace.project_root, trusted=True)
        registration = (await list_registered_worktrees(project)).get(path)
        if not (registration and (branch := registration.branch)) or branch == old_branch:
            return
        if not thread.is_worktree_external:
            paths = WorktreePaths.locate_worktree(
                workspace.project_root, thread.id, thread.worktree_path, branch
            )
            if (
                paths.read_manifest_branch() not in (old_branch, branch)
                or old_branch not in await list_former_names(project, branch)
                # `git branch --copy` copies the reflog too.
                or await find_commit(project, f"refs/heads/{old_branch}")
            ):
                return
            paths.update_manifest_branch(thread.project_id)
        update_thread(database, thread.id, worktree_branch=branch)
