"""Checkpoint entries, and the changes of a Turn between its start and end checkpoints."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, cast, get_args

from core.domain.paths import is_within_any, iter_parents
from core.domain.states import EXECUTABLE_MODE, FILE_MODE, SYMLINK_MODE, Blob
from protocol.turn import NotCapturedReason, UncapturedStatus

EntryKind = Literal["file", "symlink", "directory"] | NotCapturedReason
_REASONS = frozenset(get_args(NotCapturedReason))


class CheckpointEntry(NamedTuple):
    """The state of an existing path in a checkpoint. A missing path is represented by None.

    `identity` is "<inode>:<mtime_ns>", which a move preserves and an edit changes. `oid` is the SHA-256 git blob
    id of the exact bytes.
    """

    kind: EntryKind
    permissions: int = 0
    size: int = 0
    identity: str = ""
    oid: str = ""

    @property
    def is_captured(self) -> bool:
        return self.kind not in _REASONS

    @property
    def inode(self) -> str:
        return self.identity.partition(":")[0]

    @property
    def mtime_ns(self) -> int:
        return int(self.identity.partition(":")[2])

    @property
    def blob(self) -> Blob | None:
        if self.kind == "file":
            return Blob(EXECUTABLE_MODE if self.permissions & 0o100 else FILE_MODE, self.oid)
        return Blob(SYMLINK_MODE, self.oid) if self.kind == "symlink" else None

    def encode(self) -> str:
        return f"{self.kind} {self.permissions:o} {self.size} {self.identity} {self.oid}"


# The ignored files that a checkpoint holds, by path. They are stored apart from all others, so that no diff has them.
IgnoredFiles = dict[bytes, CheckpointEntry]


def decode_entry(text: str) -> CheckpointEntry:
    kind, permissions, size, identity, oid = text.split(" ")
    return CheckpointEntry(cast(EntryKind, kind), int(permissions, 8), int(size), identity, oid)


def is_same_entry(left: CheckpointEntry | None, right: CheckpointEntry | None) -> bool:
    """Return whether two entries have equal kind, permissions and content. Directories compare by kind only."""
    if left is None or right is None or not left.is_captured:
        return left == right
    if left.kind == "directory":
        return right.kind == "directory"
    return (left.kind, left.permissions, left.oid) == (right.kind, right.permissions, right.oid)


class Step(NamedTuple):
    """The entries of `path` at the start and end of a Turn. For a moved file, `before` is the entry of `origin`."""

    path: bytes
    before: CheckpointEntry | None
    after: CheckpointEntry | None
    origin: bytes | None = None

    @property
    def old(self) -> Blob | None:
        return self.before and self.before.blob

    @property
    def new(self) -> Blob | None:
        return self.after and self.after.blob

    @property
    def is_end_captured(self) -> bool:
        return self.after is None or self.after.is_captured

    @property
    def paths(self) -> list[bytes]:
        return [self.path, self.origin] if self.origin else [self.path]

    def is_within(self, paths: Collection[bytes]) -> bool:
        """Return whether the old or new path is one of `paths`, or below one."""
        return any(is_within_any(path, paths) for path in self.paths)


class UncapturedChange(NamedTuple):
    reason: NotCapturedReason
    status: UncapturedStatus


class TurnChanges(NamedTuple):
    """A Turn's changes. `steps` is sorted by path; the start checkpoint captured each path or its absence."""

    steps: list[Step]
    not_captured: dict[bytes, UncapturedChange]

    @property
    def files(self) -> list[Step]:
        return [step for step in self.steps if step.old or step.new]


