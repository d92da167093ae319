"""The handler of `hook/report`."""

import contextlib
import functools

from core.adapters.files.path_resolution import resolve_existing_directory
from core.adapters.tasks import run_shielded
from core.application.hooks.recorder import HookRecorder, HookReport
from core.application.projects.thread_service import is_in_trusted_project, open_directory
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.workspace import Workspace
from core.application.turns.edit_checkpoints import EditCheckpoints
from core.domain.hooks.events import parse_hook_event
from protocol.errors import WorkbenchError
from protocol.hook import HookReportParams, HookReportResult


@method("hook/report", Order.LONG)
async def report_hook_event(
    context: RequestContext,
    params: HookReportParams,
    hook_recorder: HookRecorder,
    edit_checkpoints: EditCheckpoints,
) -> HookReportResult:
    """Record one event of a terminal agent; `workbench hook` calls it. A prompt starts a Turn, and a tool call that
    can change files is answered after its checkpoint. Outside a trusted project, the event is ignored."""
    if (event := parse_hook_event(params.agent, params.event, params.payload)) is None:
        return HookReportResult(turn_id=None)
    find_workspace = functools.partial(_find_trusted_workspace, context, event.directories or [params.cwd])
    # The event has happened, so it is recorded even if the hook times out and disconnects.
    turn = await run_shielded(hook_recorder.record_report(HookReport(params, event, find_workspace)))
    if turn:
        edit_checkpoints.keep_watched(context.workspaces.load_workspace(turn.thread_id))
    return HookReportResult(turn_id=turn.id if turn else None)


def _find_trusted_workspace(context: RequestContext, paths: list[str]) -> Workspace | None:
    """Return the workspace of the first of `paths` that is in a trusted project. No project is registered."""
    for path in paths:
        with contextlib.suppress(WorkbenchError, OSError):
            directory = resolve_existing_directory(path)
            if is_in_trusted_project(context, directory):
                thread = open_directory(context, directory).thread
                if (workspace := context.workspaces.load_workspace(thread.id)).trusted:
                    return workspace
    return None
