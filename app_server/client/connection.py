"""The client side of a JSON-RPC connection to a server subprocess."""

import contextlib
import itertools
import json
import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from protocol.limits import MAX_MESSAGE_BYTES

_MAX_BUFFERED_NOTIFICATIONS = 10_000


class RpcError(Exception):
    """An error response. `code` is the protocol's error name, such as FILE_CHANGED."""

    def __init__(self, error: Mapping[str, Any]) -> None:
        super().__init__(error["message"])
        data = error.get("data") or {}
        self.rpc_code: int = error["code"]
        self.code: str = data.get("code", "")
        self.retryable: bool = data.get("retryable", False)
        self.details: dict[str, Any] = data.get("details") or {}


class Message(NamedTuple):
    """A notification."""

    method: str
    params: dict[str, Any]


class ClientConnection:
    """Starts `command` and exchanges JSON-RPC messages over its standard streams. Thread-safe."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        self._request_ids = itertools.count(1)
        self._pending_responses: dict[int, Future[dict[str, Any]]] = {}
        self._notification_buffer: deque[Message] = deque()
        self._dropped_count = 0
        self._is_closed = False
        self._state_changed = threading.Condition()
        self._write_lock = threading.Lock()
        self._reader_thread = threading.Thread(target=self._read_messages, daemon=True)
        self._reader_thread.start()

    def call(
        self, method: str, params: Mapping[str, Any] | None = None, timeout: float | None = None
    ) -> dict[str, Any]:
        """Call `method` with `params` in wire form and return its result, or raise `RpcError`.

        After `timeout` seconds, or on KeyboardInterrupt, the request is cancelled.
        """
        response: Future[dict[str, Any]] = Future()
        with self._state_changed:
            if self._is_closed:
                raise ConnectionError("The server has exited.")
            request_id = next(self._request_ids)
            self._pending_responses[request_id] = response
        try:
            self._send_message({"id": request_id, "method": method, "params": params or {}})
            return response.result(timeout)
        except TimeoutError, KeyboardInterrupt:
            self._send_message({"method": "$/cancelRequest", "params": {"id": request_id}})
            raise
        finally:
            with self._state_changed:
                self._pending_responses.pop(request_id, None)

    def notifications(self, timeout: float | None = None) -> Iterator[Message]:
        """Yield buffered notifications, then new ones, until the server exits or none arrives for `timeout`
        seconds.
        """
        while True:
            with self._state_changed:
                self._state_changed.wait_for(lambda: self._notification_buffer or self._is_closed, timeout)
                if self._dropped_count:
                    warning = {
                        "code": "EVENTS_DROPPED",
                        "dropped": self._dropped_count,
                        "replayRequired": True,
                    }
                    self._notification_buffer.appendleft(Message("server.warning", warning))
                    self._dropped_count = 0
                if not self._notification_buffer:
                    return
                message = self._notification_buffer.popleft()
            yield message

    def close(self) -> None:
        """Stop the server and everything that it started."""
        with contextlib.suppress(OSError, RpcError):
            self.call("shutdown", timeout=10)
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.terminate()
            self._process.wait()
        with self._state_changed:
            self._is_closed = True
            self._state_changed.notify_all()

    def _send_message(self, message: dict[str, Any]) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False, allow_nan=False).encode()
        if len(line) > MAX_MESSAGE_BYTES:
            # The server's error response would have a null id, so the call would block forever.
            raise ValueError(f"The request is {len(line):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}.")
        assert self._process.stdin
        with self._write_lock:
            self._process.stdin.write(line + b"\n")
            self._process.stdin.flush()

    def _read_messages(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                # A login script on a remote host may print a banner that is not JSON.
                with contextlib.suppress(ValueError, AttributeError), self._state_changed:
                    self._handle_message(json.loads(line))
        with self._state_changed:
            self._is_closed = True
            for response in self._pending_responses.values():
                response.set_exception(ConnectionError("The server exited before it answered."))
            self._state_changed.notify_all()

    def _handle_message(self, message: dict[str, Any]) -> None:
        if method := message.get("method"):
            self._notification_buffer.append(Message(method, message["params"]))
            if len(self._notification_buffer) > _MAX_BUFFERED_NOTIFICATIONS:
                self._notification_buffer.popleft()
                self._dropped_count += 1
            self._state_changed.notify_all()
        elif response := self._pending_responses.pop(message.get("id", 0), None):
            if "error" in message:
                response.set_exception(RpcError(message["error"]))
            else:
                response.set_result(message["result"])
