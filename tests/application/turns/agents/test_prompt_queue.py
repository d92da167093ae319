import pytest

from tests.support.server import wait_until
from tests.support.turns import get_assistant_text, wait_for_turn_end


@pytest.fixture
def workspace(agent_workspace):
    return agent_workspace


def enqueue_prompt(workspace, prompt, **params):
    return workspace.call(
        "queue/add", **{"agent": "scripted", "prompt": prompt, "messageId": prompt} | params
    )


def read_queue(workspace):
    queue = workspace.call("queue/list")
    return [entry["prompt"] for entry in queue["prompts"]], queue["isPaused"]


def wait_for_answer(workspace, prompt):
    event = workspace.server.wait_for_notification(
        "turn.started", lambda event: event["payload"]["turn"]["prompt"] == prompt
    )
    return get_assistant_text(wait_for_turn_end(workspace, event["turnId"]))


def list_prompts(workspace):
    return [turn["prompt"] for turn in reversed(workspace.call("turn/list")["turns"])]


def test_prompts_are_sent_in_order_once_each_and_a_removed_one_is_not(workspace):
    turn = workspace.start_turn("Work")
    for prompt in ("first", "removed", "first", "second"):
        enqueue_prompt(workspace, prompt)
    assert workspace.call("queue/remove", messageId="removed")["accepted"]
    assert read_queue(workspace) == (["first", "second"], False)
    workspace.call("turn/complete", turnId=turn["id"])
    assert wait_for_answer(workspace, "second") == "You said: second"
    assert not workspace.call("queue/remove", messageId="first")["accepted"]
    assert enqueue_prompt(workspace, "first") == {"prompts": [], "isPaused": False}
    assert list_prompts(workspace) == ["Work", "first", "second"]


@pytest.mark.parametrize("status", ["failed", "interrupted"])
def test_a_turn_that_does_not_complete_pauses_the_queue(workspace, status):
    turn = workspace.start_turn("Work")
    enqueue_prompt(workspace, "next")
    workspace.call("turn/complete", turnId=turn["id"], status=status)
    wait_until(lambda: read_queue(workspace) == (["next"], True))
    assert list_prompts(workspace) == ["Work"]
    assert workspace.call("queue/resume")["prompts"] == []
    assert list_prompts(workspace) == ["Work", "next"]


def test_a_prompt_that_cannot_be_sent_is_kept_and_resuming_reports_why(workspace, server):
    turn = workspace.start_turn("Work")
    enqueue_prompt(workspace, "next")
    server.call("settings/update", agents={"scripted": None})
    workspace.call("turn/complete", turnId=turn["id"])
    wait_until(lambda: read_queue(workspace) == (["next"], True))
    assert "No agent named scripted" in str(workspace.expect_error("queue/resume"))
    assert read_queue(workspace) == (["next"], True)


def test_a_queue_outlives_its_server_paused(workspace, start_server):
    workspace.start_turn("Work")
    remote = workspace.bind_to(start_server())
    enqueue_prompt(remote, "next")
    assert read_queue(workspace) == (["next"], False)
    remote.server.kill()
    assert read_queue(workspace) == (["next"], True)


def test_the_queue_is_bounded(workspace):
    workspace.start_turn("Work")
    for index in range(3):
        enqueue_prompt(workspace, "x" * 250_000, messageId=str(index))
    error = workspace.expect_error("queue/add", agent="scripted", prompt="x" * 250_000, messageId="last")
    assert "The queue is full" in str(error)
