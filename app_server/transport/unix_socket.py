"""The Unix socket transport: newline-delimited JSON-RPC, with one session for each connection."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from app_server.transport.base import SHUTDOWN_FLUSH_TIMEOUT_SECONDS
from app_server.transport.dispatcher import JsonRpcConnection
from app_server.transport.stdio import DescriptorOutputBuffer, dispatch_lines
from core.application.bootstrap import Application
from core.application.runtime.method import Method

# Requests keep running this long after end of input: an agent may terminate a hook whose event must be stored.
_DISCONNECT_GRACE_SECONDS = 60
_ACCEPT_RETRY_SECONDS = 1


class UnixSocketServer:
    """Serves JSON-RPC on each accepted connection. Setting `stop_event` closes them all; `shutdown` sets it."""

    def __init__(
        self,
        app: Application,
        stop_event: asyncio.Event,
        transport_methods: Sequence[Method[Any, Any]],
        on_disconnect: Callable[[], None],
    ) -> None:
        self._app = app
        self._stop_event = stop_event
        self._transport_methods = transport_methods
        self._on_disconnect = on_disconnect
        self._connection_tasks: set[asyncio.Task[None]] = set()

    @property
    def connection_count(self) -> int:
        return len(self._connection_tasks)

    @contextlib.asynccontextmanager
    async def serve_connections(self, listener: socket.socket) -> AsyncIterator[None]:
        listener.setblocking(False)
        accept_task = asyncio.create_task(self._accept_connections(listener))
        try:
            yield
        finally:
            self._stop_event.set()
            accept_task.cancel()
            await asyncio.wait([accept_task])
            listener.close()
            await asyncio.gather(*self._connection_tasks, return_exceptions=True)

    async def _accept_connections(self, listener: socket.socket) -> None:
        while True:
            try:
                client_socket, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError as error:
                logging.warning("Could not accept a connection: %s", error)
                await asyncio.sleep(_ACCEPT_RETRY_SECONDS)
                continue
            connection_task = asyncio.create_task(self._handle_connection(client_socket))
            self._connection_tasks.add(connection_task)
            connection_task.add_done_callback(self._connection_tasks.discard)

    async def _handle_connection(self, client_socket: socket.socket) -> None:
        # The output has a descriptor of its own, so that a failed write does not stop the reading of requests.
        with (
            client_socket,
            client_socket.dup() as output_socket,
            contextlib.closing(DescriptorOutputBuffer(output_socket.fileno())) as output,
        ):
            connection = JsonRpcConnection(self._app, output, self._transport_methods)
            coroutines = (
                _process_input(client_socket, connection),
                self._stop_event.wait(),
                connection.shutdown_event.wait(),
            )
            tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if connection.shutdown_event.is_set():
                self._stop_event.set()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await connection.close()
            self._on_disconnect()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(output.wait_until_drained(0), SHUTDOWN_FLUSH_TIMEOUT_SECONDS)


async def _process_input(client_socket: socket.socket, connection: JsonRpcConnection) -> None:
    await dispatch_lines(client_socket.fileno(), connection)
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(connection.wait_until_idle(), _DISCONNECT_GRACE_SECONDS)
