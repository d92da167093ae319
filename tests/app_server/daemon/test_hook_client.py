"""`workbench hook`: what it sends, and that no failure reaches the agent."""

import contextlib
import json
import os
import resource
import select
import signal
import subprocess
import sys

import psutil
import pytest

from app_server.hook.payload import MAX_INPUT_BYTES
from core.adapters.daemon_directory import DaemonDirectory
from protocol.hook import HookReportParams
from protocol.version import PRODUCT_VERSION
from tests.support.daemon import read_daemon_status, start_daemon
from tests.support.server import MAX_MESSAGE_BYTES, TIMEOUT_SECONDS, get_workbench_command

RUN_WITH_SHORT_TIMEOUT = """
from app_server.hook import client
client.TIMEOUT_SECONDS = 0.5
client.run_hook(["claude"], None)
"""


@pytest.fixture
def start_hook(database, env, repo):
    """Return a function that starts a hook on an existing database."""
    database.parent.mkdir()
    database.touch()

    def start_process(*arguments, command=None, variables=None, **options):
        return subprocess.Popen(
            command or [*get_workbench_command(), "hook", *arguments],
            env=env | {"WORKBENCH_DATABASE": str(database)} | (variables or {}),
            **{
                "cwd": repo.path,
                "stdin": subprocess.PIPE,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.PIPE,
            }
            | options,
        )

    return start_process


@pytest.fixture
def listener(start_hook, database):
    """The server's socket, which the test answers itself."""
    with (
        contextlib.closing(DaemonDirectory(str(database), create=True)) as directory,
        directory.create_listener() as listening_socket,
    ):
        listening_socket.settimeout(TIMEOUT_SECONDS)
        yield listening_socket


def write_input(hook, data):
    hook.stdin.write(data)
    hook.stdin.close()
    hook.stdin = None


def assert_silent_success(hook, data=None):
    assert (*hook.communicate(data, TIMEOUT_SECONDS), hook.returncode) == (b"", b"", 0)


def receive_report(listener, response=b'{"id":1,"result":{}}\n'):
    """Answer one hook's handshake, send `response` to its report, and return the report's params."""
    with listener.accept()[0] as connection, connection.makefile("rb") as lines:
        assert json.loads(lines.readline())["method"] == "initialize"
        connection.sendall(b'{"id":1,"result":{"serverInfo":{"version":"%b"}}}\n' % PRODUCT_VERSION.encode())
        line = lines.readline()
        connection.sendall(response)
    assert len(line) <= MAX_MESSAGE_BYTES
    request = json.loads(line)
    assert request["method"] == "hook/report"
    HookReportParams.model_validate_json(json.dumps(request["params"]))
    return request["params"]


def test_reports_the_payload_and_its_context(start_hook, listener, repo):
    hook = start_hook("copilot", "preToolUse", variables={"WORKBENCH_RUN_ID": "run_1"})
    write_input(hook, '{"prompt": "修正"}'.encode())
    params = receive_report(listener)
    assert_silent_success(hook)
    assert params.pop("ancestorProcessIds")[:2] == [os.getpid(), os.getppid()]
    assert params == {
        "agent": "copilot",
        "payload": {"prompt": "修正"},
        "event": "preToolUse",
        "cwd": str(repo.path),
        "runId": "run_1",
    }


