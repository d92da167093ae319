import json
import shlex
import sys

import pytest

from tests.support.processes import is_running
from tests.support.server import wait_until
from tests.support.turns import (
    AGENT_COMMAND,
    LINES,
    add_agent,
    get_assistant_text,
    get_changes,
    record_turn,
    revert_turn,
    start_agent_turn,
    wait_for_turn_end,
)


def list_events(workspace):
    events, after = [], 0
    while after is not None:
        page = workspace.call("event/replay", after=after)
        events, after = events + page["events"], page["nextAfter"]
    return events


def get_session_info(workspace, *variables):
    return json.loads(
        get_assistant_text(
            wait_for_turn_end(workspace, start_agent_turn(workspace, ["report_session", *variables]))
        )
    )


def test_messages_plans_and_tool_calls_become_items(agent_workspace, repo):
    workspace = agent_workspace
    turn_id = start_agent_turn(
        workspace,
        ["send_thought", "Let me see."],
        ["send_plan", ["Look", "in_progress"], ["Fix", "pending"]],
        ["send_text", "word ", 5, 0.06],
        ["run_shell", "echo one; sleep 0.3; echo two; sleep 0.3; echo made > made", False],
        ["send_plan", ["Look", "completed"], ["Fix", "completed"]],
        ["send_text", "Done."],
    )
    snapshot = wait_for_turn_end(workspace, turn_id)

    assert [snapshot["turn"][key] for key in ("status", "stopReason", "agent")] == [
        "completed",
        "end_turn",
        "scripted",
    ]
    _, thought, plan, message, command, last = items = snapshot["items"]
    assert [item["kind"] for item in items[1:5]] == [
        "reasoning_summary",
        "plan",
        "assistant_message",
        "command_execution",
    ]
    assert {item["status"] for item in items} == {"completed"}
    assert [item["payload"]["text"] for item in (thought, message, last)] == [
        "Let me see.",
        "word " * 5,
        "Done.",
    ]
    assert plan["payload"]["plan"]["steps"] == [
        {"step": step, "status": "completed"} for step in ("Look", "Fix")
    ]
    assert command["payload"]["text"] == "one\ntwo\n"
    assert get_changes(workspace, turn_id) == {"made": "added"}

    texts, with_deltas = {}, set()
    for event in list_events(workspace):
        if event["type"] == "item.delta":
            texts[event["itemId"]] += event["payload"]["delta"]
            with_deltas.add(event["itemId"])
        elif event["type"].startswith("item."):
            text = event["payload"]["item"]["payload"].get("text", "")
            assert text.startswith(texts.get(event["itemId"], ""))
            texts[event["itemId"]] = text
    assert with_deltas == {message["id"], command["id"]}
    assert snapshot["sequence"] == event["sequence"]


def test_many_tokens_take_few_rows_and_long_text_continues_in_more_items(agent_workspace):
    steps = (
        ["send_text", "token ", 3000],
        ["send_text", "\x01", 1],
        ["send_text", "\x01" * 10_000, 15],
        ["run_shell", "seq 100000", False],
    )
    snapshot = wait_for_turn_end(agent_workspace, start_agent_turn(agent_workspace, *steps))
    assert get_assistant_text(snapshot) == "token " * 3000 + "\x01" * 150_001
    assert len(list_events(agent_workspace)) < 300
    output = snapshot["items"][-1]["payload"]
    assert output["truncated"]
    assert output["text"].endswith("99999\n100000\n")


def test_an_agent_that_has_unbounded_output_is_stopped(agent_workspace):
    turn_id = start_agent_turn(agent_workspace, ["send_text", "x" * 100_000, 100_000])
    wait_until(lambda: agent_workspace.call("turn/list")["turns"][0]["completedAt"])
    assert (
        agent_workspace.server.call("turn/read", turnId=turn_id)["turn"]["errorCode"]
        == "AGENT_OUTPUT_TOO_LARGE"
    )


def test_noise_and_broken_characters_on_its_output_are_tolerated(agent_workspace):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "half \ud83d"}}
    message = {
        "jsonrpc": "2.0",
        "method": "session/update",
        "params": {"sessionId": "SESSION", "update": update},
    }
    noise = f"Loading...\n[1]\n{'[' * 50_000}\n\ufeff{json.dumps(message)}\r\n"
    snapshot = wait_for_turn_end(
        agent_workspace,
        start_agent_turn(
            agent_workspace,
            ["write_raw", noise],
            ["send_text", " whole \U0001f600"],
            ["set_stop_reason", "max_tokens"],
        ),
    )
    assert get_assistant_text(snapshot) == "half \ufffd whole \U0001f600"
    assert (snapshot["turn"]["status"], snapshot["turn"]["stopReason"]) == ("completed", "max_tokens")


