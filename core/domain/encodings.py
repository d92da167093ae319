"""Determines a file's encoding where its bytes do, and selects the lines that tell other encodings apart."""

import itertools
import re

from core.domain.text import decode_text
from protocol.errors import WorkbenchError
from protocol.navigation import PreviewLine

# UTF-32 LE comes first, because its BOM starts with that of UTF-16 LE.
_BOM_CODECS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_MAX_PREVIEW_LINES = 6
_PREVIEW_CONTEXT_CHARS = 40
_MAX_PREVIEW_CHARS = 160
_NON_ASCII_TO_LINE_END = re.compile(r"[^\0-\x7f\ufeff].*")
_NON_EMPTY_LINE = re.compile(r"[^\s\ufeff].*")


def try_decode_text(data: bytes, codec: str, *, final: bool) -> str | None:
    """Return the text of `data`, or None if it is not text in `codec`."""
    try:
        return decode_text("", data, codec, final=final)[0]
    except WorkbenchError:
        return None


def find_unicode_codec(data: bytes, *, final: bool) -> str | None:
    """Return the codec that the BOM of `data` declares, or else UTF-8, provided that it decodes `data`."""
    codec = next((codec for codec in _BOM_CODECS if data.startswith("\ufeff".encode(codec))), "utf-8")
    return None if try_decode_text(data, codec, final=final) is None else codec


def select_preview_lines(text: str) -> list[PreviewLine]:
    """Return the first lines of `text` with a non-ASCII character, or its first non-empty lines if it has none."""
    pattern = _NON_ASCII_TO_LINE_END if _NON_ASCII_TO_LINE_END.search(text) else _NON_EMPTY_LINE
    lines = []
    for match in itertools.islice(pattern.finditer(text), _MAX_PREVIEW_LINES):
        start = max(text.rfind("\n", 0, match.start()) + 1, match.start() - _PREVIEW_CONTEXT_CHARS)
        excerpt = text[start : min(match.end(), start + _MAX_PREVIEW_CHARS)].strip("\ufeff\r\t ")
        lines.append(PreviewLine(line=text.count("\n", 0, start) + 1, text=excerpt))
    return lines
