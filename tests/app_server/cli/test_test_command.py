"""`workbench test`."""

import json
import signal
import subprocess

import pytest

from tests.support.processes import is_running
from tests.support.projects import (
    HANGING_SAMPLE,
    PYTEST_SAMPLE,
    RETRIED_SAMPLE,
    add_environment,
    set_script_command,
)
from tests.support.server import get_workbench_command, wait_until


@pytest.fixture
def workspace(server, repo):
    return server.open(repo)


def test_it_runs_the_tests_and_then_just_the_failures(cli, repo):
    add_environment(repo)
    repo.write("tests/test_a.py", PYTEST_SAMPLE)
    assert cli("test", "--list").stdout == "pytest  .venv/bin/python -m pytest\n"
    assert cli("test").returncode == 3
    cli("trust")
    assert "is known to fail" in cli("test", "--failed").stderr
    done = cli("test", cwd=repo / "tests")
    assert done.returncode == 1
    assert "test session starts" in done.stdout
    assert "FAIL tests/test_a.py::test_fails  test_a.py:11\n" in done.stdout
    again = json.loads(cli("test", "--failed", "--json").stdout)
    assert [test["status"] for test in again["tests"]] == ["failed", "failed"]
    done = cli("test", "--only", "tests/test_a.py::test_passes")
    assert (done.returncode, "pytest: 1 passed, 2 failed earlier and not rerun" in done.stdout) == (0, True)
    assert json.loads(cli("test", "--failed", "--json").stdout)["counts"]["failed"] == 2


def test_ctrl_c_prints_the_finished_results_and_the_hung_test(workspace, repo, env, database):
    add_environment(repo)
    repo.write("tests/test_a.py", RETRIED_SAMPLE + HANGING_SAMPLE)
    command = [*get_workbench_command(), "test", "--database", str(database)]
    with subprocess.Popen(command, cwd=repo.path, env=env, stdout=subprocess.PIPE, text=True) as process:
        wait_until((repo / "started").exists)
        process.send_signal(signal.SIGINT)
        output = process.stdout.read()
    summary = output[output.index("FAIL tests/test_a.py::test_always_fails") :]
    assert process.returncode == 130
    assert "  captured text\n" in summary
    assert "FLAKY tests/test_a.py::test_passes_on_retry" in summary
    assert "UNFINISHED tests/test_a.py::test_hangs" in summary
    assert "pytest: cancelled, 2 failed, 2 passed, 1 flaky" in summary


def test_it_picks_the_package_around_the_current_directory(cli, repo):
    for name in ("a", "ab"):
        repo.write(f"{name}/setup.py", "")
        repo.write(f"{name}/test_{name}.py", f"import unittest\nprint('in {name}.')\n")
    cli("trust")
    assert "in ab." in cli("test", cwd=repo / "ab").stdout
    assert "--list" in cli("test").stderr


@pytest.mark.parametrize(("text", "status"), [("exit 42", 42), ("kill -9 $$", 137), ("sleep 99", 124)])
def test_exit_status(cli, workspace, text, status):
    assert cli("test", set_script_command(workspace, text), "--timeout", "1").returncode == status


def test_output_cannot_act_on_the_terminal(cli, workspace):
    set_script_command(
        workspace, r"printf '\033[3'; sleep 0.05; printf '1mred\033[m \033]0;title\007\r\n'; echo oops >&2"
    )
    done = cli("test")
    assert (done.stdout.splitlines()[0], done.stderr) == (r"red \x1b]0;title\x07", "oops\n")


def test_output_is_live_and_ctrl_c_stops_the_run(workspace, repo, env, database):
    set_script_command(workspace, "echo $$; exec sleep 99")
    command = [*get_workbench_command(), "test", "--database", str(database)]
    with subprocess.Popen(command, cwd=repo.path, env=env, stdout=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert not is_running(pid)


def test_a_passing_run_lists_the_tests_that_it_lost(cli, repo):
    add_environment(repo)
    repo.commit({"tests/test_a.py": "def test_a(): pass\ndef test_b(): pass\n"})
    cli("trust")
    cli("test")
    repo.write("tests/test_a.py", "def test_a(): pass\n")
    process = cli("test")
    assert process.returncode == 0
    assert "\n  REMOVED tests/test_a.py::test_b\npytest: 1 passed (1 removed) (" in process.stdout
