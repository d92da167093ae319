from tests.support.repo import Repo
from tests.support.turns import add_agent, record_turn, start_agent_turn, wait_for_approval


def list_entries(server):
    return [
        (entry["projectName"], entry["state"], entry["needsUser"])
        for entry in server.call("thread/attention")["entries"]
    ]


def test_threads_of_all_projects_are_listed_most_urgent_first(server, tmp_path):
    names = ["running", "finished", "idle", "failed", "waiting"]
    running, finished, _, failed, waiting = (server.open(Repo(tmp_path / name)) for name in names)
    running.start_turn("Work")
    with record_turn(finished):
        pass
    failed.call("turn/complete", turnId=failed.start_turn("Work")["id"], status="failed")
    add_agent(server)
    start_agent_turn(waiting, ["run_shell", "true"])
    wait_for_approval(waiting)
    assert list_entries(server) == [
        ("waiting", "waiting", True),
        ("failed", "failed", True),
        ("finished", "finished", True),
        ("running", "running", False),
    ]
    assert server.call("thread/attention", limit=3)["nextOffset"] == 3

    for workspace in (finished, failed, waiting):
        workspace.call("thread/acknowledge")
    assert list_entries(server) == [
        ("waiting", "waiting", True),
        ("failed", "failed", False),
        ("running", "running", False),
    ]
    failed.call("thread/archive")
    assert [name for name, *_ in list_entries(server)] == ["waiting", "running"]


def test_a_turn_that_the_user_stopped_is_not_unread(server, workspace):
    workspace.call("turn/interrupt", turnId=workspace.start_turn("Work")["id"])
    assert list_entries(server) == []


def test_a_turn_whose_server_died_is_unread(server, start_server, repo):
    other_server = start_server()
    other_server.open(repo).start_turn("Work")
    other_server.kill()
    assert list_entries(server) == [(repo.path.name, "finished", True)]
