"""List the changed files.

The two letters are git's: the state in the index, then in the working tree."""

import argparse

from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import Colorizer, print_json, print_notice
from app_server.cli.path_arguments import (
    expand_with_parents,
    get_file_paths,
    reject_nested_repository_path,
    warn_about_ignored_paths,
    warn_about_unreadable_paths,
)
from core.application.git import status_service
from protocol.git import GitStatus, GitStatusEntry, GitStatusParams, GitStatusResult

EXAMPLES = ["workbench status", "workbench status src --json"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or directories")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        paths = [context.to_workspace_path(path) for path in args.paths] or None
        params = GitStatusParams(thread_id=context.thread.id, paths=paths, limit=100_000)
        status, *other_pages = [
            page.status async for page in context.client.iter_pages(status_service.get_status, params)
        ]
        status.entries += [entry for page in other_pages for entry in page.entries]
        warn_about_unreadable_paths(context, status.unreadable)
        if paths:
            await _report_unlisted_paths(context, paths, status)
    if args.json:
        print_json(GitStatusResult(status=status, next_cursor=None))
        return 0
    colorize = Colorizer()
    trust_label = (
        "" if context.project.trust_state == "trusted" else colorize(" (untrusted: read-only)", "dim")
    )
    print(colorize(_format_branch(status), "bold") + trust_label)
    print("\n".join(_format_entry(entry, context, colorize) for entry in status.entries) or "No changes.")
    return 0


async def _report_unlisted_paths(context: CommandContext, paths: list[str], status: GitStatus) -> None:
    """Report each of `paths` without a status entry that is missing, ignored or in a nested repository."""
    listed_paths = expand_with_parents(name for entry in status.entries for name in get_file_paths(entry))
    unlisted_paths = [path for path in paths if path not in listed_paths]
    for path in unlisted_paths:
        reject_nested_repository_path(context, path)
        if not context.path_exists(path):
            print_notice(f"there is no path {context.to_display_path(path)}.")
    await warn_about_ignored_paths(context, unlisted_paths)


def _format_branch(status: GitStatus) -> str:
    counts = [
        f"{count} {relation}"
        for count, relation in ((status.ahead, "ahead of"), (status.behind, "behind"))
        if count
    ]
    tracking = f", {' and '.join(counts)} {status.upstream}" if counts else ""
    operation_suffix = (
        f", in the middle of a {status.operation}, which `workbench continue` or `abort` ends"
        if status.operation
        else ""
    )
    return f"On {status.branch or 'a detached HEAD'}{tracking}{operation_suffix}"


def _format_entry(entry: GitStatusEntry, context: CommandContext, colorize: Colorizer) -> str:
    index_status = colorize(
        entry.index_status, "red" if entry.kind in ("untracked", "conflicted") else "green"
    )
    rename_prefix = f"{context.to_display_path(entry.original_path)} -> " if entry.original_path else ""
    annotation = entry.nested or (entry.skipped_filter and f"filter {entry.skipped_filter} not run")
    path = colorize(rename_prefix + context.to_display_path(entry.path))
    return f"{index_status}{colorize(entry.worktree_status, 'red')} {path}" + colorize(
        f" ({annotation})" if annotation else "", "dim"
    )
