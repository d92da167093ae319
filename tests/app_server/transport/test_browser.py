"""`workbench open`: the real command, over real sockets."""

import json
import signal
import stat
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.browser import BrowserServer, call_method, receive_message, send_request
from tests.support.schema import ROOT
from tests.support.server import (
    INITIALIZE,
    MAX_MESSAGE_BYTES,
    TIMEOUT_SECONDS,
    get_workbench_command,
    wait_until,
)


def start_terminal(websocket, browser_server, command):
    """Create a terminal, and return the params that identify it and its shell process."""
    call_method(websocket, "initialize", **INITIALIZE)
    call_method(websocket, "project/update", projectId=browser_server.project_id, trustState="trusted")
    terminal = call_method(websocket, "terminal/create", threadId=browser_server.thread_id)["terminal"]
    named = {"threadId": browser_server.thread_id, "terminalId": terminal["terminalId"]}
    send_request(websocket, "terminal/write", **named, data=f"{command}\n")
    return named, psutil.Process(terminal["pid"])


def await_output(websocket, text):
    shown = ""
    while text not in shown:
        shown = shown[-len(text) :] + receive_message(websocket).get("params", {}).get("data", "")


@pytest.fixture
def launch(database, env, repo):
    started = []

    def start_process(*arguments, **variables):
        command = [*get_workbench_command(), "open", "--database", str(database), *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=repo.path, env=env | variables, **pipes))
        return BrowserServer(started[-1])

    yield start_process
    for process in started:
        process.terminate()
    for process in started:
        assert process.communicate(timeout=TIMEOUT_SECONDS)[1] == ""
        assert process.returncode == 0


@pytest.fixture
def browser_server(launch):
    return launch("--no-browser")


@pytest.fixture
def built(skip_unavailable):
    if not (ROOT / "app_server/inspector/index.html").exists():
        skip_unavailable("The Inspector is not built: run `make inspector`.")


def test_the_address_names_the_repository_as_an_untrusted_project(launch, repo):
    repo.write("src/a.py", "")
    browser_server = launch("src", "--no-browser")
    assert browser_server.url.startswith("http://127.0.0.1:")
    with browser_server.open_websocket() as websocket:
        call_method(websocket, "initialize", **INITIALIZE)
        project = call_method(websocket, "project/read", projectId=browser_server.project_id)["project"]
    assert (project["canonicalPath"], project["trustState"]) == (str(repo.path), "untrusted")


def test_it_listens_on_loopback_only(browser_server):
    listening = psutil.Process(browser_server.process.pid).net_connections()
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


def test_the_handshake_needs_the_secret_the_host_and_the_origin(browser_server, launch):
    other = launch("--no-browser")
    foreign = f"rebound.invalid:{browser_server.port}"
    for changes in [
        {"secret": ""},
        {"secret": browser_server.secret[:-1]},
        {"secret": "%C3%A9%FF"},
        {"secret": other.secret},
        {"origin": None},
        {"origin": "null"},
        {"origin": f"http://{other.host}"},
        {"host": foreign},
        {"host": foreign, "origin": f"http://{foreign}"},
    ]:
        with pytest.raises(InvalidStatus, match="403"), browser_server.open_websocket(**changes):
            pass
    by_name = f"localhost:{browser_server.port}"
    with browser_server.open_websocket(host=by_name, origin=f"http://{by_name}") as websocket:
        assert call_method(websocket, "initialize", **INITIALIZE)["protocolVersion"] == "1.0"


def test_only_the_inspectors_files_are_served(browser_server, built):
    page = browser_server.fetch_page("/", Cookie="other_app=" + "x" * 20_000)
    assert (page.status, page.headers["Content-Type"]) == (200, "text/html; charset=utf-8")
    assert browser_server.secret not in page.read().decode() + str(page.headers)
    assert browser_server.fetch_page("/", Host=f"rebound.invalid:{browser_server.port}").status == 403
    for path in [
        "/../stdio.py",
        "/%2e%2e/stdio.py",
        f"/{ROOT}/README.md",
        "/assets",
        "/%00",
        "/" + "x" * 300,
    ]:
        assert browser_server.fetch_page(path).status == 404, path


def test_both_transports_have_the_same_policy_except_for_their_connection(browser_server, built):
    header = browser_server.fetch_page("/").headers["Content-Security-Policy"]
    served = dict(directive.split(" ", 1) for directive in header.split("; "))
    desktop = json.loads((ROOT / "desktop/src-tauri/tauri.conf.json").read_text())["app"]["security"]["csp"]
    assert served == desktop | {"connect-src": f"'self' ws://{browser_server.host}"}
    assert (served["default-src"], served["script-src"]) == ("'none'", "'self'")


