"""The life cycle of an undoable change, and the transaction that edits files and the index."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.writing import FileEdit
from core.adapters.store.pack import Pack
from core.application.runtime.progress import progress_reporter
from core.application.transactions import file_edits
from core.domain.manifest import Manifest, MoveStep
from core.domain.undo_context import StagingContext, UndoContext

if TYPE_CHECKING:
    from core.application.transactions.index_edits import IndexEdits


class TransactionInfo(NamedTuple):
    """The request behind a transaction, which becomes the header of its undo entry."""

    operation: str
    summary: str
    # Whether to proceed although some content is too large to back up.
    force: bool = False
    # The id of the entry that this transaction reverses.
    undoes: str | None = None
    # The requesting workspace, whose history lists the entry even if another root owns it.
    made_from: bytes | None = None


class Backup(NamedTuple):
    """The stored undo entry of a transaction that is being executed."""

    entry_id: str
    manifest: Manifest
    pack: Pack


@dataclass
class Transaction(ABC):
    """One undoable change under `root`, whose lock the caller holds.

    `TransactionManager.apply` calls `back_up`, stores the result durably, and calls `execute`. If that raises,
    it calls `roll_back` and deletes the entry. A transaction is applied once.
    """

    root: bytes
    info: TransactionInfo
    # The files that the change replaces, which are backed up in this order until the limit is reached.
    files: Sequence[FileEdit] = ()

    @property
    def owner(self) -> bytes:
        """The root whose history holds the undo entry."""
        return self.root

    def list_lost_paths(self) -> Sequence[bytes]:
        """Return what the change destroys without a backup, other than `files`."""
        return ()

    @abstractmethod
    async def back_up(self, root_directory: ConfinedDirectory, pack: Pack) -> Manifest:
        """Copy into `pack` what the change will destroy, and return its manifest. Modify nothing."""

    @abstractmethod
    async def execute(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        """Modify the workspace. `backup` is already stored."""

    @abstractmethod
    async def roll_back(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        """Reverse whatever a failed `execute` has done."""


@dataclass
class FileTransaction(Transaction):
    """Writes `files`, renames `moves` and sets the entries of `index`."""

    index: IndexEdits | None = None
    moves: Sequence[MoveStep] = ()
    # Set if the change must not be undone once its index entries have been committed.
    staging: StagingContext | None = None
    _edits: Sequence[FileEdit] = field(default=(), init=False)
    _applied_steps: list[file_edits.AppliedStep] = field(default_factory=list, init=False)

    def get_context(self) -> UndoContext:
        return self.staging

    async def back_up(self, root_directory: ConfinedDirectory, pack: Pack) -> Manifest:
        blobs = await self.index.back_up(pack, self.info.force) if self.index else {}

        def build_manifest() -> Manifest:
            self._edits = file_edits.complete_edits(root_directory, self.files, self.moves)
            steps = file_edits.back_up_files(root_directory, self._edits, pack, self.info.force)
            staged = self.index.changed_steps if self.index else []
            merge_bases = file_edits.back_up_merge_bases(self._edits, pack)
            return Manifest(steps, staged, self.moves, blobs, self.get_context(), merge_bases)

        return await asyncio.to_thread(build_manifest)

    async def execute(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        # The index is written first, because acquiring its lock is the step most likely to fail.
        if self.index:
            await self.index.write_entries()
        await asyncio.to_thread(
            file_edits.apply_edits,
            root_directory,
            self._edits,
            self.moves,
            backup.entry_id,
            self._applied_steps,
            progress_reporter.get(),
        )
        if self.index:
            await self.index.refresh_stat_data()

    async def roll_back(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        entry_id, manifest, pack = backup
        await asyncio.to_thread(
            file_edits.roll_back_edits, root_directory, self._applied_steps, manifest.files, pack, entry_id
        )
        if self.index:
            await self.index.roll_back()
