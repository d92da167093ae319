"""Undo a change that Workbench made.

Without an id it undoes the latest change that is not yet undone, so repeating it steps back through history.
An undo has an id of its own, and undoing that redoes the change."""

import argparse

from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import Colorizer, format_local_time, print_json, print_undoable_result
from core.application.undo import undo_service
from protocol.undo import UndoApplyParams, UndoListParams, UndoListResult

EXAMPLES = [
    "workbench undo",
    "workbench undo --list",
    "workbench undo undo_3f9c0a7d51e24b86a0c4d2e1 --overwrite",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="from --list")
    parser.add_argument("--list", action="store_true", help="show the history, the newest first")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace later edits instead of merging; they are backed up"
    )
    parser.add_argument("--force", action="store_true", help="also replace files too large to back up")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        if args.list:
            await _print_history(context, args.json)
            return 0
        params = UndoApplyParams(
            thread_id=context.thread.id, undo_id=args.id, overwrite=args.overwrite, force=args.force
        )
        result = await context.client.call(undo_service.apply_undo, params)
    merge_suffix = f", keeping your later edits to {', '.join(result.merged)}" if result.merged else ""
    return print_undoable_result(args, result, f"Reversed: {result.summary}{merge_suffix}")


async def _print_history(context: CommandContext, as_json: bool) -> None:
    pages = context.client.iter_pages(
        undo_service.list_entries, UndoListParams(thread_id=context.thread.id, limit=500)
    )
    entries = [entry async for page in pages for entry in page.entries]
    if as_json:
        print_json(UndoListResult(entries=entries, next_cursor=None))
        return
    colorize = Colorizer()
    for entry in entries:
        created_time = format_local_time(entry.created_at)
        prefix = f"{entry.operation.capitalize()}: " if entry.undoes else ""
        suffix = " (undone)" if entry.undone_by else " (not all was kept)" if entry.not_kept else ""
        summary = colorize(prefix + entry.summary) + colorize(suffix, "dim")
        print(f"{colorize(entry.id, 'yellow')}  {created_time}  {summary}")
    if not entries:
        print("Nothing to undo.")
