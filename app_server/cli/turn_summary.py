"""Turn queries and formatting, shared by `turns`, `run` and `revert`."""

import re
from collections.abc import Iterable

from app_server.cli.context import CommandContext
from app_server.cli.output import Colorizer
from core.application.projects import thread_service
from core.application.turns import changes_service, lookup_service, turn_service
from protocol.conversation import Turn
from protocol.errors import WorkbenchError
from protocol.thread import ThreadListParams
from protocol.turn import (
    TURN_REFERENCE_PATTERN,
    NotCaptured,
    TurnChangesParams,
    TurnChangesResult,
    TurnEffect,
    TurnListParams,
    TurnPurpose,
    TurnResolveParams,
)

_REASON_LABELS = {
    "ignored": "ignored",
    "too_large": "too large",
    "repository": "a repository of its own",
    "unreadable": "unreadable",
}


async def list_workspace_turns(context: CommandContext, limit: int) -> list[Turn]:
    """Return the newest `limit` Turns across all Threads of the workspace."""
    list_params = ThreadListParams(cwd=context.thread.workspace_path, include_archived=True, limit=limit)
    turns: list[Turn] = []
    for thread in (await context.client.call(thread_service.list_threads, list_params)).threads:
        page = await context.client.call(
            turn_service.list_turns, TurnListParams(thread_id=thread.id, limit=limit)
        )
        turns += page.turns
    return sorted(turns, key=lambda turn: turn.started_at or "", reverse=True)[:limit]


async def resolve_turn(context: CommandContext, reference: str) -> Turn:
    """Return the Turn of this workspace that has the number or id prefix `reference`."""
    params = TurnResolveParams(thread_id=context.thread.id, reference=reference)
    return (await context.client.call(lookup_service.resolve_turn, params)).turn


async def resolve_turn_argument(
    context: CommandContext, argument: str | None, purpose: TurnPurpose
) -> tuple[Turn, list[str]]:
    """Return the Turn that the optional first `argument` names, or else the default Turn and that argument."""
    if argument and re.fullmatch(TURN_REFERENCE_PATTERN, argument):
        try:
            return await resolve_turn(context, argument), []
        except WorkbenchError as error:
            # A word of hexadecimal letters may be the name of a file or branch.
            if error.code != "TURN_NOT_FOUND" or not argument.isalpha():
                raise
    params = TurnResolveParams(thread_id=context.thread.id, purpose=purpose)
    turn = (await context.client.call(lookup_service.resolve_turn, params)).turn
    return turn, [] if argument is None else [argument]


async def get_turn_changes(
    context: CommandContext, turn: Turn, *, all_files: bool = False
) -> TurnChangesResult:
    """Return the changes of `turn`. Unless `all_files` is set, `files` has at most one entry."""
    params = TurnChangesParams(thread_id=turn.thread_id, turn_id=turn.id, limit=5000 if all_files else 1)
    if not all_files:
        return await context.client.call(changes_service.list_changes, params)
    first_page, *other_pages = [
        page async for page in context.client.iter_pages(changes_service.list_changes, params)
    ]
    first_page.files += (file for page in other_pages for file in page.files)
    return first_page


def format_turn_title(turn: Turn) -> str:
    return turn.prompt.strip().partition("\n")[0][:100]


def format_turn_heading(turn: Turn) -> str:
    colorize = Colorizer()
    return (
        f"{colorize(f'Turn {turn.number}  {turn.id}', 'yellow')}  {colorize(format_turn_title(turn), 'bold')}"
    )


def format_effect(turn: Turn, effect: TurnEffect) -> str:
    """Format the summary of `effect`, with the command that restores its ref."""
    if effect.ref_state == "restorable":
        return f"{effect.summary} To restore it: workbench recover {turn.number}"
    return effect.summary + (" It has been restored." if effect.ref_state else "")


def format_not_captured(context: CommandContext, entries: Iterable[NotCaptured]) -> str:
    labels = [
        f"{context.to_display_path(entry.path)} ({_REASON_LABELS[entry.reason]}, {entry.status})"
        for entry in entries
    ]
    return ", ".join(labels[:5]) + (" and more" if len(labels) > 5 else "")
