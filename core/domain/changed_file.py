"""Both versions of one text file, and the lines that differ."""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from core.domain.git.patch import iter_hunks
from protocol.review import Side


class Edit(NamedTuple):
    """A run of `old` lines that a run of `new` lines replaces. Line numbers start at 1; either may be empty."""

    old: range
    new: range


@dataclass
class ChangedFile:
    """`old` is empty for an added file, and `new` for a deleted one. `old_path` differs from `path` in a rename."""

    path: str
    old_path: str
    old: bytes
    new: bytes
    edits: Sequence[Edit]
    is_added: bool = False
    is_deleted: bool = False
    # Lets detectors share work on this file, such as a syntax tree.
    memo: dict[object, object] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def old_lines(self) -> list[bytes]:
        """The lines without their line feeds. Line `n` has index `n - 1`."""
        return _split_lines(self.old)

    @cached_property
    def new_lines(self) -> list[bytes]:
        return _split_lines(self.new)

    @cached_property
    def added_text(self) -> bytes:
        """The added lines, joined, for a quick search before any parsing."""
        return b"\n".join(text for _, text in self.iter_added_lines())

    @cached_property
    def removed_text(self) -> bytes:
        return b"\n".join(text for _, text in self.iter_removed_lines())

    def get_lines(self, side: Side) -> list[bytes]:
        return self.new_lines if side == "new" else self.old_lines

    def iter_added_lines(self) -> Iterator[tuple[int, bytes]]:
        """Yield the number and text of each added line."""
        return ((number, self.new_lines[number - 1]) for edit in self.edits for number in edit.new)

    def iter_removed_lines(self) -> Iterator[tuple[int, bytes]]:
        return ((number, self.old_lines[number - 1]) for edit in self.edits for number in edit.old)

    def has_edit(self, side: Side, first_line: int, last_line: int) -> bool:
        """Return whether an edit lies in the inclusive line range of `side`, or between two of its lines."""
        side_index = int(side == "new")
        index = bisect.bisect_right(self.edits, first_line, key=lambda edit: edit[side_index].stop)
        return index < len(self.edits) and self.edits[index][side_index].start <= last_line


def apply_patch(old: bytes, patch_body: bytes) -> tuple[bytes, list[Edit]]:
    """Return the content that git's hunks in `patch_body` make of `old`, and their edits."""
    old_lines = _split_lines(old)
    new_lines: list[bytes] = []
    edits: list[Edit] = []
    old_index = 0
    lacks_final_newline = bool(old) and not old.endswith(b"\n")
    for hunk in iter_hunks(patch_body):
        new_lines += old_lines[old_index : hunk.old_first - 1]
        old_index = hunk.old_first - 1
        edit_start: tuple[int, int] | None = None
        previous_marker = b""
        # The last element is empty, and ends the last edit.
        for line in patch_body[hunk.start : hunk.end].split(b"\n"):
            marker = line[:1]
            if marker == b"\\":
                lacks_final_newline = previous_marker != b"-"
                continue
            if marker in (b"+", b"-"):
                edit_start = edit_start or (old_index + 1, len(new_lines) + 1)
            elif edit_start:
                edits.append(
                    Edit(range(edit_start[0], old_index + 1), range(edit_start[1], len(new_lines) + 1))
                )
                edit_start = None
            if marker in (b"+", b" "):
                new_lines.append(line[1:])
            old_index += marker in (b"-", b" ")
            previous_marker = marker
    new_lines += old_lines[old_index:]
    return b"\n".join(new_lines) + (b"\n" if new_lines and not lacks_final_newline else b""), edits


def _split_lines(content: bytes) -> list[bytes]:
    return content.removesuffix(b"\n").split(b"\n") if content else []
