"""Permission options and tool output in the forms that Qwen Code, codex-acp and OpenCode send."""

import json
import shlex

import pytest

from tests.support.turns import (
    AGENT_COMMAND,
    get_assistant_text,
    respond_to_approval,
    start_agent_turn,
    wait_for_approval,
    wait_for_turn_end,
)

QUESTION_OPTIONS = [
    ["question:1", "PostgreSQL", "allow_once"],
    ["question:2", "SQLite", "allow_once"],
    ["cancel", "Cancel (reply in chat)", "reject_once"],
]
CODEX_OPTIONS = [
    ["allow_once", "Yes, proceed", "allow_once"],
    ["allow_for_session", "Yes, for this session", "allow_always"],
    ["cancel", "No, and stop", "reject_once"],
    ["decline", "No, and continue", "reject_once"],
]


def select_option(workspace, approval, decision, option_id):
    return workspace.server.call(
        "approval/respond", approvalId=approval["id"], decision=decision, optionId=option_id
    )


def test_a_question_is_answered_only_by_selecting_an_option(agent_workspace):
    workspace = agent_workspace
    turn_id = start_agent_turn(workspace, ["request_permission", "Which database?", QUESTION_OPTIONS])
    approval = wait_for_approval(workspace)
    request = approval["request"]
    assert [
        [option[key] for key in ("id", "name", "kind")] for option in request["options"]
    ] == QUESTION_OPTIONS
    assert request["decisions"] == ["denied"]
    for params in (
        {"decision": "approved_once"},
        {"decision": "approved_session"},
        {"decision": "approved_once", "optionId": "unknown"},
        {"decision": "denied", "optionId": "question:1"},
    ):
        error = workspace.server.expect_error("approval/respond", approvalId=approval["id"], **params)
        assert (error.code, "question:2: SQLite" in error.message) == ("INVALID_REQUEST", True)

    result = select_option(workspace, approval, "approved_once", "question:2")
    assert get_assistant_text(wait_for_turn_end(workspace, turn_id)) == "Selected question:2."
    assert select_option(workspace, approval, "approved_once", "question:2") == result
    params = {"approvalId": approval["id"], "decision": "approved_once", "optionId": "question:1"}
    assert workspace.server.expect_error("approval/respond", **params).code == "APPROVAL_EXPIRED"


def test_a_denial_declines_unless_the_aborting_option_is_selected(agent_workspace):
    workspace = agent_workspace
    turn_id = start_agent_turn(workspace, *[["request_permission", "Run", CODEX_OPTIONS]] * 4)
    respond_to_approval(workspace, wait_for_approval(workspace), "denied")
    select_option(workspace, wait_for_approval(workspace), "denied", "cancel")
    select_option(workspace, wait_for_approval(workspace), "approved_session", "allow_for_session")
    # The agent's own "always" adds no grant of ours, so the same request needs a response again.
    respond_to_approval(workspace, wait_for_approval(workspace), "approved_once")
    selected_ids = ("decline", "cancel", "allow_for_session", "allow_once")
    assert get_assistant_text(wait_for_turn_end(workspace, turn_id)) == "".join(
        f"Selected {id_}." for id_ in selected_ids
    )


def test_a_session_grant_never_answers_a_question(agent_workspace):
    workspace = agent_workspace
    steps = (["request_permission", "Ask", options] for options in (CODEX_OPTIONS, QUESTION_OPTIONS))
    start_agent_turn(workspace, *steps)
    respond_to_approval(workspace, wait_for_approval(workspace), "approved_session")
    assert wait_for_approval(workspace)["status"] == "pending"


def make_delta(text, key="terminal_output_delta"):
    return {"_meta": {key: {"data": text, "terminal_id": "t"}}}


def make_exit(exit_code, signal=None):
    return {"_meta": {"terminal_exit": {"exit_code": exit_code, "signal": signal, "terminal_id": "t"}}}


def make_content(text):
    return {"content": [{"type": "content", "content": {"type": "text", "text": text}}]}


