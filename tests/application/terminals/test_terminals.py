import os
import shlex
import shutil
import signal
import sys
import time

import pytest

from tests.support.processes import is_running
from tests.support.server import wait_until
from tests.support.shell import PROMPT, Shell

PYTHON = shlex.quote(sys.executable)


@pytest.fixture
def shell(workspace):
    shell = Shell(workspace)
    yield shell
    for terminal in workspace.call("terminal/list")["terminals"]:
        workspace.call("terminal/close", terminalId=terminal["terminalId"])


def test_the_shell_runs_in_the_workspace_on_a_terminal(shell, workspace, repo):
    assert shell.id.startswith("term_")
    assert shell.info == {
        "terminalId": shell.id,
        "threadId": workspace.id,
        "pid": int(shell.run_command("echo $$")),
        "columns": 100,
        "rows": 30,
        "workspacePath": str(repo.path),
        "shell": "/bin/sh",
        "port": int(shell.run_command("echo $WORKBENCH_PORT")),
        "command": None,
        "url": None,
        "exitCode": None,
    }
    assert shell.run_command("pwd") == str(repo.path)
    assert shell.run_command("echo $DEEPCODE_THREAD_ID $TERM") == f"{workspace.id} xterm-256color"
    assert shell.run_command("stty size </dev/tty") == "30 100"


@pytest.mark.parametrize("named", ["bash", "", "/no/such/shell"])
def test_it_runs_the_users_shell_or_else_sh(start_server, repo, named):
    expected = shutil.which(named) or "/bin/sh"
    shell = Shell(start_server({"SHELL": shutil.which(named) or named}).open(repo))
    assert shell.info["shell"] == expected
    assert expected in shell.run_command("echo $0")


def test_the_shell_gets_none_of_our_descriptors(shell):
    probe = "import os; print([fd for fd in range(3, 99) if os.path.exists(f'/dev/fd/{fd}')])"
    assert shell.run_command(f'{PYTHON} -c "{probe}"') == "[]"


def test_resizing_reaches_the_program(shell):
    shell.start_command(
        'sh -c "trap \\"stty size; exit\\" WINCH; echo wait\\"\\"ing; while sleep 0.02; do :; done"'
    )
    shell.wait_for_pattern("waiting")
    resized = shell.call("resize", columns=132, rows=43)["terminal"]
    assert (resized["columns"], resized["rows"]) == (132, 43)
    shell.wait_for_pattern("43 132")
    assert shell.workspace.call("terminal/list")["terminals"] == [resized]


@pytest.mark.parametrize("size", [{"columns": 19}, {"columns": 501}, {"rows": 4}, {"rows": 201}])
def test_sizes_out_of_range_are_refused(workspace, size):
    assert workspace.expect_error("terminal/create", **size).rpc_code == -32602


def test_ctrl_c_interrupts_the_foreground_job(shell):
    pid = shell.start_command("sleep 99")
    shell.send_input("\x03")
    shell.wait_for_pattern(PROMPT)
    assert not is_running(pid)
    assert shell.run_command("echo $?") == "130"


def test_job_control(shell):
    pid = shell.start_command("cat")
    shell.send_input("\x1a")
    shell.wait_for_pattern(PROMPT)
    assert "Stopped" in shell.run_command("jobs")
    shell.send_input("fg\nhello\n\x04")
    shell.wait_for_pattern(PROMPT)
    assert shell.before.count("hello") == 2
    assert not is_running(pid)


def test_characters_survive_chunk_boundaries(shell, repo):
    text = "é漢😀" * 30_000
    repo.write("text", text)
    assert shell.run_command("cat text") == text
    assert shell.run_command(r"printf '\346\274'; sleep 0.1; printf '\242'") == "漢"


def test_bytes_that_are_not_utf8_stay_within_the_message_bound(shell, repo):
    repo.write("junk", b"\xff" * 50_000)
    assert shell.run_command("cat junk") == "\ufffd" * 50_000


def test_backspace_erases_a_whole_character(shell, repo):
    shell.start_command("cat >typed")
    assert shell.send_input("a漢\x7fb\n\x04") == 8
    shell.wait_for_pattern(PROMPT)
    assert repo.read("typed") == "ab\n"


