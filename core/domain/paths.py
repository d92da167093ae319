"""Workspace-relative paths: bytes, separated by `/`, with the workspace itself as the empty path."""

import re
from collections.abc import Collection, Iterator

from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire

# HFS+ ignores these characters when it compares names, so ".g\u200cit" is `.git` there.
_HFS_IGNORED_CHARACTERS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_UNSAFE_COMPONENT = re.compile(rb"(?:\A|/)(?:\.{0,2}|\.git)(?:/|\Z)")

# The files whose rules apply to a whole directory tree.
RULE_FILE_NAMES = (b".gitignore", b".gitattributes")


def parse_path(text: str) -> bytes:
    """Parse a client's path, dropping empty and `.` components. Whitespace is preserved.

    Raise WORKSPACE_OUT_OF_SCOPE if it is absolute or contains `..`.
    """
    if "\0" in text:
        raise WorkbenchError("INVALID_REQUEST", "A path cannot contain a NUL character.")
    parts = from_wire(text).split(b"/")
    if text.startswith("/") or b".." in parts:
        raise WorkbenchError(
            "WORKSPACE_OUT_OF_SCOPE",
            f"{text} is refused: give a path relative to the workspace, without `..`.",
            reason="path_outside_workspace",
            details={"path": text[:200]},
        )
    return b"/".join(part for part in parts if part not in (b"", b"."))


def parse_file_path(text: str) -> bytes:
    """Parse a client's path like `parse_path`, and reject the workspace root."""
    if path := parse_path(text):
        return path
    raise WorkbenchError("INVALID_REQUEST", "The path is the workspace root. Pass the path of a file in it.")


def is_safe_path(path: bytes) -> bool:
    """Return whether `path` has no empty, `.`, `..` or `.git` component.

    Git never checks out such a path, but a crafted tree or index can contain one.
    """
    return _UNSAFE_COMPONENT.search(path) is None


def reject_git_directory(path: bytes) -> None:
    """Raise WORKSPACE_OUT_OF_SCOPE if a component of `path` is `.git` on any supported file system."""
    text = to_wire(path)
    if ".git" in _HFS_IGNORED_CHARACTERS.sub("", text).lower().split("/"):
        raise WorkbenchError(
            "WORKSPACE_OUT_OF_SCOPE", f"{text} is refused: nothing is written under .git. Use git for that."
        )


def join_path(directory: bytes, name: bytes) -> bytes:
    return directory + b"/" + name if directory and name else directory or name


def iter_parents(path: bytes) -> Iterator[bytes]:
    """Yield the ancestor directories of `path`, nearest first, excluding the workspace root."""
    while path := path.rpartition(b"/")[0]:
        yield path


def is_within(path: bytes, directory: bytes) -> bool:
    """Return whether `path` is `directory` or a descendant of it."""
    return not directory or path == directory or path.startswith(directory.rstrip(b"/") + b"/")


def is_within_any(path: bytes, directories: Collection[bytes]) -> bool:
    return (
        path in directories
        or b"" in directories
        or any(parent in directories for parent in iter_parents(path))
    )


def is_overlapping(left: bytes, right: bytes) -> bool:
    """Return whether the paths are equal, or one is an ancestor of the other."""
    return is_within(left, right) or is_within(right, left)


def format_path_list(paths: Collection[bytes], max_count: int = 5) -> str:
    """Format the first `max_count` of the sorted `paths` for a message, with a count of the rest."""
    listed = ", ".join(to_wire(path) for path in sorted(paths)[:max_count])
    return listed if len(paths) <= max_count else f"{listed} and {len(paths) - max_count:,} more"
