"""The methods that move and delete files and directories, and create directories."""

import asyncio
import os
import stat

from core.adapters.files.confined_directory import ConfinedDirectory, compute_stat_revision
from core.adapters.files.reading import read_entry_sizes, stat_entry
from core.adapters.files.renaming import is_equivalent_name
from core.adapters.files.writing import FileEdit
from core.adapters.os_errors import translate_os_errors
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.file_edits import NEW_DIRECTORY_STATE, make_backup_limit_error
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import FileTransaction, TransactionInfo
from core.domain.manifest import MoveStep
from core.domain.paths import is_within, join_path, parse_file_path, reject_git_directory
from protocol.errors import WorkbenchError, make_file_changed_error
from protocol.limits import MAX_BACKUP_TOTAL_BYTES
from protocol.move_delete import FileChangeResult, FileDeleteParams, FileMkdirParams, FileMoveParams
from protocol.paths import to_wire


@method("file/move", Order.CHANGE, needs_idle=True)
async def move_path(
    context: RequestContext, params: FileMoveParams, transactions: TransactionManager
) -> FileChangeResult:
    """Rename or move a file, symlink or directory of any size. Missing parent directories are created, and
    nothing is overwritten.
    """
    transaction = await asyncio.to_thread(_plan_move, context.workspace.root, params)
    return FileChangeResult(undo_id=await transactions.apply(transaction))


@method("file/delete", Order.CHANGE, needs_idle=True)
async def delete_path(
    context: RequestContext, params: FileDeleteParams, transactions: TransactionManager
) -> FileChangeResult:
    """Delete a file, a symlink, or a directory recursively. The content is backed up for undo."""
    transaction = await asyncio.to_thread(_plan_delete, context.workspace.root, params)
    return FileChangeResult(undo_id=await transactions.apply(transaction))


@method("file/mkdir", Order.CHANGE, needs_idle=True)
async def create_directory(
    context: RequestContext, params: FileMkdirParams, transactions: TransactionManager
) -> FileChangeResult:
    """Create a directory and any missing parent directories."""
    with ConfinedDirectory(context.workspace.root) as root_directory:
        path = _resolve_entry_path(root_directory, params.path)
        _require_absent(root_directory, path)
    edit = FileEdit(path, None, NEW_DIRECTORY_STATE)
    transaction = FileTransaction(
        root_directory.root, TransactionInfo("file/mkdir", f"Create {to_wire(path)}"), [edit]
    )
    return FileChangeResult(undo_id=await transactions.apply(transaction))


def _plan_move(root: bytes, params: FileMoveParams) -> FileTransaction:
    with ConfinedDirectory(root) as root_directory:
        source, target = (
            _resolve_entry_path(root_directory, params.path),
            _resolve_entry_path(root_directory, params.new_path),
        )
        _collect_tree_sizes(root_directory, source, params.expected_revision)
        with translate_os_errors(target):
            if not is_equivalent_name(root_directory, source, target):
                _require_absent(root_directory, target)
    if is_within(target, source):
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"{to_wire(source)} cannot move into itself. Pass a `newPath` outside it.",
            reason="move_into_itself",
            details={"path": to_wire(source)},
        )
    summary = f"Move {to_wire(source)} to {to_wire(target)}"
    return FileTransaction(root, TransactionInfo("file/move", summary), moves=[MoveStep(source, target)])


def _plan_delete(root: bytes, params: FileDeleteParams) -> FileTransaction:
    with ConfinedDirectory(root) as root_directory:
        top_path = _resolve_entry_path(root_directory, params.path)
        sizes = _collect_tree_sizes(root_directory, top_path, params.expected_revision)
        # Fail before hashing the content.
        if sum(sizes.values()) > MAX_BACKUP_TOTAL_BYTES and not params.force:
            raise make_backup_limit_error([top_path])
        edits = []
        for path in sizes:
            with translate_os_errors(path):
                edits.append(FileEdit(path, root_directory.read_state(path), None))
        # These states get backed up, so they must not be newer than `expectedRevision`.
        _require_revision(root_directory, top_path, params.expected_revision)
    return FileTransaction(
        root, TransactionInfo("file/delete", f"Delete {to_wire(top_path)}", force=params.force), edits
    )


def _resolve_entry_path(root_directory: ConfinedDirectory, wire_path: str) -> bytes:
    """Resolve the symlinks in all but the last component, so that a symlink is itself moved or deleted."""
    path = parse_file_path(wire_path)
    reject_git_directory(path)
    directory, name = os.path.split(path)
    with translate_os_errors(path):
        resolved_path = join_path(root_directory.resolve_path(directory), name)
    reject_git_directory(resolved_path)
    return resolved_path


def _require_absent(root_directory: ConfinedDirectory, path: bytes) -> None:
    with translate_os_errors(path):
        if root_directory.get_stat(path):
            raise WorkbenchError("CONFLICT", f"{to_wire(path)} exists already. Choose another name.")


def _require_revision(
    root_directory: ConfinedDirectory, path: bytes, expected_revision: str
) -> os.stat_result:
    """Return the `lstat` result of `path`. Raise FILE_CHANGED unless it matches `expected_revision`."""
    with translate_os_errors(path):
        file_stat = stat_entry(root_directory, path)
    if (actual_revision := compute_stat_revision(file_stat)) != expected_revision:
        raise make_file_changed_error(to_wire(path), expected_revision, actual_revision)
    return file_stat


def _collect_tree_sizes(
    root_directory: ConfinedDirectory, top_path: bytes, expected_revision: str
) -> dict[bytes, int]:
    """Return the size of `top_path` and of each descendant, by depth-first traversal.

    Raise FILE_CHANGED if `expected_revision` is stale, and WORKSPACE_OUT_OF_SCOPE at a nested repository.
    """
    file_stat = _require_revision(root_directory, top_path, expected_revision)
    if not stat.S_ISDIR(file_stat.st_mode):
        return {top_path: file_stat.st_size}
    sizes, pending_directories = {top_path: 0}, [top_path]
    while pending_directories:
        directory = pending_directories.pop()
        with translate_os_errors(directory):
            child_sizes = read_entry_sizes(root_directory, directory)
        for path, size in child_sizes.items():
            if os.path.basename(path).lower() == b".git":
                raise WorkbenchError(
                    "WORKSPACE_OUT_OF_SCOPE",
                    f"{to_wire(top_path)} contains a repository ({to_wire(path)}), which Workbench does not move or "
                    "delete. Use git or a shell for that.",
                )
            sizes[path] = size or 0
            if size is None:
                pending_directories.append(path)
    return sizes
