"""Queries of the `comments`, `viewed_marks` and `viewed_patches` tables."""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from core.adapters.store.table import Table
from protocol.review import Comment

_ORDER_AND_OFFSET = "ORDER BY path, line, created_at LIMIT -1 OFFSET ?"


class CommentTable(Table[Comment]):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "comments", Comment)

    def find_in_thread(self, thread_id: str, comment_id: str) -> Comment | None:
        return self.select_first("WHERE id = ? AND thread_id = ?", comment_id, thread_id)

    def iter_in_thread(self, thread_id: str, path: str | None, offset: int) -> Iterator[Comment]:
        """Yield the Thread's comments on `path`, or on every file if it is None, by path and line."""
        return self.select_models(
            f"WHERE thread_id = ? AND path = coalesce(?, path) {_ORDER_AND_OFFSET}", thread_id, path, offset
        )

    def iter_unresolved(self, thread_id: str, offset: int) -> Iterator[Comment]:
        """Yield the Thread's unresolved comments, by path and line."""
        return self.select_models(
            f"WHERE thread_id = ? AND NOT resolved {_ORDER_AND_OFFSET}", thread_id, offset
        )

    def get_anchor_json(self, comment_id: str) -> str:
        anchor: str = self.select_value("anchor", "WHERE id = ?", comment_id)
        return anchor


class ViewedPatch(NamedTuple):
    """The hunks that a mark covers. `old_digest` identifies the content that they apply to."""

    path: str
    fingerprint: str
    old_digest: str
    body: bytes


class ViewedMarkTable:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def insert_mark(self, thread_id: str, path: str, fingerprint: str) -> None:
        self._connection.execute(
            "INSERT INTO viewed_marks (thread_id, path, fingerprint) VALUES (?, ?, ?)",
            (thread_id, path, fingerprint),
        )

    def prune_marks(self, thread_id: str, path: str, fingerprint: str, *, retain_count: int) -> None:
        """Delete the file's mark for `fingerprint`, and all its marks but the newest `retain_count`."""
        self._connection.execute(
            "DELETE FROM viewed_marks WHERE thread_id = ?1 AND path = ?2 AND (fingerprint = ?3 OR rowid NOT IN"
            " (SELECT rowid FROM viewed_marks WHERE thread_id = ?1 AND path = ?2 ORDER BY rowid DESC LIMIT ?4))",
            (thread_id, path, fingerprint, retain_count),
        )

    def list_marks(self, thread_id: str, paths: Sequence[str]) -> set[tuple[str, str]]:
        """Return the path and fingerprint of each of the Thread's marks on `paths`."""
        rows = self._connection.execute(
            "SELECT path, fingerprint FROM viewed_marks"
            " WHERE thread_id = ? AND path IN (SELECT value FROM json_each(?))",
            (thread_id, to_json(paths).decode()),
        )
        return {(path, fingerprint) for path, fingerprint in rows}

    def insert_patch(self, thread_id: str, patch: ViewedPatch) -> None:
        """Store `patch` if its mark exists, replacing the file's earlier one for the same old content."""
        self._connection.execute(
            "INSERT OR REPLACE INTO viewed_patches (thread_id, path, fingerprint, old_digest, body)"
            " SELECT thread_id, path, fingerprint, ?4, ?5 FROM viewed_marks"
            " WHERE thread_id = ?1 AND path = ?2 AND fingerprint = ?3",
            (thread_id, patch.path, patch.fingerprint, patch.old_digest, zlib.compress(patch.body, 1)),
        )

    def find_patch(self, thread_id: str, path: str, old_digest: str) -> bytes | None:
        row = self._connection.execute(
            "SELECT body FROM viewed_patches WHERE thread_id = ? AND path = ? AND old_digest = ?",
            (thread_id, path, old_digest),
        ).fetchone()
        return zlib.decompress(row[0]) if row else None

    def prune_patches(self, max_bytes: int) -> None:
        """Delete the oldest patches until the rest fit `max_bytes`. Each is charged 1 KiB for its row."""
        self._connection.execute(
            "DELETE FROM viewed_patches WHERE rowid <= (SELECT id FROM"
            " (SELECT rowid AS id, sum(length(body) + 1024) OVER (ORDER BY rowid DESC) AS total FROM viewed_patches)"
            " WHERE total > ? ORDER BY id DESC LIMIT 1)",
            (max_bytes,),
        )
