"""Queries of the `attempts` table, which groups the Threads that received one prompt."""

import sqlite3


class AttemptTable:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def insert_attempt(self, thread_id: str, group_id: str, agent_index: int) -> None:
        self._connection.execute(
            "INSERT INTO attempts (thread_id, group_id, agent_index) VALUES (?, ?, ?)",
            (thread_id, group_id, agent_index),
        )

    def find_group_id(self, thread_id: str) -> str | None:
        query = "SELECT group_id FROM attempts WHERE thread_id = ?"
        return next((row[0] for row in self._connection.execute(query, (thread_id,)).fetchall()), None)

    def list_group(self, project_id: str, group_id: str) -> dict[int, str]:
        """Return the id of each Thread in the group, by the index of its agent in the request."""
        query = (
            "SELECT agent_index, thread_id FROM attempts JOIN threads ON threads.id = thread_id"
            " WHERE project_id = ? AND group_id = ? ORDER BY agent_index"
        )
        return {row[0]: row[1] for row in self._connection.execute(query, (project_id, group_id)).fetchall()}
