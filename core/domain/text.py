"""Lossless conversion between a file's bytes and its text. A lossy conversion raises an error."""

import codecs
import sys

from protocol.errors import WorkbenchError

_BOMS_BY_CODEC = {
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
}


def resolve_codec(encoding: str, file_prefix: bytes) -> str:
    """Return the variant of `encoding` that preserves a BOM, with the byte order that `file_prefix` indicates."""
    try:
        "".encode(encoding).decode(encoding)
        codec = codecs.lookup(encoding).name
    except LookupError, ValueError:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"{encoding} is not a text encoding. Name one such as utf-8, cp1252 or shift_jis.",
        ) from None
    if boms := _BOMS_BY_CODEC.get(codec):
        is_little_endian = file_prefix.startswith(boms[0]) or (
            not file_prefix.startswith(boms[1]) and sys.byteorder == "little"
        )
        return f"{codec}-le" if is_little_endian else f"{codec}-be"
    return "utf-8" if codec == "utf-8-sig" else codec


def decode_text(path: str, data: bytes, codec: str, *, final: bool = True) -> tuple[str, int]:
    """Return the text of `data` and the number of bytes consumed. Raise BINARY_FILE if it is not text in `codec`.

    Unless `final`, an incomplete trailing character is not consumed. `path` is used only in error messages.
    """
    decoder = codecs.getincrementaldecoder(codec)()
    try:
        text = decoder.decode(data, final)
        text.encode()
    except UnicodeError as error:
        raise _make_binary_file_error(
            path, f"is not valid {codec} ({getattr(error, 'reason', error)})"
        ) from None
    if "\0" in text:
        raise _make_binary_file_error(path, "contains NUL bytes")
    return text, len(data) - len(decoder.getstate()[0])


def encode_text(path: str, text: str, codec: str) -> bytes:
    """Return `text` encoded with `codec`. Raise an error if it contains NUL or does not round-trip."""
    if "\0" in text:
        raise WorkbenchError("BINARY_FILE", f"The text for {path} contains a NUL character. Remove it.")
    try:
        data = text.encode(codec)
        if data.decode(codec) == text:
            return data
        cause = "would read back differently"
    except UnicodeEncodeError as error:
        cause = f"contains {text[error.start]!r} on line {text.count(chr(10), 0, error.start) + 1}"
    except UnicodeError:
        cause = "would read back differently"
    raise WorkbenchError(
        "INVALID_REQUEST", f"{codec} cannot encode the text for {path}, which {cause}. Nothing was written."
    )


def require_round_trip(path: str, data: bytes, codec: str) -> None:
    """Raise an error unless `data` round-trips through `codec`, so that a save changes no unedited bytes."""
    if encode_text(path, decode_text(path, data, codec)[0], codec) != data:
        raise _make_binary_file_error(path, f"does not round-trip through {codec}")


def count_lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def _make_binary_file_error(path: str, cause: str) -> WorkbenchError:
    return WorkbenchError(
        "BINARY_FILE", f"{path} {cause}. If it is text, pass its `encoding`.", details={"path": path}
    )
