"""Pagination: opaque cursors, and pages bounded by their JSON size."""

import base64
import json
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from protocol.errors import WorkbenchError
from protocol.limits import MAX_PAGE_BYTES


def measure_json_bytes(value: object) -> int:
    """Return the size of `value` as JSON, in bytes."""
    return len(to_json(value))


def take_page[T](values: Iterable[T], limit: int, max_bytes: int = MAX_PAGE_BYTES) -> tuple[list[T], bool]:
    """Return the longest prefix of `values` within `limit` items and `max_bytes`, and whether more remain.

    Sizes are measured as JSON. The first value is included even if it exceeds `max_bytes`.
    """
    if isinstance(values, list) and measure_json_bytes(first_values := values[:limit]) <= max_bytes:
        return first_values, len(values) > limit
    page: list[T] = []
    for value in values:
        max_bytes -= measure_json_bytes(value) + 1
        if len(page) == limit or (max_bytes < 0 and page):
            return page, True
        page.append(value)
    return page, False


def truncate_to_json_bytes(text: str, max_bytes: int) -> str:
    """Return a prefix of `text`, not necessarily the longest, whose JSON encoding fits `max_bytes`."""
    text = text[:max_bytes]
    while text and (size := measure_json_bytes(text)) > max_bytes:
        text = text[: len(text) * max_bytes // size]
    return text


def encode_cursor(*parts: bytes | str | int) -> str:
    json_parts = [part.decode("latin-1") if isinstance(part, bytes) else part for part in parts]
    return base64.urlsafe_b64encode(to_json(json_parts)).decode()


def decode_cursor(cursor: str, *part_types: type) -> list[Any]:
    """Return the parts of `cursor`, converted to `part_types`. Raise INVALID_REQUEST if it is malformed."""
    try:
        parts = json.loads(base64.urlsafe_b64decode(cursor))
        return [
            part.encode("latin-1") if part_type is bytes else part_type(part)
            for part_type, part in zip(part_types, parts, strict=True)
        ]
    except ValueError, TypeError, AttributeError, OverflowError, RecursionError:
        raise WorkbenchError(
            "INVALID_REQUEST",
            "`cursor` is not valid for this method. Pass the `nextCursor` of its last response.",
        ) from None


def make_paging_error(subject: str) -> WorkbenchError:
    """Return the RESPONSE_TOO_LARGE error for an unpaginated request. `subject` starts the message."""
    return WorkbenchError(
        "RESPONSE_TOO_LARGE",
        f"{subject} exceeds the size limit of one response. Pass `limit`, then follow `nextCursor`.",
    )
