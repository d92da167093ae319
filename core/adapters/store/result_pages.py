"""Queries of the `test_pages` table, which holds a run's per-test results as JSON arrays."""

import sqlite3


class ResultPageTable:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def insert_page(self, item_id: str, number: int, tests_json: str) -> None:
        self._connection.execute(
            "INSERT INTO test_pages (item_id, number, tests) VALUES (?, ?, ?)", (item_id, number, tests_json)
        )

    def find_page(self, item_id: str, number: int) -> str | None:
        query = "SELECT tests FROM test_pages WHERE item_id = ? AND number = ?"
        row = self._connection.execute(query, (item_id, number)).fetchone()
        return str(row[0]) if row else None

    def has_page(self, item_id: str, number: int) -> bool:
        query = "SELECT 1 FROM test_pages WHERE item_id = ? AND number = ?"
        return self._connection.execute(query, (item_id, number)).fetchone() is not None
