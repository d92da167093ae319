"""The table that compares worktrees, and the `worktree` actions `list`, `diff` and `keep`."""

import argparse
import os
import shlex
import unicodedata
from collections.abc import Sequence

from app_server.cli.context import CommandContext, resolve_context
from app_server.cli.diff_writer import DiffWriter, print_diff_json
from app_server.cli.output import (
    Color,
    Colorizer,
    escape_control_characters,
    format_file_count,
    open_pager,
    print_json,
    print_notice,
    translate_message,
)
from app_server.local import LocalClient
from core.application.attempts import compare_service, keep_service
from core.application.diffs import diff_service
from core.application.projects import thread_service
from protocol.attempt import (
    Attempt,
    AttemptCompareParams,
    AttemptDiffParams,
    AttemptKeepParams,
    CleanedAttempt,
)
from protocol.errors import WorkbenchError
from protocol.findings import FindingCounts
from protocol.git import GitDiffParams
from protocol.limits import MAX_DIFF_FILES
from protocol.thread import ThreadListParams

type Cell = tuple[str, Color | None]

_HEADINGS = ("BRANCH", "STATUS", "CHANGE", "TESTS", "FINDINGS", "AHEAD", "BEHIND", "TITLE")
_STATUS_CELLS: dict[str | None, Cell] = {
    None: ("-", "dim"),
    "queued": ("queued", "cyan"),
    "running": ("running", "cyan"),
    "waiting_approval": ("waiting", "yellow"),
    "completed": ("completed", None),
    "failed": ("failed", "red"),
    "interrupted": ("interrupted", "yellow"),
}
_SETUP_CELLS: dict[str | None, Cell] = {
    "pending": ("not set up", "yellow"),
    "running": ("setting up", "cyan"),
    "failed": ("setup failed", "red"),
}
_TEST_COLORS: dict[str, Color] = {"passed": "green", "failed": "red", "partial": "yellow"}


async def read_attempts(context: CommandContext, group_id: str | None = None) -> list[Attempt]:
    """Return the comparison of the project's worktrees, or of the attempts in `group_id`."""
    params = AttemptCompareParams(thread_id=context.thread.id, group_id=group_id)
    pages = context.client.iter_pages(compare_service.compare_attempts, params)
    return [attempt async for page in pages for attempt in page.attempts]


def print_attempts(attempts: Sequence[Attempt], *, show_paths: bool = False) -> None:
    """Print one row for each of `attempts`, with its directory if `show_paths`, and any error to standard error."""
    rows: list[list[Cell]] = [[(heading, "bold") for heading in _HEADINGS], *map(_build_row, attempts)]
    if show_paths:
        rows[0].append(("PATH", "bold"))
        for row, attempt in zip(rows[1:], attempts, strict=True):
            row.append((attempt.thread.worktree_path or "", "dim"))
    widths = [max(_measure_width(text) for text, _ in column) for column in zip(*rows, strict=True)]
    colorize = Colorizer()
    for row in rows:
        cells = (
            colorize(text, color) + " " * (width - _measure_width(text))
            for (text, color), width in zip(row, widths, strict=True)
        )
        print("  ".join(cells).rstrip(), flush=True)
    for attempt in attempts:
        if attempt.error:
            print_notice(f"{attempt.thread.title}: {translate_message(attempt.error.message)}")


def _measure_width(text: str) -> int:
    """Return the number of terminal columns that `text` occupies once it is escaped."""
    return sum(
        0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")
        for character in escape_control_characters(text)
    )


def _build_row(attempt: Attempt) -> list[Cell]:
    change, tests = attempt.change, attempt.tests
    branch = attempt.branch or ("(detached)" if change else attempt.thread.worktree_branch or "?")
    tests_cell: Cell = ("not run", "dim")
    if tests:
        tests_cell = (tests.status, _TEST_COLORS[tests.status])
        tests_cell = tests_cell if tests.is_fresh else (f"{tests.status}, stale", "yellow")
    size = "?"
    if change:
        size = f"{format_file_count(change.file_count)} +{change.additions:,} -{change.deletions:,}"
        size += f" ({change.uncommitted_count:,} uncommitted)" if change.uncommitted_count else ""
    return [
        (branch, None),
        _SETUP_CELLS.get(attempt.thread.setup_status) or _STATUS_CELLS[attempt.status],
        (size, None),
        tests_cell,
        _build_findings_cell(change.findings) if change else ("?", None),
        (f"{change.ahead:,}" if change else "?", None),
        (f"{change.behind:,}" if change else "?", None),
        (attempt.thread.title, None),
    ]


