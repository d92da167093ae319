"""`workbench run` with tests, checks, retries, reverts, timeouts and ACP agents."""

import json
import signal
import subprocess

import pytest
from ptyprocess import PtyProcessUnicode

from tests.support.processes import is_running
from tests.support.projects import set_script_command
from tests.support.server import get_workbench_command, wait_until
from tests.support.turns import add_agent

CONFLICT = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
TESTS = """\
import unittest
class Value(unittest.TestCase):
    def test_exists(self): open("value").close()
    def test_good(self): self.assertEqual(open("value").read(), "good")
"""


@pytest.fixture
def workspace(server, repo):
    repo.commit({"test_value.py": TESTS, "value": "good"})
    add_agent(server)
    return server.open(repo)


def run_json(cli, *arguments, **options):
    process = cli("run", "--json", *arguments, **options)
    report = json.loads(process.stdout)
    assert report.get("exitStatus", process.returncode) == process.returncode
    return report


def format_steps(*steps):
    return json.dumps(steps)


def test_a_command_gets_its_failures_on_standard_input_until_it_passes(workspace, cli, repo, tmp_path):
    feedback = tmp_path / "feedback"
    script = f"""
        cat > {feedback}
        if test -s {feedback}; then printf good > value; rm merged
        else printf bad > value; printf '{CONFLICT}' > merged; fi
    """
    report = run_json(
        cli, "--test", "--check", "--retries", "3", "--revert-on-fail", "--", "sh", "-c", script
    )
    assert (report["outcome"], report["exitStatus"], report["retryCount"], report["revert"]) == (
        "passed",
        0,
        1,
        None,
    )
    assert "'bad' != 'good'" in feedback.read_text()
    assert "`merged:1` (high)" in feedback.read_text()
    assert report["tests"]["item"]["turnId"] == report["turnIds"][1]


def test_a_retry_does_not_hide_lost_tests_and_every_turn_is_reverted(workspace, cli, repo):
    repo.write(".gitignore", ".env\n")
    repo.write(".env", "mine\n")
    before = repo.take_snapshot()
    script = "grep -v test_good test_value.py > new; mv new test_value.py; echo again | tee -a log .env; git add log"
    process = cli("run", "--test", "--retries", "1", "--revert-on-fail", "--", "sh", "-c", script)
    assert process.returncode == 7
    assert process.stderr.count("REMOVED test_value.Value.test_good") == 2
    assert "fewer of them run after 1 retry.\nworkbench: reverted the run.\n" in process.stderr
    assert repo.take_snapshot() == before
    for command in process.stderr.rpartition("to restore its work: ")[2].split("&&"):
        assert cli(*command.split()[1:]).returncode == 0
    assert repo.read("log") == "again\nagain\n"


@pytest.mark.parametrize(
    ("options", "script", "outcome", "exit_status"),
    [
        (["--test"], "printf bad > value", "tests_failed", 6),
        (["--test"], "rm test_value.py", "tests_failed", 6),
        (["--check"], "cp old_conflict new_conflict", "findings", 5),
        (["--check"], "echo more >> value", "passed", 0),
        (["--check", "--retries", "1", "--revert-on-fail"], "echo more >> value; exit 3", "agent_failed", 3),
        (["--revert-on-fail"], "echo more >> value; git commit -qam Change; exit 3", "agent_failed", 9),
    ],
)
def test_each_outcome_has_its_exit_status(workspace, cli, repo, options, script, outcome, exit_status):
    repo.write("old_conflict", CONFLICT)
    report = run_json(cli, *options, "--", "sh", "-c", script)
    assert (report["outcome"], report["exitStatus"], report["retryCount"]) == (outcome, exit_status, 0)
    if "--revert-on-fail" in options:
        assert repo.read("value") == "good"


