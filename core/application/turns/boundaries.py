"""Records the state at a Turn's start and end other than captured files: HEAD, the index and uncaptured files."""

import asyncio
import contextlib
import time
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from core.adapters.checkpoints import ref_changes, repository_state
from core.adapters.checkpoints.inventory import build_inventory
from core.adapters.checkpoints.provenance import TurnEndInspector
from core.adapters.checkpoints.scan import WorkspaceScan
from core.adapters.checkpoints.store import CheckpointRecord, CheckpointStore, NewTurn
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.repository import GitRepository, open_repository
from core.domain.turn_boundary import RefChange, RepositoryState, TurnEnd, TurnStart
from protocol.conversation import Turn
from protocol.errors import WorkbenchError


class RepositorySnapshot(NamedTuple):
    repository: GitRepository
    state: RepositoryState


async def read_repository(root: bytes, trusted: bool) -> RepositorySnapshot | None:
    """Return the repository at `root` and its state, or None if git cannot read one. Files are checkpointed either
    way."""
    with contextlib.suppress(WorkbenchError):
        repository = await open_repository(root, trusted=trusted)
        return RepositorySnapshot(repository, await repository_state.read_repository_state(repository))
    return None


async def record_start(
    store: CheckpointStore,
    root: bytes,
    turn_id: str,
    scan: WorkspaceScan,
    snapshot: RepositorySnapshot | None,
    staged_blobs: dict[str, str],
) -> NewTurn:
    """Return the start record for `turn_id`."""
    if snapshot:
        await ref_changes.record_start_refs(store.commit_directory, *snapshot)
    inventory = await asyncio.to_thread(lambda: build_inventory(root, scan, store.read_inventory(root)))
    start = TurnStart(time.time_ns(), snapshot.state if snapshot else None)
    return NewTurn(turn_id, start, staged_blobs, inventory)


async def record_end(
    store: CheckpointStore, root: bytes, turn_id: str, snapshot: RepositorySnapshot | None
) -> None:
    """Store the Turn's `TurnEnd`. Its steps must be up to date."""
    if not (start := await asyncio.to_thread(store.read_start, turn_id)):
        return
    staging, unstashed_paths = [], set()
    refs: tuple[list[RefChange], list[str]] = [], []
    if snapshot and start.repository:
        repository, state = snapshot
        staging = await repository_state.compare_staging(repository, start.repository, state)
        refs = await ref_changes.record_ref_changes(
            store.commit_directory, repository, turn_id, start.repository, state
        )
        dropped_stashes = set(start.repository.stashes).difference(state.stashes)
        unstashed_paths = await repository_state.list_stashed_paths(repository, dropped_stashes)

    def write_end(unstashed_paths: Collection[bytes]) -> None:
        with ConfinedDirectory(root) as root_directory:
            inspector = TurnEndInspector(store, root_directory, turn_id, start.started_ns, None)
            end = inspector.inspect_files(store.read_turn_inventory(turn_id), unstashed_paths)
        end.repository, end.staging = snapshot.state if snapshot else None, staging
        end.ref_changes, end.commit_packs = refs
        store.write_end(turn_id, end)

    await asyncio.to_thread(write_end, unstashed_paths)


def load_boundaries(
    store: CheckpointStore, record: CheckpointRecord, turn: Turn
) -> tuple[TurnStart, TurnEnd]:
    """Read both records. Where the end has none, as in format 1, derive it from the steps and the disk."""
    start = store.read_start(turn.id) or TurnStart(_parse_timestamp_ns(turn.started_at))
    if end := store.read_end(turn.id):
        return start, end
    with contextlib.suppress(WorkbenchError), ConfinedDirectory(record.root) as root_directory:
        inspector = TurnEndInspector(
            store, root_directory, turn.id, start.started_ns, _parse_timestamp_ns(turn.completed_at)
        )
        end = inspector.inspect_files({}, ())
        if record.state != "open":
            store.write_end(turn.id, end)
    return start, end or TurnEnd()


def _parse_timestamp_ns(timestamp: str | None) -> int:
    return int(datetime.fromisoformat(timestamp).timestamp() * 10**9) if timestamp else time.time_ns()
