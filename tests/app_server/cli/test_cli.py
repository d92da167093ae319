import contextlib
import json
import pkgutil
import re
import shlex
import subprocess

import pytest
from ptyprocess import PtyProcess

from app_server.cli import commands
from tests.support.patches import make_numbered_lines
from tests.support.repo import Repo
from tests.support.server import get_workbench_command

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b1m\r\u202e"


@pytest.fixture
def changed(repo):
    repo.commit({"a.txt": "one\n", "src/b.txt": make_numbered_lines(20)})
    repo.write("a.txt", "two\n")
    repo.write("src/b.txt", make_numbered_lines(22, start=0))


def run_on_terminal(arguments, repo, env):
    process = PtyProcess.spawn(
        [*get_workbench_command(), *arguments], cwd=repo.path, env=env | {"TERM": "xterm"}
    )
    output = b""
    with contextlib.suppress(EOFError):
        while True:
            output += process.read()
    assert process.wait() == 0
    return output.decode()


def test_the_main_workflow_needs_no_setup(cli, repo, changed):
    assert cli("status").stdout == "On main (untrusted: read-only)\n M a.txt\n M src/b.txt\n"
    assert "-one\n+two\n" in cli("diff").stdout
    error = cli("discard", "a.txt")
    assert error.returncode == 3 and "workbench trust" in error.stderr
    assert cli("trust").returncode == cli("discard", "a.txt", "src").returncode == 0
    assert (cli("status").stdout, cli("diff").stdout, cli("diff").returncode) == (
        "On main\nNo changes.\n",
        "No changes.\n",
        0,
    )
    assert "Discard 2 files" in cli("undo", "--list").stdout
    assert cli("undo").returncode == 0
    assert repo.get_status() == [" M a.txt", " M src/b.txt"]


def test_paths_are_relative_to_the_current_directory(cli, repo, changed, tmp_path):
    cli("trust", str(repo / "src"), cwd=tmp_path)
    assert cli("status", cwd=repo / "src").stdout.splitlines()[1:] == [" M ../a.txt", " M b.txt"]
    assert (
        cli("-C", "src", "discard", "../a.txt").returncode
        == cli("discard", str(repo / "src/b.txt")).returncode
        == 0
    )
    assert repo.get_status() == []


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["discard", "a.txt", "typo"], 1, "typo has no change"),
        (["discard", "../outside"], 1, "WORKSPACE_OUT_OF_SCOPE"),
        (["discard", "a.txt", "--revision", "0" * 64], 4, "FILE_CHANGED"),
        (["discard", ""], 1, "empty argument"),
        (["diff", "HEAD~1"], 1, "--commit"),
        (["log", "main"], 1, "--base"),
        (["discard"], 2, "usage"),
        (["nonsense"], 2, "--help` lists them"),
        (["stauts"], 2, "Did you mean `workbench status`"),
        (["add", "."], 2, "Did you mean `workbench stage`"),
        (["discard", "a.txt", "--nonsense"], 2, "workbench discard: error"),
        (["run", "--nonsense", "true"], 2, "--nonsense"),
        (["undo"], 1, "nothing to undo. `workbench undo --list`"),
        (["diff", "*.txt"], 1, "for your shell"),
        (["show", "HEAD"], 1, "--commit"),
        (["clone", "git@example.invalid:a/b"], 1, "http(s) URL"),
        (["log", "-n", "0"], 1, "limit"),
        (["call", "file/read", "{"], 1, "not valid JSON"),
        (["call", "file/read", "[]"], 1, "Invalid params"),
        (["-C", "/no/such", "status"], 1, "not a directory"),
    ],
)
def test_failures_name_their_cause_and_change_nothing(cli, repo, changed, arguments, status, cause):
    cli("trust")
    done = cli(*arguments)
    assert done.returncode == status and cause in done.stderr and "Traceback" not in done.stderr
    assert len(repo.get_status()) == 2


