"""Diffs a page of changes, so that each patch and its revision are computed from the same bytes."""

import asyncio
import contextlib
import os
import stat
import time
from collections.abc import Collection, Sequence

from core.adapters.clock import CLOCK_TICK_NS
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.conversions import (
    disable_filters,
    find_unconvertible_path,
    read_conversions,
    use_identity_textconv,
    use_scratch_tree,
)
from core.adapters.git.patches import DiffOptions, PatchSet, diff_blobs, diff_work_tree, get_comparable_mode
from core.adapters.git.private_index import create_scratch_directory
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.adapters.git.scratch_tree import copy_files
from core.adapters.tasks import gather_pair
from core.domain.git.changes import Change
from core.domain.git.comparison import Comparison
from core.domain.git.conversion import Conversion
from core.domain.git.patch import BINARY_PROBE_BYTES, Patch
from core.domain.paths import iter_parents, join_path
from core.domain.states import FileState, IndexEntry
from protocol.errors import WorkbenchError
from protocol.limits import MAX_COMPARED_FILE_BYTES, MAX_GIT_OUTPUT_BYTES

_MAX_HASHED_BYTES_PER_PAGE = 64 * MAX_GIT_OUTPUT_BYTES


async def compare_changes(
    repository: GitRepository, changes: Sequence[Change], options: DiffOptions
) -> list[Comparison]:
    """Return comparisons for a prefix of `changes`: about one page, and at least one."""
    changes = _select_index_batch(changes)
    comparisons, conversions = await gather_pair(
        _compare_blobs(repository, changes, options),
        read_conversions(repository, [change.path for change in changes]),
    )
    comparisons = [
        comparison._replace(
            conversion=(conversion := conversions.get(comparison.change.path, Conversion())),
            filter_skipped=bool(
                conversion.filter_name and comparison.change.on_disk and not repository.trusted
            ),
        )
        for comparison in comparisons
    ]
    return await _apply_textconv(repository, comparisons, options)


async def _apply_textconv(
    repository: GitRepository, comparisons: list[Comparison], options: DiffOptions
) -> list[Comparison]:
    """Compare again, through textconv, the files whose filter gave a binary blob. This may shorten the page."""
    drivers = {
        comparison.change.path: comparison.conversion.textconv_driver
        for comparison in comparisons
        if comparison.patch.binary and comparison.conversion.textconv_driver and not comparison.filter_failed
    }
    if not drivers:
        return comparisons
    changes = [comparison.change for comparison in comparisons if comparison.change.path in drivers]
    try:
        rendered = await _compare_blobs(
            use_identity_textconv(repository, drivers.values()), changes, options._replace(textconv=True)
        )
    except GitCommandError:
        # A smudge filter that fails, as for another key's ciphertext, leaves the files binary.
        return comparisons
    rendered_by_path, result = {comparison.change.path: comparison for comparison in rendered}, []
    for comparison in comparisons:
        rendered_comparison = rendered_by_path.get(comparison.change.path)
        if rendered_comparison is None and comparison.change.path in drivers:
            break
        is_text = rendered_comparison and (
            (rendered_comparison.patch.body and b"\0" not in rendered_comparison.patch.body)
            or (rendered_comparison.patch.too_large and comparison.looks_like_text)
        )
        result.append(
            rendered_comparison._replace(conversion=comparison.conversion, uses_textconv=True)
            if rendered_comparison and is_text
            else comparison
        )
    return result


async def _compare_blobs(
    repository: GitRepository, changes: Sequence[Change], options: DiffOptions
) -> list[Comparison]:
    """Compare a prefix of `changes` in the form that git stores, after any clean filter."""
    if changes[0].on_disk:
        comparisons = await _compare_with_work_tree(repository, changes, options)
        comparisons = [
            comparison._replace(staged_only=True) if comparison.hides_staged_change else comparison
            for comparison in comparisons
        ]
        if any(comparison.patch.binary for comparison in comparisons):
            comparisons = await asyncio.to_thread(_mark_text_files, repository.workspace, comparisons)
    else:
        comparisons = [Comparison(change, None, Patch()) for change in changes]
    displayed_changes = [comparison.displayed_change for comparison in comparisons]
    pairs = {change.path: (change.old, change.new) for change in displayed_changes if not change.on_disk}
    return _attach_patches(comparisons, pairs.keys(), await diff_blobs(repository, pairs, options))


