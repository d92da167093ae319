"""The state of a path in the working tree, the index or a git tree. None represents a missing path."""

from typing import Literal, NamedTuple

FILE_MODE = 0o100644
EXECUTABLE_MODE = 0o100755
SYMLINK_MODE = 0o120000
GITLINK_MODE = 0o160000


class FileState(NamedTuple):
    """A path on disk. `digest` is the SHA-256 of its content or link target, or of its stat data if unread."""

    kind: Literal["file", "symlink", "directory", "special"]
    permissions: int
    size: int
    digest: str

    @property
    def git_mode(self) -> int:
        if self.kind == "symlink":
            return SYMLINK_MODE
        return EXECUTABLE_MODE if self.permissions & 0o100 else FILE_MODE

    @property
    def has_content(self) -> bool:
        return self.kind in ("file", "symlink")


class Metadata(NamedTuple):
    """A file's owner, group and extended attributes. Attribute values are hexadecimal."""

    user: int
    group: int
    attributes: dict[str, str]


class Blob(NamedTuple):
    mode: int
    oid: str


class IndexEntry(NamedTuple):
    mode: int
    oid: str
    stage: int = 0
    intent_to_add: bool = False
    assume_unchanged: bool = False
    skip_worktree: bool = False


# A path has no entry, one, or one for each side of a conflict.
IndexState = tuple[IndexEntry, ...]


def has_same_content(left: FileState | None, right: FileState | None) -> bool:
    """Return whether git would consider the files equal: of the permissions, only the executable bit counts."""
    if left is None or right is None:
        return left is right
    return (left.kind, left.digest, left.git_mode) == (right.kind, right.digest, right.git_mode)


def is_index_at(state: IndexState, blob: Blob | None) -> bool:
    """Return whether `state` is exactly `blob`, ignoring its assume-unchanged and skip-worktree flags."""
    return [entry[:4] for entry in state] == ([(*blob, 0, False)] if blob else [])
