"""The stdio transport: newline-delimited JSON-RPC on standard input and output."""

import asyncio
import contextlib
import os
import stat
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path

from app_server.transport.base import (
    SHUTDOWN_FLUSH_TIMEOUT_SECONDS,
    OutputBuffer,
    create_stop_event,
    raise_file_descriptor_limit,
)
from app_server.transport.dispatcher import JsonRpcConnection
from app_server.transport.framing import LineReader
from core.application.bootstrap import Application
from protocol.limits import KIB


class DescriptorOutputBuffer(OutputBuffer):
    """Writes to `descriptor` immediately where possible, and buffers the rest until it is writable."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._buffer = bytearray()
        self._loop = asyncio.get_running_loop()
        self.closed = asyncio.Event()
        file_stat = os.fstat(descriptor)
        # A terminal is shared with the shell, which must not find it non-blocking.
        if stat.S_ISFIFO(file_stat.st_mode) or stat.S_ISSOCK(file_stat.st_mode):
            os.set_blocking(descriptor, False)
        # A pipe's write end polls as readable only after its reader closes, except for a named pipe on macOS.
        if stat.S_ISFIFO(file_stat.st_mode) and not (sys.platform == "darwin" and file_stat.st_nlink):
            self._loop.add_reader(descriptor, self._mark_closed)

    @property
    def backlog(self) -> int:
        return len(self._buffer)

    def send(self, message: bytes) -> None:
        if self.closed.is_set():
            return
        was_idle = not self._buffer
        self._buffer += message
        self._buffer += b"\n"
        if was_idle:
            self._write_buffer()
            if self._buffer:
                self._loop.add_writer(self._descriptor, self._on_writable)

    def close(self) -> None:
        """Discard the backlog and stop polling the descriptor, which the caller may then close."""
        self._loop.remove_writer(self._descriptor)
        self._mark_closed()

    def _write_buffer(self) -> None:
        try:
            del self._buffer[: os.write(self._descriptor, self._buffer)]
        except BlockingIOError:
            pass
        except OSError:
            self._mark_closed()

    def _on_writable(self) -> None:
        self._write_buffer()
        self.backlog_reduced.set()
        if not self._buffer:
            self._loop.remove_writer(self._descriptor)

    def _mark_closed(self) -> None:
        self._loop.remove_reader(self._descriptor)
        self._buffer.clear()
        self.backlog_reduced.set()
        self.closed.set()


async def read_chunks(descriptor: int, on_chunk: Callable[[bytes], bool] = bool) -> bytes:
    """Read chunks from `descriptor` and pass each to `on_chunk`, until that returns True or input ends.

    Return the last chunk, which is empty at end of file. A descriptor that cannot be polled is read only
    once. The descriptor stays in blocking mode, because it may be a terminal or a file.
    """
    loop = asyncio.get_running_loop()
    last_chunk: asyncio.Future[bytes] = loop.create_future()

    def read_chunk(once: bool = False) -> None:
        if last_chunk.done():
            return
        try:
            chunk = os.read(descriptor, 64 * KIB)
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        if on_chunk(chunk) or once or not chunk:
            last_chunk.set_result(chunk)

    if _is_pollable(descriptor):
        loop.add_reader(descriptor, read_chunk)
    else:
        loop.call_soon(read_chunk, True)
    try:
        return await last_chunk
    finally:
        loop.remove_reader(descriptor)


def _is_pollable(descriptor: int) -> bool:
    """Return whether the event loop can poll `descriptor`.

    Linux cannot poll a regular file or /dev/null, and macOS never reports end of file for a regular file.
    """
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) or os.isatty(descriptor)


async def dispatch_lines(descriptor: int, connection: JsonRpcConnection) -> None:
    """Dispatch lines from `descriptor`, with backpressure, until end of file."""
    reader, queued_lines = LineReader(), deque[bytes | None]()

    def on_chunk(chunk: bytes) -> bool:
        queued_lines.extend(reader.feed(chunk or b"\n"))
        while queued_lines and not connection.is_full:
            connection.receive_message(queued_lines.popleft())
        return bool(queued_lines)

    has_more_input = True
    while has_more_input:
        has_more_input = bool(await read_chunks(descriptor, on_chunk))
        while queued_lines:
            await connection.wait_for_capacity()
            connection.receive_message(queued_lines.popleft())


async def _process_input(
    descriptor: int, connection: JsonRpcConnection, output: DescriptorOutputBuffer
) -> None:
    """Dispatch lines from `descriptor` until end of file, then flush all responses."""
    await dispatch_lines(descriptor, connection)
    await connection.wait_until_idle()
    await output.wait_until_drained(0)


def detach_standard_streams() -> tuple[int, int]:
    """Return private duplicates of standard input and output, and redirect those to /dev/null and stderr.

    This keeps a stray `print` or a child process from corrupting the protocol stream.
    """
    descriptors = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as null_device:
        os.dup2(null_device.fileno(), 0)
    os.dup2(2, 1)
    return descriptors


async def serve_stdio(database: Path | None) -> None:
    """Serve until end of input, `shutdown`, a termination signal or a closed output."""
    raise_file_descriptor_limit()
    stop_event = create_stop_event()
    async with Application(database) as app:
        input_descriptor, output_descriptor = detach_standard_streams()
        output = DescriptorOutputBuffer(output_descriptor)
        connection = JsonRpcConnection(app, output)
        input_task = asyncio.create_task(_process_input(input_descriptor, connection, output))
        stop_tasks = [
            asyncio.create_task(event.wait())
            for event in (stop_event, output.closed, connection.shutdown_event)
        ]
        await asyncio.wait([input_task, *stop_tasks], return_when=asyncio.FIRST_COMPLETED)
        input_task.cancel()
        await connection.close()
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(output.wait_until_drained(0), SHUTDOWN_FLUSH_TIMEOUT_SECONDS)
    os.set_blocking(output_descriptor, True)
    if not input_task.cancelled() and input_task.done():
        input_task.result()
