"""Real agents against a scripted chat endpoint on loopback. WORKBENCH_TEST_<AGENT> gives each one's program."""

import json
import os
from pathlib import Path

import pytest

from tests.fakes.loopback import Loopback, Reply
from tests.support.turns import (
    get_assistant_text,
    respond_to_approval,
    revert_turn,
    wait_for_approval,
    wait_for_turn_end,
)

QWEN = os.environ.get("WORKBENCH_TEST_QWEN")
OPENCODE = os.environ.get("WORKBENCH_TEST_OPENCODE")

QWEN_SETTINGS = {
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"todoWrite": {"enabled": True}},
}
CODE = '"""Sums."""\n\n\ndef add(a, b):\n    return a - b\n'
TEST = "import unittest\nfrom sums import add\nclass T(unittest.TestCase):\n def test(self): assert add(1, 2) == 3\n"


class ChatEndpoint(Loopback):
    """Streams the next of `replies` to each request that offers tools: a text, or a tool and its arguments."""

    def __init__(self, replies):
        super().__init__()
        self.replies = replies
        self.conversations = []

    def handle_request(self, request):
        body = request.json()
        reply = "{}"
        if body.get("tools") and self.replies:
            self.conversations.append(json.dumps(body["messages"]))
            reply = self.replies.pop(0)
        if isinstance(reply, str):
            deltas, reason = [{"content": word} for word in reply.partition(" ")], "stop"
        else:
            function = {"name": reply[0], "arguments": json.dumps(reply[1])}
            call = {"index": 0, "id": os.urandom(4).hex(), "type": "function", "function": function}
            deltas, reason = [{"tool_calls": [call]}], "tool_calls"
        choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": reason}]
        chunks = [
            json.dumps({"id": "chat", "model": "scripted", "choices": [{"index": 0} | each]})
            for each in choices
        ]
        stream = "".join(f"data: {chunk}\n\n" for chunk in (*chunks, "[DONE]"))
        return Reply(body=stream.encode(), headers={"Content-Type": "text/event-stream"})


@pytest.fixture
def qwen_ws(server, repo, env):
    if not QWEN:
        pytest.skip("Set WORKBENCH_TEST_QWEN to an installed `qwen`")
    settings = Path(env["HOME"], ".qwen/settings.json")
    settings.parent.mkdir()
    settings.write_text(json.dumps(QWEN_SETTINGS))
    repo.commit({"sums.py": CODE, "test_sums.py": TEST, ".gitignore": "__pycache__\n"})
    return server.open(repo)


def configure_qwen(workspace, chat):
    variables = {
        "OPENAI_API_KEY": "scripted-key",
        "OPENAI_BASE_URL": f"{chat.url}/v1",
        "OPENAI_MODEL": "scripted",
    }
    preset = next(
        preset for preset in workspace.server.call("agent/list")["presets"] if preset["name"] == "qwen"
    )
    workspace.server.call(
        "settings/update", agents={"qwen": {"command": [QWEN, *preset["command"][1:]], "env": variables}}
    )


def test_prompt_approve_review_test_and_revert(qwen_ws, repo):
    workspace, path = qwen_ws, str(repo / "sums.py")
    replies = [
        ("todo_write", {"todos": [{"id": "1", "content": "Fix the sign", "status": "in_progress"}]}),
        ("read_file", {"file_path": path}),
        ("edit", {"file_path": path, "old_string": "a - b", "new_string": "a + b"}),
        ("run_shell_command", {"command": "touch approved", "is_background": False}),
        "Fixed it.",
    ]
    with ChatEndpoint(replies) as chat:
        configure_qwen(workspace, chat)
        assert workspace.call("test/run", commandId="unittest")["exitCode"] == 1
        turn_id = workspace.start_turn("Mend the sum", agent="qwen")["id"]
        edit = wait_for_approval(workspace)
        assert (edit["category"], edit["request"]["paths"], repo.read("sums.py")) == (
            "file_write",
            ["sums.py"],
            CODE,
        )
        respond_to_approval(workspace, edit, "approved_once")
        command = wait_for_approval(workspace)
        assert (command["category"], command["request"]["command"]) == ("command", "touch approved")
        respond_to_approval(workspace, command, "approved_once")
        snapshot = wait_for_turn_end(workspace, turn_id)
        assert (snapshot["turn"]["status"], get_assistant_text(snapshot)) == ("completed", "Fixed it.")
        assert {"plan", "tool_call", "file_change", "command_execution"} <= {
            item["kind"] for item in snapshot["items"]
        }

        diff = workspace.get_diff(turnId=turn_id)
        assert list(diff) == ["approved", "sums.py"]
        assert diff["sums.py"]["hunks"][0]["lines"][-1]["text"] == "    return a + b"
        assert workspace.call("test/run", commandId="unittest", turnId=turn_id)["exitCode"] == 0
        repo.write("sums.py", repo.read("sums.py").replace("Sums.", "My sums."))
        revert_turn(workspace, turn_id)
        assert repo.read("sums.py") == CODE.replace("Sums.", "My sums.")

        replies.append(("run_shell_command", {"command": "rm test_sums.py", "is_background": False}))
        second = workspace.start_turn("Try another way", agent="qwen")["id"]
        wait_for_approval(workspace)
        assert workspace.call("turn/interrupt", turnId=second)["turn"]["status"] == "interrupted"
        assert repo.get_status() == [" M sums.py"]
        # It resumed its session, and its context held only the revert.
        assert "Fixed it." in chat.conversations[-1]
        assert "The answer was" not in chat.conversations[-1]
        assert "reverted the changes" in chat.conversations[-1]


