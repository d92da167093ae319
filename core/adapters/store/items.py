"""Queries of the `items` table."""

import json
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from core.adapters.store.table import Table
from protocol.base import JsonObject
from protocol.conversation import Item


class StoredTestRun(NamedTuple):
    """A `test_result` Item. `outcome` is its payload without `stdout` and `stderr`."""

    item_id: str
    status: str
    summary: str
    created_at: str
    outcome: JsonObject


class ItemTable(Table[Item]):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "items", Item, ["payload"])

    def get_next_ordinal(self, turn_id: str) -> int:
        return self.get_next_number("ordinal", "WHERE turn_id = ?", turn_id)

    def iter_in_turn(self, turn_id: str, after: int) -> Iterator[Item]:
        """Yield the Turn's Items whose ordinal is greater than `after`, in order."""
        return self.select_models("WHERE turn_id = ? AND ordinal > ? ORDER BY ordinal", turn_id, after)

    def list_unfinished(self, turn_id: str) -> list[Item]:
        return list(self.select_models("WHERE turn_id = ? AND status IN ('pending', 'in_progress')", turn_id))

    def find_last_tool_call(self, turn_id: str, call_id: str) -> Item | None:
        """Return the Turn's latest Item for a terminal agent's tool call `call_id`."""
        return self.select_first(
            "WHERE turn_id = ? AND json_extract(payload, '$.callId') = ? ORDER BY ordinal DESC",
            turn_id,
            call_id,
        )

    def find_last_assistant_message(self, turn_id: str) -> Item | None:
        return self.select_first(
            "WHERE turn_id = ? AND kind = 'assistant_message' ORDER BY ordinal DESC", turn_id
        )

    def iter_search_reports(self, thread_id: str, offset: int) -> Iterator[Item]:
        """Yield the Thread's stored search reports, the newest first."""
        return self.select_models(
            "WHERE thread_id = ? AND kind = 'artifact' AND json_extract(payload, '$.type') = 'search_report'"
            " ORDER BY rowid DESC LIMIT -1 OFFSET ?",
            thread_id,
            offset,
        )

    def find_test_result(self, thread_id: str, item_id: str) -> Item | None:
        return self.select_first(
            "WHERE id = ? AND thread_id = ? AND kind = 'test_result'", item_id, thread_id
        )

    def list_test_runs(
        self, thread_id: str, command_id: str | None, limit: int, offset: int
    ) -> list[StoredTestRun]:
        """Return the Thread's runs of `command_id`, or of every command if it is None, the newest first."""
        return self._select_test_runs(
            "thread_id = ?1 AND (?2 IS NULL OR json_extract(payload, '$.command.id') = ?2)"
            " ORDER BY rowid DESC LIMIT ?3 OFFSET ?4",
            *(thread_id, command_id, limit, offset),
        )

    def list_baseline_candidates(
        self, workspace_path: str, command_id: str, limit: int
    ) -> list[StoredTestRun]:
        """Return the newest runs of `command_id` in the workspace's Threads, except those marked incomplete."""
        return self._select_test_runs(
            "thread_id IN (SELECT id FROM threads WHERE workspace_path = ?)"
            " AND json_extract(payload, '$.command.id') = ? AND json_extract(payload, '$.complete') IS NOT 0"
            " ORDER BY rowid DESC LIMIT ?",
            *(workspace_path, command_id, limit),
        )

    def find_project_test_run(self, project_id: str, item_id: str) -> StoredTestRun | None:
        runs = self._select_test_runs(
            "id = ? AND thread_id IN (SELECT id FROM threads WHERE project_id = ?)", item_id, project_id
        )
        return runs[0] if runs else None

    def _select_test_runs(self, clause: str, *values: object) -> list[StoredTestRun]:
        rows = self.select_columns(
            "id, status, summary, created_at, json_remove(payload, '$.stdout', '$.stderr')",
            f"WHERE kind = 'test_result' AND {clause}",
            *values,
        )
        return [
            StoredTestRun(item_id, status, summary, created_at, json.loads(outcome))
            for item_id, status, summary, created_at, outcome in rows
        ]
