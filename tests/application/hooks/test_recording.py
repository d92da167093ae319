"""Terminal agents' Turns, through `workbench hook` and the background server."""

import json
import sys

import pytest

from tests.application.hooks.terminal_agent import TerminalAgent
from tests.support.daemon import stop_daemon
from tests.support.server import wait_until
from tests.support.turns import revert_turn

BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}


@pytest.fixture
def workspace(server, repo):
    """The trusted workspace of `repo`, with the Thread that hooks use."""
    repo.commit({"a.txt": "a\n"})
    return server.open(repo)


@pytest.fixture
def start_agent(repo, env, database):
    agents = []

    def start_process(name="claude", directory=repo.path):
        agents.append(TerminalAgent(name, directory, env | {"WORKBENCH_DATABASE": str(database)}))
        return agents[-1]

    yield start_process
    for agent in agents:
        agent.kill()


def list_turns(workspace):
    return [
        turn for turn in reversed(workspace.call("turn/list")["turns"]) if turn["stopReason"] != "recorded"
    ]


def list_items(workspace, turn):
    return workspace.server.call("turn/read", turnId=turn["id"])["items"]


def list_changed_paths(workspace, turn):
    return [file["path"] for file in workspace.call("turn/changes", turnId=turn["id"])["files"]]


def wait_for_status(workspace, status):
    return wait_until(lambda: (turn := list_turns(workspace)[-1])["status"] == status and turn)


def test_each_prompt_is_a_turn_and_the_workspace_is_free_between_them(workspace, repo, start_agent, cli):
    agent = start_agent()
    agent.report("UserPromptSubmit", prompt="Edit a")
    read = {"tool_name": "Read", "tool_use_id": "1", "tool_input": {"file_path": str(repo / ".env")}}
    edit = {
        "tool_name": "Write",
        "tool_use_id": "2",
        "tool_input": {"file_path": str(repo / "a.txt"), "content": "b\n"},
    }
    agent.report("PreToolUse", **read)
    agent.report("PostToolUse", **read, tool_response="SECRET=1")
    agent.report("PreToolUse", **edit)
    agent.report("PermissionRequest", tool_name="Write", tool_input=edit["tool_input"])
    assert list_turns(workspace)[0]["status"] == "waiting_approval"
    assert workspace.call("thread/read")["thread"]["status"] == "waiting"
    repo.write("a.txt", "b\n")
    agent.report("PostToolUse", **edit, tool_response={})
    assert list_turns(workspace)[0]["status"] == "running"
    assert cli("stage", "a.txt").returncode == 4
    agent.report("Stop", last_assistant_message="Done.")

    assert cli("stage", "a.txt").returncode == 0
    repo.write("mine.txt", "mine\n")
    agent.report("UserPromptSubmit", prompt="Add c")
    agent.report("PreToolUse", **BASH, tool_use_id="3")
    agent.report("PermissionRequest", **BASH)
    repo.write("c.txt", "c\n")
    agent.report("Stop")

    first, second = list_turns(workspace)
    assert (first["prompt"], first["agent"], first["source"], first["status"]) == (
        "Edit a",
        "claude",
        "hook",
        "completed",
    )
    items = list_items(workspace, first)
    assert [(item["kind"], item["status"], item["summary"]) for item in items[1:]] == [
        ("tool_call", "completed", "Read .env"),
        ("file_change", "completed", "Write a.txt"),
        ("assistant_message", "completed", "Done."),
    ]
    assert "SECRET" not in json.dumps(items)
    assert list_items(workspace, second)[1]["status"] == "declined"
    assert [list_changed_paths(workspace, turn) for turn in (first, second)] == [["a.txt"], ["c.txt"]]
    checkpoints = workspace.call("checkpoint/list")["checkpoints"]
    assert [each["turnId"] for each in checkpoints if each["reason"] == "tool"] == [second["id"], first["id"]]
    revert_turn(workspace, second["id"])
    assert repo.get_status() == ["M  a.txt", "?? mine.txt"]


