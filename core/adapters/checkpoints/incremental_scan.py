"""Keeps a workspace's scan up to date by listing again only the directories that have changed.

The result equals a full scan, except for the stat data of subdirectories, which checkpoints do not compare.
"""

import asyncio
import contextlib
import os
import stat
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from core.adapters.checkpoints.scan import (
    DirectoryListing,
    RepositoryWalk,
    StatTuple,
    TrackedNames,
    WorkspaceScan,
    get_stat_tuple,
)
from core.adapters.checkpoints.scanner import FullScan, WorkspaceScanner, run_walk
from core.adapters.files.confined_directory import ConfinedDirectory
from protocol.errors import WorkbenchError


class _FullScanRequiredError(Exception):
    """The change has effects beyond its own directories."""


def _get_parent(path: str) -> str:
    """Return the key of the listing that has `path`, which may end with a slash."""
    return path[: path.rstrip("/").rfind("/") + 1]


class IncrementalScan:
    """The scan of `root`, starting from `full_scan`. Directories are keyed as in `WorkspaceScan`."""

    def __init__(
        self, scanner: WorkspaceScanner, root: bytes, full_scan: FullScan, is_watched: Callable[[bytes], bool]
    ) -> None:
        self._scanner = scanner
        self._root = root
        self._is_watched = is_watched
        self._directories = full_scan.scan.directories
        self._repositories = full_scan.repositories
        self._remaining_path_count = full_scan.remaining_path_count
        # The directories that can change without an event.
        self._volatile: set[str] = set()
        # The stat data of each listing's excluded subdirectories, which are not watched.
        self._excluded_stats: dict[str, dict[str, StatTuple]] = {}
        # The previous listing of each directory that the current update has replaced or removed.
        self._replaced: dict[str, DirectoryListing | None] = {}
        self._index_listings(self._directories)

    async def update_scan(
        self, paths: Iterable[bytes], directories: Iterable[bytes], trusted: bool, check_excluded: bool
    ) -> WorkspaceScan | None:
        """Scan the trees at `paths` again, and list `directories` again. After None, this object is invalid.

        With `check_excluded`, also detect the excluded directories whose own entries have changed.
        """
        started_ns, self._replaced = time.time_ns(), {}
        dirty = {*map(os.fsdecode, directories), *self._volatile}
        try:
            if check_excluded:
                dirty.update(await asyncio.to_thread(self._find_stale_exclusions))
            dirty.update(self._invalidate_paths(map(os.fsdecode, paths)))
            # The root's index may have changed, so it is examined even if it has no dirty directory.
            dirty_by_repository: defaultdict[str, set[str]] = defaultdict(set, {"": set()})
            for directory in dirty:
                owner = directory
                while owner not in self._repositories:
                    owner = _get_parent(owner)
                dirty_by_repository[owner].add(directory)
            for owner, owned_directories in dirty_by_repository.items():
                await self._update_repository(owner, owned_directories, trusted and not owner)
        except _FullScanRequiredError, WorkbenchError, OSError:
            return None
        self._index_listings(self._replaced)
        return WorkspaceScan(self._directories, started_ns, self._replaced)

    def _invalidate_paths(self, paths: Iterable[str]) -> set[str]:
        """Remove the listings at and below `paths`, and return the nearest listed parent of each."""
        parents = set()
        for path in paths:
            self._remove_tree(f"{path}/")
            parent = _get_parent(path)
            while parent not in self._directories:
                parent = _get_parent(parent)
            parents.add(parent)
        return parents

    def _remove_tree(self, directory: str) -> None:
        if directory in self._repositories:
            raise _FullScanRequiredError
        if listing := self._directories.pop(directory, None):
            self._replaced.setdefault(directory, listing)
            self._remaining_path_count += listing.entry_count
            for name in _list_subdirectories(listing):
                self._remove_tree(f"{directory}{name}/")

    async def _update_repository(self, owner: str, dirty: set[str], trusted: bool) -> None:
        """List the `dirty` directories of the repository at `owner`, and the new directories below them."""
        root = os.path.join(self._root, os.fsencode(owner)).rstrip(b"/") or b"/"
        previous = self._repositories[owner]
        current = self._repositories[owner] = await self._scanner.open_classifier(root, trusted, previous)
        if current.location != previous.location:
            raise _FullScanRequiredError
        has_same_tracked = current.tracked is previous.tracked or current.tracked == previous.tracked
        if not has_same_tracked:
            dirty |= self._invalidate_tracked(owner, previous.tracked, current.tracked)
        if not (dirty := dirty & self._directories.keys()):
            return
        previous_listings = {directory: self._directories[directory] for directory in dirty}
        self._remaining_path_count += sum(listing.entry_count for listing in previous_listings.values())
        walk = RepositoryWalk(
            root,
            current.tracked,
            self._scanner.hidden_paths,
            self._remaining_path_count,
            best_effort=False,
            is_listed=lambda path: f"{owner}{path}/" in self._directories,
        )
        stats_by_directory: dict[str, dict[str, StatTuple]] = {}

        def recall_ignored(path: str, is_directory: bool) -> bool | None:
            directory, name = _get_parent(owner + path), path.rpartition("/")[2]
            if not (has_same_tracked and (listing := previous_listings.get(directory))):
                return None
            if directory not in stats_by_directory:
                stats_by_directory[directory] = listing.load_stats()
            file_stat, reason = stats_by_directory[directory].get(name), listing.excluded.get(name)
            is_known = (
                file_stat and stat.S_ISDIR(file_stat[0]) == is_directory and reason in (None, "ignored")
            )
            return bool(reason) if is_known else None

        relative_paths = sorted(directory[len(owner) :].rstrip("/") for directory in dirty)
        # A directory that is now excluded would be recorded in its parent's listing, which the walk may lack.
        with contextlib.suppress(KeyError):
            await run_walk(current, walk, relative_paths, recall_ignored)
            listings = {owner + directory: listing for directory, listing in walk.directories.items()}
            if not walk.repositories and dirty <= listings.keys():
                self._remaining_path_count = walk.remaining_path_count
                self._merge_listings(owner, listings)
                return
        raise _FullScanRequiredError

    def _merge_listings(self, owner: str, listings: dict[str, DirectoryListing]) -> None:
        removed_trees: list[str] = []
        for directory, listing in listings.items():
            previous = self._directories.get(directory) or self._replaced.get(directory)
            # The file's other links are in directories that got no event.
            if listing.linked_inodes - (previous.linked_inodes if previous else frozenset()):
                raise _FullScanRequiredError
            if previous and owner and directory == owner:
                listing = listing.add_git_entry(previous.load_stats()[".git"])
            if previous:
                names = _list_subdirectories(previous) - _list_subdirectories(listing)
                removed_trees += (f"{directory}{name}/" for name in names)
            self._replaced.setdefault(directory, previous)
            self._directories[directory] = listing
        for directory in removed_trees:
            self._remove_tree(directory)

    def _invalidate_tracked(self, owner: str, previous: TrackedNames, current: TrackedNames) -> set[str]:
        """Return the directories whose tracked names differ. Remove those that gained or lost all of theirs."""
        dirty = self._invalidate_paths(owner + path for path in previous.keys() ^ current.keys() if path)
        for path in {*previous, *current}:
            if previous.get(path) != current.get(path):
                dirty.add(owner + (path and f"{path}/"))
        return dirty

    def _index_listings(self, directories: Collection[str]) -> None:
        for directory in directories:
            self._volatile.discard(directory)
            self._excluded_stats.pop(directory, None)
            if not (listing := self._directories.get(directory)):
                continue
            if listing.linked_inodes or not self._is_watched(os.fsencode(directory.rstrip("/"))):
                self._volatile.add(directory)
            if listing.excluded:
                self._excluded_stats[directory] = {
                    name: file_stat
                    for name, file_stat in listing.load_stats().items()
                    if name in listing.excluded and name != ".git" and stat.S_ISDIR(file_stat[0])
                }

    def _find_stale_exclusions(self) -> list[str]:
        """Return the directories with an excluded subdirectory whose stat data has changed."""
        with ConfinedDirectory(self._root) as confined:
            return [
                directory
                for directory, stats in self._excluded_stats.items()
                for name, previous_stat in stats.items()
                if not (file_stat := confined.get_stat(os.fsencode(directory + name)))
                or get_stat_tuple(file_stat) != previous_stat
            ]


def _list_subdirectories(listing: DirectoryListing) -> set[str]:
    """Return the names of the subdirectories that have listings of their own."""
    stats = listing.load_stats()
    return {name for name, file_stat in stats.items() if stat.S_ISDIR(file_stat[0])} - listing.excluded.keys()
