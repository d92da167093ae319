"""Runs a project's setup command in a Thread's checkout, and makes prompts and tests wait for it.

The Thread's `setup_status` is the state. A run that its server's exit or crash cut short is `pending` again.
"""

import asyncio
import codecs
import contextlib
import logging
import os
import signal
from collections.abc import AsyncIterator

from core.adapters.clock import generate_id
from core.adapters.files import installed_files
from core.adapters.files.worktree_paths import WorktreePaths
from core.adapters.locks import LockHolder
from core.adapters.process import spawn_process_tree
from core.adapters.store.commands import SetupRun
from core.adapters.store.database import Database
from core.adapters.tasks import run_shielded
from core.application.runtime.records import get_project, get_thread, update_thread
from core.application.runtime.workspace import Workspace, WorkspaceManager, lock_user_getter, require_trust
from core.domain.project_commands import read_project_commands
from core.domain.shell_environment import deactivate_virtual_environment
from protocol.errors import WorkbenchError
from protocol.paths import from_wire
from protocol.thread import SetupStatus, Thread

_FLUSH_INTERVAL_SECONDS = 0.2
_COMMAND_NOT_FOUND_EXIT_CODE = 127
# Accompanies the stop request of a skip. A run that a clean stops is `pending` again.
_SKIP_REQUEST = "skip"


