"""Plans the file edits that revert a Turn's steps, given what is on disk now."""

import asyncio
import functools
import hashlib
import os
import stat
from collections.abc import Collection, Mapping, Sequence

from core.adapters.checkpoints.capture import encode_blob, read_stored_content
from core.adapters.checkpoints.inventory import get_identity
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.writing import FileEdit
from core.adapters.os_errors import translate_os_errors
from core.adapters.store.pack import Pack
from core.application.transactions import file_edits
from core.application.turns.checkpoints import CheckpointManager
from core.domain.checkpoint import CheckpointEntry, Step
from core.domain.paths import iter_parents, join_path
from core.domain.states import FileState
from protocol.errors import make_file_changed_error
from protocol.paths import to_wire
from protocol.revert import RevertOutcome
from protocol.turn import MAX_CHECKPOINT_FILE_BYTES

_MARKER_LABELS = ("current", "after the Turn", "before the Turn")
_CLOSING_MARKER = f"\n>>>>>>> {_MARKER_LABELS[2]}".encode()


class FileRevert:
    """A three-way merge plan: the base is the Turn's end, ours is the disk, and theirs is the Turn's start.

    `outcomes` and `conflicts` are keyed by step path. A step that is in neither needs no edit.
    `marked_paths` are the conflicts whose file has a revert's markers already. `contents` has, by oid, the content of
    entries that is not in the store.
    """

    def __init__(
        self,
        checkpoints: CheckpointManager,
        root: bytes,
        scratch: Pack,
        overwrite: bool = False,
        contents: Mapping[str, bytes] | None = None,
    ) -> None:
        self.edits: list[FileEdit] = []
        self.outcomes: dict[bytes, RevertOutcome] = {}
        self.conflicts: set[bytes] = set()
        self.marked_paths: set[bytes] = set()
        self._contents = contents or {}
        self._marked_merges: list[tuple[Step, FileState, bytes]] = []
        self._pending_merges: list[tuple[Step, FileState]] = []
        self._checkpoints = checkpoints
        self._root = root
        self._scratch = scratch
        self._overwrite = overwrite

    async def plan_steps(self, steps: Sequence[Step]) -> None:
        """Add the edits, outcomes and conflicts for reverting `steps`. Modify no file."""
        await asyncio.to_thread(self._compare_steps, steps)
        for step, current in self._pending_merges:
            ours, base, theirs = await asyncio.to_thread(self._read_merge_inputs, step, current)
            merged = await self._checkpoints.object_cache.merge_with_markers(
                ours, base, theirs, _MARKER_LABELS
            )
            # A second merge would nest the markers of the first.
            if _CLOSING_MARKER in ours and _CLOSING_MARKER not in base:
                self.marked_paths.add(step.path)
            elif merged and not merged.has_conflicts:
                self._add_restore_edits(step, current, merged.content)
                continue
            elif merged:
                self._marked_merges.append((step, current, merged.content))
            self.conflicts.add(step.path)

    def add_conflict_markers(self, paths: Collection[bytes]) -> None:
        """Plan markers for the conflicts at `paths`. A file that cannot take them is skipped."""
        self.outcomes |= {path: "conflicted" if path in self.marked_paths else "skipped" for path in paths}
        for step, current, content in self._marked_merges:
            if step.path in paths:
                self._add_restore_edits(step, current, content)
                self.outcomes[step.path] = "conflicted"

    def list_paths(self, outcome: RevertOutcome) -> list[bytes]:
        return [path for path, path_outcome in self.outcomes.items() if path_outcome == outcome]

    def protect_paths(self, paths: Collection[bytes]) -> None:
        """Drop the edits and conflicts at `paths`, which must not be those of moved files."""
        self.edits = [edit for edit in self.edits if edit.path not in paths]
        for path in (self.outcomes.keys() | self.conflicts).intersection(paths):
            self.outcomes[path] = "protected"
            self.conflicts.discard(path)

    def _compare_steps(self, steps: Sequence[Step]) -> None:
        with ConfinedDirectory(self._root) as root_directory:
            for step in steps:
                with translate_os_errors(step.path):
                    self._compare_step(root_directory, step)

    def _compare_step(self, root_directory: ConfinedDirectory, step: Step) -> None:
        path, before, after, origin = step
        current = root_directory.read_state(path)
        # On a case-insensitive file system, both names can resolve to one file.
        origin_state = (
            root_directory.read_state(origin)
            if origin and not _is_same_file(root_directory, origin, path)
            else None
        )
        current_entry = _build_entry(root_directory, path, current)
        if origin and origin_state:
            # The old path exists: the move has been reverted already, or that is another file.
            if current or not _is_same_content(_build_entry(root_directory, origin, origin_state), before):
                self.conflicts.add(path)
        elif after and not after.is_captured:
            # Without the end's content there is no base to merge later edits with.
            if _is_same_content(current_entry, before):
                return
            if self._overwrite or _is_unchanged(root_directory, path, current_entry, after):
                self._add_restore_edits(step, current, self._read_entry_content(before))
            else:
                self.conflicts.add(path)
        elif _is_same_content(current_entry, after):
            self._add_restore_edits(step, current, self._read_entry_content(before))
        elif not (
            current
            and current_entry
            and before
            and after
            and current_entry.kind == before.kind == after.kind == "file"
        ):
            if origin or not _is_same_content(current_entry, before):
                self.conflicts.add(path)
        elif before.oid in (current_entry.oid, after.oid):
            self._add_restore_edits(step, current, _read_verified_content(root_directory, path, current))
        else:
            self._pending_merges.append((step, current))

    def _add_restore_edits(self, step: Step, current: FileState | None, content: bytes) -> None:
        """Add the edits that reverse `step` and give the file `content`."""
        path, before, after, origin = step
        edit_count = len(self.edits)
        if origin:
            self.edits.append(FileEdit(path, current, None))
        if before is None:
            self.edits.append(FileEdit(path, current, None))
        elif before.kind == "directory":
            self.edits.append(FileEdit(path, current, FileState("directory", before.permissions, 0, "")))
        else:
            permissions = before.permissions
            if current and after and current.kind == after.kind == before.kind:
                # Only the bits that the Turn changed are reverted.
                changed_bits = before.permissions ^ after.permissions
                permissions = current.permissions & ~changed_bits | before.permissions & changed_bits
            self._scratch.write(content)
            span, digest = self._scratch.finish_blob()
            state = FileState("file" if before.kind == "file" else "symlink", permissions, span.size, digest)
            if origin or state != current:
                read_content = functools.partial(self._scratch.read_span, span)
                self.edits.append(FileEdit(origin or path, None if origin else current, state, read_content))
                if encode_blob(content)[0] != before.oid:
                    self.outcomes[path] = "merged"
        if len(self.edits) > edit_count:
            self.outcomes.setdefault(path, "reverted")

    def resolve_directories(self) -> None:
        """Drop the removal of each directory that would not be empty. Raise any error that applying the edits
        would."""
        with ConfinedDirectory(self._root) as root_directory:
            required_directories = {
                parent for edit in self.edits if edit.after for parent in iter_parents(edit.path)
            }
            removed_paths: set[bytes] = set()
            retained_edits = []
            for edit in sorted(self.edits, key=lambda edit: edit.path, reverse=True):
                if edit.after is None and not is_file_edit(edit):
                    with translate_os_errors(edit.path):
                        child_paths = {
                            join_path(edit.path, os.fsencode(name))
                            for name in root_directory.list_names(edit.path)
                        }
                    if edit.path in required_directories or child_paths - removed_paths:
                        continue
                if edit.after is None:
                    removed_paths.add(edit.path)
                retained_edits.append(edit)
            self.edits = retained_edits[::-1]
            file_edits.complete_edits(root_directory, self.edits)

    def _read_merge_inputs(self, step: Step, current: FileState) -> tuple[bytes, bytes, bytes]:
        with ConfinedDirectory(self._root) as root_directory, translate_os_errors(step.path):
            return (
                _read_verified_content(root_directory, step.path, current),
                self._read_entry_content(step.after),
                self._read_entry_content(step.before),
            )

    def _read_entry_content(self, entry: CheckpointEntry | None) -> bytes:
        if not (entry and entry.oid):
            return b""
        if entry.oid in self._contents:
            return self._contents[entry.oid]
        return read_stored_content(self._checkpoints.store, entry.oid)


