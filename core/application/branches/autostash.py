"""Completes git's autostash, which loses what was staged and what a filter hides, and may grow the stash list."""

from collections.abc import Collection

from core.adapters.git import index, refs, stashing
from core.adapters.git.objects import read_tree_entries
from core.adapters.git.repository import GitRepository
from core.application.transactions.checkout_backup import restore_files
from core.application.transactions.index_edits import IndexEdits
from core.application.transactions.snapshot import WorkspaceSnapshot
from core.domain.undo_context import STASH_REF, RefUpdate


async def drop_stash(repository: GitRepository, stash: str) -> None:
    """Remove `stash` from the stash list."""
    await refs.update_stash(repository, RefUpdate(STASH_REF, stash, None))


async def remove_intent_to_add(snapshot: WorkspaceSnapshot) -> None:
    """Make the intent-to-add files untracked, because git cannot stash them."""
    paths = [step.path for step in snapshot.manifest.staged if step.before and step.before[0].intent_to_add]
    if paths:
        await index.write_entries(snapshot.repository, dict.fromkeys(paths, ()))


async def restore_staging(
    repository: GitRepository, base: str, staged_tree: str, head: str, conflicts: Collection[bytes]
) -> None:
    """Stage on top of `head` the changes from the commit `base` to `staged_tree`, except to `conflicts`."""
    changes = await refs.compare_trees(repository, base, staged_tree)
    changes = {path: blobs for path, blobs in changes.items() if path not in conflicts}
    committed = await read_tree_entries(repository, head, changes)
    rebased = {path for path, (old, _) in changes.items() if committed.get(path) != old}
    blobs = {path: committed.get(path) if path in rebased else new for path, (_, new) in changes.items()}
    await (await IndexEdits.from_blobs(repository, blobs)).write_entries()
    await stashing.stage_tree_changes(repository, base, staged_tree, rebased)


async def restore_exact_files(snapshot: WorkspaceSnapshot, paths: Collection[bytes]) -> None:
    """Restore the bytes, permissions and index entries of `paths`, which git may have checked out again."""
    repository, manifest = snapshot.repository, snapshot.manifest
    states = {step.path: step.before for step in manifest.staged if step.path in paths}
    if await index.read_entries(repository, states) != states:
        await index.write_entries(repository, states)
    if steps := [step for step in manifest.files if step.path in paths]:
        await restore_files(repository, steps, snapshot.pack)
