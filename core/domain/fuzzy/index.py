"""The searchable index of a workspace's paths, and the ranking of the match kinds."""

import bisect
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from core.domain.fuzzy import positions
from core.domain.fuzzy.block import PATH_SEPARATOR, PathBlock, encode_single_byte

_MEAN_PATHS_PER_BLOCK = 8192


class _MatchKind(NamedTuple):
    in_name: bool
    match_block: Callable[[PathBlock, bytes, bool], int]
    find_positions: Callable[[str, str], list[int] | None]


_MATCH_KINDS_BY_RANK = (
    _MatchKind(True, PathBlock.match_whole_name, positions.find_substring),
    _MatchKind(True, PathBlock.match_name_stem, positions.find_substring),
    _MatchKind(True, PathBlock.match_name_prefix, positions.find_substring),
    _MatchKind(True, PathBlock.match_substring, positions.find_substring),
    _MatchKind(False, PathBlock.match_suffix, positions.find_substring),
    _MatchKind(True, PathBlock.match_initials, positions.find_initials),
    _MatchKind(False, PathBlock.match_substring, positions.find_substring),
    _MatchKind(True, PathBlock.match_abbreviation, positions.find_abbreviation),
    _MatchKind(False, PathBlock.match_initials, positions.find_initials),
    _MatchKind(False, PathBlock.match_abbreviation, positions.find_abbreviation),
    _MatchKind(True, PathBlock.match_subsequence, positions.find_subsequence),
    _MatchKind(False, PathBlock.match_subsequence, positions.find_subsequence),
)


class PathIndex:
    """Paths sorted by length and packed into blocks. One Python object per path would dominate its memory use."""

    def __init__(self, paths: Iterable[str], previous: PathIndex | None = None) -> None:
        """Index `paths`, reusing the unchanged blocks of the `previous` index."""
        blocks_by_text = {block.text: block for block in previous._blocks} if previous else {}
        self._blocks: list[PathBlock] = [
            blocks_by_text.get(text) or PathBlock(text) for text in _split_into_blocks(_sort_by_length(paths))
        ]

    def __contains__(self, path: str) -> bool:
        block_count = bisect.bisect(
            self._blocks, _get_sort_key(path), key=lambda block: _get_sort_key(block[0])
        )
        if not block_count:
            return False
        block = self._blocks[block_count - 1]
        return block[bisect.bisect(block, _get_sort_key(path), key=_get_sort_key) - 1] == path

    def search(self, query: str) -> Iterator[tuple[str, list[int]]]:
        """Yield each path that matches `query` with its matched positions, ordered by match kind, then by length."""
        query = positions.fold_case(query)
        if not query:
            yield from ((block[index], []) for block in self._blocks for index in range(len(block)))
        if not query or PATH_SEPARATOR in query:
            return
        encoded_query = encode_single_byte(query)
        seen: set[str] = set()
        for in_name, match_block, find_positions in _MATCH_KINDS_BY_RANK:
            for block in () if in_name and "/" in query else self._blocks:
                for path in block.iter_matching_paths(match_block(block, encoded_query, in_name)):
                    start = path.rfind("/") + 1 if in_name else 0
                    if path not in seen and (offsets := find_positions(query, path[start:])) is not None:
                        seen.add(path)
                        yield path, [start + offset for offset in offsets]


def _get_sort_key(path: str) -> tuple[int, str]:
    return len(path), path


def _sort_by_length(paths: Iterable[str]) -> Iterator[bytes]:
    """Yield `paths` as UTF-8, sorted by length and then by code point, which UTF-8 byte order preserves.

    This is a bucket sort: only the paths of one length exist as separate objects at a time.
    """
    by_length: defaultdict[int, bytearray] = defaultdict(bytearray)
    for path in paths:
        by_length[len(path)] += path.encode() + b"\0"
    for length in sorted(by_length):
        yield from sorted(bytes(by_length.pop(length)).split(b"\0")[:-1])


def _split_into_blocks(paths: Iterable[bytes]) -> Iterator[str]:
    """Yield the text of each block, using content-defined chunking so that a new path changes only its own block."""
    text = bytearray(b"\0")
    for path in paths:
        text += path + b"\0"
        if not zlib.crc32(path) % _MEAN_PATHS_PER_BLOCK:
            yield text.decode()
            del text[1:]
    if len(text) > 1:
        yield text.decode()
