"""Chooses a new worktree's branch, start commit and base ref."""

from core.adapters.files.path_queries import has_target
from core.adapters.files.worktree_paths import WorktreePaths
from core.adapters.git.branch_names import is_valid_branch_name, list_used_ref_names, read_symbolic_name
from core.adapters.git.history import find_commit, read_current_branch, require_commit
from core.adapters.git.repository import GitRepository
from core.adapters.git.worktrees import list_registered_worktrees
from core.application.runtime.context import RequestContext
from core.application.worktree.ownership import require_not_external
from core.domain.branch_names import choose_branch_name
from protocol.errors import WorkbenchError
from protocol.paths import from_wire
from protocol.thread import Thread
from protocol.worktree import WorktreeCreateParams


async def choose_worktree_paths(
    context: RequestContext, project: GitRepository, thread: Thread, params: WorktreeCreateParams
) -> WorktreePaths:
    """Return the path and branch of the worktree of `thread`. The caller holds the project's lock."""
    require_not_external(thread)
    worktree_paths = WorktreePaths.locate_worktree(
        context.workspace.project_root, thread.id, thread.worktree_path
    )
    # Before the database has the worktree, a manifest is left by an interrupted creation.
    current = thread.worktree_branch if thread.worktree_path else worktree_paths.read_manifest_branch()
    if current and params.branch not in (None, current):
        raise WorkbenchError(
            "CONFLICT",
            f"This Thread already has a worktree on {current}, not on {params.branch}. Fork the Thread instead.",
        )
    if params.branch and not await is_valid_branch_name(project, params.branch):
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"{params.branch!r} is not a valid branch name. Use a name such as `retry-uploads`.",
        )
    # After a clean, the Thread continues its branch, unless it is to start from another base.
    branch = current or params.branch or (None if params.base else thread.worktree_branch)
    if branch is None and (params.branch_from_title or thread.worktree_branch):
        used_names = context.database.threads.list_worktree_branches(thread.project_id)
        branch = choose_branch_name(thread.title, [*used_names, *await list_used_ref_names(project)])
    return worktree_paths._replace(stored_branch=branch)


async def resolve_start_and_base(
    context: RequestContext, project: GitRepository, thread: Thread, requested_base: str | None
) -> tuple[str, str]:
    """Return the commit that the worktree starts from, and the base ref for review."""
    if requested_base:
        # `HEAD~1` means another commit in each checkout and after each commit, so only a ref's name is stored.
        has_checkout = context.workspace.root != project.root and has_target(context.workspace.root)
        source = await context.workspace.open_git_repository() if has_checkout else project
        start = await require_commit(source, requested_base)
        return start, await read_symbolic_name(source, requested_base) or start
    head = await find_commit(project, "HEAD")
    if head is None:
        raise WorkbenchError(
            "CONFLICT", "A worktree starts from a commit, and this repository has none. Commit first."
        )
    parent = context.database.threads.get(thread.parent_thread_id or "")
    if parent and parent.worktree_path and parent.base_ref:
        # The branch may have been renamed, or in an external worktree switched.
        registration = (await list_registered_worktrees(project)).get(from_wire(parent.worktree_path))
        own_tip = (
            None
            if parent.is_worktree_external
            else await find_commit(project, f"refs/heads/{parent.worktree_branch}")
        )
        tip = own_tip or await find_commit(project, registration.head if registration else head)
        return tip or head, parent.base_ref
    return head, await read_current_branch(project) or head
