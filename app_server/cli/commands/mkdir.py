"""Create a directory and any missing parents."""

import argparse

from app_server.cli.context import open_context
from app_server.cli.output import print_undoable_result
from core.application.files import move_delete_service
from protocol.move_delete import FileMkdirParams

EXAMPLES = ["workbench mkdir docs/images"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="DIRECTORY")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        params = FileMkdirParams(thread_id=context.thread.id, path=context.to_workspace_path(args.path))
        result = await context.client.call(move_delete_service.create_directory, params)
    return print_undoable_result(args, result, f"Created {context.to_display_path(params.path)}")
