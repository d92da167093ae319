"""Commit what is staged, with your hooks, identity and signing."""

import argparse

from app_server.cli.confirmation import confirm_action
from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import escape_multiline_text, print_notice, print_result
from core.application.git import commit_service
from protocol.commit import GitCommitParams, GitCommitResult, HookChangesResult
from protocol.errors import WorkbenchError

EXAMPLES = ['workbench commit -m "Retry failed uploads"', "workbench commit --amend"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--message",
        action="append",
        help="the commit message; repeat for more paragraphs",
    )
    parser.add_argument(
        "--amend", action="store_true", help="replace the last commit; without -m, keep its message"
    )
    parser.add_argument("--allow-secrets", action="store_true", help="commit a new secret without asking")


def print_hook_changes(result: HookChangesResult) -> None:
    if result.hook_undo_id:
        print_notice(
            f"The hooks changed {', '.join(result.hook_paths)}. To reverse that: workbench undo {result.hook_undo_id}"
        )


async def _commit_with_confirmation(
    context: CommandContext, params: GitCommitParams, as_json: bool
) -> GitCommitResult | None:
    """Commit, after a confirmation if that adds a secret. Return None if the user declines."""
    while True:
        try:
            return await context.client.call(commit_service.create_commit, params)
        except WorkbenchError as error:
            if not error.details or error.details.get("reason") != "commit_adds_secret":
                raise
            details = error.details
        for finding in details["findings"]:
            print_notice(f"{finding['path']}:{finding['line']}: {finding['message']}")
        if omitted_count := details["findingCount"] - len(details["findings"]):
            print_notice(f"{omitted_count:,} more are not listed.")
        question = "A committed secret stays in the history. Commit anyway? y or n: "
        if not confirm_action(question, as_json, "--allow-secrets"):
            return None
        params = params.model_copy(update={"accepted_secrets": details["digest"]})


async def run_command(args: argparse.Namespace) -> int:
    if not (args.message or args.amend):
        raise WorkbenchError("INVALID_REQUEST", "Give the commit message with -m, or pass --amend.")
    message = args.message and "\n\n".join(args.message)
    async with open_context(args) as context:
        params = GitCommitParams(
            thread_id=context.thread.id,
            message=message,
            amend=args.amend,
            check_secrets=not args.allow_secrets,
        )
        result = await _commit_with_confirmation(context, params, args.json)
    if not result:
        print_notice("Nothing was committed.")
        return 1
    if result.output and not args.json:
        print(escape_multiline_text(result.output))
    print_hook_changes(result)
    verb = "Amended" if args.amend else "Committed"
    return print_result(args, result, f"{verb} {result.commit.id[:7]} {result.commit.subject}")
