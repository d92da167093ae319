"""Traverses a workspace through `ConfinedDirectory` and collects stat data. No file content is read.

Names are `str`, as `os.scandir` returns them: encoding each would take a large share of the scan time.
"""

import errno
import hashlib
import marshal
import operator
import os
import re
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from core.adapters.files.confined_directory import NOT_FOUND_ERRORS, READ_DIRECTORY_FLAGS, ConfinedDirectory
from core.domain.paths import is_within
from protocol.errors import WorkbenchError
from protocol.turn import MAX_CHECKPOINT_FILE_BYTES, MAX_CHECKPOINT_PATHS, NotCapturedReason

type StatTuple = tuple[int, int, int, int, int, int]
get_stat_tuple = operator.attrgetter("st_mode", "st_size", "st_ino", "st_mtime_ns", "st_ctime_ns", "st_nlink")
# For each directory with tracked descendants, the names of its tracked files, each followed by a slash.
type TrackedNames = Mapping[str, str]
_MAX_DEPTH = 200
_NO_INODES = frozenset[int]()
# From gitrepository-layout, for a workspace that is itself a git directory and holds its worktrees.
_GIT_DIRECTORY_NAME = re.compile(
    r"[A-Z_]*HEAD|branches|config|description|hooks|index|info|lfs|logs|modules|objects|packed-refs|refs|reftable"
    r"|rr-cache|shallow|worktrees"
)


def is_git_directory(names: Collection[str]) -> bool:
    """Return whether a directory with entries `names` is a git directory, such as a bare repository."""
    return "HEAD" in names and ("commondir" in names or ("objects" in names and "refs" in names))


class DirectoryListing(NamedTuple):
    """The entries of one directory. Those in `excluded` are neither read nor traversed."""

    # Marshalled stat data by name. Objects would take four times the memory, and most are never needed.
    serialized_stats: bytes
    excluded: dict[str, NotCapturedReason]
    oversized: list[str]
    entry_count: int
    # The files with several hard links.
    linked_inodes: frozenset[int]

    def add_git_entry(self, git_stat: StatTuple) -> DirectoryListing:
        """Return this listing of a nested repository with its `.git`, whose content changes are not detected."""
        stats = self.load_stats() | {".git": (stat.S_IFMT(git_stat[0]), 0, git_stat[2], 0, 0, 0)}
        return self._replace(
            serialized_stats=_serialize_entries(stats), excluded=self.excluded | {".git": "repository"}
        )

    def load_stats(self) -> dict[str, StatTuple]:
        return dict(marshal.loads(self.serialized_stats))

    def compute_digest(self) -> bytes:
        return hashlib.sha256(self.serialized_stats + _serialize_entries(self.excluded)).digest()[:16]

    def count_bytes(self) -> int:
        """Return the number of bytes that a first checkpoint would read."""
        sizes = (file_stat[1] for name, file_stat in self.load_stats().items() if name not in self.excluded)
        return sum(size for size in sizes if size <= MAX_CHECKPOINT_FILE_BYTES)


def _serialize_entries(by_name: dict[str, StatTuple] | dict[str, NotCapturedReason]) -> bytes:
    # From marshal version 3 on, equal values may serialize to different bytes.
    return marshal.dumps(by_name, 2)


class WorkspaceScan(NamedTuple):
    """The listings of a workspace, keyed by directory path with a trailing slash. The root's key is empty.

    After an incremental scan, `replaced` has the previous listing of each directory that may have changed.
    """

    directories: dict[str, DirectoryListing]
    started_ns: int
    replaced: Mapping[str, DirectoryListing | None] | None = None

    def has_same_exclusions(self) -> bool:
        """Return whether this is an incremental scan that excludes the same paths as the previous one."""

        def get_exclusions(listing: DirectoryListing | None) -> dict[str, NotCapturedReason]:
            return listing.excluded if listing else {}

        return self.replaced is not None and all(
            get_exclusions(listing) == get_exclusions(self.directories.get(directory))
            for directory, listing in self.replaced.items()
        )

    def iter_ignored_paths(self) -> Iterator[str]:
        for directory, listing in self.directories.items():
            yield from (directory + name for name, reason in listing.excluded.items() if reason == "ignored")


