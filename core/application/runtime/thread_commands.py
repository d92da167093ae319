"""Coordinates a Thread's setup and run commands across servers, and assigns the ports that they listen on.

The server that runs a command holds a file lock for it, and polls the database for a request to stop.
"""

import asyncio
import contextlib
import os
import sqlite3
import zlib
from collections.abc import AsyncIterator
from typing import Literal, get_args

from core.adapters.locks import FileLocks
from core.adapters.store.database import Database
from core.application.runtime.records import get_project, get_thread
from protocol.errors import WorkbenchError
from protocol.paths import from_wire

CommandKind = Literal["setup", "run"]

PORT_VARIABLE = "WORKBENCH_PORT"
# Below the ephemeral ranges of Linux and macOS. The step leaves each checkout nine more ports.
_PORTS = range(20_000, 32_000, 10)
_POLL_INTERVAL_SECONDS = 0.1
_STOP_TIMEOUT_SECONDS = 60


class ThreadCommands:
    def __init__(self, database: Database, locks: FileLocks) -> None:
        self._database = database
        self._locks = locks

    def build_variables(self, thread_id: str) -> dict[str, str]:
        """Return the environment variables of every process that is started for the Thread."""
        project = get_project(self._database, get_thread(self._database, thread_id).project_id)
        return {
            PORT_VARIABLE: str(self.ensure_port(thread_id)),
            "DEEPCODE_THREAD_ID": thread_id,
            "WORKBENCH_PROJECT_ROOT": os.fsdecode(from_wire(project.canonical_path)),
        }

    def ensure_port(self, thread_id: str) -> int:
        """Return the port of the Thread's checkout, which is assigned on first use and then stays."""
        from core.adapters.ports import is_port_free

        ports = self._database.ports
        with self._database.transaction():
            thread = get_thread(self._database, thread_id)
            owner_id = thread.id if thread.worktree_path else None
            if port := ports.find_port(thread.project_id, owner_id):
                return port
            # The search starts at a hash, so that users of separate databases rarely pick the same port.
            start, reserved = zlib.crc32(thread_id.encode()) % len(_PORTS), ports.list_reserved_ports()
            candidates = (*_PORTS[start:], *_PORTS[:start])
            # With no port left, one is shared: that must not prevent terminals and tests from starting.
            if port := next(
                (port for port in candidates if port not in reserved and is_port_free(port)), None
            ):
                ports.assign_port(thread.project_id, owner_id, port)
            return port or _PORTS[start]

    @contextlib.asynccontextmanager
    async def mark_running(self, thread_id: str, kind: CommandKind) -> AsyncIterator[None]:
        """Mark the command as running. The caller holds the checkout's lock, and has checked `is_running`."""
        async with self._locks.lock_exclusive(_get_lock_name(thread_id, kind)):
            self._database.stop_requests.delete_request(thread_id, kind)
            yield

    def is_running(self, thread_id: str, kind: CommandKind) -> bool:
        return self._locks.is_locked_exclusively(_get_lock_name(thread_id, kind))

    async def wait_for_stop_request(self, thread_id: str, kind: CommandKind) -> None:
        while True:
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            with contextlib.suppress(sqlite3.OperationalError):
                if self._database.stop_requests.has_request(thread_id, kind):
                    return

    async def wait_until_ended(self, thread_id: str, kind: CommandKind) -> None:
        while self.is_running(thread_id, kind):
            await asyncio.sleep(_POLL_INTERVAL_SECONDS / 2)

    def request_stop(self, thread_id: str, kind: CommandKind) -> bool:
        """Ask the server that runs the command to stop it. Return whether it was running."""
        if is_running := self.is_running(thread_id, kind):
            self._database.stop_requests.insert_request(thread_id, kind)
        return is_running

    async def stop_commands(self, thread_id: str, *kinds: CommandKind) -> bool:
        """Stop the commands of `kinds`, by default all, and wait for their end. Return whether any was running."""
        running = [kind for kind in kinds or get_args(CommandKind) if self.request_stop(thread_id, kind)]
        for kind in running:
            try:
                await asyncio.wait_for(self.wait_until_ended(thread_id, kind), _STOP_TIMEOUT_SECONDS)
            except TimeoutError:
                raise WorkbenchError(
                    "CONFLICT",
                    f"The {kind} command did not stop within {_STOP_TIMEOUT_SECONDS} s. Its server may be suspended.",
                    retryable=True,
                ) from None
        return bool(running)


def _get_lock_name(thread_id: str, kind: CommandKind) -> bytes:
    return f"{kind}-command:{thread_id}".encode()
