"""Verifies that Workbench owns a worktree: the database, the managed path, the branch and the manifest must agree."""

import shlex

from core.adapters.files.worktree_paths import WorktreePaths
from core.adapters.git.history import find_commit, read_current_branch
from core.adapters.git.operations import require_no_operation
from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.git.status import read_status
from core.adapters.git.worktrees import get_common_directory, list_registered_worktrees
from core.application.runtime.context import RequestContext
from core.application.runtime.records import get_thread
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire
from protocol.thread import Thread


async def open_project_repository(root: bytes) -> GitRepository:
    """Open the repository at `root`. Raise CONFLICT unless `root` is its top-level directory."""
    project = await open_repository(root, trusted=True)
    if project.prefix:
        raise WorkbenchError(
            "CONFLICT",
            f"A worktree needs a project at the top of its repository. Add {to_wire(project.root)} as a project.",
        )
    return project


def get_owned_worktree(
    context: RequestContext, thread_id: str, *, allow_external: bool = False
) -> tuple[Thread, WorktreePaths]:
    """Return the Thread and its worktree's paths. Raise CONFLICT unless it has a worktree at the managed path.

    `allow_external` also admits a worktree that another program created, for a caller that does not modify it.
    """
    thread = get_thread(context.database, thread_id)
    if thread.is_worktree_external and allow_external:
        path = from_wire(thread.worktree_path or "")
        return thread, WorktreePaths(
            context.workspace.project_root, thread.id, None, thread.worktree_branch, path
        )
    require_not_external(thread)
    worktree_paths = WorktreePaths.locate_worktree(
        context.workspace.project_root, thread.id, thread.worktree_path, thread.worktree_branch
    )
    if thread.worktree_path is None:
        raise WorkbenchError(
            "CONFLICT",
            "This Thread has no worktree. Create one with `git/worktree/create`.",
            reason="worktree_missing",
        )
    if thread.worktree_path != to_wire(worktree_paths.path):
        raise WorkbenchError(
            "CONFLICT",
            f"{thread.worktree_path} is not the managed path for this Thread, so it is not modified.",
        )
    worktree_paths.roll_back_removal()
    return thread, worktree_paths


def require_not_external(thread: Thread) -> None:
    """Raise CONFLICT if another program created the worktree of `thread`."""
    if thread.is_worktree_external:
        raise WorkbenchError(
            "CONFLICT",
            f"Workbench did not create the worktree {thread.worktree_path}, so it neither removes nor recreates it. "
            "Use `git worktree`, and delete the Thread when you no longer need it.",
        )


async def open_verified_worktree(
    project: GitRepository, worktree_paths: WorktreePaths, project_id: str
) -> GitRepository:
    """Open the worktree. Raise CONFLICT unless its manifest, repository and branch are the Thread's."""
    path = to_wire(worktree_paths.path)
    remedy = "If you no longer need that directory, move or delete it yourself, then repeat the request."
    if not (worktree_paths.external_path or worktree_paths.has_matching_manifest(project_id)):
        raise WorkbenchError(
            "CONFLICT", f"{path} has no manifest that matches this Thread, so it is not modified. {remedy}"
        )
    worktree = (
        await open_repository(worktree_paths.path, trusted=True)
        if worktree_paths.is_linked_checkout
        else None
    )
    if worktree is None or get_common_directory(worktree) != get_common_directory(project):
        raise WorkbenchError(
            "CONFLICT", f"{path} is not a worktree of this repository, so it is not modified. {remedy}"
        )
    branch = await read_current_branch(worktree)
    if branch != worktree_paths.branch and not worktree_paths.external_path:
        # A rebase detaches HEAD until it ends.
        await require_no_operation(worktree)
        create_flag = "" if await find_branch_tip(project, worktree_paths) else "-c "
        raise WorkbenchError(
            "CONFLICT",
            f"The worktree is on {branch or 'a detached HEAD'}, not on its own branch. Keep any commits that you made "
            f"there on a branch, run `workbench -C {shlex.quote(path)} switch {create_flag}{worktree_paths.branch}`, "
            "and try again.",
            details={"branch": worktree_paths.branch, "actual": branch},
        )
    return worktree


async def require_branch_free(project: GitRepository, worktree_paths: WorktreePaths) -> None:
    """Raise CONFLICT if the Thread's branch is checked out in another worktree."""
    for path, record in (await list_registered_worktrees(project)).items():
        if record.branch == worktree_paths.branch and path != worktree_paths.path:
            raise WorkbenchError(
                "CONFLICT",
                f"{worktree_paths.branch} is checked out at {to_wire(path)}. Switch that to another branch, or move it "
                f"back to {to_wire(worktree_paths.path)} with `git worktree move`.",
            )


async def find_branch_tip(project: GitRepository, worktree_paths: WorktreePaths) -> str | None:
    """Return the commit of the Thread's branch, or None if the branch does not exist."""
    return await find_commit(project, f"refs/heads/{worktree_paths.branch}")


async def is_dirty(worktree: GitRepository) -> bool:
    return bool((await read_status(worktree)).records)
