"""Stores a terminal agent's tool calls as Items, and whether its Turn waits for permission."""

import os

from core.adapters.store.database import Database
from core.application.runtime.turn_log import TurnLog
from core.domain.agent_activity import ToolCall
from protocol.base import JsonObject
from protocol.conversation import Item, Turn


class ToolItems:
    """The tool calls of `turn`, whose workspace is `root`. All state is in the database, so it outlives a server."""

    def __init__(self, database: Database, turns: TurnLog, turn: Turn, root: bytes) -> None:
        self._database = database
        self._turns = turns
        self._turn = turn
        self._root_prefix = os.path.join(os.fsdecode(root), "")

    def start_call(self, call: ToolCall) -> None:
        with self._database.transaction():
            self._add_item(call._replace(status="in_progress"))
            # No event reports a denial, but the agent's next call shows that it no longer waits.
            self._turns.set_waiting(self._turn.id, is_waiting=False)

    def request_permission(self, call: ToolCall) -> None:
        """Mark the call that awaits the user as pending. Most agents omit its id, and some also its arguments."""
        payload = self._build_payload(call)
        with self._database.transaction():
            items = [item for item in self._list_unfinished() if item.status == "in_progress"]
            for field in ("callId", "command", "paths", "title"):
                if matches := [
                    item for item in items if payload[field] and item.payload[field] == payload[field]
                ]:
                    items = matches
                    break
            if items:
                self._turns.update_item(items[-1], "pending")
            # A notification, which names no tool, may arrive after its call has finished.
            if items or call.title:
                self._turns.set_waiting(self._turn.id, is_waiting=True)

    def update_call(self, call: ToolCall) -> bool:
        """Store the status and result of `call`. Return False if its start was never reported."""
        with self._database.transaction():
            item = self._database.items.find_last_tool_call(self._turn.id, call.id)
            if item and item.status in ("pending", "in_progress"):
                self.set_status(item, call)
            elif call.title and (item is None or item.status != "declined"):
                # Without ids, identical calls are told apart only by their order.
                unfinished = [each for each in self._list_unfinished() if each.payload["callId"] == call.id]
                if unfinished:
                    self.set_status(unfinished[0], call)
                elif item is None:
                    self._add_item(call)
        return item is not None

    def set_status(self, item: Item, call: ToolCall) -> None:
        """Give `item` the status of `call`. The Turn resumes unless a later call awaits permission."""
        payload = self._build_payload(call) if call.title else None
        with self._database.transaction():
            self._turns.update_item(item, call.status or "completed", payload=payload)
            if not any(
                other.status == "pending" and (other.ordinal > item.ordinal or item.status != "pending")
                for other in self._list_unfinished()
            ):
                self._turns.set_waiting(self._turn.id, is_waiting=False)

    def _list_unfinished(self) -> list[Item]:
        return self._database.items.list_unfinished(self._turn.id)

    def _add_item(self, call: ToolCall) -> None:
        payload = self._build_payload(call)
        self._turns.add_item(
            self._turn, call.item_kind, call.status or "completed", payload["title"], payload
        )

    def _build_payload(self, call: ToolCall) -> JsonObject:
        payload = call.build_payload(lambda path: os.path.normpath(path).removeprefix(self._root_prefix))
        if call.title and call.kind != "execute" and payload["paths"]:
            payload["title"] = f"{payload['title']} {', '.join(payload['paths'])}"[:1000]
        return payload | {"callId": call.id}
