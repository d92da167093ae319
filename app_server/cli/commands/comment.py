"""Comment on a line, or print the open comments as Markdown."""

import argparse
import re

from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import escape_multiline_text, print_json, print_result
from core.application.review import review_service
from protocol.errors import WorkbenchError
from protocol.review import CommentAddParams, CommentListParams, CommentUpdateParams, ReviewExportParams

EXAMPLES = [
    'workbench comment src/app.py:42 "This swallows the error."',
    "workbench comment > review.md",
    "workbench comment --resolve cmt_3f9c0a7d51e24b86a0c4d2e1",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("location", nargs="?", metavar="FILE:LINE")
    parser.add_argument("text", nargs="?", metavar="TEXT")
    parser.add_argument("--resolve", metavar="ID", help="close a comment; --json lists the ids")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        if args.resolve:
            update_params = CommentUpdateParams(
                thread_id=context.thread.id, comment_id=args.resolve, resolved=True
            )
            return print_result(
                args, await context.client.call(review_service.update_comment, update_params), "Resolved."
            )
        if not args.location:
            return await _print_comments(context, args.json)
        location_match = re.fullmatch(r"(.+):(\d+)", args.location, re.DOTALL)
        if not location_match or not args.text:
            raise WorkbenchError(
                "INVALID_REQUEST", 'A comment requires FILE:LINE and TEXT, as in: src/app.py:42 "Why?"'
            )
        params = CommentAddParams(
            thread_id=context.thread.id,
            path=context.to_workspace_path(location_match[1]),
            line=int(location_match[2]),
            body=args.text,
        )
        result = await context.client.call(review_service.add_comment, params)
    return print_result(args, result, f"Added {result.comment.id} on: {result.comment.line_text.strip()}")


async def _print_comments(context: CommandContext, as_json: bool) -> int:
    if as_json:
        pages = context.client.iter_pages(
            review_service.list_comments, CommentListParams(thread_id=context.thread.id)
        )
        print_json({"comments": [comment async for page in pages for comment in page.comments]})
    else:
        async for page in context.client.iter_pages(
            review_service.export_comments, ReviewExportParams(thread_id=context.thread.id)
        ):
            print(escape_multiline_text(page.markdown))
    return 0
