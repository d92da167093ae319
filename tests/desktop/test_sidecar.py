"""The frozen sidecar, as installed in the packaged app."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.daemon import read_daemon_status
from tests.support.schema import ROOT
from tests.support.server import TIMEOUT_SECONDS, ServerError, wait_until

FROM_FINDER = {"WORKBENCH_LOGIN_SHELL": "1", "PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "SHELL": "/bin/bash"}


def run_in_terminal(workspace, command):
    """Run a command in a new terminal, and return the terminal and its output."""
    terminal = workspace.call("terminal/create")["terminal"]
    workspace.call(
        "terminal/write", terminalId=terminal["terminalId"], data=f"{command}; echo done-$((6 * 7))\n"
    )
    shown = ""
    while "done-42" not in shown:
        shown += workspace.server.wait_for_notification("terminal.output")["data"]
    return terminal, shown


def get_child_environment(server, repo):
    run_in_terminal(server.open(repo), "/usr/bin/env -0 > seen")
    return dict(entry.split("=", 1) for entry in repo.read("seen").split("\0")[:-1])


def test_smoke(server, repo):
    repo.commit({"naïve.txt": "one\n"})
    repo.write("naïve.txt", "two\n")
    workspace = server.open(repo)
    assert workspace.call("file/read", path="naïve.txt")["file"]["content"] == "two\n"
    assert [line["text"] for line in workspace.get_diff()["naïve.txt"]["hunks"][0]["lines"]] == ["one", "two"]
    terminal, shown = run_in_terminal(workspace, "tty")
    assert "/dev/" in shown
    assert server.call("shutdown")["accepted"]
    assert server.process.wait(TIMEOUT_SECONDS) == 0
    assert not psutil.pid_exists(terminal["pid"])


def test_every_method_loads(server):
    schema = json.loads((ROOT / "protocol/app-server.schema.json").read_text())
    for method in schema["$defs"]["MethodParams"]["properties"]:
        with pytest.raises(ServerError) as error:
            server.call(method, noSuchParam=True)
        assert error.value.rpc_code == -32602, method


def test_every_command_loads(cli):
    listing = cli("--help")
    assert (listing.returncode, listing.stderr) == (0, "")
    for module in (ROOT / "app_server/cli/commands").glob("[a-z]*.py"):
        assert re.search(rf"^ +{module.stem} ", listing.stdout, re.MULTILINE)


@pytest.mark.skipif(sys.platform == "darwin", reason="The loader sets this variable on Linux only.")
@pytest.mark.parametrize("users_own", [None, "/opt/mine/lib"])
def test_children_get_the_users_environment_not_the_bundles(start_server, env, repo, users_own):
    env.pop("LD_LIBRARY_PATH", None)
    seen = get_child_environment(start_server({"LD_LIBRARY_PATH": users_own} if users_own else {}), repo)
    assert seen.get("LD_LIBRARY_PATH") == users_own
    assert not [name for name in seen if name.startswith("_PYI") or name.endswith("_ORIG")]


def test_a_start_from_finder_takes_the_login_shells_environment(start_server, env, repo):
    profile = 'echo Welcome; read answer; sleep 5 &\nexport NOTE="a=b\nc" PATH="$PATH:/opt/mine/bin"\n'
    Path(env["HOME"], ".bash_profile").write_text(profile)
    server = start_server(FROM_FINDER)
    # The terminal's own shell must not be where the values come from.
    Path(env["HOME"], ".bash_profile").unlink()
    seen = get_child_environment(server, repo)
    assert seen["NOTE"] == "a=b\nc"
    assert "/opt/mine/bin" in seen["PATH"].split(os.pathsep)
    assert not seen.keys() & {"WORKBENCH_LOGIN_SHELL", "WORKBENCH_ENVIRONMENT_FILE"}


@pytest.mark.parametrize("profile", ["exit 1", "exec sleep 600"])
def test_a_login_shell_that_fails_or_hangs_is_abandoned(start_server, env, profile):
    Path(env["HOME"], ".bash_profile").write_text(profile)
    server = start_server(FROM_FINDER, stderr=subprocess.PIPE)
    assert b"did not give its environment" in server.process.stderr.readline()
    assert psutil.Process(server.process.pid).children() == []


def test_quitting_while_the_login_shell_hangs_ends_it(start_server, env):
    Path(env["HOME"], ".bash_profile").write_text("exec sleep 600")
    server = start_server(FROM_FINDER, initialize=False)
    (shell,) = wait_until(psutil.Process(server.process.pid).children)
    wait_until(lambda: shell.name() == "sleep")
    server.close()
    assert not shell.is_running()


def test_a_hook_starts_the_background_server(cli):
    cli("trust")
    done = cli("hook", "claude", input="{}")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert read_daemon_status(cli)["running"]
