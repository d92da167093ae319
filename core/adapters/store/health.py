"""Checks of the stores' files, for `server/doctor`."""

import contextlib
import shutil
import stat
from pathlib import Path

from core.adapters.store import corruption
from core.adapters.store.database import list_store_files


def list_corrupt_files(database_path: Path) -> list[Path]:
    """Return the SQLite files that fail their integrity check."""
    corrupt_files = []
    for file in list_store_files(database_path):
        with contextlib.closing(corruption.connect_read_only(file)) as connection:
            if corruption.check_integrity(connection):
                corrupt_files.append(file)
    return corrupt_files


def is_accessible_to_others(database_path: Path) -> bool:
    return bool(stat.S_IMODE(database_path.stat().st_mode) & 0o077)


def get_free_bytes(database_path: Path) -> int:
    """Return the free space of the file system that holds the database."""
    return shutil.disk_usage(database_path.parent).free
