"""Diffs a scan against the store, and stores the exact bytes of each new or modified file."""

import asyncio
import bisect
import contextlib
import hashlib
import itertools
import os
import stat
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from core.adapters.checkpoints.scan import DirectoryListing, StatTuple, WorkspaceScan
from core.adapters.checkpoints.store import CheckpointStore, CheckpointUpdate, DirectoryUpdate, FileRecord
from core.adapters.clock import get_clock_tick_ns
from core.adapters.files.confined_directory import NOT_FOUND_ERRORS, ConfinedDirectory, open_regular_file
from core.adapters.tasks import run_shielded
from core.domain.checkpoint import CheckpointEntry, EntryKind, Step, decode_entry, is_same_entry
from protocol.errors import WorkbenchError
from protocol.limits import MIB
from protocol.turn import MAX_CHECKPOINT_BYTES, MAX_CHECKPOINT_FILE_BYTES

_CONTENT_KINDS = ("file", "symlink")
_MAX_BATCH_BYTES = 8 * MIB
_MAX_BATCH_FILES = 2000
# The bytes captured at a Turn's end when the change exceeds MAX_CHECKPOINT_BYTES.
_OVERFLOW_BYTES = 256 * MIB


class _Difference(NamedTuple):
    """A path whose stat data differs from the store's. `record` is None if deleted, and has no oid yet."""

    directory: bytes
    name: bytes
    before: CheckpointEntry | None
    record: FileRecord | None

    @property
    def size(self) -> int:
        return self.record.entry.size if self.record else 0


async def capture_files(
    store: CheckpointStore, root: bytes, scan: WorkspaceScan, best_effort: bool
) -> DirectoryUpdate:
    """Store the changed files of `scan` in batches of bounded size. The caller commits the returned update.

    Above MAX_CHECKPOINT_BYTES, raise FILE_TOO_LARGE, or with `best_effort` capture only the smallest files.
    """
    directories, batches = await asyncio.to_thread(_diff_scan, store, root, scan, best_effort)
    store_task: asyncio.Task[None] | None = None
    try:
        # Compression and SQLite release the GIL, so the next batch is read concurrently.
        while update := await asyncio.to_thread(_read_batch, root, batches, directories):
            if store_task:
                await asyncio.shield(store_task)
            store_task = asyncio.create_task(asyncio.to_thread(_store_batch, store, root, update))
        if store_task:
            await asyncio.shield(store_task)
    finally:
        if store_task and not store_task.done():
            await run_shielded(asyncio.wait([store_task]))
    return directories


def encode_blob(content: bytes) -> tuple[str, bytes]:
    """Return the SHA-256 oid of `content`, and its uncompressed git blob object."""
    blob_object = b"blob %d\0%b" % (len(content), content)
    return hashlib.sha256(blob_object).hexdigest(), blob_object


def read_stored_content(store: CheckpointStore, oid: str) -> bytes:
    """Return the content of stored blob `oid`. Raise CONFLICT if its checksum does not match."""
    with contextlib.suppress(zlib.error):
        blob_object = zlib.decompress(store.read_blob(oid))
        if hashlib.sha256(blob_object).hexdigest() == oid:
            return blob_object.partition(b"\0")[2]
    raise WorkbenchError("CONFLICT", "A file in this checkpoint is damaged. Nothing was changed.")


def _diff_scan(
    store: CheckpointStore, root: bytes, scan: WorkspaceScan, best_effort: bool
) -> tuple[DirectoryUpdate, Iterator[list[_Difference]]]:
    """Return the directories whose digest changed, and batches of the differences in them."""
    if scan.replaced is None:
        listings, stored_digests = scan.directories, store.read_digests(root)
    else:
        listings = {
            prefix: scan.directories[prefix] for prefix in scan.replaced if prefix in scan.directories
        }
        stored_digests = store.read_digests(root, list(map(os.fsencode, scan.replaced)))
    changed_listings: dict[bytes, DirectoryListing] = {}
    digests: dict[bytes, bytes | None] = {}
    for prefix, listing in listings.items():
        directory, digest = os.fsencode(prefix), listing.compute_digest()
        if stored_digests.pop(directory, None) != digest:
            changed_listings[directory], digests[directory] = listing, digest

    def iter_differences() -> Iterator[_Difference]:
        for directory in sorted([*changed_listings, *stored_digests]):
            yield from _diff_directory(
                directory, changed_listings.get(directory), store.read_files(root, directory), scan.started_ns
            )

    max_total_bytes = sum(listing.count_bytes() for listing in changed_listings.values())
    if (
        max_total_bytes <= MAX_CHECKPOINT_BYTES
        or sum(difference.size for difference in iter_differences()) <= MAX_CHECKPOINT_BYTES
    ):
        return DirectoryUpdate(digests, list(stored_digests)), _batch_differences(iter_differences())
    if not best_effort:
        raise WorkbenchError(
            "FILE_TOO_LARGE",
            f"This workspace exceeds the checkpoint limit of {MAX_CHECKPOINT_BYTES // MIB:,} MiB of new content. "
            "Add data and build output to .gitignore.",
        )
    sizes = sorted(difference.size for difference in iter_differences())
    size_limit = sizes[bisect.bisect(list(itertools.accumulate(sizes)), _OVERFLOW_BYTES)]
    limited_differences = (
        _mark_too_large(difference) if difference.size >= size_limit else difference
        for difference in iter_differences()
    )
    # Without digests and stat keys, the next checkpoint examines the skipped files again.
    return DirectoryUpdate(dict.fromkeys(digests), list(stored_digests)), _batch_differences(
        limited_differences
    )


