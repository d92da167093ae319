"""Test runs in progress. Each has at most one follower: the request that receives its output and result."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

from core.application.runtime.context import SessionState
from protocol.errors import WorkbenchError
from protocol.testing import MAX_REPLAYED_OUTPUT_BYTES, OutputStream, TestOutput, TestRunParams, TestRunResult

type RunFunction = Callable[[ActiveRun], Coroutine[Any, Any, TestRunResult]]


class ActiveRun:
    def __init__(self, params: TestRunParams, execute: RunFunction) -> None:
        self._params = params
        self._replay_buffer: deque[TestOutput] = deque()
        self._replay_bytes = 0
        self._follower: SessionState | None = None
        self._follower_replaced: asyncio.Future[Any] = asyncio.Future()
        self.process_started = asyncio.Event()
        self.stop_requested = asyncio.Event()
        self.task = asyncio.create_task(execute(self))

    async def publish_output(self, stream: OutputStream, data: str) -> None:
        """Send `data` of `stream` to the follower, and wait while the follower's backlog is large."""
        params = self._params
        output = TestOutput(
            thread_id=params.thread_id,
            command_id=params.command_id,
            run_id=params.run_id,
            stream=stream,
            data=data,
        )
        if params.outlive:
            self._append_to_replay_buffer(output)
        if follower := self._follower:
            follower.notify(output)
            if follower.peer.backlog:
                await self.wait_unless_stopped(follower.peer.wait_until_drained())

    async def wait_unless_stopped(
        self, work: Coroutine[Any, Any, Any], timeout_seconds: int | None = None
    ) -> None:
        """Wait until `work` ends, a stop is requested or `timeout_seconds` elapse."""
        tasks = [asyncio.create_task(work), asyncio.create_task(self.stop_requested.wait())]
        try:
            await asyncio.wait(tasks, timeout=timeout_seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()

    async def attach_follower(self, session: SessionState) -> TestRunResult:
        """Make `session` the follower, replay the buffered output to it, and return the result."""
        self._follower_replaced.set_result(None)
        replaced = self._follower_replaced = asyncio.Future()
        self._follower = session
        for output in self._replay_buffer:
            session.notify(output)
        try:
            await asyncio.wait([self.task, replaced], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            if not replaced.done():
                self._follower = None
                if not (self._params.outlive and session.is_closing):
                    await self.stop_execution()
            raise
        if replaced.done():
            raise WorkbenchError("CANCELLED", "A later `test/follow` has taken this run over.")
        if self.stop_requested.is_set():
            raise asyncio.CancelledError
        return self.task.result()

    async def stop_execution(self) -> None:
        """Stop the run and wait for its end. Once its process has started, it still stores its results."""
        if not self.process_started.is_set() and not self.stop_requested.is_set():
            self.task.cancel()
        self.stop_requested.set()
        await asyncio.wait([self.task])
        _discard_expected_error(self.task)

    def _append_to_replay_buffer(self, output: TestOutput) -> None:
        self._replay_buffer.append(output)
        self._replay_bytes += len(output.data.encode())
        while self._replay_bytes > MAX_REPLAYED_OUTPUT_BYTES:
            self._replay_bytes -= len(self._replay_buffer.popleft().data.encode())


class RunRegistry:
    """The runs that outlive their connection, keyed by Thread id and `runId`."""

    def __init__(self, exit_stack: contextlib.AsyncExitStack) -> None:
        self._runs: dict[tuple[str, str], ActiveRun] = {}
        exit_stack.push_async_callback(self._stop_runs)

    def start_run(self, params: TestRunParams, execute: RunFunction) -> ActiveRun:
        """Start `execute`, and register the run if `params.outlive` is set."""
        if not params.outlive:
            return ActiveRun(params, execute)
        if not params.run_id:
            raise WorkbenchError("INVALID_REQUEST", "`outlive` is true, so `runId` is required.")
        if (key := (params.thread_id, params.run_id)) in self._runs:
            raise WorkbenchError(
                "CONFLICT",
                f"A run with `runId` {params.run_id!r} is in progress. Call `test/follow`, or pass another id.",
            )
        run = self._runs[key] = ActiveRun(params, execute)
        run.task.add_done_callback(lambda _: _discard_expected_error(self._runs.pop(key).task))
        return run

    def get_run(self, thread_id: str, run_id: str) -> ActiveRun:
        """Return the run `run_id` of the Thread `thread_id`, or raise INVALID_REQUEST."""
        if run := self._runs.get((thread_id, run_id)):
            return run
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"No run with `runId` {run_id!r} is in progress in this server. `test/history` lists finished runs.",
        )

    async def _stop_runs(self) -> None:
        await asyncio.gather(*(run.stop_execution() for run in self._runs.values()))


def _discard_expected_error(task: asyncio.Task[TestRunResult]) -> None:
    """Retrieve the outcome of `task`, which may have no follower left to receive an error."""
    with contextlib.suppress(WorkbenchError, asyncio.CancelledError):
        task.result()
