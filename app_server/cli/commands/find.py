"""Find files by fuzzy matching on their paths, the best match first.

It searches the whole workspace, except ignored files. The exit status is 1 if nothing matches."""

import argparse
import os

from app_server.cli.context import open_context
from app_server.cli.output import Colorizer, print_json
from core.application.files import find_service
from protocol.navigation import FileFindParams
from protocol.paths import to_wire

EXAMPLES = ["workbench find usrsvc", "workbench find src/app --limit 5 --json"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", help="characters that the path contains, in this order")
    parser.add_argument(
        "-n", "--limit", type=int, default=20, metavar="N", help="maximum matches; default: 20"
    )


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        params = FileFindParams(
            thread_id=context.thread.id, query=to_wire(os.fsencode(args.query)), limit=args.limit
        )
        result = await context.client.call(find_service.find_files, params)
    if args.json:
        print_json(result)
    else:
        colorize = Colorizer()
        for match in result.matches:
            print(colorize(context.to_display_path(match.path)))
    return 0 if result.matches else 1
