"""The hook interface of each terminal agent: its settings file, its events and the shape of its entries."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from protocol.hook import HookAgent

type EventKind = Literal[
    "prompt",
    "tool_start",
    "tool_end",
    "tool_failure",
    "permission_request",
    "permission_reply",
    "notification",
    "message",
    "stop",
    "failure",
    "interrupt",
    "session_end",
]

_COMMON_EVENTS: dict[str, EventKind] = {
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool_start",
    "PermissionRequest": "permission_request",
    "PostToolUse": "tool_end",
    "Stop": "stop",
    "SessionEnd": "session_end",
}
_FAILURE_EVENTS: dict[str, EventKind] = {"PostToolUseFailure": "tool_failure", "StopFailure": "failure"}


class AgentDefinition(NamedTuple):
    """The settings file is `settings_path` in `$home_variable`, or in `default_home` if that is not set."""

    title: str
    programs: tuple[str, ...]
    home_variable: str | None
    default_home: str
    settings_path: str
    events: Mapping[str, EventKind]
    # "grouped" nests handlers in matcher groups, "flat" lists them, and "plugin" is a JavaScript module.
    layout: Literal["grouped", "flat", "plugin"] = "grouped"
    # True if the file holds nothing but Workbench's hooks.
    is_dedicated_file: bool = False
    allows_comments: bool = False
    trust_step: str | None = None


AGENTS: dict[HookAgent, AgentDefinition] = {
    "claude": AgentDefinition(
        "Claude Code",
        ("claude",),
        "CLAUDE_CONFIG_DIR",
        "~/.claude",
        "settings.json",
        {**_COMMON_EVENTS, **_FAILURE_EVENTS, "Interrupt": "interrupt", "Notification": "notification"},
        trust_step="Claude Code runs hooks only in directories that you trust in it.",
    ),
    "codex": AgentDefinition(
        "Codex",
        ("codex",),
        "CODEX_HOME",
        "~/.codex",
        "hooks.json",
        {**_COMMON_EVENTS, "Interrupt": "interrupt"},
        trust_step="Codex runs the hooks only after you trust them in it, at its next start or with /hooks.",
    ),
    "gemini": AgentDefinition(
        "Gemini CLI",
        ("gemini",),
        "GEMINI_CLI_HOME",
        "~",
        ".gemini/settings.json",
        {
            "BeforeAgent": "prompt",
            "BeforeTool": "tool_start",
            "Notification": "notification",
            "AfterTool": "tool_end",
            "AfterAgent": "stop",
            "SessionEnd": "session_end",
        },
        allows_comments=True,
        trust_step="Gemini CLI runs hooks only in directories that you trust in it.",
    ),
    "qwen": AgentDefinition(
        "Qwen Code",
        ("qwen",),
        "QWEN_HOME",
        "~/.qwen",
        "settings.json",
        {**_COMMON_EVENTS, **_FAILURE_EVENTS, "Notification": "notification"},
        allows_comments=True,
    ),
    # The plugin translates opencode's events to these.
    "opencode": AgentDefinition(
        "opencode",
        ("opencode",),
        "XDG_CONFIG_HOME",
        "~/.config",
        "opencode/plugins/workbench.js",
        {
            **_COMMON_EVENTS,
            **_FAILURE_EVENTS,
            "PermissionReply": "permission_reply",
            "Message": "message",
            "Interrupt": "interrupt",
        },
        layout="plugin",
        is_dedicated_file=True,
    ),
    "copilot": AgentDefinition(
        "Copilot CLI",
        ("copilot",),
        "COPILOT_HOME",
        "~/.copilot",
        "hooks/workbench.json",
        {
            "userPromptSubmitted": "prompt",
            "preToolUse": "tool_start",
            "notification": "notification",
            "postToolUse": "tool_end",
            "postToolUseFailure": "tool_failure",
            "agentStop": "stop",
            "errorOccurred": "failure",
            "sessionEnd": "session_end",
        },
        layout="flat",
        is_dedicated_file=True,
    ),
    "cursor": AgentDefinition(
        "Cursor CLI",
        ("cursor-agent",),
        None,
        "~/.cursor",
        "hooks.json",
        {
            "beforeSubmitPrompt": "prompt",
            "preToolUse": "tool_start",
            "postToolUse": "tool_end",
            "postToolUseFailure": "tool_failure",
            "afterAgentResponse": "message",
            "stop": "stop",
            "sessionEnd": "session_end",
        },
        layout="flat",
        allows_comments=True,
    ),
}
