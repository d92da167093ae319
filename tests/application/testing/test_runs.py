"""Behavior common to every test command, regardless of its runner."""

import os
import shlex
import signal
import sys

import pytest

from tests.support.processes import is_running
from tests.support.projects import set_script_command
from tests.support.repo import Repo
from tests.support.server import ServerError, wait_until
from tests.support.shell import Shell, wait_until_stalled

KIB = 1024
WAITING_SCRIPT = "echo waiting; until [ -e go ]; do sleep 0.01; done"
DAEMON_SCRIPT = "import os, time; os.fork() and os._exit(0); os.setsid(); print(os.getpid()); time.sleep(99)"
PROCESS_TREE_SCRIPT = (
    f"echo $$; {shlex.quote(sys.executable)} -c '{DAEMON_SCRIPT}';"
    "sh -c 'trap \"\" TERM; echo $$; exec sleep 99' & sleep 99"
)


def run_script(workspace, text, **params):
    return workspace.call("test/run", commandId=set_script_command(workspace, text), **params)


def start_run(workspace, text, lines=1, **params):
    """Start the script `text`, and return the request id and the words of its first `lines` lines."""
    request, output = workspace.send("test/run", commandId=set_script_command(workspace, text), **params), ""
    while output.count("\n") < lines:
        output += workspace.server.wait_for_notification("test.output")["data"]
    return request, output.split()


def test_the_result_is_a_durable_item_in_a_turn_of_its_own(server, start_server, repo):
    workspace = server.open(repo)
    result = run_script(workspace, "pwd; echo oops >&2; exit 3")
    item = result["item"]
    assert (result["exitCode"], result["timedOut"], result["outputTruncated"]) == (3, False, False)
    assert (result["stdout"], result["stderr"], result["tests"]) == (f"{repo.path}\n", "oops\n", [])
    assert (item["kind"], item["status"], item["summary"]) == (
        "test_result",
        "failed",
        "script: exit status 3",
    )
    for field in ("command", "exitCode", "timedOut", "durationMs", "stdout", "stderr"):
        assert item["payload"][field] == result[field]
    assert server.wait_for_notification("item.created")["payload"] == {"item": item}
    server.kill()
    later = workspace.bind_to(start_server())
    turn = later.server.call("turn/read", turnId=item["turnId"])
    assert (turn["turn"]["status"], turn["items"]) == ("completed", [item])
    assert later.call("test/read", itemId=item["id"]) == result


def test_a_given_turn_must_be_the_threads_own(workspace, repo):
    turn, other = workspace.start_turn(), workspace.server.open(repo)
    item = run_script(workspace, "true", turnId=turn["id"])["item"]
    assert (item["turnId"], item["status"]) == (turn["id"], "completed")
    assert other.expect_error("test/run", commandId="script", turnId=turn["id"]).code == "TURN_NOT_FOUND"
    assert other.expect_error("test/read", itemId=item["id"]).code == "INVALID_REQUEST"


def test_another_clients_turn_blocks_a_run(server, start_server, repo):
    workspace = server.open(repo)
    workspace.bind_to(start_server()).start_turn()
    assert (
        workspace.expect_error("test/run", commandId=set_script_command(workspace, "true")).code == "CONFLICT"
    )


def test_output_streams_and_everything_else_is_served_meanwhile(workspace, repo):
    request = workspace.send(
        "test/run", commandId=set_script_command(workspace, WAITING_SCRIPT), runId="mine"
    )
    assert workspace.server.wait_for_notification("test.output") == {
        "threadId": workspace.id,
        "commandId": "script",
        "runId": "mine",
        "stream": "stdout",
        "data": "waiting\n",
    }
    shell = Shell(workspace)
    assert shell.run_command("echo hello") == "hello"
    shell.call("close")
    assert workspace.server.call("thread/read", threadId=workspace.id)["thread"]["status"] == "idle"
    assert not workspace.server.has_reply(request)
    workspace.call("file/write", path="go", content="", expectedSha256=None)
    assert workspace.server.wait_for_result(request)["exitCode"] == 0


