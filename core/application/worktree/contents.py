"""Finds the content of a worktree that its last commit does not have."""

import asyncio
import os
import stat
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from core.adapters.files.checkout_layout import CheckoutLayout, read_layout
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.installed_files import read_record
from core.adapters.files.worktree_paths import WorktreePaths
from core.adapters.git import worktrees
from core.adapters.git.index import read_gitlinks
from core.adapters.git.repository import GitRepository
from core.adapters.git.status import read_status
from core.adapters.tasks import gather_pair
from core.application.transactions.checkout_backup import list_irreproducible_files
from core.application.worktree.installed import classify_ignored_paths
from core.application.worktree.submodules import are_submodules_unchanged
from core.domain.paths import is_within_any, iter_parents, join_path
from core.domain.states import Blob, has_same_content


class WorktreeContents(NamedTuple):
    """The paths, files or directories, that a checkout would not reproduce.

    `redundant` paths are backed up for an exact undo, but deleting them loses no data: they are ignored copies of
    the project's files, what setup generated, and committed files that a checkout would write with other line endings.
    """

    uncommitted: list[bytes]
    ignored: list[bytes]
    redundant: list[bytes]
    repositories: list[bytes]
    layout: CheckoutLayout
    # True if the submodules are as Workbench populated them. They are then `redundant`.
    are_submodules_unchanged: bool = False


EMPTY_CONTENTS = WorktreeContents([], [], [], [], CheckoutLayout({}, [], [], []))


async def scan_worktree(worktree: GitRepository, worktree_paths: WorktreePaths) -> WorktreeContents:
    """Classify everything in `worktree` that a new checkout would lack, even if `git status` omits it."""
    (layout, status_paths), (assumed_unchanged, filtered, untracked, submodules) = await gather_pair(
        gather_pair(
            asyncio.to_thread(read_layout, worktree_paths.path, worktree_paths.finished_ns),
            _list_status_paths(worktree),
        ),
        _list_paths_outside_status(worktree),
    )

    def classify_paths() -> WorktreeContents:
        record = read_record(worktree_paths.installed_record_path)
        with (
            ConfinedDirectory(worktree.root) as root_directory,
            ConfinedDirectory(worktree_paths.project_root) as project,
        ):
            changed = status_paths + [
                path for path in (*assumed_unchanged, *filtered) if root_directory.get_stat(path)
            ]
            ignored = _list_ignored_paths(root_directory, untracked, set(status_paths))
            ignored, generated, dependencies = classify_ignored_paths(worktree.root, ignored, record)
            copies = {path for path in ignored if _is_copy(root_directory, project, path)}
            # Git reports a submodule's directory as clean if it has files but no checkout.
            nested = {path for path in submodules if next(root_directory.iter_files(path), None)}
        # A repository inside a tracked directory never appears in `git status`.
        nested.update(os.path.dirname(entry) or entry for entry in layout.git_entries)
        modules_directory = worktrees.find_modules_directory(worktree, worktree.root)
        is_unchanged = bool(
            modules_directory
            and are_submodules_unchanged(worktree_paths, list(submodules), modules_directory)
        )
        if is_unchanged:
            generated += (path for path in nested if path in submodules)
            nested = {path for path in nested if not is_within_any(path, set(submodules))}
        unique_ignored = [path for path in ignored if path not in copies]
        return WorktreeContents(
            list(dict.fromkeys(changed)),
            unique_ignored,
            sorted({*copies, *generated}),
            sorted(nested),
            layout.exclude_directories(set(dependencies)),
            is_unchanged,
        )

    contents = await asyncio.to_thread(classify_paths)
    classified = {*contents.uncommitted, *untracked, *submodules}
    modified_paths = await asyncio.to_thread(
        lambda: {path for path in layout.modified_files if not is_within_any(path, classified)}
    )
    contents.redundant.extend(
        await list_irreproducible_files(
            worktree, await worktrees.find_tracked_blobs(worktree, modified_paths)
        )
    )
    return contents


async def _list_status_paths(worktree: GitRepository) -> list[bytes]:
    paths: list[bytes] = []
    start: bytes | None = b""
    while start is not None:
        _, records, start, _ = await read_status(worktree, start=start)
        paths += (path for record in records for path in (record.path, record.original) if path)
    return paths


async def _list_paths_outside_status(
    worktree: GitRepository,
) -> tuple[list[bytes], list[bytes], list[bytes], Mapping[bytes, Blob]]:
    """Return the assume-unchanged files, irreproducible filtered files, untracked roots and submodules."""
    return (
        await worktrees.list_assumed_unchanged_files(worktree),
        await list_irreproducible_files(worktree, await worktrees.list_filtered_files(worktree)),
        await worktrees.list_untracked_roots(worktree),
        await read_gitlinks(worktree),
    )


def _list_ignored_paths(
    root_directory: ConfinedDirectory, untracked: list[bytes], status_paths: set[bytes]
) -> list[bytes]:
    """Return the ignored paths: the topmost paths at or under `untracked` that contain none of `status_paths`."""
    ancestors = {parent for path in status_paths for parent in iter_parents(path)}
    ignored_paths, stack = [], list(untracked)
    while stack:
        if (path := stack.pop()) in status_paths:
            continue
        if path in ancestors and (info := root_directory.get_stat(path)) and stat.S_ISDIR(info.st_mode):
            names = set(root_directory.list_names(path))
            for name in names:
                # On macOS git reports names in NFC, and either normalization form resolves to the file.
                composed = join_path(path, os.fsencode(nfc_name := unicodedata.normalize("NFC", name)))
                is_alias = nfc_name not in names and root_directory.get_stat(composed)
                stack.append(composed if is_alias else join_path(path, os.fsencode(name)))
        else:
            ignored_paths.append(path)
    return sorted(ignored_paths)


def _is_copy(root_directory: ConfinedDirectory, project: ConfinedDirectory, path: bytes) -> bool:
    """Return whether every file at or under `path` has the same content in `project`."""
    try:
        return all(
            os.path.basename(file) != b".git"
            and has_same_content(root_directory.read_state(file), project.read_state(file))
            for file in root_directory.iter_files(path)
        )
    except OSError:
        return False
