"""Set the files and the index to their state at a checkpoint.

It first lists the files and asks for confirmation. `workbench undo` reverses a restore."""

import argparse
import contextlib
import re
from datetime import datetime, time, timedelta

from app_server.cli.checkpoint_format import format_checkpoint
from app_server.cli.confirmation import confirm_action
from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import (
    Colorizer,
    escape_control_characters,
    format_file_count,
    format_undo_hint,
    print_result,
)
from core.application.turns import checkpoint_service, refs_service, restore_service
from protocol.checkpoint import (
    CheckpointListParams,
    CheckpointRefsRestoreParams,
    CheckpointRestoreParams,
    CheckpointRestoreResult,
)
from protocol.errors import WorkbenchError

EXAMPLES = [
    "workbench restore checkpoint_3f9c0a7d",
    "workbench restore --at 10m --dry-run",
    "workbench restore --at 14:05 .env src/ --yes",
    "workbench restore --at 1h --refs",
]
_AGE = re.compile(r"(\d+) ?(s|sec|second|m|min|minute|h|hour|d|day)s?( ago)?")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_VERB_BY_ACTION = {"created": "recreate", "overwritten": "overwrite", "deleted": "delete"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoint", nargs="?", metavar="ID", help="from `workbench checkpoints`; a prefix will do"
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or directories")
    parser.add_argument(
        "--at",
        type=parse_time,
        metavar="TIME",
        help="instead of ID, the last checkpoint up to TIME: 14:05, 2027-01-31T14:05, or an age such as 10m",
    )
    parser.add_argument(
        "--refs",
        action="store_true",
        help="instead of files, the branches, tags and stashes that were deleted or lost commits; PATH names a ref",
    )
    parser.add_argument("-n", "--dry-run", action="store_true", help="only show what it would do")
    parser.add_argument("-y", "--yes", action="store_true", help="skip the confirmation")
    parser.add_argument(
        "--force", action="store_true", help="proceed even if the files are too large to back up"
    )


async def run_command(args: argparse.Namespace) -> int:
    if not (args.at or args.checkpoint):
        args.usage_error(
            "give a checkpoint's ID, or --at TIME; to drop a file's uncommitted changes, use `workbench discard`"
        )
    path_arguments = [args.checkpoint, *args.paths] if args.at and args.checkpoint else args.paths
    async with open_context(args) as context:
        checkpoint_id = await _find_checkpoint_at(context, args.at) if args.at else args.checkpoint
        if args.refs:
            return await _restore_refs(context, args, checkpoint_id, path_arguments)
        params = CheckpointRestoreParams(
            thread_id=context.thread.id,
            checkpoint_id=checkpoint_id,
            paths=[context.to_workspace_path(path) for path in path_arguments] or None,
            dry_run=True,
            force=args.force,
        )
        result = await context.client.call(restore_service.restore_checkpoint, params)
        if not args.json:
            _print_preview(context, result)
        if not (result.path_count or result.index_path_count):
            return print_result(args, result, "Nothing to restore.")
        if not _confirm_restore(args):
            return print_result(args, result, "Nothing was restored.")
        params.dry_run, params.expected_revision = False, result.revision
        result = await context.client.call(restore_service.restore_checkpoint, params)
    staging = (
        f" and the staging of {format_file_count(result.index_path_count)}" if result.index_path_count else ""
    )
    summary = f"Restored {format_file_count(result.path_count)}{staging}"
    return print_result(args, result, f"{summary}. {format_undo_hint(result.undo_id)}")


async def _restore_refs(
    context: CommandContext, args: argparse.Namespace, checkpoint_id: str, names: list[str]
) -> int:
    params = CheckpointRefsRestoreParams(
        thread_id=context.thread.id,
        checkpoint_id=checkpoint_id,
        refs=names or None,
        dry_run=True,
        force=args.force,
    )
    result = await context.client.call(refs_service.restore_checkpoint_refs, params)
    if not (pending := [entry for entry in result.refs if entry.outcome == "restored"]):
        return print_result(args, result, "No ref was deleted or lost commits since this checkpoint.")
    for entry in () if args.json else pending:
        print(f"  restore {escape_control_characters(entry.summary)}")
    if not _confirm_restore(args):
        return print_result(args, result, "Nothing was restored.")
    params.dry_run, params.refs = False, [entry.ref for entry in pending]
    result = await context.client.call(refs_service.restore_checkpoint_refs, params)
    summary = f"Restored {result.ref_count:,} ref{'' if result.ref_count == 1 else 's'}"
    return print_result(args, result, f"{summary}. {format_undo_hint(result.undo_id)}")


def _confirm_restore(args: argparse.Namespace) -> bool:
    return not args.dry_run and (args.yes or confirm_action("Restore? y or n: ", args.json))


def parse_time(text: str) -> datetime:
    """Parse an age, a time of day (its latest occurrence) or an ISO 8601 time, which is local without an offset."""
    now = datetime.now()
    with contextlib.suppress(ValueError, OverflowError):
        if match := _AGE.fullmatch(text):
            return now.astimezone() - timedelta(seconds=int(match[1]) * _UNIT_SECONDS[match[2][0]])
        if re.match(r"\d\d?:\d", text):
            moment = datetime.combine(
                now, time.fromisoformat(text if text[2] == ":" else f"0{text}")
            ).astimezone()
            moment = moment if moment <= now.astimezone() else moment - timedelta(days=1)
        else:
            moment = datetime.fromisoformat(text).astimezone()
        # The list shows whole seconds, and a time copied from it must select that checkpoint.
        return moment if moment.microsecond else moment.replace(microsecond=999_999)
    raise argparse.ArgumentTypeError(f"expected a time such as 14:05, 2027-01-31T14:05 or 10m, got {text!a}")


async def _find_checkpoint_at(context: CommandContext, moment: datetime) -> str:
    params = CheckpointListParams(thread_id=context.thread.id, until=moment.isoformat(), limit=1)
    for checkpoint in (await context.client.call(checkpoint_service.list_checkpoints, params)).checkpoints:
        return checkpoint.id
    raise WorkbenchError(
        "INVALID_REQUEST",
        f"There is no checkpoint from {moment:%Y-%m-%d %H:%M:%S} or earlier. `workbench checkpoints` lists them.",
    )


def _print_preview(context: CommandContext, result: CheckpointRestoreResult) -> None:
    colorize = Colorizer()
    print(format_checkpoint(result.checkpoint, colorize))
    for file in result.files:
        suffix = colorize("  (ignored)" if file.ignored else "", "dim")
        print(f"  {_VERB_BY_ACTION[file.action]:<9} {colorize(context.to_display_path(file.path))}{suffix}")
    for path in result.index_paths:
        print(f"  {'index':<9} {colorize(context.to_display_path(path))}")
    if (
        omitted_count := result.path_count
        + result.index_path_count
        - len(result.files)
        - len(result.index_paths)
    ):
        print(f"  and {omitted_count:,} more")
    for notice in result.notices:
        print(colorize(notice.summary, "yellow"))
