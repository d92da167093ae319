"""Show what has changed, untracked files included."""

import argparse

from app_server.cli.context import CommandContext, open_context
from app_server.cli.diff_folds import read_folds
from app_server.cli.diff_writer import DiffWriter, print_diff_json
from app_server.cli.output import Colorizer, open_pager
from app_server.cli.patch_output import print_patch
from app_server.cli.path_arguments import (
    expand_with_parents,
    find_nested_repository,
    get_file_paths,
    list_diff_files,
    validate_unmatched_path,
    warn_about_ignored_paths,
    warn_about_unreadable_paths,
)
from app_server.cli.turn_summary import resolve_turn
from core.application.diffs import diff_service
from protocol.errors import WorkbenchError
from protocol.git import GitDiffParams
from protocol.limits import MAX_DIFF_FILES

EXAMPLES = ["workbench diff", "workbench diff --staged src/", "workbench diff --base main --stat"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or directories")
    scope_options = parser.add_mutually_exclusive_group()
    scope_options.add_argument(
        "--scope", choices=["all", "staged", "working"], default="all", help="default: all"
    )
    scope_options.add_argument(
        "--staged",
        "--cached",
        dest="scope",
        action="store_const",
        const="staged",
        help="HEAD against the index",
    )
    scope_options.add_argument(
        "--working",
        dest="scope",
        action="store_const",
        const="working",
        help="the index against the working tree",
    )
    parser.add_argument(
        "--base",
        metavar="REF",
        help="commits since the merge base with REF too; a worktree's base by default",
    )
    parser.add_argument("--commit", metavar="REF", help="one commit's changes")
    parser.add_argument(
        "--turn",
        metavar="TURN",
        help="one Turn's changes, by number or id prefix; `workbench turns` lists them",
    )
    parser.add_argument(
        "--checkpoint",
        metavar="ID",
        help="the changes since a checkpoint; `workbench checkpoints` lists them",
    )
    parser.add_argument("-w", "--ignore-whitespace", action="store_true", help="ignore whitespace changes")
    parser.add_argument("--unviewed", action="store_true", help="omit files marked as viewed")
    parser.add_argument(
        "--since-viewed", action="store_true", help="only the lines that changed after `workbench viewed`"
    )
    parser.add_argument(
        "--fold", action="store_true", help="fold moved code, generated files and repeated edits"
    )
    parser.add_argument("--stat", action="store_true", help="show only each file's line counts")
    parser.add_argument("--patch", action="store_true", help="print a patch for `git apply`")
    parser.add_argument(
        "--color", choices=["auto", "always", "never"], default="auto", help="default: on a terminal"
    )
    parser.add_argument("--no-pager", action="store_true", help="do not use a pager")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        turn = await resolve_turn(context, args.turn) if args.turn else None
        params = GitDiffParams(
            thread_id=turn.thread_id if turn else context.thread.id,
            scope=args.scope,
            base=args.base,
            since_base=True,
            commit=args.commit,
            turn_id=turn.id if turn else None,
            checkpoint_id=args.checkpoint,
            ignore_whitespace=args.ignore_whitespace,
            unviewed=args.unviewed or args.since_viewed,
            since_viewed=args.since_viewed,
            paths=[context.to_workspace_path(path) for path in args.paths] or None,
            limit=MAX_DIFF_FILES,
        )
        await _validate_paths(context, params)
        if (args.patch and (args.fold or args.since_viewed)) or (args.json and args.fold):
            raise WorkbenchError(
                "INVALID_REQUEST",
                "`--patch` cannot be combined with `--fold` or `--since-viewed`, nor `--json` with `--fold`.",
            )
        if args.patch:
            return await print_patch(context, args, params)
        pages = context.client.iter_pages(diff_service.get_diff, params)
        if args.json:
            await print_diff_json(pages)
            return 0
        unreadable_paths: list[str] = []
        folds = await read_folds(context, params) if args.fold else None
        with open_pager(not args.no_pager) as output:
            writer = DiffWriter(
                output,
                Colorizer(args.color),
                context.to_display_path,
                folds=folds,
                stat_only=args.stat,
                show_hunk_numbers=not args.base,
            )
            async for page in pages:
                writer.write_files(page.files)
                unreadable_paths += page.unreadable
            writer.write_summary()
        warn_about_unreadable_paths(context, unreadable_paths)
        if params.paths and not writer.file_count:
            await warn_about_ignored_paths(context, params.paths)
    return 0


async def _validate_paths(context: CommandContext, params: GitDiffParams) -> None:
    """Raise if one of `params.paths` is absent from the diff and is missing or in a nested repository."""
    if unverified_paths := [
        path
        for path in params.paths or ()
        if not context.path_exists(path) or find_nested_repository(context, path)
    ]:
        probe_params = params.model_copy(update={"paths": unverified_paths, "unviewed": False})
        matched_paths = expand_with_parents(
            name for file in await list_diff_files(context, probe_params) for name in get_file_paths(file)
        )
        for path in unverified_paths:
            if path not in matched_paths:
                validate_unmatched_path(context, path, "--base or --commit")
