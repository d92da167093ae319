"""One execution of a test command: its process, its streamed output and its results."""

import asyncio
import contextlib
import functools
import os
import pkgutil
import signal
import time
from collections.abc import Sequence
from typing import NamedTuple

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.os_errors import translate_os_errors
from core.adapters.process import STDOUT, ProcessTree, spawn_process_tree
from core.adapters.tasks import gather_pair
from core.adapters.testing.run_directory import create_run_directory, read_report
from core.adapters.testing.source_files import find_source_file, read_nearest_file
from core.application.runtime.workspace import Workspace
from core.application.testing.environment import build_environment, list_checkouts, require_own_node_packages
from core.application.testing.runs import ActiveRun
from core.application.testing.tree_state import HeadState, read_workspace_state
from core.domain.output import OutputTailBuffer, split_text
from core.domain.paths import join_path
from core.domain.testing.reconciliation import has_reached_every_test, reconcile_results
from core.domain.testing.runner import MAX_DETAILS_CHARS, RunContext, Runner
from protocol.errors import WorkbenchError
from protocol.limits import KIB
from protocol.paths import from_wire, to_wire
from protocol.testing import MAX_STORED_OUTPUT_BYTES, OutputStream, RunnerName, TestCase, TestCommand

# Named as strings, so that a run imports only its own adapter.
_RUNNER_CLASSES: dict[RunnerName | None, str] = {
    None: "runner:Runner",
    "pytest": "python_runners:PytestRunner",
    "unittest": "python_runners:UnittestRunner",
    "django": "python_runners:DjangoRunner",
    "vitest": "node_runners:VitestRunner",
    "jest": "node_runners:JestRunner",
    "node": "node_runners:NodeTestRunner",
    "go": "go_runner:GoRunner",
    "cargo": "cargo_runner:CargoRunner",
}
_MAX_NOTIFICATION_BYTES = 16 * KIB


class ExecutionResult(NamedTuple):
    """`exit_code` is None after a timeout or a cancellation."""

    exit_code: int | None
    cancelled: bool
    duration_ms: int
    output: dict[OutputStream, OutputTailBuffer]
    tests: list[TestCase]
    tree_state: str | None
    complete: bool
    filter: str
    head_state: HeadState


