"""Converts the SDK's tool calls and content blocks, with agents' extensions, to domain values."""

import json
from typing import Any

from acp import schema

from core.domain.agent_activity import FileEdit, ToolCall

# `_meta` keys whose `data` is appended to a tool's output. codex-acp and claude-agent-acp send these.
_OUTPUT_DELTA_KEYS = ("terminal_output", "terminal_output_delta", "mcp_output_delta")


def parse_tool_call(update: schema.ToolCallStart | schema.ToolCallUpdate) -> ToolCall:
    """Convert one report of a tool call. Fields that `update` omits are None."""
    content, metadata = update.content or [], update.field_meta
    texts = [
        extract_text(part.content) for part in content if isinstance(part, schema.ContentToolCallContent)
    ]
    edits = [
        FileEdit(part.path, part.old_text, part.new_text)
        for part in content
        if isinstance(part, schema.FileEditToolCallContent)
    ]
    streamed_output = "".join(_get_nested(metadata, str, key, "data") or "" for key in _OUTPUT_DELTA_KEYS)
    exit_codes = (
        _get_nested(metadata, int, "terminal_exit", "exit_code"),
        _get_nested(update.raw_output, int, "exit_code"),
        _get_nested(update.raw_output, int, "metadata", "exit"),
    )
    exit_code = next((code for code in exit_codes if code is not None), None)
    status = update.status
    if exit_code or _get_nested(metadata, str, "terminal_exit", "signal"):
        # OpenCode reports "completed" whatever the exit code.
        status = "failed"
    elif status is None and exit_code == 0:
        status = "completed"
    return ToolCall(
        update.tool_call_id,
        title=update.title,
        kind=update.kind,
        status=status,
        text="\n".join(texts) if texts else None,
        edits=edits or None,
        locations=[location.path for location in update.locations] if update.locations else None,
        arguments=update.raw_input,
        streamed_output=streamed_output or None,
        raw_output=_format_raw_output(update.raw_output) if update.raw_output and not edits else None,
        exit_code=exit_code,
    )


def extract_text(block: object) -> str:
    """Return the text or URI of a content block, or a placeholder for binary content."""
    if isinstance(block, schema.TextContentBlock):
        return block.text
    if isinstance(block, schema.ResourceContentBlock):
        return block.uri
    if isinstance(block, schema.EmbeddedResourceContentBlock):
        return getattr(block.resource, "text", block.resource.uri)
    return f"[{getattr(block, 'type', 'content')} not shown]"


def format_json_value(value: object) -> str:
    """Return a string unchanged, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _format_raw_output(raw_output: object) -> str:
    for key in ("formatted_output", "output"):
        if (output := _get_nested(raw_output, str, key)) is not None:
            return output
    return format_json_value(raw_output)


def _get_nested[T](value: Any, expected_type: type[T], *keys: str) -> T | None:
    """Return `value[keys[0]][keys[1]]...` if it exists and has `expected_type`. No schema covers these fields."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if type(value) is expected_type else None
