"""The Linux `EventSource`: inotify, read on the event loop.

watchfiles is unsuitable: it cannot add a directory to a running watch, drops the kernel's overflow event, and
fails on a name that is not UTF-8.
"""

import asyncio
import contextlib
import ctypes
import os
import struct
import threading

from core.adapters.watching.source import EventCallback
from protocol.limits import KIB

# From <sys/inotify.h>.
_MODIFIED_MASK = 0x2 | 0x4 | 0x8  # MODIFY, ATTRIB, CLOSE_WRITE
_CREATED_OR_REMOVED_MASK = 0x40 | 0x80 | 0x100 | 0x200  # MOVED_FROM, MOVED_TO, CREATE, DELETE
_SELF_REMOVED_MASK = 0x400 | 0x800 | 0x2000  # DELETE_SELF, MOVE_SELF, UNMOUNT
_OVERFLOW = 0x4000
_EXCLUDE_UNLINKED = 0x4000000
_EVENT_HEADER = struct.Struct("iIII")
_READ_BYTES = 1024 * KIB
_MAX_EVENT_BYTES = _EVENT_HEADER.size + 256
# From <linux/magic.h>: ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs. Any other, such as NFS,
# FUSE or a virtual machine's shared directory, may change without an event.
_LOCAL_FILE_SYSTEMS = frozenset(
    (0xEF53, 0x58465342, 0x9123683E, 0x01021994, 0x794C7630, 0x2FC12FC1, 0xF2F52010, 0xCA451A4E)
)

_libc = ctypes.CDLL(None, use_errno=True)


class InotifyEventSource:
    def __init__(self, on_event: EventCallback) -> None:
        self.is_exact = True
        self._on_event = on_event
        self._descriptor = _check_result(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._directory_by_watch: dict[int, bytes] = {}
        self._watch_by_directory: dict[bytes, int] = {}
        # An event can arrive before the thread that added its watch has recorded the directory.
        self._lock = threading.Lock()
        asyncio.get_running_loop().add_reader(self._descriptor, self.poll_events)

    def add_watch(self, directory: bytes, descriptor: int) -> None:
        mask = _MODIFIED_MASK | _CREATED_OR_REMOVED_MASK | _SELF_REMOVED_MASK | _EXCLUDE_UNLINKED
        if read_file_system_type(descriptor) not in _LOCAL_FILE_SYSTEMS:
            self.is_exact = False
        with self._lock:
            # Watch by descriptor, so that a concurrently created symlink cannot redirect the watch.
            watch = _check_result(
                _libc.inotify_add_watch(self._descriptor, b"/proc/self/fd/%d" % descriptor, mask)
            )
            self._directory_by_watch[watch], self._watch_by_directory[directory] = directory, watch

    def remove_watch(self, directory: bytes) -> None:
        with self._lock:
            watch = self._watch_by_directory.pop(directory, -1)
            # A renamed directory keeps its watch, which may already be registered under the new path.
            if self._directory_by_watch.get(watch) == directory:
                del self._directory_by_watch[watch]
                _libc.inotify_rm_watch(self._descriptor, watch)

    def poll_events(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while True:
                self._dispatch_events(data := os.read(self._descriptor, _READ_BYTES))
                # Only a full buffer leaves events in the queue.
                if len(data) <= _READ_BYTES - _MAX_EVENT_BYTES:
                    return

    def _dispatch_events(self, data: bytes) -> None:
        offset = 0
        with self._lock:
            while offset < len(data):
                watch, mask, _, name_length = _EVENT_HEADER.unpack_from(data, offset)
                offset += _EVENT_HEADER.size + name_length
                if mask & _OVERFLOW:
                    self._on_event(None, True)
                elif directory := self._directory_by_watch.get(watch):
                    if name := data[offset - name_length : offset].rstrip(b"\0"):
                        self._on_event(os.path.join(directory, name), bool(mask & _CREATED_OR_REMOVED_MASK))
                    elif mask & _SELF_REMOVED_MASK:
                        self._on_event(directory, True)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._descriptor)
        with self._lock:
            os.close(self._descriptor)
            self._descriptor = -1


def read_file_system_type(descriptor: int) -> int:
    """Return `f_type` of fstatfs(2), which `os.fstatvfs` omits."""
    # The buffer is larger than `struct statfs`, whose first field is `f_type`.
    fields = (ctypes.c_ulong * 32)()
    _check_result(_libc.fstatfs(descriptor, fields))
    return int(fields[0])


def _check_result(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