class SetupRunner:
    def __init__(
        self, database: Database, workspaces: WorkspaceManager, exit_stack: contextlib.AsyncExitStack
    ) -> None:
        self._database = database
        self._workspaces = workspaces
        self._commands = workspaces.commands
        self._tasks: set[asyncio.Task[None]] = set()
        exit_stack.push_async_callback(self._cancel_tasks)

    @property
    def run_count(self) -> int:
        return len(self._tasks)

    def get_status(self, thread_id: str) -> SetupStatus | None:
        """Return the Thread's status, after resetting a run whose server has died."""
        status = get_thread(self._database, thread_id).setup_status
        if status != "running" or self._commands.is_running(thread_id, "setup"):
            return status
        with self._database.transaction():
            # The run may have ended, or another begun, between the two reads.
            thread = get_thread(self._database, thread_id)
            if thread.setup_status == "running" and not self._commands.is_running(thread_id, "setup"):
                thread = update_thread(self._database, thread_id, setup_status="pending")
        return thread.setup_status

    def find_command(self, project_id: str) -> str | None:
        return read_project_commands(get_project(self._database, project_id).settings).setup_command

    async def start_setup(self, workspace: Workspace) -> None:
        """Start setup in the background, unless it is running. The caller holds a lock that excludes a clean."""
        thread_id = workspace.thread_id
        require_trust(workspace)
        if self._commands.is_running(thread_id, "setup"):
            return
        if (command := self.find_command(workspace.project_id)) is None:
            update_thread(self._database, thread_id, setup_status=None)
            return
        async with contextlib.AsyncExitStack() as resources:
            await resources.enter_async_context(self._commands.mark_running(thread_id, "setup"))
            with self._database.transaction():
                self._database.stop_requests.delete_request(thread_id, _SKIP_REQUEST)
                self._database.setup_runs.save_run(thread_id, run := SetupRun(generate_id("setup"), command))
                thread = update_thread(self._database, thread_id, setup_status="running")
            # An eager task has entered `resources` before anything can cancel it.
            task = asyncio.create_task(
                self._run_setup(workspace, thread, run, resources.pop_all()), eager_start=True
            )
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def skip_setup(self, thread_id: str) -> None:
        """Mark setup as skipped, or if it is running, ask its server to stop it and to do so."""
        with self._database.transaction():
            status = self.get_status(thread_id)
            if status == "running":
                self._database.stop_requests.insert_request(thread_id, _SKIP_REQUEST)
                self._commands.request_stop(thread_id, "setup")
            elif status in ("pending", "failed"):
                update_thread(self._database, thread_id, setup_status="skipped")

    async def wait_until_ready(self, thread_id: str) -> None:
        """Start setup if it is pending, and wait for its end. Raise CONFLICT if it has failed."""
        had_worktree = get_thread(self._database, thread_id).worktree_path
        while (status := self.get_status(thread_id)) in ("pending", "running"):
            if status == "pending":
                await self.start_pending_setup(thread_id)
            await self._wait_for_run(thread_id)
        if had_worktree and not get_thread(self._database, thread_id).worktree_path:
            # The request was meant for the worktree, not for the project's own files.
            raise WorkbenchError(
                "CONFLICT", "The worktree was cleaned during its setup.", reason="worktree_missing"
            )
        if status == "failed":
            run = self._database.setup_runs.find_run(thread_id)
            cause = run.error_message if run else ""
            raise WorkbenchError(
                "CONFLICT",
                f"Setup failed in this workspace. {cause} Retry it with `setup/run`, or go on without it with "
                "`setup/skip`.",
                reason="setup_failed",
                details={"threadId": thread_id, "cause": cause},
            )

    async def start_pending_setup(self, thread_id: str) -> None:
        async with self._workspaces.lock_checkout(self._workspaces.load_workspace(thread_id).root):
            if self.get_status(thread_id) == "pending":
                workspace = self._workspaces.load_workspace(thread_id)
                self._workspaces.require_idle(workspace.root)
                await self.start_setup(workspace)

    async def _wait_for_run(self, thread_id: str) -> None:
        """Wait as for a checkout's lock, so that the client is told and its other requests go on."""
        if request := lock_user_getter.get()():
            request.on_wait(LockHolder(None, "the setup command"))
        try:
            await self._commands.wait_until_ended(thread_id, "setup")
        finally:
            if request:
                request.on_wait(None)

    async def _run_setup(
        self, workspace: Workspace, thread: Thread, run: SetupRun, resources: contextlib.AsyncExitStack
    ) -> None:
        status: SetupStatus = "pending"
        execution = _Execution(self._database, thread.id, run)
        async with resources:
            try:
                async with _record_installed_files(workspace, thread):
                    status = await self._workspaces.run_until_revoked(
                        thread.id, self._execute_command(workspace, thread, execution)
                    )
            except (OSError, WorkbenchError) as error:
                status = execution.record_failure(
                    error.message if isinstance(error, WorkbenchError) else f"{error}."
                )
            finally:
                with self._database.transaction():
                    execution.save_run()
                    if self._database.threads.get(thread.id):
                        update_thread(self._database, thread.id, setup_status=status)

    async def _execute_command(
        self, workspace: Workspace, thread: Thread, execution: _Execution
    ) -> SetupStatus:
        """Run the command in the checkout's root until it exits or is stopped, and return the new status."""
        cwd = from_wire(thread.worktree_path) if thread.worktree_path else workspace.project_root
        env = {**os.environ, **self._commands.build_variables(thread.id), "PWD": os.fsdecode(cwd)}
        if thread.worktree_path:
            env = deactivate_virtual_environment(env)
        argv = ["/bin/sh", "-c", f"exec 2>&1; {execution.run.command}"]
        async with spawn_process_tree(
            argv, cwd=cwd, env=env | {"NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}
        ) as tree:
            reading = asyncio.create_task(execution.read_output(tree.leader.iter_output()))
            stop_request = asyncio.create_task(self._commands.wait_for_stop_request(thread.id, "setup"))
            try:
                while not (reading.done() or stop_request.done()):
                    await asyncio.wait(
                        [reading, stop_request],
                        timeout=_FLUSH_INTERVAL_SECONDS,
                        return_when="FIRST_COMPLETED",
                    )
                    execution.save_run()
            finally:
                reading.cancel()
                stop_request.cancel()
            if (exit_code := tree.leader.exit_code) is None:
                await tree.terminate_processes()
                return (
                    "skipped"
                    if self._database.stop_requests.has_request(thread.id, _SKIP_REQUEST)
                    else "pending"
                )
            # A process left in the background would write during the first Turn. A daemon has its own session.
            tree.leader.signal_group(signal.SIGKILL)
        return execution.record_failure(_describe_exit(exit_code)) if exit_code else "succeeded"

    async def _cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


class _Execution:
    """Accumulates a run's output and failure, and stores them for every server to read."""

    def __init__(self, database: Database, thread_id: str, run: SetupRun) -> None:
        self.run = self._saved_run = run
        self._database = database
        self._thread_id = thread_id

    async def read_output(self, chunks: AsyncIterator[tuple[int, bytes]]) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        async for _, chunk in chunks:
            self.run = self.run.append_output(decoder.decode(chunk))

    def record_failure(self, message: str) -> SetupStatus:
        self.run = self.run._replace(error_message=message)
        return "failed"

    def save_run(self) -> None:
        if self.run is not self._saved_run:
            self._database.setup_runs.save_run(self._thread_id, self.run)
            self._saved_run = self.run


@contextlib.asynccontextmanager
async def _record_installed_files(workspace: Workspace, thread: Thread) -> AsyncIterator[None]:
    """Record the files that the block adds to the Thread's worktree, even if it fails or is cancelled."""
    if not thread.worktree_path or thread.is_worktree_external:
        yield
        return
    paths = WorktreePaths.locate_worktree(workspace.project_root, thread.id, thread.worktree_path)
    before = await asyncio.to_thread(installed_files.scan_digests, paths.path)
    try:
        yield
    finally:
        try:
            await run_shielded(
                asyncio.to_thread(
                    installed_files.record_new_files, paths.installed_record_path, paths.path, before
                )
            )
        except (OSError, WorkbenchError) as error:
            logging.warning("The files that setup installed could not be recorded: %a", error)


def _describe_exit(exit_code: int) -> str:
    if exit_code < 0:
        return f"The command was terminated by signal {-exit_code}."
    hint = ": a program that it names is not on the PATH" * (exit_code == _COMMAND_NOT_FOUND_EXIT_CODE)
    return f"The command exited with status {exit_code}{hint}."
