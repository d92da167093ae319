"""The discard method, and restoring files from blobs."""

import asyncio
import functools
import hashlib
import os
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.writing import FileEdit
from core.adapters.git import index
from core.adapters.git.history import find_commit
from core.adapters.git.objects import read_blob, read_tree_entries, write_blob
from core.adapters.git.private_index import check_out_to_scratch
from core.adapters.git.repository import GitRepository
from core.adapters.git.status import read_status
from core.adapters.os_errors import translate_os_errors
from core.application.git.filtered_files import make_hidden_change_error, reconcile_checkout
from core.application.git.revision_check import (
    PatchSelection,
    ReviewedChange,
    format_summary,
    reject_conflicted_file,
    reject_nested_repository,
    resolve_selection,
    verify_revisions,
)
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.file_edits import read_disk_states
from core.application.transactions.index_edits import IndexEdits
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import FileTransaction, TransactionInfo
from core.domain.git.selection import PatchMismatchError, apply_lines, collect_changed_lines, revert_lines
from core.domain.paths import is_within, parse_file_path
from core.domain.states import FILE_MODE, Blob, FileState, has_same_content
from protocol.errors import WorkbenchError, make_file_changed_error
from protocol.git import GitDiscardParams, GitDiscardResult, Scope
from protocol.paths import to_wire


@method("git/discard", Order.CHANGE, needs_idle=True)
async def discard_change(
    context: RequestContext, params: GitDiscardParams, transactions: TransactionManager
) -> GitDiscardResult:
    """Discard one file's change, or selected hunks or lines of it, with a backup for undo. The scope `all`
    restores from HEAD and `working` from the index; `staged` requires a file with no unstaged changes.
    """
    repository, path = await context.workspace.open_git_repository(), parse_file_path(params.path)
    reviewed_changes = await verify_revisions(repository, {path: params.expected_revision}, params.scope)
    selection = await resolve_selection(repository, reviewed_changes[0], params)
    transaction = FileTransaction(
        repository.workspace,
        TransactionInfo(
            "git/discard", format_summary("Discard", reviewed_changes, selection), force=params.force
        ),
    )
    if selection:
        undo_id = await _discard_selection(
            transactions, repository, transaction, reviewed_changes[0], selection, params.scope
        )
    else:
        undo_id = await discard_files(
            transactions, repository, transaction, reviewed_changes, params.scope, params.overwrite
        )
    return GitDiscardResult(discarded=True, path=to_wire(path), undo_id=undo_id)


async def discard_files(
    transactions: TransactionManager,
    repository: GitRepository,
    transaction: FileTransaction,
    reviewed_changes: Sequence[ReviewedChange],
    scope: Scope,
    overwrite: bool,
) -> str:
    """Discard the whole of each reviewed change in `transaction`, and return the undo id.

    With `overwrite`, content that a clean filter hides from the diff is discarded too.
    """
    for change, *_ in reviewed_changes:
        reject_conflicted_file(change)
        reject_nested_repository(change)
    states = {change.path: state for change, state, _ in reviewed_changes}
    renames = {change.original: change.path for change, *_ in reviewed_changes if change.original is not None}
    states |= await _verify_rename_sources(
        repository,
        {old_path: new_path for old_path, new_path in renames.items() if old_path not in states},
        scope,
    )
    sources = {change.path: change.old for change, *_ in reviewed_changes if change.old}
    # The status does not distinguish the two paths of a rename, nor intent-to-add from an empty file.
    ambiguous_paths = {
        *renames,
        *renames.values(),
        *(path for path, source in sources.items() if source.oid == repository.empty_blob),
    }
    sources = {
        path: source for path, source in sources.items() if path not in ambiguous_paths
    } | await _read_source_blobs(repository, ambiguous_paths, scope)
    staged_paths = ambiguous_paths | {
        change.path
        for change, *_ in reviewed_changes
        if change.record.entry != change.old or change.record.working == "A"
    }
    blobs = {path: sources.get(path) for path in staged_paths}
    transaction.index = await IndexEdits.from_blobs(repository, blobs, restored=sources.keys() - staged_paths)
    disk_modes = {change.path: change.record.disk_mode for change, *_ in reviewed_changes}
    unreviewed_paths = await _find_unreviewed_paths(repository, reviewed_changes)
    disk_paths = {
        change.original or change.path: change.path
        for change, state, _ in reviewed_changes
        if state and state.kind == "file"
    }

    async def adjust_checkout(directory: bytes) -> None:
        merged_files = await reconcile_checkout(repository, directory, sources, disk_paths, is_partial=False)
        merged_states = await read_disk_states(directory, merged_files)
        if not staged_paths and all(
            path in merged_states and has_same_content(state, merged_states[path])
            for path, state in states.items()
        ):
            raise make_hidden_change_error(merged_files)

    return await restore_files(
        transactions,
        repository,
        transaction,
        states,
        sources,
        disk_modes,
        unreviewed_paths,
        None if overwrite else adjust_checkout,
    )


