"""Start the project's run command here, on this checkout's WORKBENCH_PORT.

It runs until Ctrl-C, `workbench dev --stop`, or a clean of the worktree. `workbench setup` sets the command."""

import argparse
import asyncio
import shutil
import sys

from app_server.cli.context import open_context
from app_server.cli.output import print_json, print_notice, print_result, to_shell_exit_status
from core.application.terminals import run_service
from protocol.base import ThreadParams, WireModel
from protocol.terminal import TerminalCreateParams, TerminalExit, TerminalOutput, TerminalUpdated

EXAMPLES = ["workbench dev", "workbench dev --stop"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stop", action="store_true", help="stop it, wherever it was started")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        client, thread_id = context.client, context.thread.id
        if args.stop:
            result = await client.call(run_service.stop_run_command, ThreadParams(thread_id=thread_id))
            return print_result(args, result, "Stopped." if result.accepted else "It was not running.")
        exit_future = asyncio.get_running_loop().create_future()

        def handle_notification(notification: WireModel) -> None:
            if exit_future.done():
                return
            if isinstance(notification, TerminalOutput):
                try:
                    print(notification.data, end="", flush=True, file=sys.stderr if args.json else sys.stdout)
                except OSError as error:
                    exit_future.set_exception(error)
            elif isinstance(notification, TerminalUpdated):
                print_notice(f"serving at {notification.terminal.url}")
            elif isinstance(notification, TerminalExit):
                exit_future.set_result(notification)

        client.listeners.append(handle_notification)
        columns = min(max(shutil.get_terminal_size().columns, 20), 500)
        params = TerminalCreateParams(thread_id=thread_id, columns=columns)
        terminal = (await client.call(run_service.start_run_command, params)).terminal
        print_notice(f"WORKBENCH_PORT={terminal.port} {terminal.command}")
        ended: TerminalExit = await exit_future
    if args.json:
        print_json(ended)
    return to_shell_exit_status(ended.exit_code)
