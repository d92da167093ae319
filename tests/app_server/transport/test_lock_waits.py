"""A change while another process's commit hook holds the checkout's lock, and a server under `nohup`."""

import os
import signal
import subprocess

import pytest

from tests.support.browser import BrowserServer, call_method
from tests.support.server import INITIALIZE, ServerError, get_workbench_command, wait_until


@pytest.fixture
def committing_workspace(server, repo, tmp_path):
    """A workspace whose commit is in its hook until the file `release` exists. `b` has an unstaged edit."""
    repo.commit({"a": "1\n", "b": "1\n"})
    repo.git("add", str(repo.write("a", "2\n")))
    repo.write("b", "2\n")
    hook = f"#!/bin/sh\ntouch {tmp_path}/started\nuntil [ -e {tmp_path}/release ]; do sleep 0.05; done\n"
    repo.write(".git/hooks/pre-commit", hook, mode=0o755)
    workspace = server.open(repo)
    workspace.send("git/commit", message="Change a")
    wait_until((tmp_path / "started").exists)
    yield workspace
    (tmp_path / "release").touch()


def test_a_blocked_change_is_announced_and_reads_continue(committing_workspace, start_server, repo, tmp_path):
    server = start_server()
    workspace = committing_workspace.bind_to(server)
    write, cancelled = (
        workspace.send("file/write", path=path, content="", expectedSha256=None) for path in "cd"
    )
    pipelined_read = workspace.send("file/read", path="c")
    assert len(server.call("project/list")["projects"]) == 1
    notice = server.wait_for_notification("server.waiting")
    assert (notice["requestMethod"], notice["holderMethod"]) == ("file/write", "git/commit")
    assert notice["holderProcessId"] == committing_workspace.server.process.pid
    assert workspace.get_status() == {"a": "M ", "b": " M"}
    server.cancel(cancelled)
    with pytest.raises(ServerError, match="CANCELLED"):
        server.wait_for_result(cancelled)
    assert not server.has_reply(write) and not server.has_reply(pipelined_read)
    (tmp_path / "release").touch()
    assert (
        server.wait_for_result(write) and server.wait_for_result(pipelined_read) and not (repo / "d").exists()
    )


def test_the_command_line_says_what_it_waits_for(committing_workspace, database, env, repo, tmp_path):
    command = [*get_workbench_command(), "--database", str(database), "stage", "b"]
    with subprocess.Popen(command, cwd=repo.path, env=env, stderr=subprocess.PIPE, text=True) as process:
        notice = process.stderr.readline()
        (tmp_path / "release").touch()
    assert f"a commit and its hooks (process {committing_workspace.server.process.pid})" in notice
    assert process.returncode == 0 and repo.get_status() == ["M  b"]


def test_under_nohup_the_server_survives_a_hangup(database, env, repo):
    command = ["nohup", *get_workbench_command(), "--database", str(database), "open", "--no-browser"]
    with subprocess.Popen(command, cwd=repo.path, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            opened = BrowserServer(process)
            os.kill(process.pid, signal.SIGHUP)
            with opened.open_websocket() as websocket:
                call_method(websocket, "initialize", **INITIALIZE)
                assert len(call_method(websocket, "project/list")["projects"]) == 1
        finally:
            process.terminate()
    assert process.returncode == 0
