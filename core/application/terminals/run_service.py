"""Handlers that start and stop the project's run command, which has a terminal of its own."""

from core.adapters.files.path_resolution import resolve_existing_directory
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_project, get_thread
from core.application.runtime.workspace import require_trust
from core.application.terminals.manager import RunCommand, TerminalManager
from core.domain.project_commands import read_project_commands
from protocol.base import Accepted, ThreadParams
from protocol.errors import WorkbenchError
from protocol.paths import to_wire
from protocol.terminal import TerminalCreateParams, TerminalResult


@method("run/start", Order.LONG, needs_trust=True)
async def start_run_command(
    context: RequestContext, params: TerminalCreateParams, terminals: TerminalManager
) -> TerminalResult:
    """Start the project's run command in a terminal of the Thread, after setup, or return the terminal that runs it.
    It outlives Turns, and stops when the worktree is cleaned. Its output is sent to this client after the reply."""
    project = get_project(context.database, context.workspace.project_id)
    if (command := read_project_commands(project.settings).run_command) is None:
        raise WorkbenchError(
            "INVALID_REQUEST",
            "This project has no run command. Set one with `setup/configure`.",
            reason="project_command_missing",
            details={"projectId": project.id, "kind": "run"},
        )
    await context.workspaces.wait_for_setup(params.thread_id)
    async with context.lock_workspace() as workspace:
        require_trust(workspace)
        running = (
            terminal for terminal in terminals.list_terminals(params.thread_id) if terminal.info.command
        )
        if (terminal := next(running, None)) is None:
            if context.workspaces.commands.is_running(params.thread_id, "run"):
                raise WorkbenchError(
                    "CONFLICT",
                    "The run command of this Thread is running in another server. Stop it with `run/stop`.",
                    reason="run_command_active",
                    details={"threadId": params.thread_id},
                )
            worktree_path = get_thread(context.database, params.thread_id).worktree_path
            cwd = resolve_existing_directory(worktree_path or to_wire(workspace.project_root))
            terminal = await terminals.start_terminal(
                workspace, params.columns, params.rows, RunCommand(command, cwd)
            )
    terminals.attach_session(terminal, context.session, params.flow_control)
    return TerminalResult(terminal=terminal.info)


@method("run/stop", Order.LONG)
async def stop_run_command(context: RequestContext, params: ThreadParams) -> Accepted:
    """Stop the Thread's run command, in whichever server it runs. `accepted` is false if it was not running."""
    get_thread(context.database, params.thread_id)
    return Accepted(accepted=await context.workspaces.commands.stop_commands(params.thread_id, "run"))
