"""Handlers of the `thread/*` methods and `workspace/open`."""

import os

from core.adapters.clock import generate_id, get_current_timestamp
from core.adapters.files.managed_directory import get_adjacent_project
from core.adapters.files.path_resolution import (
    find_checkout_root,
    resolve_existing_directory,
    resolve_user_path,
)
from core.adapters.git.layout import find_main_checkout, read_head_branch
from core.adapters.store.database import Database
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.project_registry import ProjectRegistry
from core.application.runtime.records import get_thread, require_deletable, update_thread
from core.application.runtime.workspace import is_foreign_checkout
from core.domain.paging import take_page
from core.domain.paths import is_within, reject_git_directory
from protocol.base import ThreadParams
from protocol.errors import WorkbenchError, make_turn_active_error
from protocol.paths import from_wire, to_wire
from protocol.project import Project
from protocol.thread import (
    Thread,
    ThreadDeleteResult,
    ThreadForkParams,
    ThreadListParams,
    ThreadListResult,
    ThreadMode,
    ThreadRenameParams,
    ThreadResult,
    ThreadResumeParams,
    ThreadStartParams,
    WorkspaceOpenParams,
    WorkspaceOpenResult,
)


@method("thread/start", Order.CHANGE)
def start_thread(context: RequestContext, params: ThreadStartParams) -> ThreadResult:
    """Start a Thread in a project's root, or in a directory inside it."""
    project = context.projects.get_verified_project(params.project_id)
    root = from_wire(project.canonical_path)
    directory = resolve_existing_directory(params.workspace_path or ".", root)
    if not is_within(directory, root):
        raise WorkbenchError(
            "WORKSPACE_OUT_OF_SCOPE",
            f"{to_wire(directory)} is outside the project. Pass a directory inside it.",
        )
    reject_git_directory(directory[len(root) :])
    parent_id = params.parent_thread_id
    if parent_id and get_thread(context.database, parent_id).project_id != project.id:
        raise WorkbenchError("INVALID_REQUEST", "The parent Thread must belong to the same project.")
    thread = create_thread(
        context.database, project, params.title, to_wire(directory), params.mode, parent_id
    )
    return ThreadResult(thread=thread)


@method("thread/fork", Order.CHANGE)
def fork_thread(context: RequestContext, params: ThreadForkParams) -> ThreadResult:
    """Start a child Thread. It has no worktree until `git/worktree/create`, and never shares its parent's."""
    return ThreadResult(thread=create_child_thread(context, params.title))


def create_child_thread(context: RequestContext, title: str | None) -> Thread:
    """Create a child of the request's Thread, in the project rather than in the parent's worktree."""
    project = context.projects.get_verified_project(context.workspace.project_id)
    parent = get_thread(context.database, context.workspace.thread_id)
    path = project.canonical_path if parent.worktree_path else parent.workspace_path
    title = title or f"{parent.title[:900]} (fork)"
    return create_thread(context.database, project, title, path, parent.mode, parent.id)


@method("thread/list")
def list_threads(context: RequestContext, params: ThreadListParams) -> ThreadListResult:
    """List Threads, the most recently updated first."""
    if params.project_id:
        context.projects.verify_project(params.project_id)
    context.turns.recover_orphans()
    rows = context.database.threads.iter_matching(
        params.project_id,
        to_wire(resolve_user_path(params.cwd)) if params.cwd else None,
        include_archived=params.include_archived,
        offset=params.offset,
    )
    threads, has_more = take_page(rows, params.limit)
    return ThreadListResult(threads=threads, next_offset=params.offset + len(threads) if has_more else None)


@method("thread/read")
def read_thread(context: RequestContext, params: ThreadParams) -> ThreadResult:
    """Return one Thread."""
    context.turns.recover_orphans()
    return ThreadResult(thread=get_thread(context.database, params.thread_id))


@method("thread/resume", Order.CHANGE)
def resume_thread(context: RequestContext, params: ThreadResumeParams) -> ThreadResult:
    """Return a Thread, and unarchive it if it is archived."""
    context.turns.recover_orphans()
    thread = get_thread(context.database, params.session_id)
    if thread.archived_at:
        thread = update_thread(context.database, thread.id, status="idle", archived_at=None)
    return ThreadResult(thread=thread)


@method("thread/rename", Order.CHANGE)
def rename_thread(context: RequestContext, params: ThreadRenameParams) -> ThreadResult:
    """Set a Thread's title."""
    return ThreadResult(
        thread=update_thread(context.database, params.thread_id, "thread.renamed", title=params.title)
    )


@method("thread/archive", Order.CHANGE)
def archive_thread(context: RequestContext, params: ThreadParams) -> ThreadResult:
    """Archive a Thread, which hides it from lists. Its history and its worktree remain."""
    context.turns.recover_orphans()
    with context.database.transaction():
        thread = get_thread(context.database, params.thread_id)
        if thread.status in ("running", "waiting"):
            raise make_turn_active_error(
                "CONFLICT", "A Turn is active in this Thread. Complete or interrupt it first.", thread.id
            )
        if not thread.archived_at:
            thread = update_thread(
                context.database,
                thread.id,
                "thread.archived",
                status="archived",
                archived_at=get_current_timestamp(),
            )
    return ThreadResult(thread=thread)