@pytest.mark.parametrize(
    ("step", "code", "expected_message"),
    [
        (["exit_abruptly", "out of cheese"], "AGENT_CRASHED", "status 3 before it had finished"),
        (["block_forever"], "AGENT_HUNG", "sent nothing for 8 seconds"),
        (["write_raw", "x" * 1024, 17 * 1024], "AGENT_OUTPUT_TOO_LARGE", "a line of more than 16 MiB"),
        (["raise_error", "no credit left"], "AGENT_ERROR", "no credit left"),
    ],
    ids=["crash", "hang", "huge line", "error"],
)
def test_a_fault_fails_the_turn_and_keeps_its_checkpoint(
    agent_workspace, repo, tmp_path, step, code, expected_message
):
    workspace = agent_workspace
    add_agent(workspace.server, AGENT_KEY="sk-not-for-clients")
    repo.commit({"a": LINES})
    steps = (
        ["write_file", "a", "half done\n"],
        ["spawn_daemon", str(tmp_path / "pid")],
        ["send_text", "Working"],
        step,
    )
    snapshot = wait_for_turn_end(workspace, turn_id := start_agent_turn(workspace, *steps, silenceSeconds=8))

    assert (snapshot["turn"]["status"], snapshot["turn"]["errorCode"]) == ("failed", code)
    assert expected_message in snapshot["turn"]["errorMessage"]
    assert ("out of cheese [hidden]" in snapshot["turn"]["errorMessage"]) == (code == "AGENT_CRASHED")
    assert get_assistant_text(snapshot) == "Working"
    assert workspace.call("thread/read")["thread"]["status"] == "failed"
    assert not is_running(int((tmp_path / "pid").read_text()))
    revert_turn(workspace, turn_id)
    assert repo.read("a") == LINES


@pytest.mark.parametrize(
    ("agent", "code", "expected_message"),
    [
        ({"AGENT_TRAITS": "logged-out"}, "AGENT_NEEDS_LOGIN", "Run `scripted login`"),
        ({"AGENT_TRAITS": "newer"}, "AGENT_PROTOCOL_ERROR", "uses version 2"),
        ({"WORKBENCH_AGENT_MODE": "unheard-of"}, "AGENT_ERROR", "the mode unheard-of"),
        (["sh", "-c", "echo unknown option --acp; exit 2"], "AGENT_CRASHED", "unknown option --acp"),
        (["sh", "-c", "echo Paste your code:; sleep 600"], "AGENT_HUNG", "Paste your code:"),
    ],
    ids=["login", "version", "mode", "wrong command", "waits at a prompt"],
)
def test_an_agent_that_cannot_begin_reports_the_cause(server, repo, agent, code, expected_message):
    if isinstance(agent, dict):
        add_agent(server, **agent)
    else:
        server.call("settings/update", agents={"scripted": {"command": agent}})
    workspace = server.open(repo)
    failed = wait_for_turn_end(
        workspace,
        start_agent_turn(workspace, ["send_text", "Hello"], silenceSeconds=4 if code == "AGENT_HUNG" else 60),
    )["turn"]
    assert (failed["status"], failed["errorCode"]) == ("failed", code)
    assert failed["errorMessage"].startswith("scripted ")
    assert expected_message in failed["errorMessage"]


def test_commands_come_only_from_the_users_settings_and_need_trust(start_server, repo, env):
    repo.write("agent", "#!/bin/sh\ntouch ran\n", 0o755)
    repo.write("settings.json", json.dumps({"agents": {"own": {"command": ["./agent"]}}}))
    server = start_server({"PATH": f".:{env['PATH']}"}, cwd=repo.path)
    workspace = server.open(repo)
    server.call(
        "project/update",
        projectId=workspace.project_id,
        settings={"agents": {"own": {"command": ["./agent"]}}},
    )
    server.call(
        "settings/update", agents={"relative": {"command": ["./agent"]}, "bare": {"command": ["agent"]}}
    )
    add_agent(server)

    for name in ("own", "relative", "bare", "gemini"):
        assert (
            workspace.expect_error("turn/start", prompt="p", messageId="m", agent=name).code
            == "INVALID_REQUEST"
        )
    listed = server.call("agent/list")
    assert {agent["name"]: bool(agent["problem"]) for agent in listed["agents"]} == {
        "relative": True,
        "bare": True,
        "scripted": False,
    }
    assert {"claude", "codex", "gemini", "qwen"} <= {preset["name"] for preset in listed["presets"]}
    server.open(repo, trusted=False)
    assert (
        workspace.expect_error("turn/start", prompt="p", messageId="m", agent="scripted").code
        == "PERMISSION_DENIED"
    )
    assert workspace.call("turn/list")["turns"] == []
    assert not (repo / "ran").exists()


