"""Take a checkpoint of the workspace now."""

import argparse

from app_server.cli.context import open_context
from app_server.cli.output import print_result
from core.application.turns import checkpoint_service

EXAMPLES = ["workbench checkpoint", "workbench checkpoint -m 'before the migration'"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-m", "--message", dest="label", metavar="LABEL", help="a label for it")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        method = checkpoint_service.create_checkpoint
        result = await context.client.call(
            method, method.parse_params({"threadId": context.thread.id, "label": args.label or None})
        )
    return print_result(
        args, result, f"Took a checkpoint. To return to it: workbench restore {result.checkpoint.id}"
    )
