"""Stores the state transitions of Turns, Items and Approvals, each with its event."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from core.adapters.clock import generate_id, get_current_timestamp
from core.adapters.locks import FileLocks
from core.adapters.store.database import Database
from core.adapters.store.turns import HookSession
from core.application.runtime.events import EventBus
from core.application.runtime.records import get_turn, update_thread
from core.application.runtime.turn_claims import TurnClaims
from core.domain.paging import measure_json_bytes
from core.domain.paths import is_overlapping
from protocol.base import JsonObject
from protocol.conversation import (
    Approval,
    ApprovalCategory,
    ApprovalStatus,
    FinalStatus,
    Item,
    ItemKind,
    ItemStatus,
    Turn,
)
from protocol.event import Event, EventType
from protocol.limits import MAX_ITEM_BYTES
from protocol.paths import from_wire
from protocol.thread import Thread

if TYPE_CHECKING:
    from protocol.turn import TurnStartParams

_MAX_SUMMARY_CHARS = 200


class TurnFailure(NamedTuple):
    """Why a Turn failed. `message` gives the cause and the remedy."""

    code: str
    message: str


class TurnLog:
    def __init__(self, database: Database, locks: FileLocks, events: EventBus) -> None:
        self._events = events
        self._database = database
        self.claims = TurnClaims(database, locks)

    def begin_turn(
        self, turn_id: str, thread: Thread, params: TurnStartParams, session: HookSession | None = None
    ) -> Turn:
        """Start a Turn that holds the workspace, and claim it. With `session`, it is that of a terminal agent."""
        prompt = params.prompt
        self.claims.claim_turn(turn_id)
        try:
            with self._database.transaction():
                turn = self._insert_turn(turn_id, thread.id, prompt, params, thread.workspace_path, session)
                self.add_item(turn, "user_message", "completed", prompt, {"text": prompt})
                self._update_thread_status(thread.id)
        except BaseException:
            self.claims.release_turn(turn_id)
            raise
        return turn

    def end_turn(
        self,
        turn_id: str,
        status: FinalStatus,
        stop_reason: str,
        error: TurnFailure | None = None,
        event: EventType = "turn.completed",
    ) -> bool:
        """End the Turn and its unfinished Items. Return False if it had already ended."""
        database = self._database
        with database.transaction():
            turn = database.turns.find_active(turn_id)
            if turn:
                self._finish_items(turn, status)
                self._store_final_status(turn, status, stop_reason, error, event)
                self._update_thread_status(
                    turn.thread_id,
                    "failed" if status == "failed" else "idle",
                    is_unread=not turn.interrupt_requested_at,
                )
        self.claims.release_turn(turn_id)
        return turn is not None

    def update_turn(self, turn_id: str, **columns: object) -> None:
        """Set `columns` of the Turn, and store a `turn.updated` event."""
        database = self._database
        with database.transaction():
            database.turns.update(turn_id, **columns)
            turn = get_turn(database, turn_id)
            database.add_event("turn.updated", turn.thread_id, {"turn": turn}, turn_id)

    def set_waiting(self, turn_id: str, *, is_waiting: bool) -> None:
        """Set whether the Turn, if it is active, waits for the user's permission."""
        status = "waiting_approval" if is_waiting else "running"
        with self._database.transaction():
            if (turn := self._database.turns.find_active(turn_id)) and turn.status != status:
                self.update_turn(turn_id, status=status)
                self._update_thread_status(turn.thread_id)

    def request_approval(
        self, turn: Turn, category: ApprovalCategory, title: str, request: JsonObject, granted_by: str | None
    ) -> Approval:
        """Create an Approval and its Item. With `granted_by`, the id of a session grant, it is approved immediately."""
        database, approval_id = self._database, generate_id("apr")
        with database.transaction():
            item = self.add_item(turn, "approval_request", "pending", title, {"approvalId": approval_id})
            approval = Approval(
                id=approval_id,
                thread_id=turn.thread_id,
                turn_id=turn.id,
                item_id=item.id,
                category=category,
                status="pending",
                request=request,
                requested_at=get_current_timestamp(),
            )
            database.approvals.insert(approval)
            if granted_by:
                decision = {"decision": "approved_session", "grantedBy": granted_by}
                return self.resolve_approval(approval, "approved_session", decision)
            database.add_event("approval.requested", turn.thread_id, {"approval": approval}, turn.id, item.id)
            self.set_waiting(turn.id, is_waiting=True)
        return approval

    def resolve_approval(
        self, approval: Approval, status: ApprovalStatus, decision: JsonObject | None = None
    ) -> Approval:
        """Resolve a pending Approval and its Item. The Turn resumes once none is pending."""
        database = self._database
        changes: JsonObject = {"status": status, "decision": decision, "resolved_at": get_current_timestamp()}
        approval = approval.model_copy(update=changes)
        with database.transaction():
            database.approvals.update(approval.id, **changes)
            payload = {"approval": approval}
            database.add_event(
                "approval.resolved", approval.thread_id, payload, approval.turn_id, approval.item_id
            )
            if item := database.items.get(approval.item_id):
                self.update_item(item, "completed" if status.startswith("approved") else "declined")
            if not database.approvals.list_pending(approval.turn_id):
                self.set_waiting(approval.turn_id, is_waiting=False)
        return approval

    def cancel_approvals(self, turn_id: str) -> None:
        with self._database.transaction():
            for approval in self._database.approvals.list_pending(turn_id):
                self.resolve_approval(approval, "cancelled")

    def record_standalone_item(
        self,
        thread_id: str,
        prompt: str,
        kind: ItemKind,
        status: ItemStatus,
        summary: str,
        payload: JsonObject,
    ) -> Item:
        """Store one Item in a finished Turn of its own, which never counts as active."""
        with self._database.transaction():
            turn = self._insert_turn(generate_id("turn"), thread_id, prompt)
            item = self.add_item(turn, kind, status, summary, payload)
            self._store_final_status(turn, "completed", "recorded", None, "turn.completed")
        return item

    def add_item(
        self, turn: Turn, kind: ItemKind, status: ItemStatus, summary: str, payload: JsonObject
    ) -> Item:
        """Append an Item to `turn`. The caller truncates `payload` to `MAX_ITEM_BYTES`: only it knows what to omit."""
        _check_payload_size(payload)
        database, timestamp = self._database, get_current_timestamp()
        with database.transaction():
            item = Item(
                id=generate_id("item"),
                thread_id=turn.thread_id,
                turn_id=turn.id,
                ordinal=database.items.get_next_ordinal(turn.id),
                kind=kind,
                status=status,
                summary=summary[:_MAX_SUMMARY_CHARS],
                payload=payload,
                created_at=timestamp,
                updated_at=timestamp,
            )
            database.items.insert(item)
            database.add_event("item.created", item.thread_id, {"item": item}, turn.id, item.id)
        return item

    def update_item(
        self, item: Item, status: ItemStatus, summary: str | None = None, payload: JsonObject | None = None
    ) -> Item:
        changes: JsonObject = {"status": status, "updated_at": get_current_timestamp()}
        if summary is not None:
            changes["summary"] = summary[:_MAX_SUMMARY_CHARS]
        if payload is not None:
            _check_payload_size(payload)
            changes["payload"] = payload
        item = item.model_copy(update=changes)
        with self._database.transaction():
            self._database.items.update(item.id, **changes)
            self._database.add_event("item.updated", item.thread_id, {"item": item}, item.turn_id, item.id)
        return item

    def append_item_text(self, item: Item, delta: str) -> Item:
        """Append `delta` to the `text` of the Item's payload. The event carries only `delta`."""
        changes: JsonObject = {
            "payload": item.payload | {"text": item.payload["text"] + delta},
            "updated_at": get_current_timestamp(),
        }
        _check_payload_size(changes["payload"])
        with self._database.transaction():
            self._database.items.update(item.id, **changes)
            self._database.add_event("item.delta", item.thread_id, {"delta": delta}, item.turn_id, item.id)
        return item.model_copy(update=changes)

    def is_interrupted(self, turn_id: str) -> bool:
        """Return whether the Turn was asked to stop, has ended or was deleted."""
        turn = self._database.turns.get(turn_id)
        return not turn or bool(turn.interrupt_requested_at or turn.completed_at)

    async def wait_until[T](self, condition: Callable[[], T | None]) -> T:
        """Return the first true result of `condition`, calling it after each Turn or Approval event."""
        has_event = asyncio.Event()

        def handle_event(event: Event) -> None:
            if not event.type.startswith("item."):
                has_event.set()

        self._events.listeners.add(handle_event)
        try:
            while not (result := condition()):
                await has_event.wait()
                has_event.clear()
            return result
        finally:
            self._events.listeners.discard(handle_event)

    def find_active_turn(self, directory: bytes) -> Turn | None:
        return next(iter(self.list_active_turns(directory)), None)

    def list_active_turns(self, directory: bytes) -> list[Turn]:
        """Return the active Turns whose workspace is `directory`, an ancestor or a descendant of it."""
        self.recover_orphans()
        return [
            turn
            for turn_id, workspace_path in self._database.turns.list_active_paths().items()
            if is_overlapping(from_wire(workspace_path), directory)
            and (turn := self._database.turns.get(turn_id))
        ]

    def recover_orphans(self) -> None:
        """End, as interrupted, each active Turn whose server has died, unless its terminal agent still runs."""
        for turn_id in filter(self.claims.is_orphaned, self._database.turns.list_active_paths()):
            stop_reason = "agent_exited" if self._database.turns.get_agent_process(turn_id) else "server_died"
            self.end_turn(turn_id, "interrupted", stop_reason, event="turn.recovered")

    def _update_thread_status(self, thread_id: str, inactive_status: str = "idle", **columns: object) -> None:
        """Derive the Thread's status from its active Turns, of which terminal agents can give it several."""
        statuses = self._database.turns.list_active_statuses(thread_id)
        status = "waiting" if "waiting_approval" in statuses else "running" if statuses else inactive_status
        update_thread(self._database, thread_id, "thread.updated", status=status, **columns)

    def _insert_turn(
        self,
        turn_id: str,
        thread_id: str,
        prompt: str,
        params: TurnStartParams | None = None,
        holds_path: str | None = None,
        session: HookSession | None = None,
    ) -> Turn:
        turn = Turn(
            id=turn_id,
            thread_id=thread_id,
            ordinal=self._database.turns.get_next_ordinal(thread_id),
            number=self._database.turns.get_next_workspace_number(holds_path) if holds_path else None,
            prompt=prompt,
            status="running",
            agent=params and params.agent,
            command=params and params.command,
            image_ids=params.image_ids if params else [],
            source="hook" if session else None,
            started_at=get_current_timestamp(),
        )
        self._database.turns.insert(
            turn,
            message_id=params and params.message_id,
            holds_path=holds_path,
            **(session._asdict() if session else {}),
        )
        self._database.add_event("turn.started", thread_id, {"turn": turn}, turn_id)
        return turn

    def _finish_items(self, turn: Turn, status: FinalStatus) -> None:
        self.cancel_approvals(turn.id)
        for item in self._database.items.list_unfinished(turn.id):
            if status == "completed" and not turn.source:
                self.update_item(item, "completed")
            elif status == "completed" and item.status == "pending":
                # A terminal agent reports no event for a call that the user denied.
                self.update_item(item, "declined")
            else:
                self.update_item(item, "failed", payload=item.payload | {"stopped": True})

    def _store_final_status(
        self,
        turn: Turn,
        status: FinalStatus,
        stop_reason: str,
        error: TurnFailure | None,
        event: EventType,
    ) -> None:
        self._database.turns.update(
            turn.id,
            status=status,
            holds_path=None,
            stop_reason=stop_reason,
            error_code=error and error.code,
            error_message=error and error.message[:4000],
            completed_at=get_current_timestamp(),
        )
        self._database.add_event(event, turn.thread_id, {"turn": get_turn(self._database, turn.id)}, turn.id)


def _check_payload_size(payload: JsonObject) -> None:
    if (size := measure_json_bytes(payload)) > MAX_ITEM_BYTES:
        raise ValueError(
            f"The Item payload is {size:,} bytes; truncate it to MAX_ITEM_BYTES ({MAX_ITEM_BYTES:,})"
        )
