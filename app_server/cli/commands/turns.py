"""List the Turns that ran in this workspace, the newest first."""

import argparse

from app_server.cli.context import open_context
from app_server.cli.output import Colorizer, format_file_count, format_local_time, print_json
from app_server.cli.turn_summary import (
    format_effect,
    format_turn_title,
    get_turn_changes,
    list_workspace_turns,
)
from protocol.turn import TurnChangesResult

EXAMPLES = ["workbench turns", "workbench turns -n 100"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--limit", type=_parse_limit, default=20, metavar="COUNT", help="default: 20")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        turns = await list_workspace_turns(context, args.limit)
        if args.json:
            print_json({"turns": turns})
            return 0
        colorize = Colorizer()
        for turn in turns:
            changes = await get_turn_changes(context, turn)
            start_time = format_local_time(turn.started_at or "")
            file_count_text = format_file_count(changes.file_count) if changes.checkpoint else "-"
            status = colorize(
                turn.status.replace("_approval", "").ljust(11), "red" if turn.status == "failed" else None
            )
            agent = colorize(f"{turn.agent}: " if turn.agent else "", "dim")
            title = colorize(format_turn_title(turn)) + colorize(_format_revert_state(changes), "cyan")
            label = f"{turn.id} {turn.number or '-':>3}"
            print(f"{colorize(label, 'yellow')}  {start_time}  {status} {file_count_text:>9}  {agent}{title}")
            for effect in changes.effects:
                print(colorize(f"     {format_effect(turn, effect)}", "dim"))
            for overlap in changes.overlaps:
                print(colorize(f"     {overlap.summary}", "dim"))
        if not turns:
            print("No Turns yet. Run an agent as one: workbench run -- COMMAND")
    return 0


def _format_revert_state(changes: TurnChangesResult) -> str:
    if changes.revert_state == "partly_reverted":
        if changes.reverted_count == changes.file_count:
            return "  (reverted, except its staging)"
        if not changes.reverted_count:
            return "  (partly reverted)"
        return f"  ({changes.reverted_count:,} of {changes.file_count:,} reverted)"
    return "  (reverted)" if changes.revert_state == "reverted" else ""


def _parse_limit(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 500):
        raise argparse.ArgumentTypeError(f"expected a number from 1 to 500, got {text!a}")
    return int(text)
