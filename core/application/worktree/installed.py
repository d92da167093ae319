"""Separates the ignored files that setup installed from those that the user or an agent added."""

import os
import re
from typing import NamedTuple

from core.adapters.files.installed_files import FileDigests, compute_digests, iter_file_stats
from core.adapters.files.path_queries import has_entry

# What Python, Vite and Vitest write among the installed files when they are used.
_TOOL_CACHE_FILE = re.compile(
    rb"(?s)(?:.*/)?(?:__pycache__/[^/]+\.pyc|node_modules/\.(?:vite|vite-temp)/.+|\.(?:pytest|ruff|mypy)_cache/.+)"
)
_DEPENDENCY_DIRECTORY_MARKERS = (b"pyvenv.cfg", b"CACHEDIR.TAG")


class IgnoredPaths(NamedTuple):
    """`added` paths are not setup's. `generated` ones hold files of setup's, and are backed up. `dependencies` are
    wholly setup's, and are installed again instead, since a backup would take longer."""

    added: list[bytes]
    generated: list[bytes]
    dependencies: list[bytes]


def classify_ignored_paths(root: bytes, ignored: list[bytes], record: FileDigests) -> IgnoredPaths:
    """Classify the topmost `ignored` paths of the worktree at `root` against setup's `record`."""
    if not record:
        return IgnoredPaths(ignored, [], [])
    result = IgnoredPaths([], [], [])
    for path in ignored:
        files = list(iter_file_stats(root, path))
        added = [
            file
            for file, info in files
            if not (is_recorded(record, file, info) or _TOOL_CACHE_FILE.fullmatch(file))
        ]
        if added and len(added) == len(files):
            result.added.append(path)
        elif added or not _is_dependency_directory(os.path.join(root, path)):
            result.added.extend(sorted(added))
            result.generated.append(path)
        else:
            result.dependencies.append(path)
    return result


def is_recorded(record: FileDigests, path: bytes, info: os.stat_result) -> bool:
    key, state = compute_digests(path, info)
    return record.get(key) == state


def _is_dependency_directory(directory: bytes) -> bool:
    return os.path.basename(directory) == b"node_modules" or any(
        has_entry(os.path.join(directory, marker)) for marker in _DEPENDENCY_DIRECTORY_MARKERS
    )
