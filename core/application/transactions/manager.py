"""The only write path to a workspace: back up what a transaction destroys, store that, then execute it."""

import asyncio
import contextlib
import logging
import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from core.adapters.clock import generate_id, get_current_timestamp
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.path_queries import resolve_symlinks
from core.adapters.files.writing import remove_temporary_files
from core.adapters.store.pack import Pack
from core.adapters.store.undo_store import UndoStore
from core.adapters.tasks import run_shielded
from core.application.runtime.workspace import WorkspaceManager
from core.application.transactions.transaction import Backup, Transaction, TransactionInfo
from core.domain.paths import is_within, join_path
from core.domain.states import has_same_content
from protocol.errors import WorkbenchError
from protocol.paths import to_wire
from protocol.undo import UndoEntry

_MAX_LISTED_PATHS = 20


class TransactionManager:
    """Applies transactions atomically, with a write-ahead undo entry in `store` for each."""

    def __init__(self, store: UndoStore, workspaces: WorkspaceManager, database_path: Path) -> None:
        self.store = store
        self._workspaces = workspaces
        self._database_path = resolve_symlinks(database_path)

    def create_scratch_pack(self) -> Pack:
        """Return a temporary pack for content that is about to be written."""
        return self.store.create_pack(generate_id("scratch"))

    def is_store_path(self, root: bytes, path: bytes) -> bool:
        """Return whether `path` is part of Workbench's own store, which may lie inside the workspace `root`."""
        return is_within(self._database_path, root) and join_path(root, path).startswith(self._database_path)

    async def apply(self, transaction: Transaction) -> str:
        """Execute all of `transaction` or none of it, even if the request is cancelled. Return the undo id."""
        for edit in transaction.files:
            if self.is_store_path(transaction.root, edit.path):
                raise WorkbenchError(
                    "CONFLICT",
                    f"{to_wire(edit.path)} is part of Workbench's own store. Add it to .gitignore.",
                )
        return await run_shielded(self._apply(transaction))

    async def recover_pending_transactions(self) -> None:
        """Finish the entries of a server that crashed, so that what it had begun can be undone."""
        for entry_id, root in self.store.list_pending_entries():
            with contextlib.suppress(BlockingIOError):
                async with self._workspaces.lock_checkout(root, wait=False):
                    await asyncio.to_thread(self._recover_entry, entry_id, root)

    async def _apply(self, transaction: Transaction) -> str:
        entry_id = generate_id("undo")
        with self.store.create_pack(entry_id) as pack, ConfinedDirectory(transaction.root) as root_directory:
            backup = Backup(entry_id, await transaction.back_up(root_directory, pack), pack)
            try:
                file_paths = [edit.path for edit in transaction.files]
                await self.begin_entry(
                    transaction.owner, transaction.info, backup, file_paths, transaction.list_lost_paths()
                )
                await transaction.execute(root_directory, backup)
            except Exception:
                try:
                    await transaction.roll_back(root_directory, backup)
                    await asyncio.to_thread(self.store.delete_entry, entry_id)
                except (OSError, sqlite3.Error, WorkbenchError) as error:
                    logging.warning(
                        "A failed change was not fully rolled back (%s). See `workbench undo --list`.", error
                    )
                raise
        # The entry is complete already; if it stays pending, the next start finishes it.
        with contextlib.suppress(sqlite3.Error, OSError):
            await asyncio.to_thread(self.store.finish_entry, entry_id)
        return entry_id

    async def begin_entry(
        self,
        owner: bytes,
        info: TransactionInfo,
        backup: Backup,
        file_paths: Sequence[bytes],
        lost_paths: Sequence[bytes] = (),
    ) -> None:
        """Durably store `backup` as a pending undo entry in the history of `owner`, listing `file_paths`."""
        entry_id, manifest, pack = backup
        paths = [
            *file_paths,
            *(step.path for step in manifest.staged),
            *(path for move in manifest.moves for path in move),
        ]
        paths = list(dict.fromkeys(paths))
        missing_backups = [*lost_paths, *(step.path for step in manifest.files if step.is_backup_missing)]
        entry = UndoEntry(
            id=entry_id,
            operation=info.operation,
            summary=info.summary[:1000],
            paths=list(map(to_wire, paths[:_MAX_LISTED_PATHS])),
            path_count=len(paths),
            not_kept=list(map(to_wire, missing_backups[:_MAX_LISTED_PATHS])),
            byte_size=pack.size,
            undoes=info.undoes,
            undone_by=None,
            created_at=get_current_timestamp(),
        )
        await asyncio.to_thread(self.store.begin_entry, owner, entry, manifest, pack, info.made_from)

    def _recover_entry(self, entry_id: str, root: bytes) -> None:
        loaded = (entry_id, root) in self.store.list_pending_entries() and self.store.load_entry(
            root, entry_id
        )
        if not loaded:
            return
        _, manifest, pack = loaded
        is_unmodified = False
        with pack, contextlib.suppress(WorkbenchError, OSError), ConfinedDirectory(root) as root_directory:
            for directory in {os.path.dirname(step.path) for step in manifest.files}:
                remove_temporary_files(root_directory, directory, entry_id)
            is_unmodified = not (manifest.staged or manifest.moves or manifest.context) and all(
                has_same_content(root_directory.read_state(step.path), step.before) for step in manifest.files
            )
        if is_unmodified:
            self.store.delete_entry(entry_id)
        else:
            self.store.finish_entry(entry_id)
