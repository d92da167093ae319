"""Prints a diff as a patch for `git apply`."""

import argparse
import sys

from app_server.cli.context import CommandContext
from app_server.cli.output import escape_multiline_text, format_file_count, print_json, print_notice
from app_server.cli.path_arguments import get_file_paths, list_diff_files, warn_about_unreadable_paths
from core.application.diffs import patch_service
from protocol.errors import WorkbenchError
from protocol.git import GitDiffParams
from protocol.patch import GitPatchParams
from protocol.paths import from_wire


async def print_patch(context: CommandContext, args: argparse.Namespace, diff_params: GitDiffParams) -> int:
    """Print the diff that `diff_params` selects. Return exit status 1 if the patch lacks a changed file."""
    if args.stat or args.ignore_whitespace:
        raise WorkbenchError("INVALID_REQUEST", "`--patch` cannot be combined with `--stat` or `-w`.")
    params = GitPatchParams(**diff_params.model_dump(include=set(GitPatchParams.model_fields)))
    if diff_params.unviewed:
        params.paths = [
            path for file in await list_diff_files(context, diff_params) for path in get_file_paths(file)
        ]
    first_page, parts = None, []
    async for page in context.client.iter_pages(patch_service.get_patch, params):
        first_page = first_page or page
        if args.json:
            parts.append(page.patch)
        elif sys.stdout.isatty():
            sys.stdout.write(escape_multiline_text(page.patch))
        else:
            sys.stdout.buffer.write(from_wire(page.patch))
    assert first_page
    if args.json:
        print_json(first_page.model_copy(update={"patch": "".join(parts), "next_cursor": None}))
    for file in first_page.omitted:
        print_notice(f"The patch lacks {context.to_display_path(file.path)}: {file.reason}.")
    if remaining_count := first_page.omitted_count - len(first_page.omitted):
        print_notice(f"The patch also lacks {format_file_count(remaining_count)} not listed here.")
    warn_about_unreadable_paths(context, first_page.unreadable)
    return 1 if first_page.omitted or first_page.unreadable else 0
