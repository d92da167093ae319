"""Selection of changed files, hunks and lines, shared by `stage`, `unstage` and `discard`."""

import argparse
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NoReturn

from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import format_file_count, print_notice, print_undoable_result
from app_server.cli.path_arguments import (
    expand_with_parents,
    list_diff_files,
    reject_nested_repository_path,
    warn_about_ignored_paths,
)
from core.application.git import discard_service, stage_service
from protocol.errors import WorkbenchError
from protocol.git import (
    FileDiff,
    GitBulkParams,
    GitDiffParams,
    GitDiscardParams,
    GitDiscardResult,
    LineChoice,
    ReviewedFile,
    Scope,
    SelectionParams,
)
from protocol.limits import MAX_DIFF_FILES, MAX_REQUEST_PATHS
from protocol.undo import Undoable

type Action = Literal["stage", "unstage", "discard"]
_PAST_TENSE = {"stage": "Staged", "unstage": "Unstaged", "discard": "Discarded"}
_SCOPE_QUALIFIERS = {"all": "", "staged": " that is staged", "working": " that is not staged"}


def add_selection_arguments(parser: argparse.ArgumentParser, *scopes: Scope) -> None:
    parser.set_defaults(overwrite=False)
    parser.add_argument("--scope", choices=scopes, help="the diff to act on, and to take numbers from")
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="files, or directories for all changes in them"
    )
    parser.add_argument(
        "--hunk", type=int, action="append", metavar="N", help="only this hunk, as `diff` numbers it"
    )
    parser.add_argument(
        "--added",
        type=_parse_line_numbers,
        default=[],
        metavar="LINES",
        help="only these added lines, as in 3,7-9",
    )
    parser.add_argument(
        "--deleted",
        type=_parse_line_numbers,
        default=[],
        metavar="LINES",
        help="only these deleted lines, by their old numbers",
    )
    parser.add_argument(
        "--revision",
        type=_parse_revision,
        metavar="REV",
        help="fail unless the file still has this revision, from `diff --json`",
    )
    parser.add_argument(
        "--force", action="store_true", help="proceed even if the old content is too large to back up"
    )


async def resolve_changed_files(
    context: CommandContext,
    arguments: list[str],
    scope: Scope,
    base: str | None = None,
    since_base: bool = False,
) -> list[FileDiff]:
    """Return the changed files in `scope` that the path `arguments` match.

    Raise FILE_NOT_FOUND if any argument matches no change, so that a typo aborts the whole command.
    """
    paths = [context.to_workspace_path(argument) for argument in arguments]
    files: dict[str, FileDiff] = {}
    for batch in itertools.batched(paths, MAX_REQUEST_PATHS, strict=False):
        params = GitDiffParams(
            thread_id=context.thread.id,
            paths=list(batch),
            scope=scope,
            base=base,
            since_base=since_base,
            limit=MAX_DIFF_FILES,
        )
        files |= {file.path: file for file in await list_diff_files(context, params)}
    changed_paths = expand_with_parents(files)
    for path in paths:
        if path not in changed_paths:
            await _reject_unchanged_path(context, path, scope, files.values())
    # A path whose directory was replaced by a file selects only that file, not the deleted files below it.
    requested_paths, directories = set(paths), set(paths) - files.keys()
    return [
        file
        for path, file in files.items()
        if path in requested_paths or directories & expand_with_parents([path])
    ]


async def _reject_unchanged_path(
    context: CommandContext, path: str, scope: Scope, files: Iterable[FileDiff]
) -> NoReturn:
    reject_nested_repository_path(context, path)
    await warn_about_ignored_paths(context, [path])
    new_path = next((file.path for file in files if file.original_path == path), None)
    problem = (
        f"was renamed to {context.to_display_path(new_path)}. Pass that path instead."
        if new_path
        else f"has no change{_SCOPE_QUALIFIERS[scope]}. `workbench status` lists the changes."
    )
    raise WorkbenchError("FILE_NOT_FOUND", f"{context.to_display_path(path)} {problem}")


