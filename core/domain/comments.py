"""Relocates lines after edits, by the one rule that comments and clients share, and formats comments as Markdown."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, count
from typing import NamedTuple

from core.domain.markdown import format_code_block, format_code_span
from protocol.review import ANCHOR_CONTEXT_LINES, MAX_ANCHOR_LINE_CHARS, Comment


class Anchor(NamedTuple):
    """The context lines of a commented line, nearest first, and whether its text was unique in the file."""

    above: list[str]
    below: list[str]
    unique: bool


class Candidate(NamedTuple):
    """A 1-based line that has the anchored text, and its context lines, nearest first."""

    line_number: int
    above: list[str]
    below: list[str]


def split_comparable_lines(content: bytes) -> list[str]:
    """Split `content` into lines, decoded as in a diff and truncated to `MAX_ANCHOR_LINE_CHARS` for comparison."""
    text = content.decode("utf-8", "backslashreplace")
    return (
        [truncate_line(line.removesuffix("\r")) for line in text.removesuffix("\n").split("\n")]
        if text
        else []
    )


def truncate_line(line: str) -> str:
    return line[:MAX_ANCHOR_LINE_CHARS]


def create_anchor(lines: Sequence[str], line_number: int) -> Anchor:
    """Return the anchor of the 1-based `line_number`."""
    return Anchor(*_get_context_lines(lines, line_number - 1), lines.count(lines[line_number - 1]) == 1)


class LineLocator:
    """Finds anchored lines in one version of a file. It indexes the lines, so a lookup does not scan them."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._stripped_lines = [line.strip() for line in lines]
        self._indexes_by_text: defaultdict[str, list[int]] = defaultdict(list)
        for index, line in enumerate(self._stripped_lines):
            self._indexes_by_text[line].append(index)
        self._groups: dict[tuple[str, tuple[int, ...]], dict[tuple[str, ...], list[int]]] = {}

    def relocate_line(self, text: str, anchor: Anchor, previous_line_number: int) -> int | None:
        """Return the 1-based number of the anchored line `text`, or None if it cannot be identified."""
        indexes = self._indexes_by_text.get(text.strip(), [])
        if len(indexes) > 1:
            indexes = self._select_indexes(text.strip(), anchor, previous_line_number - 1)
            anchor = anchor._replace(unique=False)
        candidates = [Candidate(index + 1, *_get_context_lines(self._lines, index)) for index in indexes]
        return choose_candidate(candidates, text, anchor, previous_line_number)

    def _select_indexes(self, text: str, anchor: Anchor, previous_index: int) -> list[int]:
        """Of the lines `text` that match the most context, return those nearest `previous_index`, in order."""
        lines_by_offset = (*zip(count(-1, -1), anchor.above), *zip(count(1), anchor.below))
        context = {offset: line.strip() for offset, line in lines_by_offset if line.strip()}
        selected: set[int] = set()
        for size in range(len(context), len(context) // 2 - 1, -1):
            for offsets in combinations(context, size):
                indexes = self._group_indexes(text, offsets).get(tuple(map(context.__getitem__, offsets)), [])
                position = bisect.bisect(indexes, previous_index)
                selected.update(indexes[max(position - 1, 0) : position + 1])
            if selected:
                break
        return sorted(selected)

    def _group_indexes(self, text: str, offsets: tuple[int, ...]) -> dict[tuple[str, ...], list[int]]:
        """Group the indexes of the lines `text` by the lines at `offsets` from each."""
        if (text, offsets) not in self._groups:
            lines = self._stripped_lines
            groups = self._groups[text, offsets] = {}
            for index in self._indexes_by_text[text]:
                if all(0 <= index + offset < len(lines) for offset in offsets):
                    groups.setdefault(tuple(lines[index + offset] for offset in offsets), []).append(index)
        return self._groups[text, offsets]


def is_same_text(first: str, second: str) -> bool:
    return first.strip() == second.strip()


def choose_candidate(
    candidates: Sequence[Candidate], text: str, anchor: Anchor, previous_line_number: int
) -> int | None:
    """Return the line number of the candidate that is the anchored line `text`, or None if none is certain enough.

    The candidate with the most matching context lines wins, then the one nearest `previous_line_number`. A line
    that is not unique, such as `}`, needs at least half of its non-blank context to match.
    """

    def count_matching_context(candidate: Candidate) -> int:
        pairs = (
            *zip(candidate.above, anchor.above, strict=False),
            *zip(candidate.below, anchor.below, strict=False),
        )
        return sum(current.strip() == recorded.strip() != "" for current, recorded in pairs)

    if not candidates:
        return None
    best = max(
        candidates,
        key=lambda candidate: (
            count_matching_context(candidate),
            -abs(candidate.line_number - previous_line_number),
        ),
    )
    context_count = sum(bool(line.strip()) for line in (*anchor.above, *anchor.below))
    is_unique = anchor.unique and len(candidates) == 1 and text.strip()
    is_confident = is_unique or 2 * count_matching_context(best) >= context_count
    return best.line_number if is_confident else None


def format_comment_markdown(comment: Comment) -> str:
    """Format `comment` as Markdown. The path and quoted line are untrusted text, so they are formatted as code."""
    labels = [
        *(["deleted line"] if comment.side == "old" else []),
        *(["outdated"] if comment.outdated else []),
    ]
    location = format_code_span(f"{comment.path}:{comment.line}")
    heading = f"### {location}" + (f" ({', '.join(labels)})" if labels else "")
    return f"{heading}\n\n{format_code_block(comment.line_text)}\n\n{comment.body.strip()}\n"


def _get_context_lines(lines: Sequence[str], index: int) -> tuple[list[str], list[str]]:
    above = lines[max(0, index - ANCHOR_CONTEXT_LINES) : index]
    below = lines[index + 1 : index + 1 + ANCHOR_CONTEXT_LINES]
    return list(reversed(above)), list(below)
