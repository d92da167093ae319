"""Writes a file or directory tree as a tar stream, and extracts it."""

import os
import tarfile
import tempfile
from collections.abc import Iterable
from typing import IO, cast

from core.adapters.files.checkout_layout import iter_tree_stats, make_directories
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.renaming import rename_without_overwrite
from core.adapters.store.pack import Pack

_ROOT_MEMBER_NAME = "kept"
_ENTRY_OVERHEAD_BYTES = 1024


def estimate_archive_size(path: bytes) -> int:
    """Estimate the size in bytes of the archive of `path`."""
    entry_stats = (
        iter_tree_stats(os.path.realpath(path)) if os.path.isdir(path) and not os.path.islink(path) else ()
    )
    return tarfile.RECORDSIZE + sum(info.st_size + _ENTRY_OVERHEAD_BYTES for info in entry_stats)


def write_archive(path: bytes, pack: Pack) -> None:
    with tarfile.open(fileobj=cast(IO[bytes], pack), mode="w|", format=tarfile.GNU_FORMAT) as archive:
        archive.add(os.fsdecode(path), _ROOT_MEMBER_NAME)


def extract_archive(content: Iterable[bytes], root: bytes, path: bytes) -> None:
    """Extract the tar stream `content` to `path` under `root`, replacing what is there.

    The tree is extracted to a temporary directory and then renamed, so it never appears partially. Members
    are not filtered: `content` must come from `write_archive`.
    """
    with (
        ConfinedDirectory(root) as confined_root,
        tempfile.TemporaryDirectory(b".tmp", b".workbench-", root) as staging_directory,
        tempfile.TemporaryFile(dir=staging_directory) as file,
    ):
        file.writelines(content)
        file.seek(0)
        with tarfile.open(fileobj=file, mode="r:") as archive:
            # The standard extraction filters would change permissions and reject some archived links.
            archive.extraction_filter = lambda member, _: member
            archive.extractall(os.fsdecode(staging_directory), numeric_owner=True)
        make_directories(confined_root, os.path.dirname(path))
        if confined_root.get_stat(path):
            rename_without_overwrite(
                confined_root, path, os.path.join(os.path.basename(staging_directory), b"replaced")
            )
        rename_without_overwrite(
            confined_root, os.path.join(os.path.basename(staging_directory), _ROOT_MEMBER_NAME.encode()), path
        )
