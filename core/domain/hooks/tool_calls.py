"""Converts the tool calls in hook payloads to `ToolCall`s."""

import hashlib
import json
import re

from core.domain.agent_activity import FileEdit, ToolCall
from core.domain.hooks.payloads import decode_object, get_text, get_value
from protocol.base import JsonObject

# Tool names are in lower case and without underscores. An unknown tool is assumed to change files.
_TOOL_NAMES_BY_KIND = {
    "execute": "bash shell runshellcommand execcommand",
    "edit": "edit multiedit write create writefile replace strreplace applypatch notebookedit",
    "delete": "delete",
    "read": "read view readfile readmanyfiles",
    "search": "grep rg glob ls list listdirectory grepsearch searchfilecontent toolsearch",
    "fetch": "webfetch websearch googlewebsearch",
    "think": "todowrite todoread writetodos updateplan updatetodo reportintent askuser askuserquestion question",
}
_KIND_BY_TOOL_NAME = {name: kind for kind, names in _TOOL_NAMES_BY_KIND.items() for name in names.split()}
_READ_ONLY_KINDS = ("read", "search", "fetch", "think")
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_PATCH_PATH = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_EXIT_CODE = re.compile(
    r"\AExit code (\d{1,3})$"  # Claude Code
    r"|^Exit Code: (\d{1,3})\n(?=Signal:|Process Group|Background PIDs)"  # Gemini CLI and Qwen Code
    r"|completed with exit code (\d{1,3})>\Z",  # Copilot CLI
    re.MULTILINE,
)
_GEMINI_CANCELLATION = "Command cancelled by user."


def can_change_files(call: ToolCall) -> bool:
    return call.kind not in _READ_ONLY_KINDS


def parse_tool_call(payload: JsonObject) -> ToolCall:
    """Return the call that `payload` describes. Its `id` is a hash of the action if the agent reports none."""
    name = get_text(payload, "tool_name", "toolName") or "Tool call"
    kind = _KIND_BY_TOOL_NAME.get(name.lower().replace("_", ""))
    arguments = decode_object(get_value(payload, "tool_input", "toolArgs"))
    paths = [path] if (path := get_text(arguments, *_PATH_FIELDS)) else []
    edits = []
    if kind == "edit":
        patch = (
            arguments if isinstance(arguments, str) else get_text(arguments, "command", "patchText", "input")
        )
        if patch_paths := _PATCH_PATH.findall(patch or ""):
            paths, arguments = patch_paths, {"patch": patch}
        old_text = get_text(arguments, "old_string", "oldString", "old_str")
        new_text = get_text(arguments, "new_string", "newString", "new_str", "content", "file_text")
        if path and (old_text or new_text):
            edits = [FileEdit(path, old_text, new_text or "")]
    call = ToolCall("", name, kind, edits=edits, locations=paths, arguments=arguments)
    action = json.dumps([name, call.command or arguments], sort_keys=True)
    call_id = get_text(payload, "tool_use_id") or hashlib.sha256(action.encode()).hexdigest()
    return call._replace(id=call_id[:255], title=call.command if kind == "execute" and call.command else name)


def parse_tool_result(payload: JsonObject, *, is_failure: bool) -> ToolCall:
    """Return the finished call that `payload` describes. What a read-only tool returned is omitted."""
    call = parse_tool_call(payload)
    response = get_value(payload, "tool_response", "toolResult", "tool_output")
    if call.kind == "execute":
        response = decode_object(response) if "tool_output" in payload else response
    fields = response if isinstance(response, dict) else {}
    error = get_text(payload, "error", "error_message") or get_text(fields.get("error"), "message")
    text = error or _get_output(response)
    exit_code = fields.get("exitCode")
    if not isinstance(exit_code, int):
        matches = _EXIT_CODE.findall(error or get_text(fields, "llmContent", "textResultForLlm") or "")
        exit_code = int("".join(matches[-1])) if matches and call.kind == "execute" else None
    is_failure = bool(
        is_failure or error or exit_code or fields.get("interrupted") or text == _GEMINI_CANCELLATION
    )
    if payload.get("failure_type") == "permission_denied":
        return call._replace(status="declined", text=text)
    return call._replace(
        status="failed" if is_failure else "completed",
        text=text if is_failure or can_change_files(call) else None,
        exit_code=exit_code,
    )


def is_command_process(command: str, command_line: str) -> bool:
    """Return whether a process with `command_line` runs `command` or a part of it, however it is quoted."""
    command, command_line = (re.sub(r"[\W_]+", "", text) for text in (command, command_line))
    return min(len(command), len(command_line)) >= 4 and (command in command_line or command_line in command)


def _get_output(response: object) -> str | None:
    if isinstance(response, str):
        return response
    streams = filter(None, (get_text(response, "stdout", "output"), get_text(response, "stderr")))
    return "\n".join(streams) or get_text(response, "returnDisplay", "llmContent", "textResultForLlm")