def _select_index_batch(changes: Sequence[Change]) -> Sequence[Change]:
    """Return a prefix of `changes` that can share one index.

    An index cannot hold both `a` and `a/b`. Git also reads a deleted .gitattributes from the index, which would
    make a file's hunks depend on the other files on its page.
    """
    paths = {change.path for change in changes}
    for index, change in enumerate(changes):
        if not paths.isdisjoint(iter_parents(change.path)):
            return changes[:index]
        if change.path.endswith(b".gitattributes") and "D" in (change.record.staged, change.record.working):
            return changes[: index or 1]
    return changes


def _attach_patches(
    comparisons: list[Comparison], requested_paths: Collection[bytes], patches: PatchSet
) -> list[Comparison]:
    """Attach `patches` to the comparisons in `requested_paths`, and drop those after a truncation."""
    return [
        comparison._replace(patch=patches.by_path.get(comparison.change.path, Patch()))
        if comparison.change.path in requested_paths
        else comparison
        for comparison in comparisons
        if patches.last_path is None or comparison.change.path <= patches.last_path
    ]


async def _compare_with_work_tree(
    repository: GitRepository, changes: Sequence[Change], options: DiffOptions
) -> list[Comparison]:
    """Compare `changes` with the work tree, using optimistic concurrency control.

    Git opens files by path, so a concurrent write can give it different bytes from those hashed here, even
    bytes from outside the workspace. Such a file is compared again from a copy made through
    `ConfinedDirectory`.
    """
    started_ns = time.time_ns() - CLOCK_TICK_NS
    if len(changes) == 1:
        # The optimistic diff of a file that was just modified would be discarded, so skip it.
        with ConfinedDirectory(repository.workspace) as confined:
            is_recently_modified = not changes[0].record.nested and confined.find_changed_since(
                [changes[0].path], started_ns
            )
        if is_recently_modified:
            return await _compare_with_copies(repository, changes, options)
    comparisons, old_entries = await asyncio.to_thread(
        _classify_changes, repository, repository.workspace, changes
    )
    try:
        comparisons = _attach_patches(
            comparisons, old_entries, await diff_work_tree(repository, old_entries, options)
        )
    except GitCommandError:
        # Git fails if a file is deleted while it runs.
        return await _compare_with_copies(repository, changes[: len(comparisons)], options)
    comparisons, modified_paths = await asyncio.to_thread(
        _hash_files, repository.workspace, comparisons, started_ns
    )
    if not modified_paths:
        return comparisons
    retried = await _compare_with_copies(
        repository,
        [comparison.change for comparison in comparisons if comparison.change.path in modified_paths],
        options,
    )
    retried_by_path = {comparison.change.path: comparison for comparison in retried}
    first_missing_path = min(modified_paths - retried_by_path.keys(), default=None)
    return [
        retried_by_path.get(comparison.change.path, comparison)
        for comparison in comparisons
        if first_missing_path is None or comparison.change.path < first_missing_path
    ]


async def _compare_with_copies(
    repository: GitRepository, changes: Sequence[Change], options: DiffOptions
) -> list[Comparison]:
    """Compare `changes` with copies of their files in a temporary work tree."""
    with create_scratch_directory() as tree:
        comparisons, old_entries = await asyncio.to_thread(_copy_and_classify, repository, changes, tree)
        scratch = await use_scratch_tree(repository, tree)
        try:
            return _attach_patches(
                comparisons, old_entries, await diff_work_tree(scratch, old_entries, options)
            )
        except GitCommandError as error:
            if (failed_path := find_unconvertible_path(repository, error, old_entries)) is None:
                raise
        # A required filter stops git at a file that it rejects, such as a notebook with conflict markers.
        if failed_path == changes[0].path:
            old_entries = {failed_path: old_entries[failed_path]}
            patches = await diff_work_tree(await disable_filters(scratch), old_entries, options)
            return _attach_patches([comparisons[0]._replace(filter_failed=True)], old_entries, patches)
    return await _compare_with_copies(
        repository, [change for change in changes if change.path < failed_path], options
    )


