"""Fetch from the branch's remote, with your git credentials."""

import argparse

from app_server.cli.context import open_context
from app_server.cli.output import escape_control_characters, print_result
from app_server.cli.remote_progress import show_progress
from core.application.remotes import fetch_service
from protocol.remote import GitFetchParams

EXAMPLES = ["workbench fetch", "workbench fetch upstream"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "remote", nargs="?", metavar="REMOTE", help="by default, those of the branch and its base"
    )


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        with show_progress(context.client):
            params = GitFetchParams(thread_id=context.thread.id, remote=args.remote)
            result = await context.client.call(fetch_service.fetch_remotes, params)
    for change in [] if args.json else result.changes:
        old, new = change.old_commit, change.new_commit
        state = f"{old[:7]} -> {new[:7]}" if old and new else "new" if new else "deleted"
        print(escape_control_characters(f"{change.name}: {state}"))
    count = result.change_count
    summary = f"{count:,} branch{'' if count == 1 else 'es'} changed" if count else "no branch changed"
    return print_result(args, result, f"Fetched {', '.join(result.remotes)}: {summary}.")
