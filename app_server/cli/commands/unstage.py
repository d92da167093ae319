"""Remove changes from the index. The working tree is not changed."""

import argparse

from app_server.cli.selection import add_selection_arguments, run_selection_action

EXAMPLES = ["workbench unstage src/app.py", "workbench unstage src/app.py --hunk 1"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser, "staged")


async def run_command(args: argparse.Namespace) -> int:
    return await run_selection_action(args, "unstage", "staged")
