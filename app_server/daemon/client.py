"""A blocking client of the background server. `workbench hook` uses it, so it imports very little."""

import json
import re
import socket
import time

from core.adapters.daemon_directory import DaemonDirectory
from protocol.version import PRODUCT_VERSION, PROTOCOL_VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONNECT_TIMEOUT_SECONDS = 10
_RETRY_INTERVAL_SECONDS = 0.01
_INITIALIZE_PARAMS = {
    "protocolVersion": PROTOCOL_VERSION,
    "clientInfo": {"name": "workbench", "version": PRODUCT_VERSION, "surface": "cli"},
}


class DaemonError(Exception):
    """An error response. `code` is the protocol's error name."""

    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(error["message"])
        self.code: Any = error["data"]["code"]


def encode_json(value: object) -> bytes:
    """Return `value` as compact UTF-8 JSON, with `?` for each lone surrogate, which the server rejects."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


class DaemonClient:
    """One connection, with one request at a time. Notifications are discarded."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._lines = connection.makefile("rb")

    def call(self, method: str, params: object, timeout: float = CONNECT_TIMEOUT_SECONDS) -> Any:
        """Return the result of `method`. Raise DaemonError, ConnectionError, or TimeoutError after `timeout`."""
        deadline = time.monotonic() + timeout
        self._connection.settimeout(timeout)
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self._connection.sendall(encode_json(request) + b"\n")
        while (line := self._lines.readline()).endswith(b"\n"):
            message = json.loads(line)
            if "error" in message:
                raise DaemonError(message["error"])
            if "result" in message:
                return message["result"]
            self._connection.settimeout(_get_remaining_seconds(deadline))
        raise ConnectionResetError(f"The background server exited before it answered {method}")

    def close(self) -> None:
        self._lines.close()
        self._connection.close()


def connect_to_daemon(directory: DaemonDirectory, *, start: bool) -> DaemonClient | None:
    """Return an initialized client, or None if no server runs. Raise TimeoutError if the server does not answer.

    With `start`, launch a server if none runs, replace an older one unless it is busy, and return None only if
    the launched server exits.
    """
    deadline = time.monotonic() + CONNECT_TIMEOUT_SECONDS
    has_launched = False
    while True:
        if connection := directory.connect_socket(_get_remaining_seconds(deadline)):
            client = DaemonClient(connection)
            try:
                result = client.call("initialize", _INITIALIZE_PARAMS, _get_remaining_seconds(deadline))
                is_outdated = _parse_version(result["serverInfo"]["version"]) < _parse_version(
                    PRODUCT_VERSION
                )
                if has_launched or not (
                    start and is_outdated and client.call("daemon/yield", {})["accepted"]
                ):
                    return client
            except ConnectionError:
                # The server is exiting. It has received nothing but the handshake, so a retry is safe.
                pass
            client.close()
        elif has_launched or not start:
            return None
        else:
            from app_server.daemon.launcher import launch_daemon

            if has_launched := launch_daemon(directory):
                continue
        time.sleep(_RETRY_INTERVAL_SECONDS)


def _parse_version(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _get_remaining_seconds(deadline: float) -> float:
    if (remaining_seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError("The background server did not answer")
    return remaining_seconds
