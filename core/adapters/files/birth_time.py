"""A file's creation time, which `os.stat` does not report on Linux."""

import sys

if sys.platform == "darwin":
    import os

    def get_birth_time_ns(path: bytes) -> int | None:
        """Return when `path` was created."""
        return int(os.stat(path).st_birthtime * 1e9)

else:
    import ctypes
    import struct

    # See statx(2). The structure has the same layout on every architecture.
    _AT_FDCWD = -100
    _STATX_BTIME = 0x800
    _STATX_SIZE = 256
    _MASK_AND_BTIME = struct.Struct("=I76xqI")
    _libc = ctypes.CDLL(None)

    def get_birth_time_ns(path: bytes) -> int | None:
        """Return when `path` was created, or None if its file system does not record that."""
        buffer = ctypes.create_string_buffer(_STATX_SIZE)
        _libc.statx(_AT_FDCWD, path, 0, _STATX_BTIME, buffer)
        mask, seconds, nanoseconds = _MASK_AND_BTIME.unpack_from(buffer)
        return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else None