async def _find_unreviewed_paths(
    repository: GitRepository, reviewed_changes: Sequence[ReviewedChange]
) -> set[bytes]:
    """Return the paths that were reviewed only as staged and whose file may differ from the index."""
    staged_only = [
        reviewed_change for reviewed_change in reviewed_changes if not reviewed_change.includes_working_tree
    ]
    entries = await index.read_entries(
        repository, {reviewed_change.change.path for reviewed_change in staged_only}
    )
    return {
        change.path
        for change, state, _ in staged_only
        if change.record.working != " "
        or (state and not change.record.entry)
        or any(entry.assume_unchanged or entry.skip_worktree for entry in entries[change.path])
    }


async def _read_source_blobs(
    repository: GitRepository, paths: Collection[bytes], scope: Scope
) -> dict[bytes, Blob]:
    """Return the blobs at `paths` in the index for the scope `working`, and otherwise in HEAD."""
    if scope != "working":
        return (
            await read_tree_entries(repository, await find_commit(repository, "HEAD"), paths) if paths else {}
        )
    entries = await index.read_entries(repository, paths)
    return {
        path: Blob(*stages[0][:2])
        for path, stages in entries.items()
        if stages and not stages[0].intent_to_add
    }


async def restore_files(
    transactions: TransactionManager,
    repository: GitRepository,
    transaction: FileTransaction,
    states: Mapping[bytes, FileState | None],
    sources: Mapping[bytes, Blob],
    disk_modes: Mapping[bytes, int],
    unreviewed_paths: Collection[bytes] = (),
    adjust_checkout: Callable[[bytes], Awaitable[object]] | None = None,
) -> str:
    """Atomically check out each path of `states` from `sources`, and return the undo id.

    A path without a source is deleted. Raise CONFLICT if a file in `unreviewed_paths` would change.
    `adjust_checkout` receives the scratch directory, and may rewrite its files or raise.
    """
    _require_unchanged_attributes(states, sources)
    async with check_out_to_scratch(repository, sources) as scratch_path:
        if adjust_checkout:
            await adjust_checkout(scratch_path)
        checkout_states = await read_disk_states(scratch_path, sources)
        with ConfinedDirectory(scratch_path) as scratch_directory:
            edits = []
            for path, state in states.items():
                after = checkout_states.get(path)
                if after and state and state.kind == after.kind == "file":
                    after = after._replace(
                        permissions=_compute_permissions(state, sources[path], disk_modes.get(path))
                    )
                if path in unreviewed_paths and not has_same_content(state, after):
                    raise WorkbenchError(
                        "CONFLICT",
                        f"{to_wire(path)} also has changes that are not staged. Use scope `all`, or unstage it.",
                        reason="mixed_staging",
                        details={"path": to_wire(path)},
                    )
                if after or (state and state.kind != "directory"):
                    edits.append(
                        FileEdit(path, state, after, functools.partial(scratch_directory.read_chunks, path))
                    )
            transaction.files = edits
            return await transactions.apply(transaction)


def _require_unchanged_attributes(paths: Collection[bytes], written_paths: Collection[bytes]) -> None:
    """Raise CONFLICT if `paths` has a `.gitattributes` file that applies to one of `written_paths`.

    Git would convert those files with the attributes from before the change.
    """
    for attributes_path in (path for path in paths if os.path.basename(path) == b".gitattributes"):
        if any(
            path != attributes_path and is_within(path, os.path.dirname(attributes_path))
            for path in written_paths
        ):
            raise WorkbenchError(
                "CONFLICT",
                f"{to_wire(attributes_path)} decides how the other files are written. Discard it first, on its own.",
            )


