"""A process that stands in for a terminal agent: it runs the shell commands that a test sends it, hooks included."""

import json
import shlex
import subprocess
import sys

from tests.support.server import get_workbench_command

_SCRIPT = """
import json, subprocess, sys
for line in sys.stdin:
    command, text = json.loads(line)
    result = subprocess.run(command, shell=True, input=text, capture_output=True, text=True)
    print(json.dumps([result.returncode, result.stdout + result.stderr]), flush=True)
"""


class TerminalAgent:
    def __init__(self, name, directory, env):
        self.name = name
        self._directory = directory
        self.process = subprocess.Popen(
            [sys.executable, "-c", _SCRIPT],
            cwd=directory,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def start_command(self, command, text=""):
        print(json.dumps([command, text]), file=self.process.stdin, flush=True)

    def run_command(self, command, text=""):
        """Return the exit status and the output of `command`, whose standard input is `text`."""
        self.start_command(command, text)
        return tuple(json.loads(self.process.stdout.readline()))

    def run_workbench(self, *arguments, text=""):
        return self.run_command(shlex.join([*get_workbench_command(), *arguments]) + "; exit", text)

    def report(self, event, **fields):
        payload = {"session_id": f"session-{self.process.pid}", "cwd": str(self._directory)} | fields
        assert self.run_workbench("hook", self.name, event, text=json.dumps(payload)) == (0, "")

    def kill(self):
        with self.process:
            self.process.kill()
