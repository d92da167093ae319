"""Each agent's payloads map to the same events."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.hooks.agents import AGENTS
from core.domain.hooks.events import parse_hook_event
from core.domain.hooks.tool_calls import can_change_files

SESSION = {"session_id": "s"}
CURSOR = {"conversation_id": "c", "cursor_version": "3", "workspace_roots": ["/project"], "cwd": ""}


@pytest.mark.parametrize(
    ("agent", "event", "fields", "text"),
    [
        ("claude", "PostToolUseFailure", {"error": "Exit code 3\nbad"}, "Exit code 3\nbad"),
        ("qwen", "PostToolUseFailure", {"error": "bad\nExit Code: 3\nSignal: (none)"}, "bad"),
        (
            "gemini",
            "AfterTool",
            {"tool_response": {"llmContent": "bad\nExit Code: 3\nProcess Group PGID: 9"}},
            "bad",
        ),
        ("opencode", "PostToolUse", {"tool_response": {"output": "bad", "exitCode": 3}}, "bad"),
        (
            "copilot",
            "postToolUse",
            {"toolResult": {"textResultForLlm": "bad\n<1 completed with exit code 3>"}},
            "bad",
        ),
        ("cursor", "postToolUse", {"tool_output": '{"exitCode": 3, "stdout": "bad"}'}, "bad"),
    ],
)
def test_a_command_with_a_nonzero_exit_code_has_failed(agent, event, fields, text):
    call = parse_hook_event(agent, event, SESSION | {"tool_name": "Shell"} | fields).tool_call
    assert (call.status, call.exit_code) == ("failed", 3) and call.text.startswith(text)


@pytest.mark.parametrize(
    ("agent", "event", "fields", "expected_status"),
    [
        ("cursor", "stop", CURSOR | {"status": "completed"}, "completed"),
        ("cursor", "stop", CURSOR | {"status": "aborted"}, "interrupted"),
        ("cursor", "stop", CURSOR | {"status": "error"}, "failed"),
        ("claude", "Stop", CURSOR, None),
        ("claude", "StopFailure", {"error": "rate_limit"}, "failed"),
        ("codex", "Stop", {"agent_id": "subagent"}, None),
        ("qwen", "Notification", {"notification_type": "idle_prompt"}, "interrupted"),
        ("copilot", "errorOccurred", {"error": {"message": "503"}, "recoverable": True}, None),
        ("copilot", "errorOccurred", {"error": {"message": "400"}, "recoverable": False}, "failed"),
    ],
)
def test_which_events_end_a_turn(agent, event, fields, expected_status):
    parsed = parse_hook_event(agent, event, SESSION | fields)
    assert (parsed and parsed.outcome.status) == expected_status


def test_cursor_names_its_workspace_in_the_payload():
    event = parse_hook_event(
        "cursor", None, CURSOR | {"hook_event_name": "beforeSubmitPrompt", "prompt": "Work"}
    )
    assert (event.kind, event.session_id, event.directories, event.text) == (
        "prompt",
        "c",
        ["/project"],
        "Work",
    )


def test_a_patch_names_its_files_and_an_unknown_tool_can_change_files():
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n*** Add File: c.py\n+c\n*** End Patch"
    calls = [
        parse_hook_event(
            "codex", "PreToolUse", SESSION | {"tool_name": name, "tool_input": {"command": patch}}
        ).tool_call
        for name in ("apply_patch", "mcp__files__put", "read_file")
    ]
    assert (calls[0].paths, calls[0].command) == (["a.py", "b.py", "c.py"], None)
    assert list(map(can_change_files, calls)) == [True, True, False]


FIELD_NAMES = st.sampled_from(
    [
        "tool_name",
        "tool_input",
        "tool_response",
        "tool_output",
        "error",
        "details",
        "command",
        "path",
        "prompt",
        "exitCode",
        "status",
        "notification_type",
        "workspace_roots",
        "content",
    ]
)
JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "Bash", "Edit", "{", "{}", "ToolPermission"]),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(FIELD_NAMES, values, max_size=3),
    max_leaves=4,
)


@given(st.dictionaries(FIELD_NAMES, JSON_VALUES))
def test_fields_of_any_type_are_tolerated(fields):
    for agent, definition in AGENTS.items():
        for name in definition.events:
            if (event := parse_hook_event(agent, name, SESSION | fields)) and event.tool_call:
                assert isinstance(event.tool_call.build_payload(str)["text"], str)
