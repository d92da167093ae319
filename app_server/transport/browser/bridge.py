"""The WebSocket transport. All connections share one application, so terminals survive a page reload."""

import asyncio
import contextlib
import logging
import socket
from collections import deque
from collections.abc import AsyncIterator

from websockets import http11
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from app_server.transport.base import SHUTDOWN_FLUSH_TIMEOUT_SECONDS, OutputBuffer
from app_server.transport.browser.site import InspectorSite
from app_server.transport.dispatcher import JsonRpcConnection
from core.application.bootstrap import Application
from protocol.limits import KIB, MAX_MESSAGE_BYTES

# A message over MAX_MESSAGE_BYTES gets an error response. One over this limit closes the connection unread.
_MAX_READ_BYTES = 8 * MAX_MESSAGE_BYTES

# Browsers send the cookies of every other server on this host, which can exceed the default line limit.
http11.MAX_LINE_LENGTH = 256 * KIB

_logger = logging.getLogger(__name__)
# Browsers open speculative connections that they never use.
_logger.addFilter(
    lambda record: record.levelno >= logging.WARNING and record.msg != "opening handshake failed"
)


class _WebSocketOutputBuffer(OutputBuffer):
    def __init__(self, websocket: ServerConnection) -> None:
        super().__init__()
        self._queued_bytes = 0
        self._websocket = websocket
        self._queue: deque[bytes] = deque()
        self._writer_task: asyncio.Task[None] | None = None

    @property
    def backlog(self) -> int:
        return self._queued_bytes

    def send(self, message: bytes) -> None:
        self._queue.append(message)
        self._queued_bytes += len(message)
        if not self._writer_task or self._writer_task.done():
            self._writer_task = asyncio.create_task(self._write_queue())

    async def _write_queue(self) -> None:
        while self._queue:
            message = self._queue.popleft()
            with contextlib.suppress(ConnectionClosed):
                await self._websocket.send(message, text=True)
            self._queued_bytes -= len(message)
            self.backlog_reduced.set()


class WebSocketBridge:
    """Serves the Inspector over HTTP, and JSON-RPC over each accepted WebSocket."""

    def __init__(self, app: Application, site: InspectorSite, stop_event: asyncio.Event) -> None:
        """Create the bridge. Setting `stop_event` closes every connection; a client's `shutdown` sets it."""
        self._app = app
        self.site = site
        self._stop_event = stop_event
        self._connection_tasks: set[asyncio.Task[None]] = set()
        self.client_connected = asyncio.Event()

    @property
    def connection_count(self) -> int:
        return len(self._connection_tasks)

    @contextlib.asynccontextmanager
    async def serve_connections(self, listener: socket.socket) -> AsyncIterator[None]:
        server = await serve(
            self._accept_connection,
            sock=listener,
            process_request=lambda _, request: self.site.handle_request(request),
            compression=None,
            ping_interval=None,
            max_size=_MAX_READ_BYTES,
            max_queue=4,
            server_header=None,
            logger=_logger,
        )
        try:
            yield
        finally:
            self._stop_event.set()
            # Awaiting the server itself would block until each speculative connection times out.
            server.close(close_connections=False)
            await asyncio.gather(*self._connection_tasks, return_exceptions=True)

    async def _accept_connection(self, websocket: ServerConnection) -> None:
        self.client_connected.set()
        connection_task = asyncio.create_task(self._handle_connection(websocket))
        self._connection_tasks.add(connection_task)
        connection_task.add_done_callback(self._connection_tasks.discard)
        await connection_task

    async def _handle_connection(self, websocket: ServerConnection) -> None:
        output = _WebSocketOutputBuffer(websocket)
        connection = JsonRpcConnection(self._app, output)
        coroutines = (
            _read_messages(websocket, connection),
            self._stop_event.wait(),
            connection.shutdown_event.wait(),
        )
        tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
        done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        if connection.shutdown_event.is_set():
            self._stop_event.set()
        await connection.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(SHUTDOWN_FLUSH_TIMEOUT_SECONDS):
                await output.wait_until_drained(0)
                await websocket.close(CloseCode.GOING_AWAY, "The server was stopped.")
        websocket.transport.abort()
        for task in done:
            task.result()


async def _read_messages(websocket: ServerConnection, connection: JsonRpcConnection) -> None:
    with contextlib.suppress(ConnectionClosed):
        while True:
            message = await websocket.recv(decode=False)
            await connection.wait_for_capacity()
            connection.receive_message(message if len(message) <= MAX_MESSAGE_BYTES else None)
