"""Newline-delimited JSON over an agent's stdio. Unlike the SDK's transport, it bounds the line length."""

import asyncio
import json
import math
import re
import time
from collections.abc import AsyncIterator
from typing import Any

from core.adapters.process import STDOUT, ChildProcess
from core.domain.agent_activity import AgentError
from core.domain.escape_sequences import strip_escape_sequences
from protocol.limits import KIB, MIB

MAX_LINE_BYTES = 16 * MIB
# Bounds the write buffer for an agent that sends requests and never reads the responses.
_MAX_SENT_BYTES = 64 * MIB
_DIAGNOSTIC_TAIL_BYTES = 2 * KIB
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class AgentTransport:
    def __init__(self, child: ChildProcess) -> None:
        self.last_message_time = time.monotonic()
        self.failure: AgentError | None = None
        # The latest response's raw result, for fields that the SDK's models drop.
        self.last_result: object = None
        self._child = child
        self._lines = self._read_lines()
        self._diagnostic_tail = b""
        self._sent_bytes = 0
        self._is_closed = False

    @property
    def diagnostic_output(self) -> str:
        """The tail of stderr and of non-JSON-RPC stdout, without ANSI escape sequences."""
        return strip_escape_sequences(self._diagnostic_tail.decode("utf-8", "replace")).strip()

    async def send(self, message: dict[str, Any]) -> None:
        if self._is_closed or self._child.exit_code is not None:
            raise ConnectionError("The agent process has exited or its stdin is closed")
        line = json.dumps(message).encode() + b"\n"
        self._sent_bytes += len(line)
        self._child.write_stdin(line)

    async def receive(self) -> dict[str, Any] | None:
        async for line in self._lines:
            # Each message is handled before the next is read, which applies backpressure.
            await asyncio.sleep(0)
            if self._sent_bytes > _MAX_SENT_BYTES:
                self.failure = AgentError(
                    "AGENT_OUTPUT_TOO_LARGE",
                    f"was stopped after its requests needed over {_MAX_SENT_BYTES // MIB} MiB of responses.",
                )
                break
            if message := _decode_message(line):
                self.last_message_time = time.monotonic()
                self.last_result = message.get("result", self.last_result)
                return message
            self._record_diagnostics(line + b"\n")
        return None

    async def close(self) -> None:
        """Close the agent's stdin, which tells it to exit."""
        if not self._is_closed:
            self._is_closed = True
            self._child.write_stdin(b"", close=True)

    async def _read_lines(self) -> AsyncIterator[bytes]:
        line_buffer = bytearray()
        async for stream, chunk in self._child.iter_output():
            if stream != STDOUT:
                self._record_diagnostics(chunk)
                continue
            for index, part in enumerate(chunk.split(b"\n")):
                if index:
                    yield bytes(line_buffer)
                    line_buffer.clear()
                line_buffer += part
                if len(line_buffer) > MAX_LINE_BYTES:
                    self.failure = AgentError(
                        "AGENT_OUTPUT_TOO_LARGE",
                        f"sent a line of more than {MAX_LINE_BYTES // MIB} MiB, and was stopped. Ask it for "
                        "smaller reads and edits.",
                    )
                    return
        yield bytes(line_buffer)

    def _record_diagnostics(self, output: bytes) -> None:
        self._diagnostic_tail = (self._diagnostic_tail + output[-_DIAGNOSTIC_TAIL_BYTES:])[
            -_DIAGNOSTIC_TAIL_BYTES:
        ]


def _decode_message(line: bytes) -> dict[str, Any] | None:
    text = line.decode("utf-8-sig", "replace")
    try:
        message = json.loads(text, parse_constant=str, parse_float=_parse_finite_float)
        if _SURROGATE.search(text):
            # JavaScript can split a surrogate pair, and a lone surrogate cannot be encoded as UTF-8.
            utf16_bytes = json.dumps(message, ensure_ascii=False).encode("utf-16", "surrogatepass")
            message = json.loads(utf16_bytes.decode("utf-16", "replace"))
    except ValueError, RecursionError:
        return None
    return message if isinstance(message, dict) and "jsonrpc" in message else None


def _parse_finite_float(number: str) -> float | str:
    """Parse `number`, keeping it as a string if it overflows: JSON cannot represent infinity."""
    return float(number) if math.isfinite(float(number)) else number
