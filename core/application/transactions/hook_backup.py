"""Makes whatever git hooks do to the working tree and the index undoable.

Which paths a hook will touch is unknown, so everything that git cannot reproduce is backed up first, as a
pending undo entry that survives a crash. Afterwards that entry is replaced by one with only the changed paths.
"""

import asyncio
import contextlib
import logging
import sqlite3
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field

from core.adapters.clock import generate_id
from core.adapters.git import worktrees
from core.adapters.git.history import find_commit
from core.adapters.git.hooks import has_hooks
from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.git.status import list_dirty_records
from core.adapters.store.pack import Pack
from core.adapters.tasks import run_shielded
from core.application.runtime.context import RequestContext
from core.application.transactions.manager import TransactionManager
from core.application.transactions.snapshot import WorkspaceSnapshot
from core.application.transactions.transaction import Backup, TransactionInfo
from core.domain.manifest import Manifest
from core.domain.paths import format_path_list
from core.domain.undo_context import StagingContext
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire

_OPERATION = "git/hooks"
_MAX_LISTED_PATHS = 100


@dataclass
class HookChanges:
    """The paths that changed while the hooks ran, and the undo entry that restores them."""

    paths: list[str] = field(default_factory=list)
    undo_id: str | None = None


@contextlib.asynccontextmanager
async def track_hook_changes(
    context: RequestContext,
    transactions: TransactionManager,
    repository: GitRepository,
    hook_names: Collection[str],
) -> AsyncIterator[HookChanges]:
    """Record as an undo entry what changes inside the block, however it exits.

    The yielded object is filled in on exit. An error or cancellation is re-raised with the entry's id.
    """
    changes = HookChanges()
    if not await has_hooks(repository, hook_names):
        yield changes
        return
    # Hooks act on the whole checkout, even if the workspace is a subdirectory.
    checkout = await open_repository(repository.root, trusted=True)
    backup = _HookBackup(transactions, context.workspace.root, checkout)
    with backup.pack:
        await backup.create()
        try:
            yield changes
        except (asyncio.CancelledError, WorkbenchError) as error:
            await run_shielded(backup.record_changes(changes))
            if changes.undo_id:
                raise _add_undo_hint(error, changes) from None
            raise
        await run_shielded(backup.record_changes(changes))


def _add_undo_hint(error: BaseException, changes: HookChanges) -> WorkbenchError:
    if not isinstance(error, WorkbenchError):
        error = WorkbenchError("CANCELLED", "The commit was cancelled.")
    return WorkbenchError(
        error.code,
        f"{error.message}\nThe hooks changed {format_path_list(list(map(from_wire, changes.paths)))}. "
        f"To reverse that: workbench undo {changes.undo_id}",
        details={**(error.details or {}), "hookPaths": changes.paths, "hookUndoId": changes.undo_id},
    )


class _HookBackup:
    def __init__(
        self, transactions: TransactionManager, workspace_root: bytes, repository: GitRepository
    ) -> None:
        self._transactions = transactions
        self._repository = repository
        self._workspace_root = workspace_root
        self._entry_id = generate_id("undo")
        self.pack = self._transactions.store.create_pack(self._entry_id)

    async def create(self) -> None:
        """Store a pending entry with every file and index entry that differs from HEAD."""
        repository = self._repository
        head, records = await find_commit(repository, "HEAD"), await list_dirty_records(repository)
        self._context = StagingContext(head)
        tracked = {
            *(record.path for record in records if not record.untracked),
            # A clean filter or an index flag can hide an edit from `git status`.
            *await worktrees.list_filtered_files(repository),
            *await worktrees.list_assumed_unchanged_files(repository),
        }
        untracked = {record.path for record in records if record.untracked}
        ignored_roots = set(await worktrees.list_ignored_roots(repository))
        self._snapshot = await WorkspaceSnapshot.create(
            self._transactions, repository, head, self.pack, tracked, untracked, ignored_roots
        )
        backup = Backup(self._entry_id, self._snapshot.build_pending_manifest(self._context), self.pack)
        await run_shielded(self._begin_entry("Back up uncommitted changes before the commit hooks", backup))

    async def record_changes(self, changes: HookChanges) -> None:
        """Replace the pending entry by one for the paths that differ from it, and fill in `changes`."""
        store, entry_id = self._transactions.store, generate_id("undo")
        try:
            with store.create_pack(entry_id) as pack:
                manifest = await self._compare_with_snapshot(pack)
                if paths := sorted(
                    {step.path for step in manifest.files} | {step.path for step in manifest.staged}
                ):
                    await self._begin_entry(
                        f"Hooks changed {format_path_list(paths)}", Backup(entry_id, manifest, pack)
                    )
                    changes.paths, changes.undo_id = list(map(to_wire, paths[:_MAX_LISTED_PATHS])), entry_id
                    await asyncio.to_thread(store.finish_entry, entry_id)
            await asyncio.to_thread(store.delete_entry, self._entry_id)
        except (OSError, sqlite3.Error, WorkbenchError) as error:
            # The commit's outcome must still be reported, and the pending entry still holds everything.
            logging.warning(
                "The hooks' changes could not be listed (%s). Their backup is %s.", error, self._entry_id
            )

    async def _compare_with_snapshot(self, pack: Pack) -> Manifest:
        repository = self._repository
        paths = {record.path for record in await list_dirty_records(repository)}
        paths |= await worktrees.list_changed_paths(
            repository, self._snapshot.head, await find_commit(repository, "HEAD")
        )
        return (await self._snapshot.compare(paths, pack))._replace(context=self._context)

    async def _begin_entry(self, summary: str, backup: Backup) -> None:
        info = TransactionInfo(_OPERATION, summary, made_from=self._workspace_root)
        file_paths = [step.path for step in backup.manifest.files]
        await self._transactions.begin_entry(self._repository.root, info, backup, file_paths)