def test_a_test_that_reads_stdin_gets_end_of_file(workspace):
    request, behind = (
        workspace.send("test/run", commandId=set_script_command(workspace, "cat; echo done")),
        workspace.send("test/state"),
    )
    assert workspace.server.wait_for_result(request)["stdout"] == "done\n"
    assert workspace.server.wait_for_result(behind)


def test_a_child_that_holds_the_pipes_delays_nothing(workspace):
    result = run_script(workspace, "sleep 99 & echo $!", timeoutSeconds=60)
    assert (result["exitCode"], result["timedOut"]) == (0, False)
    wait_until(lambda: not is_running(int(result["stdout"])))


def test_the_last_64_kib_of_each_stream_are_kept(workspace):
    result = run_script(workspace, "seq 100000; echo short >&2")
    everything = "".join(f"{number}\n" for number in range(1, 100_001))
    assert (result["stdout"], result["stderr"]) == (everything[-64 * KIB :], "short\n")
    assert result["outputTruncated"]
    live = [
        notification["params"]
        for notification in workspace.server.notifications
        if notification["method"] == "test.output"
    ]
    assert "".join(output["data"] for output in live if output["stream"] == "stdout") == everything


def test_control_characters_stay_inside_the_message_cap(workspace):
    result = run_script(
        workspace, "for fd in 1 2; do head -c 70000 /dev/zero | tr '\\0' '\\1' >&$fd; echo end >&$fd; done"
    )
    assert result["outputTruncated"]
    assert result["stdout"].endswith("\1" * 20_000 + "end\n")
    assert result["stderr"].endswith("\1" * 20_000 + "end\n")


def test_a_slow_client_makes_the_run_wait(server, repo):
    workspace = server.open(repo)
    request = workspace.send(
        "test/run", commandId=set_script_command(workspace, "yes | tee copy"), timeoutSeconds=1
    )
    assert wait_until_stalled(repo) < 2048 * KIB
    assert server.wait_for_result(request)["timedOut"]


def test_a_timeout_kills_the_whole_tree(workspace):
    request, pids = start_run(workspace, PROCESS_TREE_SCRIPT, lines=3, timeoutSeconds=2)
    result = workspace.server.wait_for_result(request)
    assert (result["exitCode"], result["timedOut"], result["stdout"].split()) == (None, True, pids)
    assert (result["item"]["status"], result["item"]["summary"]) == ("failed", "script: timed out")
    assert not any(is_running(int(pid)) for pid in pids)


def test_cancelling_kills_the_whole_tree(workspace):
    request, pids = start_run(workspace, PROCESS_TREE_SCRIPT, lines=3)
    workspace.server.cancel(request)
    with pytest.raises(ServerError, match="CANCELLED"):
        workspace.server.wait_for_result(request)
    assert not any(is_running(int(pid)) for pid in pids)
    assert workspace.call("test/history")["runs"] == []


def test_the_server_ending_kills_the_whole_tree(server, repo):
    _, pids = start_run(server.open(repo), PROCESS_TREE_SCRIPT, lines=3)
    os.kill(server.process.pid, signal.SIGTERM)
    server.process.wait(30)
    assert not any(is_running(int(pid)) for pid in pids)


def test_a_run_does_not_outlive_a_killed_server(server, repo):
    _, (pid,) = start_run(server.open(repo), "trap '' TERM; echo $$; exec sleep 99")
    server.kill()
    wait_until(lambda: not is_running(int(pid)), 20)


def test_withdrawing_trust_ends_a_run(workspace):
    request, pids = start_run(workspace, PROCESS_TREE_SCRIPT, lines=3)
    workspace.server.call("project/update", projectId=workspace.project_id, trustState="untrusted")
    with pytest.raises(ServerError, match="PERMISSION_DENIED"):
        workspace.server.wait_for_result(request)
    assert not any(is_running(int(pid)) for pid in pids)


