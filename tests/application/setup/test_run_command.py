"""The run command, and the port of each checkout."""

import shlex
import sys
import urllib.request

import pytest

from core.domain.local_urls import LocalUrlFinder
from tests.support.server import Workspace, wait_until

SERVE = f"{shlex.quote(sys.executable)} -u -m http.server --bind 127.0.0.1 $WORKBENCH_PORT"


@pytest.fixture
def project(server, repo):
    repo.commit({"a": "1\n"})
    return server.open(repo)


def create_worktree(project, run_command):
    project.server.call("setup/configure", projectId=project.project_id, runCommand=run_command)
    return Workspace(project.server, project.call("git/worktree/create", fork=True)["thread"])


def start_serving(workspace):
    terminal = workspace.call("run/start")["terminal"]
    wait_until(lambda: workspace.call("terminal/list")["terminals"][0]["url"])
    assert workspace.call("terminal/list")["terminals"][0]["url"] == f"http://127.0.0.1:{terminal['port']}/"
    return terminal


def fetch_file(terminal, name):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{terminal['port']}/{name}") as response:
        return response.read().decode()


def test_worktrees_serve_side_by_side_until_any_server_cleans_them(project, start_server):
    first, second = create_worktree(project, SERVE), create_worktree(project, SERVE)
    terminals = [start_serving(first), start_serving(second)]
    assert first.call("run/start")["terminal"]["terminalId"] == terminals[0]["terminalId"]
    turn_id = first.start_turn()["id"]
    first.call("file/write", path="new", content="first", expectedSha256=None)
    first.call("turn/complete", turnId=turn_id)

    other = first.bind_to(start_server())
    assert other.expect_error("run/start").details["reason"] == "run_command_active"
    assert other.expect_error("git/worktree/remove", disposition="clean").details["uncommitted"] == ["new"]
    assert fetch_file(terminals[0], "new") == "first"
    undo_id = other.call("git/worktree/remove", disposition="clean", force=True)["undoId"]
    assert project.server.wait_for_notification("terminal.exit")["terminalId"] == terminals[0]["terminalId"]
    assert fetch_file(terminals[1], "a") == "1\n"

    project.undo(undo_id)
    assert other.call("terminal/create")["terminal"]["port"] == terminals[0]["port"]
    assert second.bind_to(other.server).call("run/stop")["accepted"]
    assert second.call("terminal/list")["terminals"] == []


def test_shell_sees_the_port_of_its_checkout(project):
    workspaces = [project, create_worktree(project, "")]
    terminals = [workspace.call("terminal/create")["terminal"] for workspace in workspaces]
    assert terminals[0]["port"] != terminals[1]["port"]
    ids = {"terminalId": terminals[1]["terminalId"]}
    workspaces[1].call("terminal/write", **ids, data="echo port=$WORKBENCH_PORT\n")
    expected = f"port={terminals[1]['port']}"
    wait_until(lambda: expected in workspaces[1].call("terminal/attach", **ids)["scrollback"])


def test_failed_run_command_keeps_its_output_until_it_is_closed(project):
    assert project.expect_error("run/start").details["reason"] == "project_command_missing"
    workspace = create_worktree(project, "echo no such script; exit 3")
    ids = {"terminalId": workspace.call("run/start")["terminal"]["terminalId"]}
    project.server.wait_for_notification("terminal.exit")
    attached = workspace.call("terminal/attach", **ids)
    assert (attached["terminal"]["exitCode"], "no such script" in attached["scrollback"]) == (3, True)
    workspace.call("terminal/close", **ids)
    assert workspace.call("terminal/list")["terminals"] == []


def test_dev_command_prints_the_link_and_returns_the_status(cli, repo):
    cli("trust")
    cli("setup", "set", "--run", "echo http://0.0.0.0:$PORT/app; sleep 0.2; exit 5")
    done = cli("dev")
    assert done.returncode == 5
    assert f"serving at {done.stdout.strip().replace('0.0.0.0', 'localhost')}" in done.stderr


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        (
            [b"Local: \x1b[36mhttp://localhost:\x1b[1m51", b"73\x1b[22m/\x1b[39m\r\n"],
            "http://localhost:5173/",
        ),
        ([b"proxy to http://localhost:9000\n", b"on http://[::]:20010.\n"], "http://localhost:20010"),
        ([b"see https://example.com:443/ or http://localhost:80@example.com/\n"], None),
    ],
)
def test_local_url_is_found_across_chunks(chunks, expected):
    finder = LocalUrlFinder(20010)
    for chunk in chunks:
        finder.scan_chunk(chunk)
    assert finder.url == expected
