"""A driver for an interactive shell in a server terminal."""

import re
import time

from tests.support.server import wait_until

PROMPT = "ready> "


def wait_until_stalled(repo):
    """Wait until the file `copy`, which mirrors a process's output, stops growing. Return its size."""

    def get_size_if_stable():
        size = (repo / "copy").stat().st_size
        # The absence of growth is observable only over an interval.
        time.sleep(0.3)
        return size == (repo / "copy").stat().st_size and size

    wait_until((repo / "copy").exists)
    return wait_until(get_size_if_stable)


class Shell:
    def __init__(self, workspace, **params):
        self.workspace = workspace
        self.info = workspace.call("terminal/create", **params)["terminal"]
        self.id = self.info["terminalId"]
        self.unread = ""
        self.send_input(f"PS1='{PROMPT[:2]}''{PROMPT[2:]}'\n")
        self.wait_for_pattern(PROMPT)

    def call(self, method, **params):
        return self.workspace.call(f"terminal/{method}", terminalId=self.id, **params)

    def expect_error(self, method, **params):
        return self.workspace.expect_error(f"terminal/{method}", terminalId=self.id, **params)

    def send_input(self, data):
        return self.call("write", data=data)["written"]

    def read_output(self):
        data = self.workspace.server.wait_for_notification("terminal.output", self._is_own_event)["data"]
        assert 0 < len(data.encode()) <= 16 * 1024
        return data

    def wait_for_pattern(self, pattern):
        """Read until `pattern` matches, and return the match. The preceding output is stored in `before`."""
        while not (found := re.search(pattern, self.unread)):
            self.unread += self.read_output()
        self.before, self.unread = self.unread[: found.start()], self.unread[found.end() :]
        return found

    def run_command(self, command):
        """Run `command` and return its output."""
        self.send_input(f"{command}\n")
        self.wait_for_pattern(PROMPT)
        return self.before.partition("\r\n")[2].removesuffix("\r\n")

    def start_command(self, command):
        """Run `command` in the foreground, and return its pid once it owns the terminal."""
        self.send_input(f"sh -c 'echo pid=$$.; exec {command}'\n")
        return int(self.wait_for_pattern(r"pid=(\d+)\.")[1])

    def wait_for_exit(self):
        return self.workspace.server.wait_for_notification("terminal.exit", self._is_own_event)["exitCode"]

    def _is_own_event(self, params):
        return params["terminalId"] == self.id
