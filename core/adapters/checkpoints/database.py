"""The checkpoint database's schema and connection. Every method blocks and is thread-safe."""

import contextlib
import functools
import hashlib
import threading
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, cast

from pydantic import ConfigDict, TypeAdapter

from core.adapters.store.sqlite import begin_transaction, open_database

# The format version is the number of migrations. Never edit a released one: append another.
_MIGRATIONS = (
    """
    CREATE TABLE workspaces (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, used_at REAL NOT NULL);
    CREATE TABLE folders (
        workspace INTEGER NOT NULL REFERENCES workspaces ON DELETE CASCADE,
        path BLOB NOT NULL,
        -- Of its names and their stat data: while it holds, the folder's files need no look.
        digest BLOB,
        PRIMARY KEY (workspace, path)
    ) WITHOUT ROWID;
    CREATE TABLE files (
        workspace INTEGER NOT NULL REFERENCES workspaces ON DELETE CASCADE,
        folder BLOB NOT NULL,
        name BLOB NOT NULL,
        stamp TEXT,
        entry TEXT NOT NULL,
        PRIMARY KEY (workspace, folder, name)
    ) WITHOUT ROWID;
    CREATE TABLE turns (id TEXT PRIMARY KEY, root BLOB NOT NULL, state TEXT NOT NULL, used_at REAL NOT NULL);
    CREATE INDEX open_turns ON turns (root) WHERE state = 'open';
    CREATE TABLE steps (
        turn TEXT NOT NULL REFERENCES turns ON DELETE CASCADE,
        path BLOB NOT NULL,
        at_start TEXT,
        at_end TEXT,
        PRIMARY KEY (turn, path)
    ) WITHOUT ROWID;
    -- The data is that of a loose git object. An entry's text ends with the oid.
    CREATE TABLE blobs (oid TEXT NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE upkeep (pruned_at REAL NOT NULL);
    INSERT INTO upkeep VALUES (CAST(strftime('%s', 'now') AS REAL))
    """,
    """
    -- JSON of the types in core/domain/turn_boundary.py.
    ALTER TABLE workspaces ADD COLUMN inventory BLOB;
    ALTER TABLE turns ADD COLUMN start_record BLOB;
    ALTER TABLE turns ADD COLUMN end_record BLOB;
    CREATE TABLE staged_blobs (
        turn TEXT NOT NULL REFERENCES turns ON DELETE CASCADE,
        git_oid TEXT NOT NULL,
        oid TEXT NOT NULL,
        PRIMARY KEY (turn, git_oid)
    ) WITHOUT ROWID;
    CREATE TABLE reverted_paths (
        turn TEXT NOT NULL REFERENCES turns ON DELETE CASCADE,
        path BLOB NOT NULL,
        undo_id TEXT NOT NULL,
        PRIMARY KEY (turn, path)
    ) WITHOUT ROWID;
    -- Content-addressed JSON, shared by the checkpoints that have equal repository state or ignored files.
    CREATE TABLE documents (digest TEXT NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE document_blobs (
        document TEXT NOT NULL REFERENCES documents (digest) ON DELETE CASCADE,
        oid TEXT NOT NULL,
        PRIMARY KEY (document, oid)
    ) WITHOUT ROWID;
    -- Changes with each write to the workspace's files, so that a server can detect those of another.
    ALTER TABLE workspaces ADD COLUMN generation TEXT;
    ALTER TABLE workspaces ADD COLUMN ignored_stat_keys BLOB;
    ALTER TABLE workspaces ADD COLUMN ignored_document TEXT;
    ALTER TABLE workspaces ADD COLUMN repository_document TEXT;
    ALTER TABLE turns ADD COLUMN inventory BLOB;
    ALTER TABLE turns ADD COLUMN start_ignored_document TEXT;
    ALTER TABLE turns ADD COLUMN end_ignored_document TEXT;
    CREATE TABLE checkpoints (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        workspace INTEGER NOT NULL REFERENCES workspaces ON DELETE CASCADE,
        id TEXT NOT NULL UNIQUE,
        created_at REAL NOT NULL,
        reason TEXT NOT NULL,
        label TEXT,
        turn TEXT,
        head TEXT,
        branch TEXT,
        ignored_document TEXT NOT NULL,
        repository_document TEXT
    );
    CREATE INDEX checkpoints_by_workspace ON checkpoints (workspace, sequence);
    -- The entry at `checkpoint` of each path that changed before the next checkpoint.
    CREATE TABLE reverse_deltas (
        checkpoint INTEGER NOT NULL REFERENCES checkpoints ON DELETE CASCADE,
        path BLOB NOT NULL,
        entry TEXT,
        PRIMARY KEY (checkpoint, path)
    ) WITHOUT ROWID
    """,
)


@functools.cache
def _get_codec(record_type: Any) -> TypeAdapter[Any]:
    # Paths need not be UTF-8. A config applies to a dataclass only through an enclosing type.
    return TypeAdapter(
        record_type | None, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    )


def encode_json[T](record_type: type[T], record: T) -> bytes:
    return _get_codec(cast(Hashable, record_type)).dump_json(record)


class CheckpointDatabase:
    def __init__(self, directory: Path) -> None:
        self.connection = open_database(directory / "checkpoints.sqlite3", _MIGRATIONS)
        self._lock = threading.RLock()
        # Without auto-vacuum, pruning would never shrink the database file.
        if not self.run_query("PRAGMA auto_vacuum")[0][0]:
            self.connection.executescript("PRAGMA auto_vacuum = FULL; VACUUM")
        self.connection.executescript("PRAGMA journal_size_limit = 4194304; PRAGMA cache_size = -4096")

    def close(self) -> None:
        with self._lock:
            self.connection.close()

    @contextlib.contextmanager
    def begin_write(self, *, synced: bool = False) -> Iterator[None]:
        with self._lock:
            self.run_query(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            with begin_transaction(self.connection):
                yield

    def run_query(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self.connection.execute(query, values).fetchall()

    def execute_many(self, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        self.connection.executemany(statement, rows)

    def read_json[T](self, record_type: type[T], query: str, key: object) -> T | None:
        """Decode the JSON in the first column that `query` returns for `key`, or return None if there is none."""
        rows = self.run_query(query, key)
        record: T | None = _get_codec(cast(Hashable, record_type)).validate_json(
            (rows and rows[0][0]) or "null"
        )
        return record

    def read_document[T](self, record_type: type[T], digest: str | None) -> T | None:
        return self.read_json(record_type, "SELECT data FROM documents WHERE digest = ?", digest)

    def add_document[T](self, record_type: type[T], record: T, oids: Iterable[str]) -> str:
        """Store `record`, which protects the blobs `oids` from pruning, and return its digest."""
        data = encode_json(record_type, record)
        digest = hashlib.sha256(data).hexdigest()
        if not self.run_query("SELECT 1 FROM documents WHERE digest = ?", digest):
            with self.begin_write():
                self.run_query("INSERT OR IGNORE INTO documents VALUES (?, ?)", digest, data)
                self.execute_many(
                    "INSERT OR IGNORE INTO document_blobs VALUES (?, ?)", ((digest, oid) for oid in oids)
                )
        return digest
