"""Examines the disk at a Turn's end, where the two checkpoints alone would make a revert lose content."""

import contextlib
import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from core.adapters.checkpoints.capture import encode_blob, read_stored_content
from core.adapters.checkpoints.inventory import PREFIX_BYTES, find_destroyed_files, get_identity, hash_prefix
from core.adapters.checkpoints.scan import is_git_directory
from core.adapters.checkpoints.store import CheckpointStore
from core.adapters.clock import get_clock_tick_ns
from core.adapters.files.birth_time import get_birth_time_ns
from core.adapters.files.confined_directory import ConfinedDirectory
from core.domain.checkpoint import CheckpointEntry, EntryKind, Step, classify_changes
from core.domain.generated_paths import is_generated_path
from core.domain.paths import iter_parents
from core.domain.turn_boundary import UNSAMPLED, FileSample, Inventory, TurnEnd
from protocol.errors import WorkbenchError
from protocol.turn import MAX_CHECKPOINT_FILE_BYTES

# A shorter prefix matches too many unrelated files, so such content must match a whole file.
_MIN_PREFIX_BYTES = 16
# About the best that DEFLATE can do.
_MAX_COMPRESSION_RATIO = 1000


class TurnEndInspector:
    """Inspects the workspace at a Turn's end. Every method blocks.

    `ended_ns` is set if the Turn ended before the inspection, in which case files may have changed since.
    """

    def __init__(
        self,
        store: CheckpointStore,
        confined: ConfinedDirectory,
        turn_id: str,
        started_ns: int,
        ended_ns: int | None,
    ) -> None:
        self._store = store
        self._confined = confined
        self._turn_id = turn_id
        self._started_ns = started_ns
        self._ended_ns = ended_ns

    def inspect_files(self, inventory: Inventory, unstashed_paths: Collection[bytes]) -> TurnEnd:
        """Build the file-related fields of a `TurnEnd`. `unstashed_paths` are those of dropped stashes."""
        steps, end = self._store.read_steps(self._turn_id), TurnEnd()
        end.uncaptured_entries = dict(self._read_uncaptured_entries(steps))
        directories = {parent for step in steps for parent in iter_parents(step.path)}
        end.git_directories = set(filter(self._is_git_directory, directories))
        sizes = dict(find_destroyed_files(self._confined, inventory, self._is_before_start))
        captured = self._store.read_turn_ignored_files(self._turn_id, "start") or {}
        for path in sorted(sizes.keys() - captured.keys()):
            (end.deleted_uncaptured if sizes[path] is None else end.overwritten_uncaptured).append(path)
        lost_sizes = [
            inventory[path].size
            for path, size in sizes.items()
            if path not in captured and _is_content_lost(path, inventory[path], size)
        ]
        changes = classify_changes(steps, end.uncaptured_entries, end.git_directories)
        if b"" in inventory and any(
            change.status == "deleted"
            and not (
                path in inventory
                or path in captured
                or is_generated_path(path)
                or is_generated_path(path + b"/")
            )
            for path, change in changes.not_captured.items()
        ):
            lost_sizes.append(0)
        matcher = _CopyMatcher({path: inventory[path] for path in sizes if inventory[path] != UNSAMPLED})
        captured_inodes = {step.before.inode for step in steps if step.before and step.before.is_captured}
        oids = {}
        for step in changes.files:
            path, after = step.path, step.after
            if not after or after.kind in ("symlink", "directory") or (after.is_captured and not after.size):
                continue
            oids[path] = after.oid
            content = self._read_content(path, after) if sizes or lost_sizes else b""
            is_moved_in = self._is_older_than_turn(path, after, after.inode in captured_inodes)
            sources = matcher.find_sources(step, content, is_moved_in)
            if path in unstashed_paths or not sources <= captured.keys() or (is_moved_in and not sources):
                end.imported.add(path)
            elif lost_sizes and self._may_hold_content(step, content, min(lost_sizes)):
                end.possible_copies.add(path)
            elif sources:
                end.ignored_sources[path] = sorted(sources)
        if suspects := end.imported | end.possible_copies:
            start_oids = self._store.find_start_oids(self._turn_id, {oids[path] for path in suspects})
            known_paths = {path for path in suspects if oids[path] in start_oids}
            end.imported -= known_paths
            end.possible_copies -= known_paths
        return end

    def _may_hold_content(self, step: Step, content: bytes, size: int) -> bool:
        """Return whether `step` could have added `size` bytes in some form. Only a small edit of text cannot."""
        is_prefix = not step.is_end_captured and len(content) == PREFIX_BYTES
        if not (step.before and step.old) or is_prefix or b"\0" in content:
            return True
        old_lines = set(read_stored_content(self._store, step.before.oid).splitlines())
        added_bytes = sum(len(line) for line in content.splitlines() if line not in old_lines)
        return added_bytes * _MAX_COMPRESSION_RATIO > size

    def _read_uncaptured_entries(
        self, steps: Sequence[Step]
    ) -> Iterator[tuple[bytes, CheckpointEntry | None]]:
        """Yield the end state of each file that only the start captured."""
        reasons = {step.path: step.after.kind for step in steps if step.after and not step.after.is_captured}
        for step in steps if reasons else ():
            reason = next(
                (reasons[path] for path in (step.path, *iter_parents(step.path)) if path in reasons), None
            )
            if reason and step.before and step.old:
                try:
                    yield step.path, self._read_entry(step, step.before, reason)
                except OSError, WorkbenchError:
                    yield step.path, step.after or CheckpointEntry(reason)

    def _read_entry(self, step: Step, before: CheckpointEntry, reason: EntryKind) -> CheckpointEntry | None:
        if (file_stat := self._confined.get_stat(step.path)) is None:
            return None
        if self._ended_ns and file_stat.st_mtime_ns > self._ended_ns:
            return (
                before
                if step.after and step.after.identity == before.identity
                else step.after or CheckpointEntry(reason)
            )
        entry = CheckpointEntry(reason, stat.S_IMODE(file_stat.st_mode), 0, get_identity(file_stat))
        if entry.identity == before.identity and self._is_before_start(file_stat.st_ctime_ns):
            return before
        if stat.S_ISDIR(file_stat.st_mode) or file_stat.st_size > MAX_CHECKPOINT_FILE_BYTES:
            return entry
        oid = encode_blob(b"".join(self._confined.read_chunks(step.path)))[0]
        return before if oid == before.oid else entry._replace(oid=oid)

    def _is_git_directory(self, path: bytes) -> bool:
        with contextlib.suppress(OSError):
            if self._confined.get_stat(path + b"/HEAD"):
                with self._confined.open_directory(path) as descriptor:
                    return is_git_directory(os.listdir(descriptor))
        return False

    def _is_older_than_turn(self, path: bytes, entry: CheckpointEntry, has_captured_inode: bool) -> bool:
        """Return whether the file was moved in: a move keeps its mtime, and within a file system its birth time."""
        if not entry.identity:
            return False
        birth_ns = None
        with contextlib.suppress(OSError):
            file_stat = self._confined.get_stat(path)
            if file_stat and str(file_stat.st_ino) == entry.inode:
                if file_stat.st_nlink > 1:
                    return False
                birth_ns = get_birth_time_ns(os.path.join(self._confined.root, path))
        # Inode numbers are reused, so only an old birth time shows that it is the same file.
        if birth_ns and self._is_before_start(birth_ns):
            return not has_captured_inode
        return self._is_before_start(entry.mtime_ns) and not (has_captured_inode and birth_ns is None)

    def _is_before_start(self, timestamp_ns: int) -> bool:
        return timestamp_ns < self._started_ns - get_clock_tick_ns(timestamp_ns)

    def _read_content(self, path: bytes, entry: CheckpointEntry) -> bytes:
        """Read a captured file from the store, and the prefix of any other from the disk."""
        if entry.is_captured:
            return read_stored_content(self._store, entry.oid)
        with contextlib.suppress(OSError, WorkbenchError), self._confined.open_file(path) as file:
            return file.read(PREFIX_BYTES)
        return b""


