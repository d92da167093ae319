"""Runs a git command that moves HEAD, with a write-ahead undo entry.

Git does the work, so hooks, filters, merge drivers and signing behave as in a terminal, and either program can
continue what the other began. Only what git cannot reproduce is backed up: an undo takes the rest from the commits.
"""

import asyncio
import contextlib
import os
from collections.abc import Callable, Collection, Sequence, Set
from typing import Literal, NamedTuple

from core.adapters.clock import generate_id
from core.adapters.git import stashing, worktrees
from core.adapters.git.committing import run_with_hooks
from core.adapters.git.repository import GitRepository
from core.adapters.git.repository_state import read_repository_state
from core.adapters.git.status import list_dirty_records
from core.adapters.tasks import gather_pair, run_shielded
from core.application.branches import autostash
from core.application.branches.checkout_state import MAX_LISTED_PATHS, CheckoutState
from core.application.transactions.branch_updates import (
    back_up_state_commits,
    build_manifest,
    undo_branch_change,
)
from core.application.transactions.snapshot import WorkspaceSnapshot
from core.application.transactions.transaction import Backup, TransactionInfo
from core.domain.git.status import StatusRecord
from core.domain.paths import format_path_list
from core.domain.undo_context import STASH_REF, BranchContext, RepositoryState
from protocol.branch import BranchChangeResult
from protocol.errors import WorkbenchError
from protocol.paths import to_wire


class GitCommand(NamedTuple):
    """A command, and what it may change."""

    arguments: Sequence[str | bytes]
    # The undo entry's summary, and the result's if the command completes.
    summary: str
    done_summary: str
    # The commit whose files it checks out, and the tracked paths that it may write.
    target: str | None
    paths: Set[bytes]
    ref_names: Sequence[str] = ()
    # Who stashes the uncommitted changes: git, through an option in `arguments`, or the caller of git.
    stasher: Literal["git", "caller"] | None = None
    # Whether the previous HEAD may become unreachable.
    is_rewrite: bool = False
    # The repository to run it in, if that has other overrides than the checkout's.
    repository: GitRepository | None = None
    # A stash commit to apply afterwards, which the command moves to the stash list.
    stash: str | None = None
    paths_to_stage: Sequence[bytes] = ()
    # Whether the command has taken effect, although its post-checkout hook may have failed.
    is_done: Callable[[RepositoryState], bool] = lambda _: False


async def run_command(
    checkout: CheckoutState, method: str, command: GitCommand, force: bool
) -> BranchChangeResult:
    """Run `command` for `method`. If it fails and began with no operation in progress, reverse what it did."""
    entry_id = generate_id("undo")
    info = TransactionInfo(method, command.summary, force, made_from=checkout.context.workspace.root)
    with checkout.transactions.store.create_pack(entry_id) as pack:
        snapshot = await checkout.take_snapshot(command.paths, bool(command.stasher), pack, force)
        context = BranchContext(checkout.before, None, target=command.target, ref_names=command.ref_names)
        run = _CommandRun(checkout, command, info, snapshot)
        backup = Backup(entry_id, snapshot.build_pending_manifest(context), pack)
        await run_shielded(run.store_entry(info._replace(summary=f"Unfinished: {info.summary}"), backup))
        await run.execute()
        return await run_shielded(run.finish(entry_id))


