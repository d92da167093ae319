"""Queries of the `squash_merges` table."""

import json
import sqlite3
from collections.abc import Collection


class SquashMergeTable:
    """Links each squash commit to the worktree commit that it merged, which git does not record."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def insert_squash(self, project_id: str, squash_commit: str, tip: str) -> None:
        self._connection.execute(
            "REPLACE INTO squash_merges (project_id, squash_commit, tip) VALUES (?, ?, ?)",
            (project_id, squash_commit, tip),
        )

    def find_squashes(self, tips: Collection[str]) -> list[tuple[str, str]]:
        """Return (squash commit, tip) for each squash of one of `tips`."""
        query = "SELECT squash_commit, tip FROM squash_merges WHERE tip IN (SELECT value FROM json_each(?))"
        return list(map(tuple, self._connection.execute(query, (json.dumps(list(tips)),)).fetchall()))