def _classify_changes(
    repository: GitRepository, workspace: bytes, changes: Sequence[Change]
) -> tuple[list[Comparison], dict[bytes, IndexEntry]]:
    """Classify `changes` by `lstat`, without hashing.

    Return the comparisons, and the old index entry of each file that git should diff. Unreadable and oversized
    files have no entry.
    """
    comparisons, old_entries = [], {}
    remaining_bytes = _MAX_HASHED_BYTES_PER_PAGE
    with ConfinedDirectory(workspace) as confined:
        for change in changes:
            if remaining_bytes < 0:
                break
            absolute_path = join_path(workspace, change.path)
            state = _read_stat_state(absolute_path)
            remaining_bytes -= min(state.size, MAX_COMPARED_FILE_BYTES) if state else 0
            mode, patch = change.get_new_mode(state), Patch()
            is_unreadable = bool(
                state
                and (
                    state.kind == "special"
                    or (state.kind == "file" and not os.access(absolute_path, os.R_OK))
                )
            )
            if (
                state
                and not is_unreadable
                and state.size > (MAX_COMPARED_FILE_BYTES if change.old else MAX_GIT_OUTPUT_BYTES)
            ):
                patch = Patch(binary=_has_nul_byte(confined, change.path), too_large=True)
            elif change.old and not is_unreadable:
                old_entries[change.path] = IndexEntry(get_comparable_mode(change.old, mode), change.old.oid)
            elif mode and not is_unreadable and change.record.nested != "repository":
                old_entries[change.path] = IndexEntry(mode, repository.empty_blob, intent_to_add=True)
            comparisons.append(Comparison(change, state, patch, is_unreadable))
    return comparisons, old_entries


def _read_stat_state(absolute_path: bytes) -> FileState | None:
    """Return the state of `absolute_path` without a content hash, or None if `lstat` fails."""
    try:
        file_stat = os.lstat(absolute_path)
    except OSError:
        return None
    mode = file_stat.st_mode
    if stat.S_ISREG(mode):
        return FileState("file", stat.S_IMODE(mode), file_stat.st_size, "")
    return FileState(
        "symlink" if stat.S_ISLNK(mode) else "directory" if stat.S_ISDIR(mode) else "special", 0, 0, ""
    )


def _mark_text_files(workspace: bytes, comparisons: list[Comparison]) -> list[Comparison]:
    """Set `looks_like_text` where the patch is binary but the work tree file has no NUL byte."""
    with ConfinedDirectory(workspace) as confined:
        return [
            comparison._replace(looks_like_text=not _has_nul_byte(confined, comparison.change.path))
            if comparison.patch.binary and comparison.state
            else comparison
            for comparison in comparisons
        ]


def _has_nul_byte(confined: ConfinedDirectory, path: bytes) -> bool:
    with contextlib.suppress(OSError, WorkbenchError), confined.open_file(path) as file:
        return b"\0" in file.read(BINARY_PROBE_BYTES)
    return False


def _hash_files(
    workspace: bytes, comparisons: list[Comparison], started_ns: int
) -> tuple[list[Comparison], set[bytes]]:
    """Hash each file. Return the updated comparisons, and the paths modified since `started_ns`."""
    hashed, modified_paths = [], set()
    with ConfinedDirectory(workspace) as confined:
        for comparison in comparisons:
            try:
                state = confined.read_state(comparison.change.path)
            except OSError, WorkbenchError:
                state = None
            # `lstat` followed symlinks in parent directories; `ConfinedDirectory` does not.
            if (state and state.kind) != (comparison.state and comparison.state.kind):
                modified_paths.add(comparison.change.path)
            hashed.append(comparison._replace(state=state))
        diffed_paths = [
            comparison.change.path for comparison in hashed if not comparison.change.record.nested
        ]
        return hashed, modified_paths | confined.find_changed_since(diffed_paths, started_ns)


def _copy_and_classify(
    repository: GitRepository, changes: Sequence[Change], tree: bytes
) -> tuple[list[Comparison], dict[bytes, IndexEntry]]:
    """Copy the files and their .gitattributes into `tree`, and return as `_classify_changes` does.

    A file that cannot be copied is classified and hashed in the workspace.
    """
    workspace = join_path(tree, repository.prefix.rstrip(b"/"))
    uncopied_paths = copy_files(repository, [change.path for change in changes], tree)
    comparisons, old_entries = _classify_changes(repository, workspace, changes)
    comparisons = _hash_files(workspace, comparisons, 2**63)[0]
    for index, comparison in enumerate(comparisons):
        if comparison.change.path in uncopied_paths:
            originals = _classify_changes(repository, repository.workspace, [comparison.change])[0]
            comparisons[index] = _hash_files(repository.workspace, originals, 2**63)[0][0]
            old_entries.pop(comparison.change.path, None)
    return comparisons, old_entries
