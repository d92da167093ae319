"""List this workspace's checkpoints, the newest first."""

import argparse

from app_server.cli.checkpoint_format import format_checkpoint
from app_server.cli.context import open_context
from app_server.cli.output import Colorizer, print_json
from core.application.turns import checkpoint_service
from protocol.checkpoint import Checkpoint, CheckpointListParams

EXAMPLES = ["workbench checkpoints", "workbench checkpoints -n 100"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--limit", type=int, default=20, metavar="COUNT", help="default: 20")


async def run_command(args: argparse.Namespace) -> int:
    if args.limit < 1:
        args.usage_error(f"--limit must be at least 1, not {args.limit}")
    checkpoints: list[Checkpoint] = []
    async with open_context(args) as context:
        params = CheckpointListParams(thread_id=context.thread.id)
        async for page in context.client.iter_pages(checkpoint_service.list_checkpoints, params):
            checkpoints += page.checkpoints[: args.limit - len(checkpoints)]
            if len(checkpoints) == args.limit:
                break
    if args.json:
        print_json({"checkpoints": checkpoints})
        return 0
    colorize = Colorizer()
    for checkpoint in checkpoints:
        print(format_checkpoint(checkpoint, colorize))
    if not checkpoints:
        print("No checkpoints yet. Take one: workbench checkpoint")
    return 0
