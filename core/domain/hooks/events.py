"""Converts each agent's hook payloads and transcript records to one set of events."""

from typing import NamedTuple

from core.domain.agent_activity import ToolCall
from core.domain.hooks.agents import AGENTS, EventKind
from core.domain.hooks.payloads import decode_object, get_text
from core.domain.hooks.tool_calls import parse_tool_call, parse_tool_result
from protocol.base import JsonObject
from protocol.conversation import FinalStatus, ItemStatus
from protocol.hook import HookAgent

_PERMISSION_NOTIFICATIONS = ("permission_prompt", "ToolPermission")
_GEMINI_EMPTY_REPLY = "[no response text]"
_CURSOR_STOP_KINDS: dict[str | None, EventKind] = {"aborted": "interrupt", "error": "failure"}


class TurnOutcome(NamedTuple):
    status: FinalStatus
    stop_reason: str
    error_message: str | None = None


class HookEvent(NamedTuple):
    """`directories` are the agent's working directories, the most specific to its session first."""

    kind: EventKind
    session_id: str
    directories: list[str]
    # The prompt, or the agent's message.
    text: str | None = None
    tool_call: ToolCall | None = None
    # Set if the event ends the Turn.
    outcome: TurnOutcome | None = None
    # Set if the agent does not wait for the hook, so that the event may arrive during a later Turn.
    timestamp: str | None = None
    prompt_id: str | None = None
    transcript_path: str | None = None


def parse_hook_event(agent: HookAgent, event_name: str | None, payload: JsonObject) -> HookEvent | None:
    """Return the event that `payload` reports, or None if it does not concern a Turn."""
    kind = AGENTS[agent].events.get(event_name or get_text(payload, "hook_event_name") or "")
    session_id = get_text(payload, "conversation_id", "session_id", "sessionId")
    # Cursor also runs the hooks in Claude Code's settings.
    if not (kind and session_id) or (agent != "cursor" and "cursor_version" in payload):
        return None
    roots = payload.get("workspace_roots")
    directories = [
        get_text(payload, "session_root_dir"),
        *(roots if isinstance(roots, list) else ()),
        get_text(payload, "cwd"),
    ]
    if (agent, kind) == ("cursor", "stop"):
        kind = _CURSOR_STOP_KINDS.get(get_text(payload, "status"), kind)
    event = HookEvent(
        kind,
        session_id[:255],
        [path for path in directories if isinstance(path, str) and path.startswith("/")][:16],
        prompt_id=get_text(payload, "turn_id"),
        transcript_path=get_text(payload, "transcript_path"),
    )
    match kind:
        case "tool_start" | "permission_request":
            return event._replace(tool_call=parse_tool_call(payload))
        case "tool_end" | "tool_failure":
            return event._replace(tool_call=parse_tool_result(payload, is_failure=kind == "tool_failure"))
        case "permission_reply":
            status: ItemStatus = "declined" if payload.get("is_denied") else "in_progress"
            return event._replace(tool_call=ToolCall(get_text(payload, "tool_use_id") or "", status=status))
        case "notification":
            return _parse_notification(agent, event, payload)
    # A subagent's tool calls belong to the Turn, but its prompts do not start or end one.
    return None if get_text(payload, "agent_id") else _parse_turn_event(event, payload)


def _parse_notification(agent: HookAgent, event: HookEvent, payload: JsonObject) -> HookEvent | None:
    notification_type = get_text(payload, "notification_type")
    if notification_type == "idle_prompt":
        # The agent waits for input without having reported a stop, which is how Qwen Code shows an interrupt.
        outcome = TurnOutcome("interrupted", "interrupted")
        return event._replace(outcome=outcome, timestamp=get_text(payload, "timestamp"))
    if (
        notification_type in _PERMISSION_NOTIFICATIONS
        and "permission_request" not in AGENTS[agent].events.values()
    ):
        call = ToolCall("", arguments=payload.get("details"))
        return event._replace(kind="permission_request", tool_call=call)
    return None


def _parse_turn_event(event: HookEvent, payload: JsonObject) -> HookEvent | None:
    match event.kind:
        case "prompt":
            return event._replace(text=get_text(payload, "prompt"))
        case "message":
            return event._replace(text=get_text(payload, "text"))
        case "stop":
            text = get_text(payload, "last_assistant_message", "prompt_response")
            text = None if text == _GEMINI_EMPTY_REPLY else text
            return event._replace(text=text, outcome=TurnOutcome("completed", "completed"))
        case "interrupt":
            return event._replace(outcome=TurnOutcome("interrupted", "interrupted"))
        case "session_end":
            return event._replace(outcome=TurnOutcome("interrupted", "agent_exited"))
    if payload.get("recoverable") or payload.get("errorContext") == "tool_execution":
        return None
    message = get_text(payload, "error_details", "error") or get_text(payload.get("error"), "message")
    return event._replace(outcome=TurnOutcome("failed", "failed", message or "The agent reported an error."))


def parse_transcript_record(agent: HookAgent, prompt_id: str | None, line: bytes) -> TurnOutcome | None:
    """Return the outcome if `line` of the agent's transcript ends the prompt `prompt_id`.

    No hook runs after an interrupt in Gemini CLI and Copilot CLI, and none reports a fatal API error there or in Codex.
    """
    match agent, decode_object(line.decode(errors="replace")):
        case "gemini", {"type": "info", "content": "Request cancelled."}:
            return TurnOutcome("interrupted", "interrupted")
        case "copilot", {"type": "abort"}:
            return TurnOutcome("interrupted", "interrupted")
        case "copilot", {"type": "session.error", "data": {"errorType": "query", "message": str(message)}}:
            return TurnOutcome("failed", "failed", message)
        case "gemini", {"type": "error", "content": str(message)} if "API Error" in message:
            return TurnOutcome("failed", "failed", message)
        case "codex", {"payload": {"type": "task_complete", "turn_id": turn_id} as fields} if (
            turn_id == prompt_id
        ):
            if error_message := get_text(fields.get("error"), "message"):
                return TurnOutcome("failed", "failed", error_message)
            return TurnOutcome("interrupted", "agent_idle")
    return None
