"""An append-only sequence of blobs, buffered in memory and spilled to one private file when large."""

import contextlib
import errno
import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

from core.domain.undo_context import Span
from protocol.limits import KIB

_MAX_IN_MEMORY_BYTES = 256 * KIB


class Pack:
    def __init__(self, path: Path, stored: BinaryIO | None = None) -> None:
        """Create a pack, or read the existing one in `stored`. A new pack's file is deleted unless sealed."""
        self._path = path
        self._file = stored or io.BytesIO()
        self._is_temporary = stored is None
        self._digest = hashlib.sha256()
        self._blob_offset = self.size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._is_temporary and not isinstance(self._file, io.BytesIO):
            self._path.unlink(missing_ok=True)
        # Closing flushes, which fails on a full disk. An unsealed pack's buffered data is not needed.
        with contextlib.suppress(OSError):
            self._file.close()

    def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        if self.size > _MAX_IN_MEMORY_BYTES and isinstance(buffer := self._file, io.BytesIO):
            self._file = os.fdopen(os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "w+b")
            self._file.write(buffer.getvalue())
        self._file.seek(0, os.SEEK_END)
        self._file.write(chunk)
        self._digest.update(chunk)

    def finish_blob(self) -> tuple[Span, str]:
        """End the current blob, and return its span and SHA-256."""
        span_and_digest = Span(self._blob_offset, self.size - self._blob_offset), self._digest.hexdigest()
        self._blob_offset, self._digest = self.size, hashlib.sha256()
        return span_and_digest

    def append_blob(self, chunks: Iterable[bytes]) -> tuple[Span, str]:
        """Write `chunks` as one blob, and return its span and SHA-256."""
        self.finish_blob()
        for chunk in chunks:
            self.write(chunk)
        return self.finish_blob()

    def compute_digest(self, span: Span) -> str:
        """Return the SHA-256 of the bytes at `span`."""
        digest = hashlib.sha256()
        for chunk in self.read_span(span):
            digest.update(chunk)
        return digest.hexdigest()

    def read_span(self, span: Span) -> Iterator[bytes]:
        """Yield the bytes at `span` in chunks. Raise OSError (EIO) if the pack is truncated."""
        offset, end = span.offset, span.offset + span.size
        while offset < end:
            self._file.seek(offset)
            if not (chunk := self._file.read(min(end - offset, _MAX_IN_MEMORY_BYTES))):
                raise OSError(errno.EIO, "The backup is truncated", self._path)
            offset += len(chunk)
            yield chunk

    def seal(self) -> bytes | None:
        """Return an in-memory pack's bytes for the caller to store, or sync the file and return None."""
        if isinstance(self._file, io.BytesIO):
            return self._file.getvalue()
        self._file.flush()
        os.fsync(self._file.fileno())
        directory_fd = os.open(self._path.parent, os.O_RDONLY)
        try:
            os.fsync(directory_fd)
        finally:
            os.close(directory_fd)
        self._is_temporary = False
        return None
