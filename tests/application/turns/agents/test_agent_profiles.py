"""Options, modes, slash commands, images and mentions."""

import base64
import json
import sys

import pytest

from tests.support import models_agent
from tests.support.turns import add_agent, get_assistant_text, start_agent_turn, wait_for_turn_end

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(20)).decode()


@pytest.fixture
def workspace(agent_workspace):
    return agent_workspace


def run_turn(workspace, *steps, **params):
    return wait_for_turn_end(workspace, start_agent_turn(workspace, *steps, ["report_session"], **params))


def get_session_info(snapshot):
    return json.loads(get_assistant_text(snapshot))


def select_option(workspace, option_id, value):
    workspace.call("agent/configure", agent="scripted", optionId=option_id, value=value)


def read_profile(workspace):
    return workspace.call("agent/read", agent="scripted")["profile"]


def test_a_probe_lists_options_and_commands_and_a_selection_reaches_the_agent(workspace, server):
    add_agent(server, AGENT_TRAITS="options modes commands loads", WORKBENCH_AGENT_MODE="plan")
    assert read_profile(workspace) is None
    profile = workspace.call("agent/probe", agent="scripted")["profile"]
    values = {option["id"]: option["value"] for option in profile["options"]}
    assert values == {"permissions": "plan", "model": "small", "fast": "false"}
    assert [(command["name"], command["hint"]) for command in profile["commands"]] == [
        ("compact", None),
        ("review", "what to look for"),
    ]
    assert workspace.call("turn/list")["turns"] == []
    error = workspace.expect_error("agent/configure", agent="scripted", optionId="model", value="huge")
    assert error.code == "INVALID_REQUEST"

    select_option(workspace, "model", "large")
    select_option(workspace, "fast", "true")
    expected = {"permissions": "plan", "model": "large", "fast": True}
    assert get_session_info(run_turn(workspace))["options"] == expected
    # Only this model has the option, and the resumed session announces no commands.
    select_option(workspace, "effort", "high")
    assert get_session_info(run_turn(workspace))["options"] == expected | {"effort": "high"}
    assert read_profile(workspace)["commands"] == profile["commands"]


def test_modes_are_an_option_whose_selection_follows_the_agent(workspace, server):
    add_agent(server, AGENT_TRAITS="modes")
    run_turn(workspace)
    (option,) = read_profile(workspace)["options"]
    select_option(workspace, option["id"], "plan")
    assert get_session_info(run_turn(workspace, ["switch_mode", "ask"]))["mode"] == "plan"
    assert read_profile(workspace)["selected"] == {option["id"]: "ask"}


def test_models_outside_the_config_options_are_an_option(workspace, server):
    server.call("settings/update", agents={"scripted": {"command": [sys.executable, models_agent.__file__]}})
    assert get_assistant_text(run_turn(workspace)) == "auto"
    (option,) = read_profile(workspace)["options"]
    assert (option["category"], [choice["name"] for choice in option["choices"]]) == (
        "model",
        ["Auto", "Pro"],
    )
    select_option(workspace, option["id"], "pro")
    assert get_assistant_text(run_turn(workspace)) == "pro"


def test_a_withdrawn_model_is_a_warning_and_a_withdrawn_mode_fails_the_turn(workspace, server):
    add_agent(server, AGENT_TRAITS="options commands")
    workspace.call("agent/probe", agent="scripted")
    select_option(workspace, "model", "large")
    select_option(workspace, "permissions", "plan")
    add_agent(server, AGENT_TRAITS="options", AGENT_MODELS="small", AGENT_MODES="ask")
    snapshot = run_turn(workspace)
    assert "did not accept plan as its Permissions" in snapshot["turn"]["errorMessage"]
    assert [item["payload"]["code"] for item in snapshot["items"][1:]] == ["AGENT_OPTION_NOT_SET"]
    assert read_profile(workspace)["selected"] == {"model": "small", "permissions": "ask"}


def test_a_failed_probe_reports_the_cause(workspace, server):
    add_agent(server, AGENT_TRAITS="logged-out")
    assert "needs a login" in str(workspace.expect_error("agent/probe", agent="scripted"))


def test_images_and_mentioned_files_are_content_blocks(workspace, server, repo, tmp_path):
    repo.commit({"src/a.py": "", "my notes.md": "", "unmentioned": ""})
    (tmp_path / "outside").touch()
    (repo.path / "link").symlink_to(tmp_path / "outside")
    prompt = (
        f'See @src/a.py, @"my notes.md" (@src) @src/a.py me@unmentioned @missing @link @{tmp_path}/outside'
    )
    add_agent(server, AGENT_TRAITS="images", AGENT_SCRIPTS=json.dumps({prompt: [["report_session"]]}))
    image_id = workspace.call("image/add", data=PNG)["imageId"]
    turn = workspace.start_turn(prompt, agent="scripted", imageIds=[image_id])
    snapshot = wait_for_turn_end(workspace, turn["id"])
    assert snapshot["turn"]["imageIds"] == [image_id]
    assert workspace.call("image/read", imageId=image_id)["data"] == PNG
    image, *links = get_session_info(snapshot)["attachments"]
    assert image == {"type": "image", "mimeType": "image/png", "data": PNG}
    assert [link["uri"] for link in links] == [
        (repo.path / name).as_uri() for name in ("src/a.py", "my notes.md", "src")
    ]


def test_an_image_is_never_dropped_silently(workspace, server):
    add_agent(server)
    for data in ("not base64!", "é", base64.b64encode(b"<svg/>").decode()):
        assert workspace.expect_error("image/add", data=data).code == "INVALID_REQUEST"
    error = workspace.expect_error("turn/start", prompt="Look", messageId="1", imageIds=["img_missing"])
    assert error.code == "INVALID_REQUEST"
    snapshot = run_turn(workspace, imageIds=[workspace.call("image/add", data=PNG)["imageId"]])
    assert "does not accept images" in snapshot["turn"]["errorMessage"]


def test_only_a_command_that_the_stop_ended_is_marked_stopped(workspace, server):
    add_agent(server)
    turn_id = start_agent_turn(
        workspace,
        ["run_shell", "false", False],
        ["send_tool_updates", {"title": "unreported", "status": "in_progress"}],
        ["wait_for_cancel"],
        ["send_tool_updates", {"title": "reported", "status": "failed"}],
    )
    server.wait_for_notification(
        "item.created", lambda event: event["payload"]["item"]["summary"] == "unreported"
    )
    workspace.call("turn/interrupt", turnId=turn_id)
    items = wait_for_turn_end(workspace, turn_id)["items"]
    assert {
        item["summary"]: item["payload"].get("stopped") for item in items if item["status"] == "failed"
    } == {
        "false": None,
        "unreported": True,
        "reported": True,
    }
