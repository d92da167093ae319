"""A backup of uncommitted state before a program runs, and the manifest of what that program changed."""

import asyncio
import contextlib
import itertools
import os
from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass
from typing import Self

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.index import read_entries
from core.adapters.git.objects import read_tree_entries
from core.adapters.git.private_index import check_out_to_scratch
from core.adapters.git.repository import GitRepository
from core.adapters.store.pack import Pack
from core.application.transactions.file_edits import MAX_MERGE_BYTES
from core.application.transactions.index_edits import back_up_blobs, build_index_state
from core.application.transactions.manager import TransactionManager
from core.domain.manifest import FileStep, IndexStep, Manifest
from core.domain.paths import is_within_any
from core.domain.states import GITLINK_MODE, has_same_content
from core.domain.undo_context import Span, UndoContext
from protocol.limits import MAX_BACKUP_FILE_BYTES, MAX_BACKUP_TOTAL_BYTES, MIB

# Ignored paths past these limits are dependencies or build output, too slow to copy for each commit.
_MAX_IGNORED_DIRECTORY_FILES = 1000
_MAX_IGNORED_BYTES = 32 * MIB


@dataclass
class WorkspaceSnapshot:
    """The files and index entries of `manifest`, backed up in `pack`. Any other tracked path was as in `head`.

    `repository` is opened at its root. A path under `ignored_roots` may have existed without being backed up.
    """

    transactions: TransactionManager
    repository: GitRepository
    head: str | None
    manifest: Manifest
    pack: Pack
    ignored_roots: Collection[bytes] = ()

    @classmethod
    async def create(
        cls,
        transactions: TransactionManager,
        repository: GitRepository,
        head: str | None,
        pack: Pack,
        tracked: Set[bytes],
        untracked: Set[bytes],
        ignored_roots: Collection[bytes] = (),
    ) -> Self:
        """Back up `tracked`, then as much of `untracked` and `ignored_roots` as fits, smallest first."""
        entries = await read_entries(repository, tracked)
        staged = [IndexStep(path, state, state) for path, state in entries.items()]

        def back_up_candidates() -> list[FileStep]:
            with ConfinedDirectory(repository.root) as root_directory:
                paths = [
                    *sorted(tracked),
                    *sorted(untracked - tracked, key=lambda path: _get_size(root_directory, path)),
                    *_select_ignored_files(root_directory, ignored_roots),
                ]
                paths = [path for path in paths if not transactions.is_store_path(repository.root, path)]
                return _back_up_files(root_directory, paths, pack)

        files, blobs = (
            await asyncio.to_thread(back_up_candidates),
            await back_up_blobs(repository, staged, pack, force=True),
        )
        return cls(
            transactions, repository, head, Manifest(files, staged, [], blobs, None), pack, ignored_roots
        )

    def build_pending_manifest(self, context: UndoContext) -> Manifest:
        """Return the manifest of the entry that restores this snapshot after a crash."""
        files = [step for step in self.manifest.files if not step.is_backup_missing]
        return self.manifest._replace(files=files, context=context)

    async def compare(self, dirty_paths: Iterable[bytes], pack: Pack) -> Manifest:
        """Return the steps, with backups in `pack`, of the snapshot's paths and `dirty_paths` that have changed."""
        repository, snapshot = self.repository, self.manifest
        # A path that is not in the snapshot was as in HEAD, unless it was ignored.
        indexed = {step.path: step.before for step in snapshot.staged}
        newly_dirty = {
            path for path in dirty_paths if not self.transactions.is_store_path(repository.root, path)
        }
        committed = await read_tree_entries(repository, self.head, newly_dirty - indexed.keys())
        indexed = {path: build_index_state(committed.get(path), ()) for path in newly_dirty} | indexed
        entries = await read_entries(repository, indexed)
        staged = [
            IndexStep(path, indexed[path], current)
            for path, current in entries.items()
            if current != indexed[path]
        ]
        newly_dirty -= {step.path for step in snapshot.files}
        originals = sorted(
            path for path in newly_dirty if path in committed or not is_within_any(path, self.ignored_roots)
        )
        sources = {path: blob for path, blob in committed.items() if blob.mode != GITLINK_MODE}
        async with check_out_to_scratch(repository, sources) as directory:
            with (
                ConfinedDirectory(directory) as root_directory,
                self.transactions.create_scratch_pack() as scratch,
            ):
                clean_steps = await asyncio.to_thread(_back_up_files, root_directory, originals, scratch)
                candidates = [(step, self.pack) for step in snapshot.files]
                candidates += [(step, scratch) for step in clean_steps]
                files, bases = await asyncio.to_thread(_copy_changed_files, repository.root, candidates, pack)
        blobs = {
            entry.oid: pack.append_blob(self.pack.read_span(snapshot.blobs[entry.oid]))[0]
            for step in staged
            for entry in step.before
            if entry.oid in snapshot.blobs
        }
        unsaved = [step for step in staged if step.path in committed]
        blobs |= await back_up_blobs(repository, unsaved, pack, force=True)
        return Manifest(files, staged, [], blobs, snapshot.context, bases)


