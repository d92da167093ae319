"""Queries of the `drafts` table."""

import sqlite3
from collections.abc import Iterator

from protocol.draft import DraftEntry


class DraftTable:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def iter_entries(self, scope: str, after_key: str) -> Iterator[DraftEntry]:
        """Yield the drafts of `scope` whose key sorts after `after_key`, in key order."""
        query = "SELECT key, revision FROM drafts WHERE scope = ? AND key > ? ORDER BY key"
        for key, revision in self._connection.execute(query, (scope, after_key)).fetchall():
            yield DraftEntry(key=key, revision=revision)

    def find_content(self, scope: str, key: str) -> tuple[str, bytes] | None:
        """Return the draft's revision and UTF-8 content."""
        query = "SELECT revision, content FROM drafts WHERE scope = ? AND key = ?"
        return next(map(tuple, self._connection.execute(query, (scope, key)).fetchall()), None)

    def has_conflict(self, scope: str, key: str, expected_revision: str | None, writer_id: str) -> bool:
        """Return whether the draft exists with neither `expected_revision` nor `writer_id`."""
        query = "SELECT 1 FROM drafts WHERE scope = ? AND key = ? AND revision IS NOT ? AND writer_id != ?"
        return bool(self._connection.execute(query, (scope, key, expected_revision, writer_id)).fetchall())

    def replace_draft(self, scope: str, key: str, revision: str, writer_id: str, content: bytes) -> None:
        self._connection.execute(
            "REPLACE INTO drafts (scope, key, revision, writer_id, content) VALUES (?, ?, ?, ?, ?)",
            (scope, key, revision, writer_id, content),
        )

    def delete_draft(self, scope: str, key: str) -> None:
        self._connection.execute("DELETE FROM drafts WHERE scope = ? AND key = ?", (scope, key))
