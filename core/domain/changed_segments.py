"""Reduces a changed file to its removed and added lines, in the compact form that `moved_code.py` searches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.domain.changed_file import ChangedFile

# Git often matches a blank line or a brace inside moved code, so a block may span this many unchanged lines.
_CONTEXT_LINES = 3
_MIN_SEED_BYTES = 8


class Segment(NamedTuple):
    """Consecutive lines of one side of a file. `changed_flags` has a 1 for each removed or added line."""

    path: str
    first_line: int
    unchanged_lines_before: int
    text: bytes
    changed_flags: bytes

    def iter_seed_hashes(self) -> Iterator[tuple[int, int]]:
        """Yield the number and hash of each changed line that is long enough to be a seed."""
        for offset, text in enumerate(map(bytes.strip, self.text.split(b"\n"))):
            if self.changed_flags[offset] and len(text) >= _MIN_SEED_BYTES:
                yield self.first_line + offset, hash(text)


class FileSegments(NamedTuple):
    old: list[Segment]
    new: list[Segment]


def extract_segments(file: ChangedFile) -> FileSegments:
    """Return the removed and added lines of `file`, with the unchanged lines near them."""
    old, new = [edit.old for edit in file.edits], [edit.new for edit in file.edits]
    return FileSegments(
        list(_iter_segments(file.path, file.old_lines, old)),
        list(_iter_segments(file.path, file.new_lines, new)),
    )


def _iter_segments(path: str, lines: Sequence[bytes], ranges: Sequence[range]) -> Iterator[Segment]:
    groups: list[list[range]] = []
    for changed in filter(None, ranges):
        if not groups or changed.start - groups[-1][-1].stop > 2 * _CONTEXT_LINES:
            groups.append([])
        groups[-1].append(changed)
    changed_count = 0
    for group in groups:
        start, stop = max(group[0].start - _CONTEXT_LINES, 1), group[-1].stop + _CONTEXT_LINES
        texts = lines[start - 1 : stop - 1]
        flags = bytearray(len(texts))
        for changed in group:
            flags[changed.start - start : changed.stop - start] = b"\1" * len(changed)
        yield Segment(path, start, start - 1 - changed_count, b"\n".join(texts), bytes(flags))
        changed_count += sum(map(len, group))
