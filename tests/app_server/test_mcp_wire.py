"""`workbench mcp`, message by message, including input that an SDK client never sends."""

import json
import shutil
import subprocess

import pytest

from tests.support.processes import is_running
from tests.support.server import MAX_MESSAGE_BYTES, TIMEOUT_SECONDS, get_workbench_command, wait_until


class Mcp:
    def __init__(self, process):
        self.process = process

    def send_message(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def call_method(self, method, **params):
        self.send_message(id=method, method=method, params=params)
        return json.loads(self.process.stdout.readline())


@pytest.fixture
def mcp(repo, env, tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env["PATH"] = f"{tmp_path}/bin:{env['PATH']}"
    with subprocess.Popen(
        [*get_workbench_command(), "mcp"], cwd=repo.path, env=env, bufsize=0, **pipes
    ) as process:
        mcp, info = Mcp(process), {"name": "tests", "version": "1"}
        mcp.call_method("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info)
        mcp.send_message(method="notifications/initialized")
        yield mcp
        process.stdin.close()
        assert process.wait(TIMEOUT_SECONDS) == 0 and process.stderr.read() == b""


def test_what_the_specification_allows_is_accepted_and_the_rest_rejected(mcp, repo):
    repo.write("a", "text")
    result = mcp.call_method("tools/call", name="file_read", arguments={"path": "a", "maxBytes": 2.0})[
        "result"
    ]
    assert result["structuredContent"]["file"]["content"] == "te"
    assert mcp.call_method("tools/list", cursor="made up")["error"]["code"] == -32602
    assert mcp.call_method("tools/call", name="file_write")["error"]["code"] == -32602
    assert mcp.call_method("ping", padding="x" * MAX_MESSAGE_BYTES)["error"]["code"] == -32600
    mcp.process.stdout.close()
    mcp.send_message(id=1, method="ping")
    mcp.process.wait(TIMEOUT_SECONDS)


def test_a_cancelled_call_ends_its_process_and_gets_no_reply(mcp, tmp_path):
    git, started = tmp_path / "bin/git", tmp_path / "started"
    git.parent.mkdir()
    ignore_sigterm_script = f"trap '' TERM; echo $$ > {started}; sleep 60"
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *porcelain*) {ignore_sigterm_script};; esac\nexec {shutil.which("git")} "$@"\n'
    )
    git.chmod(0o755)
    mcp.send_message(id=1, method="tools/call", params={"name": "git_status"})
    pid = int(wait_until(lambda: started.exists() and started.read_text()))
    mcp.send_message(method="notifications/cancelled", params={"requestId": 1})
    wait_until(lambda: not is_running(pid), 30)
    assert mcp.call_method("ping")["id"] == "ping"