async def run_selection_action(args: argparse.Namespace, action: Action, default_scope: Scope) -> int:
    """Apply `action` to the selection in `args`, in batches of at most `MAX_NAMED_PATHS` files."""
    scope: Scope = args.scope or default_scope
    async with open_context(args) as context:
        files = await resolve_changed_files(context, args.paths, scope)
        is_partial = args.hunk or args.added or args.deleted
        if len(files) > 1 and (is_partial or args.revision):
            raise WorkbenchError(
                "INVALID_REQUEST",
                f"--hunk, --added, --deleted and --revision require one file; PATH matches {len(files):,}.",
            )
        # Except in the staged scope, added lines are numbered as on disk, whatever the old side is.
        depends_on_scope = args.hunk or args.deleted or (args.added and scope == "staged")
        if depends_on_scope and not (args.scope or args.revision) and scope in files[0].hunk_scopes:
            await _require_matching_numbers(context, files[0].path, scope)
        for batch in itertools.batched(files, MAX_REQUEST_PATHS, strict=False):
            result = await (_apply_to_file if len(batch) == 1 else _apply_to_files)(
                context, args, action, scope, batch
            )
            target = (
                context.to_display_path(batch[0].path) if len(batch) == 1 else format_file_count(len(batch))
            )
            summary = f"{_PAST_TENSE[action]} {'part of ' if is_partial else ''}{target}"
            print_undoable_result(args, result, summary)
            if args.overwrite and not is_partial:
                await _report_remaining_changes(context, scope, batch)
    return 0


async def _report_remaining_changes(context: CommandContext, scope: Scope, files: Sequence[FileDiff]) -> None:
    paths = [file.path for file in files]
    params = GitDiffParams(thread_id=context.thread.id, paths=paths, scope=scope, limit=MAX_DIFF_FILES)
    for file in await list_diff_files(context, params):
        print_notice(
            f"git still lists {context.to_display_path(file.path)} as changed. Stage it to store its converted form."
        )


async def _require_matching_numbers(context: CommandContext, path: str, scope: Scope) -> None:
    """Raise CONFLICT unless the hunk and line numbers that plain `workbench diff` shows apply to `scope`.

    That diff also includes staged changes and a worktree's commits, which can shift every number.
    """
    params = GitDiffParams(thread_id=context.thread.id, path=path, since_base=True, limit=MAX_DIFF_FILES)
    if not any(
        file.path == path and scope in file.hunk_scopes for file in await list_diff_files(context, params)
    ):
        diff_scope = "staged" if scope == "staged" else "working"
        raise WorkbenchError(
            "CONFLICT",
            "`workbench diff` shows more of this file than this acts on, so its numbers do not apply. "
            f"Take them from `workbench diff --scope {diff_scope}`, and add `--scope {diff_scope}` to this command.",
        )


async def _apply_to_file(
    context: CommandContext, args: argparse.Namespace, action: Action, scope: Scope, files: Sequence[FileDiff]
) -> Undoable | GitDiscardResult:
    lines = [LineChoice(new_line=line) for line in args.added] + [
        LineChoice(old_line=line) for line in args.deleted
    ]
    fields: dict[str, Any] = {
        "thread_id": context.thread.id,
        "path": files[0].path,
        "expected_revision": args.revision or files[0].revision,
        "hunks": args.hunk,
        "lines": lines or None,
        "force": args.force,
    }
    if action == "discard":
        return await context.client.call(
            discard_service.discard_change, GitDiscardParams(scope=scope, overwrite=args.overwrite, **fields)
        )
    return await context.client.call(
        stage_service.stage_change if action == "stage" else stage_service.unstage_change,
        SelectionParams(**fields),
    )


async def _apply_to_files(
    context: CommandContext, args: argparse.Namespace, action: Action, scope: Scope, files: Sequence[FileDiff]
) -> Undoable | GitDiscardResult:
    reviewed_files = [ReviewedFile(path=file.path, expected_revision=file.revision) for file in files]
    params = GitBulkParams(
        thread_id=context.thread.id,
        action=action,
        files=reviewed_files,
        scope=scope,
        force=args.force,
        overwrite=args.overwrite,
    )
    return await context.client.call(stage_service.apply_bulk_action, params)


def _parse_line_numbers(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,7}(-\d{1,7})?(,\d{1,7}(-\d{1,7})?)*", text):
        raise argparse.ArgumentTypeError(f"expected line numbers and ranges such as 3,7-9, got {text!a}")
    ranges = (part.split("-") for part in text.split(","))
    if numbers := [number for bounds in ranges for number in range(int(bounds[0]), int(bounds[-1]) + 1)]:
        return numbers
    raise argparse.ArgumentTypeError(f"a range must start with its lower number, got {text!a}")


def _parse_revision(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", text):
        raise argparse.ArgumentTypeError(f"expected 64 hexadecimal digits, got {text!a}")
    return text
