"""The `SourceDirectory` that test discovery reads: confined to the project, with bounded reads."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator
from functools import cached_property
from weakref import WeakValueDictionary

from core.adapters.files.confined_directory import ConfinedDirectory
from core.domain.paths import join_path
from core.domain.testing.source_directory import is_searched_directory
from protocol.errors import WorkbenchError
from protocol.limits import MIB

_MAX_MARKER_BYTES = 4 * MIB


class ConfinedSourceDirectory:
    """An entry that is unreadable or resolves outside the root counts as absent."""

    def __init__(
        self, root: ConfinedDirectory, path: bytes, parent: ConfinedSourceDirectory | None = None
    ) -> None:
        self._root = root
        self.path = path
        self.name = os.fsdecode(path.rpartition(b"/")[2])
        self.parent = parent
        # Weak, because each child references its parent: a cycle would live until garbage collection.
        self._children: WeakValueDictionary[str, ConfinedSourceDirectory] = WeakValueDictionary()

    @cached_property
    def names(self) -> dict[str, bool]:
        """Map each entry name to whether it is a directory."""
        with (
            contextlib.suppress(OSError),
            self._root.open_directory(self.path) as directory_fd,
            os.scandir(directory_fd) as entries,
        ):
            return {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
        return {}

    @cached_property
    def _lower_names(self) -> set[str]:
        return set(map(str.lower, self.names))

    def get_child(self, name: str) -> ConfinedSourceDirectory:
        """Return the subdirectory `name`, cached while it is referenced so that it is listed once."""
        return self._children.setdefault(
            name, ConfinedSourceDirectory(self._root, self._join_path(name), self)
        )

    def list_children(
        self, is_included: Callable[[str], bool] = is_searched_directory
    ) -> list[ConfinedSourceDirectory]:
        if "pyvenv.cfg" in self.names:
            return []
        return [self.get_child(name) for name in sorted(self.names) if self.names[name] and is_included(name)]

    def has_entry(self, name: str) -> bool:
        return name in self.names or (name.lower() in self._lower_names and self.has_path(name))

    def read_text(self, name: str) -> str:
        if self.has_entry(name):
            with (
                contextlib.suppress(OSError, WorkbenchError),
                self._root.open_file(self._root.resolve_path(self._join_path(name))) as file,
            ):
                size = min(os.fstat(file.fileno()).st_size, _MAX_MARKER_BYTES)
                return file.read(size).decode("utf-8-sig", "replace")
        return ""

    def has_path(self, path: str) -> bool:
        """Return whether `path` exists. A symbolic link as its first component counts, and is not followed."""
        with contextlib.suppress(OSError):
            first_component_stat = self._root.get_stat(self._join_path(path.partition("/")[0]))
            return bool(
                first_component_stat
                and (stat.S_ISLNK(first_component_stat.st_mode) or self._root.get_stat(self._join_path(path)))
            )
        return False

    def walk_tree(
        self, is_included: Callable[[str], bool] = is_searched_directory
    ) -> Iterator[ConfinedSourceDirectory]:
        """Yield this directory and the descendants whose names pass `is_included`, breadth first."""
        directories = [self]
        for directory in directories:
            yield directory
            directories += directory.list_children(is_included)

    def _join_path(self, name: str) -> bytes:
        return join_path(self.path, os.fsencode(name))
