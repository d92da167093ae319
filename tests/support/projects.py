"""Sample projects for the real runners, and accessors for their results."""

import json
import os
import shlex
import sys

import pytest

from tests.support.server import ServerError, wait_until

PYTEST_SAMPLE = """\
import pytest

def helper():
    raise ValueError("no good")

def test_passes():
    pass

def test_fails():
    answer = 41
    assert answer == 42

@pytest.mark.skip(reason="not today")
def test_skipped():
    pass

class TestGroup:
    @pytest.mark.parametrize("text", ["a.b", "-x $(y) é::z"])
    def test_each(self, text):
        text == "a.b" or helper()
"""
CARGO_MANIFEST = '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2024"\n[lib]\ndoctest = false\n'
RETRIED_SAMPLE = """\
import pytest

attempts = []

@pytest.mark.flaky(reruns=2)
def test_always_fails():
    print("captured text")
    assert 0

@pytest.mark.flaky(reruns=2)
def test_passes_on_retry():
    attempts.append(1)
    assert len(attempts) == 2
"""
HANGING_SAMPLE = """\
import pathlib, time

def test_finishes():
    pass

def test_hangs():
    pathlib.Path("started").touch(); time.sleep(999)
"""


def add_environment(repo, directory="."):
    """Add a `.venv` in `directory` whose Python is the one that runs these tests."""
    wrapper = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n'
    repo.write(os.path.join(directory, ".venv/bin/python"), wrapper, 0o755)
    repo.write(os.path.join(directory, ".venv/.gitignore"), "*\n")


def format_package_json(**fields):
    return json.dumps(fields)


def set_script_command(workspace, text, command_id="script"):
    """Make the shell script `text` the project's only custom test command, and return its id."""
    command = {"id": command_id, "argv": ["sh", "-c", text]}
    workspace.server.call(
        "project/update", projectId=workspace.project_id, settings={"testCommands": [command]}
    )
    return command_id


def cancel_run(workspace, command_id, is_ready):
    """Run `command_id`, cancel it once `is_ready()` is true, and return the stored result."""
    request = workspace.send("test/run", commandId=command_id)
    wait_until(is_ready)
    workspace.server.cancel(request)
    with pytest.raises(ServerError, match="CANCELLED"):
        workspace.server.wait_for_result(request)
    return workspace.call("test/read", itemId=workspace.call("test/history")["runs"][0]["itemId"])


def index_by_name(result):
    return {test["name"]: test for test in result["tests"]}


def get_statuses(result):
    return {test["name"]: test["status"] for test in result["tests"]}


def list_failed_names(result):
    return [test["name"] for test in result["tests"] if test["status"] == "failed"]


def get_failure(test):
    """Return the message, file and line of the result `test`."""
    return test["message"], test["file"], test["line"]
