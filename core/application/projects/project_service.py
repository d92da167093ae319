"""Handlers that register, list, update and remove projects."""

from pydantic_core import from_json, to_json

from core.adapters.clock import get_current_timestamp
from core.adapters.files.path_resolution import resolve_existing_directory
from core.adapters.git.layout import find_main_checkout
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_project, require_deletable
from core.domain.paging import take_page
from core.domain.paths import reject_git_directory
from protocol.base import JsonObject
from protocol.errors import WorkbenchError
from protocol.limits import MAX_SETTINGS_BYTES
from protocol.project import (
    ProjectAddParams,
    ProjectListParams,
    ProjectListResult,
    ProjectParams,
    ProjectRemoveResult,
    ProjectResult,
    ProjectUpdateParams,
)


@method("project/add", Order.CHANGE)
def add_project(context: RequestContext, params: ProjectAddParams) -> ProjectResult:
    """Register a directory as a project, untrusted unless `trustState` says otherwise. A registered directory
    returns its existing project, even after a move."""
    directory = resolve_existing_directory(params.path)
    reject_git_directory(directory)
    if params.resolve_worktree and not context.projects.resolve_project(directory):
        directory = find_main_checkout(directory) or directory
    return ProjectResult(
        project=context.projects.register_project(directory, params.display_name, params.trust_state)
    )


@method("project/list")
def list_projects(context: RequestContext, params: ProjectListParams) -> ProjectListResult:
    """List projects, the most recently opened first."""
    project_ids = context.database.projects.list_ids(params.limit + 1, params.offset)
    projects, has_more = take_page(map(context.projects.get_verified_project, project_ids), params.limit)
    return ProjectListResult(
        projects=projects, next_offset=params.offset + len(projects) if has_more else None
    )


@method("project/read")
def read_project(context: RequestContext, params: ProjectParams) -> ProjectResult:
    """Return one project."""
    return ProjectResult(project=context.projects.get_verified_project(params.project_id))


@method("project/update", Order.CHANGE)
def update_project(context: RequestContext, params: ProjectUpdateParams) -> ProjectResult:
    """Rename a project, grant or revoke its trust, or replace its settings."""
    if params.settings is not None:
        _validate_settings(params.settings)
    changes = {name: value for name, value in params if value is not None and name != "project_id"}
    context.projects.verify_project(params.project_id)
    with context.database.transaction():
        context.database.projects.update(params.project_id, updated_at=get_current_timestamp(), **changes)
        if params.trust_state == "trusted":
            context.projects.bind_identity(params.project_id)
    return ProjectResult(project=context.projects.get_verified_project(params.project_id))


@method("project/remove", Order.CHANGE)
def remove_project(context: RequestContext, params: ProjectParams) -> ProjectRemoveResult:
    """Unregister a project and delete its Threads. Its files and its undo history remain."""
    context.turns.recover_orphans()
    with context.database.transaction():
        get_project(context.database, params.project_id)
        require_deletable(context.database, "project_id", params.project_id)
        context.database.projects.delete_by_id(params.project_id)
    return ProjectRemoveResult(removed=True)


def _validate_settings(settings: JsonObject) -> None:
    try:
        encoded = to_json(settings)
        # The parser has a lower nesting limit than the serializer, so what passes here can be read back.
        from_json(encoded, allow_inf_nan=False)
    except ValueError as error:
        raise WorkbenchError("INVALID_REQUEST", f"`settings` cannot be stored: {error}.") from None
    if len(encoded) > MAX_SETTINGS_BYTES:
        raise WorkbenchError(
            "INVALID_REQUEST", f"`settings` is {len(encoded):,} bytes; the limit is {MAX_SETTINGS_BYTES:,}."
        )
