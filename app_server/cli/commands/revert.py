"""Revert the changes of one Turn, and keep every other edit.

It first lists the files and asks for confirmation, since every edit made while the Turn ran is attributed to it.
`workbench undo` reverses a revert."""

import argparse

from app_server.cli.confirmation import read_answer
from app_server.cli.context import CommandContext, open_context
from app_server.cli.output import Colorizer, escape_control_characters, format_file_count, print_json
from app_server.cli.path_arguments import expand_with_parents, get_file_paths
from app_server.cli.turn_summary import (
    format_effect,
    format_not_captured,
    format_turn_heading,
    get_turn_changes,
    resolve_turn_argument,
)
from core.application.turns import revert_service
from protocol.conversation import Turn
from protocol.errors import WorkbenchError
from protocol.revert import TurnRevertParams, TurnRevertResult
from protocol.turn import TurnChangesResult, TurnFile

EXAMPLES = [
    "workbench revert",
    "workbench revert --dry-run",
    "workbench revert 3 src/ --except src/mine.py --yes",
    "workbench revert 3 src/app.py --hunk 1",
    "workbench revert 3 --markers",
]
_CONFLICT_EXIT_CODE = 4
_ACTION_BY_STATUS = {"added": "delete", "deleted": "restore", "renamed": "move back"}
_OUTCOME_BY_REVERT_STATE = {
    "reverted": "already_reverted",
    "protected": "protected",
    "conflicted": "conflicted",
}
_ACTION_BY_OUTCOME = {
    "partly_reverted": "revert",
    "conflicted": "conflict",
    **dict.fromkeys(("skipped", "already_reverted", "protected"), "keep"),
}
_OUTCOME_LABELS = {
    "merged": "  (later edits stay)",
    "partly_reverted": "  (the selected hunks)",
    "conflicted": "  (conflict markers)",
    "skipped": "  (conflicts with later changes)",
    "already_reverted": "  (already reverted)",
    "protected": "  (may be the only copy; --overwrite reverts it)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "turn",
        nargs="?",
        metavar="TURN",
        help="a number or id prefix; default: the latest with changes (with --yes, the latest not reverted)",
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or directories")
    parser.add_argument(
        "--except",
        dest="excluded_paths",
        action="append",
        default=[],
        metavar="PATH",
        help="exclude this path",
    )
    parser.add_argument(
        "--hunk",
        type=int,
        action="append",
        metavar="N",
        help="only this hunk of one PATH, as `diff --turn` numbers it",
    )
    parser.add_argument(
        "--markers",
        action="store_true",
        help="write conflict markers where later edits overlap, and revert the rest",
    )
    parser.add_argument("-n", "--dry-run", action="store_true", help="only show what it would do")
    parser.add_argument("-y", "--yes", action="store_true", help="skip the confirmation")
    parser.add_argument(
        "--force", action="store_true", help="proceed even if the files are too large to back up"
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="also revert files that may hold the only copy of ignored content",
    )


async def run_command(args: argparse.Namespace) -> int:
    async with open_context(args) as context:
        turn, path_arguments = await resolve_turn_argument(
            context, args.turn, "unattended_revert" if args.yes else "revert"
        )
        if args.turn and not path_arguments and context.path_exists(context.to_workspace_path(args.turn)):
            raise WorkbenchError(
                "INVALID_REQUEST", f"{args.turn} is both a Turn and a path. Pass {turn.id} or ./{args.turn}."
            )
        path_arguments += args.paths
        paths = [context.to_workspace_path(path) for path in path_arguments] or None
        excluded_paths = list(map(context.to_workspace_path, args.excluded_paths))
        params = TurnRevertParams(
            thread_id=turn.thread_id,
            turn_id=turn.id,
            paths=paths,
            excluded_paths=excluded_paths,
            hunks=args.hunk,
            on_conflict="markers" if args.markers else "fail",
            dry_run=True,
            force=args.force,
            overwrite=args.overwrite,
        )
        result = await _request_revert(context, params)
        changes = await get_turn_changes(context, turn, all_files=True)
        files = [
            file
            for file in [*changes.files, *_list_ignored_files(changes, result)]
            if (not paths or _is_within(file, paths)) and not _is_within(file, excluded_paths)
        ]
        if not args.json:
            _print_preview(context, turn, changes, files, result, args.overwrite)
        has_changes = bool(result.path_count or result.index_path_count)
        if has_changes and not args.dry_run:
            declined_files = [] if args.yes else _prompt_for_exclusions(files, args.json)
            if declined_files is not None and not (args.hunk and declined_files):
                params.excluded_paths += [file.path for file in declined_files]
                params.dry_run = False
                result = await _request_revert(context, params)
    if args.json:
        print_json(result)
    elif result.undo_id:
        print(f"{_format_result(result)} To bring the change back: workbench undo {result.undo_id}")
    elif not (args.dry_run and has_changes):
        is_protected = any(
            notice.kind in ("protected", "skipped", "ignored_skipped", "conflicted")
            for notice in result.notices
        )
        print("Nothing was reverted." if has_changes or is_protected else "Nothing is left to revert.")
    has_conflicts = any(notice.kind in ("conflicted", "skipped") for notice in result.notices)
    return _CONFLICT_EXIT_CODE if has_conflicts else 0


def _format_result(result: TurnRevertResult) -> str:
    counts, sentences = [], []
    if result.file_count or not (result.index_path_count or result.conflict_count):
        is_partial = any(file.outcome == "partly_reverted" for file in result.files)
        counts.append(("part of " if is_partial else "") + format_file_count(result.file_count))
    if result.index_path_count:
        counts.append(f"the staging of {format_file_count(result.index_path_count)}")
    if counts:
        sentences.append(f"Reverted {' and '.join(counts)}.")
    if result.conflict_count:
        sentences.append(f"Left conflict markers in {format_file_count(result.conflict_count)}.")
    return " ".join(sentences)


async def _request_revert(context: CommandContext, params: TurnRevertParams) -> TurnRevertResult:
    try:
        return await context.client.call(revert_service.revert_turn, params)
    except WorkbenchError as error:
        if error.code == "CONFLICT" and "paths" in (error.details or {}):
            error.message += " `--except PATH` leaves one out."
        raise


def _list_ignored_files(changes: TurnChangesResult, result: TurnRevertResult) -> list[TurnFile]:
    """List the ignored files that the revert selects, in the form of the Turn's other files."""
    selected_paths = {file.path for file in result.files}
    return [
        TurnFile(path=file.path, original_path=None, status=file.status, revert_state="applied", shared=False)
        for file in changes.ignored_files
        if file.reverted_by_default or file.path in selected_paths
    ]


def _is_within(file: TurnFile, paths: list[str]) -> bool:
    return not expand_with_parents(get_file_paths(file)).isdisjoint(paths)


def _print_preview(
    context: CommandContext,
    turn: Turn,
    changes: TurnChangesResult,
    files: list[TurnFile],
    result: TurnRevertResult,
    overwrite: bool,
) -> None:
    colorize, outcomes = Colorizer(), {file.path: file.outcome for file in result.files}
    print(format_turn_heading(turn))
    for number, file in enumerate(files, 1):
        # `result.files` may be truncated to fit the message size limit.
        outcome = outcomes.get(file.path) or _OUTCOME_BY_REVERT_STATE.get(
            "applied" if overwrite else file.revert_state, "reverted"
        )
        action = _ACTION_BY_OUTCOME.get(outcome) or _ACTION_BY_STATUS.get(file.status, "revert")
        path = " -> ".join(map(context.to_display_path, get_file_paths(file)))
        print(f"{number:>4}  {action:<9} {colorize(path)}{colorize(_OUTCOME_LABELS.get(outcome, ''), 'dim')}")
    if unnamed_paths := [
        context.to_display_path(file.path)
        for file in changes.ignored_files
        if not file.reverted_by_default and file.revert_state != "reverted" and file.path not in outcomes
    ]:
        print(colorize(f"Restored only when named as a PATH: {', '.join(unnamed_paths)}"))
    if result.not_captured:
        print(
            f"Not captured, so left as is: "
            f"{escape_control_characters(format_not_captured(context, result.not_captured))}"
        )
    for effect in changes.effects:
        print(colorize(f"In this Turn: {format_effect(turn, effect)}"))
    for notice in result.notices:
        print(colorize(notice.summary, "yellow"))


def _prompt_for_exclusions(files: list[TurnFile], as_json: bool) -> list[TurnFile] | None:
    """Return the files to leave out, or None if the user declines the revert."""
    files_by_number = {str(number): file for number, file in enumerate(files, 1)}
    while True:
        answer = read_answer("Revert? y, n, or the numbers of files to leave out: ", as_json)
        tokens = set(answer.replace(",", " ").split())
        if tokens <= {"n", "no"}:
            return None
        if tokens <= {"y", "yes"} or tokens <= files_by_number.keys():
            return [file for number, file in files_by_number.items() if number in tokens]
