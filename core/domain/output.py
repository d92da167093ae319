"""Decodes, splits and bounds a process's output for a client."""

import codecs
from collections.abc import Iterator

from core.domain.paging import truncate_to_json_bytes


class OutputTailBuffer:
    """An incremental UTF-8 decoder that retains the last `max_bytes` of its output."""

    def __init__(self, max_bytes: int) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._max_bytes = max_bytes
        self._tail = bytearray()
        self._total_bytes = 0

    def append_chunk(self, chunk: bytes, *, final: bool = False) -> bytes:
        """Append `chunk`, and return the characters that it completes as valid UTF-8."""
        utf8_data = self._decoder.decode(chunk, final).encode()
        self._total_bytes += len(utf8_data)
        self._tail += utf8_data
        self._discard_oldest(max(len(self._tail) - self._max_bytes, 0))
        return utf8_data

    def get_tail(self, max_bytes: int) -> tuple[str, bool]:
        """Return a suffix of the output whose JSON encoding fits `max_bytes`, and whether it is truncated."""
        text = truncate_to_json_bytes(self._tail.decode(errors="ignore")[::-1], max_bytes)[::-1]
        return text, len(text.encode()) < self._total_bytes

    def _discard_oldest(self, byte_count: int) -> None:
        del self._tail[:byte_count]


def split_text(utf8_data: bytes, max_bytes: int) -> Iterator[str]:
    """Yield `utf8_data` as strings of at most `max_bytes` bytes, split at character boundaries."""
    start = 0
    while start < len(utf8_data):
        text, consumed_bytes = codecs.utf_8_decode(utf8_data[start : start + max_bytes])
        start += consumed_bytes
        yield text
