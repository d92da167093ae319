"""A size-bounded LRU cache of responses on disk. It holds no secret, and its I/O errors are cache misses."""

import contextlib
import hashlib
import io
import os
import shutil
import tempfile
import time
from pathlib import Path
from typing import IO

import platformdirs

from protocol.limits import MIB

MAX_CACHE_BYTES = 256 * MIB
_FORMAT = "1"


class DiskCache:
    """Every method blocks. Several servers may share the directory."""

    def __init__(self, *, refresh: bool = False, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self._directory = platformdirs.user_cache_path("code-workbench") / "search"
        self._refresh = refresh
        self._max_bytes = max_bytes

    def open_entry(self, key: str, max_age: float) -> IO[bytes] | None:
        path = self._get_entry_path(key)
        with contextlib.suppress(OSError):
            if not self._refresh and abs(time.time() - (written := path.stat().st_mtime)) <= max_age:
                os.utime(path, (time.time(), written))
                return path.open("rb")
        return None

    def read_entry(self, key: str, max_age: float) -> bytes | None:
        if file := self.open_entry(key, max_age):
            with file:
                return file.read()
        return None

    def store_entry(self, key: str, content: bytes | IO[bytes]) -> None:
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        with contextlib.suppress(OSError):
            self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor, temporary = tempfile.mkstemp(dir=self._directory)
            try:
                with open(descriptor, "wb") as file:
                    source.seek(0)
                    shutil.copyfileobj(source, file)
                os.replace(temporary, self._get_entry_path(key))
            finally:
                Path(temporary).unlink(missing_ok=True)
            self._evict_entries()

    def delete_entry(self, key: str) -> None:
        with contextlib.suppress(OSError):
            self._get_entry_path(key).unlink()

    def _evict_entries(self) -> None:
        entries = []
        for entry in os.scandir(self._directory):
            with contextlib.suppress(FileNotFoundError):
                info = entry.stat()
                entries.append((info.st_atime, max(info.st_size, info.st_blksize), entry.path))
        excess = sum(size for _, size, _ in entries) - self._max_bytes
        for _, size, path in sorted(entries):
            if excess <= 0:
                break
            Path(path).unlink(missing_ok=True)
            excess -= size

    def _get_entry_path(self, key: str) -> Path:
        return self._directory / hashlib.sha256(f"{_FORMAT} {key}".encode()).hexdigest()
