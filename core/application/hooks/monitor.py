"""Watches the active Turns of terminal agents for what no hook reports."""

import asyncio
import contextlib
import functools
import logging
import sqlite3
from collections.abc import Callable
from datetime import datetime

from core.adapters.hooks.processes import find_process, list_descendant_commands
from core.adapters.hooks.transcript import TranscriptReader, get_copilot_transcript_path
from core.adapters.store.database import Database
from core.application.hooks.tool_items import ToolItems
from core.application.runtime.turn_log import TurnFailure, TurnLog
from core.application.runtime.workspace import WorkspaceManager
from core.application.turns.turn_completion import TurnCompletion
from core.domain.agent_activity import ToolCall
from core.domain.hooks.events import HookEvent, TurnOutcome, parse_transcript_record
from core.domain.hooks.tool_calls import is_command_process
from protocol.conversation import Turn
from protocol.errors import WorkbenchError
from protocol.hook import HookAgent

_POLL_INTERVAL_SECONDS = 0.25
_START_TIME_PRECISION_SECONDS = 1
_AGENTS_WITH_UNREPORTED_STOPS = ("codex", "copilot", "gemini")


class TurnMonitor:
    """Ends a Turn, with a checkpoint, when its agent exits or stops silently, or its project loses trust."""

    def __init__(
        self,
        database: Database,
        turns: TurnLog,
        workspaces: WorkspaceManager,
        turn_completion: TurnCompletion,
        exit_stack: contextlib.AsyncExitStack,
    ) -> None:
        self._database = database
        self._turns = turns
        self._workspaces = workspaces
        self._turn_completion = turn_completion
        self._tasks_by_turn_id: dict[str, asyncio.Task[None]] = {}
        self._outcome_readers: dict[str, Callable[[], TurnOutcome | None]] = {}
        exit_stack.push_async_callback(self._stop_tasks)

    def watch_turn(self, turn: Turn, agent: HookAgent, event: HookEvent) -> None:
        """Start watching `turn`, which `event` belongs to, unless this server already does."""
        if turn.id in self._tasks_by_turn_id:
            return
        self._turns.claims.claim_turn(turn.id)
        path = get_copilot_transcript_path(event.session_id) if agent == "copilot" else event.transcript_path
        if path and agent in _AGENTS_WITH_UNREPORTED_STOPS:
            reader = functools.partial(_read_outcome, TranscriptReader(path), agent, event.prompt_id)
            self._outcome_readers[turn.id] = reader
        task = asyncio.create_task(self._poll_turn(turn.id))
        self._tasks_by_turn_id[turn.id] = task
        task.add_done_callback(lambda _: self._tasks_by_turn_id.pop(turn.id))

    async def end_turn(self, turn_id: str, outcome: TurnOutcome) -> None:
        """End the Turn with `outcome`, unless its transcript shows another: Gemini CLI reports an error as a stop."""
        outcome = self._read_transcript(turn_id) or outcome
        failure = TurnFailure("AGENT_FAILED", outcome.error_message) if outcome.error_message else None
        await self._turn_completion.finish_turn(turn_id, outcome.status, outcome.stop_reason, failure)

    def _read_transcript(self, turn_id: str) -> TurnOutcome | None:
        read_outcome = self._outcome_readers.get(turn_id)
        return read_outcome() if read_outcome else None

    async def _poll_turn(self, turn_id: str) -> None:
        try:
            while True:
                await asyncio.sleep(_POLL_INTERVAL_SECONDS)
                try:
                    if (turn := self._database.turns.find_active(turn_id)) is None:
                        return
                    if outcome := self._read_transcript(turn_id) or await self._check_agent(turn):
                        await self.end_turn(turn_id, outcome)
                except (WorkbenchError, OSError, sqlite3.Error) as error:
                    logging.debug("Could not check %s: %s", turn_id, error)
        finally:
            self._outcome_readers.pop(turn_id, None)
            self._turns.claims.release_turn(turn_id)

    async def _check_agent(self, turn: Turn) -> TurnOutcome | None:
        """Return the outcome if `turn` must end. Resume it if the command that awaited permission is running."""
        workspace = self._workspaces.load_workspace(turn.thread_id)
        if not workspace.trusted:
            return TurnOutcome("interrupted", "trust_withdrawn")
        if (identity := self._database.turns.get_agent_process(turn.id)) is None:
            return None
        if not find_process(identity):
            return TurnOutcome("interrupted", "agent_exited")
        if turn.status == "waiting_approval":
            # Most agents report the user's answer only with the tool's result, which may take minutes.
            descendants = await asyncio.to_thread(list_descendant_commands, identity)
            for item in self._database.items.list_unfinished(turn.id):
                command = item.status == "pending" and item.payload["command"]
                request_time = (
                    datetime.fromisoformat(item.updated_at).timestamp() - _START_TIME_PRECISION_SECONDS
                )
                if command and any(
                    start_time > request_time and is_command_process(command, command_line)
                    for start_time, command_line in descendants
                    if f" hook {turn.agent} " not in command_line
                ):
                    items = ToolItems(self._database, self._turns, turn, workspace.root)
                    items.set_status(item, ToolCall("", status="in_progress"))
        return None

    async def _stop_tasks(self) -> None:
        """Stop watching. The Turns stay active, and the next server to receive one of their events watches them."""
        tasks = list(self._tasks_by_turn_id.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _read_outcome(
    transcript: TranscriptReader, agent: HookAgent, prompt_id: str | None
) -> TurnOutcome | None:
    outcomes = (parse_transcript_record(agent, prompt_id, line) for line in transcript.read_new_lines())
    return next(filter(None, outcomes), None)
