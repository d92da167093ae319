"""A real server process, driven over its pipes. Every message from it is checked against the schema."""

import contextlib
import itertools
import json
import os
import select
import subprocess
import sys
import time

from tests.support.schema import check_message

MAX_MESSAGE_BYTES = 1024 * 1024
TIMEOUT_SECONDS = 60
INITIALIZE = {"protocolVersion": "1.0", "clientInfo": {"name": "tests", "version": "1"}}


def get_workbench_command():
    """Return the argv prefix of `workbench`. WORKBENCH_TEST_PROGRAM selects another build."""
    program = os.environ.get("WORKBENCH_TEST_PROGRAM")
    return [program] if program else [sys.executable, "-P", "-m", "app_server"]


def wait_until(condition, seconds=TIMEOUT_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"The condition was still false after {seconds} s"
        time.sleep(0.01)
    return result


class ServerError(Exception):
    def __init__(self, error):
        super().__init__(f"{error['data']['code']}: {error['message']}")
        self.rpc_code = error["code"]
        self.code = error["data"]["code"]
        self.message = error["message"]
        self.details = error["data"].get("details")


class Server:
    """A server process. Its output is read only while a test waits, so a test can simulate a slow client."""

    def __init__(self, database, env, initialize=True, wrapper=(), **popen_options):
        self.database = database
        self.process = subprocess.Popen(
            [*wrapper, *get_workbench_command(), "serve", "--database", str(database)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=env,
            **popen_options,
        )
        self.notifications = []
        self._replies = {}
        self._requests = {}
        self._ids = itertools.count(1)
        self._unread = b""
        if initialize:
            self.call("initialize", **INITIALIZE)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def make_request(self, method, /, **params):
        """Build a request without sending it, and register it so that its reply is validated."""
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self._requests[request["id"]] = request
        return request

    def send(self, method, /, **params):
        request = self.make_request(method, **params)
        self.write(json.dumps(request).encode() + b"\n")
        return request["id"]

    def cancel(self, request_id):
        message = {"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": request_id}}
        self.write(json.dumps(message).encode() + b"\n")

    def read(self, seconds=TIMEOUT_SECONDS):
        """Return the next message, or None at EOF."""
        while b"\n" not in self._unread:
            if not select.select([self.process.stdout], [], [], seconds)[0]:
                raise TimeoutError(f"The server sent no message in {seconds} s")
            if not (chunk := os.read(self.process.stdout.fileno(), 1 << 20)):
                return None
            self._unread += chunk
        line, self._unread = self._unread.split(b"\n", 1)
        assert len(line) < MAX_MESSAGE_BYTES
        message = json.loads(line.decode())
        for member in message if isinstance(message, list) else [message]:
            check_message(member, self._requests.pop(member.get("id"), None))
            if "method" in member:
                self.notifications.append(member)
            else:
                self._replies[member["id"]] = member
        return message

    def has_reply(self, request_id):
        return request_id in self._replies

    def wait_for_result(self, request_id):
        while request_id not in self._replies:
            if self.read() is None:
                raise ConnectionError("The server exited")
        reply = self._replies.pop(request_id)
        if "error" in reply:
            raise ServerError(reply["error"])
        return reply["result"]

    def call(self, method, /, **params):
        return self.wait_for_result(self.send(method, **params))

    def expect_error(self, method, /, **params):
        try:
            result = self.call(method, **params)
        except ServerError as error:
            return error
        raise AssertionError(f"{method} succeeded: {str(result)[:300]}")

    def wait_for_notification(self, method, matches=lambda params: True):
        """Wait for a `method` notification that `matches`, remove it from `notifications`, return its params."""
        for at in itertools.count():
            while at == len(self.notifications):
                assert self.read() is not None, f"The server exited before {method}"
            if self.notifications[at]["method"] == method and matches(self.notifications[at]["params"]):
                return self.notifications.pop(at)["params"]
        return None

    def open(self, directory, trusted=True):
        """Add `directory` (a path or a Repo) as a project, start a Thread and return its Workspace."""
        path = str(getattr(directory, "path", directory))
        project = self.call("project/add", path=path, trustState="trusted" if trusted else "untrusted")[
            "project"
        ]
        return Workspace(self, self.call("thread/start", projectId=project["id"], title="Test")["thread"])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.process.terminate()
        for pipe in (self.process.stdin, self.process.stdout):
            with contextlib.suppress(OSError):
                pipe.close()
        try:
            self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.kill()


class Workspace:
    """A Thread on a server. Its calls carry the `threadId`."""

    def __init__(self, server, thread):
        self.server = server
        self.thread = thread
        self.id = thread["id"]
        self.project_id = thread["projectId"]

    def bind_to(self, server):
        return Workspace(server, self.thread)

    def send(self, method, /, **params):
        return self.server.send(method, threadId=self.id, **params)

    def call(self, method, /, **params):
        return self.server.call(method, threadId=self.id, **params)

    def expect_error(self, method, /, **params):
        return self.server.expect_error(method, threadId=self.id, **params)

    def iter_pages(self, method, /, **params):
        while True:
            page = self.call(method, **params)
            yield page
            if not page["nextCursor"]:
                return
            params["cursor"] = page["nextCursor"]

    def get_status(self, **params):
        """Return the two-letter status code of each path."""
        entries = self.call("git/status", **params)["status"]["entries"]
        return {entry["path"]: entry["indexStatus"] + entry["worktreeStatus"] for entry in entries}

    def get_diff(self, **params):
        return {file["path"]: file for file in self.call("git/diff", **params)["files"]}

    def get_revision(self, path, scope="all"):
        return self.get_diff(path=path, scope=scope, limit=1)[path]["revision"]

    def discard(self, path, scope="all", **params):
        revision = self.get_revision(path, scope)
        return self.call("git/discard", path=path, expectedRevision=revision, scope=scope, **params)["undoId"]

    def undo(self, undo_id, **params):
        return self.call("undo/apply", undoId=undo_id, **params)["undoId"]

    def start_turn(self, prompt="Work", **params):
        return self.call("turn/start", prompt=prompt, messageId=os.urandom(8).hex(), **params)["turn"]
