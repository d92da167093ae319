"""Populates a new worktree's submodules, and tells at a clean whether they are still as they were populated."""

import asyncio

from core.adapters.files import installed_files
from core.adapters.files.worktree_paths import WorktreePaths
from core.adapters.git.index import read_gitlinks
from core.adapters.git.repository import GitRepository
from core.adapters.git.submodules import populate_submodules
from core.adapters.git.worktrees import find_modules_directory


async def check_out_submodules(
    project: GitRepository, worktree: GitRepository, paths: WorktreePaths
) -> list[bytes]:
    """Populate the submodules and record their state. Return the paths of those that are left empty."""
    empty_paths = await populate_submodules(project, worktree)
    if modules_directory := find_modules_directory(project, paths.path):
        record = await asyncio.to_thread(
            _scan_submodules, paths, list(await read_gitlinks(worktree)), modules_directory
        )
        installed_files.write_record(paths.submodule_record_path, record)
    return empty_paths


def are_submodules_unchanged(paths: WorktreePaths, submodules: list[bytes], modules_directory: bytes) -> bool:
    """Return whether no file of `submodules` or their repositories was written since they were populated."""
    record = installed_files.read_record(paths.submodule_record_path)
    return bool(record) and _scan_submodules(paths, submodules, modules_directory).items() <= record.items()


def _scan_submodules(
    paths: WorktreePaths, submodules: list[bytes], modules_directory: bytes
) -> installed_files.FileDigests:
    files = [entry for path in submodules for entry in installed_files.iter_file_stats(paths.path, path)]
    # `git status` rewrites an index, and staging new content also adds an object.
    files += (
        (b".git/" + path, info)
        for path, info in installed_files.iter_file_stats(modules_directory)
        if not path.endswith(b"/index")
    )
    return dict(installed_files.compute_digests(*entry) for entry in files)
