"""Ends Turns, each with its end checkpoint."""

import asyncio
import signal
from typing import Any

from core.adapters.store.database import Database
from core.adapters.tasks import run_shielded
from core.application.runtime.turn_log import TurnFailure, TurnLog
from core.application.runtime.workspace import WorkspaceManager
from core.application.turns.checkpoints import CheckpointManager
from protocol.conversation import FinalStatus, Turn

# By shell convention, a process that a signal ends has the exit status 128 plus the signal's number.
INTERRUPT_EXIT_STATUSES = {128 + number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)}


class TurnCompletion:
    def __init__(
        self, database: Database, turns: TurnLog, workspaces: WorkspaceManager, checkpoints: CheckpointManager
    ) -> None:
        self._database = database
        self._turns = turns
        self._workspaces = workspaces
        self._checkpoints = checkpoints

    async def finish_turn(
        self, turn_id: str, status: FinalStatus, stop_reason: str, failure: TurnFailure | None = None
    ) -> None:
        """Take the end checkpoint while the Turn still holds its workspace, then end it, even if cancelled.

        A Turn that has ended already only releases its claim.
        """

        async def end_turn() -> None:
            turn = self._database.turns.get(turn_id)
            if turn is None or turn.completed_at:
                self._turns.end_turn(turn_id, status, stop_reason)
                return
            workspace = self._workspaces.load_workspace(turn.thread_id)
            async with self._workspaces.lock_checkout(workspace.root):
                try:
                    await self._checkpoints.take_end_checkpoint(workspace, turn_id)
                finally:
                    self._turns.end_turn(turn_id, status, stop_reason, failure)

        await run_shielded(end_turn())

    def get_final_status(self, turn: Turn, exit_status: int) -> FinalStatus:
        """Return the final status of `turn`, whose command has exited with `exit_status`."""
        is_trust_revoked = turn.command and not self._workspaces.load_workspace(turn.thread_id).trusted
        if exit_status in INTERRUPT_EXIT_STATUSES or is_trust_revoked or self._turns.is_interrupted(turn.id):
            return "interrupted"
        return "failed" if exit_status else "completed"

    async def wait_for_stop_request(self, turn: Turn) -> str:
        """Wait until the process that runs for `turn` must stop, and return the stop reason."""
        reasons: dict[asyncio.Future[Any], str] = {
            asyncio.ensure_future(
                self._turns.wait_until(lambda: self._turns.is_interrupted(turn.id))
            ): "interrupted",
            asyncio.ensure_future(self._workspaces.wait_for_revocation(turn.thread_id)): "trust_withdrawn",
        }
        try:
            done, _ = await asyncio.wait(reasons, return_when=asyncio.FIRST_COMPLETED)
            return reasons[done.pop()]
        finally:
            for future in reasons:
                future.cancel()
