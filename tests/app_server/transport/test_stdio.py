import hashlib
import json
import signal
import subprocess
import time

import psutil
import pytest

from tests.support.server import INITIALIZE, ServerError, get_workbench_command, wait_until


def encode_message(**message):
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def is_responsive(server):
    return "projects" in server.call("project/list")


@pytest.fixture
def stalled(server, repo, tmp_path):
    """A workspace whose `git status` hangs, and a function that waits until one does and gives its pid."""
    pid_file = tmp_path / "pid"
    repo.commit({"a": "1\n", ".gitattributes": "a filter=slow\n"})
    repo.git("config", "filter.slow.clean", f"echo $$ > {pid_file}; exec sleep 100")
    repo.write("a", "2\n")
    return server.open(repo), lambda: int(wait_until(lambda: pid_file.exists() and pid_file.read_text()))


def is_gone(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_initialize_comes_first_and_checks_the_version(start_server):
    server = start_server(initialize=False)
    assert server.expect_error("project/list").rpc_code == -32002
    assert server.expect_error("initialize", **INITIALIZE | {"protocolVersion": "2.0"}).rpc_code == -32003
    capabilities = server.call("initialize", **INITIALIZE)["capabilities"]
    assert capabilities["maxMessageBytes"] == 1024 * 1024
    assert {"git/diff", "undo/apply", "shutdown"} <= set(capabilities["methods"])


@pytest.mark.parametrize(
    ("data", "code", "reply_id"),
    [
        (b"{nope\n", -32700, None),
        (b"\xff\xfe\n", -32700, None),
        (b"[" * 100_000 + b"\n", -32700, None),
        (b'{"jsonrpc":"2.0","id":NaN,"method":"shutdown"}\n', -32700, None),
        (b'{"jsonrpc":"2.0","id":' + b"9" * 5000 + b',"method":"shutdown"}\n', -32700, None),
        (b'{"jsonrpc":"2.0","id":1e999,"method":"shutdown"}\n', -32600, None),
        (b"[]\n", -32600, None),
        (b"7\n", -32600, None),
        (b'{"id":"a","method":"shutdown"}\n', -32600, "a"),
        (encode_message(id="a", method=5), -32600, "a"),
        (encode_message(id=True, method="shutdown"), -32600, None),
        (encode_message(id="\ud800", method="shutdown"), -32600, None),
        (encode_message(id="x" * 900_000, method="shutdown"), -32600, None),
        (encode_message(id="a", method="shutdown", params="x"), -32600, "a"),
        (encode_message(id="a", method="project/add", params={"path": "x" * 2_000_000}), -32600, None),
        (encode_message(id="a", method="no/such\ud800" * 50_000), -32601, "a"),
        (encode_message(id="a", method="project/list", params=[1]), -32602, "a"),
        (encode_message(id="a", method="project/list", params={"limit": "5"}), -32602, "a"),
        (encode_message(id="a", method="project/list", params={"limit": True}), -32602, "a"),
        (encode_message(id="a", method="project/list", params={"limit": 501}), -32602, "a"),
        (encode_message(id="a", method="project/list", params={"offset": 10**30}), -32602, "a"),
        (encode_message(id="a", method="project/list", params={"x" * 900_000: 1}), -32602, "a"),
        (encode_message(id="a", method="project/read", params={"project_id": "p"}), -32602, "a"),
        (encode_message(id="a", method="project/add", params={"path": "\udc80"}), -32602, "a"),
    ],
    ids=lambda value: repr(value)[:60],
)
def test_bad_input_gets_an_error_and_the_server_continues(shared_server, data, code, reply_id):
    shared_server.write(data)
    while "method" in (reply := shared_server.read()):
        pass
    assert (reply["id"], reply["error"]["code"]) == (reply_id, code)
    assert is_responsive(shared_server)


def test_a_bom_crlf_blank_lines_and_a_last_line_without_end_are_accepted(env, database, tmp_path):
    requests = tmp_path / "requests"
    first, last = (
        encode_message(id=1, method="initialize", params=INITIALIZE),
        encode_message(id=2, method="project/list"),
    )
    requests.write_bytes(b"\xef\xbb\xbf" + first.replace(b"\n", b"\r\n\r\n") + last.rstrip())
    with requests.open("rb") as source:
        command = [*get_workbench_command(), "serve", "--database", database]
        done = subprocess.run(command, stdin=source, capture_output=True, env=env)
    assert [list(json.loads(reply)) for reply in done.stdout.splitlines()] == [
        ["jsonrpc", "id", "result"]
    ] * 2
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_batch_gets_one_reply_without_its_notifications(server):
    notification = {"jsonrpc": "2.0", "method": "project/list"}
    batch = [server.make_request("project/list"), notification, 5, server.make_request("no/such")]
    server.write(json.dumps([notification]).encode() + b"\n" + json.dumps(batch).encode() + b"\n")
    replies = {reply["id"]: reply.get("error", {}).get("code") for reply in server.read()}
    assert replies == {batch[0]["id"]: None, None: -32600, batch[3]["id"]: -32601}


def test_a_batch_over_the_size_limit_loses_only_large_replies(server, repo):
    repo.write("big", "\x01" * 100_000)
    workspace = server.open(repo)
    reads = [server.make_request("file/read", threadId=workspace.id, path="big") for _ in range(3)]
    write = server.make_request(
        "file/write", threadId=workspace.id, path="new", content="x", expectedSha256=None
    )
    server.write(json.dumps([*reads, write]).encode() + b"\n")
    assert [reply.get("error", {}).get("code") for reply in server.read()] == [None, -32004, -32004, None]


def test_piped_requests_see_earlier_changes_and_not_later_ones(server, repo):
    workspace, previous, reads = server.open(repo), None, []
    for number in range(30):
        workspace.send("file/write", path="count", content=str(number), expectedSha256=previous)
        reads.append(workspace.send("file/read", path="count"))
        previous = hashlib.sha256(str(number).encode()).hexdigest()
    revoke = server.send("project/update", projectId=workspace.project_id, trustState="untrusted")
    late = workspace.send("file/write", path="late", content="", expectedSha256=None)
    server.process.stdin.close()
    assert [server.wait_for_result(read)["file"]["content"] for read in reads] == list(map(str, range(30)))
    assert server.wait_for_result(revoke)
    with pytest.raises(ServerError, match="PERMISSION_DENIED"):
        server.wait_for_result(late)
    assert server.process.wait() == 0


def test_slow_work_blocks_no_request_and_cancelling_stops_its_processes(server, stalled, tmp_path):
    workspace, hanging_pid = stalled
    (tmp_path / "other").mkdir()
    slow = workspace.send("git/status")
    pid = hanging_pid()
    assert workspace.call("file/read", path="a")["file"]["content"] == "2\n"
    assert not server.has_reply(slow)
    server.cancel(slow)
    with pytest.raises(ServerError) as error:
        server.wait_for_result(slow)
    assert (error.value.rpc_code, error.value.code) == (-32800, "CANCELLED")
    wait_until(lambda: is_gone(pid))


def test_a_cancelled_change_is_done_or_not_as_its_reply_says(server, repo):
    workspace = server.open(repo)
    for number in range(40):
        request = workspace.send("file/write", path=f"f{number}", content="new", expectedSha256=None)
        server.cancel(request)
        try:
            done = bool(server.wait_for_result(request))
        except ServerError as error:
            assert error.code == "CANCELLED"
            done = False
        assert (repo / f"f{number}").exists() == done
    assert not list(repo.path.glob(".workbench-*"))


@pytest.mark.parametrize("exit_trigger", [signal.SIGTERM, signal.SIGHUP, "output closed", "shutdown"])
def test_the_server_stops_what_it_started(server, stalled, exit_trigger):
    workspace, hanging_pid = stalled
    workspace.send("git/status")
    pid = hanging_pid()
    if exit_trigger == "output closed":
        server.process.stdout.close()
    elif exit_trigger == "shutdown":
        server.call("shutdown")
    else:
        server.process.send_signal(exit_trigger)
    assert server.process.wait(20) == 0
    wait_until(lambda: is_gone(pid))


def test_shutdown_answers_then_exits_with_input_still_open(server):
    earlier = server.send("project/list")
    assert server.call("shutdown") == {"accepted": True}
    assert server.wait_for_result(earlier)
    assert server.process.wait(20) == 0


def test_a_client_that_stops_reading_does_not_grow_the_server(server, repo):
    repo.write("big", "x" * 128_000)
    workspace = server.open(repo)
    workspace.call("file/read", path="big")
    process = psutil.Process(server.process.pid)
    before = process.memory_info().rss
    requests = [workspace.send("file/read", path="big") for _ in range(600)]
    wait_until(lambda: process.cpu_percent(0.2) < 5)
    assert process.memory_info().rss - before < 25_000_000
    assert all(server.wait_for_result(request)["file"]["byteSize"] == 128_000 for request in requests)


def test_a_client_that_falls_behind_is_told_to_replay(start_server, repo):
    slow, busy = start_server(), start_server()
    workspace = busy.open(repo, trusted=False)
    for _ in range(20):
        workspace.call("turn/complete", turnId=workspace.start_turn("x" * 200_000)["id"])
    # Elapsed time is the test input: the client stays stalled over several event polls of its server.
    time.sleep(1)
    warning = slow.wait_for_notification("server.warning")
    assert warning["replayRequired"] and warning["dropped"] > 0
    workspace.call("thread/rename", title="After")
    assert slow.wait_for_notification(
        "thread.updated", lambda event: event["payload"]["thread"]["title"] == "After"
    )
