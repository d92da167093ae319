"""The two sides that a diff compares for each path and scope, and the revision that identifies them."""

import hashlib
import stat
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from core.domain.git.status import StatusRecord
from core.domain.states import GITLINK_MODE, Blob, FileState
from protocol.git import ChangeKind, Scope


class Change(NamedTuple):
    """The two sides of one changed path. The new side is the working tree file if `on_disk`, and otherwise `new`."""

    record: StatusRecord
    original: bytes | None
    old: Blob | None
    new: Blob | None
    on_disk: bool

    @property
    def path(self) -> bytes:
        return self.record.path

    def get_new_mode(self, state: FileState | None) -> int | None:
        """Return the git mode of the new side, or None if it is absent. `state` is the path's state on disk."""
        if not self.on_disk:
            return self.new and self.new.mode
        if state is None or state.kind == "directory":
            return GITLINK_MODE if state and self.record.nested else None
        # The mode that git reports accounts for `core.fileMode` and `core.symlinks`.
        return state.git_mode if self.record.disk_mode in (0, GITLINK_MODE) else self.record.disk_mode

    def get_kind(self, new_mode: int | None) -> ChangeKind:
        if self.record.conflicted:
            return "conflicted"
        if new_mode is None:
            return "deleted"
        if self.original is not None:
            return "renamed"
        if self.old is None:
            return "untracked" if self.record.untracked else "added"
        return "modified" if stat.S_IFMT(self.old.mode) == stat.S_IFMT(new_mode) else "type_changed"

    def get_equivalent_scopes(self) -> list[Scope]:
        """Return the scopes that compare the same two contents as this change."""
        record = self.record
        if record.conflicted or record.nested:
            return []
        index_matches_disk = record.working == " "
        starts_at_head = _get_oid(self.old) == _get_oid(record.head) and not record.head_is_base
        scopes: dict[Scope, bool] = {
            "all": starts_at_head and (self.on_disk or index_matches_disk),
            "staged": starts_at_head and (not self.on_disk or index_matches_disk),
            "working": self.on_disk and _get_oid(self.old) == _get_oid(record.entry),
        }
        return [scope for scope, is_equivalent in scopes.items() if is_equivalent]

    def compute_revision(self, state: FileState | None) -> str:
        """Return the digest that authorizes a write. Two scopes share it only if they show the same diff."""
        return hash_values(
            self.compute_fingerprint(state), self.original, self.record.entry, self.record.conflicted
        )

    def compute_fingerprint(self, state: FileState | None) -> str:
        """Return a digest of the path and both sides, which identifies the diff for `review/mark`."""
        disk_state = state if self.get_new_mode(state) else None
        new = (
            (disk_state and (disk_state.kind, disk_state.git_mode, disk_state.digest))
            if self.on_disk
            else self.new
        )
        return hash_values(self.path, self.old and tuple(self.old), new and tuple(new))


def _get_oid(blob: Blob | None) -> str | None:
    return blob.oid if blob else None


class ChangeListing(NamedTuple):
    """Changes sorted by path. If the list is incomplete, `resume` is the path at which to continue."""

    changes: list[Change]
    resume: bytes | None = None
    unreadable: Sequence[bytes] = ()


def hash_values(*values: object) -> str:
    """Return the SHA-256 of the `ascii()` representation of `values`."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def list_scope_changes(scope: Scope, records: Iterable[StatusRecord]) -> list[Change]:
    """Return the changes in `scope` for `records`, which must be sorted by path.

    After `git rm --cached`, a path has two records: deleted, then untracked.
    """
    changes = []
    for _, group in groupby(records, lambda record: record.path):
        first, *rest = group
        if scope == "all":
            changes.append(_build_head_to_disk_change(first, rest[0] if rest else None))
        elif scope == "staged" and first.staged not in " ?":
            changes.append(build_staged_change(first))
        elif scope == "working" and (last := rest[0] if rest else first).working != " ":
            old = last.head if last.conflicted else last.entry
            changes.append(Change(last, last.original if last.working == "R" else None, old, None, True))
    return changes


def build_staged_change(record: StatusRecord) -> Change:
    """Return the change from HEAD to the index for `record`."""
    original = record.original if record.staged == "R" else None
    return Change(record, original, record.head, record.head if record.conflicted else record.entry, False)


def _build_head_to_disk_change(record: StatusRecord, untracked: StatusRecord | None) -> Change:
    if untracked:
        record = record._replace(working="?", nested=untracked.nested or record.nested)
    return Change(record, record.original, record.head, None, True)


def _replace_head(record: StatusRecord, base: Blob | None) -> StatusRecord:
    return record._replace(head=base, head_is_base=_get_oid(base) != _get_oid(record.head))


def rebase_status_records(
    status: Iterable[StatusRecord], staged: Iterable[StatusRecord]
) -> list[StatusRecord]:
    """Return the `status` records with a base commit substituted for HEAD.

    `status` must be read without rename detection. `staged` is the diff from the base commit to the index.
    """
    from_base = {record.path: record for record in staged}
    records = []
    for record in status:
        if record.untracked:
            records.append(record)
        elif (committed := from_base.pop(record.path, None)) and not record.conflicted:
            records.append(
                _replace_head(record, committed.head)._replace(
                    staged=committed.staged, original=committed.original
                )
            )
        elif record.conflicted:
            records.append(record)
        elif record.working != " ":
            records.append(_replace_head(record, record.entry)._replace(staged=" "))
    records += (
        record._replace(disk_mode=record.entry.mode if record.entry else 0, head_is_base=True)
        for record in from_base.values()
    )
    return sorted(records, key=lambda record: (record.path, record.untracked))
