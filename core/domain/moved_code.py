"""Finds blocks that a change removed in one place and added in another, with the edits inside them.

The algorithm is seed and extend. A line that is rare among both the removed and the added lines is a seed. A block
grows from it in both directions, over equal lines and over edits of bounded size. Each line joins at most one block
and has a bounded number of candidates, so the time is linear in the number of changed lines.
"""

import bisect
import functools
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from core.domain.changed_segments import FileSegments, Segment

_WORD_PATTERN = re.compile(rb"[\w\x80-\xff]+")
_TOKEN_PATTERN = re.compile(rb"[\w\x80-\xff]+|\S")
_MAX_SEED_OCCURRENCES = 8
_MAX_EDIT_LINES = 6
_MAX_COMPARED_LINE_BYTES = 500
_MIN_BLOCK_LINES = 3
_MIN_BLOCK_WORD_BYTES = 30
_MIN_RESUME_WORD_BYTES = 12
# The sizes (old, new) of the edits that a block may span, the smallest first.
_EDIT_SIZES = sorted(product(range(_MAX_EDIT_LINES + 1), repeat=2), key=lambda size: (max(size), sum(size)))[
    1:
]


class Line(NamedTuple):
    """A line that is not blank. `position` counts the unchanged lines above it, so both sides share it."""

    number: int
    position: int
    is_changed: bool
    text: bytes
    stripped: bytes

    @property
    def indent(self) -> int:
        return len(self.text[: len(self.text) - len(self.text.lstrip())].expandtabs(4))


class MoveEdit(NamedTuple):
    """Lines of a moved block that `new` replaces. They follow line `new_line_before` of the new side."""

    old: list[Line]
    new: list[Line]
    new_line_before: int


class Move(NamedTuple):
    """A moved block. `equal_line_count` counts its lines that are not blank and not in `edits`."""

    old_path: str
    old_lines: range
    new_path: str
    new_lines: range
    edits: list[MoveEdit]
    equal_line_count: int


class _Side:
    """The lines of a segment. `claimed` has a 1 at the index of each line that belongs to a block."""

    def __init__(self, segment: Segment, claimed: bytearray) -> None:
        self.segment = segment
        self.claimed = claimed

    @functools.cached_property
    def lines(self) -> list[Line]:
        lines, segment = [], self.segment
        position = segment.unchanged_lines_before
        for offset, text in enumerate(segment.text.split(b"\n")):
            is_changed = bool(segment.changed_flags[offset])
            if stripped := text.strip():
                lines.append(Line(segment.first_line + offset, position, is_changed, text, stripped))
            position += not is_changed
        return lines

    def find_index(self, number: int) -> int:
        return bisect.bisect_left(self.lines, number, key=lambda line: line.number)

    def list_free_lines(self, start: int, step: int, count: int) -> list[Line]:
        """Return up to `count` lines from index `start` in direction `step`, stopping at a claimed one."""
        lines = []
        for index in range(start, start + step * count, step):
            if not 0 <= index < len(self.lines) or self.claimed[index]:
                break
            lines.append(self.lines[index])
        return lines


# The segment and line number of each occurrence of a line.
type _Locations = tuple[tuple[_Side, int], ...]


class _Block(NamedTuple):
    """A candidate move. `pairs` holds the indexes of corresponding lines, which are equal or similar."""

    old: _Side
    new: _Side
    pairs: list[tuple[int, int]]

    def list_equal_pairs(self) -> list[tuple[Line, Line]]:
        pairs = ((self.old.lines[old], self.new.lines[new]) for old, new in self.pairs)
        return [(old, new) for old, new in pairs if old.stripped == new.stripped]

    @property
    def is_in_place(self) -> bool:
        """Whether both ends are at one position of one file, as when code is only re-indented."""
        (old_first, new_first), (old_last, new_last) = self.pairs[0], self.pairs[-1]
        return (
            self.old.segment.path == self.new.segment.path
            and self.old.lines[old_first].position <= self.new.lines[new_last].position + 1
            and self.new.lines[new_first].position <= self.old.lines[old_last].position + 1
        )

    @property
    def is_substantial(self) -> bool:
        """Whether enough lines are equal that the match is no coincidence."""
        moved = [new.stripped for old, new in self.list_equal_pairs() if old.is_changed and new.is_changed]
        line_count = max(last - first + 1 for first, last in zip(self.pairs[0], self.pairs[-1], strict=True))
        return (
            len(self.pairs) >= _MIN_BLOCK_LINES
            and 2 * len(moved) >= line_count
            and sum(map(_count_word_bytes, moved)) >= _MIN_BLOCK_WORD_BYTES
        )


