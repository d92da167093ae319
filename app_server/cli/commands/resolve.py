"""Resolve a file's merge conflicts by taking one side's lines, and stage it.

Edits that merged cleanly are kept. In a rebase, `ours` is the branch being rebased onto."""

import argparse

from app_server.cli.context import open_context
from app_server.cli.output import print_undoable_result
from app_server.cli.selection import resolve_changed_files
from core.application.git import conflict_service
from protocol.conflict import GitResolveParams

EXAMPLES = ["workbench resolve app.py ours", "workbench resolve package-lock.json theirs --whole-file"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE")
    parser.add_argument("side", choices=["ours", "theirs", "both"])
    parser.add_argument(
        "--whole-file",
        action="store_true",
        help="take that side's whole file, dropping the cleanly merged edits",
    )


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        file = (await resolve_changed_files(context, [args.path], "all"))[0]
        params = GitResolveParams(
            thread_id=context.thread.id,
            path=context.to_workspace_path(args.path),
            expected_revision=file.revision,
            side=args.side,
            whole_file=args.whole_file,
        )
        result = await context.client.call(conflict_service.resolve_conflict, params)
    note = "" if result.resolved else ", which is not staged because it still has conflict markers"
    return print_undoable_result(args, result, f"Took {args.side} for {args.path}{note}")
