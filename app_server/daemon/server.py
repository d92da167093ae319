"""The background server's process: its transports, its control methods and its idle timeout."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app_server.daemon.messages import DaemonOpenParams, DaemonOpenResult, DaemonStatus
from app_server.transport.base import create_stop_event, raise_file_descriptor_limit
from app_server.transport.unix_socket import UnixSocketServer
from core.adapters.daemon_directory import DaemonDirectory, record_lock_holder
from core.adapters.environment import disable_pydantic_plugins
from core.application.bootstrap import Application
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Method, Order
from protocol.base import Accepted, NoParams
from protocol.errors import WorkbenchError
from protocol.paths import from_wire
from protocol.version import PRODUCT_VERSION

if TYPE_CHECKING:
    from app_server.transport.browser.bridge import WebSocketBridge

_DEFAULT_IDLE_TIMEOUT_SECONDS = 30 * 60
_IDLE_CHECK_INTERVAL_SECONDS = 2
# These identify the process tree, Turn or run that contains the client, which the server outlives.
_CLIENT_VARIABLE_PREFIXES = (
    b"WORKBENCH_OWNER_",
    b"WORKBENCH_TURN_ID",
    b"WORKBENCH_RUN_ID",
    b"DEEPCODE_THREAD_ID",
)


class Daemon:
    """Serves one application on a Unix socket and, after `daemon/open`, to browsers."""

    def __init__(self, app: Application, directory: DaemonDirectory, stop_event: asyncio.Event) -> None:
        self._app = app
        self._directory = directory
        self._stop_event = stop_event
        self._transports = contextlib.AsyncExitStack()
        self._bridge: WebSocketBridge | None = None
        self._open_lock = asyncio.Lock()
        self._last_activity_time = time.monotonic()
        handlers: list[tuple[str, Any, Any, Any]] = [
            ("daemon/status", self._get_status, NoParams, DaemonStatus),
            ("daemon/yield", self._stop_unless_busy, NoParams, Accepted),
            ("daemon/open", self._open_inspector, DaemonOpenParams, DaemonOpenResult),
        ]
        methods = [Method(*declaration, Order.READ, False, False, ()) for declaration in handlers]
        self._socket_server = UnixSocketServer(app, stop_event, methods, self._record_activity)

    async def serve_until_idle(self, listener: socket.socket, idle_timeout: float) -> None:
        """Serve until the stop event is set, or until nothing has used the server for `idle_timeout` seconds."""
        async with self._transports, self._socket_server.serve_connections(listener):
            while not self._stop_event.is_set():
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(
                        self._stop_event.wait(), min(idle_timeout, _IDLE_CHECK_INTERVAL_SECONDS)
                    )
                if self._socket_server.connection_count or self._is_busy():
                    self._record_activity()
                elif time.monotonic() - self._last_activity_time >= idle_timeout:
                    return
                if not os.path.exists(self._directory.socket_path):
                    logging.warning("Exiting, because %s was deleted.", self._directory.socket_path)
                    return

    def _record_activity(self) -> None:
        self._last_activity_time = time.monotonic()

    def _is_busy(self) -> bool:
        status = self._get_status()
        return bool(
            status.turn_count
            or status.terminal_count
            or status.browser_count
            or self._app.setup_runner.run_count
        )

    def _get_status(self, *_: object) -> DaemonStatus:
        return DaemonStatus(
            process_id=os.getpid(),
            version=PRODUCT_VERSION,
            socket_path=self._directory.socket_path,
            log_path=self._directory.log_path,
            turn_count=len(self._app.database.turns.list_active_paths()),
            terminal_count=self._app.terminals.terminal_count,
            browser_count=self._bridge.connection_count if self._bridge else 0,
        )

    def _stop_unless_busy(self, context: RequestContext, params: NoParams) -> Accepted:
        """Exit after the response, for a newer version to take over, unless that would interrupt anything."""
        context.session.shutdown_requested = self._socket_server.connection_count == 1 and not self._is_busy()
        return Accepted(accepted=context.session.shutdown_requested)

    async def _open_inspector(self, context: RequestContext, params: DaemonOpenParams) -> DaemonOpenResult:
        """Serve the Inspector, and give later terminals, agents and tests the client's environment."""
        from app_server.transport.browser.bridge import WebSocketBridge
        from app_server.transport.browser.launcher import open_in_browser
        from app_server.transport.browser.listener import create_listener
        from app_server.transport.browser.site import InspectorSite

        async with self._open_lock:
            if not self._bridge:
                listener = create_listener(params.port, self._app.database.data_directory)
                bridge = WebSocketBridge(
                    self._app, InspectorSite(listener.getsockname()[1]), self._stop_event
                )
                await self._transports.enter_async_context(bridge.serve_connections(listener))
                self._bridge = bridge
        site = self._bridge.site
        if params.port and params.port != site.port:
            raise WorkbenchError(
                "CONFLICT",
                f"The background server already uses port {site.port}. "
                "Omit --port, or run `workbench daemon stop` first.",
            )
        _replace_environment(params.environment)
        url = site.build_url(params.project_id, params.thread_id)
        if params.launch_browser:
            self._bridge.client_connected.clear()
            browser_task = asyncio.create_task(open_in_browser(url, self._bridge.client_connected))
            self._transports.callback(browser_task.cancel)
        return DaemonOpenResult(url=url)


def _replace_environment(environment: dict[str, str]) -> None:
    variables = {from_wire(name): from_wire(value) for name, value in environment.items()}
    os.environb.update(variables)
    for name in list(os.environb):
        if name not in variables or name.startswith(_CLIENT_VARIABLE_PREFIXES):
            del os.environb[name]
    disable_pydantic_plugins()


def _get_idle_timeout() -> float:
    with contextlib.suppress(KeyError, ValueError):
        if (idle_timeout := float(os.environ["WORKBENCH_DAEMON_IDLE_SECONDS"])) > 0:
            return idle_timeout
    return _DEFAULT_IDLE_TIMEOUT_SECONDS


def _reset_signals() -> None:
    """Undo the signal mask and dispositions that were inherited, and that children would inherit in turn."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for signal_number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(signal_number) is signal.SIG_IGN:
            signal.signal(signal_number, signal.SIG_DFL)


async def serve_daemon(database: Path, listener_descriptor: int, lock_descriptor: int) -> None:
    """Run the server on the descriptors from `launch_daemon`. The lock is held until the process exits."""
    for descriptor in (listener_descriptor, lock_descriptor):
        os.set_inheritable(descriptor, False)
    record_lock_holder(lock_descriptor)
    logging.basicConfig(format="%(asctime)s %(message)s", force=True)
    _reset_signals()
    raise_file_descriptor_limit()
    stop_event = create_stop_event()
    with (
        socket.socket(fileno=listener_descriptor) as listener,
        contextlib.closing(DaemonDirectory(str(database))) as directory,
    ):
        async with Application(database) as app:
            await Daemon(app, directory, stop_event).serve_until_idle(listener, _get_idle_timeout())