def test_vim(shell, repo, skip_unavailable):
    if not shutil.which("vim"):
        skip_unavailable("vim is not installed")
    shell.send_input("vim -u NONE -n note.txt\n")
    shell.wait_for_pattern(r"\x1b\[\?1049h(?s:.*)~")
    shell.send_input("ihéllo\x1b:wq\r")
    shell.wait_for_pattern(PROMPT)
    assert repo.read("note.txt") == "héllo\n"


def test_less(shell, repo, skip_unavailable):
    if not shutil.which("less"):
        skip_unavailable("less is not installed")
    repo.write("long.txt", "".join(f"line {number}.\n" for number in range(500)))
    shell.send_input("less long.txt\n")
    shell.wait_for_pattern(r"line 28\.")
    shell.send_input("G")
    shell.wait_for_pattern(r"line 499\.")
    assert "line 200." not in shell.before
    shell.send_input("q")
    shell.wait_for_pattern(PROMPT)


def test_a_python_prompt(shell):
    shell.send_input(f"{PYTHON} -q\n")
    shell.wait_for_pattern(">>> ")
    shell.send_input("6 * 7 * 1001\n")
    shell.wait_for_pattern("42042")
    shell.send_input("exit()\n")
    shell.wait_for_pattern(PROMPT)


def test_the_last_output_comes_before_the_exit(shell, workspace):
    shell.send_input("seq 20000; exit 7\n")
    assert shell.wait_for_exit() == 7
    outputs = [
        note["params"]["data"]
        for note in workspace.server.notifications
        if note["method"] == "terminal.output"
    ]
    assert "".join(outputs).endswith("19999\r\n20000\r\n")
    assert shell.expect_error("write", data="x").code == "TERMINAL_NOT_FOUND"
    assert workspace.call("terminal/list")["terminals"] == []


def test_a_terminal_belongs_to_its_thread(shell, workspace, repo):
    other = workspace.server.open(repo)
    assert other.call("terminal/list")["terminals"] == []
    for method, params in {
        "write": {"data": "exit\n"},
        "resize": {"columns": 80, "rows": 24},
        "ack": {"bytes": 1},
        "attach": {},
        "detach": {},
        "close": {},
    }.items():
        assert (
            other.expect_error(f"terminal/{method}", terminalId=shell.id, **params).code
            == "TERMINAL_NOT_FOUND"
        )
    assert shell.run_command("echo alive") == "alive"


def test_nothing_is_written_to_the_event_log(workspace):
    before = workspace.call("event/replay")["events"]
    shell = Shell(workspace)
    shell.run_command("echo secret")
    shell.call("close")
    assert workspace.call("event/replay")["events"] == before


def test_an_untrusted_project_gets_no_terminal(shared_server, repo):
    assert shared_server.open(repo, trusted=False).expect_error("terminal/create").code == "PERMISSION_DENIED"


def test_a_missing_workspace_is_named(workspace, repo):
    shutil.rmtree(repo.path)
    assert str(repo.path) in workspace.expect_error("terminal/create").message


def test_open_terminals_are_limited_to_32(server, repo):
    workspace = server.open(repo)
    requests = [workspace.send("terminal/create") for _ in range(32)]
    first, *_ = [server.wait_for_result(request)["terminal"] for request in requests]
    assert workspace.expect_error("terminal/create").code == "CONFLICT"
    workspace.call("terminal/close", terminalId=first["terminalId"])
    workspace.call("terminal/create")
    assert len(workspace.call("terminal/list")["terminals"]) == 32


def start_jobs(shell, repo):
    """Start one process of each kind that could escape termination."""
    repo.write(
        "daemon.py",
        "import os, time\nos.fork() and os._exit(0)\nos.setsid()\nprint(f'pid={os.getpid()}.')\ntime.sleep(99)\n",
    )
    pids = [shell.info["pid"]]
    for command in (
        "sh -c 'echo pid=$$.; exec sleep 99' &",
        "sh -c 'trap \"\" TERM HUP; echo pid=$$.; exec sleep 99' &",
        "(env -i sh -c 'echo pid=$$.; exec sleep 99' &)",
        "sh -c 'echo pid=$$.; kill -STOP $$' &",
        f"{PYTHON} daemon.py",
    ):
        shell.send_input(f"{command}\n")
        pids.append(int(shell.wait_for_pattern(r"pid=(\d+)\.")[1]))
    assert all(map(is_running, pids))
    return pids