def find_moves(files: Sequence[FileSegments]) -> list[Move]:
    """Return the moved blocks of a change, ordered by their new location."""
    new_segments = [
        (segment, bytearray(len(segment.changed_flags))) for file in files for segment in file.new
    ]
    added_counts = Counter(key for segment, _ in new_segments for _, key in segment.iter_seed_hashes())
    seeds = _index_seeds((segment for file in files for segment in file.old), added_counts)
    moves: list[Move] = []
    # Unique lines go first, so that a common line cannot pair two blocks that have better matches.
    for min_count, max_count in ((1, 1), (2, _MAX_SEED_OCCURRENCES)):
        for segment, claimed in new_segments:
            candidates = (
                (number, seeds[key])
                for number, key in segment.iter_seed_hashes()
                if key in seeds and min_count <= max(added_counts[key], len(seeds[key])) <= max_count
            )
            moves += _match_segment(_Side(segment, claimed), candidates)
    return sorted(moves, key=lambda move: (move.new_path, move.new_lines.start))


def _index_seeds(old_segments: Iterable[Segment], keys: Container[int]) -> dict[int, _Locations]:
    """Return the locations of the removed lines whose hash is in `keys`, up to one past the limit for each."""
    seeds: dict[int, _Locations] = {}
    for segment in old_segments:
        side = _Side(segment, bytearray(len(segment.changed_flags)))
        for number, key in segment.iter_seed_hashes():
            if key in keys and len(locations := seeds.get(key, ())) <= _MAX_SEED_OCCURRENCES:
                seeds[key] = (*locations, (side, number))
    return seeds


def _match_segment(new: _Side, candidates: Iterable[tuple[int, _Locations]]) -> Iterator[Move]:
    """Yield the moves that grow from `candidates`: line numbers of `new`, each with the equal removed lines."""
    # A line of a rejected block is not tried again as a seed, which keeps the time linear.
    rejected: set[int] = set()
    for number, locations in candidates:
        new_index = new.find_index(number)
        if new.claimed[new_index] or new_index in rejected:
            continue
        blocks = [
            _extend_block(old, old_index, new, new_index)
            for old, old_number in locations
            if not old.claimed[old_index := old.find_index(old_number)]
        ]
        accepted = [block for block in blocks if block.is_in_place or block.is_substantial]
        if not accepted:
            rejected.update(index for block in blocks for _, index in block.pairs)
            continue
        block = max(accepted, key=lambda block: (len(block.list_equal_pairs()), block.is_in_place))
        for side, first, last in zip((block.old, new), block.pairs[0], block.pairs[-1], strict=True):
            side.claimed[first : last + 1] = b"\1" * (last + 1 - first)
        if not block.is_in_place:
            yield _build_move(block)


def _extend_block(old: _Side, old_index: int, new: _Side, new_index: int) -> _Block:
    above, below = (_extend_match(old, old_index, new, new_index, step) for step in (-1, 1))
    return _Block(old, new, [*reversed(above), (old_index, new_index), *below])


def _extend_match(old: _Side, old_index: int, new: _Side, new_index: int, step: int) -> list[tuple[int, int]]:
    """Return the pairs of line indexes that continue a match in direction `step`."""
    pairs = []
    while size := _find_next_pair(old, old_index, new, new_index, step):
        old_index, new_index = old_index + step * (size[0] + 1), new_index + step * (size[1] + 1)
        pairs.append((old_index, new_index))
    while pairs and not (old.lines[pairs[-1][0]].is_changed and new.lines[pairs[-1][1]].is_changed):
        pairs.pop()
    return pairs


