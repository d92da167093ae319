"""Runs an earlier release from this repository's history, to write data in a released format."""

import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.support.server import INITIALIZE

CHECKOUT = Path(__file__).parents[2]


def extract_release(commit, output_directory):
    """Extract the Python packages of `commit`. Return False if this clone does not have that commit."""
    archive = subprocess.run(
        ["git", "archive", commit, "app_server", "core", "protocol"], cwd=CHECKOUT, capture_output=True
    )
    if archive.returncode == 0:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
            tar.extractall(output_directory)
    return archive.returncode == 0


class ReleasedServer:
    """A server of the release in `source_directory`. Its messages are not checked against today's schema."""

    def __init__(self, source_directory, database, env):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "app_server", "serve", "--database", str(database)],
            cwd=source_directory,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.call("initialize", **INITIALIZE)

    def call(self, method, /, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        reply = next(message for message in map(json.loads, self.process.stdout) if "id" in message)
        assert "result" in reply, reply
        return reply["result"]

    def close(self):
        self.process.communicate()
