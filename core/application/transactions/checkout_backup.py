"""Backups of the files that a checkout overwrites.

A file that git calls clean can still hold the only copy of something: what a clean filter strips, such as a
notebook's outputs, or its line endings and permissions.
"""

import asyncio
import functools
from collections.abc import Mapping, Sequence

from core.adapters.clock import generate_id
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.writing import FileEdit
from core.adapters.git import worktrees
from core.adapters.git.checkout import Checkout
from core.adapters.git.objects import read_tree_entries
from core.adapters.git.private_index import check_out_to_scratch
from core.adapters.git.repository import GitRepository
from core.adapters.store.pack import Pack
from core.application.transactions import file_edits
from core.application.transactions.file_edits import read_disk_states
from core.application.transactions.index_edits import IndexEdits
from core.application.transactions.reversal import describe_divergence, make_divergence_error
from core.domain.manifest import FileStep
from core.domain.states import Blob, has_same_content
from protocol.limits import MAX_BACKUP_FILE_BYTES, MAX_BACKUP_TOTAL_BYTES


async def list_irreproducible_files(repository: GitRepository, blobs: Mapping[bytes, Blob]) -> list[bytes]:
    """Return the paths whose content on disk differs from a fresh checkout of `blobs`."""
    if not blobs:
        return []
    async with check_out_to_scratch(repository, blobs) as directory:
        fresh, current = (
            await read_disk_states(directory, blobs),
            await read_disk_states(repository.workspace, blobs),
        )
    return [path for path in blobs if not has_same_content(fresh[path], current[path])]


async def list_overwritten_files(checkout: Checkout, restored: Sequence[FileStep]) -> list[FileEdit]:
    """Return the edits that describe `checkout`, after which the `restored` steps get their backups.

    A file past the backup limits is left out if git can reproduce it.
    """
    repository = checkout.repository
    new_states = checkout.new_states | {step.path: step.before for step in restored if step.backup}
    states = await read_disk_states(repository.workspace, checkout.old_paths)
    files = sorted((state.size, path) for path, state in states.items() if state and state.has_content)
    oversized, total_size = set(), 0
    for size, path in files:
        total_size += size
        # Half of the limit is left for the commits and for irreproducible files.
        if size > MAX_BACKUP_FILE_BYTES or total_size > MAX_BACKUP_TOTAL_BYTES // 2:
            oversized.add(path)
    blobs = await read_tree_entries(repository, checkout.before, oversized)
    filtered = await worktrees.list_filtered_files(repository) if oversized else {}
    omitted = oversized - set(
        await list_irreproducible_files(repository, {path: blobs[path] for path in blobs.keys() & filtered})
    )
    recreated = [
        FileEdit(step.path, None, step.before) for step in restored if step.path in checkout.added_paths
    ]
    overwritten = [
        FileEdit(path, states[path], new_states.get(path)) for _, path in files if path not in omitted
    ]
    return [*overwritten, *recreated]


async def require_no_hidden_edits(
    repository: GitRepository, commit: str | None, overwritten: Sequence[FileEdit], steps: Sequence[FileStep]
) -> None:
    """Raise FILE_CHANGED if an `overwritten` file is neither as `steps` left it nor as `commit` has it."""
    expected = {step.path: step.after for step in steps}
    current = {
        path: state
        for path, state, *_ in overwritten
        if state and not has_same_content(state, expected.get(path))
    }
    if paths := await list_irreproducible_files(
        repository, await read_tree_entries(repository, commit, current)
    ):
        raise make_divergence_error(
            [describe_divergence(FileStep(path, None, expected.get(path)), current[path]) for path in paths]
        )


async def restore_files(repository: GitRepository, steps: Sequence[FileStep], pack: Pack) -> None:
    """Write each step's backup from `pack` over the file that git has just checked out."""
    states = await read_disk_states(repository.workspace, [step.path for step in steps])
    edits = [
        FileEdit(path, states[path], before, functools.partial(pack.read_span, span), metadata)
        for path, before, _, span, metadata in steps
        if span and states[path] != before
    ]
    with ConfinedDirectory(repository.workspace) as root_directory:
        await asyncio.to_thread(
            lambda: file_edits.apply_edits(
                root_directory, file_edits.complete_edits(root_directory, edits), (), generate_id("undo"), []
            )
        )
    await IndexEdits(repository, [], restored=[edit.path for edit in edits]).refresh_stat_data()