def test_a_turn_without_a_finish_event_ends_and_later_work_is_still_recorded(
    workspace, repo, start_agent, cli
):
    agent = start_agent()
    agent.report("UserPromptSubmit", prompt="First")
    agent.report("UserPromptSubmit", prompt="Second")
    assert "Second" in cli("hooks", "end").stdout
    agent.report("PreToolUse", **BASH)
    repo.write("late.txt", "late\n")
    agent.kill()
    last = wait_for_status(workspace, "interrupted")
    assert [(turn["prompt"], turn["stopReason"]) for turn in list_turns(workspace)] == [
        ("First", "next_prompt"),
        ("Second", "ended_by_user"),
        ("(continued) Second", "agent_exited"),
    ]
    repo.write("mine.txt", "mine\n")
    assert list_changed_paths(workspace, last) == ["late.txt"]


def test_a_turn_outlives_the_background_server_but_not_its_agent(workspace, start_agent, database):
    agent = start_agent()
    for prompt in ("First", "Second"):
        agent.report("Stop")
        agent.report("UserPromptSubmit", prompt=prompt)
        stop_daemon(database)
        assert list_turns(workspace)[-1]["status"] == "running"
    agent.kill()
    assert [turn["stopReason"] for turn in list_turns(workspace)] == ["completed", "agent_exited"]


def test_two_agents_are_recorded_and_each_may_run_tests(workspace, repo, start_agent, cli):
    repo.commit({"test_a.py": "import unittest\nclass T(unittest.TestCase):\n def test(self): pass\n"})
    claude, gemini = start_agent(), start_agent("gemini")
    claude.report("UserPromptSubmit", prompt="One")
    gemini.report("BeforeAgent", prompt="Two")
    status, output = gemini.run_workbench("test", "unittest")
    assert status == 0, output
    assert cli("test", "unittest").returncode == 4
    claude.report("Stop")
    assert workspace.call("thread/read")["thread"]["status"] == "running"
    assert claude.run_workbench("test", "unittest")[0] == 4
    gemini.report("AfterAgent")
    assert [(turn["agent"], turn["status"]) for turn in list_turns(workspace)] == [
        ("claude", "completed"),
        ("gemini", "completed"),
    ]
    assert workspace.call("thread/read")["thread"]["status"] == "idle"


def test_the_overlap_of_two_turns_is_shown_before_a_revert(workspace, repo, start_agent, cli):
    claude, gemini = start_agent(), start_agent("gemini")
    claude.report("UserPromptSubmit", prompt="One")
    repo.write("own", "claude\n")
    gemini.report("BeforeAgent", prompt="Two")
    repo.write("shared", "either\n")
    claude.report("Stop")
    repo.write("later", "gemini\n")
    gemini.report("AfterAgent")
    first, second = list_turns(workspace)
    changes = workspace.call("turn/changes", turnId=first["id"])
    assert {file["path"]: file["shared"] for file in changes["files"]} == {"own": False, "shared": True}
    assert [(overlap["turnId"], overlap["number"]) for overlap in changes["overlaps"]] == [(second["id"], 2)]
    assert "Turn 2: Two (gemini). The changes to shared may be" in cli("revert", "1", "--dry-run").stdout
    assert revert_turn(workspace, first["id"], excludedPaths=["shared"])["notices"] == []


def test_waiting_ends_when_the_approved_command_starts(workspace, start_agent):
    agent = start_agent()
    call = {"tool_name": "Bash", "tool_input": {"command": "tail -f /dev/null"}}
    agent.report("UserPromptSubmit", prompt="Serve")
    agent.report("PreToolUse", **call)
    agent.report("PermissionRequest", **call)
    wait_for_status(workspace, "waiting_approval")
    agent.start_command("while kill -0 $PPID; do timeout 1 tail -f '/dev/null'; done")
    assert list_items(workspace, wait_for_status(workspace, "running"))[1]["status"] == "in_progress"


@pytest.mark.parametrize(
    ("name", "event", "record", "status"),
    [
        ("gemini", "BeforeAgent", {"type": "info", "content": "Request cancelled."}, "interrupted"),
        (
            "codex",
            "UserPromptSubmit",
            {"payload": {"type": "task_complete", "turn_id": "t", "error": {"message": "400"}}},
            "failed",
        ),
    ],
)
def test_a_stop_that_only_the_transcript_shows_ends_the_turn(
    workspace, start_agent, tmp_path, name, event, record, status
):
    transcript = tmp_path / "transcript.jsonl"
    start_agent(name).report(event, prompt="Work", turn_id="t", transcript_path=str(transcript))
    transcript.write_text(f"not JSON\n{json.dumps(record)}\n")
    wait_for_status(workspace, status)