@pytest.mark.parametrize(
    "make_value",
    [
        pytest.param(lambda: json.dumps("\x01" * 3_000_000).encode(), id="long string"),
        pytest.param(lambda: json.dumps(["é" * 3000] * 3000, ensure_ascii=False).encode(), id="many strings"),
        pytest.param(lambda: json.dumps([[[10**20] * 40] * 40] * 40).encode(), id="many numbers"),
        pytest.param(lambda: b"[" * 500 + b"]" * 500, id="deep nesting"),
        pytest.param(lambda: b'["\\ud83d", "\xff", NaN, 1e999]', id="invalid text and numbers"),
    ],
)
def test_any_payload_fits_one_valid_message(start_hook, listener, make_value):
    hook = start_hook("claude")
    write_input(hook, b'{"tool_input": %b, "session_id": "s1"}' % make_value())
    payload = receive_report(listener)["payload"]
    assert_silent_success(hook)
    assert payload["session_id"] == "s1"
    assert payload["tool_input"]
    json.dumps(payload, allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    ("arguments", "data", "repeat_count"),
    [
        ([], b"{}", 1),
        (["--unknown", "--database"], b"{}", 1),
        (["claude"], b"", 1),
        (["claude"], b"{", 1),
        (["claude"], b"[]", 1),
        (["claude"], b"[", 1_000_000),
        (["claude"], b" ", MAX_INPUT_BYTES + 1),
    ],
)
def test_bad_input_is_read_and_ignored(start_hook, listener, arguments, data, repeat_count):
    hook = start_hook(*arguments)
    write_input(hook, data * repeat_count)
    assert_silent_success(hook)
    assert not select.select([listener], [], [], 0)[0]


@pytest.mark.parametrize("response", [b"", b"garbage\n", b'{"error": 1}\n'])
def test_a_server_that_crashes_or_fails_is_ignored(start_hook, listener, response):
    hook = start_hook("claude")
    write_input(hook, b"{}")
    receive_report(listener, response)
    assert_silent_success(hook)


@pytest.mark.parametrize("closes_input", [True, False], ids=["hung server", "open input"])
def test_returns_at_its_timeout(start_hook, listener, closes_input):
    hook = start_hook(command=[sys.executable, "-c", RUN_WITH_SHORT_TIMEOUT])
    if closes_input:
        write_input(hook, b"{}")
    hook.wait(TIMEOUT_SECONDS)
    assert_silent_success(hook)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_no_failure(start_hook, listener, signal_number):
    hook = start_hook("claude")
    write_input(hook, b"{}")
    with listener.accept()[0]:
        hook.send_signal(signal_number)
        assert_silent_success(hook)


def test_a_server_that_cannot_write_any_file_is_ignored(start_hook, cli):
    hook = start_hook("claude", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert_silent_success(hook, b"{}")
    assert not read_daemon_status(cli)["running"]


def test_without_a_database_nothing_is_created(start_hook, database):
    database.unlink()
    assert_silent_success(start_hook("claude"), b"{}")
    assert not list(database.parent.iterdir())


@pytest.mark.skipif("WORKBENCH_TEST_PROGRAM" in os.environ, reason="A frozen build cannot list its imports.")
def test_imports_no_large_module(start_hook, cli):
    start_daemon(cli)
    hook = start_hook("claude", variables={"PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.split()[-1] for line in hook.communicate(b"{}")[1].decode().splitlines()}
    assert "app_server.daemon.client" in modules
    assert not modules & {"argparse", "asyncio", "logging", "pathlib", "pydantic", "subprocess", "typing"}


def test_concurrent_hooks_start_one_server_that_inherits_nothing(start_hook, cli, env, database, repo):
    read_end, write_end = os.pipe()
    variables = {
        "ANTHROPIC_API_KEY": "dummy",
        "GIT_DIR": str(repo / ".git"),
        "WORKBENCH_RUN_ID": "run_1",
        "PATH": f".:{repo / 'node_modules/.bin'}:/usr/bin:/bin",
    }
    hooks = [start_hook("claude", variables=variables, pass_fds=[write_end]) for _ in range(4)]
    os.close(write_end)
    for hook in hooks:
        write_input(hook, b"{}")
    for hook in hooks:
        assert_silent_success(hook)
    with open(read_end, "rb") as inherited_pipe:
        assert inherited_pipe.read() == b""
    process = psutil.Process(read_daemon_status(cli)["processId"])
    servers = [
        other.pid
        for other in psutil.process_iter(["cmdline"])
        if f"--database={database}" in (other.info["cmdline"] or [])
    ]
    assert servers == [process.pid]
    assert process.cwd() == "/"
    assert os.getsid(process.pid) != os.getsid(0)
    assert psutil.Process() not in process.parents()
    assert process.environ().keys() & variables.keys() == {"PATH"}
    assert (process.environ()["PATH"], process.environ()["HOME"]) == ("/usr/bin:/bin", env["HOME"])
