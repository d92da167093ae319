"""Queries of the `projects` table."""

import sqlite3

from core.adapters.store.table import Table
from protocol.project import Project


class ProjectTable(Table[Project]):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "projects", Project, ["settings"])

    def find_by_path(self, canonical_path: str) -> Project | None:
        return self.select_first("WHERE canonical_path = ?", canonical_path)

    def list_ids(self, limit: int, offset: int) -> list[str]:
        """Return project ids, the most recently opened first."""
        rows = self.select_columns("id", "ORDER BY last_opened_at DESC, id LIMIT ? OFFSET ?", limit, offset)
        return [project_id for (project_id,) in rows]
