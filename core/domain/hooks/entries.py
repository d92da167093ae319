"""Builds Workbench's hook entries, and adds them to or removes them from the text of an agent's settings."""

import json
import shlex
from collections.abc import Sequence

from core.domain.hooks.agents import AGENTS
from core.domain.hooks.json_document import JsonDocument, JsonPath
from protocol.base import JsonObject
from protocol.hook import HookAgent

# Identifies Workbench's entries. It is the `$0` of their shell.
MARKER = "workbench-hook"
# Even a missing or older `workbench` must not fail or print, since agents block on that.
_WRAPPER = ("/bin/sh", "-c", '"$@" >/dev/null 2>&1 || true', MARKER)


def build_hook_argv(program: Sequence[str], agent: HookAgent) -> list[str]:
    """Return the hook's command line without its last argument, the event. `program` starts Workbench."""
    return [*_WRAPPER, *program, "hook", agent]


def build_hook_entries(program: Sequence[str], agent: HookAgent) -> dict[str, JsonObject]:
    """Return the entry that `agent`'s settings need for each event."""
    entries: dict[str, JsonObject] = {}
    for event in AGENTS[agent].events:
        command = shlex.join([*build_hook_argv(program, agent), event])
        handler = {"type": "command", "bash" if agent == "copilot" else "command": command}
        if agent == "gemini":
            # It shows the name, or else the whole command, while a hook runs.
            handler["name"] = "workbench"
        entries[event] = {"hooks": [handler]} if AGENTS[agent].layout == "grouped" else handler
    return entries


def parse_settings(agent: HookAgent, text: str) -> JsonDocument:
    """Parse `text`, which may be blank. Raise ValueError, with the cause, if hooks cannot be added to it."""
    try:
        document = JsonDocument(
            text if text.strip() else "{}\n", allows_comments=AGENTS[agent].allows_comments
        )
    except json.JSONDecodeError as error:
        raise ValueError(f"invalid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
    if not isinstance(document.value, dict):
        raise ValueError("its top-level value is not an object")
    if not isinstance(hooks := document.value.get("hooks", {}), dict):
        raise ValueError("`hooks` is not an object")
    for event in AGENTS[agent].events:
        if not isinstance(hooks.get(event, []), list):
            raise ValueError(f"`hooks.{event}` is not an array")
    return document


def add_hook_entries(agent: HookAgent, text: str, program: Sequence[str]) -> str:
    """Return `text` with current entries. They are appended, because Codex keys its trust by position."""
    document = parse_settings(agent, text)
    if AGENTS[agent].layout == "flat" and "version" not in document.value:
        document.append_value((), 1, "version")
    if "hooks" not in document.value:
        document.append_value((), {}, "hooks")
    for event, entry in build_hook_entries(program, agent).items():
        handler = entry.get("hooks", [entry])[0]
        if event not in document.value["hooks"]:
            document.append_value(["hooks"], [entry], event)
        elif not (own_handlers := _find_own_handlers(document, event)):
            document.append_value(["hooks", event], entry)
        # Fields that the user added to the handler, such as a timeout, stay.
        elif not handler.items() <= (own_handler := own_handlers[0][1]).items():
            document.replace_value(own_handlers[0][0], own_handler | handler)
    return document.text


def remove_hook_entries(agent: HookAgent, text: str) -> str:
    """Return `text` without Workbench's entries, and without the containers that this leaves empty."""
    document = parse_settings(agent, text)
    if not has_hook_entries(document):
        return text
    # Cursor's file must keep its `hooks` object.
    min_depth = 2 if AGENTS[agent].layout == "flat" else 1
    for event in reversed(list(document.value["hooks"])):
        for path, _ in reversed(_find_own_handlers(document, event)):
            while len(path) > min_depth and _is_sole_content(document, path):
                path = path[:-1]
            document.remove_value(path)
    return document.text


def has_hook_entries(document: JsonDocument) -> bool:
    return any(_find_own_handlers(document, event) for event in document.value.get("hooks", {}))


def are_hooks_disabled(document: JsonDocument) -> bool:
    match document.value:
        case {"disableAllHooks": True} | {"hooksConfig": {"enabled": False}}:
            return True
    return False


def _find_own_handlers(document: JsonDocument, event: str) -> list[tuple[JsonPath, JsonObject]]:
    """Return the path and value of each of Workbench's handlers for `event`."""
    handlers: list[tuple[JsonPath, object]] = []
    entries = document.value["hooks"][event]
    for index, entry in enumerate(entries if isinstance(entries, list) else ()):
        match entry:
            case {"hooks": list(group)}:
                handlers += ((("hooks", event, index, "hooks", at), each) for at, each in enumerate(group))
            case _:
                handlers.append((("hooks", event, index), entry))
    return [
        (path, handler)
        for path, handler in handlers
        if isinstance(handler, dict) and f"' {MARKER} " in str(handler.get("command") or handler.get("bash"))
    ]


def _is_sole_content(document: JsonDocument, path: JsonPath) -> bool:
    """Return whether the parent of `path` holds nothing else: no other child and no comment."""
    parent = document.value
    for key in path[:-1]:
        parent = parent[key]
    # A matcher group means nothing without its handlers, whatever other fields it has.
    is_group = len(path) == 4
    return (is_group or len(parent) == 1) and not document.has_comments(path[:-1])
