"""Queries of the `threads` table."""

import sqlite3
from collections.abc import Iterator
from typing import Literal

from core.adapters.store.table import Table
from protocol.thread import Thread

# The column that selects one Thread, or all those of a project.
type ThreadKey = Literal["id", "project_id"]


class ThreadTable(Table[Thread]):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "threads", Thread)

    def iter_matching(
        self, project_id: str | None, workspace_path: str | None, *, include_archived: bool, offset: int
    ) -> Iterator[Thread]:
        """Yield Threads, the most recently updated first. A filter that is None matches every Thread."""
        return self.select_models(
            "WHERE project_id = coalesce(?, project_id) AND workspace_path = coalesce(?, workspace_path)"
            " AND (? OR archived_at IS NULL) ORDER BY updated_at DESC, id LIMIT -1 OFFSET ?",
            *(project_id, workspace_path, include_archived, offset),
        )

    def iter_needing_attention(self, offset: int) -> Iterator[Thread]:
        """Yield the unarchived Threads that are not idle or are unread, the most urgent first."""
        return self.select_models(
            "WHERE archived_at IS NULL AND (status != 'idle' OR is_unread)"
            " ORDER BY status = 'waiting' DESC, status = 'running', is_unread DESC, updated_at DESC, id"
            " LIMIT -1 OFFSET ?",
            offset,
        )

    def find_oldest_unarchived(self, project_id: str, workspace_path: str) -> Thread | None:
        return self.select_first(
            "WHERE project_id = ? AND workspace_path = ? AND archived_at IS NULL ORDER BY created_at",
            project_id,
            workspace_path,
        )

    def find_by_worktree_path(self, worktree_path: str) -> Thread | None:
        return self.select_first("WHERE worktree_path = ?", worktree_path)

    def find_worktree_owner(self, key: ThreadKey, value: str) -> Thread | None:
        """Return a Thread that owns a worktree and whose `key` is `value`."""
        return self.select_first(
            f"WHERE {key} = ? AND worktree_path IS NOT NULL AND NOT is_worktree_external", value
        )

    def list_with_worktrees(self, project_id: str) -> list[Thread]:
        """Return the project's Threads that have a worktree, archived or not, the oldest first."""
        return list(
            self.select_models("WHERE project_id = ? AND worktree_path NOT NULL ORDER BY rowid", project_id)
        )

    def list_workspace_paths(self) -> list[str]:
        """Return the distinct workspace paths of all Threads."""
        return [path for (path,) in self.select_columns("DISTINCT workspace_path")]

    def list_worktree_branches(self, project_id: str) -> list[str]:
        """Return the branches that the project's Threads have, or had before a clean."""
        clause = "WHERE project_id = ? AND worktree_branch IS NOT NULL"
        return [branch for (branch,) in self.select_columns("worktree_branch", clause, project_id)]
