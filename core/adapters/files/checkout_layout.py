"""The state of a checkout that git does not track: permissions, empty directories, nested repositories."""

import contextlib
import os
import stat
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from core.adapters.files.confined_directory import NOT_FOUND_ERRORS, READ_DIRECTORY_FLAGS, ConfinedDirectory
from core.adapters.files.writing import UMASK
from core.adapters.os_errors import to_workbench_error, translate_os_errors
from core.domain.paths import is_within_any, iter_parents, join_path
from protocol.paths import from_wire, to_wire

_CHECKOUT_PERMISSIONS = (0o666 & ~UMASK, 0o777 & ~UMASK)
type _Entries = list[tuple[bytes, os.stat_result]]


class CheckoutLayout(NamedTuple):
    """The result of scanning a checkout.

    `paths_by_mode` groups files and directories by `st_mode`. `empty_directories` contain no file, directory
    or symlink. `git_entries` are the nested `.git` paths. `modified_files` changed after the time given to
    `read_layout`.
    """

    paths_by_mode: dict[int, list[bytes]]
    empty_directories: list[bytes]
    git_entries: list[bytes]
    modified_files: list[bytes]

    def exclude_directories(self, directories: set[bytes]) -> CheckoutLayout:
        """Return the layout without the permissions and empty directories at or below `directories`."""
        if not directories:
            return self

        def filter_paths(paths: list[bytes]) -> list[bytes]:
            return [path for path in paths if not is_within_any(path, directories)]

        return self._replace(
            paths_by_mode={mode: filter_paths(paths) for mode, paths in self.paths_by_mode.items()},
            empty_directories=filter_paths(self.empty_directories),
        )

    def to_json(self) -> dict[str, Any]:
        """Serialize the most common mode of each file type, and the paths whose mode differs from it."""
        modes_by_frequency = sorted(self.paths_by_mode, key=lambda mode: len(self.paths_by_mode[mode]))
        common_modes = list({stat.S_IFMT(mode): mode for mode in modes_by_frequency}.values())
        exceptions = {
            to_wire(path): mode
            for mode in modes_by_frequency
            if mode not in common_modes
            for path in self.paths_by_mode[mode]
        }
        return {
            "usualModes": common_modes,
            "modes": exceptions,
            "folders": list(map(to_wire, self.empty_directories)),
        }


def read_layout(root: bytes, modified_since_ns: int) -> CheckoutLayout:
    """Scan the checkout at `root`. A file whose ctime is after `modified_since_ns` counts as modified."""
    layout = CheckoutLayout(defaultdict(list), [], [], [])
    for directory, entries in walk_directories(root, enter_git=False):
        prefix, is_empty = directory and directory + b"/", True
        for name, info in entries:
            path, mode = prefix + name, info.st_mode
            if name.lower() == b".git":
                layout.git_entries.extend([] if path == b".git" else [path])
            elif stat.S_ISREG(mode) or stat.S_ISDIR(mode):
                is_empty = False
                layout.paths_by_mode[mode].append(path)
                if info.st_ctime_ns > modified_since_ns and stat.S_ISREG(mode):
                    layout.modified_files.append(path)
            elif stat.S_ISLNK(mode):
                is_empty = False
        if is_empty and directory:
            layout.empty_directories.append(directory)
    layout.paths_by_mode[os.lstat(root).st_mode].append(b".")
    return layout


def restore_layout(root: bytes, stored: dict[str, Any]) -> None:
    """Recreate the empty directories and permissions in `stored`, a result of `CheckoutLayout.to_json`."""
    with ConfinedDirectory(root) as confined_root:
        for directory in map(from_wire, stored["folders"]):
            make_directories(confined_root, directory)
        for path, permissions in sorted(_compute_permission_changes(root, stored).items(), reverse=True):
            with translate_os_errors(path), confined_root.open_parent(path) as (parent_fd, name):
                descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent_fd)
                try:
                    os.fchmod(descriptor, permissions)
                finally:
                    os.close(descriptor)


def _compute_permission_changes(root: bytes, stored: dict[str, Any]) -> dict[bytes, int]:
    common_modes = {stat.S_IFMT(mode): mode for mode in stored["usualModes"]}
    exceptions = {from_wire(path): mode for path, mode in stored["modes"].items()}
    changes = {}
    for mode, paths in read_layout(root, 2**63).paths_by_mode.items():
        # A file with a mode that a checkout does not produce, such as a copied secret, keeps its mode.
        default_mode = (
            common_modes.get(stat.S_IFMT(mode), mode) if mode & 0o777 in _CHECKOUT_PERMISSIONS else mode
        )
        for path in paths:
            expected_mode = exceptions.get(path, default_mode)
            if expected_mode != mode and stat.S_IFMT(expected_mode) == stat.S_IFMT(mode):
                changes[path] = stat.S_IMODE(expected_mode)
    return changes


def make_directories(confined_root: ConfinedDirectory, path: bytes) -> None:
    """Create the directory `path` and its missing ancestors."""
    for directory in [path, *iter_parents(path)][::-1] if path else ():
        with contextlib.suppress(FileExistsError), confined_root.open_parent(directory) as (parent_fd, name):
            os.mkdir(name, dir_fd=parent_fd)


def iter_tree_stats(root: bytes) -> Iterator[os.stat_result]:
    """Yield the `lstat` result of every entry below `root`, including those in `.git` directories."""
    return (info for _, entries in walk_directories(root, enter_git=True) for _, info in entries)


def walk_directories(root: bytes, *, enter_git: bool) -> Iterator[tuple[bytes, _Entries]]:
    """Yield each directory's relative path and entries, by iterative depth-first traversal.

    An unreadable directory raises an error, because its content is unknown.
    """
    # A stack frame is an open directory's descriptor, its path, and its unvisited subdirectories.
    with ConfinedDirectory(root) as confined_root, confined_root.open_directory(b"") as root_fd:
        stack = [(os.dup(root_fd), b"", [b"."])]
    try:
        while stack:
            parent_fd, parent_path, unvisited = stack[-1]
            if not unvisited:
                os.close(stack.pop()[0])
                continue
            name = unvisited.pop()
            path = b"" if name == b"." else join_path(parent_path, name)
            subdirectories: list[bytes] = []
            try:
                stack.append(
                    (
                        descriptor := os.open(name, READ_DIRECTORY_FLAGS, dir_fd=parent_fd),
                        path,
                        subdirectories,
                    )
                )
                entries = _stat_entries(descriptor)
            except NOT_FOUND_ERRORS:
                continue
            except OSError as error:
                raise to_workbench_error(error, path) from error
            subdirectories += (
                name
                for name, info in entries
                if stat.S_ISDIR(info.st_mode) and (enter_git or name.lower() != b".git")
            )
            yield path, entries
    finally:
        for descriptor, _, _ in stack:
            os.close(descriptor)


def _stat_entries(directory_fd: int) -> _Entries:
    entries = []
    for name in os.listdir(directory_fd):
        try:
            entries.append((os.fsencode(name), os.lstat(name, dir_fd=directory_fd)))
        except FileNotFoundError:
            continue
    return entries
