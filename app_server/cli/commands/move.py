"""Rename or move a file or directory, without overwriting anything.

If NEW is a directory, or ends in a slash, PATH is moved into it. Git's index is not changed."""

import argparse
import os

from app_server.cli.context import open_context
from app_server.cli.output import print_undoable_result
from app_server.cli.path_arguments import get_revisions
from core.application.files import move_delete_service
from protocol.move_delete import FileMoveParams

EXAMPLES = ["workbench move notes.txt docs/notes.md", "workbench move src/old.py archive/"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH")
    parser.add_argument("new_path", metavar="NEW")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        path, new_path = context.to_workspace_path(args.path), context.to_workspace_path(args.new_path)
        revision = (await get_revisions(context, [path]))[path]
        source, destination = (
            os.path.join(args.directory, args.path),
            os.path.join(args.directory, args.new_path),
        )
        # On a case-insensitive file system, a case-only rename's destination is the source directory itself.
        is_other_directory = os.path.isdir(destination) and not os.path.samestat(
            os.lstat(source), os.lstat(destination)
        )
        if is_other_directory or args.new_path.endswith("/"):
            new_path = os.path.normpath(os.path.join(new_path, os.path.basename(path)))
        params = FileMoveParams(
            thread_id=context.thread.id, path=path, new_path=new_path, expected_revision=revision
        )
        result = await context.client.call(move_delete_service.move_path, params)
    return print_undoable_result(
        args, result, f"Moved {context.to_display_path(path)} to {context.to_display_path(new_path)}"
    )
