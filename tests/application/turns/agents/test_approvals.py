import json
import time

from tests.support.server import wait_until
from tests.support.turns import (
    LINES,
    get_assistant_text,
    respond_to_approval,
    start_agent_turn,
    wait_for_approval,
    wait_for_turn_end,
)


def list_item_statuses(snapshot):
    return [(item["kind"], item["status"]) for item in snapshot["items"][1:-1]]


def test_nothing_is_granted_until_it_is_answered_from_any_server(agent_workspace, start_server, repo):
    repo.commit({"a": LINES})
    other = agent_workspace.bind_to(start_server())
    turn_id = start_agent_turn(
        agent_workspace,
        ["edit_file", "a", LINES.replace("line 15\n", "agent\n")],
        ["report_session"],
        silenceSeconds=8,
    )
    approval = wait_for_approval(other)

    assert (approval["category"], approval["status"], approval["request"]["paths"]) == (
        "file_write",
        "pending",
        ["a"],
    )
    [edit] = approval["request"]["edits"]
    assert (edit["firstLine"], edit["newText"].split("\n")[2:5]) == (12, ["line 14", "agent", "line 16"])
    # Elapsed time is under test: a pending Approval must outlast `silenceSeconds`.
    time.sleep(9)
    assert other.server.call("turn/read", turnId=turn_id)["turn"]["status"] == "waiting_approval"
    assert other.call("thread/read")["thread"]["status"] == "waiting"
    assert repo.read("a") == LINES

    answered = respond_to_approval(other, approval, "approved_once")
    assert answered["resolvedAt"]
    assert other.server.wait_for_notification("approval.resolved")["payload"]["approval"] == answered
    snapshot = wait_for_turn_end(other, turn_id)
    assert snapshot["approvals"] == [answered]
    assert list_item_statuses(snapshot) == [("file_change", "completed"), ("approval_request", "completed")]
    assert json.loads(get_assistant_text(snapshot))["answers"] == ["allow_once"]
    assert "agent" in repo.read("a")
    assert respond_to_approval(other, approval, "approved_once") == answered
    assert other.server.expect_error(
        "approval/respond", approvalId=approval["id"], decision="denied"
    ).code == ("APPROVAL_EXPIRED")


def test_a_denial_reaches_the_agent_and_once_means_once(agent_workspace, repo):
    workspace = agent_workspace
    turn_id = start_agent_turn(workspace, *[["run_shell", "echo ran >> log"]] * 2, ["report_session"])
    respond_to_approval(workspace, wait_for_approval(workspace), "approved_once")
    second = wait_for_approval(workspace)
    assert (second["category"], second["request"]["command"]) == ("command", "echo ran >> log")
    denied = workspace.server.call(
        "approval/respond", approvalId=second["id"], decision="denied", message="Enough"
    )
    assert denied["approval"]["decision"] == {"decision": "denied", "message": "Enough"}

    snapshot = wait_for_turn_end(workspace, turn_id)
    assert json.loads(get_assistant_text(snapshot))["answers"] == ["allow_once", "reject_once"]
    assert list_item_statuses(snapshot)[2:] == [
        ("command_execution", "declined"),
        ("approval_request", "declined"),
    ]
    assert repo.read("log") == "ran\n"


