"""Starts, lists and supervises a server's terminals."""

import asyncio
import contextlib
from collections.abc import Coroutine
from typing import Any, NamedTuple

from core.adapters.clock import generate_id
from core.adapters.pty import get_user_shell, open_pty
from core.application.runtime.context import SessionState
from core.application.runtime.workspace import Workspace, WorkspaceManager
from core.application.terminals.terminal import Terminal
from protocol.errors import WorkbenchError
from protocol.paths import to_wire
from protocol.terminal import (
    MAX_TERMINALS,
    TerminalInfo,
)


class RunCommand(NamedTuple):
    command: str
    cwd: bytes


class TerminalManager:
    def __init__(self, workspaces: WorkspaceManager, exit_stack: contextlib.AsyncExitStack) -> None:
        self._workspaces = workspaces
        self._supervisor_tasks: dict[Terminal, asyncio.Task[None]] = {}
        # By Thread id. They are kept so that the cause can be read later.
        self._failed_runs: dict[str, Terminal] = {}
        self._sessions: set[SessionState] = set()
        self._start_lock = asyncio.Lock()
        exit_stack.push_async_callback(self._close_terminals)

    @property
    def terminal_count(self) -> int:
        return len(self._supervisor_tasks)

    def list_terminals(self, thread_id: str, *, include_failed: bool = False) -> list[Terminal]:
        failed_run = self._failed_runs.get(thread_id) if include_failed else None
        return ([failed_run] if failed_run else []) + [
            terminal
            for terminal in self._supervisor_tasks
            if terminal.info.thread_id == thread_id and not terminal.closing.is_set()
        ]

    def get_terminal(self, thread_id: str, terminal_id: str, *, include_failed: bool = False) -> Terminal:
        for terminal in self.list_terminals(thread_id, include_failed=include_failed):
            if terminal.info.terminal_id == terminal_id:
                return terminal
        raise WorkbenchError(
            "TERMINAL_NOT_FOUND",
            f"This Thread has no terminal {terminal_id}. Call `terminal/list` for the ids.",
        )

    async def start_terminal(
        self, workspace: Workspace, columns: int, rows: int, run: RunCommand | None = None
    ) -> Terminal:
        """Start the user's shell, or else the command of `run`. The caller holds the checkout's lock."""
        thread_id, commands = workspace.thread_id, self._workspaces.commands
        async with self._start_lock, contextlib.AsyncExitStack() as resources:
            if len(self._supervisor_tasks) >= MAX_TERMINALS:
                raise WorkbenchError(
                    "CONFLICT", f"{MAX_TERMINALS} terminals are open, which is the limit. Close one first."
                )
            port, env = commands.ensure_port(thread_id), commands.build_variables(thread_id)
            if run:
                # A clean stops the run command, whereas it is refused while a shell is open.
                await resources.enter_async_context(commands.mark_running(thread_id, "run"))
                self._failed_runs.pop(thread_id, None)
                shell, arguments, cwd, env["PORT"] = "/bin/sh", ["-c", run.command], run.cwd, str(port)
            else:
                resources.enter_context(self._workspaces.mark_occupied(workspace))
                shell, arguments, cwd = get_user_shell(), [], workspace.root
            pty = await resources.enter_async_context(
                open_pty(shell, *arguments, cwd=cwd, env=env, columns=columns, rows=rows)
            )
            info = TerminalInfo(
                terminal_id=generate_id("term"),
                thread_id=workspace.thread_id,
                pid=pty.pid,
                columns=columns,
                rows=rows,
                workspace_path=to_wire(workspace.root),
                shell=shell,
                command=run.command if run else None,
                port=port,
            )
            terminal = Terminal(info, pty)
            self._supervisor_tasks[terminal] = asyncio.create_task(
                self._supervise_terminal(terminal, resources.pop_all())
            )
        return terminal

    def attach_session(self, terminal: Terminal, session: SessionState, flow_control: bool) -> None:
        if terminal.info.exit_code is not None:
            return
        if session not in self._sessions:
            self._sessions.add(session)
            session.on_close.callback(self._remove_session, session)
        terminal.attach_session(session, flow_control)

    async def close_terminal(self, terminal: Terminal) -> None:
        if terminal.info.exit_code is not None:
            del self._failed_runs[terminal.info.thread_id]
            return
        terminal.closing.set()
        await asyncio.shield(self._supervisor_tasks[terminal])

    async def _supervise_terminal(self, terminal: Terminal, resources: contextlib.AsyncExitStack) -> None:
        """Wait for the shell to exit, a close request or revoked trust, then terminate and release
        `resources`.
        """
        async with resources:
            resources.callback(self._supervisor_tasks.pop, terminal)
            thread_id, exit_task = terminal.info.thread_id, asyncio.create_task(terminal.pty.wait())
            stop_conditions: list[Coroutine[Any, Any, object]] = [
                terminal.closing.wait(),
                self._workspaces.wait_for_revocation(thread_id),
            ]
            if terminal.info.command:
                stop_conditions.append(self._workspaces.commands.wait_for_stop_request(thread_id, "run"))
            _, pending_tasks = await asyncio.wait(
                [exit_task, *map(asyncio.create_task, stop_conditions)], return_when="FIRST_COMPLETED"
            )
            for task in pending_tasks:
                task.cancel()
            exit_notification = await terminal.terminate_processes()
            if terminal.info.command and exit_task not in pending_tasks and exit_notification.exit_code:
                terminal.info = terminal.info.model_copy(
                    update={"exit_code": exit_notification.exit_code, "url": None}
                )
                self._failed_runs[thread_id] = terminal
        # Notify only after the workspace is released, because a client may act on it immediately.
        terminal.notify_exit(exit_notification)

    def _remove_session(self, session: SessionState) -> None:
        self._sessions.remove(session)
        for terminal in self._supervisor_tasks:
            terminal.detach_session(session)

    async def _close_terminals(self) -> None:
        for terminal in self._supervisor_tasks:
            terminal.closing.set()
        await asyncio.gather(*self._supervisor_tasks.values())