def _find_next_pair(
    old: _Side, old_index: int, new: _Side, new_index: int, step: int
) -> tuple[int, int] | None:
    """Return how many old and new lines lie before the next corresponding pair, or None at the block's end."""
    old_next, new_next = (
        old.list_free_lines(old_index + step, step, 1),
        new.list_free_lines(new_index + step, step, 1),
    )
    if not old_next or not new_next:
        return None
    if old_next[0].stripped == new_next[0].stripped:
        return 0, 0
    old_lines = old.list_free_lines(old_index + step, step, _MAX_EDIT_LINES + 3)
    new_lines = new.list_free_lines(new_index + step, step, _MAX_EDIT_LINES + 3)
    if not {line.stripped for line in old_lines}.isdisjoint(line.stripped for line in new_lines):
        for old_size, new_size in _EDIT_SIZES:
            if _has_unchanged_code(old_lines[:old_size] + new_lines[:new_size]):
                continue
            word_bytes = 0
            for old_line, new_line in zip(old_lines[old_size:], new_lines[new_size:], strict=False):
                if old_line.stripped != new_line.stripped or not (
                    old_line.is_changed and new_line.is_changed
                ):
                    break
                word_bytes += _count_word_bytes(old_line.stripped)
            # A larger edit needs more evidence that the block continues after it.
            if word_bytes >= _MIN_RESUME_WORD_BYTES * max(old_size, new_size) ** 0.5:
                return old_size, new_size
    is_adjacent = abs(old_next[0].number - old.lines[old_index].number) == 1
    is_changed = old_next[0].is_changed and new_next[0].is_changed
    similarity = _compute_similarity(old_next[0].stripped, new_next[0].stripped)
    return (0, 0) if is_changed and similarity >= (0.5 if is_adjacent else 0.7) else None


def _has_unchanged_code(lines: list[Line]) -> bool:
    """Return whether more of `lines` is unchanged than a diff aligns by chance, such as a closing brace."""
    word_bytes = sum(_count_word_bytes(line.stripped) for line in lines if not line.is_changed)
    return word_bytes >= _MIN_RESUME_WORD_BYTES


def _count_word_bytes(text: bytes) -> int:
    return sum(map(len, _WORD_PATTERN.findall(text, 0, _MAX_COMPARED_LINE_BYTES)))


def _compute_similarity(old: bytes, new: bytes) -> float:
    """Return the Sørensen-Dice coefficient of the tokens of two lines, from 0 to 1."""
    old_tokens, new_tokens = (
        set(_TOKEN_PATTERN.findall(text, 0, _MAX_COMPARED_LINE_BYTES)) for text in (old, new)
    )
    return 2 * len(old_tokens & new_tokens) / (len(old_tokens) + len(new_tokens) or 1)


def _build_move(block: _Block) -> Move:
    old, new = block.old.lines, block.new.lines
    (old_first, new_first), (old_last, new_last) = block.pairs[0], block.pairs[-1]
    equal = [
        (block.old.find_index(old_line.number), block.new.find_index(new_line.number))
        for old_line, new_line in _drop_reindented_pairs(block.list_equal_pairs())
    ]
    bounds = [(old_first - 1, new_first - 1), *equal, (old_last + 1, new_last + 1)]
    edits = [
        MoveEdit(
            old[old_start + 1 : old_stop],
            new[new_start + 1 : new_stop],
            new[new_start].number if new_start >= new_first else new[new_first].number - 1,
        )
        for (old_start, new_start), (old_stop, new_stop) in pairwise(bounds)
        if old_stop > old_start + 1 or new_stop > new_start + 1
    ]
    return Move(
        block.old.segment.path,
        range(old[old_first].number, old[old_last].number + 1),
        block.new.segment.path,
        range(new[new_first].number, new[new_last].number + 1),
        edits,
        len(equal),
    )


def _drop_reindented_pairs(pairs: list[tuple[Line, Line]]) -> list[tuple[Line, Line]]:
    """Return `pairs` without the lines whose nesting changed relative to the block, which is an edit in Python."""
    indents = [(old.indent, new.indent) for old, new in pairs]
    if all(low[0] < high[0] and low[1] < high[1] for low, high in pairwise(sorted(set(indents)))):
        return pairs
    usual_shift = Counter(new - old for old, new in indents).most_common(1)[0][0]
    return [pair for pair, (old, new) in zip(pairs, indents, strict=True) if new - old == usual_shift]
