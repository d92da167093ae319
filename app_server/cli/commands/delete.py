"""Delete files, or directories recursively.

Each PATH is a separate change, which `workbench undo` reverses."""

import argparse

from app_server.cli.context import open_context
from app_server.cli.output import print_undoable_result
from app_server.cli.path_arguments import get_revisions, list_parent_directories
from core.application.files import move_delete_service
from protocol.move_delete import FileDeleteParams

EXAMPLES = ["workbench delete scratch.txt old/"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--force", action="store_true", help="also delete files too large to back up")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        revisions = await get_revisions(context, [context.to_workspace_path(path) for path in args.paths])
        for path, revision in revisions.items():
            if any(directory in revisions for directory in list_parent_directories(path)):
                continue
            params = FileDeleteParams(
                thread_id=context.thread.id, path=path, expected_revision=revision, force=args.force
            )
            result = await context.client.call(move_delete_service.delete_path, params)
            print_undoable_result(args, result, f"Deleted {context.to_display_path(path)}")
    return 0