def _build_entry(
    root_directory: ConfinedDirectory, path: bytes, state: FileState | None
) -> CheckpointEntry | None:
    if state is None:
        return None
    if state.kind == "special" or state.size > MAX_CHECKPOINT_FILE_BYTES:
        return CheckpointEntry("unreadable")
    return CheckpointEntry(
        state.kind,
        oid=encode_blob(_read_verified_content(root_directory, path, state))[0] if state.has_content else "",
    )


def is_in_state(root_directory: ConfinedDirectory, path: bytes, entry: CheckpointEntry | None) -> bool:
    """Return whether `path` is as `entry` describes it. It is read only if its size matches."""
    info = root_directory.get_stat(path)
    if not (info and entry):
        return info is None and entry is None
    if not entry.is_captured:
        return get_identity(info) == entry.identity
    if info.st_size != entry.size or (
        entry.kind == "file" and stat.S_IMODE(info.st_mode) != entry.permissions
    ):
        return False
    return _is_same_content(_build_entry(root_directory, path, root_directory.read_state(path)), entry)


def _is_unchanged(
    root_directory: ConfinedDirectory,
    path: bytes,
    current: CheckpointEntry | None,
    uncaptured: CheckpointEntry,
) -> bool:
    if uncaptured.oid:
        return current is not None and current.oid == uncaptured.oid
    info = root_directory.get_stat(path)
    return info is not None and get_identity(info) == uncaptured.identity


def _is_same_content(left: CheckpointEntry | None, right: CheckpointEntry | None) -> bool:
    return (left and (left.kind, left.oid)) == (right and (right.kind, right.oid))


def _is_same_file(root_directory: ConfinedDirectory, left: bytes, right: bytes) -> bool:
    first, second = root_directory.get_stat(left), root_directory.get_stat(right)
    return bool(first and second and first.st_ino == second.st_ino and first.st_nlink == 1)


def _read_verified_content(root_directory: ConfinedDirectory, path: bytes, state: FileState) -> bytes:
    content = b"".join(root_directory.read_chunks(path))
    if (digest := hashlib.sha256(content).hexdigest()) != state.digest:
        raise make_file_changed_error(to_wire(path), state.digest, digest)
    return content


def is_file_edit(edit: FileEdit) -> bool:
    """Return whether `edit` involves a file or symlink, not only a directory."""
    return any(state and state.has_content for state in (edit.before, edit.after))
