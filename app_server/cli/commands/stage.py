"""Stage changes for the next commit."""

import argparse

from app_server.cli.selection import add_selection_arguments, run_selection_action

EXAMPLES = [
    "workbench stage .",
    "workbench stage src/app.py --hunk 0",
    "workbench stage src/app.py --added 12-15",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser, "working")


async def run_command(args: argparse.Namespace) -> int:
    return await run_selection_action(args, "stage", "working")
