"""Delivers the events that any server on the database stores to this server's listeners."""

from collections.abc import Callable

from core.adapters.store.database import Database
from protocol.event import Event


class EventBus:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._position = database.events.get_last_position()
        self.listeners: set[Callable[[Event], None]] = set()

    def publish_new_events(self) -> None:
        """Call every listener with each event that was stored since the last call, in order."""
        last_position = self._database.events.get_last_position()
        if last_position <= self._position:
            return
        previous_position, self._position = self._position, last_position
        for event in self._database.events.iter_by_position(after=previous_position, through=last_position):
            for listener in list(self.listeners):
                listener(event)
