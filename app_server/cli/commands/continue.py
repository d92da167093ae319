"""Continue a merge, rebase, cherry-pick or revert whose conflicts are resolved."""

import argparse

from app_server.cli.branch_output import add_force_argument, print_branch_change
from app_server.cli.context import open_context
from core.application.branches import operation_service
from protocol.branch import GitContinueParams

EXAMPLES = ["workbench continue"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-markers", action="store_true", help="commit staged conflict markers as they are"
    )
    add_force_argument(parser)


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        params = GitContinueParams(
            thread_id=context.thread.id, allow_markers=args.allow_markers, force=args.force
        )
        return print_branch_change(
            args, await context.client.call(operation_service.continue_operation, params)
        )
