"""Terminals: throughput against a bare PTY, echo at rest and under load, memory, and Ctrl-C in the Inspector."""

import os
import statistics
import subprocess
import time

from tests.bench.client import SocketClient
from tests.bench.harness import OURS
from tests.bench.page import measure_median, run_in_inspector
from tests.support.repo import Repo
from tests.support.server import get_workbench_command

MB = 1_000_000
LINE = "The quick brown fox jumps over the lazy dog, then rests: 0123456789 abcdefghijk"
# The quotes keep the echoed command from matching the marker.
MARKER_SUFFIX = "; echo fin''ished\n"
MARKER = "finished"
CTRL_C_IN_PAGE = """async () => {
    const rows = document.querySelector(".xterm-rows");
    const began = performance.now();
    const key = {key: "c", code: "KeyC", keyCode: 67, ctrlKey: true, bubbles: true, cancelable: true};
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", key));
    while (!/[#$] /.test(rows.textContent)) await new Promise(requestAnimationFrame);
    return performance.now() - began;
}"""


class Terminal:
    def __init__(self, client):
        self.client = client
        self.id = client.call_in_thread("terminal/create")["terminal"]["terminalId"]
        self.run_command(":")

    def send_input(self, data):
        self.client.send("terminal/write", threadId=self.client.thread_id, terminalId=self.id, data=data)

    def read_output(self):
        while True:
            params = self.client.read().get("params", {})
            if params.get("terminalId") == self.id:
                return params["data"]

    def run_command(self, command):
        self.send_input(command + MARKER_SUFFIX)
        end = ""
        while MARKER not in end:
            end = end[-20:] + self.read_output()[-200:]

    def wait_for_echo(self):
        self.send_input("x")
        while "x" not in self.read_output():
            pass


def open_bare_pty(bench):
    """Return a function that runs a command in a shell whose PTY this process reads directly."""
    master_fd, slave_fd = os.openpty()
    shell = subprocess.Popen(
        ["/bin/sh", "+m"], stdin=slave_fd, stdout=slave_fd, stderr=slave_fd, env=bench.env
    )
    for step in (shell.wait, shell.kill, lambda: os.close(master_fd), lambda: os.close(slave_fd)):
        bench.cleanup.callback(step)

    def run_command(command):
        os.write(master_fd, (command + MARKER_SUFFIX).encode())
        end = b""
        while MARKER.encode() not in end:
            end = end[-20:] + os.read(master_fd, 65536)[-200:]

    return run_command


def measure_throughput(bench, repo, terminals):
    bare = open_bare_pty(bench)
    for label, line in (("text", LINE), ("colours and CJK", f"\x1b[32m✓\x1b[m 测试通过 {LINE[:50]}")):
        command = f"cat {repo.write('big.txt', (line + chr(10)) * (20 * MB // (len(line.encode()) + 1)))}"
        contenders = {
            name: lambda terminal=terminal, c=command: terminal.run_command(c)
            for name, terminal in terminals.items()
        }
        contenders["bare PTY"] = lambda c=command: bare(c)
        bench.compare(f"20 MB through a terminal, {label}", contenders, rounds=7, target="1.25x the bare PTY")


def measure_under_load(bench, client):
    """Measure latency while a terminal and a test run both print at full speed."""
    flood_command = {"id": "noisy", "argv": ["yes", LINE]}
    client.call("project/update", projectId=client.project_id, settings={"testCommands": [flood_command]})
    flood, idle_terminal = Terminal(client), Terminal(client)
    client.send("test/run", threadId=client.thread_id, commandId="noisy")
    flood.send_input(f"yes '{LINE}'\n")
    for label, action in (
        ("file/read", lambda: client.call_in_thread("file/read", path="small.txt")),
        ("echo", idle_terminal.wait_for_echo),
    ):
        p99 = statistics.quantiles((bench.measure_call(action) for _ in range(1000)), n=100)[-1]
        bench.report(f"{label} during a test run and a flood, p99", {OURS: p99}, "ms", "under 20 ms")
    client.close()


def measure_memory(bench, terminal):
    before, total = terminal.client.get_resident_megabytes(), round(1000 * min(1, bench.options.effort))
    terminal.run_command(f"yes '{LINE}' | head -c {total * MB}")
    growth = max(0, terminal.client.get_resident_megabytes() - before)
    bench.report(f"memory growth over {total:,} MB of output", {OURS: growth}, "MB", "flat")


def measure_ctrl_c(bench, inspector):
    page = inspector.open(Repo(bench.create_directory()), tab="Terminal")
    page.get_by_role("button", name="New terminal").click()
    page.locator(".xterm-rows", has_text=" ").wait_for()

    def measure_interrupt():
        page.wait_for_timeout(300)
        page.keyboard.type("yes\n")
        page.wait_for_timeout(1000)
        return page.evaluate(CTRL_C_IN_PAGE)

    bench.report(
        "Inspector: Ctrl-C during yes, to the prompt",
        {OURS: measure_median(bench, measure_interrupt)},
        "ms",
        "under 200 ms",
    )


def run(bench):
    repo = Repo(bench.create_directory())
    repo.write("small.txt", LINE)
    servers = bench.start_servers(repo.path)
    servers["browser"] = SocketClient(
        [*get_workbench_command(), "open", "--no-browser"], bench.env, bench.create_directory()
    )
    bench.cleanup.callback(servers["browser"].open(repo.path).close)
    terminals = {name: Terminal(client) for name, client in servers.items()}
    measure_throughput(bench, repo, terminals)
    measure_memory(bench, terminals[OURS])
    echoes = {name: terminal.wait_for_echo for name, terminal in terminals.items()}
    bench.compare("key echo at rest", echoes, lambda: time.sleep(0.002), 500, "under 0.5 ms")
    measure_under_load(bench, servers[OURS])
    run_in_inspector(bench, measure_ctrl_c)
