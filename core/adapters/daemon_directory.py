"""The private directory with the socket, the lock and the log of one database's background server."""

import contextlib
import errno
import fcntl
import os
import socket
from collections.abc import Iterator

from core.adapters.data_paths import get_data_directory
from protocol.limits import MIB

_SOCKET_NAME = "socket"
_MAX_LOG_BYTES = MIB


def record_lock_holder(lock_descriptor: int) -> None:
    """Write this process's id to the lock file, unless the disk is full."""
    with contextlib.suppress(OSError):
        os.pwrite(lock_descriptor, b"%10d" % os.getpid(), 0)


class DaemonDirectory:
    """The open directory. Every operation is relative to its descriptor, so it cannot be swapped after the check."""

    def __init__(self, database_path: str, *, create: bool = False) -> None:
        """Open the directory. Raise PermissionError if another user owns it or has access to it."""
        self.database_path = database_path
        data_directory = get_data_directory(database_path)
        self.path = os.path.join(data_directory, "daemon")
        self.socket_path = os.path.join(self.path, _SOCKET_NAME)
        self.log_path = os.path.join(self.path, "log")
        if create:
            for directory in (os.path.dirname(data_directory), data_directory, self.path):
                os.makedirs(directory, 0o700, exist_ok=True)
        self._descriptor = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        file_stat = os.fstat(self._descriptor)
        if file_stat.st_uid != os.geteuid() or file_stat.st_mode & 0o077:
            self.close()
            raise PermissionError(errno.EACCES, "Expected a directory of yours with mode 700", self.path)

    def close(self) -> None:
        os.close(self._descriptor)

    def connect_socket(self, timeout: float) -> socket.socket | None:
        """Return a connection to the server, or None if no server listens or its backlog is full."""
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(timeout)
        try:
            with self._use_as_working_directory():
                connection.connect(_SOCKET_NAME)
        except FileNotFoundError, ConnectionRefusedError, BlockingIOError:
            connection.close()
            return None
        return connection

    def create_listener(self) -> socket.socket:
        """Replace the socket file and listen on it. The caller must hold the lock."""
        self.unlink_socket()
        listener = socket.socket(socket.AF_UNIX)
        with self._use_as_working_directory():
            listener.bind(_SOCKET_NAME)
            os.chmod(_SOCKET_NAME, 0o600)
        listener.listen()
        return listener

    def unlink_socket(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(_SOCKET_NAME, dir_fd=self._descriptor)

    def try_lock(self) -> int | None:
        """Return a descriptor that holds the server's lock, or None if another process holds it."""
        descriptor = self._open_file("lock", os.O_RDWR)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        return descriptor

    def is_locked(self) -> bool:
        """Return whether a server is running, starting or exiting."""
        if (descriptor := self.try_lock()) is not None:
            os.close(descriptor)
        return descriptor is None

    def kill_lock_holder(self) -> None:
        """Send SIGKILL to the process that `record_lock_holder` recorded, if it has the lock file open."""
        import psutil

        lock_path = os.path.realpath(os.path.join(self.path, "lock"))
        with (
            open(self._open_file("lock", os.O_RDONLY)) as file,
            contextlib.suppress(ValueError, psutil.Error),
        ):
            process = psutil.Process(int(file.read()))
            # The id may be stale, or belong to another process namespace.
            if any(open_file.path == lock_path for open_file in process.open_files()):
                process.kill()

    def open_log(self) -> int:
        """Return a descriptor that appends to the log, which is emptied if it exceeds `_MAX_LOG_BYTES`."""
        descriptor = self._open_file("log", os.O_WRONLY | os.O_APPEND)
        if os.fstat(descriptor).st_size > _MAX_LOG_BYTES:
            os.ftruncate(descriptor, 0)
        return descriptor

    def _open_file(self, name: str, flags: int) -> int:
        return os.open(name, flags | os.O_CREAT, 0o600, dir_fd=self._descriptor)

    @contextlib.contextmanager
    def _use_as_working_directory(self) -> Iterator[None]:
        """Change into the directory for the block: a socket address is limited to 103 bytes on macOS."""
        previous_descriptor = os.open(".", os.O_RDONLY)
        try:
            os.fchdir(self._descriptor)
            yield
        finally:
            os.fchdir(previous_descriptor)
            os.close(previous_descriptor)