class _CommandRun:
    def __init__(
        self, checkout: CheckoutState, command: GitCommand, info: TransactionInfo, snapshot: WorkspaceSnapshot
    ) -> None:
        self._checkout, self._command, self._info, self._snapshot = checkout, command, info, snapshot
        self._repository, self._before = checkout.repository, checkout.before
        self._store = checkout.transactions.store
        self._exit_code, self._output, self._is_cancelled = 1, "", False
        self._staged_tree: str | None = None
        self._own_stash = command.stash

    async def store_entry(self, info: TransactionInfo, backup: Backup, paths: Collection[bytes] = ()) -> None:
        file_paths = sorted({*paths, *(step.path for step in backup.manifest.files)})
        await self._checkout.transactions.begin_entry(self._repository.root, info, backup, file_paths)

    async def execute(self) -> None:
        """Run git. A failure or cancellation is noted for `finish`, not raised."""
        repository = self._repository
        try:
            if self._command.stasher:
                await run_shielded(autostash.remove_intent_to_add(self._snapshot))
            if self._command.stasher and self._checkout.has_staged_changes:
                self._staged_tree = await stashing.write_index_tree(repository)
            if self._command.stasher == "caller":
                self._own_stash = await run_shielded(stashing.stash_changes(repository))
            await stashing.stage_files(repository, self._command.paths_to_stage)
            self._exit_code, self._output = await run_with_hooks(
                self._command.repository or repository, self._command.arguments
            )
        except asyncio.CancelledError:
            self._is_cancelled = True
        except WorkbenchError as error:
            self._output = error.message

    async def finish(self, pending_id: str) -> BranchChangeResult:
        """Replace the pending entry by one for what changed, and return the result or raise the failure."""
        repository, before, command = self._repository, self._before, self._command
        after = await read_repository_state(repository, {*before.refs, *command.ref_names})
        is_failed = bool(self._exit_code) and not command.is_done(after)
        is_stash_applied = False
        if self._own_stash and not is_failed:
            exit_code, output = await run_with_hooks(
                repository, ["stash", "apply", "--quiet", self._own_stash]
            )
            self._output = f"{self._output}\n{output}".strip()
            is_stash_applied = not exit_code or bool(await self._list_conflicts())
            is_failed = not (is_stash_applied or before.operation)
        # A complete checkout of a clean working tree leaves it clean, which saves a second status.
        is_clean = not (
            self._exit_code or after.operation or self._checkout.records or self._checkout.is_unpredictable
        )
        records, committed_paths = await gather_pair(
            self._list_records(is_clean), self._list_committed_paths(after)
        )
        conflicts = [record.path for record in records if record.conflicted]
        if conflicts and after.operation and not self._is_cancelled:
            is_failed = False
        is_stash_stored = await self._drop_restorable_stash(
            after, bool(conflicts) or is_failed or is_stash_applied
        )
        if not (is_failed or is_stash_stored) and await self._restore_uncommitted(
            after, records, committed_paths
        ):
            records = await self._list_records(is_clean)
        undo_id = await self._store_final_entry(after, records, committed_paths)
        await asyncio.to_thread(self._store.delete_entry, pending_id)
        if is_failed:
            raise await self._handle_failure(undo_id)
        return BranchChangeResult(
            outcome="stopped" if conflicts or after.operation else "done",
            summary=_describe_outcome(command, after, conflicts),
            branch=after.branch,
            head=after.head,
            operation=after.operation,
            conflicts=list(map(to_wire, conflicts[:MAX_LISTED_PATHS])),
            conflict_count=len(conflicts),
            autostash="stored" if is_stash_stored else "pending" if after.autostash else None,
            output=self._output,
            undo_id=undo_id,
        )

    async def _list_records(self, is_clean: bool) -> list[StatusRecord]:
        if is_clean:
            return []
        return await list_dirty_records(self._repository, untracked=self._checkout.is_unpredictable)

    async def _list_conflicts(self) -> list[StatusRecord]:
        return [record for record in await self._list_records(False) if record.conflicted]

    async def _list_committed_paths(self, after: RepositoryState) -> Set[bytes]:
        if after.head == self._before.head:
            return set()
        if after.head == self._command.target and not (self._command.is_rewrite or self._before.operation):
            return self._command.paths
        return await worktrees.list_changed_paths(self._repository, self._before.head, after.head)

    async def _drop_restorable_stash(self, after: RepositoryState, is_restorable: bool) -> bool:
        """Drop an autostash that git stored, if `is_restorable` from the files. Return whether it stays."""
        before = self._before
        if after.refs.get(STASH_REF) == before.refs.get(STASH_REF):
            return False
        stash = after.refs.get(STASH_REF)
        if self._own_stash:
            stash = self._own_stash
        elif stash != before.autostash:
            stash = await stashing.find_stored_autostash(self._repository, before.head)
        if stash and is_restorable:
            await autostash.drop_stash(self._repository, stash)
        return bool(stash) and not is_restorable

    async def _restore_uncommitted(
        self, after: RepositoryState, records: Sequence[StatusRecord], committed_paths: Set[bytes]
    ) -> bool:
        """Put back what git's stash and checkout drop. Return whether anything may have been written."""
        repository, before = self._repository, self._before
        conflicts = {record.path for record in records if record.conflicted}
        if before.operation:
            if not (stash := before.autostash) or after.operation or not after.head:
                return False
            await autostash.restore_staging(repository, f"{stash}^1", f"{stash}^2", after.head, conflicts)
            return True
        if not (self._command.stasher or self._command.is_rewrite):
            return False
        if self._staged_tree and before.head and after.head and not after.operation:
            await autostash.restore_staging(repository, before.head, self._staged_tree, after.head, conflicts)
        paths = {step.path for step in self._snapshot.manifest.staged} - committed_paths - conflicts
        # A path that is dirty on one side only is in the autostash, or was changed by the operation or a hook.
        dirty_paths = {record.path for record in records}
        paths -= dirty_paths - self._checkout.dirty_paths
        if after.operation:
            paths -= self._checkout.dirty_paths
        await autostash.restore_exact_files(self._snapshot, paths)
        return bool(paths or self._staged_tree)

    async def _store_final_entry(
        self, after: RepositoryState, records: Sequence[StatusRecord], committed_paths: Set[bytes]
    ) -> str | None:
        """Store the undo entry of what changed and return its id, or None if nothing did."""
        entry_id, before = generate_id("undo"), self._before
        with self._store.create_pack(entry_id) as pack:
            commits = None
            if self._command.is_rewrite or before.operation or not before.branch:
                commits = await back_up_state_commits(self._repository, before, after, pack)
            dirty_paths = {record.path for record in records}
            if self._exit_code and not any(record.conflicted for record in records):
                # A checkout that failed partway leaves new files that are not in the index.
                dirty_paths |= self._command.paths
            context = BranchContext(before, after, commits=commits)
            manifest = await build_manifest(self._snapshot, context, dirty_paths, committed_paths, pack)
            if not (manifest.files or manifest.staged) and before == after:
                return None
            await self.store_entry(self._info, Backup(entry_id, manifest, pack), committed_paths)
        await asyncio.to_thread(self._store.finish_entry, entry_id)
        return entry_id

    async def _handle_failure(self, undo_id: str | None) -> WorkbenchError:
        """Reverse the entry `undo_id`, unless the command was a step of an operation. Return the error to raise."""
        effect, root = "Nothing was changed.", self._repository.root
        if undo_id:
            effect = f"To reverse what it did: workbench undo {undo_id}"
        if undo_id and not self._before.operation and (loaded := self._store.load_entry(root, undo_id)):
            info = self._info._replace(operation="undo", undoes=undo_id, force=True)
            with loaded[2], contextlib.suppress(WorkbenchError, OSError):
                await undo_branch_change(self._checkout.transactions, root, info, loaded, None)
                effect, undo_id = "What it had changed was rolled back.", None
        cause = "was cancelled" if self._is_cancelled else "failed"
        return WorkbenchError(
            "CANCELLED" if self._is_cancelled else "CONFLICT",
            f"git {os.fsdecode(self._command.arguments[0])} {cause}. {effect}\n{self._output[-4000:]}".strip(),
            details={"output": self._output, "undoId": undo_id},
            retryable="index.lock': File exists" in self._output,
        )


def _describe_outcome(command: GitCommand, after: RepositoryState, conflicts: Sequence[bytes]) -> str:
    if after.operation:
        cause = (
            f" at conflicts in {format_path_list(conflicts)}" if conflicts else " at a step that pauses it"
        )
        return f"The {after.operation} stopped{cause}."
    if conflicts:
        return (
            f"{command.done_summary}, but your uncommitted changes conflict in {format_path_list(conflicts)}."
        )
    return f"{command.done_summary}."
