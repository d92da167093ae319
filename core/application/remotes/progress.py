"""Sends the progress of a remote command to its client."""

import time

from core.application.runtime.context import RequestContext
from core.domain.remotes.output import OutputLine
from protocol.limits import MIB
from protocol.remote import GitProgress, RemoteOperation

_MIN_METER_INTERVAL_SECONDS = 0.1


class RemoteProgress:
    """Sends `git.progress`. It throttles progress meters, and drops lines while the client does not read."""

    def __init__(self, context: RequestContext, operation: RemoteOperation) -> None:
        self._session = context.session
        self._thread_id = context.workspace.thread_id
        self._operation = operation
        self._next_meter_time = 0.0

    def report_line(self, line: OutputLine) -> None:
        if line.percent is not None:
            if time.monotonic() < self._next_meter_time and line.percent < 100:
                return
            self._next_meter_time = time.monotonic() + _MIN_METER_INTERVAL_SECONDS
        if self._session.peer.backlog < MIB:
            self._session.notify(
                GitProgress(thread_id=self._thread_id, operation=self._operation, **line._asdict())
            )
