"""A run that outlives its connection, as over a reload of the browser."""

import os
import signal

import pytest

from tests.bench.client import SocketClient
from tests.support.processes import is_running
from tests.support.projects import set_script_command
from tests.support.server import ServerError, get_workbench_command, wait_until

WAITING_SCRIPT = "echo $$; until [ -e go ]; do sleep 0.01; done; echo done"


def start_run(workspace, text=WAITING_SCRIPT):
    """The request, and the runner's pid."""
    request = workspace.send(
        "test/run", commandId=set_script_command(workspace, text), runId="run", outlive=True
    )
    return request, int(workspace.server.wait_for_notification("test.output")["data"].split()[0])


@pytest.mark.parametrize("outlive", [True, False])
def test_only_a_run_that_asked_for_it_outlives_its_connection(repo, database, env, outlive):
    client = SocketClient(
        [*get_workbench_command(), "open", "--no-browser", "--database", database], env, repo.path
    )
    try:
        client.open(repo.path)
        settings = {"testCommands": [{"id": "wait", "argv": ["sh", "-c", WAITING_SCRIPT]}]}
        client.call("project/update", projectId=client.project_id, trustState="trusted", settings=settings)
        client.send("test/run", threadId=client.thread_id, commandId="wait", runId="run", outlive=outlive)
        pid = client.wait_for_notification("test.output")["data"]
        client.connect_socket()
        if outlive:
            client.send("test/follow", threadId=client.thread_id, runId="run")
            assert client.wait_for_notification("test.output")["data"] == pid
            client.connect_socket()
            repo.write("go", "")
            [run] = wait_until(lambda: client.call_in_thread("test/history")["runs"])
            assert client.call_in_thread("test/read", itemId=run["itemId"])["stdout"] == f"{pid}done\n"
        else:
            wait_until(lambda: not is_running(int(pid)))
            assert client.call_in_thread("test/history")["runs"] == []
    finally:
        client.close()


def test_a_follower_takes_over_the_recent_output_and_the_result(workspace, repo):
    first, _ = start_run(workspace, f"echo $$; yes | head -c 300000; echo Z; {WAITING_SCRIPT}")
    workspace.server.wait_for_notification("test.output", lambda output: "Z" in output["data"])
    workspace.server.notifications.clear()
    second = workspace.send("test/follow", runId="run")
    with pytest.raises(ServerError, match="CANCELLED"):
        workspace.server.wait_for_result(first)
    repo.write("go", "")
    assert workspace.server.wait_for_result(second)["exitCode"] == 0
    output = "".join(
        notification["params"]["data"]
        for notification in workspace.server.notifications
        if notification["method"] == "test.output"
    )
    assert 100 * 1024 < len(output) < 129 * 1024
    assert output.count("Z") == 1 and output.endswith("done\n")
    assert "test/history" in workspace.expect_error("test/follow", runId="run").message


def test_cancelling_the_follower_stops_the_run(workspace):
    _, pid = start_run(workspace)
    follower = workspace.send("test/follow", runId="run")
    workspace.server.wait_for_notification("test.output")
    workspace.server.cancel(follower)
    with pytest.raises(ServerError, match="CANCELLED"):
        workspace.server.wait_for_result(follower)
    assert not is_running(pid)


def test_it_needs_a_run_id_of_its_own_and_ends_with_the_server(server, repo):
    _, pid = start_run(workspace := server.open(repo))
    assert "runId" in workspace.expect_error("test/run", commandId="script", outlive=True).message
    assert (
        workspace.expect_error("test/run", commandId="script", outlive=True, runId="run").code == "CONFLICT"
    )
    assert server.open(repo).expect_error("test/follow", runId="run").code == "INVALID_REQUEST"
    os.kill(server.process.pid, signal.SIGTERM)
    assert server.process.wait(30) == 0
    assert not is_running(pid)
