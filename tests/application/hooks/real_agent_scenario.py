"""Drives a real agent's interactive interface. `test_real_agents.py` runs it in namespaces of its own.

Usage: python -m tests.application.hooks.real_agent_scenario AGENT PROGRAM installed|run DIRECTORY
"""

import contextlib
import fcntl
import os
import re
import shlex
import shutil
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

from ptyprocess import PtyProcess

from tests.application.hooks.real_agents import AGENT_SETUPS, write_files
from tests.fakes.model_endpoint import REPLY_TEXT, ModelEndpoint
from tests.support.repo import Repo
from tests.support.server import Server, get_workbench_command, wait_until

ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_].*?(?:\x07|\x1b\\))|\s", re.DOTALL)
# The cursor position and the device attributes.
TERMINAL_REPLIES = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}
KEY_REPEAT_SECONDS = 4
LINES = "".join(f"line {number}\n" for number in range(1, 13))
TEST = "import unittest\nclass T(unittest.TestCase):\n def test(self): pass\n"


class Terminal:
    def __init__(self, argv, directory, env):
        self.process = PtyProcess.spawn(argv, cwd=directory, env=env, dimensions=(50, 120))
        self.output = b""
        threading.Thread(target=self._read_output, daemon=True).start()

    def _read_output(self):
        with contextlib.suppress(EOFError):
            while chunk := self.process.read(65536):
                self.output += chunk
                for query, reply in TERMINAL_REPLIES.items():
                    self.process.write(reply * chunk.count(query))

    def get_text(self):
        return ESCAPE_SEQUENCE.sub("", self.output.decode(errors="replace"))

    def wait_for_text(self, text):
        wait_until(lambda: text.replace(" ", "") in self.get_text(), 120)

    def press_until(self, keys, condition):
        """Send `keys` until `condition` holds: an interface drops the keys that come before it has rendered."""
        next_time = time.monotonic() + 0.5

        def check_or_press():
            nonlocal next_time
            if not (result := condition()) and time.monotonic() > next_time:
                self.process.write(keys.encode())
                next_time = time.monotonic() + KEY_REPEAT_SECONDS
            return result

        return wait_until(check_or_press)


def enable_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "The network namespace is not empty"
    set_interface_flags, is_up = 0x8914, 1
    with socket.socket() as control_socket:
        fcntl.ioctl(control_socket, set_interface_flags, struct.pack("16sH22x", b"lo", is_up))


def run_scenario(agent, program, mode, directory, endpoint):
    repo, home = Repo(directory / "repo"), directory / "home"
    repo.commit({"shared.txt": LINES, "old.txt": "old\n", "test_a.py": TEST, ".gitignore": "__pycache__\n"})
    setup = AGENT_SETUPS[agent](endpoint.url, str(repo.path))
    write_files(home, setup.files)
    database, workbench = directory / "workbench.sqlite3", get_workbench_command()
    # Built from nothing, so that no variable or login of the developer reaches the agent.
    search_path = [os.path.dirname(shutil.which(name)) for name in ("node", "git")] + ["/usr/bin", "/bin"]
    env = {"HOME": str(home), "PATH": os.pathsep.join(search_path), "LANG": "C.UTF-8", **setup.variables}
    env |= {"TERM": "xterm-256color", "WORKBENCH_DATABASE": str(database)}
    workspace = Server(database, env).open(repo)

    def run_workbench(*arguments):
        subprocess.run([*workbench, *arguments], cwd=repo.path, env=env, check=True)

    def list_turns():
        return [turn for turn in workspace.call("turn/list")["turns"] if turn["source"]][::-1]

    def submit_prompt(prompt, command):
        """Have the model answer `prompt` with `command`, and approve it once the Turn shows that it waits."""
        tool_name, parameter, other_arguments = setup.shell_tool
        endpoint.tool_calls[prompt] = (tool_name, {parameter: command, **other_arguments})
        terminal.process.write(f"\x1b[200~{prompt}\x1b[201~".encode())
        terminal.press_until("\r", lambda: prompt in [turn["prompt"] for turn in list_turns()])
        wait_until(lambda: list_turns()[-1]["status"] == "waiting_approval")
        terminal.press_until("\r", lambda: list_turns()[-1]["status"] != "waiting_approval")

    def wait_for_turn_end():
        wait_until(lambda: list_turns()[-1]["completedAt"])

    if mode == "installed":
        run_workbench("hooks", "install", agent)
    terminal = Terminal(
        [program] if mode == "installed" else [*workbench, "run", "--", program], repo.path, env
    )
    try:
        if agent == "codex":
            terminal.wait_for_text("Trust all and continue")
            terminal.output = b""
            terminal.press_until("2\r", lambda: setup.ready_text.replace(" ", "") in terminal.get_text())
        terminal.wait_for_text(setup.ready_text)

        submit_prompt("first prompt", "echo one > one.txt")
        wait_for_turn_end()
        repo.write("mine.txt", "mine\n")
        run_workbench("stage", "mine.txt")
        submit_prompt("second prompt", "sed -i 's/line 2/agent/' shared.txt && rm old.txt")
        wait_for_turn_end()
        submit_prompt("interrupted prompt", "touch partial.txt && tail -f /dev/null")
        wait_until((repo / "partial.txt").exists)
        terminal.press_until(
            "\x03" if agent == "copilot" else "\x1b", lambda: list_turns()[-1]["completedAt"]
        )
        submit_prompt("third prompt", f"{shlex.join(workbench)} test unittest && touch tested.txt")
        wait_for_turn_end()
    except BaseException:
        print("The terminal showed:", terminal.get_text()[-1500:], list_turns(), file=sys.stderr)
        raise

    turns = list_turns()
    summaries = [
        (
            turn["prompt"],
            turn["status"],
            list(workspace.get_diff(turnId=turn["id"])),
            turn["missedCheckpointCount"],
        )
        for turn in turns
    ]
    assert summaries == [
        ("first prompt", "completed", ["one.txt"], 0),
        ("second prompt", "completed", ["old.txt", "shared.txt"], 0),
        ("interrupted prompt", "interrupted", ["partial.txt"], 0),
        ("third prompt", "completed", ["tested.txt"], 0),
    ], summaries
    items = workspace.server.call("turn/read", turnId=turns[0]["id"])["items"]
    expected_items = [("command_execution", "completed", "echo one > one.txt")]
    # Copilot CLI's hooks are not given the reply.
    expected_items += [("assistant_message", "completed", REPLY_TEXT)] * (agent != "copilot")
    assert [(item["kind"], item["status"], item["summary"]) for item in items[1:]] == expected_items, items

    repo.write("shared.txt", repo.read("shared.txt") + "my line\n")
    run_workbench("revert", "--yes", turns[1]["id"])
    assert (repo.read("shared.txt"), repo.read("old.txt")) == (LINES + "my line\n", "old\n")
    untracked = ["?? one.txt", "?? partial.txt", "?? tested.txt"]
    assert repo.get_status() == ["A  mine.txt", " M shared.txt", *untracked], repo.get_status()


if __name__ == "__main__":
    enable_loopback()
    with ModelEndpoint() as model_endpoint:
        run_scenario(*sys.argv[1:4], Path(sys.argv[4]), model_endpoint)
