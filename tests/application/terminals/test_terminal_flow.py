"""Floods, pastes, acks and attaching."""

import asyncio
import re

import psutil
import pytest

from app_server.local import LocalClient, open_local_client
from core.application.terminals import terminal_service
from protocol.terminal import TerminalAttachParams, TerminalCreateParams, TerminalOutput, TerminalWriteParams
from tests.support.processes import is_running
from tests.support.server import ServerError, wait_until
from tests.support.shell import PROMPT, Shell, wait_until_stalled

KIB = 1024


@pytest.fixture
def workspace(server, repo):
    return server.open(repo)


def drain_output(server):
    notes, server.notifications[:] = server.notifications[:], []
    return "".join(note["params"]["data"] for note in notes if note["method"] == "terminal.output")


def test_a_slow_client_makes_the_child_wait_and_ctrl_c_still_acts(workspace, repo):
    shell = Shell(workspace)
    memory = psutil.Process(workspace.server.process.pid).memory_info().rss
    workspace.send("terminal/write", terminalId=shell.id, data="yes | tee copy\n")
    assert wait_until_stalled(repo) < 1024 * KIB
    assert psutil.Process(workspace.server.process.pid).memory_info().rss - memory < 8 * 1024 * KIB
    flood = psutil.Process(shell.info["pid"]).children()
    workspace.send("terminal/write", terminalId=shell.id, data="\x03")
    wait_until(lambda: not any(is_running(process.pid) for process in flood))
    shell.wait_for_pattern(PROMPT)


def test_a_flood_blocks_neither_a_reply_nor_another_terminal(workspace, repo):
    repo.write("a.txt", "text")
    flood, other = Shell(workspace), Shell(workspace)
    pid = flood.start_command("yes")
    assert other.run_command("echo hello") == "hello"
    assert workspace.call("file/read", path="a.txt")["file"]["content"] == "text"
    assert is_running(pid)
    flood.call("close")
    assert not is_running(pid)


def test_with_flow_control_output_waits_for_acks(workspace, repo):
    shell = Shell(workspace, flowControl=True)
    shell.call("ack", bytes=10**6)
    shell.send_input("seq 200000 | tee copy\n")
    text = ""
    while len(text) < 128 * KIB:
        text += shell.read_output()
    wait_until_stalled(repo)
    assert Shell(workspace).run_command("echo other") == "other"
    assert drain_output(workspace.server) == ""
    assert len(text) <= 144 * KIB
    shell.call("ack", bytes=len(text))
    while not text.endswith(PROMPT):
        text += (data := shell.read_output())
        shell.call("ack", bytes=len(data))
    assert text.split("\r\n")[1:-1] == [str(number) for number in range(1, 200_001)]


def test_a_terminal_that_waits_for_acks_can_be_closed(workspace, repo):
    shell = Shell(workspace, flowControl=True)
    shell.send_input("yes | tee copy\n")
    wait_until_stalled(repo)
    shell.call("close")
    assert not is_running(shell.info["pid"])


def test_a_paste_is_queued_until_the_program_reads(workspace, repo):
    shell = Shell(workspace)
    shell.send_input("stty -echo; echo wait''ing; until [ -e go ]; do sleep 0.02; done; cat >pasted\n")
    shell.wait_for_pattern("waiting")
    paste = "".join(f"{number:063}\n" for number in range(1024))
    assert shell.send_input(paste) == 64 * KIB
    assert Shell(workspace).run_command("touch go; echo other") == "other"
    shell.send_input("\x04")
    shell.wait_for_pattern(PROMPT)
    assert repo.read("pasted") == paste


def test_the_queue_is_bounded_and_ctrl_c_bypasses_it(workspace):
    shell = Shell(workspace)
    pid = shell.start_command("sleep 99")
    with pytest.raises(ServerError, match=r"CONFLICT.*not reading"):
        for _ in range(20):
            shell.send_input("touch x\n" * 8 * KIB)
    shell.send_input("\x03")
    shell.wait_for_pattern(PROMPT)
    assert not is_running(pid)
    assert shell.run_command("ls") == ""


def test_a_write_is_bounded_in_bytes(workspace):
    assert Shell(workspace).expect_error("write", data="é" * (32 * KIB + 1)).code == "INVALID_REQUEST"


def test_attaching_during_a_flood_leaves_no_gap_and_no_repeat(workspace):
    shell = Shell(workspace)
    shell.send_input("seq 100000000\n")
    for _ in range(10):
        text = shell.call("attach")["scrollback"]
        workspace.server.notifications.clear()
        text += shell.read_output() + shell.read_output()
        numbers = [int(line) for line in re.findall(r"^(\d+)\r$", text, re.MULTILINE)]
        assert numbers == list(range(numbers[0], numbers[-1] + 1) if numbers else [])
    assert numbers


def test_a_detached_terminal_writes_to_bounded_scrollback(workspace, repo):
    repo.write("escapes", ("\x1b" * 99 + "\n") * 20_000 + "the end")
    shell = Shell(workspace, flowControl=True)
    assert shell.call("attach")["truncated"] is False
    shell.call("detach")
    shell.send_input("cat escapes; touch done\n")
    wait_until((repo / "done").exists)
    assert drain_output(workspace.server) == ""
    attached = shell.call("attach")
    shell.unread = attached["scrollback"]
    shell.wait_for_pattern("the end")
    assert attached["truncated"] is True
    assert attached["scrollback"].startswith("\x1b" * 99 + "\r\n")


def test_a_client_that_leaves_does_not_stall_the_terminal(workspace, repo, database):
    async def run_scenario():
        async with open_local_client(database) as second:
            first = LocalClient(second.app)
            first.session.initialize()
            create = TerminalCreateParams(thread_id=workspace.id, flow_control=True)
            terminal = (await first.call(terminal_service.create_terminal, create)).terminal
            ids = {"thread_id": workspace.id, "terminal_id": terminal.terminal_id}
            command = "seq 200000 | tee copy; echo all''done\n"
            await first.call(terminal_service.write_input, TerminalWriteParams(**ids, data=command))
            await asyncio.to_thread(wait_until_stalled, repo)
            notes = asyncio.Queue()
            second.listeners.append(notes.put_nowait)
            text = (
                await second.call(terminal_service.attach_terminal, TerminalAttachParams(**ids))
            ).scrollback
            await first.session.close()
            while "alldone" not in text[-20_000:]:
                note = await notes.get()
                text += note.data if isinstance(note, TerminalOutput) else ""
            return text

    numbers = re.findall(r"(\d+)\r\n", asyncio.run(run_scenario()))
    assert numbers == [str(number) for number in range(1, 200_001)]
