"""Selects the ignored files that a restore writes."""

import contextlib
import stat
from collections.abc import Collection, Sequence

from core.adapters.checkpoints.capture import encode_blob, read_stored_content
from core.adapters.checkpoints.store import CheckpointStore
from core.adapters.files.confined_directory import ConfinedDirectory
from core.domain.checkpoint import CheckpointEntry, IgnoredFiles, Step
from core.domain.ignored_rules import (
    SQLITE_HEADER,
    get_database_path,
    is_overwritten_by_default,
    list_journal_paths,
)
from core.domain.paths import is_within_any, iter_parents
from protocol.errors import WorkbenchError


def select_ignored_steps(
    store: CheckpointStore,
    root: bytes,
    files: IgnoredFiles,
    selection: Collection[bytes],
    steps: Sequence[Step],
) -> tuple[list[Step], list[bytes]]:
    """Return the steps that restore ignored `files`, and the paths that differ but are skipped. It blocks.

    A deleted file and an overwritten text file are restored; any other only if `selection` names it or a
    directory above it. `steps` are those of the restore's other files.
    """
    selected_steps, skipped_paths = [], []
    step_paths = {step.path for step in steps}
    named_paths = set(selection) - {b""}
    journal_paths = {journal for path in files for journal in list_journal_paths(path)}
    with ConfinedDirectory(root) as confined:
        for path, entry in sorted(files.items()):
            is_named = is_within_any(path, named_paths)
            # A journal whose database is not captured is of no use.
            is_journal = path in journal_paths or (
                get_database_path(path) is not None and path not in selection
            )
            if is_journal or path in step_paths or not is_within_any(path, selection):
                continue
            with contextlib.suppress(OSError, WorkbenchError):
                if all(_is_unchanged(confined, name, files.get(name)) for name in _list_group(path, files)):
                    continue
                if not _is_obstructed(confined, path, step_paths) and (
                    is_named
                    or not confined.get_stat(path)
                    or is_overwritten_by_default(read_stored_content(store, entry.oid))
                ):
                    selected_steps += [
                        Step(name, files.get(name), CheckpointEntry("ignored"))
                        for name in (path, *list_journal_paths(path))
                        if name in files
                        or (name not in step_paths and _is_stale_journal(store, entry, confined, name))
                    ]
                    continue
            skipped_paths.append(path)
    return selected_steps, skipped_paths


def _list_group(path: bytes, files: IgnoredFiles) -> list[bytes]:
    return [path, *(journal for journal in list_journal_paths(path) if journal in files)]


def _is_stale_journal(
    store: CheckpointStore, database: CheckpointEntry, confined: ConfinedDirectory, path: bytes
) -> bool:
    return bool(confined.get_stat(path)) and read_stored_content(store, database.oid).startswith(
        SQLITE_HEADER
    )


def _is_unchanged(confined: ConfinedDirectory, path: bytes, entry: CheckpointEntry | None) -> bool:
    file_stat = confined.get_stat(path)
    if not (entry and file_stat) or file_stat.st_size != entry.size or stat.S_ISDIR(file_stat.st_mode):
        return False
    return encode_blob(b"".join(confined.read_chunks(path)))[0] == entry.oid


def _is_obstructed(confined: ConfinedDirectory, path: bytes, step_paths: Collection[bytes]) -> bool:
    """Return whether writing `path` would replace a directory, a special file, or a file at one of its parents."""
    for parent in iter_parents(path):
        if (file_stat := confined.get_stat(parent)) and not stat.S_ISDIR(file_stat.st_mode):
            return parent not in step_paths
    file_stat = confined.get_stat(path)
    return bool(file_stat and not (stat.S_ISREG(file_stat.st_mode) or stat.S_ISLNK(file_stat.st_mode)))