def _get_size(root_directory: ConfinedDirectory, path: bytes) -> int:
    with contextlib.suppress(OSError):
        return info.st_size if (info := root_directory.get_stat(path)) else 0
    return 0


def _select_ignored_files(root_directory: ConfinedDirectory, roots: Iterable[bytes]) -> list[bytes]:
    """Return the files under `roots`, smallest root first, up to the limits and without tool caches."""
    groups = []
    for root in roots:
        with contextlib.suppress(OSError):
            if os.path.basename(root) == b"__pycache__" or root_directory.get_stat(root + b"/CACHEDIR.TAG"):
                continue
            files = list(itertools.islice(root_directory.iter_files(root), _MAX_IGNORED_DIRECTORY_FILES + 1))
            if len(files) <= _MAX_IGNORED_DIRECTORY_FILES:
                groups.append((sum(_get_size(root_directory, path) for path in files), files))
    selected, total_size = [], 0
    for size, files in sorted(groups):
        if (total_size := total_size + size) <= _MAX_IGNORED_BYTES:
            selected += [path for path in files if os.path.basename(path) != b".git"]
    return selected


def _back_up_files(root_directory: ConfinedDirectory, paths: Iterable[bytes], pack: Pack) -> list[FileStep]:
    """Copy each file that fits into `pack`. An unreadable or changing file must not fail the commit."""
    steps = []
    for path in dict.fromkeys(paths):
        with contextlib.suppress(PermissionError, FileNotFoundError):
            state, span = root_directory.read_state(path), None
            if state and not state.has_content:
                continue
            if state and state.size <= min(MAX_BACKUP_FILE_BYTES, MAX_BACKUP_TOTAL_BYTES - pack.size):
                span, digest = pack.append_blob(root_directory.read_chunks(path))
                state = state._replace(size=span.size, digest=digest)
            steps.append(FileStep(path, state, state, span))
    return steps


def _copy_changed_files(
    root: bytes, candidates: Iterable[tuple[FileStep, Pack]], pack: Pack
) -> tuple[list[FileStep], dict[bytes, Span]]:
    """Copy into `pack` the backup of each candidate that differs from the disk. Return steps and merge bases."""
    steps, merge_bases = [], {}
    with ConfinedDirectory(root) as root_directory:
        for step, source in candidates:
            with contextlib.suppress(PermissionError, FileNotFoundError):
                current = root_directory.read_state(step.path)
                if has_same_content(current, step.before) or not (
                    step.before or (current and current.has_content)
                ):
                    continue
                span = step.backup and pack.append_blob(source.read_span(step.backup))[0]
                steps.append(FileStep(step.path, step.before, current, span))
                if span and current and current.kind == "file" and current.size <= MAX_MERGE_BYTES:
                    merge_bases[step.path] = pack.append_blob(root_directory.read_chunks(step.path))[0]
    return steps, merge_bases
