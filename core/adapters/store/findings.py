"""Queries of the `dismissed_findings` table."""

import sqlite3


class DismissedFindingTable:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def set_dismissed(self, thread_id: str, finding_id: str, dismissed: bool) -> None:
        self._connection.execute(
            "INSERT OR IGNORE INTO dismissed_findings (thread_id, finding_id) VALUES (?, ?)"
            if dismissed
            else "DELETE FROM dismissed_findings WHERE thread_id = ? AND finding_id = ?",
            (thread_id, finding_id),
        )

    def list_ids(self, thread_id: str) -> set[str]:
        rows = self._connection.execute(
            "SELECT finding_id FROM dismissed_findings WHERE thread_id = ?", (thread_id,)
        )
        return {row[0] for row in rows}
