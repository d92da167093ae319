"""One terminal: streams its output to attached clients with backpressure."""

import asyncio
from dataclasses import dataclass

from core.adapters.pty import Pty
from core.application.runtime.context import SessionState
from core.domain.local_urls import LocalUrlFinder
from core.domain.output import split_text
from core.domain.scrollback import Scrollback
from protocol.limits import KIB, MAX_PAGE_BYTES
from protocol.terminal import (
    MAX_OUTPUT_BYTES,
    MAX_SCROLLBACK_BYTES,
    MAX_UNACKNOWLEDGED_BYTES,
    TerminalExit,
    TerminalInfo,
    TerminalOutput,
    TerminalUpdated,
)

_MAX_BACKLOG_BYTES = 64 * KIB


@dataclass
class _Viewer:
    """The flow control state of one attached client."""

    flow_control: bool
    unacknowledged_bytes: int = 0
    # Pending while output must wait for the reply to this client's request, or for its connection to drain.
    blocker: asyncio.Future[object] | None = None

    @property
    def is_behind(self) -> bool:
        return bool(self.blocker) or (
            self.flow_control and self.unacknowledged_bytes >= MAX_UNACKNOWLEDGED_BYTES
        )


class Terminal:
    """A shell in a PTY. Reading pauses while any client is behind, so the slowest one throttles the
    program.
    """

    def __init__(self, info: TerminalInfo, pty: Pty) -> None:
        self.info = info
        self.pty = pty
        self.closing = asyncio.Event()
        self._viewers: dict[SessionState, _Viewer] = {}
        self._scrollback = Scrollback(MAX_SCROLLBACK_BYTES)
        self._url_finder = LocalUrlFinder(info.port or 0) if info.command else None

    def attach_session(self, session: SessionState, flow_control: bool) -> None:
        """Stream output to `session` once the current request has replied, so the reply marks where it
        begins.
        """
        viewer = self._viewers[session] = _Viewer(flow_control)
        if request := asyncio.current_task():
            self._block_viewer(viewer, request)

    def detach_session(self, session: SessionState) -> None:
        self._viewers.pop(session, None)
        self._update_backpressure()

    def acknowledge_output(self, session: SessionState, byte_count: int) -> None:
        if viewer := self._viewers.get(session):
            viewer.unacknowledged_bytes = max(0, viewer.unacknowledged_bytes - byte_count)
            self._update_backpressure()

    def get_scrollback(self) -> tuple[str, bool]:
        """Return the output that restores the screen and its modes, and whether it was truncated."""
        return self._scrollback.build_replay(MAX_PAGE_BYTES)

    async def terminate_processes(self) -> TerminalExit:
        """Terminate the process tree, send its remaining output, and return the exit notification."""
        self.closing.set()
        self._broadcast_output(
            self._scrollback.append_chunk(await self.pty.terminate_processes(), final=True)
        )
        self.pty.close()
        info = self.info
        return TerminalExit(
            terminal_id=info.terminal_id, thread_id=info.thread_id, exit_code=await self.pty.wait()
        )

    def notify_exit(self, notification: TerminalExit) -> None:
        for session in self._viewers:
            session.notify(notification)
        self._viewers.clear()

    def _handle_output(self, chunk: bytes) -> None:
        self._broadcast_output(self._scrollback.append_chunk(chunk))
        if self._url_finder and self._url_finder.scan_chunk(chunk):
            self.info = self.info.model_copy(update={"url": self._url_finder.url})
            for session in self._viewers:
                session.notify(TerminalUpdated(terminal=self.info))
        for session, viewer in self._viewers.items():
            if session.peer.backlog > _MAX_BACKLOG_BYTES:
                self._block_viewer(viewer, asyncio.create_task(session.peer.wait_until_drained()))
            elif viewer.is_behind:
                self.pty.pause_output()

    def _broadcast_output(self, utf8_data: bytes) -> None:
        for text in split_text(utf8_data, MAX_OUTPUT_BYTES):
            output = TerminalOutput(
                terminal_id=self.info.terminal_id, thread_id=self.info.thread_id, data=text
            )
            for session in self._viewers:
                session.notify(output)
        for viewer in self._viewers.values():
            viewer.unacknowledged_bytes += len(utf8_data)

    def _block_viewer(self, viewer: _Viewer, blocker: asyncio.Future[object]) -> None:
        """Pause the output until `blocker` is done."""

        def unblock_viewer(_: object) -> None:
            viewer.blocker = None
            self._update_backpressure()

        viewer.blocker = blocker
        blocker.add_done_callback(unblock_viewer)
        self._update_backpressure()

    def _update_backpressure(self) -> None:
        if self.closing.is_set():
            return
        if any(viewer.is_behind for viewer in self._viewers.values()):
            self.pty.pause_output()
        else:
            self.pty.resume_output(self._handle_output)
