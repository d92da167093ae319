"""Selects, by size, the ignored files that a checkpoint holds, and stores them. Every function blocks.

Ignored directories are not watched, so each checkpoint examines the selection again. The limits bound that cost.
"""

import contextlib
import itertools
import os
import stat
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from core.adapters.checkpoints.capture import encode_blob, read_content
from core.adapters.checkpoints.scan import is_git_directory
from core.adapters.checkpoints.store import CheckpointStore, FileRecord
from core.adapters.clock import get_clock_tick_ns
from core.adapters.files.confined_directory import ConfinedDirectory, compute_stat_revision
from core.domain.checkpoint import CheckpointEntry, IgnoredFiles
from core.domain.paths import is_safe_path, join_path
from protocol.checkpoint import MAX_IGNORED_BYTES, MAX_IGNORED_FILES, MAX_IGNORED_GROUP_PATHS
from protocol.errors import WorkbenchError
from protocol.turn import MAX_CHECKPOINT_FILE_BYTES

# Tools regenerate these directories.
_GENERATED_NAMES = (b"node_modules", b"__pycache__", b".git")
_GENERATED_MARKERS = frozenset(("CACHEDIR.TAG", "pyvenv.cfg"))
_MAX_EXAMINED_PATHS = 2 * MAX_IGNORED_FILES


def select_candidates(ignored_paths: Iterable[str]) -> list[bytes]:
    """Return the `ignored_paths` to examine, the shallowest first, without those of a frequent extension."""

    def get_extension(path: bytes) -> bytes:
        return path.rpartition(b"/")[2].rpartition(b".")[2]

    paths = [path for path in map(os.fsencode, ignored_paths) if not _has_generated_name(path)]
    counts = Counter(map(get_extension, paths))
    paths = [path for path in paths if counts[get_extension(path)] <= MAX_IGNORED_GROUP_PATHS]
    return sorted(paths, key=lambda path: (path.count(b"/"), path))[:MAX_IGNORED_FILES]


def list_ignored_directory(confined: ConfinedDirectory, path: bytes, max_count: int) -> list[str]:
    """Return up to `max_count` sorted names in `path`, or none if it is generated or a repository."""
    if _has_generated_name(path):
        return []
    with confined.open_directory(path) as descriptor, os.scandir(descriptor) as entries:
        names = [entry.name for entry in itertools.islice(entries, max_count)]
    return [] if _GENERATED_MARKERS.intersection(names) or is_git_directory(names) else sorted(names)


def capture_ignored_files(
    store: CheckpointStore,
    root: bytes,
    candidates: Iterable[bytes],
    hidden_paths: Collection[bytes],
    started_ns: int,
) -> dict[bytes, FileRecord]:
    """Store the smallest files at or below `candidates` that fit the limits. Only changed ones are read."""
    previous_records, records = store.read_ignored_records(root), {}
    remaining_bytes = MAX_IGNORED_BYTES
    with ConfinedDirectory(root) as confined:
        files = _list_files(confined, candidates, hidden_paths)
        for path, file_stat in sorted(files, key=lambda file: (file[1].st_size, file[0]))[:MAX_IGNORED_FILES]:
            remaining_bytes -= file_stat.st_size
            if file_stat.st_size > MAX_CHECKPOINT_FILE_BYTES or remaining_bytes < 0:
                break
            stat_key = f"{file_stat.st_mode} {compute_stat_revision(file_stat)}"
            if (previous := previous_records.get(path)) and previous.stat_key == stat_key:
                records[path] = previous
            elif entry := _store_file(store, confined, path, file_stat):
                is_stable = file_stat.st_ctime_ns < started_ns - get_clock_tick_ns(file_stat.st_ctime_ns)
                records[path] = FileRecord(stat_key if is_stable else None, entry)
    return records


def describe_end_state(root: bytes, start: IgnoredFiles, captured: IgnoredFiles) -> IgnoredFiles:
    """Return the end entry of each file of `start` that still exists. Its kind is "ignored" if it is not captured."""
    entries = {}
    with ConfinedDirectory(root) as confined:
        for path, before in start.items():
            if path in captured:
                entries[path] = captured[path]
                continue
            try:
                if file_stat := confined.get_stat(path):
                    entry = _build_entry(file_stat)
                    is_unchanged = entry == before._replace(oid="")
                    entries[path] = before if is_unchanged else entry._replace(kind="ignored", size=0)
            except OSError, WorkbenchError:
                entries[path] = CheckpointEntry("ignored")
    return entries


def _has_generated_name(path: bytes) -> bool:
    return path.rpartition(b"/")[2] in _GENERATED_NAMES


def _list_files(
    confined: ConfinedDirectory, candidates: Iterable[bytes], hidden_paths: Collection[bytes]
) -> Iterator[tuple[bytes, os.stat_result]]:
    """Yield the files and symlinks breadth-first. A tree ends before the level that takes it past its limit."""
    remaining_count = _MAX_EXAMINED_PATHS
    trees = [([path], MAX_IGNORED_GROUP_PATHS) for path in candidates]
    # The list grows while it is iterated.
    for level, tree_budget in trees:
        if len(level) > remaining_count:
            continue
        remaining_count -= len(level)
        next_level: list[bytes] = []
        for path in level:
            with contextlib.suppress(OSError, WorkbenchError):
                is_excluded = join_path(confined.root, path) in hidden_paths or not is_safe_path(path)
                if is_excluded or not (file_stat := confined.get_stat(path)):
                    continue
                if stat.S_ISREG(file_stat.st_mode) or stat.S_ISLNK(file_stat.st_mode):
                    yield path, file_stat
                elif stat.S_ISDIR(file_stat.st_mode) and len(next_level) <= tree_budget:
                    names = list_ignored_directory(confined, path, tree_budget + 1)
                    next_level += (join_path(path, os.fsencode(name)) for name in names)
        if 0 < len(next_level) <= tree_budget:
            trees.append((next_level, tree_budget - len(next_level)))


def _build_entry(file_stat: os.stat_result) -> CheckpointEntry:
    identity = f"{file_stat.st_ino}:{file_stat.st_mtime_ns}"
    if stat.S_ISLNK(file_stat.st_mode):
        return CheckpointEntry("symlink", 0, file_stat.st_size, identity)
    return CheckpointEntry("file", stat.S_IMODE(file_stat.st_mode), file_stat.st_size, identity)


def _store_file(
    store: CheckpointStore, confined: ConfinedDirectory, path: bytes, file_stat: os.stat_result
) -> CheckpointEntry | None:
    entry = _build_entry(file_stat)
    try:
        with confined.open_parent(path) as (descriptor, name):
            content = read_content(descriptor, name, entry)
    except OSError, WorkbenchError:
        return None
    if len(content) > MAX_CHECKPOINT_FILE_BYTES:
        return None
    oid, blob_object = encode_blob(content)
    if store.find_missing_oids([oid]):
        store.add_blob(oid, zlib.compress(blob_object, 1))
    return entry._replace(size=len(content), oid=oid)
