"""Queries of the tables behind setup and run commands: `ports`, `setup_runs` and `stop_requests`."""

import sqlite3
from typing import NamedTuple

from protocol.setup import MAX_SETUP_OUTPUT_CHARS


class PortTable:
    """The port of each worktree's Thread, and with a `thread_id` of None, of each project's own checkout."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def find_port(self, project_id: str, thread_id: str | None) -> int | None:
        query = "SELECT port FROM ports WHERE project_id = ? AND thread_id IS ?"
        return next(
            (port for (port,) in self._connection.execute(query, (project_id, thread_id)).fetchall()), None
        )

    def list_reserved_ports(self) -> set[int]:
        """Return the assigned ports, except those of worktrees that were cleaned."""
        query = (
            "SELECT port FROM ports LEFT JOIN threads ON threads.id = thread_id"
            " WHERE thread_id IS NULL OR worktree_path IS NOT NULL"
        )
        return {port for (port,) in self._connection.execute(query)}

    def assign_port(self, project_id: str, thread_id: str | None, port: int) -> None:
        self._connection.execute(
            "REPLACE INTO ports (port, project_id, thread_id) VALUES (?, ?, ?)", (port, project_id, thread_id)
        )


class SetupRun(NamedTuple):
    """`output` is the tail of the `output_end` characters that the run has printed."""

    run_id: str
    command: str
    error_message: str | None = None
    output: str = ""
    output_end: int = 0

    def append_output(self, text: str) -> SetupRun:
        return self._replace(
            output=(self.output + text)[-MAX_SETUP_OUTPUT_CHARS:], output_end=self.output_end + len(text)
        )


class SetupRunTable:
    """Each Thread's latest setup run."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def find_run(self, thread_id: str) -> SetupRun | None:
        query = f"SELECT {', '.join(SetupRun._fields)} FROM setup_runs WHERE thread_id = ?"
        return next(
            (SetupRun(*row) for row in self._connection.execute(query, (thread_id,)).fetchall()), None
        )

    def save_run(self, thread_id: str, run: SetupRun) -> None:
        """Store `run`, unless the Thread has been deleted."""
        self._connection.execute(
            f"REPLACE INTO setup_runs (thread_id, {', '.join(SetupRun._fields)})"
            " SELECT id, ?, ?, ?, ?, ? FROM threads WHERE id = ?",
            (*run, thread_id),
        )


class StopRequestTable:
    """Requests to stop a Thread's command of one `kind`, which the server that runs it polls."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def insert_request(self, thread_id: str, kind: str) -> None:
        self._connection.execute(
            "REPLACE INTO stop_requests (thread_id, kind) VALUES (?, ?)", (thread_id, kind)
        )

    def delete_request(self, thread_id: str, kind: str) -> None:
        self._connection.execute(
            "DELETE FROM stop_requests WHERE thread_id = ? AND kind = ?", (thread_id, kind)
        )

    def has_request(self, thread_id: str, kind: str) -> bool:
        query = "SELECT 1 FROM stop_requests WHERE thread_id = ? AND kind = ?"
        return bool(self._connection.execute(query, (thread_id, kind)).fetchall())
