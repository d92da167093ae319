"""Parses git's lists of changed paths: `git status --porcelain=v2 --branch -z`, and raw diffs."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from core.domain.paths import is_safe_path, is_within_any, iter_parents
from core.domain.states import Blob
from protocol.git import ChangeKind
from protocol.paths import to_wire

_RETAINED_RECORD_COUNT = 10_000
_MAX_UNREADABLE_PATHS = 20
_PERMISSION_DENIED = re.compile(
    rb"^(?:warning: could not open directory '(.+)/'|(?!warning: |error: )(.+)): Permission denied$",
    re.MULTILINE,
)
_KINDS: dict[str, ChangeKind] = {
    "R": "renamed",
    "C": "copied",
    "D": "deleted",
    "A": "added",
    "T": "type_changed",
}


@dataclass
class Branch:
    name: str | None = None
    commit: str | None = None
    upstream: str | None = None
    ahead: int = 0
    behind: int = 0


class StatusRecord(NamedTuple):
    """The status of one path. `staged` and `working` are the porcelain v1 codes, and `entry` is the index's blob.

    For a conflict, `head` is our side. If `head_is_base`, it is a base commit's blob that differs from HEAD's.
    """

    path: bytes
    staged: str
    working: str
    original: bytes | None = None
    head: Blob | None = None
    entry: Blob | None = None
    disk_mode: int = 0
    conflicted: bool = False
    nested: Literal["submodule", "repository"] | None = None
    dirty_inside: bool = False
    head_is_base: bool = False

    @classmethod
    def from_untracked(cls, name: bytes) -> StatusRecord:
        """Return the record of an untracked path as git prints it: a nested repository ends in a slash."""
        return cls(name.rstrip(b"/"), "?", "?", nested="repository" if name.endswith(b"/") else None)

    @property
    def untracked(self) -> bool:
        return self.staged == "?"

    @property
    def kind(self) -> ChangeKind:
        if self.conflicted:
            return "conflicted"
        if self.untracked:
            return "untracked"
        return next(
            (kind for letter, kind in _KINDS.items() if letter in (self.staged, self.working)), "modified"
        )


class MixedRecordError(Exception):
    """Git reported a `DR` record, which cannot be represented as one path's status.

    Git paired a missing file with a path that was removed from the index and then marked intent-to-add. The
    record combines the HEAD side of one file with the index side of the other, and the missing file has no
    record.
    """


class StatusParser:
    """An incremental parser of NUL-separated status fields.

    `prefix`, the workspace's path relative to the checkout, is stripped from every path.
    """

    def __init__(self, prefix: bytes = b"") -> None:
        self.branch = Branch()
        self._prefix_length = len(prefix)
        self._pending_rename: StatusRecord | None = None

    def feed(self, field: bytes) -> StatusRecord | None:
        """Consume one field, and return the record that it completes, if any."""
        if renamed := self._pending_rename:
            self._pending_rename = None
            return renamed._replace(original=field[self._prefix_length :])
        match field[:1]:
            case b"?":
                return StatusRecord.from_untracked(field[2 + self._prefix_length :])
            case b"1":
                return self._parse_tracked(field.split(b" ", 8))
            case b"2" if field.startswith(b"2 DR "):
                raise MixedRecordError
            case b"2":
                self._pending_rename = self._parse_tracked(field.split(b" ", 9))
            case b"u":
                _, status_code, submodule_state, _, ours_mode, _, disk_mode, _, ours, _, path = field.split(
                    b" ", 10
                )
                fields = [b"u", status_code, submodule_state, ours_mode, b"0", disk_mode, ours, b"", path]
                return self._parse_tracked(fields)._replace(conflicted=True)
            case b"#":
                self._parse_header(*to_wire(field[2:]).split(" ", 1))
        return None

    def _parse_tracked(self, fields: list[bytes]) -> StatusRecord:
        _, status_code, submodule_state, head_mode, index_mode, disk_mode, head, index = fields[:8]
        staged, working = list(status_code.decode().replace(".", " "))
        return StatusRecord(
            fields[-1][self._prefix_length :],
            staged,
            working,
            None,
            parse_blob(head_mode, head),
            parse_blob(index_mode, index),
            int(disk_mode, 8),
            False,
            "submodule" if submodule_state[:1] == b"S" else None,
            submodule_state[2:] != b"..",
        )

    def _parse_header(self, name: str, value: str = "") -> None:
        match name:
            case "branch.oid" if value != "(initial)":
                self.branch.commit = value
            case "branch.head" if value != "(detached)":
                self.branch.name = value
            case "branch.upstream":
                self.branch.upstream = value
            case "branch.ab":
                self.branch.ahead, self.branch.behind = (abs(int(count)) for count in value.split())


class RawDiffParser:
    """An incremental parser of `--raw -z` diffs. The old side is stored in `head` and the new side in `entry`."""

    def __init__(self, prefix: bytes = b"") -> None:
        self._prefix_length = len(prefix)
        self._fields: list[bytes] = []

    def feed(self, field: bytes) -> StatusRecord | None:
        self._fields.append(field)
        old_mode, new_mode, old, new, status_code = self._fields[0][1:].split()
        letter = status_code[:1].decode()
        if len(self._fields) < (3 if letter in "RC" else 2):
            return None
        *origin, path = (name[self._prefix_length :] for name in self._fields[1:])
        self._fields.clear()
        record = StatusRecord(
            path,
            letter,
            " ",
            origin[0] if origin else None,
            parse_blob(old_mode, old),
            parse_blob(new_mode, new),
        )
        return record._replace(nested="submodule") if b"160000" in (old_mode, new_mode) else record


class BoundedRecordCollector:
    """Collects, in bounded memory, the records that sort first by path from an unordered stream.

    Only records within `paths` and at or after `start` are retained.
    """

    def __init__(self, paths: Collection[bytes], start: bytes) -> None:
        self.requested_paths = frozenset(paths or [b""])
        self.records: list[StatusRecord] = []
        self._start = start
        self._end: bytes | None = None

    def add_records(self, records: Iterable[StatusRecord]) -> None:
        self.records += (
            record
            if record.original is None or is_safe_path(record.original)
            else record._replace(staged="A", original=None, head=None)
            for record in records
            if is_safe_path(record.path)
            and record.path >= self._start
            and (self._end is None or record.path < self._end)
            and (is_within_any(record.path, self.requested_paths) or record.original in self.requested_paths)
        )
        if len(self.records) > 2 * _RETAINED_RECORD_COUNT:
            self._end = end = self.finish()[0][_RETAINED_RECORD_COUNT].path
            self.records = [record for record in self.records if record.path < end]

    def finish(self) -> tuple[list[StatusRecord], bytes | None]:
        """Return the records sorted by path, and the first path that was dropped, if any."""
        self.records.sort(key=lambda record: (record.path, record.untracked))
        return self.records, self._end


def merge_working_status(
    previous: Collection[StatusRecord], working: Collection[StatusRecord], paths: Collection[bytes]
) -> list[StatusRecord] | None:
    """Return the sorted records of `previous`, with the work tree side of those within `paths` from `working`.

    Return None if there is an intent-to-add entry, which git may pair with a deleted file anywhere.
    """
    if any(record.working in "AR" and not record.conflicted for record in (*previous, *working)):
        return None
    records, staged_by_path = [], {}
    for record in previous:
        if not is_within_any(record.path, paths):
            records.append(record)
        elif record.staged not in " ?":
            staged_by_path[record.path] = record._replace(
                working=" ", disk_mode=record.entry.mode if record.entry else 0
            )
    for record in working:
        if not record.untracked and (staged := staged_by_path.pop(record.path, None)):
            record = staged._replace(working=record.working, disk_mode=record.disk_mode)
        records.append(record)
    return sorted([*records, *staged_by_path.values()], key=lambda record: (record.path, record.untracked))


def parse_unreadable_paths(stderr: bytes, prefix: bytes) -> list[bytes]:
    """Return the paths that git skipped for lack of permission, which it reports only on `stderr`.

    The paths are relative to `prefix`. Descendants of a listed directory are omitted.
    """
    reported_paths = (directory or file for directory, file in _PERMISSION_DENIED.findall(stderr))
    paths = {path[len(prefix) :] for path in reported_paths if path.startswith(prefix) and is_safe_path(path)}
    return sorted(path for path in paths if paths.isdisjoint(iter_parents(path)))[:_MAX_UNREADABLE_PATHS]


def parse_blob(mode: bytes, oid: bytes) -> Blob | None:
    """Return the blob for `mode` and `oid`, or None for mode 0, which git reports for an absent side."""
    parsed_mode = int(mode, 8)
    return Blob(parsed_mode, oid.decode()) if parsed_mode else None