def test_gemini_reports_an_api_error_as_a_stop_but_the_turn_fails(workspace, repo, tmp_path):
    transcript = tmp_path / "transcript.jsonl"
    payload = {"session_id": "s", "transcript_path": str(transcript), "prompt_response": "[no response text]"}
    params = {"agent": "gemini", "cwd": str(repo.path), "payload": payload}
    workspace.server.call("hook/report", event="BeforeAgent", **params)
    transcript.write_text('{"type": "error", "content": "[API Error: 400]"}\n')
    workspace.server.call("hook/report", event="AfterAgent", **params)
    [turn] = list_turns(workspace)
    assert (turn["status"], turn["errorMessage"], len(list_items(workspace, turn))) == (
        "failed",
        "[API Error: 400]",
        1,
    )


def test_nothing_is_recorded_outside_a_trusted_project(server, repo, start_agent, tmp_path):
    workspace = server.open(repo, trusted=False)
    for directory in (repo.path, tmp_path):
        agent = start_agent(directory=directory)
        agent.report("UserPromptSubmit", prompt="Work")
        agent.report("PreToolUse", **BASH)
    assert (list_turns(workspace), len(server.call("project/list")["projects"])) == ([], 1)


def test_missed_checkpoints_show_on_the_turn(workspace, repo, start_agent, cli):
    def report(event, ancestor_ids=(), **fields):
        params = {"agent": "claude", "cwd": str(repo.path), "ancestorProcessIds": list(ancestor_ids)}
        workspace.server.call("hook/report", event=event, payload={"session_id": "s"} | fields, **params)

    hook_shell = start_agent()
    hook_shell.kill()
    report("UserPromptSubmit", prompt="Work")
    report("PreToolUse", [hook_shell.process.pid], **BASH, tool_use_id="1")
    report("PostToolUse", **BASH, tool_use_id="2")
    [turn] = list_turns(workspace)
    late, unreported = [
        item["payload"]["text"] for item in list_items(workspace, turn) if item["kind"] == "error"
    ]
    assert turn["missedCheckpointCount"] == 2
    assert "before `make` was missed. The hook timed out" in late and "did not report" in unreported
    assert "2 checkpoints" in cli("turns").stdout


FAKE_CLAUDE = f"""#!{sys.executable}
import json, os, pathlib, subprocess, sys
plugin = [argument.partition("=")[2] for argument in sys.argv if argument.startswith("--plugin-dir=")]
paths = [*(f"{{path}}/hooks/hooks.json" for path in plugin), os.path.expanduser("~/.claude/settings.json")]
def report(event, **fields):
    for path in filter(os.path.exists, [] if "--bare" in sys.argv else paths):
        command = json.load(open(path))["hooks"][event][0]["hooks"][0]["command"]
        subprocess.run(command, shell=True, input=json.dumps({{"session_id": "s", **fields}}).encode())
for name in ("one", "two"):
    report("UserPromptSubmit", prompt=name)
    pathlib.Path(name).write_text(name)
    if name == "one":
        report("Stop")
"""


@pytest.mark.parametrize(
    ("is_installed", "command", "expected"),
    [
        (False, ["claude"], {"one": ["one"], "two": ["two"]}),
        (True, ["claude"], {"one": ["one"], "two": ["two"]}),
        (False, ["claude", "--bare"], {"claude --bare": ["one", "two"]}),
        (True, ["sh", "-c", "claude"], {"sh -c claude": ["one", "two"]}),
    ],
    ids=["for one run", "installed", "hooks do not fire", "another command"],
)
def test_run_records_each_prompt_or_else_one_turn(
    workspace, cli, env, tmp_path, is_installed, command, expected
):
    (tmp_path / "claude").write_text(FAKE_CLAUDE)
    (tmp_path / "claude").chmod(0o755)
    if is_installed:
        workspace.server.call("hooks/install", agents=["claude"])
    result = cli("run", "--json", "--", *command, env={"PATH": f"{tmp_path}:{env['PATH']}"})
    turns = list_turns(workspace)
    assert json.loads(result.stdout)["turnIds"] == [turn["id"] for turn in turns], result.stderr
    assert {turn["prompt"]: list_changed_paths(workspace, turn) for turn in turns} == expected
    assert all(turn["completedAt"] for turn in turns)