def test_no_file_or_terminal_capability_is_offered(agent_workspace, repo):
    session_info = get_session_info(agent_workspace)
    assert session_info["cwd"] == str(repo.path)
    assert not (session_info["capabilities"]["terminal"] or any(session_info["capabilities"]["fs"].values()))
    reading = ["read_through_client", str(repo.write("a", "text"))]
    assert (
        get_assistant_text(wait_for_turn_end(agent_workspace, start_agent_turn(agent_workspace, reading)))
        == "refused: Method not found"
    )


def test_nobody_else_changes_the_workspace_during_an_agents_turn(agent_workspace):
    workspace = agent_workspace
    turn_id = start_agent_turn(workspace, ["wait_for_cancel"])
    assert workspace.expect_error("file/write", path="a", content="x", expectedSha256=None).code == "CONFLICT"
    assert workspace.expect_error("turn/complete", turnId=turn_id).code == "CONFLICT"
    assert workspace.expect_error("turn/start", prompt="p", messageId="m").code == "TURN_ALREADY_ACTIVE"
    assert workspace.call("turn/interrupt", turnId=turn_id)["turn"]["status"] == "interrupted"
    assert workspace.call("file/write", path="a", content="x", expectedSha256=None)["undoId"]


@pytest.mark.parametrize("last_step", ["wait_for_cancel", "block_forever"])
def test_another_server_interrupts_an_agent_whether_or_not_it_obeys(agent_workspace, start_server, last_step):
    other = agent_workspace.bind_to(start_server())
    turn_id = start_agent_turn(
        agent_workspace, ["write_file", "a", "agent\n"], ["send_text", "Working. "], [last_step]
    )
    other.server.wait_for_notification(
        "item.created", lambda event: event["payload"]["item"]["kind"] == "assistant_message"
    )

    result = other.call("turn/interrupt", turnId=turn_id)
    assert (result["accepted"], result["turn"]["status"]) == (True, "interrupted")
    assert ("cancelled" in get_assistant_text(wait_for_turn_end(other, turn_id))) == (
        last_step == "wait_for_cancel"
    )
    assert other.call("turn/changes", turnId=turn_id)["checkpoint"] == "complete"
    assert revert_turn(other, turn_id)["paths"] == ["a"]


