"""Builds the size-bounded payloads of Items and Approvals from an agent's updates."""

import hashlib
import json
import shlex
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from core.domain.agent_permission import PermissionOption
from core.domain.paging import measure_json_bytes, take_page, truncate_to_json_bytes
from protocol.base import JsonObject
from protocol.conversation import ApprovalCategory, ItemKind, ItemStatus
from protocol.limits import KIB

TextKind = Literal["assistant_message", "reasoning_summary"]
MAX_TOOL_TEXT_BYTES = 32 * KIB
_MAX_EDITS_BYTES = 96 * KIB
_CONTEXT_LINES = 3
_ITEM_KINDS: dict[str | None, ItemKind] = {
    "execute": "command_execution",
    "edit": "file_change",
    "delete": "file_change",
    "move": "file_change",
}
_CATEGORIES: dict[str | None, ApprovalCategory] = {
    "execute": "command",
    "edit": "file_write",
    "move": "file_write",
    "delete": "destructive",
    "fetch": "network",
}


class AgentError(Exception):
    """Fails a Turn with `code`. The caller prefixes the message with the agent's name."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class FileEdit(NamedTuple):
    path: str
    old_text: str | None
    new_text: str


class ToolCall(NamedTuple):
    """A tool call, or an update to one. None marks a field that the agent has not reported."""

    id: str
    title: str | None = None
    kind: str | None = None
    status: ItemStatus | None = None
    text: str | None = None
    edits: Sequence[FileEdit] | None = None
    locations: Sequence[str] | None = None
    arguments: Any = None
    streamed_output: str | None = None
    raw_output: str | None = None
    exit_code: int | None = None

    def merge_update(self, update: ToolCall) -> ToolCall:
        """Return this call with the fields that `update` sets. `streamed_output` is appended, not replaced."""
        changes: dict[str, Any] = {
            name: value for name, value in update._asdict().items() if value is not None
        }
        if update.streamed_output:
            # One character more than the payload holds, so that it is marked as truncated.
            tail = ((self.streamed_output or "") + update.streamed_output)[-MAX_TOOL_TEXT_BYTES - 1 :]
            changes |= {"streamed_output": tail, "text": update.text or tail}
            if self.status in (None, "pending"):
                changes.setdefault("status", "in_progress")
        elif update.raw_output is not None and not (update.text or self.streamed_output):
            changes["text"] = update.raw_output
        changes["raw_output"] = None
        return self._replace(**changes)

    @property
    def item_kind(self) -> ItemKind:
        return _ITEM_KINDS.get(self.kind, "tool_call")

    @property
    def category(self) -> ApprovalCategory:
        return _CATEGORIES.get(self.kind, "external_tool")

    @property
    def paths(self) -> list[str]:
        return [*(self.locations or ()), *(edit.path for edit in self.edits or ())]

    @property
    def command(self) -> str | None:
        command = self.arguments.get("command") if isinstance(self.arguments, dict) else None
        if isinstance(command, list):
            return shlex.join(map(str, command))
        return command if isinstance(command, str) else None

    @property
    def size_bytes(self) -> int:
        return measure_json_bytes(
            [self.text, self.edits, self.locations, self.arguments, self.streamed_output]
        )

    def compute_fingerprint(self) -> str:
        """Hash the action, ignoring the call's id and status and a command's `description`."""
        action: object = self._replace(id="", status=None)
        if self.kind == "execute" and self.command:
            action = {name: value for name, value in self.arguments.items() if name != "description"}
        return hashlib.sha256(json.dumps(action, sort_keys=True).encode()).hexdigest()

    def build_payload(self, format_path: Callable[[str], str]) -> JsonObject:
        arguments = json.dumps(self.arguments, indent=2, ensure_ascii=False) if self.arguments else None
        texts = {"title": self.title, "command": self.command, "input": None if self.edits else arguments}
        truncated_texts = {
            name: text and truncate_to_json_bytes(text, MAX_TOOL_TEXT_BYTES) for name, text in texts.items()
        }
        # Keep the tail of the output, where errors and summaries are.
        output = truncate_to_json_bytes(
            (self.text or "")[: -MAX_TOOL_TEXT_BYTES - 1 : -1], MAX_TOOL_TEXT_BYTES
        )[::-1]
        paths, has_more_paths = take_page(
            dict.fromkeys(format_path(path)[:1000] for path in self.paths), 100, 16 * KIB
        )
        edits, has_more_edits = take_page(
            (_build_edit_excerpt(edit, format_path) for edit in self.edits or ()), 20, _MAX_EDITS_BYTES
        )
        is_complete = (
            truncated_texts == texts
            and output == (self.text or "")
            and not any(edit["truncated"] for edit in edits)
        )
        return {
            **truncated_texts,
            "toolKind": self.kind or "other",
            "text": output,
            "exitCode": self.exit_code,
            "paths": paths,
            "edits": edits,
            "truncated": has_more_paths or has_more_edits or not is_complete,
        }


class AgentListener(Protocol):
    """Receives an agent's updates and requests during a Turn."""

    def append_text(self, kind: TextKind, text: str, message_id: str | None) -> None: ...

    def update_plan(self, steps: Sequence[tuple[str, str]]) -> None: ...

    def update_tool_call(self, update: ToolCall) -> ToolCall: ...

    async def request_permission(self, update: ToolCall, options: Sequence[PermissionOption]) -> str | None:
        """Return the id of the selected option, or None if the request was cancelled."""


def build_plan_payload(steps: Sequence[tuple[str, str]]) -> JsonObject:
    entries = ({"step": step[:1000], "status": status} for step, status in steps)
    return {"plan": {"explanation": None, "steps": take_page(entries, 200, 64 * KIB)[0]}}


def _build_edit_excerpt(edit: FileEdit, format_path: Callable[[str], str]) -> JsonObject:
    """Reduce `edit`, which may hold whole files, to the changed lines and their context."""
    old, new = (text.splitlines(keepends=True) for text in (edit.old_text or "", edit.new_text))
    prefix_length = _count_common_prefix(old, new)
    suffix_length = _count_common_prefix(old[prefix_length:][::-1], new[prefix_length:][::-1])
    start_index, trailing_count = (
        max(0, prefix_length - _CONTEXT_LINES),
        max(0, suffix_length - _CONTEXT_LINES),
    )
    parts = ["".join(lines[start_index : len(lines) - trailing_count]) for lines in (old, new)]
    old_text, new_text = (truncate_to_json_bytes(part, _MAX_EDITS_BYTES // 2) for part in parts)
    return {
        "path": format_path(edit.path)[:1000],
        "oldText": None if edit.old_text is None else old_text,
        "newText": new_text,
        "firstLine": "".join(old[:start_index]).count("\n") + 1,
        "truncated": [old_text, new_text] != parts,
    }


def _count_common_prefix(old: Sequence[str], new: Sequence[str]) -> int:
    min_length = min(len(old), len(new))
    return next((index for index in range(min_length) if old[index] != new[index]), min_length)
