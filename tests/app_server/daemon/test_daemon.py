"""The background server: its lifecycle, its privacy, and `open --detach`."""

import contextlib
import io
import json
import os
import pwd
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit
from urllib.request import url2pathname

import platformdirs
import pytest

from app_server.daemon import client as daemon_client
from core.adapters.data_paths import get_default_database_path
from tests.support.browser import BrowserServer, call_method
from tests.support.daemon import connect_client, read_daemon_status, start_daemon, stop_daemon
from tests.support.processes import is_running
from tests.support.server import INITIALIZE, get_workbench_command, wait_until
from tests.support.turns import add_agent

IDLE_SECONDS = 0.3
CONNECT_AS_USER = """
import os, socket, sys
os.setgroups([]), os.setgid(int(sys.argv[1])), os.setuid(int(sys.argv[2]))
os.listdir(sys.argv[3])
socket.socket(socket.AF_UNIX).connect(sys.argv[4])
"""
START_AS_VERSION = """
import sys, protocol.version
protocol.version.PRODUCT_VERSION = sys.argv.pop()
from app_server.cli.main import main
sys.exit(main())
"""


def open_detached(cli, *arguments, **variables):
    done = cli("open", "--detach", *arguments, env=variables)
    assert (done.returncode, done.stderr) == (0, "")
    return BrowserServer(SimpleNamespace(stdout=io.StringIO(done.stdout)))


@contextlib.contextmanager
def open_websocket(browser_server):
    with browser_server.open_websocket() as websocket:
        call_method(websocket, "initialize", **INITIALIZE)
        yield websocket


def assert_outlives_idle_timeout(process):
    # The absence of an exit is observable only over an interval.
    time.sleep(4 * IDLE_SECONDS)
    assert is_running(process.pid)


def test_start_status_and_stop(cli):
    assert read_daemon_status(cli) == {"running": False}
    process = start_daemon(cli)
    assert start_daemon(cli) == process
    assert f"process {process.pid}." in cli("daemon").stdout
    assert cli("daemon", "stop").stdout == "Stopped the background server.\n"
    wait_until(lambda: not is_running(process.pid))
    assert cli("daemon", "stop").stdout == "The background server is not running.\n"


def test_each_database_has_a_server_whatever_the_length_of_its_path(cli, tmp_path):
    long_path = tmp_path / ("d" * 200) / "other.sqlite3"
    try:
        assert start_daemon(cli) != start_daemon(cli, WORKBENCH_DATABASE=str(long_path))
    finally:
        stop_daemon(long_path)


def test_a_failed_start_names_the_log(cli, database):
    database.mkdir(parents=True)
    done = cli("daemon", "start")
    log_path = Path(f"{database}-data/daemon/log")
    assert done.returncode == 1
    assert str(log_path) in done.stderr
    assert "is a directory" in log_path.read_text()


def test_stop_kills_a_hung_server(cli, database, monkeypatch):
    process = start_daemon(cli)
    process.suspend()
    monkeypatch.setattr(daemon_client, "CONNECT_TIMEOUT_SECONDS", 0.2)
    stop_daemon(database)
    wait_until(lambda: not is_running(process.pid))


def test_exits_when_its_socket_is_deleted(cli):
    process = start_daemon(cli)
    os.unlink(read_daemon_status(cli)["socketPath"])
    wait_until(lambda: not is_running(process.pid))


def test_exits_when_idle_but_not_during_a_turn(cli, server, repo):
    workspace = server.open(repo)
    turn_id = workspace.start_turn("Work")["id"]
    process = start_daemon(cli, WORKBENCH_DAEMON_IDLE_SECONDS=str(IDLE_SECONDS))
    assert_outlives_idle_timeout(process)
    workspace.call("turn/complete", turnId=turn_id)
    wait_until(lambda: not is_running(process.pid))


def test_a_browser_or_a_terminal_prevents_the_idle_exit(cli, server, repo):
    workspace = server.open(repo)
    turn_id = workspace.start_turn("Keeps the server running until the browser connects")["id"]
    process = start_daemon(cli, WORKBENCH_DAEMON_IDLE_SECONDS=str(IDLE_SECONDS))
    browser_server = open_detached(cli, "--no-browser")
    with open_websocket(browser_server) as websocket:
        workspace.call("turn/complete", turnId=turn_id)
        assert_outlives_idle_timeout(process)
        terminal = call_method(websocket, "terminal/create", threadId=browser_server.thread_id)["terminal"]
    assert_outlives_idle_timeout(process)
    os.kill(terminal["pid"], signal.SIGKILL)
    wait_until(lambda: not is_running(process.pid))


def test_yields_only_to_a_newer_version_and_only_when_not_busy(cli, server, repo, database, env):
    def start_as_version(version):
        command = [sys.executable, "-c", START_AS_VERSION, "daemon", "start", "--json", "--database"]
        return json.loads(subprocess.check_output([*command, database, version], env=env))["processId"]

    process = start_daemon(cli)
    assert start_as_version("0.0.10") == process.pid
    workspace = server.open(repo)
    turn_id = workspace.start_turn("Work")["id"]
    assert start_as_version("100.0.0") == process.pid
    workspace.call("turn/complete", turnId=turn_id)
    assert start_as_version("100.0.0") != process.pid
    wait_until(lambda: not is_running(process.pid))