@pytest.mark.parametrize("reason", ["server_stopped", "trust_withdrawn"])
def test_an_agent_ends_with_its_server_or_its_projects_trust(
    agent_workspace, start_server, repo, tmp_path, reason
):
    other = agent_workspace.bind_to(start_server())
    turn_id = start_agent_turn(
        agent_workspace,
        ["spawn_daemon", str(tmp_path / "pid")],
        ["write_file", "a", "x"],
        ["wait_for_cancel"],
    )
    wait_until((repo / "a").exists)
    agent_workspace.server.close() if reason == "server_stopped" else other.server.open(repo, trusted=False)

    assert wait_for_turn_end(other, turn_id)["turn"]["stopReason"] == reason
    assert other.call("turn/changes", turnId=turn_id)["checkpoint"] == "complete"
    assert not is_running(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize(
    ("traits", "is_resumed"),
    [("loads", True), ("loads claims-resume", True), ("loads forgets", False), ("", False)],
)
def test_the_next_turn_knows_of_the_last_and_of_its_revert(agent_workspace, traits, is_resumed):
    workspace = agent_workspace
    add_agent(workspace.server, AGENT_TRAITS=traits)
    first = start_agent_turn(workspace, ["write_file", "made", "x"], ["report_session"])
    before = json.loads(get_assistant_text(wait_for_turn_end(workspace, first)))
    revert_turn(workspace, first)
    after = get_session_info(workspace)

    assert before["prompt_context"] == ""
    assert (after["session"] == before["session"]) == is_resumed
    assert ("The answer was:" in after["prompt_context"]) != is_resumed
    assert "reverted the changes to made" in after["prompt_context"]


@pytest.mark.parametrize(
    ("traits", "reason"),
    [
        ("loads", None),
        ("loads load-needs-auth", "requires a login"),
        ("loads forgets", "not found"),
        ("", "supports neither"),
    ],
)
def test_a_turn_reports_that_its_session_was_not_resumed(agent_workspace, traits, reason):
    add_agent(agent_workspace.server, AGENT_TRAITS=traits)
    first, second = (
        wait_for_turn_end(agent_workspace, start_agent_turn(agent_workspace, ["send_text", "Hello"]))
        for _ in range(2)
    )
    assert "error" not in [item["kind"] for item in first["items"]]
    warnings = [item["payload"] for item in second["items"] if item["kind"] == "error"]
    assert [(warning["code"], reason in warning["text"]) for warning in warnings] == (
        [("AGENT_SESSION_NOT_RESUMED", True)] if reason else []
    )
    assert second["turn"]["status"] == "completed"


def test_a_session_is_not_resumed_in_another_directory(agent_workspace, repo):
    add_agent(agent_workspace.server, AGENT_TRAITS="loads")
    repo.commit()
    before = get_session_info(agent_workspace)
    agent_workspace.call("git/worktree/create")
    after = get_session_info(agent_workspace)
    assert after["session"] != before["session"] and "The answer was:" in after["prompt_context"]


@pytest.mark.parametrize("between", ["/compact", json.dumps([["set_stop_reason", "refusal"]])])
def test_a_revert_is_still_reported_after_a_command_or_a_refusal(agent_workspace, between):
    workspace = agent_workspace
    add_agent(workspace.server, AGENT_TRAITS="loads")
    revert_turn(
        workspace,
        wait_for_turn_end(workspace, start_agent_turn(workspace, ["write_file", "made", "x"]))["turn"]["id"],
    )
    wait_for_turn_end(workspace, workspace.start_turn(between, agent="scripted")["id"])
    context = get_session_info(workspace)["prompt_context"]
    assert "reverted the changes to made" in context and "refusal" not in context


@pytest.mark.parametrize(
    ("program", "variables", "mode", "added"),
    [
        ("claude-agent-acp", {}, "default", []),
        ("claude-agent-acp", {"WORKBENCH_AGENT_MODE": ""}, None, []),
        ("codex-acp", {"CODEX_API_KEY": "key"}, "workspace-write", ["DEFAULT_AUTH_REQUEST"]),
        (
            "opencode",
            {"WORKBENCH_AGENT_MODE": "plan", "OPENCODE_PERMISSION": "{}"},
            "plan",
            ["OPENCODE_PERMISSION"],
        ),
    ],
)
def test_a_known_agent_requests_approval_unless_its_environment_overrides_that(
    agent_workspace, repo, program, variables, mode, added
):
    path = repo.write(f"../{program}", f"#!/bin/sh\nexec {shlex.join(AGENT_COMMAND)}\n", 0o755)
    agent_workspace.server.call(
        "settings/update", agents={"scripted": {"command": [str(path)], "env": variables}}
    )
    session_info = get_session_info(agent_workspace, "DEFAULT_AUTH_REQUEST", "OPENCODE_PERMISSION")
    assert (
        session_info.get("mode"),
        [name for name, value in session_info["variables"].items() if value],
    ) == (mode, added)


def test_forked_threads_run_in_parallel_in_their_own_worktrees(agent_workspace, repo, tmp_path):
    repo.commit({"a": "one\n"})
    forks = [
        type(agent_workspace)(agent_workspace.server, agent_workspace.call("thread/fork")["thread"])
        for _ in range(2)
    ]
    turns = []
    for number, fork in enumerate(forks):
        fork.call("git/worktree/create")
        # Neither can finish unless both run at once.
        barrier_steps = (
            ["write_file", str(tmp_path / str(number)), ""],
            ["wait_for", str(tmp_path / str(1 - number))],
        )
        turns.append(start_agent_turn(fork, ["write_file", f"by{number}", "x"], *barrier_steps))
    for number, (fork, turn_id) in enumerate(zip(forks, turns, strict=True)):
        assert wait_for_turn_end(fork, turn_id)["turn"]["status"] == "completed"
        assert get_changes(fork, turn_id) == {f"by{number}": "added"}
    assert repo.get_status() == []

    forks[0].call("git/worktree/remove", disposition="clean", force=True)
    assert "only where it ran" in forks[0].expect_error("turn/revert", turnId=turns[0]).message


def test_the_sdk_is_not_loaded_for_a_clients_turn(start_server, repo, tmp_path):
    with open(tmp_path / "imports", "w") as imports:
        server = start_server({"PYTHONVERBOSE": "1"}, stderr=imports)
    with record_turn(server.open(repo)):
        server.call("agent/list")
    loaded = (tmp_path / "imports").read_text()
    assert "import 'core.application.turns.checkpoints'" in loaded or server.process.args[0] != sys.executable
    assert "import 'acp" not in loaded
