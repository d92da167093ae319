"""The listening socket of the browser transport."""

import contextlib
import os
import socket
from pathlib import Path

from app_server.transport.browser.site import LOOPBACK_ADDRESS
from protocol.errors import WorkbenchError


def create_listener(port: int | None, data_directory: Path) -> socket.socket:
    """Return a loopback socket listening on `port`, and record the port in `data_directory`.

    If `port` is None, reuse the recorded port: browser storage, which holds preferences, is per origin.
    """
    port_file = data_directory / "port"
    if port is None:
        try:
            return _bind_port(int(port_file.read_text()))
        except WorkbenchError:
            # The port is in use, possibly by another instance. It stays recorded for the next launch.
            return _bind_port(0)
        except FileNotFoundError, ValueError, OverflowError:
            port = 0
    listener = _bind_port(port)
    with contextlib.suppress(OSError):
        port_file.write_text(f"{listener.getsockname()[1]}\n")
    return listener


def _bind_port(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK_ADDRESS, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise WorkbenchError(
            "CONFLICT", f"Port {port} cannot be used: {cause}. Pass a different --port."
        ) from error
    # Accepted sockets inherit this. Without it, a response that follows a notification waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
