"""Checks messages against the published schema."""

import functools
import json
from pathlib import Path

from jsonschema import Draft202012Validator

ROOT = Path(__file__).parents[2]
DEFINITIONS = json.loads((ROOT / "protocol/app-server.schema.json").read_text())["$defs"]


def _inline_refs(schema, parent_refs=()):
    """Return `schema` with each `$ref` inlined, since resolving one per diff line would dominate the test time."""
    if isinstance(schema, list):
        return [_inline_refs(item, parent_refs) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if isinstance(ref := schema.get("$ref"), str) and ref not in parent_refs:
        return _inline_refs(DEFINITIONS[ref.rpartition("/")[2]], (*parent_refs, ref))
    return {key: _inline_refs(value, parent_refs) for key, value in schema.items()}


@functools.cache
def get_validator(definition, member=None):
    schema = DEFINITIONS[definition]["properties"][member] if member else DEFINITIONS[definition]
    return Draft202012Validator(_inline_refs(schema) | {"$defs": DEFINITIONS})


def check_message(message, request=None):
    """Validate `message`. For a successful reply, also validate the params of its `request`."""
    get_validator("ServerMessage").validate(message)
    if "method" in message:
        get_validator("Notifications", message["method"]).validate(message["params"])
    elif "result" in message and request:
        get_validator("MethodParams", request["method"]).validate(request.get("params") or {})
        get_validator("MethodResults", request["method"]).validate(message["result"])
