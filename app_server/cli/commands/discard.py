"""Discard changes. `workbench undo` restores them.

`--scope working` keeps what is staged."""

import argparse

from app_server.cli.selection import add_selection_arguments, run_selection_action

EXAMPLES = [
    "workbench discard src/app.py notes.txt",
    "workbench discard src/app.py --hunk 2",
    "workbench discard --scope working src/",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser, "all", "staged", "working")
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="write whole files as a checkout does, even over content that a filter keeps out of the diff",
    )


async def run_command(args: argparse.Namespace) -> int:
    return await run_selection_action(args, "discard", "all")
