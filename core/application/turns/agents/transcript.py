"""Stores an agent's updates as Items. Writes are batched, so that one event holds many tokens."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass

from core.application.runtime.turn_log import TurnLog
from core.domain.agent_activity import AgentError, TextKind, ToolCall, build_plan_payload
from core.domain.paging import measure_json_bytes
from protocol.base import JsonObject
from protocol.conversation import Item, ItemKind, ItemStatus, Turn
from protocol.limits import KIB, MIB

MAX_TURN_BYTES = 64 * MIB
_FLUSH_DELAY_SECONDS = 0.1
# Rate limit for an Item whose updates are not appends, and so rewrite its whole payload.
_REWRITE_BYTES_PER_SECOND = 8 * KIB
# With every character escaped, this still fits an Item. Longer text continues in the next Item.
_MAX_MESSAGE_CHARS = 64_000
_ROW_OVERHEAD_BYTES = 1000
_ACTIVE_STATUSES = ("pending", "in_progress")


@dataclass(eq=False)
class _ItemDraft:
    """A stored Item and its pending state."""

    item: Item
    status: ItemStatus
    summary: str
    payload: JsonObject
    next_rewrite_time: float = 0


class Transcript:
    def __init__(self, log: TurnLog, turn: Turn, root: bytes) -> None:
        self.overflow_error: asyncio.Future[AgentError] = asyncio.get_running_loop().create_future()
        self.is_stopping = False
        self._log = log
        self._turn = turn
        self._root = os.path.join(os.fsdecode(root), "")
        self._remaining_bytes = MAX_TURN_BYTES
        self._message: tuple[_ItemDraft, str | None] | None = None
        self._plan: _ItemDraft | None = None
        self._tool_calls: dict[str, tuple[_ItemDraft, ToolCall]] = {}
        self._dirty_drafts: dict[_ItemDraft, None] = {}
        self._timer: asyncio.TimerHandle | None = None

    def append_text(self, kind: TextKind, text: str, message_id: str | None) -> None:
        while text and not self.overflow_error.done():
            draft, current_id = self._message or (None, None)
            if not draft or (draft.item.kind, current_id) != (kind, message_id) or _is_full(draft):
                head, text = text[:_MAX_MESSAGE_CHARS], text[_MAX_MESSAGE_CHARS:]
                self._message = self._add_item(kind, "in_progress", head, {"text": head}), message_id
            else:
                combined = draft.payload["text"] + text
                text = combined[_MAX_MESSAGE_CHARS:]
                self._update_draft(
                    draft, "in_progress", draft.summary, {"text": combined[:_MAX_MESSAGE_CHARS]}
                )

    def update_plan(self, steps: Sequence[tuple[str, str]]) -> None:
        completed_count = sum(status == "completed" for _, status in steps)
        status: ItemStatus = "completed" if completed_count == len(steps) else "in_progress"
        summary, payload = f"{completed_count} of {len(steps)} steps done", build_plan_payload(steps)
        if self._plan:
            self._update_draft(self._plan, status, summary, payload)
        elif steps:
            self._plan = self._add_item("plan", status, summary, payload)

    def update_tool_call(self, update: ToolCall) -> ToolCall:
        """Merge `update` into its tool call's Item, and return the merged call."""
        draft, previous = self._tool_calls.get(update.id, (None, ToolCall(update.id)))
        call = previous.merge_update(update)
        if self.overflow_error.done():
            return call
        # An agent reports a call that the user denied as failed.
        is_denied = previous.status == "declined" and call.status == "failed"
        status = "declined" if is_denied else call.status or "pending"
        summary, payload = call.title or call.command or "Tool call", self.build_tool_payload(call)
        # An agent also reports a call that a cancellation ended as failed.
        if self.is_stopping and status == "failed" and previous.status != "failed":
            payload["stopped"] = True
        if draft is None:
            draft = self._add_item(call.item_kind, status, summary, payload)
        elif previous.status in (None, *_ACTIVE_STATUSES):
            self._update_draft(draft, status, summary, payload)
        else:
            reported = {name: value for name, value in payload.items() if value}
            self._update_draft(
                draft, status, summary, draft.payload | {"exitCode": call.exit_code} | reported
            )
        # Release a finished call's inputs and outputs, which can be large. Its Item has the displayed part.
        retained = (
            call
            if status in _ACTIVE_STATUSES
            else call._replace(status=status, text=None, edits=None, locations=None, arguments=None)
        )
        self._remaining_bytes -= retained.size_bytes - previous.size_bytes
        self._tool_calls[call.id] = draft, retained
        return call

    def add_warning(self, code: str, message: str) -> None:
        """Record a problem that does not fail the Turn, as an `error` Item."""
        self._add_item("error", "completed", message, {"code": code, "text": message})

    def build_tool_payload(self, call: ToolCall) -> JsonObject:
        return call.build_payload(lambda path: os.path.normpath(path).removeprefix(self._root))

    def prepare_new_item(self, size_bytes: int) -> None:
        """Reserve `size_bytes` for a new Item, complete the current message and flush pending writes."""
        self._consume_budget(size_bytes)
        if self._message:
            draft, self._message = self._message[0], None
            self._update_draft(draft, "completed", draft.payload["text"].strip(), draft.payload)
        self._flush_drafts()

    def close(self) -> None:
        for draft, _ in self._tool_calls.values():
            if draft.status == "pending":
                self._update_draft(draft, "declined", draft.summary, draft.payload)
        for draft in self._dirty_drafts:
            draft.next_rewrite_time = 0
        self.prepare_new_item(0)

    def _add_item(self, kind: ItemKind, status: ItemStatus, summary: str, payload: JsonObject) -> _ItemDraft:
        self.prepare_new_item(2 * measure_json_bytes(payload))
        return _ItemDraft(
            self._log.add_item(self._turn, kind, status, summary, payload), status, summary, payload
        )

    def _update_draft(self, draft: _ItemDraft, status: ItemStatus, summary: str, payload: JsonObject) -> None:
        draft.status, draft.summary, draft.payload = status, summary, payload
        self._dirty_drafts[draft] = None
        self._schedule_flush()

    def _schedule_flush(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(
            _FLUSH_DELAY_SECONDS, self._flush_drafts
        )

    def _flush_drafts(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, current_time = None, asyncio.get_running_loop().time()
        for draft in list(self._dirty_drafts):
            same_status = draft.status == draft.item.status
            if same_status and (delta := _get_appended_text(draft.item.payload, draft.payload)) is not None:
                if delta:
                    self._consume_budget(measure_json_bytes(delta))
                    draft.item = self._log.append_item_text(draft.item, delta)
            elif same_status and current_time < draft.next_rewrite_time:
                self._schedule_flush()
                continue
            else:
                self._consume_budget(size := measure_json_bytes(draft.payload))
                draft.next_rewrite_time = current_time + size / _REWRITE_BYTES_PER_SECOND
                draft.item = self._log.update_item(draft.item, draft.status, draft.summary, draft.payload)
            del self._dirty_drafts[draft]

    def _consume_budget(self, size_bytes: int) -> None:
        self._remaining_bytes -= size_bytes + _ROW_OVERHEAD_BYTES
        if self._remaining_bytes < 0 and not self.overflow_error.done():
            message = (
                f"wrote more than {MAX_TURN_BYTES // MIB} MiB in one Turn, and was stopped. Split the task."
            )
            self.overflow_error.set_result(AgentError("AGENT_OUTPUT_TOO_LARGE", message))


def _is_full(message: _ItemDraft) -> bool:
    return len(message.payload["text"]) >= _MAX_MESSAGE_CHARS


def _get_appended_text(old: JsonObject, new: JsonObject) -> str | None:
    """Return the suffix that `new` appends to the `text` of `old`, or None if they differ otherwise."""
    before, after = old.get("text", ""), new.get("text", "")
    if after.startswith(before) and old | {"text": after} == new | {"text": after}:
        return str(after[len(before) :])
    return None
