"""The diff of one file: its change, its state on disk, its patch, and notes on what the hunks cannot show."""

import stat
from collections.abc import Iterator
from typing import NamedTuple

from core.domain.git.changes import Change, build_staged_change, hash_values
from core.domain.git.conversion import Conversion
from core.domain.git.patch import Patch
from core.domain.states import SYMLINK_MODE, FileState
from protocol.git import FileDiff, Scope
from protocol.paths import to_wire


class Comparison(NamedTuple):
    change: Change
    state: FileState | None
    patch: Patch
    unreadable: bool = False
    staged_only: bool = False
    looks_like_text: bool = False
    conversion: Conversion = Conversion()
    filter_skipped: bool = False
    filter_failed: bool = False
    uses_textconv: bool = False

    @property
    def displayed_change(self) -> Change:
        return build_staged_change(self.change.record) if self.staged_only else self.change

    @property
    def hides_staged_change(self) -> bool:
        """Whether the path has a staged change that the diff against the working tree does not show."""
        change, record = self.change, self.change.record
        if not change.on_disk or record.conflicted or record.staged in " ?" or change.old != record.head:
            return False
        # Git reports a file as unmodified if a sparse checkout omits it from the working tree.
        if record.working == " " and record.entry and self.state is None:
            return True
        has_same_mode = change.get_new_mode(self.state) == (change.old and change.old.mode)
        return has_same_mode and self.patch.is_empty and not self.unreadable and record.entry != record.head

    @property
    def read_only_reason(self) -> str | None:
        """The sentence that explains why a filter prevents applying the hunks, or None if they can be applied."""
        name = self.conversion.filter_name
        if self.filter_skipped:
            return (
                f"The filter {name} did not run, as the project is untrusted. The file may only look changed."
            )
        if self.filter_failed:
            return f"The filter {name} failed on this file, so its content on disk is compared unfiltered."
        if self.uses_textconv:
            return f"The filter {name} stores this file as binary data. The lines are its decoded text, and read-only."
        if self.conversion.stores_pointer and self.patch.body:
            return f"The filter {name} stores a pointer to this file. The lines are that pointer's, and read-only."
        return None

    def get_hunk_scopes(self) -> list[Scope]:
        """Return the scopes whose diff of this file has the same hunks, if those can be applied."""
        if self.read_only_reason or not self.patch.body:
            return []
        scopes = self.displayed_change.get_equivalent_scopes()
        return [scope for scope in scopes if scope == "staged"] if self.staged_only else scopes

    def build_file_diff(self) -> FileDiff:
        """Return the wire model with empty `hunks`, which the caller adds one page at a time."""
        change, patch = self.displayed_change, self.patch
        old_mode, new_mode = change.old and change.old.mode, change.get_new_mode(self.state)
        revision = self.change.compute_revision(self.state)
        return FileDiff(
            path=to_wire(change.path),
            original_path=None if change.original is None else to_wire(change.original),
            status=change.get_kind(new_mode),
            binary=patch.binary,
            additions=patch.additions,
            deletions=patch.deletions,
            # Once the project is trusted the diff differs, so this one must not authorize a change.
            revision=hash_values(revision) if self.filter_skipped else revision,
            hunks=[],
            fingerprint=change.compute_fingerprint(self.state),
            viewed="no",
            old_blob=change.old.oid if change.old else None,
            new_blob=change.new.oid if change.new else None,
            old_mode=f"{old_mode:06o}" if old_mode else None,
            new_mode=f"{new_mode:06o}" if new_mode else None,
            too_large=patch.too_large,
            continues=False,
            staged_only=self.staged_only,
            nested=change.record.nested,
            skipped_filter=self.conversion.filter_name if self.filter_skipped else None,
            hunk_scopes=self.get_hunk_scopes(),
            notes=list(self._iter_notes(old_mode, new_mode)),
        )

    @property
    def _should_differ(self) -> bool:
        record = self.change.record
        return "M" in (record.staged, record.working) and not (
            record.nested or self.unreadable or record.original
        )

    def _iter_notes(self, old_mode: int | None, new_mode: int | None) -> Iterator[str]:
        record, patch = self.change.record, self.patch
        if record.conflicted:
            yield "This file has a merge conflict. It is compared with HEAD."
        if record.nested == "repository":
            yield "This directory is a git repository of its own."
        elif record.nested:
            yield (
                "This submodule has uncommitted changes inside."
                if record.dirty_inside
                else "This is a submodule."
            )
        if self.staged_only:
            yield "This change is only in the index: the file on disk does not have it."
        if record.staged == "D" and not record.conflicted and self.state and self.state.has_content:
            yield "The file is on disk, but was removed from the index."
        if self.unreadable:
            yield "This cannot be read: it is not a regular file, or its permissions forbid it."
        if patch.binary and self.looks_like_text and not self.conversion.filter_name:
            yield "Git shows no lines, although the file looks like text. A .gitattributes file may be hiding them."
        if patch.too_large:
            yield "The change is too large to show."
        if old_mode and new_mode and stat.S_IFMT(old_mode) != stat.S_IFMT(new_mode):
            yield f"The type changed from {_describe_file_type(old_mode)} to {_describe_file_type(new_mode)}."
        elif old_mode and new_mode and old_mode != new_mode:
            yield f"The mode changed from {old_mode:o} to {new_mode:o}."
        elif SYMLINK_MODE in (old_mode, new_mode):
            yield "This is a symlink: the text is its target."
        elif patch.is_empty and old_mode == new_mode and self._should_differ:
            yield self._describe_empty_patch()
        yield from _iter_content_notes(patch.body)
        if reason := self.read_only_reason:
            yield reason
        elif self.conversion.filter_name and (patch.body or patch.binary):
            yield f"This compares what git stores after {self.conversion.label}, not the content on disk."

    def _describe_empty_patch(self) -> str:
        if self.conversion.rewrites_content and not self.filter_skipped:
            return f"Git finds no difference after {self.conversion.label}. Only content that git ignores changed."
        return "Git finds no difference in the text. Only line ends or white space that it ignores changed."


def _describe_file_type(mode: int) -> str:
    return "a file" if stat.S_ISREG(mode) else "a symlink" if stat.S_ISLNK(mode) else "a submodule"


def _iter_content_notes(body: bytes) -> Iterator[str]:
    if b"\r\n" in body:
        lines = body.split(b"\n")
        old, new = (
            [line[1:] for line in lines if line[:1] in markers] for markers in ((b"-", b" "), (b"+", b" "))
        )
        if old != new and [line.rstrip(b"\r") for line in old] == [line.rstrip(b"\r") for line in new]:
            is_longer = sum(map(len, new)) > sum(map(len, old))
            yield f"Only the line ends changed, from {'LF to CRLF' if is_longer else 'CRLF to LF'}."
    if not body.isascii():
        try:
            body.decode()
        except UnicodeDecodeError:
            yield "Some bytes are not UTF-8. They are shown as \\xNN."
