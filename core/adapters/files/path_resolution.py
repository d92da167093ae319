"""Resolves the absolute paths that a user passes: project directories and their enclosing checkouts."""

import contextlib
import fcntl
import os
import sys

from core.adapters.os_errors import translate_os_errors
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire


def resolve_user_path(wire_path: str, base: bytes = b"") -> bytes:
    """Return the canonical form of `wire_path`, relative to `base` if given, or else with `~` expanded."""
    if "\0" in wire_path:
        raise WorkbenchError("INVALID_REQUEST", "A path cannot contain a NUL character.")
    path = from_wire(wire_path)
    with translate_os_errors(path):
        return canonicalize_path(os.path.join(base, path) if base else os.path.expanduser(path))


def canonicalize_path(path: bytes) -> bytes:
    """Resolve the symlinks in `path`. On macOS, also give a directory the letter case that is on disk."""
    path = os.path.realpath(path)
    with contextlib.suppress(OSError), contextlib.ExitStack() as cleanup:
        if sys.platform == "darwin":
            cleanup.callback(os.close, descriptor := os.open(path, os.O_RDONLY | os.O_DIRECTORY))
            path = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0]
    return path


def resolve_existing_directory(wire_path: str, base: bytes = b"") -> bytes:
    """Resolve `wire_path` like `resolve_user_path`. Raise INVALID_REQUEST unless it is a directory."""
    path = resolve_user_path(wire_path, base)
    if not os.path.isdir(path):
        raise WorkbenchError("INVALID_REQUEST", f"{to_wire(path)} is not a directory. Pass an existing one.")
    return path


def find_checkout_root(directory: bytes) -> bytes | None:
    """Return `directory` or its nearest ancestor that contains `.git`, or None."""
    while not os.path.lexists(os.path.join(directory, b".git")):
        if directory == (directory := os.path.dirname(directory)):
            return None
    return directory
