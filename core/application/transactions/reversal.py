"""Computes the edits that reverse an undo entry, given the current files and index."""

import asyncio
import functools
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.renaming import has_exact_name
from core.adapters.files.writing import FileEdit
from core.adapters.git import index
from core.adapters.git.history import find_commit
from core.adapters.git.objects import read_blob_sizes, read_tree_entries, write_blob
from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.os_errors import translate_os_errors
from core.adapters.store.pack import Pack
from core.application.transactions.file_edits import MAX_MERGE_BYTES
from core.application.transactions.index_edits import IndexEdits, build_index_state
from core.domain.manifest import FileStep, IndexStep, Manifest, MoveStep
from core.domain.paging import take_page
from core.domain.paths import format_path_list
from core.domain.states import GITLINK_MODE, FileState, has_same_content
from core.domain.undo_context import Span, StagingContext
from protocol.errors import WorkbenchError, make_file_changed_error
from protocol.limits import KIB
from protocol.paths import to_wire

_MAX_LISTED_BYTES = 64 * KIB

# Takes ours, base and theirs, and returns the merged content, or None on a conflict.
type MergeFunction = Callable[[bytes, bytes, bytes], Awaitable[bytes | None]]


class AlreadyUndoneError(WorkbenchError):
    """The workspace is already in the state that the undo would produce."""

    def __init__(self) -> None:
        message = "This change has been undone already. `undo/list` lists the other undo entries."
        super().__init__("FILE_CHANGED", message, details={"expected": None, "actual": None})


class Divergence(NamedTuple):
    """A path that was modified after the change that is being undone."""

    path: bytes
    expected: str | None
    actual: str | None


