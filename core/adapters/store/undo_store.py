"""The undo store: a separate database, so that its synchronous writes never block the main one.

Every method is blocking and thread-safe.
"""

import contextlib
import io
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from core.adapters.clock import format_timestamp
from core.adapters.store.corruption import has_quarantined_copy
from core.adapters.store.pack import Pack
from core.adapters.store.schema import UNDO_MIGRATIONS
from core.adapters.store.sqlite import begin_transaction, open_database, replace_path_prefix
from core.adapters.store.table import Table
from core.domain.manifest import Manifest
from core.domain.paging import take_page
from protocol.limits import MAX_UNDO_STORE_BYTES, MIB, UNDO_RETENTION_DAYS
from protocol.paths import from_wire, to_wire
from protocol.undo import UndoEntry

_DAY_SECONDS = 86_400
_PRUNE_INTERVAL_BYTES = 64 * MIB


class UndoStore:
    def __init__(self, directory: Path) -> None:
        self._path = directory / "undo.sqlite3"
        self._connection = open_database(self._path, UNDO_MIGRATIONS, salvage=True)
        self._entries = Table(self._connection, "entries", UndoEntry, ["paths", "not_kept"])
        self._pack_directory = directory / "packs"
        self._pack_directory.mkdir(mode=0o700, exist_ok=True)
        self._lock = threading.Lock()
        self._next_prune_time = 0.0
        self._bytes_since_prune = 0

    def create_pack(self, name: str) -> Pack:
        return Pack(self._pack_directory / name)

    def begin_entry(
        self, workspace: bytes, entry: UndoEntry, manifest: Manifest, pack: Pack, made_from: bytes | None
    ) -> None:
        """Store `entry` durably as pending, so that the caller may then overwrite the files that it backs up.

        `made_from` is the workspace that requested the change, if not `workspace`. Its history lists the
        entry too.
        """
        content = pack.seal()
        with self._write_transaction(is_durable=True):
            self._entries.insert(
                entry,
                workspace_path=to_wire(workspace),
                made_from=made_from and to_wire(made_from),
                pending=True,
            )
            self._connection.execute(
                "INSERT INTO bodies VALUES (?, ?, ?)", (entry.id, manifest.to_json(), content)
            )
            self._bytes_since_prune += entry.byte_size

    def finish_entry(self, entry_id: str) -> None:
        """Mark the entry as complete and the entry that it undoes as undone, and prune if that is due."""
        # On macOS, fsync leaves the changed files in the drive's cache. A durable commit flushes all of it.
        with self._write_transaction(is_durable=sys.platform == "darwin"):
            self._entries.update(entry_id, pending=False)
            if undone_id := self._entries.select_value("undoes", "WHERE id = ?", entry_id):
                self._entries.update(undone_id, undone_by=entry_id)
            if time.time() > self._next_prune_time or self._bytes_since_prune > _PRUNE_INTERVAL_BYTES:
                self._prune_entries()

    def delete_entry(self, entry_id: str) -> None:
        with self._lock:
            self._entries.delete_where("WHERE id = ?", entry_id)
        (self._pack_directory / entry_id).unlink(missing_ok=True)

    def list_pending_entries(self) -> list[tuple[str, bytes]]:
        """Return the id and workspace of each change that is in progress or was interrupted."""
        with self._lock:
            return [
                (row[0], from_wire(row[1]))
                for row in self._entries.select_columns("id, workspace_path", "WHERE pending")
            ]

    def list_entries(self, workspace: bytes, before: int, limit: int) -> tuple[list[UndoEntry], int | None]:
        """Return up to `limit` entries below the position `before`, newest first, and the next page's cursor."""
        with self._lock:
            clause = "WHERE (workspace_path = ? OR made_from = ?) AND position < ? ORDER BY position DESC"
            entries, has_more = take_page(
                self._entries.select_models(clause, *[to_wire(workspace)] * 2, before), limit
            )
            return entries, self._entries.select_value(
                "position", "WHERE id = ?", entries[-1].id
            ) if has_more else None

    def get_entry(self, entry_id: str) -> UndoEntry | None:
        with self._lock:
            return self._entries.get(entry_id)

    def list_undoable_ids(self, workspace: bytes) -> list[str]:
        """Return the ids of the changes that have not been undone, newest first."""
        clause = (
            "WHERE (workspace_path = ? OR made_from = ?) AND undone_by IS NULL AND operation != 'undo'"
            " ORDER BY position DESC"
        )
        with self._lock:
            return [row[0] for row in self._entries.select_columns("id", clause, *[to_wire(workspace)] * 2)]

    def find_owner(self, workspace: bytes, entry_id: str) -> bytes | None:
        """Return the root that the entry belongs to, if the history of `workspace` lists it."""
        clause = "WHERE id = ? AND (workspace_path = ? OR made_from = ?)"
        with self._lock:
            path = self._entries.select_value("workspace_path", clause, entry_id, *[to_wire(workspace)] * 2)
        return from_wire(path) if path else None

    def load_entry(self, workspace: bytes, entry_id: str) -> tuple[UndoEntry, Manifest, Pack] | None:
        """Return the entry with its manifest and open pack, or None unless it belongs to `workspace`."""
        with self._lock:
            entry = self._entries.select_first(
                "WHERE id = ? AND workspace_path = ?", entry_id, to_wire(workspace)
            )
            body = self._connection.execute(
                "SELECT manifest, content FROM bodies WHERE id = ?", (entry_id,)
            ).fetchone()
        if not entry or not body:
            return None
        path = self._pack_directory / entry_id
        stored = path.open("rb") if body["content"] is None else io.BytesIO(body["content"])
        return entry, Manifest.from_json(body["manifest"]), Pack(path, stored)

    def relocate_entries(self, old_path: bytes, new_path: bytes) -> None:
        """Move the entries of every workspace at or below `old_path` to `new_path`."""
        with self._lock, begin_transaction(self._connection):
            for column in ("workspace_path", "made_from"):
                replace_path_prefix(self._connection, "entries", column, to_wire(old_path), to_wire(new_path))

    def get_usage(self) -> tuple[int, int]:
        """Return the number of entries and their total size in bytes."""
        with self._lock:
            count, size = self._entries.select_columns("count(*), total(byte_size)")[0]
        return count, int(size)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextlib.contextmanager
    def _write_transaction(self, *, is_durable: bool) -> Iterator[None]:
        with self._lock:
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if is_durable else 'NORMAL'}")
            try:
                with begin_transaction(self._connection):
                    yield
            finally:
                self._connection.execute("PRAGMA synchronous = NORMAL")

    def _prune_entries(self) -> None:
        """Delete expired entries, the oldest ones beyond the size limit, and orphaned pack files."""
        self._next_prune_time, self._bytes_since_prune = time.time() + 3600, 0
        self._entries.delete_where(
            "WHERE NOT pending AND (created_at < ? OR position <= (SELECT max(position) FROM"
            " (SELECT position, sum(byte_size) OVER (ORDER BY position DESC) AS total FROM entries) WHERE total > ?))"
            " AND position < (SELECT max(position) FROM entries)",
            format_timestamp(time.time() - UNDO_RETENTION_DAYS * _DAY_SECONDS),
            MAX_UNDO_STORE_BYTES - _PRUNE_INTERVAL_BYTES,
        )
        # An orphaned pack may belong to a change that another server is preparing, or to an entry lost to
        # corruption.
        grace_seconds = UNDO_RETENTION_DAYS * _DAY_SECONDS if has_quarantined_copy(self._path) else 3600
        for pack in self._pack_directory.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if pack.stat().st_mtime < time.time() - grace_seconds and not self._entries.get(pack.name):
                    pack.unlink()
