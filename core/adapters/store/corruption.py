"""Recovery from SQLite corruption: quarantine the file unchanged, and copy its readable rows to a new one.

An integrity check reads the whole file, so it runs only after a query has reported corruption.
"""

import contextlib
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

_QUARANTINE_INFIX = ".corrupt-"


def is_corruption_error(error: BaseException) -> bool:
    # The low byte of an extended result code is its primary one.
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT


def get_suspect_marker_path(path: Path) -> Path:
    """Return the path of the marker file that requests an integrity check when `path` is next opened."""
    return path.with_name(f"{path.name}.suspect")


def connect_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def check_integrity(connection: sqlite3.Connection) -> list[str]:
    """Return up to five errors from `PRAGMA integrity_check`."""
    try:
        return [row[0] for row in connection.execute("PRAGMA integrity_check(5)") if row[0] != "ok"]
    except sqlite3.DatabaseError as error:
        if not is_corruption_error(error):
            raise
        return [str(error)]


def quarantine_database(path: Path) -> Path:
    """Rename the database `path` and its WAL files, and return the new path."""
    quarantine_path = path.with_name(f"{path.name}{_QUARANTINE_INFIX}{time.time_ns()}")
    for suffix in ("-wal", "-shm", ""):
        with contextlib.suppress(FileNotFoundError):
            os.rename(f"{path}{suffix}", f"{quarantine_path}{suffix}")
    logging.warning("%s is damaged. It is kept as %s, and a new database replaces it.", path, quarantine_path)
    return quarantine_path


def has_quarantined_copy(path: Path) -> bool:
    return any(path.parent.glob(f"{path.name}{_QUARANTINE_INFIX}*"))


def recover_rows(corrupt_path: Path, destination: sqlite3.Connection) -> None:
    """Copy the readable rows of `corrupt_path` into `destination`.

    Tables are copied in creation order, parents first, so a row whose parent is lost fails its foreign key
    and is skipped.
    """
    tables = destination.execute(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
    )
    with contextlib.closing(connect_read_only(corrupt_path)) as source:
        source.row_factory = sqlite3.Row
        for (table,) in tables.fetchall():
            for row in _iter_readable_rows(source, table):
                columns, placeholders = ", ".join(row.keys()), ", ".join("?" * len(row))
                with contextlib.suppress(sqlite3.IntegrityError):
                    destination.execute(f"INSERT INTO {table} ({columns}) VALUES ({placeholders})", row)


def _iter_readable_rows(connection: sqlite3.Connection, table: str) -> Iterator[sqlite3.Row]:
    """Yield the rows of `table`, scanning from each end up to the first corrupt page."""
    for order in ("ASC", "DESC"):
        with contextlib.suppress(sqlite3.DatabaseError):
            yield from connection.execute(f"SELECT * FROM {table} ORDER BY rowid {order}")
            return