def _build_findings_cell(counts: FindingCounts) -> Cell:
    parts = {"high": counts.high, "medium": counts.medium, "low": counts.low, "unchecked": counts.unchecked}
    text = ", ".join(f"{count:,} {label}" for label, count in parts.items() if count)
    return text or "none", "red" if counts.high else "yellow" if counts.medium else None


async def resolve_worktree(client: LocalClient, directory: str, name: str | None) -> CommandContext:
    """Return the context of the worktree whose branch is `name`, or else of the path `name` from `directory`."""
    if name and not name.startswith(("/", ".")):
        context = await resolve_context(client, directory)
        params = ThreadListParams(project_id=context.project.id, include_archived=True)
        async for page in client.iter_pages(thread_service.list_threads, params):
            for thread in page.threads:
                if thread.worktree_path and thread.worktree_branch == name:
                    return context._replace(thread=thread, directory=thread.workspace_path)
        if not os.path.lexists(os.path.join(directory, name)):
            raise WorkbenchError(
                "FILE_NOT_FOUND",
                f"{name} is neither a worktree's branch nor a directory. `workbench worktree list` names them.",
            )
    return await resolve_context(client, os.path.join(directory, name or "."))


async def run_list_action(context: CommandContext, args: argparse.Namespace) -> int:
    attempts = await read_attempts(context)
    if args.json:
        print_json({"threads": [attempt.thread for attempt in attempts], "attempts": attempts})
    elif attempts:
        print_attempts(attempts, show_paths=True)
    else:
        print("No worktrees.")
    return 0


async def run_diff_action(old: CommandContext, args: argparse.Namespace) -> int:
    """Print the diff from the files of `old` to those of the second argument, or of the current directory."""
    if not args.name or len(args.others) > 1:
        raise WorkbenchError(
            "INVALID_REQUEST", "Name one or two worktrees: `workbench worktree diff OLD [NEW]`."
        )
    new = await resolve_worktree(old.client, args.directory, args.others[0] if args.others else None)
    snapshot = await new.client.call(
        compare_service.diff_attempts,
        AttemptDiffParams(thread_id=new.thread.id, other_thread_id=old.thread.id),
    )
    params = GitDiffParams(thread_id=new.thread.id, commit=snapshot.commit.id, limit=MAX_DIFF_FILES)
    pages = new.client.iter_pages(diff_service.get_diff, params)
    if args.json:
        await print_diff_json(pages)
        return 0
    with open_pager() as output:
        writer = DiffWriter(output, Colorizer(), str, stat_only=args.stat, show_hunk_numbers=False)
        async for page in pages:
            writer.write_files(page.files)
        writer.write_summary()
    return 0


async def run_keep_action(context: CommandContext, args: argparse.Namespace) -> int:
    """Clean the other attempts. Return exit status 1 if one was skipped."""
    others = [await resolve_worktree(context.client, args.directory, name) for name in args.others]
    params = AttemptKeepParams(
        thread_id=context.thread.id,
        other_thread_ids=[other.thread.id for other in others] or None,
        stop_running=args.stop,
        force=args.force,
    )
    result = await context.client.call(keep_service.keep_attempt, params)
    if args.json:
        print_json(result)
        return int(bool(result.skipped))
    for cleaned in result.cleaned:
        print(escape_control_characters(_describe_clean(context, cleaned)), flush=True)
    for skipped in result.skipped:
        message = translate_message(skipped.error.message)
        if skipped.error.reason == "turn_active":
            message = "It is still running. Wait for it, or pass --stop."
        print_notice(f"Not cleaned: {skipped.thread.title}. {message}")
    if not result.cleaned and not result.skipped:
        print("No other attempt has a worktree.")
    return int(bool(result.skipped))


def _describe_clean(context: CommandContext, cleaned: CleanedAttempt) -> str:
    sentences = [f"Cleaned {cleaned.thread.title}."]
    if cleaned.kept_branch:
        sentences.append(f"Its commits remain on {cleaned.kept_branch}.")
    if cleaned.not_kept:
        sentences.append(f"Not kept: {', '.join(cleaned.not_kept)}.")
    return " ".join([*sentences, format_project_undo_hint(context, cleaned.undo_id)])


def format_project_undo_hint(context: CommandContext, undo_id: str) -> str:
    """Return the undo command, with `-C`: the entry is in the project's history, not the worktree's."""
    return f"To reverse this: workbench -C {shlex.quote(context.project.canonical_path)} undo {undo_id}"
