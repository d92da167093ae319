"""Records and reverses a git command that moves HEAD: a switch, merge or rebase, or a step of one."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.writing import remove_empty_parents
from core.adapters.git import refs
from core.adapters.git.history import find_commit
from core.adapters.git.index import read_entries
from core.adapters.git.operations import make_operation_error
from core.adapters.git.private_index import check_out_to_scratch
from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.git.repository_state import read_repository_state, resolve_names, write_repository_state
from core.adapters.git.status import list_dirty_records
from core.adapters.git.worktrees import list_changed_paths
from core.adapters.store.pack import Pack
from core.application.transactions.commit_backup import back_up_commits, restore_commits
from core.application.transactions.file_edits import MAX_MERGE_BYTES, NEW_DIRECTORY_STATE
from core.application.transactions.index_edits import build_index_state
from core.application.transactions.manager import TransactionManager
from core.application.transactions.reversal import AlreadyUndoneError, MergeFunction, Reversal
from core.application.transactions.snapshot import WorkspaceSnapshot
from core.application.transactions.transaction import Backup, FileTransaction, TransactionInfo
from core.domain.manifest import FileStep, IndexStep, Manifest
from core.domain.paths import iter_parents
from core.domain.states import GITLINK_MODE
from core.domain.undo_context import STASH_REF, BranchContext, RepositoryState, Span
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire
from protocol.undo import UndoEntry


@dataclass(kw_only=True)
class BranchTransaction(FileTransaction):
    """Writes `files` and `index`, then changes the state of `repository` from `before` to `after`."""

    repository: GitRepository
    before: RepositoryState
    after: RepositoryState
    _is_state_written: bool = field(default=False, init=False)

    async def back_up(self, root_directory: ConfinedDirectory, pack: Pack) -> Manifest:
        commits = await back_up_state_commits(self.repository, self.before, self.after, pack)
        manifest = await super().back_up(root_directory, pack)
        return manifest._replace(context=BranchContext(self.before, self.after, commits=commits))

    async def execute(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        await super().execute(root_directory, backup)
        self._is_state_written = True
        await write_repository_state(
            self.repository, self.before, self.after, f"workbench: {self.info.summary!a}"
        )
        remove_empty_parents(root_directory, [edit.path for edit in self.files if not edit.after])

    async def roll_back(self, root_directory: ConfinedDirectory, backup: Backup) -> None:
        if self._is_state_written:
            current = await read_repository_state(self.repository, {*self.before.refs, *self.after.refs})
            await write_repository_state(self.repository, current, self.before, "workbench: roll back")
        await super().roll_back(root_directory, backup)


async def back_up_state_commits(
    repository: GitRepository, before: RepositoryState, after: RepositoryState, pack: Pack
) -> Span | None:
    """Append to `pack` the objects that `before` needs and that nothing in `after` reaches."""
    # Git keeps what HEAD and refs reach, but may have pruned what only a state file names.
    kept = {oid for ref, oid in after.refs.items() if ref.startswith("refs/heads/")} | {
        *filter(None, [after.head])
    }
    if not (commits := before.list_commits() - kept):
        return None
    if before.operation:
        commits = set(await resolve_names(repository, commits))
    pack.finish_blob()
    return await back_up_commits(repository, commits, kept, pack)


async def build_manifest(
    snapshot: WorkspaceSnapshot,
    context: BranchContext,
    dirty_paths: Collection[bytes],
    committed_paths: Collection[bytes],
    pack: Pack,
) -> Manifest:
    """Return the manifest of a command that left `dirty_paths`, and whose HEADs differ in `committed_paths`."""
    known_paths = {
        *dirty_paths,
        *(step.path for step in snapshot.manifest.files),
        *(step.path for step in snapshot.manifest.staged),
    }
    recorded_paths = known_paths.intersection(committed_paths)
    manifest = await snapshot.compare({*dirty_paths, *recorded_paths}, pack)
    return manifest._replace(context=context._replace(recorded_paths=sorted(map(to_wire, recorded_paths))))


async def undo_branch_change(
    transactions: TransactionManager,
    root: bytes,
    info: TransactionInfo,
    loaded: tuple[UndoEntry, Manifest, Pack],
    merge: MergeFunction | None,
    *,
    is_named: bool = True,
) -> tuple[str, list[bytes]]:
    """Reverse the `loaded` entry, and return the undo id and the merged paths. Without `merge`, overwrite."""
    entry, manifest, stored_pack = loaded
    context = manifest.context
    assert isinstance(context, BranchContext)
    repository, before = await open_repository(root, trusted=True), context.before
    current = await read_repository_state(
        repository, {*before.refs, *(context.after or before).refs, *context.ref_names}
    )
    # The user may have reversed it with git, which restores no hidden edit and no file of a crashed undo.
    is_state_restored = bool(context.after and context.after.position != current.position == before.position)
    if is_state_restored and not is_named:
        raise AlreadyUndoneError
    target = current if is_state_restored else await _plan_target_state(repository, context, current)
    await restore_commits(repository, target.list_commits(), stored_pack, context.commits)
    with transactions.create_scratch_pack() as pack, transactions.create_scratch_pack() as merged_pack:
        if context.after:
            await asyncio.to_thread(pack.append_blob, stored_pack.read_span(Span(0, entry.byte_size)))
        else:
            snapshot = WorkspaceSnapshot(transactions, repository, before.head, manifest, stored_pack)
            manifest = await _complete_interrupted_manifest(snapshot, context, current, pack)
        if not is_state_restored:
            manifest = await _add_committed_steps(repository, manifest, pack)
        reversal = Reversal(root, manifest, pack)
        await (
            reversal.plan_merge(entry.operation, merge, merged_pack) if merge else reversal.plan_overwrite()
        )
        if not (reversal.files or reversal.index) and target == current:
            raise AlreadyUndoneError
        if merge and not context.after:
            raise WorkbenchError(
                "FILE_CHANGED",
                "This change was interrupted, so its effects cannot be told from later work. Pass `overwrite` to "
                "restore the branch and files as they were before it. The current state is backed up for undo.",
                reason="change_interrupted",
                details={
                    "paths": [to_wire(edit.path) for edit in reversal.files[:100]],
                    "pathCount": len(reversal.files),
                },
            )
        transaction = BranchTransaction(
            root, info, reversal.files, reversal.index, repository=repository, before=current, after=target
        )
        return await transactions.apply(transaction), reversal.merged_paths


async def _plan_target_state(
    repository: GitRepository, context: BranchContext, current: RepositoryState
) -> RepositoryState:
    """Return the state that the undo restores. Raise if HEAD or a branch that it needs has changed since."""
    before, after = context.before, context.after or current
    if current.position != after.position:
        if current.operation and not after.operation:
            raise make_operation_error(current.operation)
        raise WorkbenchError(
            "FILE_CHANGED",
            f"HEAD has moved. This undo applies only while {after.branch or 'a detached HEAD'} is checked out at "
            f"{after.head or 'no commit'}{f', during its {after.operation}' if after.operation else ''}. "
            "Undo the later change first.",
            details={"expected": after.head, "actual": current.head},
        )
    head_ref = f"refs/heads/{before.branch}" if before.branch else ""
    required = {head_ref, *(update.ref for update in before.list_ref_updates(after))}
    if not context.after:
        required &= {*before.refs, *context.ref_names, head_ref}
    required = {ref for ref in required if ref.startswith("refs/heads/")}
    for ref in sorted(required):
        # A deleted branch is created again, so that only a moved one prevents the undo.
        if current.refs.get(ref) not in (after.refs.get(ref), None):
            raise WorkbenchError(
                "FILE_CHANGED",
                f"{ref} has changed since, so nothing was changed. `workbench switch` checks it out as it is now.",
                details={"expected": after.refs.get(ref), "actual": current.refs.get(ref)},
            )
    await refs.require_not_checked_out_elsewhere(repository, required)

    def is_restored(ref: str) -> bool:
        return ref in required or not ref.startswith(("refs/heads/", STASH_REF))

    values = {ref: oid for ref, oid in current.refs.items() if not is_restored(ref)}
    return before._replace(refs=values | {ref: oid for ref, oid in before.refs.items() if is_restored(ref)})


async def _complete_interrupted_manifest(
    snapshot: WorkspaceSnapshot, context: BranchContext, current: RepositoryState, pack: Pack
) -> Manifest:
    """Return the manifest that attributes to the command every change to a path that it could have written."""
    repository = snapshot.repository
    committed_paths = await list_changed_paths(repository, snapshot.head, current.head)
    target_paths = await list_changed_paths(repository, snapshot.head, context.target or snapshot.head)
    paths = target_paths | committed_paths
    # The end of an operation applies its autostash, whose paths were clean before. Git may have pruned it since.
    if (stash := context.before.autostash) and await find_commit(repository, stash):
        paths |= await list_changed_paths(repository, f"{stash}^", stash)
    paths.update(
        record.path
        for record in await list_dirty_records(repository, untracked=False)
        if record.staged != " "
    )
    return await build_manifest(snapshot, context._replace(after=current), paths, committed_paths, pack)


async def _add_committed_steps(repository: GitRepository, manifest: Manifest, pack: Pack) -> Manifest:
    """Return `manifest` with steps, backed up in `pack`, for the paths that were clean before and after."""
    context = manifest.context
    assert isinstance(context, BranchContext) and context.after
    if context.recorded_paths is None:
        return manifest
    changes = await refs.compare_trees(repository, context.before.head, context.after.head)
    for path in context.recorded_paths:
        changes.pop(from_wire(path), None)
    entries = await read_entries(repository, changes)
    staged = [
        IndexStep(path, build_index_state(old, entries[path]), build_index_state(new, entries[path]))
        for path, (old, new) in changes.items()
    ]
    # A submodule, or a path outside a sparse checkout, has no file to write.
    written = {
        path: blobs
        for path, blobs in changes.items()
        if not any(entry.skip_worktree for entry in entries[path])
    }
    old_blobs, new_blobs = (
        {path: blob for path, blobs in written.items() if (blob := blobs[side]) and blob.mode != GITLINK_MODE}
        for side in (0, 1)
    )
    async with (
        check_out_to_scratch(repository, old_blobs) as old_root,
        check_out_to_scratch(repository, new_blobs) as new_root,
    ):
        files, merge_bases = await asyncio.to_thread(
            _compare_directories, old_root, new_root, sorted({*old_blobs, *new_blobs}), pack
        )
    # A file that became a directory of recorded files is absent from `new_root`.
    directories = {parent for step in manifest.files if step.after for parent in iter_parents(step.path)}
    files = [step._replace(after=NEW_DIRECTORY_STATE) if step.path in directories else step for step in files]
    return manifest._replace(
        files=[*manifest.files, *files],
        staged=[*manifest.staged, *staged],
        merge_bases={**manifest.merge_bases, **merge_bases},
    )


def _compare_directories(
    old_root: bytes, new_root: bytes, paths: Sequence[bytes], pack: Pack
) -> tuple[list[FileStep], dict[bytes, Span]]:
    """Return the steps from `old_root` to `new_root` and their merge bases, with the contents in `pack`."""
    steps, merge_bases = [], {}
    with ConfinedDirectory(old_root) as old_directory, ConfinedDirectory(new_root) as new_directory:
        for path in paths:
            old, new = old_directory.read_state(path), new_directory.read_state(path)
            span = pack.append_blob(old_directory.read_chunks(path))[0] if old and old.has_content else None
            steps.append(FileStep(path, old, new, span))
            if span and new and new.kind == "file" and new.size <= MAX_MERGE_BYTES:
                merge_bases[path] = pack.append_blob(new_directory.read_chunks(path))[0]
    return steps, merge_bases
