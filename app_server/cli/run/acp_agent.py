"""Runs a prompt with an ACP agent: prints its messages, and answers its permission requests."""

import argparse
import asyncio
import contextlib
import os
import sys
import termios

from app_server.cli.context import CommandContext
from app_server.cli.output import escape_multiline_text, write_stderr_line
from app_server.cli.run.report import RunPrinter
from core.application.runtime.records import get_turn
from core.application.supervision.approval_policy import decide_approval
from core.application.supervision.outcome import PromptResult
from core.application.turns import turn_service
from core.application.turns.agents import agent_service
from protocol.base import WireModel
from protocol.conversation import Approval, Item, Turn
from protocol.errors import WorkbenchError
from protocol.event import Event
from protocol.turn import ApprovalRespondParams, Decision, TurnParams, TurnStartParams

_TOOL_KINDS = ("tool_call", "command_execution", "file_change")
# Concurrent agents share one terminal, so one question is asked at a time.
_question_lock = asyncio.Lock()


class AcpAgent:
    """Starts the Turn of `params`, and one more with the same agent for each retry prompt."""

    def __init__(
        self,
        context: CommandContext,
        args: argparse.Namespace,
        printer: RunPrinter,
        params: TurnStartParams,
    ) -> None:
        self._context = context
        self._args = args
        self._printer = printer
        self._params = params
        self._pending_approvals: asyncio.Queue[Approval] = asyncio.Queue()
        self._printed_item_ids: set[str] = set()

    async def run_prompt(self, retry_prompt: str | None) -> PromptResult:
        client, params = self._context.client, self._params
        if retry_prompt:
            params = params.model_copy(update={"prompt": retry_prompt, "message_id": os.urandom(12).hex()})
        client.listeners.append(self._handle_event)
        responder = asyncio.create_task(self._respond_to_approvals())
        try:
            turn = (await client.call(turn_service.start_turn, params)).turn
            is_timed_out = await self._wait_for_turn(turn)
        finally:
            responder.cancel()
            client.listeners.remove(self._handle_event)
        turn = get_turn(client.app.database, turn.id)
        if turn.error_message:
            self._printer.report_step(turn.error_message)
        return PromptResult([turn], None, is_timed_out)

    async def _wait_for_turn(self, turn: Turn) -> bool:
        """Wait until `turn` has ended, and return whether `--timeout` interrupted it."""
        client = self._context.client
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._args.timeout):
                await client.app.turns.wait_until(lambda: get_turn(client.app.database, turn.id).completed_at)
            return False
        params = TurnParams(thread_id=turn.thread_id, turn_id=turn.id)
        return (await client.call(turn_service.interrupt_turn, params)).accepted

    def _handle_event(self, event: WireModel) -> None:
        if not isinstance(event, Event) or event.thread_id != self._params.thread_id:
            return
        if event.type == "approval.requested":
            self._pending_approvals.put_nowait(Approval.model_validate(event.payload["approval"]))
        elif event.type in ("item.created", "item.updated") and event.item_id not in self._printed_item_ids:
            item = Item.model_validate(event.payload["item"])
            if item.kind in _TOOL_KINDS:
                self._printer.report_step(f"tool: {item.summary}")
            elif item.kind == "assistant_message" and item.status == "completed":
                self._printer.print_message(item.payload["text"].strip())
            else:
                return
            self._printed_item_ids.add(item.id)

    async def _respond_to_approvals(self) -> None:
        can_ask = sys.stdin.isatty() and sys.stderr.isatty()
        while True:
            approval = await self._pending_approvals.get()
            decision = decide_approval(approval, self._args.approve, can_ask=can_ask)
            if decision == "denied":
                hint = "" if can_ask or self._args.approve == "all" else " `--approve` allows such requests."
                self._printer.report_step(f"denied: {_get_title(approval)}.{hint}")
            if decision := decision or await self._ask_user(approval):
                params = ApprovalRespondParams(approval_id=approval.id, decision=decision)
                # The Inspector may have answered first, or the Turn may have ended.
                with contextlib.suppress(WorkbenchError):
                    await self._context.client.call(agent_service.respond_to_approval, params)

    async def _ask_user(self, approval: Approval) -> Decision | None:
        """Return the user's answer from the terminal, or None if `approval` is resolved elsewhere first."""
        app, loop = self._context.client.app, asyncio.get_running_loop()
        async with _question_lock:
            if app.database.approvals.find_resolved(approval.id):
                return None
            self._printer.report_step(f"permission requested: {_get_title(approval)}")
            request = approval.request
            for detail in filter(None, [request["command"] or request["input"], *request["paths"]]):
                write_stderr_line(escape_multiline_text(f"  {detail}"))
            # Text that was typed before the question is no answer to it.
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
            print("Allow? [y/N] ", end="", file=sys.stderr, flush=True)
            resolution = asyncio.create_task(
                app.turns.wait_until(lambda: app.database.approvals.find_resolved(approval.id))
            )
            loop.add_reader(sys.stdin, resolution.cancel)
            try:
                await asyncio.wait([resolution])
            finally:
                loop.remove_reader(sys.stdin)
                resolution.cancel()
            if not resolution.cancelled():
                write_stderr_line(resolution.result().status.replace("_", " "))
                return None
            return "approved_once" if sys.stdin.readline().strip().lower() in ("y", "yes") else "denied"


def _get_title(approval: Approval) -> str:
    return str(approval.request["title"] or "a permission request")