def _is_content_lost(path: bytes, sample: FileSample, size: int | None) -> bool:
    """Return whether a changed path, whose size is now `size` or None if deleted, may have lost original content."""
    return sample == UNSAMPLED or ((size or 0) < sample.size and not is_generated_path(path))


class _CopyMatcher:
    """Traces a file's content to the sampled files that the Turn deleted or overwrote."""

    def __init__(self, destroyed: Inventory) -> None:
        self._paths_by_inode = {sample.identity.partition(":")[0]: path for path, sample in destroyed.items()}
        self._paths_by_prefix: dict[int, dict[str, set[bytes]]] = defaultdict(lambda: defaultdict(set))
        for path, sample in destroyed.items():
            self._paths_by_prefix[min(sample.size, PREFIX_BYTES)][sample.prefix_digest].add(path)

    def find_sources(self, step: Step, content: bytes, is_moved_in: bool) -> set[bytes]:
        """Return the file that `step` was moved from, and those whose prefix starts `content` or its appended data."""
        moved_path = self._paths_by_inode.get(step.after.inode) if is_moved_in and step.after else None
        return {
            path
            for offset in {0, step.before.size if step.before else 0}
            for length, paths in self._paths_by_prefix.items()
            if length == len(content) - offset > 0 or _MIN_PREFIX_BYTES <= length < len(content) - offset
            for path in paths.get(hash_prefix(content[offset : offset + length]), ())
        } | ({moved_path} if moved_path else set())
