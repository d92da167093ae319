"""Search the text of the files in a directory, tracked or untracked, except ignored ones.

The exit status is 1 if nothing matches."""

import argparse
import functools
import os
import sys

from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import Colorizer, print_json, print_notice
from core.application.files import grep_service
from protocol.navigation import FileGrepParams, FileGrepResult, FileGrepSkippedParams, LineMatch
from protocol.paths import to_wire

_MAX_NAMED_FILES = 10

EXAMPLES = [
    "workbench grep TODO",
    "workbench grep -E 'def \\w+_test' src -g '*.py' -g '!vendor'",
    "workbench grep -- --force",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", help="plain text, unless --regex")
    parser.add_argument(
        "path",
        nargs="?",
        default=".",
        metavar="PATH",
        help="a directory or file; default: the current directory",
    )
    parser.add_argument("-E", "--regex", action="store_true", help="the query is a regular expression")
    parser.add_argument("-s", "--case-sensitive", action="store_true", help="match case")
    parser.add_argument("-i", dest="case_sensitive", action="store_false", help="ignore case (the default)")
    parser.add_argument(
        "-g", "--glob", action="append", help="only files that match; a leading `!` excludes them"
    )


async def run_command(args: argparse.Namespace) -> int:
    colorize, matches, has_matches = Colorizer(), [], False
    async with open_context(args) as context:
        params = FileGrepParams(
            thread_id=context.thread.id,
            query=to_wire(os.fsencode(args.query)),
            regex=args.regex,
            case_sensitive=args.case_sensitive,
            path=context.to_workspace_path(args.path),
            glob=args.glob,
            limit=10_000,
        )
        format_path = functools.cache(lambda path: colorize(context.to_display_path(path), "cyan"))
        async for page in context.client.iter_pages(grep_service.grep_workspace, params):
            has_matches |= bool(page.matches)
            if args.json:
                matches += page.matches
            else:
                sys.stdout.writelines(
                    f"{format_path(match['path'])}:{match['line']}:{_format_match(match, colorize)}\n"
                    for match in page.matches
                )
        if not has_matches:
            await _report_skipped_files(context, params)
    if args.json:
        print_json(FileGrepResult(matches=matches, next_cursor=None))
    return 0 if has_matches else 1


async def _report_skipped_files(context: CommandContext, params: FileGrepParams) -> None:
    skipped = await context.client.call(
        grep_service.list_skipped_files,
        FileGrepSkippedParams(
            thread_id=params.thread_id,
            path=params.path,
            glob=params.glob,
            non_ascii=not params.query.isascii(),
        ),
    )
    names = [
        f"{context.to_display_path(file.path)} ({file.reason})" for file in skipped.files[:_MAX_NAMED_FILES]
    ]
    if names:
        omitted_count = skipped.file_count - len(names)
        print_notice(
            f"Not searched: {', '.join(names)}{f' and {omitted_count:,} more' if omitted_count else ''}."
        )


def _format_match(match: LineMatch, colorize: Colorizer) -> str:
    text, formatted, offset = match["text"], "…" * match["cutBefore"], 0
    for start, end in match["ranges"]:
        formatted += colorize(text[offset:start]) + colorize(text[start:end], "red")
        offset = end
    return formatted + colorize(text[offset:]) + "…" * match["cutAfter"]
