"""The transactions that remove a worktree and restore it. Their undo entries belong to the project."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.worktree_paths import WorktreePaths
from core.adapters.git.history import find_commit
from core.adapters.git.reachability import list_remote_default_tips, measure_objects
from core.adapters.git.repository import GitRepository
from core.adapters.store.pack import Pack
from core.application.transactions import file_edits
from core.application.transactions.commit_backup import back_up_commits
from core.application.transactions.index_edits import IndexEdits
from core.application.transactions.transaction import Backup, FileTransaction, Transaction
from core.application.worktree.nested_repositories import archive_repositories
from core.domain.manifest import Manifest
from core.domain.undo_context import WorktreeCleanContext, WorktreeRestoreContext
from protocol.errors import WorkbenchError
from protocol.limits import MIB

_MAX_SHARED_HISTORY_BYTES = 32 * MIB


@dataclass(kw_only=True)
class WorktreeCleanTransaction(Transaction):
    """Moves a worktree to the trash. `files` and `index` describe how it differs from a new checkout."""

    project: GitRepository
    paths: WorktreePaths
    context: WorktreeCleanContext
    index: IndexEdits | None
    # When the worktree was scanned. A later write to it or to `submodule_store` fails the transaction.
    scanned_at_ns: int
    submodule_store: bytes | None
    # The nested git directories to archive, by name, and the names of those that do not fit.
    repositories: Mapping[bytes, bytes]
    lost_repositories: Sequence[bytes]

    @property
    def owner(self) -> bytes:
        return self.paths.project_root

    def list_lost_paths(self) -> Sequence[bytes]:
        return self.lost_repositories

    async def back_up(self, root_directory: ConfinedDirectory, pack: Pack) -> Manifest:
        context = self.context
        blobs = await self.index.back_up(pack, self.info.force) if self.index else {}
        if tips := list_required_commits(context):
            excluded = await _choose_boundary(self.project, tips)
            context = context._replace(commits=await back_up_commits(self.project, tips, excluded, pack))
        context = context._replace(
            repositories=await asyncio.to_thread(archive_repositories, self.repositories, pack)
        )
        steps = await asyncio.to_thread(
            file_edits.back_up_files, root_directory, self.files, pack, self.info.force
        )
        return Manifest(steps, self.index.changed_steps if self.index else [], (), blobs, context)

    async def execute(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        if self.root != self.paths.path:
            return  # The directory was already deleted.
        if not await asyncio.to_thread(self.paths.move_to_trash, self.scanned_at_ns, self.submodule_store):
            raise WorkbenchError(
                "CONFLICT",
                "Something is still writing in the worktree. Stop it, then clean again.",
                retryable=True,
            )

    async def roll_back(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        self.paths.roll_back_removal()


@dataclass(kw_only=True)
class WorktreeRestoreTransaction(FileTransaction):
    """Writes a cleaned worktree's uncommitted files and index entries into its new checkout."""

    project_root: bytes
    context: WorktreeRestoreContext

    @property
    def owner(self) -> bytes:
        return self.project_root

    def get_context(self) -> WorktreeRestoreContext:
        return self.context


def list_required_commits(context: WorktreeCleanContext) -> list[str]:
    """Return the commits that restoring the worktree needs."""
    return [context.tip, *context.private_refs.values(), *context.reflog_commits] if context.tip else []


async def _choose_boundary(project: GitRepository, tips: list[str]) -> list[str]:
    """Return the commits whose history the backup of `tips` leaves out.

    Any local branch may be deleted or rewritten later, so only a remote's default branch is relied on, unless
    that leaves more than `_MAX_SHARED_HISTORY_BYTES` to copy.
    """
    published = await list_remote_default_tips(project)
    if await measure_objects(project, tips, published) <= _MAX_SHARED_HISTORY_BYTES:
        return published
    return [*published, *filter(None, [await find_commit(project, "HEAD")])]
