"""Reads a hook's JSON payload, and truncates it to fit one message."""

import itertools
import json
import os

from app_server.daemon.client import encode_json
from protocol.limits import KIB, MAX_PAGE_BYTES, MIB

MAX_INPUT_BYTES = 64 * MIB
_MAX_DEPTH = 32
_MIN_STRING_CHARS = 256
_CHARS_PER_MEMBER = 16


def read_payload(descriptor: int) -> object:
    """Return the JSON value in `descriptor`, truncated to `MAX_PAGE_BYTES`.

    Raise ValueError if it is malformed or exceeds `MAX_INPUT_BYTES`. The input is always read to its end, so that
    the agent's write does not fail.
    """
    data = bytearray()
    while chunk := os.read(descriptor, 256 * KIB):
        if len(data) <= MAX_INPUT_BYTES:
            data += chunk
    if len(data) > MAX_INPUT_BYTES:
        raise ValueError(f"The payload exceeds the limit of {MAX_INPUT_BYTES:,} bytes")
    payload = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    max_chars = MAX_PAGE_BYTES
    while max_chars >= _MIN_STRING_CHARS:
        payload = _truncate_value(payload, max_chars, _MAX_DEPTH)
        if len(encode_json(payload)) <= MAX_PAGE_BYTES:
            return payload
        max_chars //= 4
    return _truncate_value(payload, max_chars, 2)


def _truncate_value(value: object, max_chars: int, max_depth: int) -> object:
    """Return `value` with strings cut to `max_chars`, collections cut in proportion, and `max_depth` levels."""
    if isinstance(value, str):
        return value if len(value) <= max_chars else value[: max_chars - 1] + "…"
    if isinstance(value, float):
        # Python accepts NaN and infinities, which the server rejects.
        return value if abs(value) < float("inf") else None
    if not isinstance(value, list | dict):
        return value
    if not max_depth:
        return None
    max_members = max(max_chars // _CHARS_PER_MEMBER, 64)
    if isinstance(value, list):
        return [_truncate_value(member, max_chars, max_depth - 1) for member in value[:max_members]]
    return {
        key[:max_chars]: _truncate_value(member, max_chars, max_depth - 1)
        for key, member in itertools.islice(value.items(), max_members)
    }
