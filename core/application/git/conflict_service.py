"""The methods that read and resolve merge conflicts."""

import asyncio
import stat
from typing import NamedTuple

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git import index
from core.adapters.git.conversions import read_cleaned_files, read_conversions
from core.adapters.git.merge_description import read_side_names
from core.adapters.git.objects import read_blob_prefix, write_blob
from core.adapters.git.repository import GitRepository
from core.adapters.git.status import read_status
from core.application.git.discard_service import restore_files
from core.application.git.revision_check import reject_nested_repository, verify_revisions
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.file_edits import read_disk_states
from core.application.transactions.index_edits import IndexEdits
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import FileTransaction, TransactionInfo
from core.domain.comments import split_comparable_lines
from core.domain.git.conflict_markers import (
    MarkedConflict,
    Versions,
    count_start_markers,
    parse_conflicts,
    resolve_conflicts,
)
from core.domain.git.conversion import Conversion
from core.domain.git.patch import is_binary_content
from core.domain.paging import take_page
from core.domain.paths import parse_file_path
from core.domain.states import FILE_MODE, Blob, FileState
from protocol.conflict import (
    Conflict,
    ConflictSide,
    GitConflictsParams,
    GitConflictsResult,
    GitResolveParams,
    GitResolveResult,
)
from protocol.errors import WorkbenchError
from protocol.limits import KIB, MAX_GIT_OUTPUT_BYTES
from protocol.paths import to_wire

type BlobsBySide = dict[str, Blob]
_SIDE_BY_STAGE = {2: "ours", 3: "theirs"}
_MAX_SIDE_LINES = 1000
_MAX_SIDE_BYTES = 256 * KIB


class _MergedFile(NamedTuple):
    """A conflicted file on disk, as git would store it. The defaults stand for one that has no text to merge."""

    content: bytes = b""
    versions: Versions = Versions(b"", b"")
    conflicts: tuple[MarkedConflict, ...] = ()

    @property
    def is_edited(self) -> bool:
        return not self.conflicts and self.content not in self.versions


@method("git/conflicts")
async def read_conflicts(context: RequestContext, params: GitConflictsParams) -> GitConflictsResult:
    """Return one conflict of a file, the number of its conflicts, and the names of the two sides."""
    repository, path = await context.workspace.open_git_repository(), parse_file_path(params.path)
    changes = (await read_status(repository, [path])).list_changes("all").changes
    change = next((change for change in changes if change.path == path and change.record.conflicted), None)
    if not change:
        raise _make_no_conflict_error(path)
    state = (await read_disk_states(repository.workspace, [path]))[path]
    blobs = await _read_side_blobs(repository, path)
    merged = await _read_merged_file(repository, path, state, blobs)
    conflict_index = min(params.index, len(merged.conflicts) - 1)
    return GitConflictsResult(
        revision=change.compute_revision(state),
        side_names=await read_side_names(repository),
        conflict_count=len(merged.conflicts),
        conflict=_describe_conflict(merged, conflict_index) if merged.conflicts else None,
        deleted_by="ours" if "ours" not in blobs else "theirs" if "theirs" not in blobs else None,
        edited=merged.is_edited,
    )


@method("git/resolve", Order.CHANGE, needs_idle=True)
async def resolve_conflict(
    context: RequestContext, params: GitResolveParams, transactions: TransactionManager
) -> GitResolveResult:
    """Resolve a file's conflicts by taking one side's lines, and keep everything outside the conflict markers. A
    binary or deleted file is taken whole. The file is staged once no conflict is left. As in git, `ours` during a
    rebase is the branch being rebased onto.
    """
    repository, path = await context.workspace.open_git_repository(), parse_file_path(params.path)
    change, state, _ = (await verify_revisions(repository, {path: params.expected_revision}, "all"))[0]
    reject_nested_repository(change)
    if not change.record.conflicted:
        raise _make_no_conflict_error(path)
    blobs = await _read_side_blobs(repository, path)
    merged = _MergedFile() if params.whole_file else await _read_merged_file(repository, path, state, blobs)
    if conflicts := _select_conflicts(merged, params):
        content = resolve_conflicts(merged.content, conflicts, params.side, merged.versions)
        blob: Blob | None = Blob(
            change.get_new_mode(state) or FILE_MODE, await write_blob(repository, [content])
        )
        is_resolved = len(conflicts) == len(merged.conflicts) and count_start_markers(content) <= max(
            map(count_start_markers, merged.versions)
        )
    else:
        blob, is_resolved = blobs.get(params.side), True
    side_name = (await read_side_names(repository)).model_dump().get(params.side, "both sides")
    summary = f"Resolve {'' if is_resolved else 'part of '}{to_wire(path)} with {side_name}"
    transaction = FileTransaction(
        repository.workspace, TransactionInfo("git/resolve", summary, force=params.force)
    )
    if is_resolved:
        transaction.index = await IndexEdits.from_blobs(repository, {path: blob})
    sources = {path: blob} if blob else {}
    undo_id = await restore_files(
        transactions, repository, transaction, {path: state}, sources, {path: change.record.disk_mode}
    )
    return GitResolveResult(undo_id=undo_id, resolved=is_resolved)


