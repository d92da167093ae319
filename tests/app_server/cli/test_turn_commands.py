"""`workbench run`, `turns` and `revert`."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ptyprocess import PtyProcessUnicode

from tests.support.processes import is_running
from tests.support.server import Workspace, get_workbench_command, wait_until
from tests.support.turns import LINES, get_changes, replace_text


@pytest.fixture
def trusted(cli, repo):
    repo.commit({"a": LINES, "pkg/b": LINES})
    assert cli("trust").returncode == 0


@pytest.fixture
def in_terminal(database, env, repo):
    started = []

    def spawn_cli(*arguments):
        command = [*get_workbench_command(), "--database", str(database), *arguments]
        started.append(PtyProcessUnicode.spawn(command, cwd=str(repo.path), env=env, dimensions=(31, 111)))
        return started[-1]

    yield spawn_cli
    for terminal in started:
        terminal.close(force=True)


def read_until(terminal, words):
    seen = ""
    while words not in seen:
        seen += terminal.read()
    return seen


def get_last_turn(cli, **options):
    return json.loads(cli("turns", "--json", **options).stdout)["turns"][0]


def test_run_passes_streams_arguments_directory_and_status_through(trusted, cli, repo):
    script = 'cat; echo "$@" > made; pwd; echo oops >&2; exit 7'
    done = cli(
        "run",
        "-m",
        "Make it",
        "--",
        "sh",
        "-c",
        script,
        "-",
        "--json",
        "--",
        "-C",
        cwd=repo / "pkg",
        input="in\n",
    )

    assert (done.returncode, done.stdout) == (7, f"in\n{repo / 'pkg'}\n")
    assert repo.read("pkg/made") == "--json -- -C\n"
    turn = get_last_turn(cli)
    assert "oops\nworkbench: Turn failed, 1 file changed." in done.stderr
    assert f"workbench revert {turn['id']}" in done.stderr
    assert (turn["prompt"], turn["errorMessage"]) == ("Make it", "The command ended with status 7.")
    assert turn["command"].startswith("sh -c ")
    assert cli("turns").stdout.split()[4:] == ["failed", "1", "file", "Make", "it"]


def test_run_needs_trust_and_a_command(cli, repo):
    error = cli("run", "--", "touch", "ran")
    assert (error.returncode, "workbench trust" in error.stderr) == (3, True)
    assert cli("run", "--worktree", "--", "touch", "ran").returncode == 3
    assert repo.get_status() == []
    assert "No Turns yet" in cli("turns").stdout
    cli("trust")
    assert cli("run", "--").returncode == 2
    assert cli("run", "no-such-program").returncode == 127
    assert cli("run", str(repo.write("plain", "text"))).returncode == 126


COUNTS_INTERRUPTS = """
import os, signal, time
count = []
signal.signal(signal.SIGINT, lambda *_: (count.append(1), os.write(1, b"caught.")))
print(os.get_terminal_size(), os.tcgetpgrp(0) == os.getpgrp(), "ready.", flush=True)
# Python defers a signal that arrives just before a blocking read until that read returns.
while not count:
    time.sleep(0.01)
