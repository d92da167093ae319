"""Plans the index edits that revert a Turn's staging, and finds where git still holds its change."""

import asyncio
import contextlib
from collections.abc import Collection, Mapping, Sequence

from core.adapters.checkpoints.capture import read_stored_content
from core.adapters.checkpoints.repository_state import list_blob_oids
from core.adapters.git import index
from core.adapters.git.history import find_commit
from core.adapters.git.objects import read_blob, read_blob_sizes, read_tree_entries, write_blob
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.application.transactions.index_edits import IndexEdits
from core.application.turns.checkpoints import CheckpointManager, RecordedTurn
from core.application.turns.revert_selection import PartialRevert
from core.domain.manifest import IndexStep
from core.domain.paths import iter_parents
from core.domain.states import EXECUTABLE_MODE, FILE_MODE, Blob, IndexState, is_index_at
from core.domain.turn_boundary import StagingChange
from protocol.turn import MAX_CHECKPOINT_FILE_BYTES


class IndexRevert:
    """A plan for the index. Only `build_edits` writes to the repository, so a dry run stops before it."""

    def __init__(
        self, checkpoints: CheckpointManager, recorded: RecordedTurn, repository: GitRepository
    ) -> None:
        self.steps: list[IndexStep] = []
        self.head: str | None = None
        self._checkpoints = checkpoints
        self._recorded = recorded
        self._repository = repository
        self._merged_contents: dict[bytes, bytes] = {}
        self._stored_oids: set[str] = set()

    async def plan_changes(
        self, changes: Sequence[StagingChange], partial_reverts: Mapping[bytes, PartialRevert] | None = None
    ) -> None:
        """Plan a step for each change, merged with what was staged later. One that conflicts gets no step.

        At the paths of `partial_reverts`, only those hunks are reverted.
        """
        partial_reverts = partial_reverts or {}
        repository, paths = self._repository, {change.path for change in changes}
        self.head = await find_commit(repository, "HEAD")
        if not changes:
            return
        committed = await read_tree_entries(repository, self.head, paths)
        states = await index.read_entries(repository, paths)
        stored = await asyncio.to_thread(self._checkpoints.store.read_staged_blobs, self._recorded.turn.id)
        oids = {
            oid
            for change in changes
            for oid in list_blob_oids((*change.before, *change.after, *states[change.path]))
        }
        sizes = await read_blob_sizes(repository, oids)

        async def read_text_entry(state: IndexState) -> bytes | None:
            if len(state) != 1 or state[0].stage or state[0].mode not in (FILE_MODE, EXECUTABLE_MODE):
                return None
            mode, oid = state[0][:2]
            if oid in stored:
                return await asyncio.to_thread(read_stored_content, self._checkpoints.store, stored[oid])
            is_readable = oid in sizes and sizes[oid] <= MAX_CHECKPOINT_FILE_BYTES
            return await read_blob(repository, Blob(mode, oid)) if is_readable else None

        for path, before, after, committed_at_end in changes:
            current = states[path]
            start_entry = self._recorded.start_repository and self._recorded.start_repository.staged.get(path)
            if start_entry and committed_at_end != start_entry.committed == committed.get(path):
                # The Turn moved the branch, and that has been restored since.
                after = current if is_index_at(current, start_entry.committed) else after
            # After a commit, the old entry would stage the reverse of that commit.
            elif committed.get(path) != committed_at_end:
                continue
            if current == before:
                continue
            if current == after and path not in partial_reverts:
                missing = set(list_blob_oids(before)) - sizes.keys()
                if missing <= stored.keys():
                    self._stored_oids.update(stored[oid] for oid in missing)
                    self.steps.append(IndexStep(path, current, before))
                continue
            ours, base, theirs = [await read_text_entry(state) for state in (current, after, before)]
            base, theirs = partial_reverts.get(path, (base, theirs))
            if ours is not None and base is not None and theirs is not None:
                merged = await self._checkpoints.object_cache.merge_contents(ours, base, theirs)
                if merged is not None and merged != ours:
                    self._merged_contents[path] = merged
                    self.steps.append(IndexStep(path, current, current))
        await self._drop_colliding_steps()

    async def _drop_colliding_steps(self) -> None:
        """Drop the steps that have a file/directory conflict with an index entry that stays."""
        if added := {step.path for step in self.steps if step.after and not step.before}:
            removed = {step.path for step in self.steps if not step.after}
            blockers = await index.find_directory_file_conflicts(self._repository, added) - removed
            directories = {parent for path in blockers for parent in iter_parents(path)}
            self.steps = [
                step
                for step in self.steps
                if step.path not in directories and blockers.isdisjoint(iter_parents(step.path))
            ]

    async def build_edits(self) -> IndexEdits | None:
        """Write the blobs that the planned entries need and the repository lacks."""
        for oid in self._stored_oids:
            content = await asyncio.to_thread(read_stored_content, self._checkpoints.store, oid)
            await write_blob(self._repository, [content])
        steps = []
        for step in self.steps:
            if step.path in self._merged_contents:
                oid = await write_blob(self._repository, [self._merged_contents[step.path]])
                step = step._replace(after=(step.before[0]._replace(oid=oid),))
            steps.append(step)
        return IndexEdits(self._repository, steps) if steps else None

    async def find_remaining_paths(self, paths: Collection[bytes]) -> tuple[list[bytes], list[bytes]]:
        """Return those of `paths` that were committed since the Turn's start, and those that stay staged since."""
        repository, start = self._repository, self._recorded.start_repository
        current_tree = await read_tree_entries(repository, self.head, paths)
        staged_at_start = {path: entry.staged for path, entry in start.staged.items()} if start else {}
        committed_paths = []
        if start and start.head != self.head:
            start_tree = {}
            # The Turn may have rewritten that commit and pruned it.
            with contextlib.suppress(GitCommandError):
                start_tree = await read_tree_entries(repository, start.head, paths)
            committed_paths = [
                path
                for path in paths
                if start_tree.get(path) != current_tree.get(path)
                and not (
                    path in staged_at_start and is_index_at(staged_at_start[path], current_tree.get(path))
                )
            ]
        planned = {step.path for step in self.steps}
        staged_paths = [
            path
            for path, state in (await index.read_entries(repository, set(paths) - planned)).items()
            if not is_index_at(state, current_tree.get(path)) and state != staged_at_start.get(path)
        ]
        return committed_paths, staged_paths
