"""Tracks the clients that are notified of changes to drafts."""

from core.application.runtime.context import SessionState
from protocol.draft import DraftChanged


class DraftSubscriptions:
    def __init__(self) -> None:
        self._sessions: set[SessionState] = set()

    def add_session(self, session: SessionState) -> None:
        if session not in self._sessions:
            self._sessions.add(session)
            session.on_close.callback(self._sessions.remove, session)

    def notify_others(self, writer: SessionState, notification: DraftChanged) -> None:
        for session in self._sessions - {writer}:
            session.notify(notification)
