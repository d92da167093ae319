"""The transaction that sets branches, tags and stashes. It changes no file in the working tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git import index, refs
from core.adapters.git.history import read_current_branch
from core.adapters.git.operations import require_no_operation
from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.store.pack import Pack
from core.application.transactions.commit_backup import back_up_commits, restore_commits
from core.application.transactions.index_edits import IndexEdits, build_index_state
from core.application.transactions.reversal import AlreadyUndoneError, Reversal
from core.application.transactions.transaction import Backup, FileTransaction, TransactionInfo
from core.domain.manifest import IndexStep, Manifest
from core.domain.states import is_index_at
from core.domain.undo_context import STASH_REF, RefsContext, RefUpdate
from protocol.errors import WorkbenchError


@dataclass(kw_only=True)
class RefTransaction(FileTransaction):
    """Applies `updates` in `repository`, which is opened at the root of its work tree.

    `head_ref` is the one of them that is checked out, if any. The index follows it, so that nothing becomes staged.
    """

    repository: GitRepository
    updates: Sequence[RefUpdate]
    head_ref: str | None
    _applied_updates: list[RefUpdate] = field(default_factory=list, init=False)

    @classmethod
    async def prepare(
        cls, repository: GitRepository, info: TransactionInfo, updates: Sequence[RefUpdate]
    ) -> Self:
        """Return the transaction for `updates`, after every check that needs no modification."""
        head_update = await find_head_update(repository, updates)
        edits = await _plan_index(repository, head_update) if head_update else None
        head_ref = head_update.ref if head_update else None
        return cls(
            repository.root, info, index=edits, repository=repository, updates=updates, head_ref=head_ref
        )

    @classmethod
    async def prepare_undo(
        cls,
        root: bytes,
        info: TransactionInfo,
        context: RefsContext,
        manifest: Manifest,
        pack: Pack,
        overwrite: bool,
    ) -> Self:
        """Return the transaction that reverses the entry with this `context`, `manifest` and `pack`."""
        repository = await open_repository(root, trusted=True)
        inverse_updates = [update.invert() for update in context.updates]
        if not (updates := await rebase_updates(repository, inverse_updates, overwrite)):
            raise AlreadyUndoneError
        await restore_commits(
            repository, [update.after for update in updates if update.after], pack, context.commits
        )
        transaction = await cls.prepare(repository, info, updates)
        head_update = next((update for update in updates if update.ref == transaction.head_ref), None)
        if head_update and head_update.ref == context.head_ref and head_update in inverse_updates:
            transaction.index = await Reversal(root, manifest, pack).plan_unchanged_index()
        elif head_update and not head_update.after:
            raise WorkbenchError(
                "CONFLICT",
                f"The undo would delete {head_update.ref}, which is checked out. Switch branches first.",
            )
        return transaction

    async def back_up(self, root_directory: ConfinedDirectory, pack: Pack) -> Manifest:
        manifest = await super().back_up(root_directory, pack)
        # An undo needs no backup of what the new values reach: it applies while the refs still have them.
        replaced = [update.before for update in self.updates if update.before]
        tips = {*(await refs.read_branches_and_tags(self.repository)).values()}.difference(replaced)
        excluded = [*tips, *(update.after for update in self.updates if update.after)]
        commits = await back_up_commits(self.repository, replaced, excluded, pack)
        return manifest._replace(context=RefsContext(self.updates, self.head_ref, commits))

    async def execute(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        await super().execute(root_directory, backup)
        # Branches and tags are updated atomically, so they come last and need no rollback.
        for update in self.updates:
            if update.ref == STASH_REF:
                await refs.update_stash(self.repository, update)
                self._applied_updates.append(update)
        ref_updates = [update for update in self.updates if update.ref != STASH_REF]
        await refs.update_refs(self.repository, ref_updates, f"workbench: {self.info.summary!a}")

    async def roll_back(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        for update in reversed(self._applied_updates):
            await refs.update_stash(self.repository, update.invert())
        await super().roll_back(root_directory, backup)


async def rebase_updates(
    repository: GitRepository, updates: Sequence[RefUpdate], overwrite: bool
) -> list[RefUpdate]:
    """Return those of `updates` that are not in effect, each with its ref's current value as `before`.

    Unless `overwrite`, raise FILE_CHANGED if that differs from the expected value.
    """
    values, stashes = await refs.read_branches_and_tags(repository), await refs.list_stashes(repository)
    pending = []
    for update in updates:
        current, stash = values.get(update.ref), update.before or update.after
        if update.ref == STASH_REF and stash in stashes:
            current = stash
        if current == update.after:
            continue
        if current != update.before and not overwrite:
            raise WorkbenchError(
                "FILE_CHANGED",
                f"{update.ref} has changed since, so nothing was changed. `overwrite` sets it anyway, and backs up "
                "its current commits for undo.",
                reason="ref_changed",
                details={"ref": update.ref, "expected": update.before, "actual": current},
            )
        pending.append(update._replace(before=current))
    return pending


async def find_head_update(repository: GitRepository, updates: Sequence[RefUpdate]) -> RefUpdate | None:
    """Return the update of the checked-out branch. Raise CONFLICT if git is using a branch in `updates`."""
    await refs.require_not_checked_out_elsewhere(repository, (update.ref for update in updates))
    branch = await read_current_branch(repository)
    # HEAD is detached during a rebase, whose end sets its branch again.
    head_update = next(
        (update for update in updates if branch and update.ref == f"refs/heads/{branch}"), None
    )
    if head_update or not branch:
        await require_no_operation(repository)
    return head_update


async def _plan_index(repository: GitRepository, update: RefUpdate) -> IndexEdits:
    """Return the edits that move each index entry from `update.before` to `update.after`, unless it is staged."""
    changes = await refs.compare_trees(repository, update.before, update.after)
    steps = [
        IndexStep(path, state, build_index_state(changes[path][1], state))
        for path, state in (await index.read_entries(repository, changes)).items()
        if is_index_at(state, changes[path][0])
    ]
    return IndexEdits(repository, steps)