class Execution:
    def __init__(self, workspace: Workspace, command: TestCommand, run: ActiveRun) -> None:
        self._workspace = workspace
        self._command = command
        self._run = run
        with translate_os_errors(from_wire(command.cwd)), ConfinedDirectory(workspace.root) as root:
            directory = root.resolve_path(from_wire(command.cwd))
            with root.open_directory(directory):
                self._cwd = os.fsdecode(join_path(workspace.root, directory))
        self._output: dict[OutputStream, OutputTailBuffer] = {
            "stdout": OutputTailBuffer(MAX_STORED_OUTPUT_BYTES),
            "stderr": OutputTailBuffer(MAX_STORED_OUTPUT_BYTES),
        }

    async def run_tests(
        self, selected_tests: Sequence[str], timeout_seconds: int, variables: dict[str, str]
    ) -> ExecutionResult:
        """Run `selected_tests`, or every test if it is empty, for at most `timeout_seconds`, with `variables` set."""
        workspace, command, cwd = self._workspace, self._command, self._cwd
        checkouts = await list_checkouts(workspace)
        await asyncio.to_thread(require_own_node_packages, command, cwd, checkouts)
        with create_run_directory(cwd, selected_tests, checkouts) as run_directory:
            runner = self._create_runner(run_directory, selected_tests)
            argv = runner.build_argv(command.argv)
            env = await build_environment(workspace, command, cwd, run_directory, checkouts) | variables
            (exit_code, duration_ms), (tree_state, head_state) = await gather_pair(
                self._run_process(runner, argv, env | runner.build_environment(env), timeout_seconds),
                self._read_workspace_state(time.time_ns()),
            )
            cancelled = exit_code is None and self._run.stop_requested.is_set()
            problem = "Cancelled" if cancelled else _describe_exit(exit_code, timeout_seconds)
            tests = await asyncio.to_thread(self._collect_results, runner, problem) if command.runner else []
        complete = (
            not selected_tests
            and exit_code is not None
            and exit_code >= 0
            and has_reached_every_test(tests, stops_on_failure=runner.stops_on_failure)
        )
        return ExecutionResult(
            exit_code,
            cancelled,
            duration_ms,
            self._output,
            tests,
            tree_state,
            complete,
            runner.filter,
            head_state,
        )

    def _create_runner(self, run_directory: str, selected_tests: Sequence[str]) -> Runner:
        find_file = functools.partial(find_source_file, os.fsdecode(self._workspace.root), self._cwd)
        read_file = functools.partial(read_nearest_file, self._cwd)
        runner_class: type[Runner] = pkgutil.resolve_name(
            f"core.domain.testing.{_RUNNER_CLASSES[self._command.runner]}"
        )
        return runner_class(
            RunContext(self._cwd, run_directory, selected_tests, functools.cache(find_file), read_file)
        )

    async def _read_workspace_state(self, start_time_ns: int) -> tuple[str | None, HeadState]:
        """Read the state as of `start_time_ns` while the process runs, so as not to delay its start."""
        await self._run.process_started.wait()
        return await read_workspace_state(self._workspace.root, trusted=True, as_of_ns=start_time_ns)

    async def _run_process(
        self, runner: Runner, argv: list[str], env: dict[str, str], timeout_seconds: int
    ) -> tuple[int | None, int]:
        """Return the exit code of `argv` and its duration in milliseconds."""
        start_time = time.monotonic()
        async with contextlib.AsyncExitStack() as stack:
            try:
                processes = await stack.enter_async_context(spawn_process_tree(argv, cwd=self._cwd, env=env))
            except FileNotFoundError:
                raise WorkbenchError(
                    "FILE_NOT_FOUND",
                    f"{argv[0]} was not found. Install it, or put it on the PATH that Workbench starts with.",
                ) from None
            self._run.process_started.set()
            exit_code, _ = await gather_pair(
                self._wait_for_exit(runner, processes, timeout_seconds),
                self._stream_output(runner, processes),
            )
        return exit_code, round((time.monotonic() - start_time) * 1000)

    async def _wait_for_exit(
        self, runner: Runner, processes: ProcessTree, timeout_seconds: int
    ) -> int | None:
        """Return the exit code, or end `processes` and return None on a timeout or a stop request."""
        await self._run.wait_unless_stopped(processes.leader.wait(), timeout_seconds)
        if (exit_code := processes.leader.exit_code) is None:
            await processes.terminate_processes(runner.stop_signal)
        else:
            # Kill what a test left running. A daemon in its own session, such as a build server, survives.
            processes.leader.signal_group(signal.SIGKILL)
        return exit_code

    async def _stream_output(self, runner: Runner, processes: ProcessTree) -> None:
        async for descriptor, chunk in processes.leader.iter_output():
            stream: OutputStream = "stdout" if descriptor == STDOUT else "stderr"
            await self._publish_chunk(stream, runner.process_output(stream, chunk))
        for stream in self._output:
            await self._publish_chunk(stream, runner.process_output(stream, b""), final=True)

    async def _publish_chunk(self, stream: OutputStream, chunk: bytes, *, final: bool = False) -> None:
        for text in split_text(
            self._output[stream].append_chunk(chunk, final=final), _MAX_NOTIFICATION_BYTES
        ):
            await self._run.publish_output(stream, text)

    def _collect_results(self, runner: Runner, problem: str | None) -> list[TestCase]:
        """Return the reconciled results, with workspace-relative paths. `problem` is why the process failed."""
        try:
            tests = list(runner.parse_results(read_report(runner.context.run_directory)))
        except ValueError as error:
            tests, problem = [], f"The test report cannot be parsed: {error}"
        root = to_wire(self._workspace.root)
        for test in tests:
            test.file = test.file and test.file.removeprefix(root).lstrip("/")
        output = "\n".join(stream.get_tail(MAX_DETAILS_CHARS // 2)[0] for stream in self._output.values())
        return reconcile_results(tests, runner.context.selected_tests, problem, output)


def _describe_exit(exit_code: int | None, timeout_seconds: int) -> str | None:
    """Return why a process with `exit_code` failed, or None if it succeeded."""
    if exit_code is None:
        return f"Timed out after {timeout_seconds} s"
    if exit_code < 0:
        return f"Killed by signal {-exit_code}"
    return f"Exit status {exit_code}" if exit_code else None
