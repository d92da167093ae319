"""Runs a command-line agent in the foreground, as one Turn or with a Turn for each prompt."""

import argparse
import asyncio
import contextlib
import functools
import os
import sys
import tempfile
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import IO, Any

from app_server.cli.context import CommandContext
from app_server.cli.output import print_notice, to_shell_exit_status
from core.adapters.foreground import ForegroundProcess, redirect_signals
from core.application.hooks.run_launch import HookedLaunch, prepare_hooked_launch
from core.application.supervision.outcome import PromptResult
from core.application.turns import turn_service
from protocol.conversation import Turn
from protocol.paths import from_wire, to_wire
from protocol.turn import TurnCompleteParams, TurnStartParams

_CHECKPOINT_NOTICE_DELAY_SECONDS = 3
# Exit codes by shell convention.
_NOT_EXECUTABLE_EXIT_CODE = 126
_NOT_FOUND_EXIT_CODE = 127


class CommandAgent:
    """Runs `argv`, and again for each retry with the retry prompt on its standard input."""

    def __init__(
        self, context: CommandContext, args: argparse.Namespace, argv: list[str], params: TurnStartParams
    ) -> None:
        self._context = context
        self._args = args
        self._argv = argv
        self._params = params
        self._stdin: IO[bytes] | None = None
        self._error_message: str | None = None
        self._is_timed_out = False
        # Of the last process: negative if a signal terminated it.
        self.return_code = 0

    async def run_prompt(self, retry_prompt: str | None) -> PromptResult:
        params = self._params
        with contextlib.ExitStack() as stack:
            if retry_prompt:
                params = params.model_copy(
                    update={"prompt": retry_prompt, "message_id": os.urandom(12).hex()}
                )
                self._stdin = stack.enter_context(tempfile.TemporaryFile())
                self._stdin.write(f"{retry_prompt}\n".encode())
                self._stdin.seek(0)
            hooks_directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="workbench-hooks-"))
            launch = prepare_hooked_launch(self._argv, Path(hooks_directory))
            turns = await (self._run_with_hooks(params, launch) if launch else self._run_as_turn(params))
        # The signals went to the command, and must now stop the tests or the next prompt.
        if self.return_code == 0 and (task := asyncio.current_task()):
            redirect_signals(lambda _: task.cancel())
        return PromptResult(turns, to_shell_exit_status(self.return_code), self._is_timed_out)

    async def _run_as_turn(self, params: TurnStartParams) -> list[Turn]:
        client = self._context.client
        turn = (await _await_checkpoint(client.call(turn_service.start_turn, params))).turn
        variables = {"WORKBENCH_TURN_ID": turn.id, "WORKBENCH_RUN_ID": turn.id}
        wait_for_stop = functools.partial(client.app.turn_completion.wait_for_stop_request, turn)
        await self._run_process(self._argv, variables, wait_for_stop)
        return [await self._complete_turn(turn)]

    async def _run_with_hooks(self, params: TurnStartParams, launch: HookedLaunch) -> list[Turn]:
        """Run the agent of `launch`. Return a Turn for each prompt, or else one for the run."""
        app = self._context.client.app
        run = await _await_checkpoint(app.hooked_runs.start_run(launch.agent, params))
        wait_for_stop = functools.partial(app.workspaces.wait_for_revocation, params.thread_id)
        await self._run_process(launch.argv, launch.variables | {"WORKBENCH_RUN_ID": run.id}, wait_for_stop)
        return await app.hooked_runs.finish_prompts(run) or [
            await self._complete_turn(app.hooked_runs.convert_to_turn(run))
        ]

    async def _complete_turn(self, turn: Turn) -> Turn:
        params = TurnCompleteParams(
            thread_id=turn.thread_id,
            turn_id=turn.id,
            status="interrupted",
            # A command may catch the signal of a timeout and exit with 0.
            exit_status=None if self._is_timed_out else to_shell_exit_status(self.return_code),
            error_message=self._error_message,
        )
        return (await self._context.client.call(turn_service.complete_turn, params)).turn

    async def _run_process(
        self,
        argv: list[str],
        variables: dict[str, str],
        wait_for_stop: Callable[[], Coroutine[Any, Any, object]],
    ) -> None:
        """Run `argv` until it exits, `wait_for_stop` returns or `--timeout` elapses, and set `return_code`."""
        directory = from_wire(self._context.directory)
        stdout = sys.stderr.fileno() if self._args.json else None
        try:
            process = ForegroundProcess(
                argv, directory, self._build_environment(variables), stdout, self._stdin
            )
        except OSError as error:
            self._error_message = (
                f"{to_wire(os.fsencode(argv[0]))[:200]} could not be started: {error.strerror}."
            )
            print_notice(self._error_message)
            is_missing = isinstance(error, FileNotFoundError)
            self.return_code = _NOT_FOUND_EXIT_CODE if is_missing else _NOT_EXECUTABLE_EXIT_CODE
            return
        exit_task, stop_task = asyncio.create_task(process.wait()), asyncio.create_task(wait_for_stop())
        done, _ = await asyncio.wait(
            [exit_task, stop_task], timeout=self._args.timeout, return_when=asyncio.FIRST_COMPLETED
        )
        if not done:
            self._is_timed_out = True
            self._error_message = f"The command timed out after {self._args.timeout:g} s."
        if not stop_task.cancel() or self._is_timed_out:
            await process.stop()
        self.return_code = await exit_task

    def _build_environment(self, variables: dict[str, str]) -> dict[str, str]:
        context, directory = self._context, os.fsdecode(from_wire(self._context.directory))
        env = {**os.environ, **variables}
        env |= context.client.app.workspaces.commands.build_variables(context.thread.id)
        if self._args.database or "WORKBENCH_DATABASE" in env:
            # Hooks and `workbench` commands under the agent must use the same database from any directory.
            env["WORKBENCH_DATABASE"] = str(context.client.app.database.path)
        if os.path.realpath(env.get("PWD", "/")) != directory:
            env["PWD"] = directory
        return env


async def _await_checkpoint[T](operation: Awaitable[T]) -> T:
    """Return the result of `operation`, and print a notice if it is slow."""
    notice_timer = asyncio.get_running_loop().call_later(
        _CHECKPOINT_NOTICE_DELAY_SECONDS, print_notice, "taking a checkpoint..."
    )
    try:
        return await operation
    finally:
        notice_timer.cancel()
