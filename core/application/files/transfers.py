"""Holds text that is too large for one message while a client sends or fetches its parts.

Parts are in memory only, so an abandoned transfer leaves nothing behind: it ends with its connection or its timeout.
"""

import asyncio
from dataclasses import dataclass, field

from core.adapters.clock import generate_id
from core.application.runtime.context import SessionState
from core.domain.output import split_text
from protocol.errors import WorkbenchError
from protocol.limits import MAX_FILE_BYTES
from protocol.transfer import (
    MAX_SESSION_TRANSFER_BYTES,
    MAX_SESSION_TRANSFERS,
    TRANSFER_TIMEOUT_SECONDS,
    Download,
    Upload,
)


@dataclass
class _Transfer:
    timer: asyncio.TimerHandle
    parts: dict[int, str] = field(default_factory=dict)
    byte_count: int = 0


class TransferManager:
    def __init__(self) -> None:
        self._transfers: dict[SessionState, dict[str, _Transfer]] = {}

    def write_part(self, session: SessionState, transfer_id: str, index: int, content: str) -> None:
        if (byte_count := len(content.encode())) > MAX_FILE_BYTES:
            raise WorkbenchError(
                "INVALID_REQUEST",
                f"`content` is {byte_count:,} bytes; the limit is {MAX_FILE_BYTES:,}. Send smaller parts.",
            )
        self._reserve_bytes(session, transfer_id, byte_count).parts[index] = content

    def read_part(self, session: SessionState, transfer_id: str, index: int) -> str:
        try:
            return self._transfers[session][transfer_id].parts[index]
        except KeyError:
            raise WorkbenchError(
                "INVALID_REQUEST",
                f"Transfer {transfer_id} has no part {index}. It was not sent on this connection, or the transfer "
                f"was closed or timed out after {TRANSFER_TIMEOUT_SECONDS} seconds. Start again.",
            ) from None

    def close_transfer(self, session: SessionState, transfer_id: str) -> bool:
        """Release the transfer's parts, and return whether it existed."""
        if transfer := self._transfers.get(session, {}).pop(transfer_id, None):
            transfer.timer.cancel()
        return transfer is not None

    def take_upload(self, session: SessionState, upload: Upload | None, last_part: str) -> str:
        """Return the parts of `upload` followed by `last_part`, and close the transfer."""
        if not upload:
            return last_part
        try:
            parts = [self.read_part(session, upload.transfer_id, index) for index in range(upload.part_count)]
            if (sent_count := len(self._transfers[session][upload.transfer_id].parts)) > upload.part_count:
                raise WorkbenchError(
                    "INVALID_REQUEST",
                    f"`partCount` is {upload.part_count}, but {sent_count} parts were sent.",
                )
            return "".join([*parts, last_part])
        finally:
            self.close_transfer(session, upload.transfer_id)

    def create_download(self, session: SessionState, utf8_data: bytes) -> tuple[Download | None, str]:
        """Split `utf8_data`. Return a transfer of all parts but the last, if there are any, and the last part."""
        *parts, last_part = list(split_text(utf8_data, MAX_FILE_BYTES)) or [""]
        if not parts:
            return None, last_part
        transfer_id = generate_id("transfer")
        self._reserve_bytes(session, transfer_id, len(utf8_data)).parts.update(enumerate(parts))
        return Download(transfer_id=transfer_id, part_count=len(parts)), last_part

    def _reserve_bytes(self, session: SessionState, transfer_id: str, byte_count: int) -> _Transfer:
        """Return the transfer, created if necessary, with `byte_count` charged to the session's limit."""
        if session not in self._transfers:
            self._transfers[session] = {}
            session.on_close.callback(self._remove_session, session)
        transfers = self._transfers[session]
        total_bytes = byte_count + sum(transfer.byte_count for transfer in transfers.values())
        transfer_count = len(transfers) + (transfer_id not in transfers)
        if total_bytes > MAX_SESSION_TRANSFER_BYTES or transfer_count > MAX_SESSION_TRANSFERS:
            raise WorkbenchError(
                "FILE_TOO_LARGE",
                f"A connection may hold {MAX_SESSION_TRANSFERS} transfers of {MAX_SESSION_TRANSFER_BYTES:,} bytes "
                "in total. Call `transfer/close` on those that are finished.",
            )
        if transfer_id not in transfers:
            transfers[transfer_id] = _Transfer(
                asyncio.get_running_loop().call_later(
                    TRANSFER_TIMEOUT_SECONDS, self.close_transfer, session, transfer_id
                )
            )
        transfers[transfer_id].byte_count += byte_count
        return transfers[transfer_id]

    def _remove_session(self, session: SessionState) -> None:
        for transfer in self._transfers.pop(session).values():
            transfer.timer.cancel()