COMPLETED = {"status": "completed"}
OUTPUT_CASES = {
    "deltas": ([make_delta("a\n"), make_delta("b\n"), make_exit(0) | COMPLETED], ("completed", "a\nb\n", 0)),
    "exit code alone": ([make_delta("a", "terminal_output"), make_exit(2)], ("failed", "a", 2)),
    "signal": ([make_exit(None, "SIGKILL")], ("failed", "", None)),
    "no status": ([make_delta("a", "mcp_output_delta")], ("completed", "a", None)),
    "late delta": ([make_delta("a"), COMPLETED, make_delta("b"), make_exit(0)], ("completed", "ab", 0)),
    "full output last": ([make_delta("b"), make_content("ab") | COMPLETED], ("completed", "ab", None)),
    "raw output": ([{"rawOutput": {"formatted_output": "a\n", "exit_code": 1}}], ("failed", "a\n", 1)),
    "raw output after deltas": ([make_delta("a"), {"rawOutput": {"exit_code": 0}}], ("completed", "a", 0)),
    "opencode": (
        [make_content("a") | COMPLETED | {"rawOutput": {"metadata": {"exit": 3}}}],
        ("failed", "a", 3),
    ),
    "malformed": (
        [{"_meta": {"terminal_output": 1, "terminal_exit": []}} | COMPLETED],
        ("completed", "", None),
    ),
}
COMMAND_START = {"title": "make", "kind": "execute", "content": [{"type": "terminal", "terminalId": "t"}]}


def test_command_output_and_exit_codes_reach_the_item(agent_workspace):
    steps = (["send_tool_updates", COMMAND_START, *updates] for updates, _ in OUTPUT_CASES.values())
    items = wait_for_turn_end(agent_workspace, start_agent_turn(agent_workspace, *steps))["items"][1:]
    actual = [(item["status"], item["payload"]["text"], item["payload"]["exitCode"]) for item in items]
    assert dict(zip(OUTPUT_CASES, actual, strict=True)) == {
        name: expected for name, (_, expected) in OUTPUT_CASES.items()
    }


@pytest.mark.parametrize("chunk", ["x" * 9000, "\u65e5" * 2000], ids=["ascii", "multibyte"])
def test_long_streamed_output_keeps_its_tail(agent_workspace, chunk):
    updates = [make_delta(chunk)] * 7 + [make_delta("end"), make_exit(0)]
    [_, item] = wait_for_turn_end(
        agent_workspace, start_agent_turn(agent_workspace, ["send_tool_updates", COMMAND_START, *updates])
    )["items"]
    assert item["payload"]["truncated"]
    assert item["payload"]["text"].endswith(f"{chunk}end")


def start_fake_opencode(workspace, repo, listing, **variables):
    """Run a Turn with a program named opencode whose `agent list` prints `listing`."""
    script = f'#!/bin/sh\n[ "$1" = agent ] && exec printf %s {shlex.quote(listing)}\nexec {shlex.join(AGENT_COMMAND)}\n'
    program = repo.write("../opencode", script, 0o755)
    workspace.server.call(
        "settings/update", agents={"scripted": {"command": [str(program), "acp"], "env": variables}}
    )
    return wait_for_turn_end(
        workspace, start_agent_turn(workspace, ["report_session", "OPENCODE_CONFIG_CONTENT"])
    )


def test_opencode_rules_are_only_tightened(agent_workspace, repo):
    rules = [
        {"permission": permission, "pattern": pattern, "action": action}
        for permission, pattern, action in [
            ("*", "*", "allow"),
            ("web*", "a", "allow"),
            ("web*", "*", "deny"),
            ("bash", "rm *", "deny"),
        ]
    ]
    listing = f"build (primary)\n  {json.dumps(rules, indent=2)}\n"
    snapshot = start_fake_opencode(agent_workspace, repo, listing, OPENCODE_CONFIG_CONTENT='{"model": "own"}')
    config = json.loads(json.loads(get_assistant_text(snapshot))["variables"]["OPENCODE_CONFIG_CONTENT"])
    expected = {
        "task *": "deny",
        "edit *": {"*": "ask"},
        "bash *": {"*": "ask", "rm *": "deny"},
        "webfetch *": {"a": "ask", "*": "deny"},
    }
    # The last matching rule applies, so the comparison includes the order.
    assert json.dumps(config["agent"]["build"]["permission"]) == json.dumps(expected)
    assert (config["model"], config["subagent_depth"]) == ("own", 0)


def test_opencode_is_not_started_if_its_rules_are_unreadable(agent_workspace, repo):
    turn = start_fake_opencode(agent_workspace, repo, "build (primary)\n  [{")["turn"]
    assert (turn["errorCode"], "OPENCODE_PERMISSION" in turn["errorMessage"]) == ("AGENT_NOT_STARTED", True)