def classify_changes(
    steps: Iterable[Step],
    end_entries: Mapping[bytes, CheckpointEntry | None],
    git_directories: Collection[bytes],
) -> TurnChanges:
    """Partition `steps` into revertible changes and uncaptured changes, which are only reported.

    A file that the start captured is always revertible; `end_entries` gives its end state if the end did not
    capture it. No other path is revertible if it is in an uncaptured directory or one of `git_directories`, or
    was moved from an uncaptured path. The files of a nested repository that was cloned or moved in are excluded
    with its `.git`.
    """
    steps = (step._replace(after=end_entries.get(step.path, step.after)) for step in steps)
    changed_steps = sorted(step for step in steps if not is_same_entry(step.before, step.after))
    reasons_by_identity = {
        step.before.identity: step.before.kind
        for step in changed_steps
        if step.before and not step.before.is_captured
    }
    added_repositories = {
        step.path[:-5] for step in changed_steps if step.after and step.path.endswith(b"/.git")
    }
    revertible, uncaptured = (
        [],
        {path: UncapturedChange("repository", "modified") for path in git_directories},
    )
    for step in changed_steps:
        if git_directories and is_within_any(step.path, git_directories):
            continue
        if step.old:
            revertible.append(step)
            continue
        if uncaptured and any(parent in uncaptured for parent in iter_parents(step.path)):
            continue
        if added_repositories and (
            step.path in added_repositories
            or (not step.before and is_within_any(step.path, added_repositories))
        ):
            continue
        reasons = [side.kind for side in (step.before, step.after) if side and not side.is_captured]
        if reason := reasons[0] if reasons else step.after and reasons_by_identity.get(step.after.identity):
            uncaptured[step.path] = UncapturedChange(cast(NotCapturedReason, reason), _get_status(step))
        else:
            revertible.append(step)
    for path in sorted(added_repositories):
        if not is_within_any(path, uncaptured):
            uncaptured[path] = UncapturedChange("repository", "added")
    return TurnChanges(revertible, uncaptured)


def find_hidden_entries(steps: Sequence[Step]) -> dict[bytes, CheckpointEntry]:
    """Return an uncaptured end entry for each file that is missing only because its directory is now uncaptured."""
    reasons = {step.path: step.after.kind for step in steps if step.after and not step.after.is_captured}
    return {
        step.path: CheckpointEntry(reasons[parent])
        for step in (steps if reasons else ())
        if step.old and not step.after
        for parent in iter_parents(step.path)
        if parent in reasons
    }


def _get_status(step: Step) -> UncapturedStatus:
    if step.before is None or step.after is None:
        return "added" if step.after else "deleted"
    return "unchanged" if step.before.identity == step.after.identity else "modified"


def list_move_candidates(steps: Sequence[Step]) -> tuple[list[Step], list[Step]]:
    """Return the deleted files and the added files, excluding empty ones, whose content identifies nothing."""
    return (
        [step for step in steps if step.after is None and step.before and step.before.size],
        [step for step in steps if step.before is None and step.after and step.after.size],
    )


def find_exact_moves(steps: Sequence[Step]) -> dict[bytes, bytes]:
    """Return a map from new path to old path for the files that moved with unchanged content.

    Among files of equal content, pair by inode first, then by base name. Empty files are paired by inode only.
    """
    deleted = [(step.path, step.before) for step in steps if step.before and step.old and not step.after]
    added = [(step.path, step.after) for step in steps if step.after and step.new and not step.before]
    key_functions: tuple[Callable[[bytes, CheckpointEntry], Hashable], ...] = (
        lambda path, entry: entry.identity,
        lambda path, entry: os.path.basename(path) if entry.size else path,
        lambda path, entry: None if entry.size else path,
    )
    moves: dict[bytes, bytes] = {}
    for get_key in key_functions:
        paired_origins = set(moves.values())
        origins = defaultdict(list)
        for path, entry in reversed(deleted):
            if path not in paired_origins:
                origins[entry.blob, get_key(path, entry)].append(path)
        for path, entry in added:
            if path not in moves and (candidates := origins[entry.blob, get_key(path, entry)]):
                moves[path] = candidates.pop()
    return moves


def merge_move_steps(steps: Sequence[Step], moves: Mapping[bytes, bytes]) -> list[Step]:
    """Return `steps` with the deletion and addition of each move (new path to old path) merged into one step."""
    origins = set(moves.values())
    entries_by_origin = {step.path: step.before for step in steps if step.path in origins}
    return [
        step._replace(before=entries_by_origin[origin], origin=origin)
        if (origin := moves.get(step.path))
        else step
        for step in steps
        if step.path not in origins
    ]
