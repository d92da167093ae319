"""The options and output that the commands which move HEAD share."""

import argparse

from app_server.cli.output import escape_multiline_text, format_undo_hint, print_notice, print_result
from protocol.branch import BranchChangeResult

_AUTOSTASH_NOTICES = {
    "pending": "Your uncommitted changes are set aside, and return after `continue` or `abort`.",
    "stored": "Your uncommitted changes could not be applied again. `git stash pop` brings them back.",
}


def add_force_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="proceed even if a file is too large to back up")


def print_branch_change(args: argparse.Namespace, result: BranchChangeResult) -> int:
    """Print `result` with the next step. Return 1 if the user has more to do, as git does, and otherwise 0."""
    if result.output and result.outcome == "done" and not result.autostash and not args.json:
        print(escape_multiline_text(result.output))
    print_result(args, result, f"{result.summary} {format_undo_hint(result.undo_id)}".rstrip())
    if result.conflicts:
        print_notice("Resolve each file with `workbench resolve`, or edit it and run `workbench stage`.")
    if result.operation:
        print_notice("Finish with `workbench continue`, or go back with `workbench abort`.")
    if result.autostash:
        print_notice(_AUTOSTASH_NOTICES[result.autostash])
    return int(result.outcome == "stopped")
