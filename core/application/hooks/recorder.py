"""Applies a terminal agent's events to its session's Turn: one Turn for each prompt."""

import asyncio
import contextlib
import weakref
from collections.abc import Callable
from typing import NamedTuple

from core.adapters.clock import generate_id
from core.adapters.hooks.processes import has_exited, identify_agent_process
from core.adapters.store.database import Database
from core.adapters.store.turns import HookSession
from core.application.hooks.monitor import TurnMonitor
from core.application.hooks.tool_items import ToolItems
from core.application.runtime.records import get_thread, get_turn
from core.application.runtime.turn_log import TurnLog
from core.application.runtime.workspace import Workspace, WorkspaceManager
from core.application.turns.checkpoints import CHECKPOINT_ERRORS, CheckpointManager
from core.domain.agent_activity import ToolCall
from core.domain.hooks.events import HookEvent, TurnOutcome
from core.domain.hooks.tool_calls import can_change_files
from core.domain.paging import truncate_to_json_bytes
from core.domain.paths import is_overlapping
from protocol.conversation import Turn
from protocol.errors import WorkbenchError
from protocol.hook import HookReportParams
from protocol.limits import MAX_PROMPT_BYTES
from protocol.turn import TurnStartParams

_CHECKOUT_LOCK_TIMEOUT_SECONDS = 5
# With the lock and the checkpoint, this must fit in the 25 s for which a hook waits.
_SETUP_TIMEOUT_SECONDS = 15
_LATE_CAUSE = "The hook timed out, so the agent continued before the checkpoint was complete."


class HookReport(NamedTuple):
    """`find_workspace` returns the trusted workspace that the agent works in, or None."""

    params: HookReportParams
    event: HookEvent
    find_workspace: Callable[[], Workspace | None]

    @property
    def is_late(self) -> bool:
        """Whether the agent has stopped waiting for the hook, whose shell has therefore exited."""
        return any(map(has_exited, self.params.ancestor_process_ids[:1]))


