"""The server side of a JSON-RPC connection, independent of the transport."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from typing import Any

from app_server.transport import jsonrpc
from app_server.transport.base import OutputBuffer
from core.application.bootstrap import Application
from core.application.runtime.method import Method, find_method
from protocol.base import WireModel
from protocol.errors import WorkbenchError
from protocol.limits import MAX_BATCH_REQUESTS, MAX_MESSAGE_BYTES, MIB

_MAX_PENDING_REQUESTS = 1024
_MAX_PENDING_BYTES = 16 * MIB
_MAX_BACKLOG_BYTES = 8 * MIB
# Reserved for each response in a batch: enough for the result of any mutation, or for an error.
_RESERVED_RESPONSE_BYTES = 768


class _ResponseCollector:
    """Collects the responses to one message (a request or a batch) and sends them within the size limit."""

    def __init__(self, send: Callable[[bytes], None], batch_size: int | None) -> None:
        self._send = send
        self._is_batch = batch_size is not None
        self._remaining_count = batch_size or 1
        self._responses: list[bytes] = []
        self._remaining_bytes = MAX_MESSAGE_BYTES - 2 - self._remaining_count * _RESERVED_RESPONSE_BYTES

    def add_response(self, request_id: jsonrpc.RequestId, message: bytes | None) -> None:
        """Add the response `message` (None for a notification), and send all responses after the last one."""
        self._remaining_count -= 1
        self._remaining_bytes += _RESERVED_RESPONSE_BYTES
        if message is not None:
            if len(message) >= self._remaining_bytes:
                message = jsonrpc.encode_error(request_id, jsonrpc.make_response_too_large_error())
            self._remaining_bytes -= len(message) + 1
            self._responses.append(message)
        if not self._remaining_count and self._responses:
            if self._remaining_bytes < 0:
                self._send(
                    jsonrpc.encode_error(None, jsonrpc.make_response_too_large_error("The batch response"))
                )
            else:
                self._send(b"[%b]" % b",".join(self._responses) if self._is_batch else self._responses[0])


class JsonRpcConnection:
    """Decodes requests, submits them to its `Session`, and writes responses and notifications to `output`."""

    def __init__(
        self, app: Application, output: OutputBuffer, transport_methods: Iterable[Method[Any, Any]] = ()
    ) -> None:
        """Create the connection. It accepts `transport_methods` in addition to the declared methods."""
        self._transport_methods = {method.name: method for method in transport_methods}
        self._output = output
        self._session = app.create_session(self)
        self._pending_requests: dict[asyncio.Task[Any], jsonrpc.Request] = {}
        self._pending_bytes = 0
        self._request_finished = asyncio.Event()
        # Set once the response to `shutdown` has been sent.
        self.shutdown_event = asyncio.Event()

    @property
    def backlog(self) -> int:
        return self._output.backlog

    async def wait_until_drained(self) -> None:
        await self._output.wait_until_drained()

    def notify(self, method: str, params: WireModel) -> None:
        message = jsonrpc.encode_notification(method, params)
        if len(message) < MAX_MESSAGE_BYTES:
            self._output.send(message)
        else:
            logging.error("A %s notification of %d bytes was not sent", method, len(message))

    @property
    def is_full(self) -> bool:
        """Return whether backpressure applies. If so, a transport awaits `wait_for_capacity` before reading
        on.
        """
        return self._is_pending_limit_reached or self.backlog > _MAX_BACKLOG_BYTES

    async def wait_for_capacity(self) -> None:
        while self._is_pending_limit_reached:
            await self._wait_for_response()
        if self.backlog > _MAX_BACKLOG_BYTES:
            await self.wait_until_drained()

    def receive_message(self, line: bytes | None) -> None:
        """Dispatch the request or batch in `line`. None stands for a line over `MAX_MESSAGE_BYTES`."""
        try:
            if line is None:
                raise jsonrpc.make_request_too_large_error()
            message = jsonrpc.decode_message(line)
            if isinstance(message, list) and not 0 < len(message) <= MAX_BATCH_REQUESTS:
                raise jsonrpc.make_invalid_request_error(
                    f"The batch has {len(message):,} requests; expected 1 to {MAX_BATCH_REQUESTS:,}."
                )
        except WorkbenchError as error:
            self._output.send(jsonrpc.encode_error(None, error))
            return
        members = message if isinstance(message, list) else [message]
        collector = _ResponseCollector(self._output.send, len(members) if members is message else None)
        for member in members:
            self._start_request(member, collector, len(line) // len(members))

    async def wait_until_idle(self) -> None:
        """Wait until every request received so far has a response."""
        while self._pending_requests:
            await self._wait_for_response()

    async def close(self) -> None:
        """Cancel the pending requests, wait for their cleanup, and close the session."""
        self._session.is_closing = True
        for task in self._pending_requests:
            task.cancel()
        await self.wait_until_idle()
        await self._session.close()

    @property
    def _is_pending_limit_reached(self) -> bool:
        return (
            len(self._pending_requests) >= _MAX_PENDING_REQUESTS or self._pending_bytes > _MAX_PENDING_BYTES
        )

    def _start_request(self, message: Any, collector: _ResponseCollector, size_bytes: int) -> None:
        request_id, expects_response = jsonrpc.get_request_id(message), True
        try:
            request = jsonrpc.parse_request(message)
            expects_response = request.expects_response
            if request.method == "$/cancelRequest" and not expects_response:
                self._cancel_request(jsonrpc.get_request_id(request.params))
                collector.add_response(None, None)
                return
            method = self._transport_methods.get(request.method) or find_method(request.method)
            jsonrpc.require_serializable(request.params)
            params = method.parse_params(request.params)
            task = self._session.submit_request(method, params)
        except Exception as error:
            collector.add_response(
                request_id, jsonrpc.encode_error(request_id, error) if expects_response else None
            )
            return
        self._pending_requests[task] = request
        self._pending_bytes += size_bytes
        task.add_done_callback(lambda _: self._finish_request(task, collector, size_bytes))

    def _cancel_request(self, request_id: jsonrpc.RequestId) -> None:
        for task, request in self._pending_requests.items():
            if request.expects_response and request.id == request_id and not task.cancelling():
                task.cancel()

    def _finish_request(
        self, task: asyncio.Task[Any], collector: _ResponseCollector, size_bytes: int
    ) -> None:
        request = self._pending_requests.pop(task)
        self._pending_bytes -= size_bytes
        self._request_finished.set()
        try:
            if task.cancelled():
                raise WorkbenchError("CANCELLED", "The request was cancelled.")
            message = jsonrpc.encode_result(request.id, task.result())
        except Exception as error:
            message = jsonrpc.encode_error(request.id, error)
        collector.add_response(request.id, message if request.expects_response else None)
        if self._session.shutdown_requested:
            self.shutdown_event.set()

    async def _wait_for_response(self) -> None:
        self._request_finished.clear()
        await self._request_finished.wait()