def test_a_bad_message_gets_its_error_and_the_connection_continues(browser_server):
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": INITIALIZE})
    with browser_server.open_websocket() as websocket:
        for message, code in [
            (request.ljust(MAX_MESSAGE_BYTES + 1), -32600),
            ("{", -32700),
            (b"\xff", -32700),
        ]:
            websocket.send(message)
            reply = receive_message(websocket)
            assert (reply["id"], reply["error"]["code"]) == (None, code)
        websocket.send(request.ljust(MAX_MESSAGE_BYTES))
        assert "result" in receive_message(websocket)


def test_events_reach_every_tab(browser_server):
    with browser_server.open_websocket() as first, browser_server.open_websocket() as second:
        call_method(second, "initialize", **INITIALIZE)
        call_method(first, "initialize", **INITIALIZE)
        call_method(first, "thread/rename", threadId=browser_server.thread_id, title="Renamed")
        assert receive_message(second)["params"]["payload"]["thread"]["title"] == "Renamed"


def test_a_terminal_outlives_a_reload_but_not_the_server(browser_server):
    with browser_server.open_websocket() as before:
        named, shell = start_terminal(before, browser_server, "kept=$((6 * 7)); echo first-$kept")
        await_output(before, "first-42")
    with browser_server.open_websocket() as after:
        call_method(after, "initialize", **INITIALIZE)
        assert "first-42" in call_method(after, "terminal/attach", **named)["scrollback"]
        send_request(after, "terminal/write", **named, data="echo second-$kept\n")
        await_output(after, "second-42")
    browser_server.process.terminate()
    browser_server.process.wait(TIMEOUT_SECONDS)
    assert not shell.is_running()


@pytest.mark.skipif(psutil.MACOS, reason="macOS does not count what a process has written")
def test_a_tab_that_does_not_read_blocks_the_child_until_it_closes(browser_server):
    def measure_bytes_written():
        before = flood.io_counters().write_chars
        # The absence of writes is observable only over an interval.
        time.sleep(0.5)
        return flood.io_counters().write_chars - before

    with browser_server.open_websocket() as stalled:
        _, shell = start_terminal(stalled, browser_server, "yes")
        (flood,) = wait_until(shell.children)
        wait_until(lambda: flood.io_counters().write_chars and not measure_bytes_written())
        assert flood.io_counters().write_chars < 32 * MAX_MESSAGE_BYTES
        with browser_server.open_websocket() as other:
            assert call_method(other, "initialize", **INITIALIZE)
    wait_until(measure_bytes_written)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_it_and_the_page_is_told(browser_server, number):
    with browser_server.connect_tcp(), browser_server.open_websocket() as websocket:
        call_method(websocket, "initialize", **INITIALIZE)
        browser_server.process.send_signal(number)
        with pytest.raises(ConnectionClosed, match="The server was stopped"):
            receive_message(websocket)
        assert browser_server.process.wait(TIMEOUT_SECONDS) == 0


def test_shutdown_is_answered_and_stops_it(browser_server):
    with browser_server.open_websocket() as websocket:
        call_method(websocket, "initialize", **INITIALIZE)
        assert call_method(websocket, "shutdown")["accepted"]
    assert browser_server.process.wait(TIMEOUT_SECONDS) == 0


def test_a_port_in_use_or_a_missing_directory_is_named(browser_server, cli):
    taken = cli("open", "--no-browser", "--port", str(browser_server.port))
    assert (taken.returncode, taken.stdout) == (4, "")
    assert f"Port {browser_server.port} cannot be used: Address already in use" in taken.stderr
    assert cli("open", "--port", "65536").returncode == 2
    missing = cli("open", "nowhere", "--no-browser")
    assert (missing.returncode, missing.stdout) == (1, "")
    assert "nowhere" in missing.stderr


@pytest.mark.skipif(psutil.MACOS, reason="macOS hands the browser the address itself")
def test_the_secret_is_on_no_command_line(launch, tmp_path):
    given = tmp_path / "given"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" > {given}\n')
    browser.chmod(0o755)
    browser_server = launch(BROWSER=str(browser))
    argument = wait_until(lambda: given.exists() and given.read_text().strip())
    assert browser_server.secret not in argument
    page = Path(url2pathname(urlsplit(argument).path))
    assert browser_server.secret in page.read_text()
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    with browser_server.open_websocket():
        wait_until(lambda: not page.exists())


def test_the_next_launch_takes_the_same_port_unless_it_is_in_use(launch):
    first, concurrent = launch("--no-browser"), launch("--no-browser")
    assert concurrent.port != first.port
    first.process.terminate()
    first.process.wait()
    assert launch("--no-browser").port == first.port
