"""The timeline of each workspace, stored as reverse deltas. Every method blocks and is thread-safe.

The `files` table holds the latest state. A path's entry at a checkpoint is that of the earliest delta from that
checkpoint on, or the latest one if there is no such delta. So reading a checkpoint costs what has changed since.
"""

import os
from collections.abc import Iterable
from typing import NamedTuple

from core.adapters.checkpoints.database import CheckpointDatabase
from core.domain.checkpoint import CheckpointEntry, IgnoredFiles, Step, decode_entry
from core.domain.turn_boundary import RepositoryState
from protocol.checkpoint import CheckpointReason

_SELECT_CHECKPOINTS = (
    "SELECT c.id, created_at, reason, label, turn, head, branch, c.ignored_document, c.repository_document, sequence"
    " FROM checkpoints c JOIN workspaces w ON w.id = workspace WHERE w.path = ?"
)


class StoredRepository(NamedTuple):
    """`staged_blobs` maps the git oid of each staged blob that the store holds to its stored oid."""

    state: RepositoryState
    staged_blobs: dict[str, str]


class StateDocuments(NamedTuple):
    """The digests of a capture's `IgnoredFiles` and `StoredRepository`."""

    ignored: str
    repository: str | None


class TimelineEntry(NamedTuple):
    """A checkpoint. `sequence` orders the checkpoints, and is assigned when one is stored."""

    id: str
    created_at: float
    reason: CheckpointReason
    label: str | None
    turn_id: str | None
    head: str | None
    branch: str | None
    ignored_document: str
    repository_document: str | None
    sequence: int = 0


class Timeline:
    def __init__(self, database: CheckpointDatabase) -> None:
        self._database = database

    def add_checkpoint(self, workspace_id: int, checkpoint: TimelineEntry) -> None:
        """Mark the workspace's latest state as `checkpoint`. The caller holds a write transaction."""
        self._database.run_query(
            "INSERT INTO checkpoints VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            workspace_id,
            *checkpoint[:-1],
        )

    def add_steps(self, workspace_id: int, steps: Iterable[Step]) -> None:
        """Record the entries that `steps` replace. The caller holds a write transaction."""
        query = "SELECT max(sequence) FROM checkpoints WHERE workspace = ?"
        if sequence := self._database.run_query(query, workspace_id)[0][0]:
            self._database.execute_many(
                "INSERT OR IGNORE INTO reverse_deltas VALUES (?, ?, ?)",
                ((sequence, step.path, step.before and step.before.encode()) for step in steps),
            )

    def add_repository(self, repository: StoredRepository) -> str:
        return self._database.add_document(StoredRepository, repository, repository.staged_blobs.values())

    def read_repository(self, checkpoint: TimelineEntry) -> StoredRepository | None:
        return self._database.read_document(StoredRepository, checkpoint.repository_document)

    def read_ignored_files(self, checkpoint: TimelineEntry) -> IgnoredFiles:
        return self._database.read_document(IgnoredFiles, checkpoint.ignored_document) or {}

    def list_checkpoints(
        self, root: bytes, limit: int, max_sequence: int | None = None, max_time: float | None = None
    ) -> list[TimelineEntry]:
        """Return up to `limit` checkpoints of the workspace at `root`, the newest first."""
        rows = self._database.run_query(
            f"{_SELECT_CHECKPOINTS} AND sequence <= coalesce(?, sequence)"
            " AND created_at <= coalesce(?, created_at) ORDER BY sequence DESC LIMIT ?",
            root,
            max_sequence,
            max_time,
            limit,
        )
        return [TimelineEntry(*row) for row in rows]

    def find_checkpoints(self, root: bytes, id_prefix: str) -> list[TimelineEntry]:
        """Return up to two checkpoints of the workspace at `root` whose id starts with `id_prefix`."""
        query = f"{_SELECT_CHECKPOINTS} AND instr(c.id, ?) = 1 LIMIT 2"
        return [TimelineEntry(*row) for row in self._database.run_query(query, root, id_prefix)]

    def find_current_checkpoint(self, root: bytes, documents: StateDocuments) -> TimelineEntry | None:
        """Return the newest checkpoint if it has `documents` and no file has changed since."""
        for checkpoint in self.list_checkpoints(root, 1):
            query = "SELECT 1 FROM reverse_deltas WHERE checkpoint = ? LIMIT 1"
            if documents == (checkpoint.ignored_document, checkpoint.repository_document):
                return None if self._database.run_query(query, checkpoint.sequence) else checkpoint
        return None

    def read_steps(self, root: bytes, checkpoint: TimelineEntry) -> list[Step]:
        """Return the steps from `checkpoint` to the latest state. The caller holds the workspace's capture lock."""
        # SQLite takes a bare column from the row that has the minimum.
        rows = self._database.run_query(
            "SELECT d.path, entry, min(sequence) FROM checkpoints JOIN reverse_deltas d ON checkpoint = sequence"
            " WHERE workspace = (SELECT id FROM workspaces WHERE path = ?) AND sequence >= ? GROUP BY d.path",
            root,
            checkpoint.sequence,
        )
        return [
            Step(path, entry and decode_entry(entry), self.find_entry(root, path)) for path, entry, _ in rows
        ]

    def find_entry(self, root: bytes, path: bytes) -> CheckpointEntry | None:
        """Return the latest entry of `path`."""
        name = os.path.basename(path)
        rows = self._database.run_query(
            "SELECT entry FROM files JOIN workspaces ON id = workspace WHERE path = ? AND folder = ? AND name = ?",
            root,
            path.removesuffix(name),
            name,
        )
        return decode_entry(rows[0][0]) if rows else None
