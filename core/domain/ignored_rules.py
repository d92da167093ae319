"""The rules for ignored files that a Turn's revert and a checkpoint's restore share."""

from core.domain.git.patch import is_binary_content

# SQLite replays these files onto the database of the same name, so one from another time would corrupt it.
_JOURNAL_SUFFIXES = (b"-wal", b"-shm", b"-journal")
SQLITE_HEADER = b"SQLite format 3\0"


def list_journal_paths(database_path: bytes) -> list[bytes]:
    """Return the paths of the journal files that a SQLite database at `database_path` can have."""
    return [database_path + suffix for suffix in _JOURNAL_SUFFIXES]


def get_database_path(path: bytes) -> bytes | None:
    """Return the path of the SQLite database that `path` would be a journal file of."""
    return path.rpartition(b"-")[0] if path.endswith(_JOURNAL_SUFFIXES) else None


def is_overwritten_by_default(stored_content: bytes) -> bool:
    """Return whether `stored_content` replaces an existing file that the user did not name.

    Only text does, because a binary file may be a database in use.
    """
    return not is_binary_content(stored_content)
