"""Read-only queries about absolute paths."""

import os


def has_entry(path: bytes) -> bool:
    """Return whether anything is at `path`, a dangling symbolic link included."""
    return os.path.lexists(path)


def has_target(path: bytes) -> bool:
    """Return whether `path` exists after symbolic links are followed."""
    return os.path.exists(path)


def is_directory(path: bytes) -> bool:
    """Return whether `path` is a directory, following symlinks."""
    return os.path.isdir(path)


def is_regular_file(path: bytes) -> bool:
    """Return whether `path` is a regular file, following symlinks."""
    return os.path.isfile(path)


def is_canonical_directory(path: bytes) -> bool:
    """Return whether `path` is a directory and none of its components is a symlink."""
    return os.path.isdir(path) and os.path.realpath(path) == path


def resolve_symlinks(path: bytes | os.PathLike[str]) -> bytes:
    """Return `path` as absolute bytes, with every symlink resolved."""
    return os.path.realpath(os.fsencode(path))