@method("thread/delete", Order.CHANGE)
def delete_thread(context: RequestContext, params: ThreadParams) -> ThreadDeleteResult:
    """Delete a Thread and its history. The workspace's undo history remains."""
    context.turns.recover_orphans()
    with context.database.transaction():
        get_thread(context.database, params.thread_id)
        require_deletable(context.database, "id", params.thread_id)
        context.database.threads.delete_by_id(params.thread_id)
    return ThreadDeleteResult(thread_id=params.thread_id, cleanup_pending=False)


@method("workspace/open", Order.CHANGE)
def open_workspace(context: RequestContext, params: WorkspaceOpenParams) -> WorkspaceOpenResult:
    """Return the project and a Thread for any directory. The nearest registered project in its checkout is used;
    otherwise the checkout is registered as untrusted. A linked worktree becomes a Thread of its main checkout."""
    return open_directory(context, resolve_existing_directory(params.path))


def open_directory(context: RequestContext, directory: bytes) -> WorkspaceOpenResult:
    """Return the project and Thread for `directory`, creating either if needed."""
    database = context.database
    checkout = find_checkout_root(directory)
    if checkout and (owner := _find_worktree_owner(database, context.projects, checkout)):
        return WorkspaceOpenResult(
            project=context.projects.get_verified_project(owner.project_id), thread=owner
        )
    root = _find_project_root(context.projects, directory, checkout)
    project = context.projects.register_project(root)
    if checkout and not is_within(root, checkout):
        return WorkspaceOpenResult(project=project, thread=_adopt_worktree(database, project, checkout))
    with database.transaction():
        thread = database.threads.find_oldest_unarchived(project.id, project.canonical_path) or create_thread(
            database, project, "Review", project.canonical_path
        )
    return WorkspaceOpenResult(project=project, thread=thread)


def _adopt_worktree(database: Database, project: Project, checkout: bytes) -> Thread:
    """Return a new Thread for `checkout`, a worktree of `project` that another program created."""
    path, branch = to_wire(checkout), read_head_branch(checkout)
    with database.transaction():
        if owner := database.threads.find_by_worktree_path(path):
            return owner
        return update_thread(
            database,
            create_thread(database, project, (branch or os.path.basename(path))[:900], path).id,
            worktree_path=path,
            worktree_branch=branch,
            is_worktree_external=True,
            base_ref=read_head_branch(from_wire(project.canonical_path)),
        )


def is_in_trusted_project(context: RequestContext, directory: bytes) -> bool:
    """Return whether `open_directory` would find a trusted project for `directory`. It registers none."""
    projects, checkout = context.projects, find_checkout_root(directory)
    if checkout and (owner := _find_worktree_owner(context.database, projects, checkout)):
        return projects.verify_project(owner.project_id).is_trusted
    project_id = projects.resolve_project(_find_project_root(projects, directory, checkout))
    return bool(project_id and projects.verify_project(project_id).is_trusted)


def _find_worktree_owner(database: Database, projects: ProjectRegistry, checkout: bytes) -> Thread | None:
    """Return the Thread whose worktree is `checkout`, which may have moved together with its project."""
    if adjacent_project := get_adjacent_project(os.path.dirname(checkout)):
        projects.resolve_project(adjacent_project)
    owner = database.threads.find_by_worktree_path(to_wire(checkout))
    if owner and not is_foreign_checkout(checkout, projects.verify_project(owner.project_id).path):
        return owner
    return None


def _find_project_root(projects: ProjectRegistry, directory: bytes, checkout: bytes | None) -> bytes:
    """Return the nearest known project up to `checkout`: a clone inside a trusted directory is not trusted.

    A linked worktree that is not itself a project belongs to its main checkout.
    """
    candidate = directory
    while not projects.resolve_project(candidate):
        if candidate in (checkout, b"/"):
            return (find_main_checkout(checkout) or checkout) if checkout else directory
        candidate = os.path.dirname(candidate)
    return candidate


def create_thread(
    database: Database,
    project: Project,
    title: str,
    workspace_path: str,
    mode: ThreadMode = "code",
    parent_id: str | None = None,
    thread_id: str | None = None,
) -> Thread:
    """Store and return a new idle Thread. Its id is generated unless `thread_id` is given."""
    timestamp = get_current_timestamp()
    thread = Thread(
        id=thread_id or generate_id("thr"),
        project_id=project.id,
        parent_thread_id=parent_id,
        title=title,
        mode=mode,
        status="idle",
        workspace_path=workspace_path,
        created_at=timestamp,
        updated_at=timestamp,
    )
    with database.transaction():
        database.threads.insert(thread)
        database.projects.update(project.id, last_opened_at=timestamp)
        database.add_event("thread.created", thread.id, {"thread": thread})
    return thread