class Reversal:
    """Computes the edits that reverse `manifest` in `root`, given the current files and index."""

    def __init__(self, root: bytes, manifest: Manifest, pack: Pack) -> None:
        self.root, self.manifest, self._pack = root, manifest, pack
        self.files: list[FileEdit] = []
        self.index: IndexEdits | None = None
        self.moves: list[MoveStep] = []
        self.merged_paths: list[bytes] = []
        self._diverged_files: list[tuple[FileStep, FileState | None]] = []
        self._conflicts: list[Divergence] = []

    async def plan_overwrite(self) -> None:
        """Restore the backups exactly, replacing later modifications."""
        await asyncio.to_thread(self._reverse_files, overwrite=True)
        await self._reverse_index(overwrite=True)
        self.moves = await asyncio.to_thread(_reverse_moves, self.root, self.manifest.moves)

    async def plan_merge(self, operation: str, merge: MergeFunction, scratch: Pack) -> None:
        """Preserve later modifications by a three-way merge into `scratch`, or raise FILE_CHANGED."""
        await asyncio.to_thread(self._reverse_files, overwrite=False)
        for step, current in self._diverged_files:
            if not await self._merge_file(step, current, merge, scratch):
                self._conflicts.append(describe_divergence(step, current))
        await self._reverse_index(overwrite=False)
        if self._conflicts:
            raise make_divergence_error(self._conflicts, [step.path for step, _ in self._diverged_files])
        if self.index and isinstance(context := self.manifest.context, StagingContext):
            repository = await open_repository(self.root, trusted=True)
            await _require_uncommitted(repository, context.head, self.index.changed_steps, operation)
        self.moves = await asyncio.to_thread(_reverse_moves, self.root, self.manifest.moves)

    async def plan_unchanged_index(self) -> IndexEdits | None:
        """Return the edits that reverse the index entries that have not changed since."""
        await self._reverse_index(overwrite=False)
        conflicting_paths = {conflict.path for conflict in self._conflicts}
        if self.index:
            self.index.changed_steps = [
                step for step in self.index.changed_steps if step.path not in conflicting_paths
            ]
        return self.index

    def _reverse_files(self, overwrite: bool) -> None:
        """Plan the file edits. Skip a path that is in its `before` state, so that a partial change is undone too."""
        with ConfinedDirectory(self.root) as root_directory:
            for step in self.manifest.files:
                with translate_os_errors(step.path):
                    current = root_directory.read_state(step.path)
                if step.is_backup_missing or (
                    has_same_content(current, step.before) and not _needs_mode_restore(step, current)
                ):
                    continue
                require_intact_backup(step, self._pack)
                if not overwrite and not has_same_content(current, step.after):
                    self._diverged_files.append((step, current))
                elif step.backup is None:
                    self.files.append(FileEdit(step.path, current, step.before, metadata=step.metadata))
                else:
                    content = functools.partial(self._pack.read_span, step.backup)
                    target = _get_restored_state(step, current)
                    self.files.append(FileEdit(step.path, current, target, content, step.metadata))

    async def _merge_file(
        self, step: FileStep, current: FileState | None, merge: MergeFunction, scratch: Pack
    ) -> bool:
        """Add the edit that reverses `step` within `current`. Return False on a conflict."""
        path, before, after, backup, _ = step
        base = self.manifest.merge_bases.get(path)
        if not (base and backup and before and after and current) or current.size > MAX_MERGE_BYTES:
            return False
        if not before.kind == current.kind == "file" or self._pack.compute_digest(base) != after.digest:
            return False
        content = await merge(*await asyncio.to_thread(self._read_merge_inputs, path, current, base, backup))
        if content is None:
            return False
        span, digest = scratch.append_blob([content])
        changed_bits = before.permissions ^ after.permissions
        permissions = current.permissions & ~changed_bits | before.permissions & changed_bits
        if (target := FileState("file", permissions, span.size, digest)) != current:
            self.files.append(FileEdit(path, current, target, functools.partial(scratch.read_span, span)))
            self.merged_paths.append(path)
        return True

    def _read_merge_inputs(
        self, path: bytes, current: FileState, base: Span, backup: Span
    ) -> tuple[bytes, bytes, bytes]:
        with ConfinedDirectory(self.root) as root_directory, translate_os_errors(path):
            ours = b"".join(root_directory.read_chunks(path))
        if (digest := hashlib.sha256(ours).hexdigest()) != current.digest:
            raise make_file_changed_error(to_wire(path), current.digest, digest)
        return ours, b"".join(self._pack.read_span(base)), b"".join(self._pack.read_span(backup))

    async def _reverse_index(self, overwrite: bool) -> None:
        manifest = self.manifest
        if not manifest.staged:
            return
        repository = await open_repository(self.root, trusted=True)
        current = await index.read_entries(repository, [step.path for step in manifest.staged])
        steps = []
        for path, before, after in manifest.staged:
            if current[path] == before:
                continue
            if not overwrite and current[path] != after:
                expected, actual = (state[0].oid if state else None for state in (after, current[path]))
                self._conflicts.append(Divergence(path, expected, actual))
            steps.append(IndexStep(path, current[path], before))
        paths_by_oid = {
            entry.oid: step.path
            for step in steps
            for entry in step.after
            if entry.mode != GITLINK_MODE and not entry.intent_to_add
        }
        for oid in paths_by_oid.keys() - await read_blob_sizes(repository, paths_by_oid):
            if oid not in manifest.blobs:
                raise _make_missing_backup_error([paths_by_oid[oid]])
            await write_blob(repository, self._pack.read_span(manifest.blobs[oid]))
        self.index = IndexEdits(repository, steps) if steps else None


def require_intact_backup(step: FileStep, pack: Pack) -> None:
    """Raise CONFLICT unless the backup of `step` in `pack` has the recorded digest."""
    if step.backup and step.before and pack.compute_digest(step.backup) != step.before.digest:
        raise WorkbenchError(
            "CONFLICT", f"The backup of {to_wire(step.path)} is damaged. Nothing was changed."
        )


def _reverse_moves(root: bytes, moves: Sequence[MoveStep]) -> list[MoveStep]:
    """Return the inverse of `moves`. A file edited since moves back with its edits; nothing is overwritten."""
    inverse_moves = []
    with ConfinedDirectory(root) as root_directory:
        for source, target in reversed(moves):
            at_source, at_target = (
                has_exact_name(root_directory, source),
                has_exact_name(root_directory, target),
            )
            if at_source == at_target:
                cause = (
                    f"{to_wire(source)} exists again" if at_source else f"{to_wire(target)} no longer exists"
                )
                raise WorkbenchError(
                    "FILE_CHANGED",
                    f"The move cannot be undone, as {cause}. Undo the later change first.",
                    details={
                        "path": to_wire(source if at_source else target),
                        "expected": None,
                        "actual": None,
                    },
                )
            if at_target:
                inverse_moves.append(MoveStep(target, source))
    return inverse_moves


