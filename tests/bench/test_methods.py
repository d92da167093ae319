"""The method table is complete. No test asserts on a duration."""

import shlex
import subprocess
import sys
from pathlib import Path

from core.application.runtime.method_index import METHOD_MODULES
from tests.bench.scenarios import load_scenarios
from tests.support.server import get_workbench_command

# A peer that is our server behind a filter that drops `git/diff` requests.
STUCK_ON_DIFF = f'grep --line-buffered -v git/diff | {shlex.join(get_workbench_command())} serve "$@"'


def run_method_table(*arguments):
    """Run the `methods` suite, and return its rows by label and its whole output."""
    command = [sys.executable, "-m", "tests.bench", "methods", "--files=30", "--changed=12", "--effort=0"]
    completed = subprocess.run(
        [*command, *arguments], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert completed.returncode == 0, completed.stdout + completed.stderr
    lines = [line.strip("|").split("|") for line in completed.stdout.splitlines() if line.startswith("|")]
    titles, *rows = [[cell.strip() for cell in line] for line in lines]
    return {row[0]: dict(zip(titles, row, strict=True)) for row in rows}, completed.stdout


def is_timed(cell):
    return cell[0].isdigit()


def test_each_method_has_one_scenario():
    assert sorted(method for methods in load_scenarios().values() for method in methods) == sorted(
        METHOD_MODULES
    )


def test_every_scenario_runs():
    rows, _ = run_method_table("--column=stdio", "--column=git")
    assert [method for method in METHOD_MODULES if not is_timed(rows[method]["stdio"])] == []


def test_each_entry_point_is_a_column_and_a_stuck_peer_is_reported():
    peer = f"Stuck={shlex.join(['sh', '-c', STUCK_ON_DIFF, 'sh'])}"
    rows, output = run_method_table("--method=git/diff", "--method=git/log", "--peer", peer, "--limit=2")
    assert all(
        is_timed(rows["git/diff"][entry_point]) for entry_point in ("stdio", "browser", "CLI", "MCP", "git")
    )
    assert rows["git/diff"]["Stuck"] == "fails"
    assert "git/diff, Stuck: no response in 2 s" in output
    assert is_timed(rows["git/log"]["Stuck"])
