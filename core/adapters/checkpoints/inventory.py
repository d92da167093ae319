"""Samples the ignored and oversized files at a Turn's start, to tell at its end which of them it destroyed."""

import contextlib
import hashlib
import os
import stat
from collections import deque
from collections.abc import Callable, Iterator

from core.adapters.checkpoints.ignored_files import list_ignored_directory
from core.adapters.checkpoints.scan import WorkspaceScan
from core.adapters.files.confined_directory import ConfinedDirectory
from core.domain.generated_paths import is_generated_path
from core.domain.paths import join_path
from core.domain.turn_boundary import UNSAMPLED, FileSample, Inventory
from protocol.errors import WorkbenchError
from protocol.turn import MAX_INVENTORY_PATHS, MAX_UNSAMPLED_DIRECTORIES

PREFIX_BYTES = 4096
# Most file systems give a directory two links, and one more for each subdirectory.
_LEAF_DIRECTORY_LINK_COUNT = 2


def build_inventory(root: bytes, scan: WorkspaceScan, previous: Inventory) -> Inventory:
    """Sample ignored and oversized files breadth-first. Only those that differ from `previous` are read.

    A directory whose names exceed the limit is UNSAMPLED, as is the root if the scan's own paths do.
    """
    oversized = (
        directory + name for directory, listing in scan.directories.items() for name in listing.oversized
    )
    paths = [*map(os.fsencode, oversized), *map(os.fsencode, scan.iter_ignored_paths())]
    queue, remaining_count = deque(paths[:MAX_INVENTORY_PATHS]), MAX_INVENTORY_PATHS - len(paths)
    inventory: Inventory = {b"": UNSAMPLED} if remaining_count < 0 else {}
    with ConfinedDirectory(root) as confined:
        while queue:
            path = queue.popleft()
            with contextlib.suppress(OSError, WorkbenchError):
                file_stat = confined.get_stat(path)
                if file_stat and stat.S_ISREG(file_stat.st_mode):
                    inventory[path] = _sample_file(confined, path, file_stat, previous.get(path))
                elif file_stat and stat.S_ISDIR(file_stat.st_mode):
                    names = list_ignored_directory(confined, path, MAX_INVENTORY_PATHS + 1)
                    if len(names) <= remaining_count:
                        remaining_count -= len(names)
                        queue.extend(join_path(path, os.fsencode(name)) for name in names)
                    elif names and not is_generated_path(path + b"/"):
                        inventory[path] = UNSAMPLED
    return inventory


def find_destroyed_files(
    confined: ConfinedDirectory, inventory: Inventory, is_before_start: Callable[[int], bool]
) -> Iterator[tuple[bytes, int | None]]:
    """Yield each path of `inventory` that has changed, with its size now, or None if it was deleted.

    An UNSAMPLED directory has changed if a name was added or removed anywhere in it. Its size is given as 0.
    """
    remaining_directories = iter(range(MAX_UNSAMPLED_DIRECTORIES))
    for path, sample in inventory.items():
        with contextlib.suppress(OSError, WorkbenchError):
            if not path:
                continue
            file_stat = confined.get_stat(path)
            has_type = stat.S_ISDIR if sample == UNSAMPLED else stat.S_ISREG
            if file_stat is None or not has_type(file_stat.st_mode):
                yield path, None
            elif sample == UNSAMPLED:
                if not _is_tree_unchanged(confined, path, is_before_start, remaining_directories):
                    yield path, 0
            elif (current := _sample_file(confined, path, file_stat, sample)) != sample and (
                sample.size > PREFIX_BYTES
                or current.prefix_digest != sample.prefix_digest
                or current.size > sample.size
            ):
                yield path, current.size


def get_identity(file_stat: os.stat_result) -> str:
    return f"{file_stat.st_ino}:{file_stat.st_mtime_ns}"


def hash_prefix(prefix: bytes) -> str:
    return hashlib.sha256(prefix).hexdigest()[:24]


def _is_tree_unchanged(
    confined: ConfinedDirectory, root: bytes, is_before_start: Callable[[int], bool], budget: Iterator[int]
) -> bool:
    """Return whether every directory in `root` has a ctime before the start. False once `budget` is exhausted."""
    pending = [root]
    while pending:
        path = pending.pop()
        with confined.open_directory(path) as descriptor:
            info = os.fstat(descriptor)
            if next(budget, None) is None or not is_before_start(info.st_ctime_ns):
                return False
            if info.st_nlink != _LEAF_DIRECTORY_LINK_COUNT:
                with os.scandir(descriptor) as entries:
                    children = (entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
                    paths = (join_path(path, os.fsencode(name)) for name in children)
                    pending += (child for child in paths if not is_generated_path(child + b"/"))
    return True


def _sample_file(
    confined: ConfinedDirectory, path: bytes, file_stat: os.stat_result, previous_sample: FileSample | None
) -> FileSample:
    if previous_sample and (previous_sample.size, previous_sample.identity) == (
        file_stat.st_size,
        get_identity(file_stat),
    ):
        return previous_sample
    with confined.open_file(path) as file:
        return FileSample(file_stat.st_size, get_identity(file_stat), hash_prefix(file.read(PREFIX_BYTES)))
