"""Run the project's tests, with live output and the runner's exit status.

Without an id it runs the first command discovered in the current directory, or else in the nearest one enclosing.
A timeout exits with 124.
The result is compared with the last full run before the change."""

import argparse
import asyncio
import shlex

from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import Colorizer, print_json, print_notice, to_shell_exit_status
from app_server.cli.runner_output import LiveOutput, format_test_result
from core.application.testing import testing_service
from core.application.testing.commands import find_nearest_command
from protocol.base import ThreadParams
from protocol.testing import (
    TestDiscoverResult,
    TestHistoryParams,
    TestReadParams,
    TestResultsParams,
    TestRunResult,
)

EXAMPLES = [
    "workbench test",
    "workbench test --list",
    "workbench test npm-test@packages/web --failed",
    "workbench test --only tests/test_app.py::test_start",
]
_TIMEOUT_EXIT_CODE = 124


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("command_id", nargs="?", metavar="ID", help="from --list")
    selection = parser.add_mutually_exclusive_group()
    selection.add_argument("--list", action="store_true", help="show the commands, and run nothing")
    selection.add_argument(
        "--only", action="append", metavar="TEST", help="run only this test; may be repeated"
    )
    selection.add_argument("--failed", action="store_true", help="run only the tests that are known to fail")
    parser.add_argument(
        "--timeout", type=int, default=1800, metavar="SECONDS", help="default and maximum: 1800"
    )


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        command_id = args.command_id
        if args.list or not command_id:
            discovered = await context.client.call(
                testing_service.list_commands, ThreadParams(thread_id=context.thread.id)
            )
            for problem in discovered.problems:
                print_notice(problem)
            if args.list:
                _print_commands(discovered, args.json)
                return 0
            command_id = find_nearest_command(discovered.commands, context.to_workspace_path(".")).id
        params = testing_service.run_tests.parse_params(
            {
                "threadId": context.thread.id,
                "commandId": command_id,
                "timeoutSeconds": args.timeout,
                "only": args.only,
                "failed": args.failed,
            }
        )
        context.client.listeners.append(LiveOutput(uses_stderr=args.json))
        previous_item_id = await _find_latest_item_id(context, command_id)
        try:
            result = await context.client.call(testing_service.run_tests, params)
        except asyncio.CancelledError:
            # A cancelled run has no response, but it stores the results that it has.
            if (item_id := await _find_latest_item_id(context, command_id)) and item_id != previous_item_id:
                read_params = TestReadParams(thread_id=context.thread.id, item_id=item_id)
                await _print_result(
                    context, await context.client.call(testing_service.read_run, read_params), args.json
                )
            raise
        await _print_result(context, result, args.json)
    if result.exit_code is None:
        return _TIMEOUT_EXIT_CODE
    return to_shell_exit_status(result.exit_code) or result.item.status == "failed"


def _print_commands(discovered: TestDiscoverResult, as_json: bool) -> None:
    if as_json:
        print_json(discovered)
        return
    colorize, width = Colorizer(), max((len(command.id) for command in discovered.commands), default=0)
    for command in discovered.commands:
        print(f"{colorize(command.id.ljust(width), 'yellow')}  {colorize(shlex.join(command.argv))}")
    if not discovered.commands:
        print("No test commands found.")


async def _find_latest_item_id(context: CommandContext, command_id: str) -> str | None:
    params = TestHistoryParams(thread_id=context.thread.id, command_id=command_id, limit=1)
    return next(
        (run.item_id for run in (await context.client.call(testing_service.list_runs, params)).runs), None
    )


async def _print_result(context: CommandContext, result: TestRunResult, as_json: bool) -> None:
    """Print `result` with all its pages as JSON, or else as text."""
    if as_json:
        params = TestResultsParams(thread_id=context.thread.id, item_id=result.item.id)
        pages = context.client.iter_pages(testing_service.list_results, params)
        result.tests, result.next_cursor = [test async for page in pages for test in page.tests], None
        print_json(result)
        return
    print()
    print(*format_test_result(context, result, Colorizer()), sep="\n")
