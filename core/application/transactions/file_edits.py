"""Validates, backs up, applies and rolls back a list of file edits.

Every function except `read_disk_states` blocks, so callers run it in a worker thread.
"""

import asyncio
import contextlib
import functools
import stat
import sys
from collections.abc import Collection, Iterable, Sequence

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.listing import walk_directory
from core.adapters.files.metadata import read_metadata
from core.adapters.files.renaming import rename_without_overwrite
from core.adapters.files.writing import (
    NEW_DIRECTORY_PERMISSIONS,
    UMASK,
    FileEdit,
    apply_edit,
    replace_files,
    sync_parent_directories,
)
from core.adapters.os_errors import translate_os_errors
from core.adapters.store.pack import Pack
from core.application.runtime.progress import ProgressReporter
from core.domain.manifest import FileStep, MoveStep
from core.domain.paths import format_path_list, iter_parents, reject_git_directory
from core.domain.states import FileState, Metadata
from core.domain.undo_context import Span
from protocol.errors import WorkbenchError, make_file_changed_error
from protocol.limits import MAX_BACKUP_FILE_BYTES, MAX_BACKUP_TOTAL_BYTES, MIB
from protocol.paths import to_wire

MAX_MERGE_BYTES = 16 * MIB
# The temporary files of one batch exist together.
_MAX_BATCH_FILES = 500
_MAX_BATCH_BYTES = 64 * MIB
NEW_DIRECTORY_STATE = FileState("directory", NEW_DIRECTORY_PERMISSIONS, 0, "")


AppliedStep = FileEdit | MoveStep


def get_default_permissions(executable: bool) -> int:
    """Return the permission bits for a new file, after the umask."""
    return (0o777 if executable else 0o666) & ~UMASK


def complete_edits(
    root_directory: ConfinedDirectory, edits: Sequence[FileEdit], moves: Sequence[MoveStep] = ()
) -> list[FileEdit]:
    """Return `edits` plus the directory edits that they and `moves` imply.

    Raise CONFLICT if an edit would destroy a path that no edit names.
    """
    edits_by_path = {edit.path: edit for edit in edits}
    for path, before, after, *_ in edits:
        reject_git_directory(path)
        with translate_os_errors(path):
            if before and before.kind == "special":
                raise _make_obstruction_error(path, [path], "a pipe, socket or device")
            if after and after.has_content and before and before.kind == "directory":
                _add_subdirectory_removals(root_directory, path, edits_by_path)
            if after:
                _add_parent_directories(root_directory, path, edits_by_path)
    for source, target in moves:
        reject_git_directory(source)
        reject_git_directory(target)
        with translate_os_errors(target):
            _add_parent_directories(root_directory, target, edits_by_path)
    return list(edits_by_path.values())


def back_up_files(
    root_directory: ConfinedDirectory, edits: Sequence[FileEdit], pack: Pack, force: bool
) -> list[FileStep]:
    """Copy into `pack` the content that `edits` would destroy, in their order, and return the manifest steps.

    Content past the backup limits raises FILE_TOO_LARGE, or with `force` is skipped.
    """
    remaining_bytes, oversized_paths = MAX_BACKUP_TOTAL_BYTES - pack.size, set()
    for path, before, *_ in edits:
        if before and before.size > min(remaining_bytes, MAX_BACKUP_FILE_BYTES):
            oversized_paths.add(path)
        elif before:
            remaining_bytes -= before.size
    if oversized_paths and not force:
        raise make_backup_limit_error(oversized_paths)
    steps = []
    for path, before, after, *_ in edits:
        span = None
        if before and before.has_content and path not in oversized_paths:
            with translate_os_errors(path):
                span, digest = pack.append_blob(root_directory.read_chunks(path))
            if digest != before.digest:
                raise make_file_changed_error(to_wire(path), before.digest, digest)
        is_removed = before and before.kind != (after and after.kind)
        steps.append(
            FileStep(
                path,
                before,
                after,
                span,
                _read_file_metadata(root_directory, path, before) if is_removed else None,
            )
        )
    return steps


def back_up_merge_bases(edits: Iterable[FileEdit], pack: Pack) -> dict[bytes, Span]:
    """Copy into `pack` the new content of each rewritten file, so that its undo can merge with later edits."""
    return {
        path: pack.append_blob(content())[0]
        for path, before, after, content, _ in edits
        if before
        and after
        and before.kind == after.kind == "file"
        and max(before.size, after.size) <= min(MAX_MERGE_BYTES, MAX_BACKUP_TOTAL_BYTES - pack.size)
    }


def apply_edits(
    root_directory: ConfinedDirectory,
    edits: Sequence[FileEdit],
    moves: Sequence[MoveStep],
    change_id: str,
    applied_steps: list[AppliedStep],
    report_progress: ProgressReporter = lambda completed_count, total_count: None,
) -> None:
    """Write `edits` and rename `moves`, appending each finished step to `applied_steps`."""
    removals, directories, files = [], [], []
    for edit in edits:
        before, after = edit.before, edit.after
        if before and (not after or before.has_content != after.has_content):
            removals.append(FileEdit(edit.path, before, None))
            edit = edit._replace(before=None)
        if after and after.has_content:
            files.append(edit)
        elif after:
            directories.append(edit)
    removals.sort(key=lambda edit: edit.path, reverse=True)
    directories.sort(key=lambda edit: edit.path)
    files.sort(key=lambda edit: edit.path)
    creations: list[AppliedStep | list[FileEdit]] = [*directories, *_split_batches(files)]
    total_count = len(removals) + len(directories) + len(files) + len(moves)
    # Removals free paths for creations. A move needs its target directories first, and empties its source's.
    for step in [*creations, *moves, *removals] if moves else [*removals, *creations]:
        if isinstance(step, list):
            # If the batch fails, `extend` has still added the files that were replaced.
            applied_steps.extend(replace_files(root_directory, step, change_id))
        elif isinstance(step, MoveStep):
            with translate_os_errors(step.target):
                rename_without_overwrite(root_directory, *step)
            applied_steps.append(step)
        else:
            apply_edit(root_directory, step, change_id)
            applied_steps.append(step)
        report_progress(len(applied_steps), total_count)
    sync_parent_directories(root_directory, (edit.path for edit in edits))


