"""Restore the branches, tags and stashes that a Turn deleted or reset.

The commits come from the Turn's checkpoint if git has pruned them. No file changes: `workbench revert` reverts those.
`workbench undo` reverses it."""

import argparse

from app_server.cli.context import open_context
from app_server.cli.output import Colorizer, format_undo_hint, print_json
from app_server.cli.turn_summary import format_turn_heading, resolve_turn_argument
from core.application.turns import refs_service
from protocol.revert import TurnRefsRestoreParams

EXAMPLES = ["workbench recover --dry-run", "workbench recover 3", "workbench recover 3 main v1.0 stash"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "turn",
        nargs="?",
        metavar="TURN",
        help="a number or id prefix; default: the latest with a ref to restore",
    )
    parser.add_argument("refs", nargs="*", metavar="REF", help="only these branches or tags, or `stash`")
    parser.add_argument("-n", "--dry-run", action="store_true", help="only show what it would do")
    parser.add_argument(
        "--overwrite", action="store_true", help="also set a ref that has changed since the Turn"
    )
    parser.add_argument(
        "--force", action="store_true", help="proceed even if staged content is too large to back up"
    )


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        turn, other_arguments = await resolve_turn_argument(context, args.turn, "restore_refs")
        params = TurnRefsRestoreParams(
            thread_id=turn.thread_id,
            turn_id=turn.id,
            refs=[*other_arguments, *args.refs] or None,
            dry_run=args.dry_run,
            force=args.force,
            overwrite=args.overwrite,
        )
        result = await context.client.call(refs_service.restore_refs, params)
    if args.json:
        print_json(result)
        return 0
    colorize = Colorizer()
    print(format_turn_heading(turn))
    for ref in result.refs:
        action = (
            "already restored" if ref.outcome != "restored" else "restore" if args.dry_run else "restored"
        )
        print(colorize(f"  {action} {ref.summary}"))
    if result.undo_id:
        print(f"No file was changed. {format_undo_hint(result.undo_id)}")
    elif not result.ref_count:
        print("Nothing is left to restore.")
    return 0
