"""Newline-delimited message framing, without I/O."""

import codecs

from protocol.limits import MAX_MESSAGE_BYTES


class LineReader:
    """An incremental line splitter. It runs in linear time, and never buffers a line over the size limit."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._is_discarding = False

    def feed(self, data: bytes) -> list[bytes | None]:
        """Return the non-blank lines that `data` completes, without terminators; None for each oversized
        line.
        """
        *line_tails, remainder = data.split(b"\n")
        lines = [self._finish_line(line_tail) for line_tail in line_tails]
        self._append_bytes(remainder)
        return [line for line in lines if line is None or line.removeprefix(codecs.BOM_UTF8).strip()]

    def _finish_line(self, line_tail: bytes) -> bytes | None:
        self._append_bytes(line_tail)
        line = bytes(self._buffer).removesuffix(b"\r")
        is_too_long = self._is_discarding or len(line) > MAX_MESSAGE_BYTES
        self._buffer.clear()
        self._is_discarding = False
        return None if is_too_long else line

    def _append_bytes(self, data: bytes) -> None:
        # One byte over the limit is allowed, because it may be the CR of a CRLF.
        if self._is_discarding or len(self._buffer) + len(data) > MAX_MESSAGE_BYTES + 1:
            self._is_discarding = True
            self._buffer.clear()
        else:
            self._buffer += data