def test_an_approval_for_the_session_covers_its_scope_in_its_thread_and_no_more(
    agent_workspace, repo, tmp_path
):
    workspace = agent_workspace
    (repo / "link").symlink_to(tmp_path)
    turn_id = start_agent_turn(workspace, ["edit_file", "a", "x"], ["run_shell", "true"])
    grants = [
        respond_to_approval(workspace, wait_for_approval(workspace), "approved_session") for _ in range(2)
    ]
    assert [grant["request"]["sessionScope"] for grant in grants] == ["edits", "same"]
    wait_for_turn_end(workspace, turn_id)

    out_of_scope_steps = [
        ["run_shell", "true; false"],
        *(["edit_file", name, "x"] for name in ("../out", "link/out", ".git/config")),
    ]
    turn_id = start_agent_turn(
        workspace, ["edit_file", "b", "x"], ["run_shell", "true"], *out_of_scope_steps, ["report_session"]
    )
    for _ in out_of_scope_steps:
        respond_to_approval(workspace, wait_for_approval(workspace), "denied")
    snapshot = wait_for_turn_end(workspace, turn_id)
    assert json.loads(get_assistant_text(snapshot))["answers"] == ["allow_once"] * 2 + ["reject_once"] * 4
    assert [entry["decision"]["grantedBy"] for entry in snapshot["approvals"][:2]] == [
        entry["id"] for entry in grants
    ]

    start_agent_turn(workspace.server.open(repo), ["run_shell", "true"])
    assert wait_for_approval(workspace)["status"] == "pending"


def test_once_is_never_turned_into_always(agent_workspace):
    workspace = agent_workspace
    turn_id = start_agent_turn(
        workspace, ["edit_file", "a", "x", ["allow_always", "reject_always"]], ["report_session"]
    )
    approval = wait_for_approval(workspace)
    assert approval["request"]["decisions"] == ["approved_session", "denied"]
    error = workspace.server.expect_error(
        "approval/respond", approvalId=approval["id"], decision="approved_once"
    )
    assert error.code == "INVALID_REQUEST"
    respond_to_approval(workspace, approval, "denied")
    assert json.loads(get_assistant_text(wait_for_turn_end(workspace, turn_id)))["answers"] == ["cancelled"]


def test_an_interrupt_cancels_pending_approvals(agent_workspace, repo):
    workspace = agent_workspace
    turn_id = start_agent_turn(
        workspace, ["edit_file", "a", "x"], ["edit_file", "b", "x"], ["wait_for_cancel"]
    )
    approval = wait_for_approval(workspace)
    assert workspace.call("turn/interrupt", turnId=turn_id)["turn"]["status"] == "interrupted"

    snapshot = wait_for_turn_end(workspace, turn_id)
    assert [entry["status"] for entry in snapshot["approvals"]] == ["cancelled"]
    assert get_assistant_text(snapshot) == "cancelled after ['cancelled', 'cancelled']"
    assert workspace.call("thread/read")["thread"]["status"] == "idle"
    error = workspace.server.expect_error(
        "approval/respond", approvalId=approval["id"], decision="approved_once"
    )
    assert error.code == "APPROVAL_EXPIRED"
    assert repo.get_status() == []


def test_a_request_that_the_agent_withdraws_expires(agent_workspace, tmp_path):
    withdraw, finish = tmp_path / "withdraw", tmp_path / "finish"
    turn_id = start_agent_turn(
        agent_workspace, ["withdraw_request", str(withdraw)], ["wait_for", str(finish)]
    )
    wait_for_approval(agent_workspace)
    withdraw.touch()
    server = agent_workspace.server
    wait_until(lambda: server.call("turn/read", turnId=turn_id)["approvals"][0]["status"] != "pending")
    finish.touch()
    snapshot = wait_for_turn_end(agent_workspace, turn_id)
    assert [(entry["category"], entry["status"]) for entry in snapshot["approvals"]] == [
        ("network", "expired")
    ]


def test_an_approval_ends_with_its_server(agent_workspace, start_server):
    start_agent_turn(agent_workspace, ["edit_file", "a", "x"])
    approval = wait_for_approval(agent_workspace)
    agent_workspace.server.kill()
    other = start_server()
    assert other.expect_error(
        "approval/respond", approvalId=approval["id"], decision="approved_once"
    ).code == ("APPROVAL_EXPIRED")
    assert (
        other.expect_error("approval/respond", approvalId="apr_none", decision="denied").code
        == "APPROVAL_NOT_FOUND"
    )
