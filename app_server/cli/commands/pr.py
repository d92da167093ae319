"""Show the branch's pull request and its checks, or draft or create one.

`create` shows the drafted description and asks before it pushes and opens the pull request through your `gh`.
Without `gh`, or on another host, it gives the host's page for opening one."""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
import webbrowser
from pathlib import Path

from app_server.cli.commands.push import push_with_confirmation
from app_server.cli.confirmation import read_answer
from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import escape_multiline_text, print_json, print_notice, print_result
from core.application.remotes import pull_request_service
from protocol.base import ThreadParams
from protocol.errors import WorkbenchError
from protocol.remote import (
    GitPushParams,
    PullRequestCreateParams,
    PullRequestDraftParams,
    PullRequestDraftResult,
)

EXAMPLES = [
    "workbench pr create",
    'workbench pr create --title "Retry failed uploads" --push --yes',
    "workbench pr",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "draft", "create"], default="show")
    parser.add_argument("--base", metavar="BRANCH", help="the branch to merge into")
    parser.add_argument("--title", help="replaces the drafted title")
    parser.add_argument("--body-file", metavar="FILE", type=Path, help="replaces the drafted description")
    parser.add_argument("--prompts", action="store_true", help="add the Turns' prompts to the description")
    parser.add_argument("--draft", action="store_true", help="create: mark it as not ready for review")
    parser.add_argument("--push", action="store_true", help="create: with --yes, push the branch first")
    parser.add_argument("-y", "--yes", action="store_true", help="create: do not show the draft and ask")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        if args.action == "show":
            return await _show_pull_request(context, args)
        params = PullRequestDraftParams(
            thread_id=context.thread.id, base=args.base, include_prompts=args.prompts
        )
        draft = await context.client.call(pull_request_service.draft_pull_request, params)
        draft.title = args.title or draft.title
        if args.body_file:
            draft.body = args.body_file.read_text("utf-8", "replace") + (
                draft.prompts if args.prompts else ""
            )
        if args.action == "create":
            return await _create_pull_request(context, args, draft)
    if args.json:
        print_json(draft)
    else:
        _print_draft(draft)
    return 0


async def _show_pull_request(context: CommandContext, args: argparse.Namespace) -> int:
    params = ThreadParams(thread_id=context.thread.id)
    result = await context.client.call(pull_request_service.read_pull_request, params)
    if args.json or not (pull_request := result.pull_request):
        message = (
            "This branch has no pull request. `workbench pr create` opens one."
            if result.is_available
            else "No pull request can be looked up: that needs a branch with a base on GitHub, and `gh` logged in."
        )
        return print_result(args, result, message)
    review = f", {pull_request.review.replace('_', ' ')}" if pull_request.review else ""
    counts = ", ".join(f"{count:,} {state}" for state, count in pull_request.check_counts.items() if count)
    commit = "" if pull_request.is_current else f" of {pull_request.head[:7]}, which is not your HEAD"
    lines = [
        f"#{pull_request.number} {pull_request.title} ({pull_request.state}{review})",
        pull_request.url,
        f"Checks{commit}: {counts or 'none'}",
        *(f"  {check.state:8}{check.name}  {check.url or ''}".rstrip() for check in pull_request.checks),
    ]
    print(escape_multiline_text("\n".join(lines)))
    return 0


async def _create_pull_request(
    context: CommandContext, args: argparse.Namespace, draft: PullRequestDraftResult
) -> int:
    if draft.has_uncommitted_changes:
        print_notice("Your uncommitted changes are not part of the pull request.")
    if not args.yes:
        _confirm_draft(draft, as_json=args.json)
    params = PullRequestCreateParams(
        thread_id=context.thread.id,
        base=args.base,
        title=draft.title,
        body=draft.body,
        draft=args.draft,
        expected_commit=draft.head,
    )
    if draft.needs_push and (args.push or not args.yes):
        push = GitPushParams(
            thread_id=context.thread.id, expected_branch=draft.branch, expected_commit=draft.head
        )
        await push_with_confirmation(context, push, as_json=args.json)
    result = await context.client.call(pull_request_service.create_pull_request, params)
    if not result.created and not args.json:
        if not result.includes_body:
            print(escape_multiline_text(draft.body))
            print_notice("The page cannot be given the description. Paste it from above.")
        print_notice("No pull request exists yet. Open it on this page:")
    print_result(args, result, result.url)
    if not result.created and not args.yes:
        await asyncio.to_thread(webbrowser.open, result.url)
    return 0


def _confirm_draft(draft: PullRequestDraftResult, *, as_json: bool) -> None:
    """Show `draft` and let the user edit it in place. Raise CANCELLED unless they accept it."""
    action = f"Push {draft.branch} and propose it" if draft.needs_push else f"Propose {draft.branch}"
    question = escape_multiline_text(f"{action} for {draft.base} of {draft.repository}? [y/N/e(dit)] ")
    while True:
        if sys.stdin.isatty() and not as_json:
            _print_draft(draft)
        answer = read_answer(question, as_json)
        if answer in ("y", "yes"):
            return
        if answer not in ("e", "edit"):
            raise WorkbenchError("CANCELLED", "Nothing was sent.")
        title, _, body = _edit_text(f"{draft.title}\n\n{draft.body}").strip().partition("\n")
        draft.title, draft.body = title.strip(), body.strip() + "\n"


def _print_draft(draft: PullRequestDraftResult) -> None:
    print(escape_multiline_text(f"{draft.title}\n\n{draft.body}"))


def _edit_text(text: str) -> str:
    """Return `text` after the user has edited it in `$VISUAL` or `$EDITOR`."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="workbench-") as directory:
        file = Path(directory, "PULL_REQUEST.md")
        file.write_text(text, "utf-8")
        subprocess.run(["/bin/sh", "-c", f'{editor} "$1"', editor, file], cwd=directory, check=False)
        return file.read_text("utf-8", "replace")