def test_closing_leaves_no_process(shell, repo):
    pids = [*start_jobs(shell, repo), shell.start_command("sleep 99")]
    assert shell.call("close") == {"accepted": True}
    assert not any(map(is_running, pids))
    assert shell.wait_for_exit() < 0


def test_leaving_the_shell_leaves_no_process(shell, repo):
    pids = start_jobs(shell, repo)
    shell.send_input("exit\nexit\n")
    shell.wait_for_exit()
    assert not any(map(is_running, pids))


@pytest.mark.parametrize(
    "exit_trigger", ["shutdown", "end of input", "closed output", signal.SIGTERM, signal.SIGHUP]
)
def test_the_server_ending_leaves_no_process(server, repo, exit_trigger):
    pids = start_jobs(Shell(server.open(repo)), repo)
    if exit_trigger == "shutdown":
        server.call("shutdown")
    elif exit_trigger == "end of input":
        server.process.stdin.close()
    elif exit_trigger == "closed output":
        server.process.stdout.close()
    else:
        os.kill(server.process.pid, exit_trigger)
    assert server.process.wait(30) == 0
    assert not any(map(is_running, pids))


def test_a_job_gets_sigterm_and_a_grace_period(shell, repo):
    repo.write("job.sh", "trap 'sleep 0.1; touch tidied; exit' TERM; echo started; sleep 99 & wait\n")
    shell.send_input("sh job.sh\n")
    shell.wait_for_pattern("started")
    shell.call("close")
    assert (repo / "tidied").exists()


def test_sigkill_waits_for_the_grace_period(shell):
    shell.start_command('sh -c "trap \\"\\" TERM HUP; echo stub\\"\\"born; exec sleep 99"')
    shell.wait_for_pattern("stubborn")
    start_time = time.monotonic()
    shell.call("close")
    assert time.monotonic() - start_time >= 0.75


def test_closing_does_not_start_the_next_command(shell, repo):
    shell.send_input("sh -c 'echo start\"\"ed; exec sleep 99'; : >deployed\n")
    shell.wait_for_pattern("started")
    shell.call("close")
    assert not (repo / "deployed").exists()


@pytest.mark.parametrize("change", ["thread/delete", "project/remove", "project/update"])
def test_a_terminal_ends_with_its_thread_or_its_trust(server, start_server, repo, change):
    workspace = server.open(repo)
    shell = Shell(workspace)
    pid = shell.start_command("sleep 99")
    params = {
        "thread/delete": {"threadId": workspace.id},
        "project/remove": {"projectId": workspace.project_id},
        "project/update": {"projectId": workspace.project_id, "trustState": "untrusted"},
    }
    start_server().call(change, **params[change])
    shell.wait_for_exit()
    wait_until(lambda: not is_running(pid) and not is_running(shell.info["pid"]))


def test_the_programs_that_a_close_would_end_are_named(shell):
    def list_programs():
        return shell.call("programs")["programs"]

    shell.run_command("true")
    assert list_programs() == []
    shell.send_input("sleep 99\n")
    wait_until(lambda: list_programs() == ["sleep"])
    shell.send_input("\x1a")
    shell.wait_for_pattern("Stopped|suspended")
    assert list_programs() == ["sleep"]
    shell.send_input("exec cat\n")
    wait_until(lambda: "cat" in list_programs())


def test_a_path_resolves_from_the_shells_directory(shell, repo, tmp_path):
    for name in ("a.py", "top.py", "src/a.py"):
        repo.write(name, "")
    shell.run_command("cd src")
    expected = {"a.py": "src/a.py", "../a.py": "a.py", "top.py": "top.py", str(repo / "a.py"): "a.py"}
    assert {path: shell.call("resolve", path=path)["path"] for path in expected} == expected
    assert shell.expect_error("resolve", path="none.py").code == "FILE_NOT_FOUND"
    (tmp_path / "a.py").touch()
    shell.run_command(f"cd {tmp_path}")
    assert shell.expect_error("resolve", path="a.py").code == "WORKSPACE_OUT_OF_SCOPE"