def _mark_too_large(difference: _Difference) -> _Difference:
    record = difference.record
    return difference._replace(
        record=record and FileRecord(None, record.entry._replace(kind="too_large", size=0))
    )


def _diff_directory(
    directory: bytes,
    listing: DirectoryListing | None,
    stored_files: dict[bytes, tuple[str | None, str]],
    started_ns: int,
) -> Iterator[_Difference]:
    """Yield the entries of `listing` whose stat data differs from `stored_files`, then the deleted ones."""
    stats, excluded = (listing.load_stats(), listing.excluded) if listing else ({}, {})
    for decoded_name, file_stat in stats.items():
        name, kind = os.fsencode(decoded_name), excluded.get(decoded_name) or _get_entry_kind(file_stat)
        mode, size, inode, mtime_ns, ctime_ns, _ = file_stat
        stat_key = f"{kind} {mode} {size} {inode} {mtime_ns} {ctime_ns}"
        old_stat_key, encoded_entry = stored_files.pop(name, (None, None))
        if old_stat_key == stat_key:
            continue
        before = decode_entry(encoded_entry) if encoded_entry else None
        identity = f"{inode}:{mtime_ns}"
        if kind in _CONTENT_KINDS:
            entry = CheckpointEntry(kind, stat.S_IMODE(mode) if kind == "file" else 0, size, identity)
            is_stable = ctime_ns < started_ns - get_clock_tick_ns(ctime_ns)
            yield _Difference(directory, name, before, FileRecord(stat_key if is_stable else None, entry))
        else:
            entry = CheckpointEntry(kind, stat.S_IMODE(mode), 0, identity)
            yield _Difference(directory, name, before, FileRecord(stat_key, entry))
    for name, (_, encoded_entry) in stored_files.items():
        yield _Difference(directory, name, decode_entry(encoded_entry), None)


def _get_entry_kind(file_stat: StatTuple) -> EntryKind:
    mode, size = file_stat[:2]
    if stat.S_ISREG(mode):
        return "file" if size <= MAX_CHECKPOINT_FILE_BYTES else "too_large"
    return "directory" if stat.S_ISDIR(mode) else "symlink" if stat.S_ISLNK(mode) else "unreadable"


def _record_change(
    update: CheckpointUpdate,
    directory: bytes,
    name: bytes,
    before: CheckpointEntry | None,
    record: FileRecord | None,
) -> None:
    if record:
        update.files[directory, name] = record
    else:
        update.deleted_files.append((directory, name))
    if not is_same_entry(before, record and record.entry):
        update.steps.append(Step(directory + name, before, record and record.entry))


def _batch_differences(differences: Iterator[_Difference]) -> Iterator[list[_Difference]]:
    batch: list[_Difference] = []
    size = 0
    for difference in differences:
        batch.append(difference)
        size += difference.size
        if size >= _MAX_BATCH_BYTES or len(batch) == _MAX_BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read_batch(
    root: bytes, batches: Iterator[list[_Difference]], directories: DirectoryUpdate
) -> CheckpointUpdate | None:
    """Read the next batch of files into an update with uncompressed blobs. Return None after the last batch."""
    if not (batch := next(batches, None)):
        return None
    update = CheckpointUpdate()
    with ConfinedDirectory(root) as confined, contextlib.ExitStack() as exit_stack:
        open_directory, descriptor = None, -1
        for directory, name, before, record in batch:
            if record and record.entry.kind in _CONTENT_KINDS:
                stat_key, entry = record
                try:
                    if directory != open_directory:
                        exit_stack.close()
                        open_directory = None
                        descriptor = exit_stack.enter_context(confined.open_parent(directory + name))[0]
                        open_directory = directory
                    content = read_content(descriptor, name, entry)
                    if len(content) > MAX_CHECKPOINT_FILE_BYTES:
                        record = FileRecord(
                            None, CheckpointEntry("too_large", entry.permissions, 0, entry.identity)
                        )
                    else:
                        oid, update.blobs[oid] = encode_blob(content)
                        record = FileRecord(
                            stat_key,
                            CheckpointEntry(entry.kind, entry.permissions, len(content), entry.identity, oid),
                        )
                except NOT_FOUND_ERRORS:
                    record = None
                except OSError, WorkbenchError:
                    record = FileRecord(
                        None, CheckpointEntry("unreadable", entry.permissions, 0, entry.identity)
                    )
                if not (record and record.stat_key):
                    directories.digests[directory] = None
            _record_change(update, directory, name, before, record)
    return update


def read_content(directory_fd: int, name: bytes, entry: CheckpointEntry) -> bytes:
    """Read a file or symlink. Stop just past MAX_CHECKPOINT_FILE_BYTES if it has grown since the scan."""
    if entry.kind == "symlink":
        return os.readlink(name, dir_fd=directory_fd)
    with open_regular_file(directory_fd, name, name) as file:
        content = file.read(entry.size + 1)
        while (
            len(content) != entry.size
            and len(content) <= MAX_CHECKPOINT_FILE_BYTES
            and (chunk := file.read(MIB))
        ):
            content += chunk
        return content


def _store_batch(store: CheckpointStore, root: bytes, update: CheckpointUpdate) -> None:
    update.blobs = {oid: zlib.compress(update.blobs[oid], 1) for oid in store.find_missing_oids(update.blobs)}
    store.apply_update(root, update)