open("typed", "w").write(f"{input()} {len(count)}")
"""


def test_the_command_has_the_terminal_and_may_survive_ctrl_c(trusted, in_terminal, cli, repo):
    terminal = in_terminal("run", "--", sys.executable, "-c", COUNTS_INTERRUPTS)
    assert "columns=111, lines=31) True" in read_until(terminal, "ready.")
    terminal.sendintr()
    read_until(terminal, "caught.")
    terminal.write("hello\n")
    read_until(terminal, "Turn completed, 1 file changed.")
    assert terminal.wait() == 0
    assert repo.read("typed") == "hello 1"


def test_ctrl_c_that_ends_the_command_ends_the_turn_with_its_checkpoint(trusted, in_terminal, cli, repo):
    terminal = in_terminal("run", "--", "sh", "-c", "echo agent > a; echo ready.; exec sleep 600")
    read_until(terminal, "ready.")
    terminal.sendintr()
    read_until(terminal, "Turn interrupted, 1 file changed.")
    terminal.wait()
    assert terminal.signalstatus == signal.SIGINT
    assert cli("revert", "--yes").returncode == 0
    assert repo.read("a") == LINES


@pytest.mark.parametrize("stop", ["SIGTERM", "turn/interrupt"])
def test_a_server_shows_the_turn_live_and_its_last_write_is_captured(
    trusted, server, database, env, repo, stop
):
    script = "trap 'echo bye > last; exit 143' TERM; sleep 600 & echo $! > .git/pid; echo agent > a; wait"
    command = [
        *get_workbench_command(),
        "--database",
        str(database),
        "run",
        "--",
        "sh",
        "-c",
        script.replace("exit", "kill $!; exit"),
    ]
    with subprocess.Popen(command, cwd=repo.path, env=env, stderr=subprocess.DEVNULL) as process:
        started = server.wait_for_notification("turn.started")
        workspace = Workspace(server, server.call("thread/read", threadId=started["threadId"])["thread"])
        wait_until(lambda: get_changes(workspace, started["turnId"]) == {"a": "modified"})
        process.terminate() if stop == "SIGTERM" else workspace.call(
            "turn/interrupt", turnId=started["turnId"]
        )
        assert process.wait(60) == 143
    assert server.wait_for_notification("turn.completed")["payload"]["turn"]["status"] == "interrupted"
    assert get_changes(workspace, started["turnId"]) == {"a": "modified", "last": "added"}
    assert not is_running(int(repo.read(".git/pid")))


def test_run_in_a_new_worktree_leaves_the_project_alone(trusted, cli, repo):
    done = cli("run", "--worktree", "--json", "--", "sh", "-c", "echo agent > b", cwd=repo / "pkg")
    report = json.loads(done.stdout)
    worktree = Path(report["workspacePath"])
    assert (done.returncode, report["fileCount"], repo.get_status()) == (0, 1, [])
    assert (worktree / "pkg/b").read_text() == "agent\n"
    assert get_last_turn(cli, cwd=worktree) == report["turn"]
    assert str(worktree) in cli("revert", report["turn"]["id"], "-y").stderr
    assert cli("revert", "-y", cwd=worktree).returncode == 0
    assert (worktree / "pkg/b").read_text() == LINES


def test_revert_previews_and_changes_nothing_without_confirmation(trusted, cli, repo):
    assert cli("revert").returncode == 1
    cli("run", "--", "sh", "-c", "echo more >> a; rm pkg/b; echo new > 'c\x1b[2J'")
    replace_text(repo, "a", "line 1\n", "mine\n")
    before = repo.take_snapshot()

    preview = cli("revert", "--dry-run").stdout.splitlines()[1:]
    assert [line.split(None, 1)[1] for line in preview] == [
        "revert    a  (later edits stay)",
        "delete    c\\x1b[2J",
        "restore   pkg/b",
    ]
    unconfirmed = cli("revert")
    assert (unconfirmed.returncode, "--yes" in unconfirmed.stderr) == (1, True)
    assert cli("revert", "--except", "typo", "--yes").returncode == 1
    assert repo.take_snapshot() == before

    assert json.loads(cli("revert", "b", "--yes", "--json", cwd=repo / "pkg").stdout)["paths"] == ["pkg/b"]
    assert "Reverted 2 files" in cli("revert", "--yes").stdout
    assert "Nothing is left to revert" in cli("revert").stdout
    for _ in range(2):
        cli("undo")
    assert repo.take_snapshot() == before


def test_run_with_json_prints_only_json_on_stdout(trusted, cli):
    done = cli("--json", "run", "--", "echo", "hi")
    assert (json.loads(done.stdout)["turn"]["status"], done.stderr) == ("completed", "hi\n")


def test_an_unattended_revert_stops_at_the_latest_unreverted_turn(trusted, cli, repo):
    cli("run", "-m", "Good", "--", "sh", "-c", "echo good > a")
    assert cli("run", "--", "false").returncode == 1
    assert "Nothing is left to revert" in cli("revert", "--yes").stdout
    assert repo.read("a") == "good\n"
    assert "Good" in cli("revert", "--dry-run").stdout


def test_repeated_reverts_go_back_one_turn_at_a_time(trusted, cli, repo):
    cli("run", "--", "sh", "-c", "echo first > a")
    cli("run", "--", "sh", "-c", "echo second > a; echo second > pkg/b")
    cli("revert", "a", "--yes")
    assert "(1 of 2 reverted)" in cli("turns").stdout
    assert "keep      a  (already reverted)" in cli("revert", "--yes").stdout
    assert (repo.read("a"), cli("turns").stdout.count("(reverted)")) == ("first\n", 1)
    cli("revert", "--yes")
    assert repo.get_status() == []


def test_effects_and_notices_are_printed(trusted, cli, repo):
    repo.write(".git/info/exclude", ".env\n")
    repo.write(".env", "KEY=1\n")
    done = cli(
        "run", "--", "sh", "-c", "rm .env; echo agent > a; git commit -qam Agent; echo new > c; git add c"
    )
    assert "Deleted .env" in done.stderr
    assert "Deleted .env" in cli("turns").stdout
    output = cli("revert", "--yes").stdout
    assert "HEAD still holds the change to a," in output
    assert "Reverted 3 files and the staging of 1 file." in output


def test_a_conflict_can_be_excluded(trusted, cli, repo):
    cli("run", "--", "sh", "-c", "echo agent > a; echo agent > pkg/b")
    repo.write("a", "mine\n")
    error = cli("revert", get_last_turn(cli)["id"], "--yes")
    assert (error.returncode, "--except" in error.stderr) == (4, True)
    assert cli("revert", "--except", "a", "--yes").returncode == 0
    assert (repo.read("a"), repo.read("pkg/b")) == ("mine\n", LINES)


@pytest.mark.parametrize(
    ("typed", "left"),
    [("y\n", []), ("\n", [" M a", " M pkg/b"]), ("9\n2\n", [" M pkg/b"]), ("\x03", [" M a", " M pkg/b"])],
)
def test_at_a_terminal_the_user_confirms_or_leaves_files_out(trusted, in_terminal, cli, repo, typed, left):
    cli("run", "--", "sh", "-c", "echo agent > a; echo agent > pkg/b")
    terminal = in_terminal("revert")
    read_until(terminal, "leave out: ")
    terminal.write(typed)
    assert terminal.wait() == (130 if typed == "\x03" else 0)
    assert repo.get_status() == left


def test_a_turn_is_named_by_number_or_prefix_and_reverted_by_hunk_or_with_markers(trusted, cli, repo):
    cli("run", "--", "sh", "-c", "sed -i.bak 's/line 2$/first/; s/line 29/second/' a; rm a.bak")
    assert "+second" in cli("diff", "--turn", "1").stdout
    assert (
        "Reverted part of 1 file."
        in cli("revert", get_last_turn(cli)["id"][:12], "a", "--hunk", "1", "-y").stdout
    )
    assert "(partly reverted)" in cli("turns").stdout
    replace_text(repo, "a", "first", "mine")
    assert "--markers" in cli("revert", "1", "-y").stderr
    marked = cli("revert", "1", "--markers", "-y")
    assert (marked.returncode, "Reverted" in marked.stdout) == (4, False)
    assert "Left conflict markers in 1 file." in marked.stdout
    assert "<<<<<<< current\nmine\n" in repo.read("a")
    assert "no Turn 2" in cli("revert", "2", "-y").stderr


def test_a_reset_and_clean_is_reverted_and_its_commit_recovered(trusted, cli, repo):
    repo.commit({".git/info/exclude": ".env\n", "a": "second\n"})
    repo.write(".env", "KEY=1\n")
    before = repo.git("rev-parse", "HEAD"), repo.take_snapshot()
    summary = cli("run", "--", "sh", "-c", "git reset -q --hard HEAD~; git clean -fdxq").stderr
    assert "Moved branch main back 1 commit. To restore it: workbench recover 1" in summary
    assert "restored branch main at" in cli("recover").stdout
    assert "restore   .env" in cli("revert", "--yes").stdout
    assert (repo.git("rev-parse", "HEAD"), repo.take_snapshot()) == before
