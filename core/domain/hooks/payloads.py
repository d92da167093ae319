"""Tolerant access to a hook's payload, whose field names vary by agent and whose types nothing guarantees."""

import contextlib
import json

from protocol.base import JsonObject


def get_text(value: object, *names: str) -> str | None:
    """Return the first of the fields `names` of `value` that is a non-empty string."""
    fields = value if isinstance(value, dict) else {}
    return next((text for name in names if isinstance(text := fields.get(name), str) and text), None)


def get_value(payload: JsonObject, *names: str) -> object:
    """Return the first of the fields `names` that is not null."""
    return next((payload[name] for name in names if payload.get(name) is not None), None)


def decode_object(value: object) -> object:
    """Return the object that `value` encodes if it is the JSON text of one, and otherwise `value`."""
    if isinstance(value, str) and value.startswith("{"):
        with contextlib.suppress(ValueError, RecursionError):
            # Encoding replaces lone surrogates, which cannot be stored.
            return json.loads(json.dumps(json.loads(value), ensure_ascii=False).encode(errors="replace"))
    return value
