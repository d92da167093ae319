"""Bit-parallel matching of a query against thousands of paths at once (a transposed Shift-And).

A Python loop over the paths is too slow to run on every keystroke. Instead, the paths are concatenated with NUL
separators, and a set of text positions is a bitmask: one large integer in which bit i represents character i.

The match state is the mask of the positions at which the query prefix can end. Each query character advances it
in every path: shift left by one, extend over the gaps that the match kind allows, then AND with the mask of that
character. Gaps are extended by the carry propagation of an integer addition, which stops at a separator or word
boundary. Character masks are computed from eight bit planes of the text, instead of being stored.

For n text characters, m query characters and a word size of w bits, a match takes O(m * n / w) time, and the
masks take O(n) bits. A query that extends the previous one costs only its additional characters.
"""

import array
import bisect
import re
import string
from collections.abc import Callable, Iterable, Iterator

from core.domain.fuzzy.positions import WORD_CHARACTERS, fold_case

PATH_SEPARATOR = "\0"
# Longer queries are rarely abbreviations, and this match kind is the most expensive.
_MAX_ABBREVIATION_LENGTH = 16
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_NONZERO = re.compile(rb"[^\0]")


class PathBlock:
    """A group of paths with the bitmasks to search them.

    Each `match_*` method takes a `query` from `encode_single_byte` and returns the mask of the positions at which
    a match ends. `in_name` restricts the match to base names. Non-ASCII characters can cause false positives.
    """

    def __init__(self, text: str) -> None:
        """Build the masks for `text`, which has a `PATH_SEPARATOR` before and after each path."""
        self.text = text
        self._separator_offsets = array.array("I", map(re.Match.start, re.finditer(PATH_SEPARATOR, text)))
        encoded = encode_single_byte(fold_case(text))
        reversed_text = encoded[::-1]
        self._bit_planes = [
            _build_mask(reversed_text, (byte for byte in range(256) if byte >> bit & 1)) for bit in range(8)
        ]
        self._path_mask = _build_mask(reversed_text, range(1, 256))
        names_only = re.sub(rb"\0[^\0]*/", lambda match: bytes(len(match[0])), encoded)
        self._name_mask = _build_mask(names_only[::-1], range(1, 256))
        uppercase_mask = _build_mask(text.encode("ascii", "replace")[::-1], string.ascii_uppercase.encode())
        alphanumeric_mask = _build_mask(reversed_text, "".join(WORD_CHARACTERS).encode())
        continuation_mask = alphanumeric_mask & alphanumeric_mask << 1
        camel_case_mask = uppercase_mask & ~(uppercase_mask << 1)
        self._word_start_mask = self._path_mask & ~continuation_mask | camel_case_mask
        self._cached_byte_mask = 0, 0
        self._cached_matches: dict[tuple[str, bool], tuple[bytes, int]] = {}

    def __len__(self) -> int:
        return len(self._separator_offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.text[self._separator_offsets[index] + 1 : self._separator_offsets[index + 1]]

    def iter_matching_paths(self, mask: int) -> Iterator[str]:
        """Yield each path that contains a position of `mask`, once and in order."""
        data, end = mask.to_bytes(mask.bit_length() // 8 + 1, "little"), 0
        for match in _NONZERO.finditer(data):
            for bit in range(8):
                if match[0][0] >> bit & 1 and (offset := match.start() * 8 + bit) >= end:
                    index = bisect.bisect(self._separator_offsets, offset) - 1
                    end = self._separator_offsets[index + 1]
                    yield self[index]

    def match_substring(self, query: bytes, in_name: bool) -> int:
        """Match `query` as a contiguous substring."""
        match_ends = self._match_query(
            "substring", False, query, self._path_mask, lambda next_mask: next_mask
        )
        return match_ends & self._name_mask if in_name else match_ends

    def match_name_prefix(self, query: bytes, in_name: bool) -> int:
        """Match `query` as a prefix of the base name."""
        match_ends = self.match_substring(query, True)
        return match_ends and match_ends ^ match_ends & self._name_mask << len(query)

    def match_name_stem(self, query: bytes, in_name: bool) -> int:
        """Match `query` as a prefix of the base name that is followed by a dot."""
        match_ends = self.match_name_prefix(query, True)
        return match_ends and match_ends & self._get_byte_mask(ord(".")) >> 1

    def match_whole_name(self, query: bytes, in_name: bool) -> int:
        """Match `query` as the entire base name."""
        return self._filter_path_ends(self.match_name_prefix(query, True))

    def match_suffix(self, query: bytes, in_name: bool) -> int:
        """Match `query` as a suffix of the path."""
        return self._filter_path_ends(self.match_substring(query, in_name))

    def match_initials(self, query: bytes, in_name: bool) -> int:
        """Match `query` so that each character starts a word or directly follows the previous character."""
        return self._match_from_word_start("initials", query, in_name, self._extend_to_word_starts)

    def match_abbreviation(self, query: bytes, in_name: bool) -> int:
        """Match `query` so that each character starts a word or is in the same word as the previous character."""

        def extend_mask(next_mask: int) -> int:
            same_word_mask = _extend_through_runs(next_mask, self._path_mask ^ self._word_start_mask)
            return self._extend_to_word_starts(next_mask) | same_word_mask

        return self._match_from_word_start("abbreviation", query, in_name, extend_mask)

    def match_subsequence(self, query: bytes, in_name: bool) -> int:
        """Match `query` as a subsequence with arbitrary gaps."""
        start_mask = self._name_mask if in_name else self._path_mask
        return self._match_query(
            "subsequence",
            in_name,
            query,
            start_mask,
            lambda next_mask: next_mask | _extend_through_runs(next_mask, self._path_mask),
        )

    def _match_from_word_start(
        self, kind: str, query: bytes, in_name: bool, extend_mask: Callable[[int], int]
    ) -> int:
        if len(query) > _MAX_ABBREVIATION_LENGTH:
            return 0
        start_mask = self._word_start_mask & self._name_mask if in_name else self._word_start_mask
        return self._match_query(kind, in_name, query, start_mask, extend_mask)

    def _extend_to_word_starts(self, next_mask: int) -> int:
        return next_mask | _extend_through_runs(next_mask, self._path_mask) & self._word_start_mask

    def _filter_path_ends(self, match_ends: int) -> int:
        return match_ends and match_ends ^ match_ends & self._path_mask >> 1

    def _match_query(
        self, kind: str, in_name: bool, query: bytes, start_mask: int, extend_mask: Callable[[int], int]
    ) -> int:
        """Return the mask of the end positions of the matches that begin in `start_mask`.

        `extend_mask` maps the positions directly after the previous character to those allowed for the next one.
        `kind` and `in_name` are the cache key.
        """
        # While the user types, a query usually extends the previous one, so resume from the cached state.
        matched_prefix, match_ends = self._cached_matches.get((kind, in_name), (b"", 0))
        if not matched_prefix or not query.startswith(matched_prefix):
            matched_prefix, match_ends = query[:1], start_mask & self._get_byte_mask(query[0])
        for byte in query[len(matched_prefix) :]:
            if not match_ends:
                break
            match_ends = extend_mask(match_ends << 1) & self._get_byte_mask(byte)
        self._cached_matches[kind, in_name] = query, match_ends
        return match_ends

    def _get_byte_mask(self, byte: int) -> int:
        """Return the mask of the positions that contain `byte`, computed from the bit planes."""
        cached_byte, mask = self._cached_byte_mask
        if cached_byte != byte:
            mask, excluded_mask = self._path_mask, 0
            for bit, plane in enumerate(self._bit_planes):
                if byte >> bit & 1:
                    mask &= plane
                else:
                    excluded_mask |= plane
            mask ^= mask & excluded_mask
            self._cached_byte_mask = byte, mask
        return mask


def encode_single_byte(text: str) -> bytes:
    """Encode `text` with one byte per character. Non-ASCII characters are hashed into the range 0x80-0xFF."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda match: chr(ord(match[0]) & 0x7F | 0x80), text)
    return text.encode("latin-1")


def _build_mask(reversed_text: bytes, byte_values: Iterable[int]) -> int:
    """Return the mask of the positions that contain one of `byte_values`.

    The text is passed reversed, so that position 0 becomes the least significant bit.
    """
    table = bytearray(b"0" * 256)
    for byte in byte_values:
        table[byte] = ord("1")
    return int(reversed_text.translate(table), 2)


def _extend_through_runs(mask: int, run_mask: int) -> int:
    """Extend each bit of `mask` to one position past the end of its run of ones in `run_mask`.

    The carry of the addition does this. It can clear bits of `mask` itself, so callers OR the result with `mask`.
    """
    return ((mask & run_mask) + run_mask) ^ run_mask
