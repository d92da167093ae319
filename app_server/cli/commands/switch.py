"""Switch to a branch, or create one, taking uncommitted changes along."""

import argparse

from app_server.cli.branch_output import add_force_argument, print_branch_change
from app_server.cli.context import open_context
from core.application.branches import switch_service
from protocol.branch import GitSwitchParams

EXAMPLES = ["workbench switch main", "workbench switch --create retry-uploads --start origin/main"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("branch", metavar="BRANCH", help="a local branch, or a remote one by its short name")
    parser.add_argument("-c", "--create", action="store_true", help="create the branch")
    parser.add_argument("--start", metavar="REF", help="where a created branch starts; the default is HEAD")
    add_force_argument(parser)


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        params = GitSwitchParams(
            thread_id=context.thread.id,
            branch=args.branch,
            create=args.create,
            start=args.start,
            force=args.force,
        )
        return print_branch_change(args, await context.client.call(switch_service.switch_branch, params))