@pytest.mark.parametrize("occupant", ["terminal", "run"])
def test_a_live_process_blocks_a_worktree_clean_in_every_server(server, start_server, repo, occupant):
    repo.commit({"a": "a"})
    workspace = server.open(repo)
    workspace.call("git/worktree/create")
    elsewhere = workspace.bind_to(start_server())
    shell = Shell(workspace) if occupant == "terminal" else None
    request = shell or start_run(workspace, WAITING_SCRIPT)[0]
    assert elsewhere.expect_error("git/worktree/remove", disposition="clean", force=True).code == "CONFLICT"
    if shell:
        shell.call("close")
    else:
        server.cancel(request)
        with pytest.raises(ServerError):
            server.wait_for_result(request)
    assert elsewhere.call("git/worktree/remove", disposition="clean")["disposition"] == "cleaned"


@pytest.mark.parametrize("seconds", [0, 1801])
def test_the_timeout_has_a_range(workspace, seconds):
    assert workspace.expect_error("test/run", commandId="x", timeoutSeconds=seconds).rpc_code == -32602


def test_a_missing_program_is_named(workspace):
    settings = {"testCommands": [{"id": "x", "argv": ["no-such-runner"]}]}
    workspace.server.call("project/update", projectId=workspace.project_id, settings=settings)
    assert workspace.expect_error("test/run", commandId="x").message.startswith(
        "no-such-runner was not found"
    )


def test_only_needs_a_runner(workspace):
    assert (
        "`only`"
        in workspace.expect_error(
            "test/run", commandId=set_script_command(workspace, "true"), only=["a"]
        ).message
    )


def test_history(workspace):
    items = [
        workspace.call("test/run", commandId=set_script_command(workspace, name, name))["item"]
        for name in ("true", "false", "true")
    ]
    first = workspace.call("test/history", limit=2)
    assert [(entry["itemId"], entry["passed"]) for entry in first["runs"]] == [
        (items[2]["id"], True),
        (items[1]["id"], False),
    ]
    rest = workspace.call("test/history", offset=first["nextOffset"])
    assert ([entry["itemId"] for entry in rest["runs"]], rest["nextOffset"]) == ([items[0]["id"]], None)
    assert [entry["summary"] for entry in workspace.call("test/history", commandId="true")["runs"]] == [
        "true: passed"
    ] * 2


def get_tree_state(workspace):
    return workspace.call("test/state")["treeState"]


def test_a_result_is_stale_exactly_while_the_files_differ(workspace, repo):
    repo.commit({"a": "1", "gone": "1", "old": "moved", ".gitignore": "*.log"})
    repo.write("a", "2")
    repo.write("new", "1")
    (repo / "gone").unlink()
    (repo / "old").rename(repo / "renamed")
    (repo / "link").symlink_to("a")
    tested = run_script(workspace, "echo x >out.log")["treeState"]
    assert get_tree_state(workspace) == tested
    repo.write("a", "3")
    assert get_tree_state(workspace) != tested
    repo.write("a", "2")
    assert get_tree_state(workspace) == tested
    repo.git("add", "-A")
    assert get_tree_state(workspace) == tested
    repo.commit()
    assert get_tree_state(workspace) == tested
    repo.write("a", "2", 0o755)
    assert get_tree_state(workspace) != tested


def test_an_edit_during_the_run_makes_it_stale(workspace, repo):
    repo.commit({"a": "1"})
    assert run_script(workspace, "sleep 0.02; echo 2 >a")["treeState"] != get_tree_state(workspace)


def test_an_edit_inside_a_nested_repository_counts(workspace, repo):
    Repo(repo / "nested").commit({"a": "1"})
    before = get_tree_state(workspace)
    repo.write("nested/a", "2")
    assert get_tree_state(workspace) != before


def test_staleness_without_git(shared_server, tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/a").write_text("1")
    workspace = shared_server.open(tmp_path / "plain")
    tested = run_script(workspace, "true")["treeState"]
    assert get_tree_state(workspace) == tested
    (tmp_path / "plain/a").write_text("22")
    assert (edited := get_tree_state(workspace)) != tested
    for directory, counts in (("__pycache__", False), ("fixtures", True)):
        (tmp_path / "plain" / directory).mkdir()
        (tmp_path / "plain" / directory / "a").touch()
        assert (get_tree_state(workspace) != edited) == counts
