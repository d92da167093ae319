"""The terminal methods."""

from core.adapters.files.path_queries import is_regular_file
from core.adapters.files.path_resolution import resolve_existing_directory, resolve_user_path
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread
from core.application.runtime.workspace import require_trust
from core.application.terminals.manager import TerminalManager
from core.domain.paths import is_within
from protocol.base import Accepted, ThreadParams
from protocol.errors import WorkbenchError
from protocol.paths import to_wire
from protocol.terminal import (
    MAX_QUEUED_INPUT_BYTES,
    MAX_WRITE_BYTES,
    TerminalAckParams,
    TerminalAttachParams,
    TerminalAttachResult,
    TerminalCreateParams,
    TerminalListResult,
    TerminalParams,
    TerminalProgramsResult,
    TerminalResizeParams,
    TerminalResolveParams,
    TerminalResolveResult,
    TerminalResult,
    TerminalWriteParams,
    TerminalWriteResult,
)


@method("terminal/create", Order.CHANGE, needs_trust=True)
async def create_terminal(
    context: RequestContext, params: TerminalCreateParams, terminals: TerminalManager
) -> TerminalResult:
    """Start the user's shell in the workspace. Its output is sent to this client after the reply."""
    # Hold the lock, so that no server is removing this worktree concurrently.
    async with context.lock_workspace() as workspace:
        require_trust(workspace)
        resolve_existing_directory(to_wire(workspace.root))
        terminal = await terminals.start_terminal(workspace, params.columns, params.rows)
    terminals.attach_session(terminal, context.session, params.flow_control)
    return TerminalResult(terminal=terminal.info)


@method("terminal/write", Order.STREAM, needs_trust=True)
def write_input(
    context: RequestContext, params: TerminalWriteParams, terminals: TerminalManager
) -> TerminalWriteResult:
    """Write input to a terminal. Input that its program has not read yet is queued, up to 1 MiB."""
    pty, data = terminals.get_terminal(params.thread_id, params.terminal_id).pty, params.data.encode()
    if len(data) > MAX_WRITE_BYTES:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"`data` is {len(data):,} bytes; the limit is {MAX_WRITE_BYTES:,}. Split it into several writes.",
        )
    if pty.queued_bytes + len(data) > MAX_QUEUED_INPUT_BYTES and not pty.is_interrupt(data):
        raise WorkbenchError(
            "CONFLICT",
            "The program in this terminal is not reading its input. Wait for it, or send Ctrl-C.",
            retryable=True,
        )
    pty.write_input(data)
    return TerminalWriteResult(written=len(data))


@method("terminal/resize", Order.STREAM)
def resize_terminal(
    context: RequestContext, params: TerminalResizeParams, terminals: TerminalManager
) -> TerminalResult:
    """Resize a terminal. Its program receives SIGWINCH."""
    terminal = terminals.get_terminal(params.thread_id, params.terminal_id)
    terminal.pty.resize_window(params.columns, params.rows)
    terminal.info = terminal.info.model_copy(update={"columns": params.columns, "rows": params.rows})
    return TerminalResult(terminal=terminal.info)


# Order.READ blocks later changes, such as a worktree removal, but not terminal input.
@method("terminal/close")
async def close_terminal(
    context: RequestContext, params: TerminalParams, terminals: TerminalManager
) -> Accepted:
    """Terminate a terminal and every process that it started. They have exited when the reply is sent."""
    await terminals.close_terminal(
        terminals.get_terminal(params.thread_id, params.terminal_id, include_failed=True)
    )
    return Accepted(accepted=True)


@method("terminal/programs", Order.STREAM)
def list_programs(
    context: RequestContext, params: TerminalParams, terminals: TerminalManager
) -> TerminalProgramsResult:
    """Name the programs that closing a terminal would end: its foreground, background and suspended jobs."""
    terminal = terminals.get_terminal(params.thread_id, params.terminal_id)
    return TerminalProgramsResult(programs=terminal.pty.list_programs(terminal.info.shell))


@method("terminal/resolve", Order.STREAM)
def resolve_path(
    context: RequestContext, params: TerminalResolveParams, terminals: TerminalManager
) -> TerminalResolveResult:
    """Find the file that a path in a terminal's output names. A relative path is tried in the directory of the
    foreground program, then of the shell, then in the workspace's root.
    """
    pty, root = terminals.get_terminal(params.thread_id, params.terminal_id).pty, context.workspace.root
    directories = [b""] if params.path.startswith("~/") else [*pty.list_working_directories(), root]
    paths = (resolve_user_path(params.path, directory) for directory in directories)
    if not (path := next(filter(is_regular_file, paths), None)):
        raise WorkbenchError(
            "FILE_NOT_FOUND", f"{params.path} is not a file in the shell's directory or the workspace's root."
        )
    if not is_within(path, root):
        raise WorkbenchError("WORKSPACE_OUT_OF_SCOPE", f"{to_wire(path)} is outside this workspace.")
    return TerminalResolveResult(path=to_wire(path.removeprefix(root).lstrip(b"/")))


@method("terminal/list")
def list_terminals(
    context: RequestContext, params: ThreadParams, terminals: TerminalManager
) -> TerminalListResult:
    """List a Thread's running terminals in this server, oldest first, and its run command if that has failed."""
    get_thread(context.database, params.thread_id)
    thread_terminals = terminals.list_terminals(params.thread_id, include_failed=True)
    return TerminalListResult(terminals=[terminal.info for terminal in thread_terminals])


# Must be a coroutine: output is paused until the request's task completes.
@method("terminal/attach", Order.STREAM)
async def attach_terminal(
    context: RequestContext, params: TerminalAttachParams, terminals: TerminalManager
) -> TerminalAttachResult:
    """Subscribe to a terminal's output. The scrollback ends exactly where the output after the reply
    begins.
    """
    terminal = terminals.get_terminal(params.thread_id, params.terminal_id, include_failed=True)
    terminals.attach_session(terminal, context.session, params.flow_control)
    scrollback, truncated = terminal.get_scrollback()
    return TerminalAttachResult(terminal=terminal.info, scrollback=scrollback, truncated=truncated)


@method("terminal/detach", Order.STREAM)
def detach_terminal(context: RequestContext, params: TerminalParams, terminals: TerminalManager) -> Accepted:
    """Unsubscribe from a terminal's output. It keeps running, and no longer waits for this client."""
    terminals.get_terminal(params.thread_id, params.terminal_id, include_failed=True).detach_session(
        context.session
    )
    return Accepted(accepted=True)


@method("terminal/ack", Order.STREAM)
def acknowledge_output(
    context: RequestContext, params: TerminalAckParams, terminals: TerminalManager
) -> Accepted:
    """Acknowledge `bytes` of processed output, so that a terminal with `flowControl` sends more."""
    terminals.get_terminal(params.thread_id, params.terminal_id).acknowledge_output(
        context.session, params.bytes
    )
    return Accepted(accepted=True)
