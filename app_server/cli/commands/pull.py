"""Fetch the branch's upstream and integrate it, undoably, as your pull.rebase and pull.ff say."""

import argparse

from app_server.cli.branch_output import add_force_argument, print_branch_change
from app_server.cli.context import open_context
from app_server.cli.remote_progress import show_progress
from core.application.remotes import pull_service
from protocol.remote import GitPullParams

EXAMPLES = ["workbench pull", "workbench pull --rebase"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    for strategy in ("merge", "rebase"):
        group.add_argument(
            f"--{strategy}",
            dest="strategy",
            action="store_const",
            const=strategy,
            help=f"{strategy} if the branches have diverged",
        )
    add_force_argument(parser)


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        params = GitPullParams(thread_id=context.thread.id, strategy=args.strategy, force=args.force)
        with show_progress(context.client):
            result = await context.client.call(pull_service.pull_branch, params)
    return print_branch_change(args, result)