class HookRecorder:
    def __init__(
        self,
        database: Database,
        turns: TurnLog,
        workspaces: WorkspaceManager,
        checkpoints: CheckpointManager,
        monitor: TurnMonitor,
    ) -> None:
        self._database = database
        self._turns = turns
        self._workspaces = workspaces
        self._checkpoints = checkpoints
        self._monitor = monitor
        self._session_locks = weakref.WeakValueDictionary[tuple[str, str], asyncio.Lock]()

    async def record_report(self, report: HookReport) -> Turn | None:
        """Apply the event after the session's earlier ones, and return the Turn that it belongs to."""
        agent, event = report.params.agent, report.event
        async with self._session_locks.setdefault((agent, event.session_id), asyncio.Lock()):
            if enclosing_turn := self._find_enclosing_turn(report):
                if event.kind == "tool_start" and event.tool_call:
                    await self._take_tool_checkpoint(enclosing_turn, event.tool_call, report)
                return enclosing_turn
            self._turns.recover_orphans()
            last_turn = self._database.turns.find_last_in_hook_session(agent, event.session_id)
            turn = last_turn if last_turn and not last_turn.completed_at else None
            if event.kind == "prompt":
                if turn:
                    await self._monitor.end_turn(turn.id, TurnOutcome("interrupted", "next_prompt"))
                return await self._start_turn(report, event.text or "(a prompt without text)")
            if (
                not turn
                and event.kind == "tool_start"
                and event.tool_call
                and can_change_files(event.tool_call)
            ):
                # The agent works without a prompt: a hook made it continue, or the user ended its Turn early.
                prompt = (
                    last_turn.prompt.removeprefix("(continued) ") if last_turn else "an unreported prompt"
                )
                if turn := await self._start_turn(report, f"(continued) {prompt}"):
                    self._get_tool_items(turn).start_call(event.tool_call)
                return turn
            if turn and not (event.timestamp and event.timestamp < (turn.started_at or "")):
                self._monitor.watch_turn(turn, agent, event)
                await self._apply_event(turn, report)
                return turn
            return None

    def _find_enclosing_turn(self, report: HookReport) -> Turn | None:
        """Return the active Turn of the `workbench run` command or ACP agent that the hook runs under."""
        turn = self._database.turns.find_active(report.params.run_id or "")
        if turn and (workspace := report.find_workspace()):
            is_same = is_overlapping(workspace.root, self._workspaces.load_workspace(turn.thread_id).root)
            return turn if is_same else None
        return None

    async def _start_turn(self, report: HookReport, prompt: str) -> Turn | None:
        """Start a Turn even if others are active in the workspace: a hook cannot hold the agent back."""
        if (workspace := report.find_workspace()) is None:
            return None
        params, turn_id, failure_cause = report.params, generate_id("turn"), None
        session = HookSession(
            report.event.session_id, identify_agent_process(params.ancestor_process_ids), params.run_id
        )
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SETUP_TIMEOUT_SECONDS):
                await self._workspaces.commands.wait_until_ended(workspace.thread_id, "setup")
        async with contextlib.AsyncExitStack() as stack:
            # Let a change in progress finish, so that it is not attributed to the Turn.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_CHECKOUT_LOCK_TIMEOUT_SECONDS):
                    await stack.enter_async_context(self._workspaces.lock_checkout(workspace.root))
            try:
                await self._checkpoints.take_start_checkpoint(workspace, turn_id)
            except CHECKPOINT_ERRORS as error:
                failure_cause = _describe_error(error)
            thread = get_thread(self._database, workspace.thread_id)
            start_params = TurnStartParams(
                thread_id=thread.id,
                prompt=truncate_to_json_bytes(prompt, MAX_PROMPT_BYTES),
                message_id=turn_id,
                agent=params.agent,
            )
            turn = self._turns.begin_turn(turn_id, thread, start_params, session)
        self._monitor.watch_turn(turn, params.agent, report.event)
        if failure_cause or report.is_late:
            self._record_missed_checkpoint(turn, "at the start of this Turn", failure_cause or _LATE_CAUSE)
        return turn

    async def _apply_event(self, turn: Turn, report: HookReport) -> None:
        event = report.event
        if event.text:
            text = truncate_to_json_bytes(event.text, MAX_PROMPT_BYTES)
            self._turns.add_item(turn, "assistant_message", "completed", text.strip(), {"text": text})
        if event.outcome:
            await self._monitor.end_turn(turn.id, event.outcome)
        if (call := event.tool_call) is None:
            return
        items = self._get_tool_items(turn)
        if event.kind == "tool_start":
            items.start_call(call)
            await self._take_tool_checkpoint(turn, call, report)
        elif event.kind == "permission_request":
            items.request_permission(call)
        elif not items.update_call(call) and call.status == "completed" and can_change_files(call):
            self._record_missed_checkpoint(
                turn, _describe_call(call), "The agent did not report the call's start."
            )

    async def _take_tool_checkpoint(self, turn: Turn, call: ToolCall, report: HookReport) -> None:
        if not can_change_files(call):
            return
        try:
            workspace = self._workspaces.load_workspace(turn.thread_id)
            await self._checkpoints.create_checkpoint(workspace, "tool", call.title, turn.id)
        except CHECKPOINT_ERRORS as error:
            self._record_missed_checkpoint(turn, _describe_call(call), _describe_error(error))
        else:
            if report.is_late:
                self._record_missed_checkpoint(turn, _describe_call(call), _LATE_CAUSE)

    def _record_missed_checkpoint(self, turn: Turn, occasion: str, cause: str) -> None:
        message = f"The checkpoint {occasion} was missed. {cause[:2000]}"
        with self._database.transaction():
            payload = {"code": "CHECKPOINT_MISSED", "text": message}
            self._turns.add_item(turn, "error", "completed", message, payload)
            count = get_turn(self._database, turn.id).missed_checkpoint_count
            self._turns.update_turn(turn.id, missed_checkpoint_count=count + 1)

    def _get_tool_items(self, turn: Turn) -> ToolItems:
        root = self._workspaces.load_workspace(turn.thread_id).root
        return ToolItems(self._database, self._turns, turn, root)


def _describe_call(call: ToolCall) -> str:
    return f"before `{(call.title or '')[:80]}`"


def _describe_error(error: Exception) -> str:
    return error.message if isinstance(error, WorkbenchError) else str(error)
