"""Queries of the `turns` table. A Turn is active while its `holds_path` is set."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from core.adapters.store.table import Table
from core.adapters.store.threads import ThreadKey
from protocol.conversation import Turn

# ACP drops a refused prompt from the session's history, including its context.
_NOT_REFUSED = "stop_reason IS NOT 'refusal'"
_IN_WORKSPACE = "thread_id IN (SELECT id FROM threads WHERE workspace_path = ?)"


class HookSession(NamedTuple):
    """The columns that tie a Turn to a terminal agent: its session id, process identity and `WORKBENCH_RUN_ID`."""

    hook_session: str
    agent_process: str | None
    run_id: str | None


class TurnTable(Table[Turn]):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "turns", Turn, ("image_ids",))

    def get_next_ordinal(self, thread_id: str) -> int:
        return self.get_next_number("ordinal", "WHERE thread_id = ?", thread_id)

    def get_next_workspace_number(self, workspace_path: str) -> int:
        return self.get_next_number("number", f"WHERE {_IN_WORKSPACE}", workspace_path)

    def list_in_workspace(self, workspace_path: str, limit: int) -> list[Turn]:
        """Return the newest `limit` Turns of the workspace's Threads, except test runs."""
        clause = f"WHERE {_IN_WORKSPACE} AND number NOT NULL ORDER BY started_at DESC LIMIT ?"
        return list(self.select_models(clause, workspace_path, limit))

    def list_by_number(self, workspace_path: str, number: int) -> list[Turn]:
        """Return the workspace's Turns with `number`: several only if a Thread has come back from a worktree."""
        return list(self.select_models(f"WHERE {_IN_WORKSPACE} AND number = ?", workspace_path, number))

    def list_by_id_prefix(self, workspace_path: str, prefix: str, limit: int) -> list[Turn]:
        clause = f"WHERE {_IN_WORKSPACE} AND instr(id, ?) = 1 LIMIT ?"
        return list(self.select_models(clause, workspace_path, prefix, limit))

    def list_concurrent(self, turn: Turn) -> list[Turn]:
        """Return the Turns of any workspace that were active at some time while `turn` was, oldest first."""
        clause = (
            "WHERE id != ?1 AND number NOT NULL AND (completed_at > ?2 OR completed_at IS NULL)"
            " AND (?3 IS NULL OR started_at < ?3) ORDER BY started_at"
        )
        return list(self.select_models(clause, turn.id, turn.started_at, turn.completed_at))

    def iter_in_thread(self, thread_id: str, offset: int) -> Iterator[Turn]:
        """Yield the Thread's Turns, the newest first."""
        return self.select_models(
            "WHERE thread_id = ? ORDER BY ordinal DESC LIMIT -1 OFFSET ?", thread_id, offset
        )

    def find_by_message_id(self, thread_id: str, message_id: str | None) -> Turn | None:
        """Return the Turn that was started with `message_id`. None matches no Turn."""
        return self.select_first("WHERE thread_id = ? AND message_id = ?", thread_id, message_id)

    def find_last_prompted(self, thread_id: str) -> Turn | None:
        """Return the Thread's latest Turn, except those that only record a test run or a search."""
        return self.select_first(
            "WHERE thread_id = ? AND stop_reason IS NOT 'recorded' ORDER BY ordinal DESC", thread_id
        )

    def find_active(self, turn_id: str) -> Turn | None:
        return self.select_first("WHERE id = ? AND holds_path IS NOT NULL", turn_id)

    def find_active_in_threads(self, key: ThreadKey, value: str) -> Turn | None:
        """Return an active Turn of any Thread whose `key` is `value`."""
        return self.select_first(
            f"WHERE holds_path IS NOT NULL AND thread_id IN (SELECT id FROM threads WHERE {key} = ?)", value
        )

    def list_active_statuses(self, thread_id: str) -> list[str]:
        rows = self.select_columns("status", "WHERE holds_path IS NOT NULL AND thread_id = ?", thread_id)
        return [status for (status,) in rows]

    def list_active_paths(self) -> dict[str, str]:
        """Return the workspace path of each active Turn, by Turn id."""
        return {
            row[0]: row[1] for row in self.select_columns("id, holds_path", "WHERE holds_path IS NOT NULL")
        }

    def get_agent_process(self, turn_id: str) -> str | None:
        """Return the identity of the terminal agent's process, or None for any other Turn."""
        identity: str | None = self.select_value("agent_process", "WHERE id = ?", turn_id)
        return identity

    def find_last_in_hook_session(self, agent: str, session_id: str) -> Turn | None:
        return self.select_first(
            "WHERE hook_session = ? AND agent = ? ORDER BY rowid DESC", session_id, agent
        )

    def list_in_run(self, run_id: str, *, agent: str | None, thread_id: str, started_at: str) -> list[Turn]:
        """Return the Turns with `run_id`, and those of `agent`'s hooks in the Thread since `started_at`, in order."""
        clause = (
            "WHERE started_at >= ? AND (run_id = ? OR (source = 'hook' AND agent = ? AND thread_id = ?))"
            " ORDER BY rowid"
        )
        return list(self.select_models(clause, started_at, run_id, agent, thread_id))

    def find_latest_session(self, thread_id: str, agent: str | None) -> tuple[str, str] | None:
        """Return the Turn id and ACP session id of the latest Turn of `agent` that opened a session."""
        rows = self.select_columns(
            "id, agent_session",
            "WHERE thread_id = ? AND agent = ? AND agent_session IS NOT NULL ORDER BY ordinal DESC LIMIT 1",
            thread_id,
            agent,
        )
        return (rows[0][0], rows[0][1]) if rows else None

    def find_last_context_turn(self, thread_id: str, agent: str | None, session_id: str) -> Turn | None:
        """Return the session's latest Turn that was neither refused nor a slash command."""
        return self.select_first(
            f"WHERE thread_id = ? AND agent = ? AND agent_session = ? AND {_NOT_REFUSED}"
            " AND prompt NOT LIKE '/%' ORDER BY ordinal DESC",
            *(thread_id, agent, session_id),
        )

    def list_agent_turns(self, thread_id: str, *, after: int, before: int, limit: int) -> list[Turn]:
        """Return the last `limit` agent Turns between two ordinals, oldest first, except failed or refused ones."""
        newest_first = self.select_models(
            f"WHERE thread_id = ? AND agent IS NOT NULL AND status != 'failed' AND {_NOT_REFUSED}"
            " AND ordinal > ? AND ordinal < ? ORDER BY ordinal DESC LIMIT ?",
            *(thread_id, after, before, limit),
        )
        return list(newest_first)[::-1]

    def list_reverted_prompts(self, thread_id: str) -> dict[str, str]:
        """Return the prompt of each reverted Turn, by the id of the revert's undo entry."""
        rows = self.select_columns(
            "revert_undo_id, prompt", "WHERE thread_id = ? AND revert_undo_id NOT NULL", thread_id
        )
        return {row[0]: row[1] for row in rows}
