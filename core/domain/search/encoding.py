"""Converts files to UTF-8 for the gate, and reports the documents that cannot be decoded."""

import json
from collections.abc import Mapping

from core.domain.search.faults import ProviderFault
from core.domain.search.gate import is_document

_MAX_LISTED_FILES = 3


def convert_to_utf8(texts: Mapping[str, bytes]) -> tuple[dict[str, bytes], ProviderFault | None]:
    """Return `texts` in UTF-8, and a fault that lists the undecodable documents, which are left unchanged."""
    converted, causes = dict(texts), []
    for path, data in texts.items():
        # The standard library's reader of byte order marks. Nothing in it is particular to JSON.
        codec = json.detect_encoding(data)
        if codec == "utf-8" and not is_document(path):
            continue
        try:
            converted[path] = data.decode(codec).encode()
            cause = "holds NUL bytes" if b"\0" in converted[path] else ""
        except UnicodeDecodeError:
            cause = f"is not valid {codec.removesuffix('-sig').upper()}"
        if cause and is_document(path):
            causes.append(f"{path} {cause}")
    if not causes:
        return converted, None
    causes.sort(key=lambda cause: (not cause.lower().startswith("readme"), cause))
    more = f", and {len(causes) - _MAX_LISTED_FILES:,} more" if len(causes) > _MAX_LISTED_FILES else ""
    message = f"Some text could not be read: {', '.join(causes[:_MAX_LISTED_FILES])}{more}. It needs saving as UTF-8."
    return converted, ProviderFault("unreadable_text", message)
