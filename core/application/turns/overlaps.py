"""Finds the Turns that ran in a workspace at the same time as another, and the files that both recorded."""

import asyncio
from collections.abc import Collection
from typing import NamedTuple

from core.adapters.store.database import Database
from core.application.turns.checkpoints import CheckpointManager, RecordedTurn
from core.application.turns.effects import format_paths
from core.application.turns.revert_selection import format_turn_name
from core.domain.checkpoint import is_same_entry
from core.domain.paths import is_overlapping, join_path
from protocol.conversation import Turn
from protocol.turn import TurnOverlap

_MAX_OVERLAPS = 20


class Overlap(NamedTuple):
    """`turn` ran at the same time. An edit made meanwhile counts for both, so `paths` may hold its edits."""

    turn: Turn
    paths: set[bytes]

    def restrict_to(self, paths: Collection[bytes]) -> Overlap:
        return self._replace(paths=self.paths.intersection(paths))

    def format_summary(self) -> str:
        name = format_turn_name(self.turn) + (f" ({self.turn.agent})" if self.turn.agent else "")
        if not self.paths:
            return f"Ran at the same time as {name}. They have no changed file in common."
        return (
            f"Ran at the same time as {name}. The changes to {format_paths(self.paths)} may be that Turn's."
        )

    def to_wire_model(self) -> TurnOverlap:
        return TurnOverlap(
            turn_id=self.turn.id,
            thread_id=self.turn.thread_id,
            number=self.turn.number,
            path_count=len(self.paths),
            summary=self.format_summary(),
        )


async def list_overlaps(
    database: Database, checkpoints: CheckpointManager, recorded: RecordedTurn
) -> list[Overlap]:
    """List the first Turns that were active together with `recorded`, in, above or below its workspace."""
    concurrent_turns, store = database.turns.list_concurrent(recorded.turn), checkpoints.store

    def read_overlaps() -> list[Overlap]:
        overlaps: list[Overlap] = []
        for turn in concurrent_turns:
            record = store.read_record(turn.id)
            if record and is_overlapping(record.root, recorded.root) and len(overlaps) < _MAX_OVERLAPS:
                other_paths = {
                    join_path(record.root, step.path)
                    for step in store.read_steps(turn.id)
                    if not is_same_entry(step.before, step.after)
                }
                shared_paths = {
                    step.path
                    for step in recorded.changes.files
                    if any(join_path(recorded.root, path) in other_paths for path in step.paths)
                }
                overlaps.append(Overlap(turn, shared_paths))
        return overlaps

    return await asyncio.to_thread(read_overlaps) if concurrent_turns else []
