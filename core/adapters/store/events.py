"""Queries of the `events` table. `position` orders all events; `sequence` orders those of one Thread."""

import sqlite3
from collections.abc import Iterator

from core.adapters.store.table import Table
from protocol.event import Event


class EventTable(Table[Event]):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "events", Event, ["payload"])

    def get_last_position(self) -> int:
        """Return the highest position, or 0 if there is no event."""
        return int(self.select_value("max(position)") or 0)

    def get_last_sequence(self, thread_id: str) -> int:
        """Return the Thread's highest sequence number, or 0 if it has no event."""
        return int(self.select_value("max(sequence)", "WHERE thread_id = ?", thread_id) or 0)

    def iter_by_position(self, *, after: int, through: int) -> Iterator[Event]:
        """Yield the events with `after < position <= through`, in order."""
        return self.select_models("WHERE position > ? AND position <= ? ORDER BY position", after, through)

    def iter_in_thread(self, thread_id: str, after: int) -> Iterator[Event]:
        """Yield the Thread's events whose sequence number is greater than `after`, in order."""
        return self.select_models("WHERE thread_id = ? AND sequence > ? ORDER BY sequence", thread_id, after)
