"""The transaction that moves the current branch to another commit: a commit, a merge, or the undo of either."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.checkout import Checkout
from core.adapters.git.history import find_commit, read_current_branch
from core.adapters.git.operations import list_operation_commits, replace_operation_state, require_no_operation
from core.adapters.git.refs import update_head
from core.adapters.git.repository import GitRepository
from core.adapters.store.pack import Pack
from core.adapters.tasks import gather_pair
from core.application.transactions import file_edits
from core.application.transactions.checkout_backup import (
    list_overwritten_files,
    require_no_hidden_edits,
    restore_files,
)
from core.application.transactions.commit_backup import back_up_commits, restore_commits
from core.application.transactions.reversal import AlreadyUndoneError, require_intact_backup
from core.application.transactions.transaction import Backup, Transaction, TransactionInfo
from core.domain.manifest import FileStep, Manifest
from core.domain.undo_context import HeadContext, HeadMove
from protocol.errors import WorkbenchError


@dataclass(kw_only=True)
class HeadTransaction(Transaction):
    """The transaction for `move`. Git writes the files, so `files` only describes what it overwrites."""

    repository: GitRepository
    move: HeadMove
    checkout: Checkout | None = None
    # For an undo: the reversed entry's file backups, which are written over git's checkout.
    restored: tuple[Sequence[FileStep], Pack] | None = None
    # Set if git has already made the move, so that only the undo entry remains to be stored.
    is_already_made: bool = False
    # Set if `move.after` reaches `move.before`, so that no commit needs a backup.
    is_fast_forward: bool = False
    _is_checked_out: bool = field(default=False, init=False)
    _is_operation_state_replaced: bool = field(default=False, init=False)

    @classmethod
    async def prepare(
        cls,
        repository: GitRepository,
        info: TransactionInfo,
        move: HeadMove,
        restored: tuple[Sequence[FileStep], Pack] | None = None,
    ) -> Self:
        """Return the transaction for `move`, after every check that needs no modification."""
        await _require_head_at_start(repository, move)
        transaction = cls(repository.workspace, info, repository=repository, move=move, restored=restored)
        if move.checkout and move.before and move.after:
            transaction.checkout = await Checkout.prepare(repository, move.before, move.after)
            transaction.files = await list_overwritten_files(
                transaction.checkout, restored[0] if restored else ()
            )
        return transaction

    @classmethod
    async def prepare_undo(
        cls,
        repository: GitRepository,
        info: TransactionInfo,
        context: HeadContext,
        steps: Sequence[FileStep],
        pack: Pack,
        overwrite: bool,
    ) -> Self:
        """Return the transaction that reverses the entry with this `context`, file `steps` and `pack`."""
        move = context.move
        await _require_head_at_start(repository, move.invert())
        for step in steps:
            await asyncio.to_thread(require_intact_backup, step, pack)
        await restore_commits(repository, _list_required_commits(move), pack, context.commits)
        transaction = await cls.prepare(repository, info, move.invert(), (steps, pack))
        if not overwrite:
            await require_no_hidden_edits(repository, move.after, transaction.files, steps)
        return transaction

    async def back_up(self, root_directory: ConfinedDirectory, pack: Pack) -> Manifest:
        # An undo applies only while HEAD is at `after`, so that commit's history needs no backup.
        excluded = [self.move.after] if self.move.after else []
        commits = None
        if not self.is_fast_forward:
            commits = await back_up_commits(
                self.repository, _list_required_commits(self.move), excluded, pack
            )
        steps = await asyncio.to_thread(
            file_edits.back_up_files, root_directory, self.files, pack, self.info.force
        )
        return Manifest(steps, [], (), {}, HeadContext(self.move, commits))

    async def execute(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        if self.is_already_made:
            return
        repository, move = self.repository, self.move
        if self.checkout:
            await self.checkout.apply()
            self._is_checked_out = True
        if self.restored:
            await restore_files(repository, *self.restored)
        self._is_operation_state_replaced = True
        await replace_operation_state(repository, move.notes_before or {}, move.notes_after or {})
        await update_head(repository, move.before, move.after, f"workbench: {self.info.summary!a}")

    async def roll_back(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        if self._is_operation_state_replaced:
            await replace_operation_state(
                self.repository, self.move.notes_after or {}, self.move.notes_before or {}
            )
        if self.checkout and self._is_checked_out:
            await self.checkout.roll_back()
        if self.checkout and self.checkout.is_rolled_back:
            await restore_files(self.repository, backup.manifest.files, backup.pack)


def _list_required_commits(move: HeadMove) -> list[str]:
    """Return the commits that undoing `move` needs."""
    return [*filter(None, [move.before]), *list_operation_commits(move.notes_before or {})]


async def _require_head_at_start(repository: GitRepository, move: HeadMove) -> None:
    """Raise unless HEAD is at `move.before`: AlreadyUndoneError if at `move.after`, else FILE_CHANGED."""
    head, branch = await gather_pair(find_commit(repository, "HEAD"), read_current_branch(repository))
    if (branch, head) == (move.branch, move.after):
        raise AlreadyUndoneError
    await require_no_operation(repository, allowed_operation=move.notes_before)
    if (branch, head) != (move.branch, move.before):
        raise WorkbenchError(
            "FILE_CHANGED",
            f"HEAD has moved. This change applies only while {move.branch or 'a detached HEAD'} is checked out at "
            f"{move.before or 'no commit'}. To undo an earlier change, name it by its id.",
            details={"expected": move.before, "actual": head},
        )
