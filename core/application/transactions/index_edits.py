"""Backs up, writes and rolls back entries of the user's git index."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from typing import Self

from core.adapters.git import index
from core.adapters.git.objects import read_blob_sizes, read_blobs
from core.adapters.git.repository import GitRepository
from core.adapters.git.status import read_status
from core.adapters.store.pack import Pack
from core.application.transactions.file_edits import make_backup_limit_error
from core.domain.manifest import IndexStep
from core.domain.paths import format_path_list
from core.domain.states import GITLINK_MODE, Blob, IndexEntry, IndexState
from core.domain.undo_context import Span
from protocol.errors import WorkbenchError
from protocol.limits import MAX_BACKUP_FILE_BYTES, MAX_BACKUP_TOTAL_BYTES


def build_index_state(source: Blob | None, before: IndexState) -> IndexState:
    """Return the index state that holds the blob `source`, with the flags of the `before` state."""
    if source is None:
        return ()
    entry = before[0] if before else IndexEntry(*source)
    return (entry._replace(mode=source.mode, oid=source.oid, stage=0, intent_to_add=False),)


async def back_up_blobs(
    repository: GitRepository, steps: Sequence[IndexStep], pack: Pack, force: bool
) -> dict[str, Span]:
    """Copy into `pack` the blobs of each step's `before`. With `force`, skip those that do not fit."""
    paths = {
        entry.oid: step.path
        for step in steps
        for entry in step.before
        if entry.mode != GITLINK_MODE and not entry.intent_to_add
    }
    sizes, remaining_bytes = {}, MAX_BACKUP_TOTAL_BYTES - pack.size
    for oid, size in (await read_blob_sizes(repository, paths)).items():
        if size <= min(remaining_bytes, MAX_BACKUP_FILE_BYTES):
            sizes[oid] = size
            remaining_bytes -= size
        elif not force:
            raise make_backup_limit_error([paths[oid]])
    spans = {}
    async for oid, chunk in read_blobs(repository, sizes):
        if chunk:
            pack.write(chunk)
        else:
            spans[oid] = pack.finish_blob()[0]
    return spans


class IndexEdits:
    """The index part of a transaction. `restored` lists the files that it rewrites to match the index."""

    def __init__(
        self, repository: GitRepository, steps: Sequence[IndexStep], restored: Collection[bytes] = ()
    ) -> None:
        self._repository = repository
        self._restored = restored
        self._is_written = False
        self.changed_steps = [step for step in steps if step.before != step.after]

    @classmethod
    async def from_blobs(
        cls, repository: GitRepository, blobs: Mapping[bytes, Blob | None], restored: Collection[bytes] = ()
    ) -> Self:
        """Return the edits that set each path's entry to its blob in `blobs`, or remove it for None."""
        current = await index.read_entries(repository, blobs)
        steps = [
            IndexStep(path, before, build_index_state(blobs[path], before))
            for path, before in current.items()
        ]
        return cls(repository, steps, restored)

    async def back_up(self, pack: Pack, force: bool) -> dict[str, Span]:
        """Copy into `pack` the blobs of the replaced entries, which git prunes once they are unreachable."""
        await self._require_no_path_conflicts()
        return await back_up_blobs(self._repository, self.changed_steps, pack, force)

    async def write_entries(self) -> None:
        if self.changed_steps:
            self._is_written = True
            await index.write_entries(
                self._repository, {step.path: step.after for step in self.changed_steps}
            )

    async def roll_back(self) -> None:
        before = {step.path: step.before for step in self.changed_steps}
        if self._is_written and await index.read_entries(self._repository, before) != before:
            await index.write_entries(self._repository, before)

    async def refresh_stat_data(self) -> None:
        """Update the index's stat data. Errors are suppressed, since the transaction has already succeeded."""
        repository, stale_paths = self._repository, {step.path for step in self.changed_steps if step.after}
        with contextlib.suppress(WorkbenchError):
            if self._restored:
                # Git reports a file as modified, unread, if conversion made its size differ from the index's.
                records = (await read_status(repository, self._restored)).records
                if resized := {record.path for record in records if record.working == "M"}:
                    await index.write_entries(repository, await index.read_entries(repository, resized))
                    stale_paths |= resized
            await index.refresh_entries(repository, stale_paths)

    async def _require_no_path_conflicts(self) -> None:
        """Raise CONFLICT if an added entry has a directory/file conflict with an entry that remains."""
        added = {step.path for step in self.changed_steps if step.after and not step.before}
        removed = {step.path for step in self.changed_steps if not step.after}
        if added and (
            conflicting_paths := await index.find_directory_file_conflicts(self._repository, added) - removed
        ):
            raise WorkbenchError(
                "CONFLICT",
                f"Adding {format_path_list(added)} to the index would drop "
                f"{format_path_list(conflicting_paths)} from it, which this "
                "request does not cover. Unstage or discard that first.",
            )