class RepositoryWalk:
    """A traversal of one repository. Nested ones are excluded, and recorded with the stat data of their `.git`."""

    def __init__(
        self,
        root: bytes,
        tracked: TrackedNames,
        hidden_paths: Collection[bytes],
        max_path_count: int,
        best_effort: bool,
        is_listed: Callable[[str], bool] = lambda path: False,
    ) -> None:
        """Prepare a traversal of `root` that omits `hidden_paths` and lists at most `max_path_count` entries.

        With `best_effort`, a directory that would exceed the limit is excluded instead of raising an error. A
        subdirectory for which `is_listed` is true is not entered.
        """
        self.is_listed = is_listed
        self.is_truncated = False
        self._best_effort = best_effort
        self.directories: dict[str, DirectoryListing] = {}
        self.repositories: dict[str, StatTuple] = {}
        self.remaining_path_count = max_path_count
        self._root = root
        self._tracked = tracked
        self._hidden_paths = [
            os.fsdecode(os.path.relpath(hidden_path, root)).rpartition("/")
            for hidden_path in hidden_paths
            if is_within(hidden_path, root)
        ]

    def list_directories(self, paths: list[str]) -> dict[str, bool]:
        """List the directories `paths`, and their tracked subdirectories depth-first.

        Return the untracked paths found, each with whether it is a directory.
        """
        untracked: dict[str, bool] = {}
        with ConfinedDirectory(self._root) as confined:
            for path in paths:
                try:
                    with confined.open_directory(os.fsencode(path)) as descriptor:
                        self._list_directory(descriptor, path, untracked)
                except OSError as error:
                    self._handle_os_error(path, error)
        return untracked

    def exclude_path(self, path: str, reason: NotCapturedReason) -> None:
        directory, slash, name = path.rpartition("/")
        self.directories[directory + slash].excluded[name] = reason

    def count_bytes(self) -> int:
        return sum(listing.count_bytes() for listing in self.directories.values())

    def merge_nested_scan(self, path: str, git_stat: StatTuple, nested_walk: RepositoryWalk) -> None:
        """Merge the traversal of the nested repository at `path`."""
        directory, slash, name = path.rpartition("/")
        del self.directories[directory + slash].excluded[name]
        self.directories |= {
            f"{path}/{prefix}": listing for prefix, listing in nested_walk.directories.items()
        }
        self.repositories |= {
            f"{path}/{child_path}": file_stat for child_path, file_stat in nested_walk.repositories.items()
        }
        self.remaining_path_count = nested_walk.remaining_path_count
        self.directories[f"{path}/"] = self.directories[f"{path}/"].add_git_entry(git_stat)

    def _list_directory(self, descriptor: int, path: str, untracked: dict[str, bool]) -> None:
        if path.count("/") > _MAX_DEPTH:
            raise OSError(errno.ENAMETOOLONG, f"The directory depth exceeds {_MAX_DEPTH}")
        stats: dict[str, StatTuple] = {}
        subdirectories, linked_inodes = set(), []
        with os.scandir(descriptor) as entries:
            for entry in entries:
                try:
                    file_stat = stats[entry.name] = get_stat_tuple(entry.stat(follow_symlinks=False))
                except NOT_FOUND_ERRORS:
                    continue
                if stat.S_ISDIR(file_stat[0]):
                    subdirectories.add(entry.name)
                elif file_stat[5] > 1:
                    linked_inodes.append(file_stat[2])
        if ".git" in stats and path and path not in self._tracked:
            self.repositories[path] = stats[".git"]
            return self.exclude_path(path, "repository")
        git_names = []
        if is_git_directory(stats):
            if path:
                return self.exclude_path(path, "repository")
            git_names = list(filter(_GIT_DIRECTORY_NAME.fullmatch, stats))
        if self._best_effort and path and len(stats) > self.remaining_path_count:
            self.is_truncated = True
            return self.exclude_path(path, "too_large")
        for directory, _, name in self._hidden_paths:
            if directory == path:
                stats.pop(name, None)
        entry_count = len(stats)
        self.remaining_path_count -= entry_count
        if self.remaining_path_count < 0:
            raise WorkbenchError(
                "FILE_TOO_LARGE",
                f"This workspace exceeds the checkpoint limit of {MAX_CHECKPOINT_PATHS:,} files and directories. "
                "Add generated files to .gitignore.",
            )
        prefix = path and path + "/"
        tracked = set(self._tracked.get(path, "").split("/"))
        remaining_names = stats.keys() - (tracked - subdirectories)
        for name in [name for name in remaining_names if name.lower() == ".git"]:
            remaining_names.remove(name)
            del stats[name]
        oversized = [name for name, file_stat in stats.items() if file_stat[1] > MAX_CHECKPOINT_FILE_BYTES]
        self.directories[prefix] = DirectoryListing(
            _serialize_entries(stats),
            dict.fromkeys(git_names, "repository"),
            oversized,
            entry_count,
            frozenset(linked_inodes) or _NO_INODES,
        )
        for name in remaining_names.difference(git_names):
            child_path, is_directory = prefix + name, name in subdirectories
            if is_directory and (child_path in self._tracked or name in tracked):
                if not self.is_listed(child_path):
                    self._visit_subdirectory(descriptor, name, child_path, untracked)
            else:
                untracked[child_path] = is_directory
        return None

    def _visit_subdirectory(self, parent_fd: int, name: str, path: str, untracked: dict[str, bool]) -> None:
        try:
            descriptor = os.open(name, READ_DIRECTORY_FLAGS, dir_fd=parent_fd)
            try:
                self._list_directory(descriptor, path, untracked)
            finally:
                os.close(descriptor)
        except OSError as error:
            self._handle_os_error(path, error)

    def _handle_os_error(self, path: str, error: OSError) -> None:
        """Exclude `path` as unreadable, or raise `error` if it is the root."""
        if not path:
            raise error
        self.exclude_path(path, "unreadable")