def _compute_permissions(state: FileState, source: Blob, disk_mode: int | None) -> int:
    """Return the permissions of `state`, with the executable bits of `source` if git sees a mode change."""
    if source.mode in (disk_mode, state.git_mode):
        return state.permissions
    executable_bits = (state.permissions & 0o444) >> 2 if source.mode != FILE_MODE else 0
    return state.permissions & ~0o111 | executable_bits


async def _verify_rename_sources(
    repository: GitRepository, renames: Mapping[bytes, bytes], scope: Scope
) -> dict[bytes, FileState | None]:
    """Return the state of each rename's old path. Raise CONFLICT if restoring it would overwrite something."""
    if not renames:
        return {}
    states = await read_disk_states(repository.workspace, renames)
    changed_paths = {
        change.path for change in (await read_status(repository, renames)).list_changes(scope).changes
    }
    for old_path, state in states.items():
        if old_path in changed_paths or (state and state.kind != "directory"):
            raise WorkbenchError(
                "CONFLICT",
                f"{to_wire(renames[old_path])} was renamed from {to_wire(old_path)}, which now has a change of its "
                "own. Discarding the rename would destroy that. Move or discard it first.",
            )
    return states


async def _discard_selection(
    transactions: TransactionManager,
    repository: GitRepository,
    transaction: FileTransaction,
    reviewed_change: ReviewedChange,
    selection: PatchSelection,
    scope: Scope,
) -> str:
    """Discard the selected lines of one change in `transaction`, and return the undo id."""
    change, state, _ = reviewed_change
    path, record = change.path, change.record
    # Staged lines must also be removed from the index, or the next commit would include them.
    is_staged = scope != "working" and record.entry != change.old and record.working != "A"
    if (is_staged and record.working != " ") or await _find_unreviewed_paths(repository, [reviewed_change]):
        raise WorkbenchError(
            "CONFLICT",
            f"{to_wire(path)} has both staged and unstaged changes. Use scope `working`, or unstage it first.",
            reason="mixed_staging",
            details={"path": to_wire(path)},
        )
    mode = change.get_new_mode(state) or (change.old.mode if change.old else FILE_MODE)

    async def write_remaining_blob() -> Blob:
        old_content = await read_blob(repository, change.old)
        content = await asyncio.to_thread(
            lambda: apply_lines(
                old_content, selection.body, collect_changed_lines(selection.body) - selection.lines
            )
        )
        return Blob(mode, await write_blob(repository, [content]))

    if is_staged:
        transaction.index = await IndexEdits.from_blobs(repository, {path: await write_remaining_blob()})
    if selection.conversion.rewrites_content:
        sources = {path: await write_remaining_blob()}
        transaction.index = transaction.index or await IndexEdits.from_blobs(repository, {}, restored=[path])
        disk_paths = {path: path} if state and state.kind == "file" else {}
        return await restore_files(
            transactions,
            repository,
            transaction,
            {path: state},
            sources,
            {path: mode},
            adjust_checkout=lambda directory: reconcile_checkout(
                repository, directory, sources, disk_paths, is_partial=True
            ),
        )
    try:
        transaction.files = [
            await asyncio.to_thread(_plan_line_revert, repository.workspace, path, state, selection)
        ]
    except PatchMismatchError:
        return await restore_files(
            transactions,
            repository,
            transaction,
            {path: state},
            {path: await write_remaining_blob()},
            {path: mode},
        )
    return await transactions.apply(transaction)


def _plan_line_revert(
    root: bytes, path: bytes, state: FileState | None, selection: PatchSelection
) -> FileEdit:
    """Return the edit that reverts the selected lines in the file's own bytes, preserving its line endings.

    Raise PatchMismatchError if the patch cannot be applied to those bytes.
    """
    if state is None or not state.has_content:
        raise PatchMismatchError
    with translate_os_errors(path), ConfinedDirectory(root) as root_directory:
        current_content = b"".join(root_directory.read_chunks(path))
    if (digest := hashlib.sha256(current_content).hexdigest()) != state.digest:
        raise make_file_changed_error(to_wire(path), state.digest, digest)
    if b"\n" not in current_content:
        # The content does not show which line ending git would write.
        raise PatchMismatchError
    content = revert_lines(current_content, selection.body, selection.lines)
    after = state._replace(size=len(content), digest=hashlib.sha256(content).hexdigest())
    return FileEdit(path, state, after, lambda: [content])