def test_a_crash_loses_nothing_that_was_acknowledged(cli, database, repo):
    process = start_daemon(cli)
    with connect_client(database) as client:
        project = client.call("project/add", {"path": str(repo.path)})["project"]
        thread = client.call("thread/start", {"projectId": project["id"], "title": "Before"})["thread"]
        process.kill()
    wait_until(lambda: not is_running(process.pid))
    assert read_daemon_status(cli) == {"running": False}
    start_daemon(cli)
    with connect_client(database) as client:
        assert client.call("thread/read", {"threadId": thread["id"]})["thread"] == thread


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can run a process as nobody.")
def test_another_user_cannot_connect(env):
    nobody = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        database = Path(directory, "db")
        for path in (Path(directory), Path(f"{database}-data")):
            path.mkdir(exist_ok=True)
            path.chmod(0o755)
        try:
            command = [*get_workbench_command(), "daemon", "start", "--json", "--database", database]
            socket_path = json.loads(subprocess.check_output(command, env=env, umask=0))["socketPath"]

            def connect_as(group_id, user_id):
                arguments = [str(group_id), str(user_id), f"{database}-data", socket_path]
                command = [sys.executable, "-c", CONNECT_AS_USER, *arguments]
                return subprocess.run(command, capture_output=True, text=True).stderr

            assert connect_as(0, 0) == ""
            assert connect_as(nobody.pw_gid, nobody.pw_uid).endswith("[Errno 13] Permission denied\n")
        finally:
            stop_daemon(database)


def test_refuses_a_directory_that_other_users_can_access(cli, database):
    directory = Path(f"{database}-data/daemon")
    directory.mkdir(parents=True)
    directory.chmod(0o777)
    done = cli("daemon", "start")
    directory.chmod(0o700)
    assert done.returncode == 1
    assert "mode 700" in done.stderr
    assert not list(directory.iterdir())


def test_terminals_and_agents_outlive_the_shell_and_get_its_environment(cli, server, repo, database, env):
    add_agent(server)
    server.open(repo)
    process = start_daemon(cli)
    script = '"$@" open --detach --no-browser; kill -HUP 0'
    shell = subprocess.run(
        ["sh", "-c", script, "sh", *get_workbench_command(), "--database", database],
        cwd=repo.path,
        env=env | {"GREETING": "hello", "WORKBENCH_RUN_ID": "run"},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    browser_server = BrowserServer(SimpleNamespace(stdout=io.StringIO(shell.stdout)))
    thread = {"threadId": browser_server.thread_id}
    with open_websocket(browser_server) as websocket:
        terminal = call_method(websocket, "terminal/create", **thread)["terminal"]
        data = 'echo "$GREETING:$WORKBENCH_RUN_ID" > out.tmp; mv out.tmp out\n'
        call_method(websocket, "terminal/write", **thread, terminalId=terminal["terminalId"], data=data)
        wait_until((repo / "out").exists)
        prompt = json.dumps([["block_forever"]])
        call_method(websocket, "turn/start", **thread, prompt=prompt, messageId="1", agent="scripted")
    assert repo.read("out") == "hello:\n"
    wait_until(lambda: read_daemon_status(cli)["browserCount"] == 0)
    status = read_daemon_status(cli)
    assert (status["turnCount"], status["terminalCount"]) == (1, 1)
    assert open_detached(cli, "--no-browser").url == browser_server.url
    children = process.children(recursive=True)
    cli("daemon", "stop")
    wait_until(lambda: not any(is_running(child.pid) for child in children))


def test_detach_refuses_a_second_port(cli):
    port = open_detached(cli, "--no-browser").port
    done = cli("open", "--detach", "--no-browser", "--port", str(port - 1))
    assert done.returncode == 4
    assert f"already uses port {port}" in done.stderr


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS opens the URL without a redirect file.")
def test_detach_launches_the_browser_with_a_redirect_file_that_outlives_the_command(cli, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > "$0.tmp"; mv "$0.tmp" "$0.url"\n')
    browser.chmod(0o755)
    browser_server = open_detached(cli, BROWSER=str(browser))
    wait_until((tmp_path / "browser.url").exists)
    redirect_file = Path(url2pathname(urlsplit((tmp_path / "browser.url").read_text().strip()).path))
    assert browser_server.secret in redirect_file.read_text()
    with browser_server.open_websocket():
        wait_until(lambda: not redirect_file.exists())


@pytest.mark.parametrize("data_home", ["", "relative", "/data"])
def test_the_default_database_is_in_the_platforms_data_directory(monkeypatch, data_home):
    monkeypatch.delenv("WORKBENCH_DATABASE", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", data_home)
    expected_directory = platformdirs.user_data_dir("code-workbench", appauthor=False)
    assert get_default_database_path() == f"{expected_directory}/workbench.sqlite3"
