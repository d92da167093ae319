"""Push the current branch, and nothing else, to the remote branch of the same name.

It asks before it replaces commits on the remote, or sends a commit that contains a secret."""

import argparse
import sys

from app_server.cli.confirmation import confirm_action
from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import escape_multiline_text, print_notice, print_result
from app_server.cli.remote_progress import show_progress
from core.application.git import status_service
from core.application.remotes import push_service
from protocol.errors import WorkbenchError
from protocol.git import GitStatusParams
from protocol.remote import GitPushParams, GitPushResult

EXAMPLES = ["workbench push", "workbench push fork"]
_QUESTIONS = {"push_rewritten": "Remove them from the remote?", "push_has_secrets": "Push anyway?"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("remote", nargs="?", metavar="REMOTE", help="by default, the branch's push remote")
    parser.add_argument(
        "--overwrite",
        metavar="COMMIT",
        help="replace the remote branch, only if it is at this full commit id",
    )
    parser.add_argument("--allow-secrets", action="store_true", help="push commits that contain a secret")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        params = GitPushParams(
            thread_id=context.thread.id,
            remote=args.remote,
            overwrite=args.overwrite,
            allow_secrets=args.allow_secrets,
        )
        result = await push_with_confirmation(context, params, as_json=args.json)
        status_params = GitStatusParams(thread_id=context.thread.id, limit=1)
        if (await context.client.call(status_service.get_status, status_params)).status.entries:
            print_notice("Your uncommitted changes were not pushed.")
    if result.output and not args.json:
        print(escape_multiline_text(result.output))
    return print_result(args, result, format_push_result(result))


def format_push_result(result: GitPushResult) -> str:
    target = f"{result.remote}/{result.branch}"
    if result.outcome == "up_to_date":
        return f"{target} is already at {result.commit[:7]}."
    return f"Pushed {result.commit[:7]} to {target}."


async def push_with_confirmation(
    context: CommandContext, params: GitPushParams, *, as_json: bool
) -> GitPushResult:
    """Push, and on a terminal, ask about each refusal that the user may override."""
    while True:
        try:
            with show_progress(context.client):
                return await context.client.call(push_service.push_branch, params)
        except WorkbenchError as error:
            details = error.details or {}
            if details.get("reason") not in _QUESTIONS or as_json or not sys.stdin.isatty():
                raise
            # The message's last line names the option that the question replaces.
            print(escape_multiline_text(error.message.rpartition("\n")[0]))
            if not confirm_action(f"{_QUESTIONS[details['reason']]} [y/N] ", as_json):
                raise WorkbenchError("CANCELLED", "Nothing was pushed.") from None
            consent = (
                {"overwrite": details["remoteCommit"]}
                if "remoteCommit" in details
                else {"allow_secrets": True}
            )
            params = params.model_copy(update={"expected_commit": details["head"], **consent})
