"""Opens and migrates a private SQLite database that several processes share."""

import contextlib
import fcntl
import os
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from core.adapters.store import corruption
from protocol.errors import WorkbenchError

APPLICATION_ID = 0x576B426E
_BUSY_TIMEOUT_SECONDS = 10


def open_database(path: Path, migrations: Sequence[str], *, salvage: bool = False) -> sqlite3.Connection:
    """Open or create the database at `path`, and apply the `migrations` that it lacks.

    The format version is the number of migrations applied. A corrupt file is quarantined; with `salvage`, its
    readable rows are copied, which suits rows that are valid without the lost ones.
    """
    _prepare_database_path(path)
    # SQLite ignores the busy timeout while a file switches to WAL, so opening is serialized with `flock`.
    directory_fd = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(directory_fd, fcntl.LOCK_EX)
        if not (connection := _open_unless_corrupt(path, migrations)):
            quarantine_path = corruption.quarantine_database(path)
            connection = _connect_and_migrate(path, migrations)
            if salvage:
                with begin_transaction(connection):
                    corruption.recover_rows(quarantine_path, connection)
        corruption.get_suspect_marker_path(path).unlink(missing_ok=True)
        return connection
    finally:
        os.close(directory_fd)


@contextlib.contextmanager
def begin_transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Run the block in a write transaction, or in the enclosing one if there is one.

    BEGIN IMMEDIATE is used because a read transaction that upgrades to a write cannot wait for the lock.
    """
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def replace_path_prefix[P: (str, bytes)](
    connection: sqlite3.Connection,
    table: str,
    column: str,
    old_prefix: P,
    new_prefix: P,
    *,
    overwrite: bool = False,
) -> None:
    """Rewrite each path in `column` that is `old_prefix` or below it. `overwrite` deletes colliding rows."""
    column_type = "TEXT" if isinstance(old_prefix, str) else "BLOB"
    connection.execute(
        f"UPDATE OR {'REPLACE' if overwrite else 'ABORT'} {table}"
        f" SET {column} = CAST(:new || substr({column}, :length + 1) AS {column_type})"
        f" WHERE substr({column}, 1, :length) = :old AND hex(substr({column}, :length + 1, 1)) IN ('', '2F')",
        {"old": old_prefix, "new": new_prefix, "length": len(old_prefix)},
    )


def _open_unless_corrupt(path: Path, migrations: Sequence[str]) -> sqlite3.Connection | None:
    """Open the database, or return None if it is corrupt."""
    try:
        if corruption.get_suspect_marker_path(path).exists() and path.exists():
            with contextlib.closing(corruption.connect_read_only(path)) as connection:
                if corruption.check_integrity(connection):
                    return None
        return _connect_and_migrate(path, migrations)
    except sqlite3.DatabaseError as error:
        if corruption.is_corruption_error(error):
            return None
        raise _make_open_error(
            path, f"cannot be opened: {error}. Move it aside, or pass another path"
        ) from None


def _prepare_database_path(path: Path) -> None:
    """Create the parent directory and check access. SQLite's errors name neither the file nor the cause."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except FileExistsError, NotADirectoryError:
        raise _make_open_error(
            path, "cannot be created: a component of its path is a file. Pass another path"
        ) from None
    if os.path.isdir(path):
        raise _make_open_error(path, "is a directory. Pass the path of a file")
    for required_path in (path.parent, path):
        if os.path.exists(required_path) and not os.access(required_path, os.R_OK | os.W_OK):
            raise WorkbenchError(
                "PERMISSION_DENIED",
                f"The database {path} cannot be used: you may not read and write {required_path}. "
                "Check its owner and permissions.",
            )


def _connect_and_migrate(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    # SQLite gives the journal files the permissions of the database.
    with contextlib.suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    connection = sqlite3.connect(
        path, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        connection.row_factory = sqlite3.Row
        version = _read_supported_version(connection, path, len(migrations))
        if version == 0:
            path.chmod(0o600)
            connection.execute("PRAGMA journal_mode = WAL")
        for new_version, script in enumerate(migrations[version:], version + 1):
            connection.executescript(
                f"BEGIN IMMEDIATE; {script}; PRAGMA application_id = {APPLICATION_ID};"
                f"PRAGMA user_version = {new_version}; COMMIT"
            )
        # On macOS only F_FULLFSYNC flushes the drive's cache, including earlier writes to other files.
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA cache_size = -512"
        )
    except BaseException:
        connection.close()
        raise
    return connection


def _read_supported_version(connection: sqlite3.Connection, path: Path, latest_version: int) -> int:
    """Return the format version. Raise NOT_SUPPORTED for another program's database or a newer format."""
    version, application_id, schema_object_count = connection.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if schema_object_count and application_id != APPLICATION_ID:
        raise _make_open_error(path, "belongs to another program. Pass another path")
    if version > latest_version:
        raise _make_open_error(
            path,
            f"is from a newer Workbench (format {version}; this one reads {latest_version}). Upgrade Workbench",
        )
    return int(version)


def _make_open_error(path: Path, cause: str) -> WorkbenchError:
    return WorkbenchError("NOT_SUPPORTED", f"The database {path} {cause}.")
