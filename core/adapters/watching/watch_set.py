"""The set of watched directories: those in the workspace that git does not ignore, and git's metadata."""

import asyncio
import contextlib
import errno
import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from core.adapters.files.confined_directory import READ_DIRECTORY_FLAGS, ConfinedDirectory
from core.adapters.git.browsing import open_for_browsing
from core.adapters.git.ignores import find_ignored_paths
from core.adapters.git.repository import GitRepository
from core.adapters.watching.git_state import GitStateKind, GitStatePaths, list_subdirectories
from core.adapters.watching.ignore_file import GlobalIgnoreFile
from core.adapters.watching.source import EventSource
from core.domain.paths import is_within_any, iter_parents, join_path
from protocol.errors import WorkbenchError

# The inotify limit is shared with the user's other programs, so a project such as `/` must not exhaust it.
_MAX_DIRECTORIES = 100_000


class WatchSet:
    """The watched directories of the workspace at `root`.

    Repositories are keyed by their directory relative to `root`; the enclosing one has the empty path.
    `is_complete` is false once a watch could not be added.
    """

    def __init__(self, root: bytes, source: EventSource, data_directory: Path) -> None:
        self.directories: set[bytes] = set()
        self.git_paths: dict[bytes, GitStatePaths] = {}
        self.ignore_file: GlobalIgnoreFile | None = None
        self.is_complete = True
        self._root = root
        self._root_inode = _find_inode(root)
        self._source = source
        self._data_directory = data_directory
        self._repositories: dict[bytes, GitRepository] = {}
        self._ignored: set[bytes] = set()
        self._git_directories: set[bytes] = set()

    async def rebuild_watches(self) -> None:
        """Remove all watches and rescan the workspace."""
        self.unwatch_trees({b""})
        self._root_inode = _find_inode(self._root)
        while self._git_directories:
            self._source.remove_watch(self._git_directories.pop())
        self.is_complete, self.git_paths, self._repositories = True, {}, {}
        await self._open_repository(b"")
        if repository := self._repositories.get(b""):
            ignore_file = GlobalIgnoreFile(repository)
            await ignore_file.has_changed()
            self.ignore_file = ignore_file
        await self._watch_trees([b""])

    def classify_git_path(self, path: bytes) -> Iterator[tuple[bytes, GitStateKind]]:
        """Yield (repository directory, kind) for each repository whose state includes the absolute `path`."""
        if path in self._git_directories or os.path.dirname(path) in self._git_directories:
            for directory, git_paths in self.git_paths.items():
                if kind := git_paths.classify_path(path):
                    yield directory, kind

    def unwatch_trees(self, subtree_roots: Collection[bytes]) -> None:
        """Stop watching the directory trees at `subtree_roots`."""
        self._ignored.difference_update(subtree_roots)
        if not self.directories.isdisjoint(subtree_roots):
            self._ignored = {
                directory for directory in self._ignored if not is_within_any(directory, subtree_roots)
            }
            for directory in [
                directory for directory in self.directories if is_within_any(directory, subtree_roots)
            ]:
                self.directories.remove(directory)
                self._source.remove_watch(self._to_absolute(directory))
                self.git_paths.pop(directory, None)
                self._repositories.pop(directory, None)

    async def watch_new_directories(self, paths: Collection[bytes]) -> list[bytes]:
        """Watch the new directories among `paths`. Return their descendants, which predate the watches."""
        try:
            with ConfinedDirectory(self._root) as confined_root:
                new_directories = [
                    path
                    for path in paths
                    if path not in self.directories and _is_directory(confined_root, path)
                ]
        except WorkbenchError, OSError:
            return []
        found_paths: list[bytes] = []
        await self._watch_trees(await self._exclude_ignored(new_directories), found_paths)
        return found_paths

    async def refresh_ignored_directories(self) -> list[bytes]:
        """Watch the ignored directories that now contain a tracked file, and return them."""
        ignored, self._ignored = self._ignored, set()
        directories = await self._exclude_ignored(ignored)
        await self._watch_trees(directories)
        return directories

    def is_root_unchanged(self) -> bool:
        """Return whether `root` is still the watched directory. The move of an ancestor causes no event."""
        return self._root_inode == _find_inode(self._root)

    def watch_git(self, directories: Collection[bytes], trees: Collection[bytes]) -> None:
        """Watch git's metadata: `directories` non-recursively, and `trees` recursively."""
        for directory in directories:
            self._watch_git_directory(directory)
        for tree in trees:
            if self._watch_git_directory(tree):
                self.watch_git((), list_subdirectories(tree))

    async def _watch_trees(self, level: list[bytes], found_paths: list[bytes] | None = None) -> None:
        """Watch the trees at `level` breadth first: one git query a level, and no ignored directory entered."""
        while level and self.is_complete:
            subdirectories, nested_repositories = await asyncio.to_thread(
                self._watch_level, level, found_paths
            )
            for directory in nested_repositories:
                await self._open_repository(directory)
            level = await self._exclude_ignored(subdirectories)

    async def _open_repository(self, directory: bytes) -> None:
        # Add the watch before querying git, because `git init` may be in progress.
        self._watch_git_directory(os.path.join(self._to_absolute(directory), b".git"))
        with contextlib.suppress(WorkbenchError, OSError):
            repository, is_versioned = await open_for_browsing(
                self._to_absolute(directory), self._data_directory
            )
            self._repositories[directory] = repository
            if is_versioned:
                git_paths = self.git_paths[directory] = GitStatePaths.from_repository(repository)
                await asyncio.to_thread(
                    self.watch_git, sorted(git_paths.get_parent_directories()), git_paths.ref_trees
                )

    def _watch_level(
        self, level: list[bytes], found_paths: list[bytes] | None
    ) -> tuple[list[bytes], list[bytes]]:
        """Watch the directories in `level`. Return (their subdirectories, the repositories in `level`).

        Append the path of every entry to `found_paths`, unless that is None.
        """
        subdirectories, nested_repositories = [], []
        with contextlib.suppress(WorkbenchError, OSError), ConfinedDirectory(self._root) as confined_root:
            for directory in level:
                with contextlib.suppress(OSError), confined_root.open_directory(directory) as descriptor:
                    if not self._add_watch(self._to_absolute(directory), descriptor):
                        break
                    self.directories.add(directory)
                    with os.scandir(descriptor) as entries:
                        for entry in entries:
                            if entry.name != ".git":
                                if found_paths is not None:
                                    found_paths.append(join_path(directory, os.fsencode(entry.name)))
                                if entry.is_dir(follow_symlinks=False):
                                    subdirectories.append(join_path(directory, os.fsencode(entry.name)))
                            elif directory:
                                nested_repositories.append(directory)
        return subdirectories, nested_repositories

    async def _exclude_ignored(self, directories: Collection[bytes]) -> list[bytes]:
        """Return the `directories` that their nearest enclosing repository does not ignore."""
        paths_by_repository = defaultdict(list)
        for directory in directories:
            repository_directory = next(
                (parent for parent in iter_parents(directory) if parent in self._repositories), b""
            )
            paths_by_repository[repository_directory].append(
                directory[len(repository_directory) :].lstrip(b"/")
            )
        for repository_directory in paths_by_repository.keys() & self._repositories.keys():
            with contextlib.suppress(WorkbenchError, OSError):
                ignored = await find_ignored_paths(
                    self._repositories[repository_directory], paths_by_repository[repository_directory]
                )
                self._ignored.update(join_path(repository_directory, directory) for directory in ignored)
        return [directory for directory in directories if directory not in self._ignored]

    def _watch_git_directory(self, directory: bytes) -> bool:
        try:
            descriptor = os.open(directory, READ_DIRECTORY_FLAGS)
        except OSError:
            return False
        try:
            self._git_directories.add(directory)
            return self._add_watch(directory, descriptor)
        finally:
            os.close(descriptor)

    def _add_watch(self, directory: bytes, descriptor: int) -> bool:
        """Add a watch. Return False, and clear `is_complete`, if that fails except for lack of permission."""
        try:
            if len(self.directories) < _MAX_DIRECTORIES:
                self._source.add_watch(directory, descriptor)
                return True
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EPERM):
                return True
        self.is_complete = False
        return False

    def _to_absolute(self, directory: bytes) -> bytes:
        return os.path.join(self._root, directory) if directory else self._root


def _find_inode(path: bytes) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        info = os.stat(path)
        return info.st_dev, info.st_ino
    return None


def _is_directory(confined_root: ConfinedDirectory, path: bytes) -> bool:
    with contextlib.suppress(OSError):
        return bool((info := confined_root.get_stat(path)) and stat.S_ISDIR(info.st_mode))
    return False
