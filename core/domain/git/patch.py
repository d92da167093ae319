"""Parses git's patch output. LF is the only line terminator."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from protocol.limits import MAX_GIT_OUTPUT_BYTES

HUNK_HEADER = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?([^\n]*)\n")
# Git treats a file as binary if this many leading bytes contain a NUL.
BINARY_PROBE_BYTES = 8000
# No hunk line can match this, because each starts with a marker character.
_FILE_START = b"\ndiff --git "


class Patch(NamedTuple):
    """One file's hunks, as git wrote them."""

    body: bytes = b""
    binary: bool = False
    too_large: bool = False

    @property
    def additions(self) -> int:
        return self.body.count(b"\n+")

    @property
    def deletions(self) -> int:
        return self.body.count(b"\n-")

    @property
    def is_empty(self) -> bool:
        return self == Patch()


class PatchSplitter:
    """Splits a diff stream without renames into (path, patch) pairs.

    The caller must stop feeding it after a patch that exceeds `max_bytes`.
    """

    def __init__(self, max_bytes: int = MAX_GIT_OUTPUT_BYTES) -> None:
        self._max_bytes = max_bytes
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> Iterator[tuple[bytes, Patch]]:
        search_from = max(0, len(self._buffer) - len(_FILE_START))
        self._buffer += chunk
        while (end := self._buffer.find(_FILE_START, search_from)) >= 0:
            yield self._pop_patch(end + 1)
            search_from = 0
        if len(self._buffer) > self._max_bytes + len(_FILE_START):
            yield self._pop_patch(len(self._buffer))

    def finish(self) -> Iterator[tuple[bytes, Patch]]:
        if self._buffer:
            yield self._pop_patch(len(self._buffer))

    def _pop_patch(self, size: int) -> tuple[bytes, Patch]:
        buffer = self._buffer
        path = _parse_header_path(bytes(buffer[: buffer.find(b"\n")]))
        if size > self._max_bytes:
            patch = Patch(too_large=True)
        elif (start := buffer.find(b"\n@@ ", 0, size)) >= 0:
            patch = Patch(bytes(buffer[start + 1 : size]))
        else:
            patch = Patch(binary=buffer.find(b"\nBinary files ", 0, size) >= 0)
        del buffer[:size]
        return path, patch


def is_binary_content(content: bytes) -> bool:
    """Return whether git would treat `content` as binary, attributes aside."""
    return b"\0" in content[:BINARY_PROBE_BYTES]


def _parse_header_path(header: bytes) -> bytes:
    """Return NAME from `diff --git a/NAME b/NAME`. The halves have equal length, whatever NAME contains."""
    names = header[len(_FILE_START) - 1 :]
    name = names[: len(names) // 2]
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return name[len(b"a/") :]


class Hunk(NamedTuple):
    """A hunk whose lines occupy the bytes from `start` to `end` of the patch body.

    `old_first` and `new_first` are the first line number on each side; for an empty range, the next line's
    number.
    """

    old_first: int
    new_first: int
    heading: bytes
    start: int
    end: int


def parse_hunk(body: bytes, offset: int) -> Hunk:
    """Parse the hunk whose header starts at byte `offset` of `body`."""
    header = HUNK_HEADER.match(body, offset)
    if header is None:
        raise ValueError(f"No hunk header starts at offset {offset}")
    old, old_count, new, new_count, heading = header.groups()
    next_header_offset = body.find(b"\n@@ ", header.end() - 1)
    return Hunk(
        int(old) + (old_count == b"0"),
        int(new) + (new_count == b"0"),
        heading,
        header.end(),
        next_header_offset + 1 if next_header_offset >= 0 else len(body),
    )


def iter_hunks(body: bytes) -> Iterator[Hunk]:
    offset = 0
    while offset < len(body):
        hunk = parse_hunk(body, offset)
        yield hunk
        offset = hunk.end