def _split_batches(edits: Iterable[FileEdit]) -> list[list[FileEdit]]:
    batches: list[list[FileEdit]] = []
    batch_bytes = 0
    for edit in edits:
        if not batches or len(batches[-1]) == _MAX_BATCH_FILES or batch_bytes >= _MAX_BATCH_BYTES:
            batches.append([])
            batch_bytes = 0
        batches[-1].append(edit)
        batch_bytes += edit.after.size if edit.after else 0
    return batches


def roll_back_edits(
    root_directory: ConfinedDirectory,
    applied_steps: Sequence[AppliedStep],
    steps: Sequence[FileStep],
    pack: Pack,
    change_id: str,
) -> None:
    """Reverse `applied_steps`, restoring content from the backups that `steps` locate in `pack`."""
    steps_by_path = {step.path: step for step in steps}
    for step in reversed(applied_steps):
        if isinstance(step, MoveStep):
            rename_without_overwrite(root_directory, step.target, step.source)
            continue
        span, metadata = steps_by_path[step.path].backup, steps_by_path[step.path].metadata
        if step.before and step.before.has_content and not span:
            raise make_backup_limit_error([step.path])
        content = functools.partial(pack.read_span, span) if span else tuple
        apply_edit(root_directory, FileEdit(step.path, step.after, step.before, content, metadata), change_id)
    sync_parent_directories(root_directory, steps_by_path if applied_steps else ())


def make_backup_limit_error(paths: Iterable[bytes]) -> WorkbenchError:
    """Return the FILE_TOO_LARGE error for `paths`, which exceed the backup limits."""
    paths = sorted(paths)
    return WorkbenchError(
        "FILE_TOO_LARGE",
        f"{format_path_list(paths)} cannot be backed up for undo: the limit is "
        f"{MAX_BACKUP_FILE_BYTES // MIB} MiB per file and {MAX_BACKUP_TOTAL_BYTES // MIB} MiB per change. "
        "Nothing was changed. Pass `force` to proceed without a backup.",
        reason="backup_too_large",
        details={"forceable": True, "paths": [to_wire(path) for path in paths[:100]]},
    )


def _read_file_metadata(
    root_directory: ConfinedDirectory, path: bytes, state: FileState | None
) -> Metadata | None:
    with contextlib.suppress(OSError):
        if state and state.kind == "file":
            with root_directory.open_file(path) as file:
                return read_metadata(file.fileno())
        if state and state.kind == "directory":
            with root_directory.open_directory(path) as directory_fd:
                return read_metadata(directory_fd)
    return None


def _add_subdirectory_removals(
    root_directory: ConfinedDirectory, path: bytes, edits_by_path: dict[bytes, FileEdit]
) -> None:
    """Add edits that remove the subdirectories of `path`. Raise CONFLICT if a file would remain in it."""
    with root_directory.open_directory(path) as directory_fd:
        for name, info in walk_directory(directory_fd, path, sys.maxsize):
            if stat.S_ISDIR(info.st_mode):
                edits_by_path.setdefault(name, FileEdit(name, root_directory.read_state(name), None))
    if remaining_paths := [
        file_path
        for file_path in root_directory.iter_files(path)
        if file_path not in edits_by_path or edits_by_path[file_path].after
    ]:
        raise _make_obstruction_error(path, remaining_paths, "inside a directory of that name")


def _add_parent_directories(
    root_directory: ConfinedDirectory, path: bytes, edits_by_path: dict[bytes, FileEdit]
) -> None:
    for parent in iter_parents(path):
        planned = edits_by_path.get(parent)
        if planned and planned.after and planned.after.kind == "directory":
            return
        state = planned.after if planned else root_directory.read_state(parent)
        if state is None:
            edits_by_path[parent] = FileEdit(parent, planned and planned.before, NEW_DIRECTORY_STATE)
        elif state.kind == "directory":
            return
        else:
            raise _make_obstruction_error(path, [parent], f"a {state.kind} where a directory is required")


def _make_obstruction_error(
    path: bytes, obstructing_paths: Iterable[bytes], description: str
) -> WorkbenchError:
    return WorkbenchError(
        "CONFLICT",
        f"Changing {to_wire(path)} would destroy {format_path_list(list(obstructing_paths))} ({description}), "
        "which this request does not cover. Move or discard that first.",
    )


async def read_disk_states(root: bytes, paths: Collection[bytes]) -> dict[bytes, FileState | None]:
    """Return the current state of each of `paths` under `root`, or None where nothing exists."""

    def read_states() -> dict[bytes, FileState | None]:
        states = {}
        with ConfinedDirectory(root) as root_directory:
            for path in paths:
                with translate_os_errors(path):
                    states[path] = root_directory.read_state(path)
        return states

    return await asyncio.to_thread(read_states) if paths else {}