def _get_restored_state(step: FileStep, current: FileState | None) -> FileState | None:
    """Return `step.before`, with the current permissions if `step` did not change them: the user may have made the
    file private since."""
    before, after = step.before, step.after
    if before and after and current and before[:2] == after[:2] and has_same_content(current, after):
        return before._replace(permissions=current.permissions)
    return before


def _needs_mode_restore(step: FileStep, current: FileState | None) -> bool:
    """Return whether `step`, whose content needs no restoring, changed permissions that are still in effect."""
    return current == step.after and step.before != step.after


async def _require_uncommitted(
    repository: GitRepository, base: str | None, steps: Sequence[IndexStep], operation: str
) -> None:
    """Raise FILE_CHANGED if a path was committed since `base`: reversing it would stage the opposite change."""
    if (head := await find_commit(repository, "HEAD")) == base:
        return
    paths = {step.path for step in steps}
    head_entries = await read_tree_entries(repository, head, paths)
    if base is None or await find_commit(repository, base):
        base_entries = await read_tree_entries(repository, base, paths)
        committed = [path for path in paths if base_entries.get(path) != head_entries.get(path)]
    else:
        # Git has pruned `base`. Except after an unstage, an entry that equals HEAD's has been committed.
        committed = [
            path
            for path, current, _ in steps
            if operation != "git/unstage" and build_index_state(head_entries.get(path), current) == current
        ]
    if committed:
        raise WorkbenchError(
            "FILE_CHANGED",
            f"{format_path_list(committed)} has been committed since. Undo the commit first, or name an "
            "earlier change.",
            details={"expected": base, "actual": head},
        )


def require_nothing_to_undo(manifest: Manifest) -> None:
    """Raise unless `manifest` describes a no-op, the only valid reason for an empty reversal."""
    if missing_backups := [step.path for step in manifest.files if step.is_backup_missing]:
        raise _make_missing_backup_error(missing_backups)
    if (
        manifest.staged
        or manifest.moves
        or any(not has_same_content(step.before, step.after) for step in manifest.files)
    ):
        raise AlreadyUndoneError


def _make_missing_backup_error(paths: list[bytes]) -> WorkbenchError:
    return WorkbenchError(
        "FILE_TOO_LARGE",
        f"{format_path_list(paths)} exceeded the backup limit of a forced change, and cannot be restored.",
    )


def describe_divergence(step: FileStep, current: FileState | None) -> Divergence:
    """Return the digest that `step` left and the digest of `current`."""
    return Divergence(step.path, step.after and step.after.digest, current and current.digest)


def make_divergence_error(conflicts: Sequence[Divergence], modified: Sequence[bytes] = ()) -> WorkbenchError:
    """Return the FILE_CHANGED error that names every path that `overwrite` would replace."""
    conflicting = sorted({conflict.path for conflict in conflicts})
    paths = sorted({*conflicting, *modified})
    listed = take_page(map(to_wire, paths), len(paths), _MAX_LISTED_BYTES)[0]
    names = ", ".join(listed) + (
        f" and {len(paths) - len(listed):,} more" if len(paths) > len(listed) else ""
    )
    cause = "" if paths == conflicting else f", and the undo conflicts in {format_path_list(conflicting)}"
    path, expected, actual = conflicts[0]
    return WorkbenchError(
        "FILE_CHANGED",
        f"{names} {'has' if len(paths) == 1 else 'have'} changed since{cause}. Undo the later change first, or "
        "pass `overwrite`, which replaces the current content and backs it up for undo.",
        details={
            "path": to_wire(path),
            "paths": listed,
            "pathCount": len(paths),
            "expected": expected,
            "actual": actual,
        },
    )
