"""The checkpoint store: each workspace's latest state, each Turn's changes, and file contents.

Checkpoints are incremental. Each updates the `files` table and records the differences, for the timeline and for
each open Turn, so its cost is proportional to the change. Every method blocks and is thread-safe.
"""

import itertools
import json
import os
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from core.adapters.checkpoints.database import CheckpointDatabase, encode_json
from core.adapters.checkpoints.timeline import StateDocuments, Timeline, TimelineEntry
from core.adapters.store.sqlite import replace_path_prefix
from core.domain.checkpoint import CheckpointEntry, IgnoredFiles, Step, decode_entry
from core.domain.turn_boundary import Inventory, TurnEnd, TurnStart
from protocol.errors import WorkbenchError

_MAX_SQL_VARIABLES = 900

# "late" means that the end checkpoint was taken some time after the Turn ended.
type StoredTurnState = Literal["open", "ended", "late"]


class CheckpointRecord(NamedTuple):
    root: bytes
    state: StoredTurnState


class FileRecord(NamedTuple):
    """A file's entry and the stat key that validates it. If `stat_key` is None, the file is read again next time."""

    stat_key: str | None
    entry: CheckpointEntry


@dataclass
class CheckpointUpdate:
    """A batch of changes since the workspace's last checkpoint. Files are keyed by (directory, name)."""

    blobs: dict[str, bytes] = field(default_factory=dict)
    files: dict[tuple[bytes, bytes], FileRecord] = field(default_factory=dict)
    deleted_files: list[tuple[bytes, bytes]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)


class DirectoryUpdate(NamedTuple):
    """The digests of the directories whose files are up to date, and the deleted directories."""

    digests: dict[bytes, bytes | None]
    deleted_paths: list[bytes]


class NewTurn(NamedTuple):
    """A Turn to open. `staged_blobs` maps the git oid of each blob staged at its start to the stored oid."""

    id: str
    start: TurnStart
    staged_blobs: dict[str, str]
    inventory: Inventory


@dataclass
class CheckpointCommit:
    """What finishes a capture. Without `checkpoint`, the timeline gets no entry."""

    directories: DirectoryUpdate
    documents: StateDocuments
    ignored_stat_keys: dict[bytes, str]
    checkpoint: TimelineEntry | None = None
    new_turn: NewTurn | None = None
    turn_states: dict[str, StoredTurnState] = field(default_factory=dict)


