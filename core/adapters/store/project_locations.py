"""Queries for each project's path and identity."""

import sqlite3
from typing import NamedTuple

from core.adapters.store.sqlite import replace_path_prefix
from core.domain.project_identity import ProjectIdentity
from protocol.paths import from_wire, to_wire

_PATH_COLUMNS = (
    ("projects", "canonical_path"),
    ("threads", "workspace_path"),
    ("threads", "worktree_path"),
    ("turns", "holds_path"),
)


class ProjectLocation(NamedTuple):
    project_id: str
    path: bytes
    # None for a project that 0.3.0 stored, until its directory is next seen.
    identity: ProjectIdentity | None
    # The user's decision. It applies only while `identity` matches the directory at `path`.
    is_trust_granted: bool
    updated_at: str


class ProjectLocations:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def find_by_id(self, project_id: str) -> ProjectLocation | None:
        return next(iter(self._select_rows("WHERE id = ?", project_id)), None)

    def find_by_path(self, path: bytes) -> ProjectLocation | None:
        return next(iter(self._select_rows("WHERE canonical_path = ?", to_wire(path))), None)

    def list_all(self) -> list[ProjectLocation]:
        """Return every project, the most recently opened first."""
        return self._select_rows("ORDER BY last_opened_at DESC")

    def list_threads(self, project_id: str) -> dict[str, tuple[str, str | None]]:
        """Return the workspace path and worktree path of each Thread of the project, by Thread id."""
        query = "SELECT id, workspace_path, worktree_path FROM threads WHERE project_id = ?"
        return {row[0]: (row[1], row[2]) for row in self._connection.execute(query, [project_id])}

    def set_identity(self, project_id: str, identity: ProjectIdentity) -> None:
        self._connection.execute(
            "UPDATE projects SET identity = ? WHERE id = ?", (identity.to_json(), project_id)
        )

    def relocate_paths(self, old_path: bytes, new_path: bytes) -> None:
        """Rewrite every stored path at or below `old_path`. Raise IntegrityError if two projects would collide."""
        for table, column in _PATH_COLUMNS:
            replace_path_prefix(self._connection, table, column, to_wire(old_path), to_wire(new_path))
        # A draft that a removed project left at `new_path` must not block the relocation.
        replace_path_prefix(
            self._connection, "drafts", "scope", to_wire(old_path), to_wire(new_path), overwrite=True
        )

    def _select_rows(self, clause: str, *values: object) -> list[ProjectLocation]:
        query = (
            f"SELECT id, canonical_path, identity, trust_state = 'trusted', updated_at FROM projects {clause}"
        )
        return [
            ProjectLocation(
                project_id,
                from_wire(path),
                identity and ProjectIdentity.from_json(identity),
                bool(trusted),
                updated_at,
            )
            for project_id, path, identity, trusted, updated_at in self._connection.execute(query, values)
        ]
