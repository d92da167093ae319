"""Minimal clients for a protocol 1.0 server on stdio, for the WebSocket, and for MCP."""

import contextlib
import json
import subprocess
from urllib.parse import parse_qsl, urlsplit

import psutil
from websockets.sync.client import connect

from tests.support.server import INITIALIZE

_EXITED_MESSAGE = "the server has exited"


class ContenderError(Exception):
    """A contender produced no measurement. The message is printed instead."""


class CallTimeout(ContenderError):
    pass


class BenchClient:
    def __init__(self, command, env, cwd=None):
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.thread_id = None
        self._id = 0
        self.initialize_session()

    def initialize_session(self):
        self.methods = self.call("initialize", **INITIALIZE)["capabilities"]["methods"]

    def write(self, message):
        try:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()
        except BrokenPipeError:
            raise ContenderError(_EXITED_MESSAGE) from None

    def read(self):
        try:
            line = self.process.stdout.readline()
        except CallTimeout:
            # A server that is still working would slow the other contenders.
            self.kill_process_tree()
            raise
        if not line:
            raise ContenderError(_EXITED_MESSAGE)
        return json.loads(line)

    def send(self, method, /, **params):
        self._id += 1
        self.write({"id": self._id, "method": method, "params": params})
        return self._id

    def call(self, method, /, **params):
        """Send a request and return its result, dropping the notifications that arrive meanwhile."""
        request_id = self.send(method, **params)
        while (message := self.read()).get("id") != request_id:
            pass
        if "error" in message:
            raise ContenderError(message["error"]["message"][:120])
        return message["result"]

    def wait_for_notification(self, method):
        while (message := self.read()).get("method") != method:
            pass
        return message["params"]

    def open(self, directory, trusted=True):
        trust = "trusted" if trusted else "untrusted"
        project = self.call("project/add", path=str(directory), trustState=trust)["project"]
        self.project_id = project["id"]
        self.thread_id = self.call("thread/start", projectId=project["id"], title="Benchmark")["thread"]["id"]
        return self

    def call_in_thread(self, method, /, **params):
        """Call `method` with the `threadId` of the Thread that `open` started."""
        return self.call(method, threadId=self.thread_id, **params)

    def iter_pages(self, method, /, **params):
        while True:
            page = self.call_in_thread(method, **params)
            yield page
            if not page.get("nextCursor"):
                return
            params["cursor"] = page["nextCursor"]

    def get_resident_megabytes(self):
        """Return the resident set size in MB, or a message if the server has exited."""
        if self.process.returncode is not None:
            return _EXITED_MESSAGE
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def kill_process_tree(self):
        server = psutil.Process(self.process.pid)
        for process in [server, *server.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def close(self):
        if self.process.returncode is None:
            self.process.terminate()
            try:
                self.process.communicate(timeout=10)
            except subprocess.TimeoutExpired:
                self.kill_process_tree()


class SocketClient(BenchClient):
    """A client of the WebSocket of `workbench open --no-browser`."""

    def initialize_session(self):
        self._url = urlsplit(self.process.stdout.readline().decode().strip())
        self._open = contextlib.ExitStack()
        self.connect_socket()

    def connect_socket(self):
        self._open.close()
        host, secret = self._url.netloc, dict(parse_qsl(self._url.fragment))["secret"]
        options = {"origin": f"http://{host}", "proxy": None, "max_size": None, "ping_interval": None}
        self._socket = self._open.enter_context(connect(f"ws://{host}/rpc?secret={secret}", **options))
        super().initialize_session()

    def write(self, message):
        self._socket.send(json.dumps({"jsonrpc": "2.0", **message}))

    def read(self):
        return json.loads(self._socket.recv())

    def close(self):
        self._open.close()
        super().close()


class McpClient(BenchClient):
    def initialize_session(self):
        info = INITIALIZE["clientInfo"]
        self.call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info)
        self.write({"method": "notifications/initialized"})
