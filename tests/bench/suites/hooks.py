"""A terminal agent's hook, and the idle background server."""

import json
import subprocess
import sys
import time

import psutil

from tests.bench.harness import OURS
from tests.support.daemon import stop_daemon
from tests.support.server import get_workbench_command

IDLE_SECONDS = 20


def run(bench):
    repo, database = bench.repository, bench.create_directory() / "database.sqlite3"
    env = bench.env | {"WORKBENCH_DATABASE": str(database)}
    bench.cleanup.callback(stop_daemon, database)

    def run_program(*command, input=b""):
        return subprocess.run(
            command, cwd=repo.path, env=env, input=input, capture_output=True, check=True
        ).stdout

    def run_workbench(*arguments, input=b""):
        return run_program(*get_workbench_command(), *arguments, input=input)

    def run_hook(event, **fields):
        payload = {"session_id": "bench", "cwd": str(repo.path), "hook_event_name": event, **fields}
        run_workbench("hook", "claude", input=json.dumps(payload).encode())

    def report_tool_call(tool_name):
        run_hook("PreToolUse", tool_name=tool_name, tool_input={"file_path": str(repo / repo.changed[0])})

    run_workbench("trust")
    first_hook_time = bench.measure_call(lambda: run_hook("UserPromptSubmit", prompt="Work"))
    bench.report("first hook: server start, first checkpoint", {OURS: first_hook_time}, "ms")
    status = json.loads(run_workbench("daemon", "status", "--json"))
    assert status["turnCount"] == 1, "The hook started no Turn"

    floor = {
        "python, socket and json": lambda: run_program(sys.executable, "-P", "-c", "import socket, json")
    }
    bench.compare(
        "hook without a checkpoint", {OURS: lambda: report_tool_call("Read")} | floor, rounds=40, target="2x"
    )
    bench.compare(
        "hook with a checkpoint of one edit", {OURS: lambda: report_tool_call("Edit")} | floor, repo.edit_file
    )
    run_hook("Stop")

    server = psutil.Process(status["processId"])
    # The checkpoint that follows a burst of edits is not idle time.
    time.sleep(5)
    server.cpu_percent()
    time.sleep(IDLE_SECONDS * bench.options.effort)
    bench.report("idle background server: CPU", {OURS: server.cpu_percent()}, "%", "0.5%")
    resident_bytes = sum(process.memory_info().rss for process in [server, *server.children(recursive=True)])
    bench.report("idle background server: resident memory", {OURS: resident_bytes / 1e6}, "MB", "150 MB")
