"""Abort a merge, rebase, cherry-pick or revert.

`workbench undo` resumes it, with your resolutions."""

import argparse

from app_server.cli.branch_output import add_force_argument, print_branch_change
from app_server.cli.context import open_context
from core.application.branches import operation_service
from protocol.branch import BranchChangeParams

EXAMPLES = ["workbench abort"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_force_argument(parser)


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        params = BranchChangeParams(thread_id=context.thread.id, force=args.force)
        return print_branch_change(args, await context.client.call(operation_service.abort_operation, params))