def test_without_a_login_it_says_so(qwen_ws):
    qwen_ws.server.call("settings/update", agents={"qwen": {"command": [QWEN, "--acp"]}})
    failed = wait_for_turn_end(qwen_ws, qwen_ws.start_turn("Hello", agent="qwen")["id"])["turn"]
    assert failed["errorCode"] == "AGENT_NEEDS_LOGIN"


def test_the_selected_answer_to_a_qwen_question_reaches_the_model(qwen_ws):
    workspace = qwen_ws
    options = [{"label": label, "description": "An engine"} for label in ("PostgreSQL", "SQLite")]
    question = {"question": "Which database?", "header": "Database", "options": options, "multiSelect": False}
    with ChatEndpoint([("ask_user_question", {"questions": [question]}), "Noted."]) as chat:
        configure_qwen(workspace, chat)
        turn_id = workspace.start_turn("Add storage", agent="qwen")["id"]
        approval = wait_for_approval(workspace)
        request = approval["request"]
        assert "Which database?" in request["title"] + request["text"]
        [option] = [option for option in request["options"] if option["name"] == "SQLite"]
        workspace.server.call(
            "approval/respond", approvalId=approval["id"], decision=option["decision"], optionId=option["id"]
        )
        assert get_assistant_text(wait_for_turn_end(workspace, turn_id)) == "Noted."
    [tool_result] = [
        json.dumps(message) for message in json.loads(chat.conversations[-1]) if message["role"] == "tool"
    ]
    assert "SQLite" in tool_result and "PostgreSQL" not in tool_result


@pytest.fixture
def start_opencode_turn(server, repo, env):
    """Return a function that starts an OpenCode Turn with the user's `config`, and gives its workspace and id."""
    if not OPENCODE:
        pytest.skip("Set WORKBENCH_TEST_OPENCODE to an installed `opencode`")
    repo.commit({"sums.py": CODE})

    def start_turn(chat, config, **variables):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{chat.url}/v1", "apiKey": "scripted-key"},
            "models": {"scripted": {}},
        }
        config_path = Path(env["HOME"], ".config/opencode/opencode.json")
        config_path.parent.mkdir(parents=True)
        config_path.write_text(
            json.dumps({"provider": {"local": provider}, "model": "local/scripted", **config})
        )
        variables |= {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        }
        server.call("settings/update", agents={"opencode": {"command": [OPENCODE, "acp"], "env": variables}})
        workspace = server.open(repo)
        return workspace, workspace.start_turn("Work", agent="opencode")["id"]

    return start_turn


DENY_RULES = {"permission": {"bash": {"rm *": "deny"}, "edit": "deny"}}


@pytest.mark.parametrize(
    "config", [DENY_RULES, {"agent": {"build": DENY_RULES}}], ids=["global", "per agent"]
)
def test_opencode_keeps_deny_rules_and_requests_permission_for_the_rest(start_opencode_turn, repo, config):
    replies = [
        ("bash", {"command": "rm sums.py", "description": "Remove"}),
        ("write", {"filePath": str(repo / "sums.py"), "content": ""}),
        ("task", {"description": "Delegate", "prompt": "Run a command", "subagent_type": "general"}),
        ("bash", {"command": "echo output; exit 3", "description": "Fail"}),
        "Done.",
    ]
    with ChatEndpoint(replies) as chat:
        workspace, turn_id = start_opencode_turn(chat, config)
        approval = wait_for_approval(workspace)
        assert approval["request"]["command"] == "echo output; exit 3"
        respond_to_approval(workspace, approval, "approved_once")
        snapshot = wait_for_turn_end(workspace, turn_id)
    assert (get_assistant_text(snapshot), repo.get_status()) == ("Done.", [])
    command = [item for item in snapshot["items"] if item["kind"] == "command_execution"][-1]
    assert (command["status"], command["payload"]["text"], command["payload"]["exitCode"]) == (
        "failed",
        "output\n",
        3,
    )


def test_opencode_plan_mode_stays_read_only(start_opencode_turn, repo):
    with ChatEndpoint([("write", {"filePath": str(repo / "sums.py"), "content": ""}), "Done."]) as chat:
        workspace, turn_id = start_opencode_turn(chat, {}, WORKBENCH_AGENT_MODE="plan")
        snapshot = wait_for_turn_end(workspace, turn_id)
    assert (get_assistant_text(snapshot), snapshot["approvals"], repo.get_status()) == ("Done.", [], [])
