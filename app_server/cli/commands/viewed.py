"""Mark changes as viewed, until they change again.

`workbench diff --since-viewed` then shows only the rest."""

import argparse
import itertools

from app_server.cli.context import open_context
from app_server.cli.diff_folds import read_folds
from app_server.cli.output import print_result
from app_server.cli.selection import resolve_changed_files
from core.application.diffs import mark_service
from protocol.git import DiffSourceParams
from protocol.limits import MAX_REQUEST_PATHS
from protocol.review import ReviewMarkParams, ViewedFile

EXAMPLES = ["workbench viewed src/app.py", "workbench viewed . --base main", "workbench viewed --clear ."]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--base", metavar="REF", help="as in `diff`")
    parser.add_argument("--same-edit", action="store_true", help="also the files that have the same edit")
    parser.add_argument("--clear", action="store_true", help="remove the marks")


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        files = await resolve_changed_files(context, args.paths, "all", args.base, since_base=True)
        fingerprints = {file.path: file.fingerprint for file in files}
        source = DiffSourceParams(thread_id=context.thread.id, base=args.base, since_base=True)
        if args.same_edit:
            fingerprints |= (await read_folds(context, source)).find_same_edits(files)
        viewed_files = (ViewedFile(path=path, fingerprint=value) for path, value in fingerprints.items())
        for first, *others in itertools.batched(viewed_files, MAX_REQUEST_PATHS, strict=False):
            params = ReviewMarkParams(
                **dict(source), **dict(first), other_files=others, viewed=not args.clear
            )
            await context.client.call(mark_service.mark_viewed, params)
    result = {"paths": list(fingerprints)}
    return print_result(
        args, result, f"Marked {len(fingerprints):,} as {'not ' if args.clear else ''}viewed."
    )
