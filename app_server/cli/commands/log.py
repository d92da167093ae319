"""List commits, the newest first."""

import argparse

from app_server.cli.context import open_context
from app_server.cli.output import Colorizer, open_pager, print_json
from app_server.cli.path_arguments import validate_unmatched_path
from core.application.git import log_service
from protocol.commit import GitLogParams

EXAMPLES = ["workbench log", "workbench log --base main", "workbench log src/app.py -n 5"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="only commits that change this path")
    parser.add_argument("--base", metavar="REF", help="exclude commits reachable from REF")
    parser.add_argument("-n", "--limit", type=int, default=100, help="1 to 500; default 100")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        path = args.path and context.to_workspace_path(args.path)
        params = GitLogParams(thread_id=context.thread.id, path=path, base=args.base, limit=args.limit)
        result = await context.client.call(log_service.list_commits, params)
        if path and not result.commits:
            validate_unmatched_path(context, path, "--base")
    if args.json:
        print_json(result)
        return 0
    colorize = Colorizer()
    with open_pager() as output:
        for commit in result.commits:
            attribution = colorize(f"{commit.author_name}, {commit.authored_at[:10]}", "dim")
            print(colorize(commit.id[:7], "yellow"), colorize(commit.subject), attribution, file=output)
    return 0