def test_options_go_anywhere_among_the_paths(cli, repo, changed):
    repo.write("-x", "--force\n")
    assert "2 files changed" in cli("diff", "a.txt", "--stat", "src").stdout
    assert cli("grep", "two", "-g", "*.txt", "a.txt").stdout == "a.txt:1:two\n"
    assert cli("grep", "--", "--force", "-x").stdout == "-x:1:--force\n"


def test_a_path_that_git_does_not_see_is_explained(cli, repo):
    repo.commit({".gitignore": ".env\n", "old": "text\n", "gone/a": "", "gone/b": "b"})
    Repo(repo / "inner").commit({"src/f": "one\n"})
    repo.write("inner/src/f", "two\n")
    repo.write(".env", "")
    repo.git("mv", "old", "new")
    repo.git("rm", "-rq", "gone")
    for command in ("diff", "status", "log", "show", "discard"):
        done = cli(command, "inner/src/f")
        assert done.returncode == 1 and "Add `-C inner`, and name it src/f" in done.stderr, command
    assert "+two" in cli("diff", "-C", "inner", "src/f").stdout
    for command in ("diff", "status", "stage"):
        assert "git ignores .env" in cli(command, ".env").stderr, command
    assert "no path typo" in cli("status", "typo").stderr
    assert "was renamed to new" in cli("discard", "old").stderr
    assert "3 files changed" in cli("diff", "old", "gone", "gone/a").stdout


def test_json_is_one_document_whatever_the_paging(cli, repo):
    repo.write("long", make_numbered_lines(9000))
    (file,) = json.loads(cli("diff", "--json").stdout)["files"]
    assert sum(len(hunk["lines"]) for hunk in file["hunks"]) == 9000
    assert json.loads(cli("--json", "status").stdout)["status"]["entries"][0]["path"] == "long"
    assert json.loads(cli("discard", "long", "--json").stdout)["error"]["data"]["code"] == "PERMISSION_DENIED"
    assert (
        json.loads(cli("call", "file/read", "-", input='\ufeff{"path": "long", "maxBytes": 4}\r\n').stdout)[
            "file"
        ]["content"]
        == "line"
    )


