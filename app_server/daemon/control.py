"""The CLI's control of the background server. Failures are raised as `WorkbenchError`."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from app_server.daemon.client import CONNECT_TIMEOUT_SECONDS, DaemonClient, DaemonError, connect_to_daemon
from app_server.daemon.messages import DaemonStatus
from core.adapters.daemon_directory import DaemonDirectory
from core.adapters.data_paths import get_default_database_path
from protocol.errors import WorkbenchError

_EXIT_TIMEOUT_SECONDS = 30
_POLL_INTERVAL_SECONDS = 0.01


def _open_directory(database: Path | None, *, create: bool) -> contextlib.closing[DaemonDirectory]:
    path = os.path.abspath(database or get_default_database_path())
    return contextlib.closing(DaemonDirectory(path, create=create))


@contextlib.contextmanager
def _translate_errors(directory: DaemonDirectory) -> Iterator[None]:
    try:
        yield
    except DaemonError as error:
        raise WorkbenchError(error.code, str(error)) from None
    except TimeoutError:
        raise WorkbenchError(
            "CONFLICT",
            f"The background server did not answer within {CONNECT_TIMEOUT_SECONDS} seconds. "
            "`workbench daemon stop` terminates it.",
        ) from None
    except ConnectionError:
        raise WorkbenchError(
            "INTERNAL_ERROR", f"The background server exited. {directory.log_path} has the cause."
        ) from None


@contextlib.contextmanager
def start_daemon(database: Path | None) -> Iterator[DaemonClient]:
    """Yield a client of the server for `database`, which is started if it is not running."""
    with _open_directory(database, create=True) as directory, _translate_errors(directory):
        if not (client := connect_to_daemon(directory, start=True)):
            raise ConnectionError
        with contextlib.closing(client):
            yield client


def request_status(client: DaemonClient) -> DaemonStatus:
    return DaemonStatus.model_validate(client.call("daemon/status", {}))


def find_daemon_status(database: Path | None) -> DaemonStatus | None:
    """Return the status of the server for `database`, or None if it is not running."""
    with (
        contextlib.suppress(FileNotFoundError),
        _open_directory(database, create=False) as directory,
        _translate_errors(directory),
    ):
        if client := connect_to_daemon(directory, start=False):
            with contextlib.closing(client):
                return request_status(client)
    return None


def stop_daemon(database: Path | None) -> bool:
    """Stop the server for `database` and wait for its exit. Return whether one was running.

    A server that does not answer, or does not exit within `_EXIT_TIMEOUT_SECONDS`, is killed.
    """
    with contextlib.suppress(FileNotFoundError), _open_directory(database, create=False) as directory:
        if not directory.is_locked():
            return False
        try:
            if client := connect_to_daemon(directory, start=False):
                with contextlib.closing(client), contextlib.suppress(ConnectionError):
                    client.call("shutdown", {})
            _wait_for_exit(directory)
        except TimeoutError:
            directory.kill_lock_holder()
            with _translate_errors(directory):
                _wait_for_exit(directory)
        return True
    return False


def _wait_for_exit(directory: DaemonDirectory) -> None:
    deadline = time.monotonic() + _EXIT_TIMEOUT_SECONDS
    while directory.is_locked():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(_POLL_INTERVAL_SECONDS)