class CheckpointStore:
    def __init__(self, directory: Path) -> None:
        self.commit_directory = directory / "commits"
        self.database = CheckpointDatabase(directory)
        self.timeline = Timeline(self.database)

    def close(self) -> None:
        self.database.close()

    def read_record(self, turn_id: str) -> CheckpointRecord | None:
        rows = self.database.run_query("SELECT root, state FROM turns WHERE id = ?", turn_id)
        return CheckpointRecord(*rows[0]) if rows else None

    def list_open_turns(self) -> dict[str, bytes]:
        """Return the root of each Turn that has no end checkpoint yet."""
        return dict(self.database.run_query("SELECT id, root FROM turns WHERE state = 'open'"))

    def read_start(self, turn_id: str) -> TurnStart | None:
        """Return None for a Turn that was stored in format 1."""
        return self.database.read_json(TurnStart, "SELECT start_record FROM turns WHERE id = ?", turn_id)

    def read_end(self, turn_id: str) -> TurnEnd | None:
        return self.database.read_json(TurnEnd, "SELECT end_record FROM turns WHERE id = ?", turn_id)

    def write_end(self, turn_id: str, end: TurnEnd) -> None:
        with self.database.begin_write():
            self.database.run_query(
                "UPDATE turns SET end_record = ? WHERE id = ?", encode_json(TurnEnd, end), turn_id
            )

    def read_inventory(self, root: bytes) -> Inventory:
        """Return the inventory from the start of the workspace's latest Turn."""
        return (
            self.database.read_json(Inventory, "SELECT inventory FROM workspaces WHERE path = ?", root) or {}
        )

    def read_turn_inventory(self, turn_id: str) -> Inventory:
        """Return the inventory from the start of an open Turn."""
        return self.database.read_json(Inventory, "SELECT inventory FROM turns WHERE id = ?", turn_id) or {}

    def read_generation(self, root: bytes) -> str | None:
        """Return the result of the latest `commit_checkpoint`, or None if a capture has begun to write since."""
        rows = self.database.run_query("SELECT generation FROM workspaces WHERE path = ?", root)
        return rows[0][0] if rows else None

    def read_ignored_records(self, root: bytes) -> dict[bytes, FileRecord]:
        """Return the ignored files of the workspace's latest capture."""
        stat_keys = self.database.read_json(
            dict[bytes, str], "SELECT ignored_stat_keys FROM workspaces WHERE path = ?", root
        )
        query = "SELECT data FROM workspaces JOIN documents ON digest = ignored_document WHERE path = ?"
        entries = self.database.read_json(IgnoredFiles, query, root) or {}
        return {path: FileRecord((stat_keys or {}).get(path), entry) for path, entry in entries.items()}

    def read_turn_ignored_files(self, turn_id: str, boundary: Literal["start", "end"]) -> IgnoredFiles | None:
        query = f"SELECT data FROM turns JOIN documents ON digest = {boundary}_ignored_document WHERE id = ?"
        return self.database.read_json(IgnoredFiles, query, turn_id)

    def add_ignored_files(self, entries: IgnoredFiles) -> str:
        """Store `entries` as a document, and return its digest."""
        return self.database.add_document(IgnoredFiles, entries, (entry.oid for entry in entries.values()))

    def write_end_ignored_files(self, turn_id: str, entries: IgnoredFiles) -> None:
        digest = self.add_ignored_files(entries)
        with self.database.begin_write():
            self.database.run_query("UPDATE turns SET end_ignored_document = ? WHERE id = ?", digest, turn_id)

    def read_staged_blobs(self, turn_id: str) -> dict[str, str]:
        return dict(self.database.run_query("SELECT git_oid, oid FROM staged_blobs WHERE turn = ?", turn_id))

    def read_reverted_paths(self, turn_id: str) -> dict[bytes, str]:
        """Return the undo id of each path's latest revert."""
        return dict(
            self.database.run_query("SELECT path, undo_id FROM reverted_paths WHERE turn = ?", turn_id)
        )

    def add_reverted_paths(self, turn_id: str, paths: Iterable[bytes], undo_id: str) -> None:
        with self.database.begin_write():
            self.database.execute_many(
                "REPLACE INTO reverted_paths SELECT id, ?, ? FROM turns WHERE id = ?",
                ((path, undo_id, turn_id) for path in paths),
            )

    def find_start_oids(self, turn_id: str, oids: Collection[str]) -> set[str]:
        """Return those of `oids` that the Turn's start captured, given that its end is the latest checkpoint."""
        rows = self.database.run_query(
            "SELECT oid FROM (SELECT substr(at_start, -64) AS oid FROM steps WHERE turn = ?1 UNION ALL"
            " SELECT substr(entry, -64) FROM files JOIN workspaces w ON w.id = workspace JOIN turns t ON root = w.path"
            " WHERE t.id = ?1 AND CAST(folder || name AS BLOB) NOT IN (SELECT path FROM steps WHERE turn = ?1))"
            " WHERE oid IN (SELECT value FROM json_each(?2))",
            turn_id,
            json.dumps(list(oids)),
        )
        return {oid for (oid,) in rows}

    def add_blob(self, oid: str, data: bytes) -> None:
        with self.database.begin_write():
            self.database.run_query("INSERT OR IGNORE INTO blobs VALUES (?, ?)", oid, data)

    def read_steps(self, turn_id: str) -> list[Step]:
        rows = self.database.run_query("SELECT path, at_start, at_end FROM steps WHERE turn = ?", turn_id)
        return [Step(path, old and decode_entry(old), new and decode_entry(new)) for path, old, new in rows]

    def read_digests(
        self, root: bytes, directories: Iterable[bytes] | None = None
    ) -> dict[bytes, bytes | None]:
        """Return the digest of `directories`, or of all, in `root`. None forces a comparison of its files."""
        query = "SELECT f.path, digest FROM folders f JOIN workspaces w ON w.id = workspace WHERE w.path = ?"
        if directories is None:
            return dict(self.database.run_query(query, root))
        return dict(
            row
            for path in directories
            for row in self.database.run_query(f"{query} AND f.path = ?", root, path)
        )

    def read_files(self, root: bytes, directory: bytes) -> dict[bytes, tuple[str | None, str]]:
        """Return the stat key and encoded entry of each file in `directory`. Most entries are never decoded."""
        rows = self.database.run_query(
            "SELECT name, stamp, entry FROM files JOIN workspaces ON id = workspace WHERE path = ? AND folder = ?",
            root,
            directory,
        )
        return {name: (stat_key, entry) for name, stat_key, entry in rows}

    def find_missing_oids(self, oids: Collection[str]) -> set[str]:
        """Return the subset of `oids` that are not stored."""
        missing = set(oids)
        for batch in itertools.batched(oids, _MAX_SQL_VARIABLES, strict=False):
            query = f"SELECT oid FROM blobs WHERE oid IN ({', '.join('?' * len(batch))})"
            missing -= {oid for (oid,) in self.database.run_query(query, *batch)}
        return missing

    def read_blob(self, oid: str) -> bytes:
        """Return the compressed loose object `oid`. Raise NOT_SUPPORTED if it has been pruned."""
        if rows := self.database.run_query("SELECT data FROM blobs WHERE oid = ?", oid):
            return bytes(rows[0][0])
        raise WorkbenchError("NOT_SUPPORTED", "This checkpoint has just expired. Nothing was changed.")

    def apply_update(self, root: bytes, update: CheckpointUpdate) -> None:
        """Store `update`, and add its steps to the timeline and to each open Turn of the workspace at `root`.

        An interruption after this loses nothing: the affected directories have no digest until
        `commit_checkpoint`, so the next checkpoint compares them again.
        """
        with self.database.begin_write():
            workspace_id = self._upsert_workspace(root)
            self.database.execute_many("INSERT OR IGNORE INTO blobs VALUES (?, ?)", update.blobs.items())
            changed_directories = {directory for directory, _ in (*update.files, *update.deleted_files)}
            self.database.execute_many(
                f"REPLACE INTO folders VALUES ({workspace_id}, ?, NULL)", zip(changed_directories)
            )
            self.database.execute_many(
                f"REPLACE INTO files VALUES ({workspace_id}, ?, ?, ?, ?)",
                (
                    (*file_key, record.stat_key, record.entry.encode())
                    for file_key, record in sorted(update.files.items())
                ),
            )
            self.database.execute_many(
                f"DELETE FROM files WHERE workspace = {workspace_id} AND folder = ? AND name = ?",
                update.deleted_files,
            )
            self.timeline.add_steps(workspace_id, update.steps)
            for (turn_id,) in self.database.run_query(
                "SELECT id FROM turns WHERE root = ? AND state = 'open'", root
            ):
                self.database.execute_many(
                    "INSERT INTO steps VALUES (?, ?, ?, ?)"
                    " ON CONFLICT (turn, path) DO UPDATE SET at_end = excluded.at_end",
                    (
                        (turn_id, path, old and old.encode(), new and new.encode())
                        for path, old, new, _ in update.steps
                    ),
                )

    def commit_checkpoint(self, root: bytes, commit: CheckpointCommit) -> str:
        """Finish a capture of the workspace at `root`, and return the workspace's new generation.

        This and all earlier writes are synced to disk, since an agent may destroy files as soon as it returns.
        """
        now, generation = time.time(), os.urandom(8).hex()
        with self.database.begin_write(synced=True):
            workspace_id = self._upsert_workspace(root)
            self.database.execute_many(
                f"REPLACE INTO folders VALUES ({workspace_id}, ?, ?)", commit.directories.digests.items()
            )
            self.database.execute_many(
                f"DELETE FROM folders WHERE workspace = {workspace_id} AND path = ?",
                zip(commit.directories.deleted_paths),
            )
            self.database.run_query(
                "UPDATE workspaces SET generation = ?, ignored_stat_keys = ?, ignored_document = ?,"
                " repository_document = ? WHERE id = ?",
                generation,
                encode_json(dict[bytes, str], commit.ignored_stat_keys),
                *commit.documents,
                workspace_id,
            )
            for turn_id, state in commit.turn_states.items():
                self.database.run_query(
                    "UPDATE turns SET state = ?1, used_at = ?2, inventory = iif(?1 = 'open', inventory, NULL)"
                    " WHERE id = ?3 AND state = 'open'",
                    state,
                    now,
                    turn_id,
                )
            if commit.checkpoint:
                self.timeline.add_checkpoint(workspace_id, commit.checkpoint)
            if commit.new_turn:
                self._open_turn(root, commit.new_turn, commit.documents.ignored)
        return generation

    def relocate_workspaces(self, old_path: bytes, new_path: bytes) -> None:
        """Move the checkpoints of every workspace at or below `old_path` to `new_path`."""
        with self.database.begin_write():
            replace_path_prefix(
                self.database.connection, "workspaces", "path", old_path, new_path, overwrite=True
            )
            replace_path_prefix(self.database.connection, "turns", "root", old_path, new_path)

    def _open_turn(self, root: bytes, turn: NewTurn, ignored_document: str) -> None:
        inventory = encode_json(Inventory, turn.inventory)
        self.database.run_query(
            "INSERT INTO turns (id, root, state, used_at, start_record, inventory, start_ignored_document)"
            " VALUES (?, ?, 'open', ?, ?, ?, ?)",
            turn.id,
            root,
            time.time(),
            encode_json(TurnStart, turn.start),
            inventory,
            ignored_document,
        )
        self.database.execute_many(
            "INSERT INTO staged_blobs VALUES (?, ?, ?)",
            ((turn.id, *oids) for oids in turn.staged_blobs.items()),
        )
        self.database.run_query("UPDATE workspaces SET inventory = ? WHERE path = ?", inventory, root)

    def _upsert_workspace(self, root: bytes) -> int:
        self.database.run_query("INSERT OR IGNORE INTO workspaces (path, used_at) VALUES (?, 0)", root)
        self.database.run_query(
            "UPDATE workspaces SET used_at = ?, generation = NULL WHERE path = ?", time.time(), root
        )
        return int(self.database.run_query("SELECT id FROM workspaces WHERE path = ?", root)[0][0])