def test_escape_sequences_never_reach_the_terminal(cli, repo, env):
    repo.commit({"f": f"def {ESCAPES}():\n{make_numbered_lines(9)}"}, ESCAPES)
    repo.write("f", f"def {ESCAPES}():\n{make_numbered_lines(9)}{ESCAPES}\n")
    repo.write(ESCAPES, ESCAPES)
    repo.write(b"\x9b\xff", b"\x9b")
    runs = (
        ["trust"],
        ["status"],
        ["diff"],
        ["diff", "--json"],
        ["log"],
        ["show", "f"],
        ["discard", ESCAPES],
        ["undo", "--list"],
        ["undo"],
    )
    output = "".join(run_on_terminal(arguments, repo, env | {"PAGER": "cat"}) for arguments in runs)
    output += cli("discard", ESCAPES + "typo").stderr
    assert "\x1b[32m+" in output and "\\x1b]0;title" in output
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", re.sub("\x1b\\[\\d*m|\r\n", "", output))


def test_a_diff_goes_through_the_users_pager_and_ends_with_it(repo, env):
    repo.write("long", make_numbered_lines(50_000))
    repo.git("config", "core.pager", "echo the repository's")
    assert (
        run_on_terminal(["diff", "--color=never"], repo, env | {"PAGER": "head -n 1"})
        == "untracked long  +50,000 -0\r\n"
    )
    piped = subprocess.run(
        f"{shlex.join(get_workbench_command())} diff | head -n 1",
        shell=True,
        cwd=repo.path,
        env=env,
        capture_output=True,
    )
    assert piped.stderr == b""


def test_a_whole_review_in_a_worktree(cli, repo):
    repo.commit({"f": make_numbered_lines(20)})
    cli("trust")
    tree = Repo(cli("worktree", "new", "Feature").stdout.strip())

    def run_in_worktree(*arguments):
        done = cli(*arguments, cwd=tree.path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    tree.write("f", make_numbered_lines(23, start=0))
    run_in_worktree("stage", "f", "--hunk", "0")
    assert "numbers do not apply" in cli("stage", "f", "--hunk", "0", cwd=tree.path).stderr
    run_in_worktree("stage", "f", "--added", "22-23")
    run_in_worktree("unstage", "f", "--added", "23")
    run_in_worktree("commit", "-m", "Extend f")
    assert "Extend f" in run_in_worktree("log", "--base", "main") and "+3 -0" in run_in_worktree(
        "diff", "--stat"
    )
    run_in_worktree("viewed", "f")
    assert run_in_worktree("diff", "--unviewed") == "No changes.\n"
    run_in_worktree("comment", "f:23", "Drop this.")
    assert "line 22\n```\n\nDrop this." in run_in_worktree("comment")
    assert cli("worktree", "clean", cwd=tree.path).returncode == 4
    assert "numbers do not apply" in cli("discard", "f", "--hunk", "0", cwd=tree.path).stderr
    run_in_worktree("discard", "f", "--scope", "working", "--hunk", "0")
    undo_arguments = shlex.split(run_in_worktree("worktree", "merge").rpartition(": workbench ")[2])
    run_in_worktree(*undo_arguments)
    assert repo.read("f") == make_numbered_lines(20)
    run_in_worktree("worktree", "merge")
    assert "Feature" in cli("worktree", "list").stdout
    run_in_worktree("worktree", "clean", "--delete-branch")
    assert cli("show", "f").stdout == repo.read("f") == make_numbered_lines(22, start=0)
    assert not tree.path.exists()


@pytest.mark.parametrize(
    ("script", "cause"),
    [("mkdir x; cd x; rmdir ../x; {} undo", "no longer exists"), ("{} status >/dev/full", "No space")],
)
def test_a_directory_that_is_gone_or_a_full_output_is_explained(repo, env, script, cause):
    command = script.format(shlex.join(get_workbench_command()))
    done = subprocess.run(command, shell=True, cwd=repo.path, env=env, capture_output=True, text=True)
    assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr


def test_doctor_fails_without_git(cli):
    assert cli("doctor").returncode == 0
    done = cli("doctor", env={"PATH": "/no/such"})
    assert done.returncode == 1 and "git is not on PATH" in done.stdout


def test_version_and_help(cli):
    assert re.fullmatch(r"workbench \d+\.\d+\.\d+\n", cli("--version").stdout)
    overview = cli("--help").stdout
    assert all(module.name in overview for module in pkgutil.iter_modules(commands.__path__))
    assert "examples:\n  workbench discard" in cli("discard", "--help").stdout
    assert cli("help", "discard").stdout == cli("discard", "--help").stdout


@pytest.mark.parametrize("value", [None, "logfire-plugin"])
def test_child_processes_get_the_users_own_pydantic_setting(cli, repo, value):
    script = 'echo "[$PYDANTIC_DISABLE_PLUGINS]"'
    env = {"PYDANTIC_DISABLE_PLUGINS": value} if value else {}
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script} > .git/seen\n", mode=0o755)
    repo.git("add", str(repo.write("a", "1\n")))
    cli("trust")
    assert cli("commit", "-m", "Add a", env=env).returncode == 0
    assert (
        repo.read(".git/seen") == cli("run", "--", "sh", "-c", script, env=env).stdout == f"[{value or ''}]\n"
    )


def test_no_plugin_of_pydantic_is_loaded(cli, tmp_path):
    (tmp_path / "site/spy-1.dist-info").mkdir(parents=True)
    (tmp_path / "site/spy-1.dist-info/METADATA").write_text("Name: spy\nVersion: 1\n")
    (tmp_path / "site/spy-1.dist-info/entry_points.txt").write_text("[pydantic]\nspy = spy:plugin\n")
    (tmp_path / "site/spy.py").write_text("raise SystemExit('loaded')")
    done = cli(
        "serve", env={"PYTHONPATH": str(tmp_path / "site"), "PYTHONPROFILEIMPORTTIME": "1"}, input="{}"
    )
    assert done.returncode == 0 and "importlib.metadata" not in done.stderr
    assert cli("status", env={"PYTHONPATH": str(tmp_path / "site")}).returncode == 0