def test_a_timeout_stops_the_command_and_its_children(workspace, cli, tmp_path):
    script = "trap 'exit 0' TERM; sleep 600 & echo $! >&2; wait"
    process = cli("run", "--json", "--timeout", "1", "--", "sh", "-c", script)
    report = json.loads(process.stdout)
    assert (process.returncode, report["outcome"], report["turn"]["status"]) == (
        124,
        "timed_out",
        "interrupted",
    )
    assert not any(is_running(int(word)) for word in process.stderr.split() if word.isdigit())


def test_an_interrupt_stops_the_tests_and_reverts_nothing(workspace, repo, env, database):
    command_id = set_script_command(workspace, "test -e made || exit 0; touch .git/testing; exec sleep 600")
    options = ["--database", str(database), "run", "--test-command", command_id, "--revert-on-fail"]
    with subprocess.Popen(
        [*get_workbench_command(), *options, "--", "touch", "made"], cwd=repo.path, env=env
    ) as process:
        wait_until((repo / ".git/testing").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert (repo / "made").exists()


def test_an_acp_agent_gets_findings_as_its_next_prompt(workspace, cli, repo):
    prompt = format_steps(["edit_file", "merged", CONFLICT], ["run_shell", "touch ran"])
    process = cli("run", "--agent", "scripted", prompt, "--approve", "edits", "--check", "--retries", "1")
    assert process.returncode == 5
    assert "You said: ## Findings" in process.stdout
    assert "denied: touch ran. `--approve` allows" in process.stderr
    assert repo.get_status() == ["?? merged"]


@pytest.mark.parametrize(
    ("options", "step", "exit_status"),
    [
        ([], ["exit_abruptly", "no key"], 8),
        ([], ["set_stop_reason", "refusal"], 8),
        (["--timeout", "1"], ["wait_for_cancel"], 124),
    ],
)
def test_an_acp_agent_that_does_not_finish_fails(workspace, cli, repo, options, step, exit_status):
    prompt = format_steps(["write_file", "made", "text"], step)
    report = run_json(cli, "--agent", "scripted", "--revert-on-fail", *options, "-", input=prompt)
    assert (report["exitStatus"], repo.get_status()) == (exit_status, [])


def test_a_terminal_asks_for_each_permission(workspace, repo, env, database):
    prompt = format_steps(["run_shell", "touch allowed"], ["run_shell", "touch denied"])
    command = [*get_workbench_command(), "--database", str(database), "run", "--agent", "scripted", prompt]
    terminal = PtyProcessUnicode.spawn(command, cwd=str(repo.path), env=env)
    try:
        for expected, answer in (("[y/N] ", "y\n"), ("[y/N] ", "\n"), ("finished.", "")):
            output = ""
            while expected not in output:
                output += terminal.read()
            terminal.write(answer)
    finally:
        terminal.close(force=True)
    assert repo.get_status() == ["?? allowed"]


def test_several_agents_work_concurrently_and_are_compared(workspace, server, cli, repo, tmp_path):
    # Each agent waits for the other, so a sequential run would never end.
    for name, other, value in (("one", "two", "bad"), ("two", "one", "good")):
        steps = [
            ["write_file", str(tmp_path / name), ""],
            ["wait_for", str(tmp_path / other)],
            ["write_file", "value", value],
            ["write_file", "made", name],
        ]
        add_agent(server, name, AGENT_SCRIPTS=json.dumps({"Fix it": steps}))
    process = cli("run", "--agent", "one", "--agent", "two", "--test", "Fix it")
    assert process.returncode == 0, process.stderr
    _, *rows = process.stdout.splitlines()
    results = {row.partition(": ")[0].split()[-1]: "passed" in row.split() for row in rows}
    assert results == {"one": False, "two": True}
    assert "[one]   NEWLY FAILING test_value.Value.test_good" in process.stderr
    assert repo.get_status() == []


@pytest.mark.parametrize(
    "arguments",
    [["--retries", "1", "--", "true"], ["--agent", "a", "two", "words"], ["--timeout", "nan", "--", "true"]],
)
def test_conflicting_options_are_a_usage_error(cli, arguments):
    assert cli("run", *arguments).returncode == 2
