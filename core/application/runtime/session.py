"""One client's session: queues its requests, and enforces each method's trust and idle requirements."""

import asyncio
import contextlib
import functools
import sqlite3
from typing import Any

from core.adapters.locks import LockHolder, LockUser
from core.application.runtime.context import Peer, RequestContext, Runtime, SessionState
from core.application.runtime.method import Method, Order
from core.application.runtime.progress import create_progress_reporter, progress_reporter
from core.application.runtime.records import translate_store_error
from core.application.runtime.request_queue import QueuedRequest, RequestQueue, RequestScope
from core.application.runtime.workspace import (
    lock_user_getter,
    require_trust,
)
from protocol.base import Params, WireModel
from protocol.errors import WorkbenchError
from protocol.lifecycle import ChangeProgress, ServerWaiting
from protocol.limits import MIB
from protocol.paths import from_wire

_MAX_CONCURRENT_REQUESTS = 32
_TRANSLATED_ERRORS = (OSError, sqlite3.DatabaseError, RecursionError)


class Session(SessionState):
    """Runs the requests of one client. `services` has an attribute for each service that a handler declares."""

    def __init__(self, runtime: Runtime, services: object, peer: Peer) -> None:
        super().__init__(runtime.events, peer)
        # Such a client, as the CLI and MCP are, acts for the agent that started this process, if any.
        self.is_in_client_process = False
        self._runtime = runtime
        self._services = services
        self._queue = RequestQueue()
        self._slots = asyncio.Semaphore(_MAX_CONCURRENT_REQUESTS)

    def submit_request[P: Params, R: WireModel](self, method: Method[P, R], params: P) -> asyncio.Task[R]:
        """Enqueue the request immediately, and return its task. Cancelling the task cancels the request."""
        context = RequestContext(self._runtime, self, params)
        may_wait = bool(self._queue or self.peer.backlog)
        scope = self._get_scope(context, params)
        request = self._queue.enqueue(
            method.order, scope, functools.partial(self._report_wait, method.name, scope)
        )
        if may_wait:
            # The workspace that was just loaded may be out of date by then.
            context = RequestContext(self._runtime, self, params)
        task = asyncio.create_task(self._run_request(method, context, params, request))
        task.add_done_callback(lambda _: self._queue.dequeue(request))
        return task

    async def _run_request[P: Params, R: WireModel](
        self, method: Method[P, R], context: RequestContext, params: P, request: QueuedRequest
    ) -> R:
        await self._queue.wait_for_predecessors(request)
        lock_user = LockUser(method.name, functools.partial(self._queue.set_blocked, request))
        lock_user_getter.set(lambda: None if request.is_finished else lock_user)
        progress_reporter.set(create_progress_reporter(functools.partial(self._report_progress, method.name)))
        if not self.is_initialized and method.name != "initialize":
            raise WorkbenchError("NOT_INITIALIZED", "Send `initialize` first.")
        try:
            if method.order in (Order.READ, Order.CHANGE):
                await self._acquire_slot()
            return await self._run_with_policy(method, context, params)
        except _TRANSLATED_ERRORS as error:
            raise self._translate_error(error) from error

    def _translate_error(self, error: OSError | sqlite3.DatabaseError | RecursionError) -> Exception:
        if isinstance(error, RecursionError):
            return WorkbenchError(
                "NOT_SUPPORTED", "Directories are nested too deeply. Remove the deepest ones."
            )
        return (
            error
            if isinstance(error, sqlite3.ProgrammingError)
            else translate_store_error(error, self._runtime.database.path)
        )

    async def _acquire_slot(self) -> None:
        """Acquire a concurrency slot until the request's task ends, then wait while the client's backlog is large."""
        await self._slots.acquire()
        if task := asyncio.current_task():
            task.add_done_callback(lambda _: self._slots.release())
        if self.peer.backlog > MIB:
            await self.peer.wait_until_drained()

    async def _run_with_policy[P: Params, R: WireModel](
        self, method: Method[P, R], context: RequestContext, params: P
    ) -> R:
        if method.needs_trust:
            require_trust(context.workspace)
        if method.needs_idle:
            async with context.lock_workspace() as workspace:
                require_trust(workspace)
                if self.is_in_client_process:
                    self.own_turn_ids.update(context.turns.claims.list_enclosing_turn_ids())
                context.workspaces.require_idle(workspace.root, self.own_turn_ids)
                if method.order in (Order.CHANGE, Order.SLOW_CHANGE):
                    return await method.call_handler(context, params, self._services)
        return await method.call_handler(context, params, self._services)

    def _get_scope(self, context: RequestContext, params: Any) -> RequestScope:
        with contextlib.suppress(WorkbenchError, OSError, sqlite3.Error):
            if thread_id := getattr(params, "thread_id", None):
                workspace = context.workspace
                return RequestScope(workspace.project_root, thread_id, workspace.root)
            project_id = getattr(params, "project_id", None)
            if project_id and (project := context.database.projects.get(project_id)):
                return RequestScope(from_wire(project.canonical_path))
        return RequestScope()

    def _report_progress(self, method_name: str, completed_count: int, total_count: int) -> None:
        self.notify(
            ChangeProgress(
                request_method=method_name, completed_count=completed_count, total_count=total_count
            )
        )

    def _report_wait(self, method_name: str, scope: RequestScope, holder: LockHolder) -> None:
        operation = "a commit and its hooks" if holder.operation == "git/commit" else holder.operation
        process = f" (process {holder.process_id})" if holder.process_id else ""
        self.notify(
            ServerWaiting(
                request_method=method_name,
                thread_id=scope.thread_id,
                holder_method=holder.operation,
                holder_process_id=holder.process_id,
                message=f"Waiting for {operation or 'another change'}{process} to finish in this checkout.",
            )
        )
