"""Lossless conversion between file names (bytes) and wire paths (text).

A byte that is not part of valid UTF-8 is encoded as the private-use character U+EF00 + byte. If a name contains
U+EF80..U+EFFF itself, each byte of that character is escaped too, so the encoding is injective.
"""

import re

_FIRST_SURROGATE = 0xDC00
_FIRST_ESCAPE = 0xEF00
_NEEDS_ESCAPE = re.compile("[\udc80-\udcff\uef80-\uefff]")
_UNESCAPE = {_FIRST_ESCAPE + byte: _FIRST_SURROGATE + byte for byte in range(0x80, 0x100)}


def to_wire(name: bytes) -> str:
    text = name.decode("utf-8", "surrogateescape")
    return text if text.isascii() else _NEEDS_ESCAPE.sub(_escape_character, text)


def from_wire(text: str) -> bytes:
    return (text if text.isascii() else text.translate(_UNESCAPE)).encode("utf-8", "surrogateescape")


def _escape_character(match: re.Match[str]) -> str:
    return "".join(chr(_FIRST_ESCAPE + byte) for byte in match[0].encode("utf-8", "surrogateescape"))
