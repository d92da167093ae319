"""Sends a Thread's queued prompts, each once the Turn before it has completed.

The prompts are in the database. The server that sends them holds a file lock, so a queue whose lock is free is
paused, also after a crash.
"""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable

from core.adapters.locks import FileLocks
from core.adapters.store.database import Database
from core.application.runtime.context import RequestContext
from core.application.runtime.records import update_thread
from protocol.agent import QueuedPrompt, QueueResult
from protocol.errors import WorkbenchError
from protocol.turn import TurnStartParams

type StartTurn = Callable[[RequestContext, TurnStartParams], Awaitable[object]]


class PromptQueue:
    def __init__(
        self,
        database: Database,
        locks: FileLocks,
        start_turn: StartTurn,
        exit_stack: contextlib.AsyncExitStack,
    ) -> None:
        self._database = database
        self._locks = locks
        self._start_turn = start_turn
        self._tasks: dict[str, asyncio.Task[None]] = {}
        exit_stack.push_async_callback(self._cancel_tasks)

    def read_queue(self, thread_id: str) -> QueueResult:
        prompts = list(self._database.queued_prompts.iter_in_thread(thread_id))
        is_paused = bool(prompts) and not self._locks.is_locked(f"queue:{thread_id}".encode())
        return QueueResult(prompts=prompts, is_paused=is_paused)

    def schedule_prompts(self, context: RequestContext) -> None:
        """Send the prompts of the request's Thread in the background, unless this server already does."""
        thread_id = context.workspace.thread_id
        if thread_id not in self._tasks:
            # An eager task holds the lock before this returns.
            task = asyncio.create_task(self._run_queue(context, thread_id), eager_start=True)
            if not task.done():
                self._tasks[thread_id] = task
        update_thread(self._database, thread_id)

    async def send_first_prompt(self, context: RequestContext) -> None:
        """Start a Turn for the first prompt, and dequeue it. It stays queued while another Turn is active."""
        thread_id = context.workspace.thread_id
        async with self._lock_first_prompt(thread_id):
            if not (prompt := self._find_first_prompt(thread_id)):
                return
            try:
                await self._start_turn(
                    context, TurnStartParams(thread_id=thread_id, **prompt.model_dump(by_alias=False))
                )
            except WorkbenchError as error:
                if (error.details or {}).get("reason") != "turn_active":
                    raise
            else:
                self._delete_prompt(thread_id, prompt.message_id)

    async def remove_prompt(self, thread_id: str, message_id: str) -> bool:
        """Remove a prompt. Return False if it is not queued, as when it has just been sent."""
        async with self._lock_first_prompt(thread_id):
            return self._delete_prompt(thread_id, message_id)

    async def _run_queue(self, context: RequestContext, thread_id: str) -> None:
        turns = self._database.turns
        # A Turn that had already ended when the user queued the prompt does not pause the queue.
        earlier_turn = turns.find_last_prompted(thread_id)
        try:
            with self._locks.lock_shared(f"queue:{thread_id}".encode()):
                while self._find_first_prompt(thread_id):
                    # Outside the lock of the first prompt, so that it can be removed meanwhile.
                    await context.workspaces.wait_for_setup(thread_id)
                    await context.turns.wait_until(
                        lambda: not context.turns.find_active_turn(context.workspace.root)
                    )
                    last_turn = turns.find_last_prompted(thread_id)
                    if last_turn and last_turn != earlier_turn and last_turn.status != "completed":
                        break
                    await self.send_first_prompt(context)
        except WorkbenchError as error:
            logging.info("The queue of Thread %s is paused: %s", thread_id, error.message)
        finally:
            self._tasks.pop(thread_id, None)
            if self._find_first_prompt(thread_id):
                update_thread(self._database, thread_id)

    def _lock_first_prompt(self, thread_id: str) -> contextlib.AbstractAsyncContextManager[None]:
        return self._locks.lock_exclusive(f"queue-head:{thread_id}".encode())

    def _find_first_prompt(self, thread_id: str) -> QueuedPrompt | None:
        return next(self._database.queued_prompts.iter_in_thread(thread_id), None)

    def _delete_prompt(self, thread_id: str, message_id: str) -> bool:
        with self._database.transaction():
            if is_deleted := self._database.queued_prompts.delete_message(thread_id, message_id):
                update_thread(self._database, thread_id)
        return is_deleted

    async def _cancel_tasks(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
