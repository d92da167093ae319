"""Tracks who keeps each active Turn alive: a server, through a file lock, or a terminal agent's process."""

import contextlib
import os

from core.adapters.locks import FileLocks
from core.adapters.store.database import Database


class TurnClaims:
    def __init__(self, database: Database, locks: FileLocks) -> None:
        self._database = database
        self._locks = locks
        self._locks_by_turn_id: dict[str, contextlib.ExitStack] = {}

    def claim_turn(self, turn_id: str) -> None:
        """Hold the Turn's file lock, which shows other servers that this server will end it."""
        if turn_id not in self._locks_by_turn_id:
            lock_stack = contextlib.ExitStack()
            lock_stack.enter_context(self._locks.lock_shared(turn_id.encode()))
            self._locks_by_turn_id[turn_id] = lock_stack

    def release_turn(self, turn_id: str) -> None:
        """Release the Turn's lock if this server holds it, and delete the lock file unless the Turn is active."""
        if lock_stack := self._locks_by_turn_id.pop(turn_id, None):
            lock_stack.close()
        if not self._database.turns.find_active(turn_id):
            self._locks.delete_lock_file(turn_id.encode())

    def is_orphaned(self, turn_id: str) -> bool:
        """Return whether no server claims the Turn, and it has no terminal agent that still runs."""
        if turn_id in self._locks_by_turn_id or self._locks.is_locked(turn_id.encode()):
            return False
        if identity := self._database.turns.get_agent_process(turn_id):
            from core.adapters.hooks.processes import find_process

            return find_process(identity) is None
        return True

    def list_enclosing_turn_ids(self) -> list[str]:
        """Return the ids of the active Turns whose agent or command started this process."""
        return list(filter(self._is_enclosing_turn, self._database.turns.list_active_paths()))

    def _is_enclosing_turn(self, turn_id: str) -> bool:
        if identity := self._database.turns.get_agent_process(turn_id):
            from core.adapters.hooks.processes import is_own_ancestor

            return is_own_ancestor(identity)
        return turn_id == os.environ.get("WORKBENCH_RUN_ID")