def _select_conflicts(merged: _MergedFile, params: GitResolveParams) -> tuple[MarkedConflict, ...]:
    """Return the conflicts that `params` resolves, or none if it takes a whole version."""
    if merged.is_edited:
        raise WorkbenchError(
            "CONFLICT",
            f"{params.path} equals neither side and has no conflict to choose from, so taking a side would drop "
            "its edits. Stage it to keep them, or pass `wholeFile`.",
            reason="conflict_has_edits",
            details={"path": params.path},
        )
    if params.conflict is not None and params.conflict >= len(merged.conflicts):
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"`conflict` is {params.conflict}, but {params.path} has {len(merged.conflicts)} to choose from.",
        )
    if params.side == "both" and not merged.conflicts:
        raise WorkbenchError(
            "INVALID_REQUEST", f"{params.path} is taken as a whole, so `side` must be `ours` or `theirs`."
        )
    return merged.conflicts if params.conflict is None else (merged.conflicts[params.conflict],)


async def _read_side_blobs(repository: GitRepository, path: bytes) -> BlobsBySide:
    entries = (await index.read_entries(repository, [path]))[path]
    return {
        _SIDE_BY_STAGE[entry.stage]: Blob(entry.mode, entry.oid)
        for entry in entries
        if entry.stage in _SIDE_BY_STAGE
    }


async def _read_merged_file(
    repository: GitRepository, path: bytes, state: FileState | None, blobs: BlobsBySide
) -> _MergedFile:
    conversion = (await read_conversions(repository, [path])).get(path, Conversion())
    has_only_files = all(stat.S_ISREG(blob.mode) for blob in blobs.values())
    if not state or state.kind != "file" or not blobs or not has_only_files or conversion.stores_pointer:
        return _MergedFile()
    # A side without the file counts as the other side, so that an empty file is not mistaken for it.
    ours, theirs = blobs.get("ours") or blobs["theirs"], blobs.get("theirs") or blobs["ours"]
    versions = Versions(
        await read_blob_prefix(repository, ours.oid, MAX_GIT_OUTPUT_BYTES),
        await read_blob_prefix(repository, theirs.oid, MAX_GIT_OUTPUT_BYTES),
    )
    content = (await read_cleaned_files(repository, [path], MAX_GIT_OUTPUT_BYTES, {path: ours})).get(path)
    if content is None:
        # A filter such as nbstripout rejects a file with conflict markers.
        with ConfinedDirectory(repository.workspace) as directory, directory.open_file(path) as file:
            content = await asyncio.to_thread(file.read, MAX_GIT_OUTPUT_BYTES)
    if is_binary_content(content):
        return _MergedFile(content, versions)
    if len(content) == MAX_GIT_OUTPUT_BYTES:
        raise WorkbenchError(
            "FILE_TOO_LARGE",
            f"{to_wire(path)} is too large to search for conflicts; the limit is {MAX_GIT_OUTPUT_BYTES:,} bytes. "
            "Edit and stage it, or take one side's whole file.",
        )
    return _MergedFile(content, versions, tuple(await asyncio.to_thread(parse_conflicts, content, versions)))


def _describe_conflict(merged: _MergedFile, conflict_index: int) -> Conflict:
    def describe_side(text: bytes) -> ConflictSide:
        lines = split_comparable_lines(text)
        return ConflictSide(
            lines=take_page(lines, _MAX_SIDE_LINES, _MAX_SIDE_BYTES)[0], line_count=len(lines)
        )

    conflict = merged.conflicts[conflict_index]
    return Conflict(
        index=conflict_index,
        line=merged.content.count(b"\n", 0, conflict.start) + 1,
        ours=describe_side(conflict.ours),
        theirs=describe_side(conflict.theirs),
    )


def _make_no_conflict_error(path: bytes) -> WorkbenchError:
    return WorkbenchError("INVALID_REQUEST", f"{to_wire(path)} has no merge conflict.")
