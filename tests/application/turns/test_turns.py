"""The lifecycle of a Turn whose work the client does itself."""

import pytest

from tests.support.turns import get_changes, record_turn

WRITE = {"path": "a", "content": "text", "expectedSha256": None}


def test_a_turn_is_the_clients_until_it_completes(workspace):
    started = workspace.call("turn/start", prompt="Fix it", messageId="first")
    turn_id = started["turn"]["id"]
    assert [started["turn"][key] for key in ("ordinal", "status", "agent", "completedAt")] == [
        1,
        "running",
        None,
        None,
    ]
    assert [(item["kind"], item["payload"]) for item in started["items"]] == [
        ("user_message", {"text": "Fix it"})
    ]
    assert workspace.call("thread/read")["thread"]["status"] == "running"
    assert workspace.call("turn/start", prompt="Other", messageId="first") == started
    assert (
        workspace.expect_error("turn/start", prompt="Other", messageId="second").code == "TURN_ALREADY_ACTIVE"
    )

    done = workspace.call("turn/complete", turnId=turn_id)["turn"]
    assert (done["status"], bool(done["completedAt"])) == ("completed", True)
    assert workspace.call("turn/complete", turnId=turn_id, status="failed")["turn"] == done
    assert workspace.call("turn/interrupt", turnId=turn_id) == {"accepted": False, "turn": done}
    assert workspace.call("turn/start", prompt="Fix it", messageId="first")["turn"] == done
    assert workspace.start_turn()["ordinal"] == 2


def test_events_are_stored_and_reach_every_server_in_order(start_server, repo):
    workspace, other = start_server().open(repo), start_server()
    turn_id = workspace.start_turn()["id"]
    workspace.call("turn/complete", turnId=turn_id, status="failed", errorMessage="It broke")
    stored = workspace.call("event/replay")["events"]

    assert [event["type"] for event in stored[1:]] == [
        *("turn.started", "item.created", "thread.updated", "turn.completed", "thread.updated")
    ]
    assert [event["sequence"] for event in stored] == [1, 2, 3, 4, 5, 6]
    assert (stored[4]["payload"]["turn"]["errorMessage"], stored[5]["payload"]["thread"]["status"]) == (
        "It broke",
        "failed",
    )
    for server in (workspace.server, other):
        assert [
            server.wait_for_notification(event["type"], lambda heard: heard["sequence"] > 1)
            for event in stored[1:]
        ] == stored[1:]


def test_only_the_client_that_started_a_turn_changes_its_workspace(start_server, repo):
    repo.write("pkg/file", "")
    workspace, other = start_server().open(repo), start_server()
    with record_turn(workspace) as turn_id:
        for elsewhere in (workspace.bind_to(other), other.open(repo / "pkg")):
            assert elsewhere.expect_error("file/write", **WRITE).code == "CONFLICT"
        assert (
            workspace.server.open(repo).expect_error("turn/start", prompt="p", messageId="m").code
            == "CONFLICT"
        )
        workspace.call("file/write", **WRITE)
        assert workspace.expect_error("thread/delete").code == "CONFLICT"
    assert get_changes(workspace, turn_id) == {"a": "added"}


def test_another_server_interrupts_a_turn_with_its_checkpoint(start_server, repo):
    workspace = start_server().open(repo)
    other, turn_id = workspace.bind_to(start_server()), workspace.start_turn()["id"]
    repo.write("a", "text")
    result = other.call("turn/interrupt", turnId=turn_id)
    assert (result["accepted"], result["turn"]["status"]) == (True, "interrupted")
    repo.write("later", "text")
    assert workspace.call("turn/complete", turnId=turn_id)["turn"]["status"] == "interrupted"
    assert get_changes(workspace, turn_id) == {"a": "added"}


def test_a_turn_whose_server_died_is_recovered(start_server, repo):
    workspace = start_server().open(repo)
    other, turn_id = workspace.bind_to(start_server()), workspace.start_turn()["id"]
    repo.write("first", "text")
    workspace.server.kill()

    recovered = other.server.wait_for_notification("turn.recovered")["payload"]["turn"]
    assert (recovered["id"], recovered["status"]) == (turn_id, "interrupted")
    with record_turn(other) as following:
        repo.write("second", "other")
    assert (get_changes(other, turn_id), get_changes(other, following)) == (
        {"first": "added"},
        {"second": "added"},
    )


def test_turns_and_their_items_are_paged(workspace):
    ids = []
    for number in range(3):
        with record_turn(workspace, str(number) * 250_000) as turn_id:
            ids.append(turn_id)
    page = workspace.call("turn/list", limit=2)
    rest = workspace.call("turn/list", offset=page["nextOffset"])
    assert [turn_record["id"] for turn_record in page["turns"] + rest["turns"]] == ids[::-1]
    assert rest["nextOffset"] is None
    assert workspace.server.call("turn/read", turnId=ids[0], after=1)["items"] == []


@pytest.mark.parametrize(
    "params", [{"prompt": ""}, {"prompt": "x" * 300_000}, {"prompt": "p", "agent": "a", "command": "c"}]
)
def test_a_bad_start_is_refused(workspace, params):
    assert workspace.expect_error("turn/start", messageId="m", **params).code == "INVALID_REQUEST"


def test_a_turn_belongs_to_its_thread_and_an_archived_thread_starts_none(workspace, repo):
    with record_turn(workspace) as turn_id:
        for method in ("turn/complete", "turn/interrupt", "turn/changes"):
            assert workspace.server.open(repo).expect_error(method, turnId=turn_id).code == "TURN_NOT_FOUND"
    assert workspace.server.expect_error("turn/read", turnId="turn_none").code == "TURN_NOT_FOUND"
    workspace.call("thread/archive")
    assert workspace.expect_error("turn/start", prompt="p", messageId="m").code == "CONFLICT"
