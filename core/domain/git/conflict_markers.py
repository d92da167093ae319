"""Parses and resolves the conflict markers that git writes into a file, in any `merge.conflictStyle`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from protocol.conflict import ResolvedSide

# The attribute `conflict-marker-size` lengthens the markers. Those of one conflict have the same length.
# An editor may put a byte order mark before the first one.
_LINE_START = rb"(?:^|(?<=\A\xef\xbb\xbf))"
_START_PATTERN = re.compile(_LINE_START + rb"<{7,} ", re.MULTILINE)
_MARKER_PATTERN = re.compile(
    _LINE_START + rb"(?:(<{7,}|\|{7,}|>{7,})(?: .*)?|(={7,}) *)\r?(?:\n|\Z)", re.MULTILINE
)


class Versions(NamedTuple):
    """The content of each side's whole file."""

    ours: bytes
    theirs: bytes


class MarkedConflict(NamedTuple):
    """The byte range [start, end) of one conflict with its markers, and the text of each side."""

    start: int
    end: int
    ours: bytes
    theirs: bytes


def count_start_markers(content: bytes) -> int:
    return len(_START_PATTERN.findall(content))


def parse_conflicts(content: bytes, versions: Versions) -> list[MarkedConflict]:
    """Return the conflicts in `content`. Markers that one of `versions` contains as its own text are skipped."""
    conflicts: list[MarkedConflict] = []
    markers: list[re.Match[bytes]] = []
    has_own_markers = any(map(count_start_markers, versions))
    for marker in _MARKER_PATTERN.finditer(content):
        symbols = marker[1] or marker[2]
        if markers and len(symbols) != len(markers[0][1]):
            continue
        if symbols.startswith(b"<"):
            markers = [marker]
        elif markers and symbols.startswith(b">"):
            block = content[markers[0].start() : marker.end()]
            is_own_text = has_own_markers and any(block in version for version in versions)
            if not is_own_text and (conflict := _split_sides(content, [*markers, marker], versions)):
                conflicts.append(conflict)
            markers = []
        elif markers:
            markers.append(marker)
    return conflicts


def _split_sides(content: bytes, markers: list[re.Match[bytes]], versions: Versions) -> MarkedConflict | None:
    """Return the conflict between the first and last of `markers`, or None if its separator is ambiguous."""
    first, *inner, last = markers
    base_start = next((marker.start() for marker in inner if marker[1]), len(content))
    candidates = [
        MarkedConflict(
            first.start(),
            last.end(),
            content[first.end() : min(base_start, separator.start())],
            content[separator.end() : last.start()],
        )
        for separator in inner
        if separator[2] and (base_start == len(content) or separator.start() > base_start)
    ]
    if len(candidates) > 1:
        # A heading's underline looks like the separator. Only the real one leaves text that each side contains.
        candidates = [
            candidate
            for candidate in candidates
            if candidate.ours.rstrip() in versions.ours and candidate.theirs.rstrip() in versions.theirs
        ]
    return candidates[0] if len(candidates) == 1 else None


def resolve_conflicts(
    content: bytes, conflicts: Iterable[MarkedConflict], side: ResolvedSide, versions: Versions
) -> bytes:
    """Return `content` with each of `conflicts` replaced by the text of `side`."""
    parts, offset = [], 0
    for conflict in conflicts:
        text = (conflict.ours if side != "theirs" else b"") + (conflict.theirs if side != "ours" else b"")
        last_version = versions.ours if side == "ours" else versions.theirs
        if conflict.end == len(content) and not last_version.endswith(b"\n"):
            # Git added this line ending, to start the marker on a line of its own.
            text = text.removesuffix(b"\n").removesuffix(b"\r")
        parts += [content[offset : conflict.start], text]
        offset = conflict.end
    return b"".join([*parts, content[offset:]])
