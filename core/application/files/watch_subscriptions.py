"""Delivers `workspace.changed` notifications to the connections that watch a Thread."""

import asyncio
import functools
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from core.adapters.watching.watcher import ChangeBatch
from core.application.files.watchers import WatcherRegistry
from core.application.runtime.context import SessionState
from core.application.runtime.events import EventBus
from core.application.runtime.workspace import Workspace, WorkspaceManager
from core.domain.paging import measure_json_bytes
from protocol.errors import WorkbenchError
from protocol.event import Event
from protocol.limits import MAX_PAGE_BYTES
from protocol.paths import to_wire
from protocol.watch import MAX_CHANGED_PATHS, WorkspaceChanged

# Takes checkpoints of the workspace's edits for the duration of its context. The `turns` package supplies it.
type EditRecorder = Callable[[Workspace], AbstractAsyncContextManager[None]]


class WatchSubscription:
    """One connection's subscription to one Thread. Under backpressure, changes coalesce in a bounded batch."""

    def __init__(
        self,
        events: EventBus,
        workspaces: WorkspaceManager,
        watchers: WatcherRegistry,
        record_edits: EditRecorder,
        session: SessionState,
        thread_id: str,
    ) -> None:
        self._events = events
        self._workspaces = workspaces
        self._watchers = watchers
        self._record_edits = record_edits
        self._session = session
        self._thread_id = thread_id
        self._pending_changes = ChangeBatch()
        self._wakeup = asyncio.Event()
        # Resolves once the watcher is ready, to whether it covers the whole workspace.
        self.is_complete: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self.task = asyncio.create_task(self._follow_thread())

    async def stop_watching(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])
        if not self.is_complete.done():
            self.is_complete.set_result(False)

    async def _follow_thread(self) -> None:
        self._events.listeners.add(self._handle_event)
        try:
            while True:
                await self._forward_changes(self._workspaces.load_workspace(self._thread_id))
        except Exception as error:
            if not self.is_complete.done():
                self.is_complete.set_exception(error)
            elif not isinstance(error, WorkbenchError):
                logging.exception("The watch subscription for Thread %s failed.", self._thread_id)
        finally:
            self._events.listeners.discard(self._handle_event)

    async def _forward_changes(self, workspace: Workspace) -> None:
        """Send the changes in `workspace` until the Thread moves to another directory."""
        root = workspace.root
        async with (
            self._watchers.subscribe_to_changes(root, self._queue_changes) as watcher,
            self._record_edits(workspace),
        ):
            if self.is_complete.done():
                self._queue_changes(ChangeBatch(overflow=True))
            else:
                self.is_complete.set_result(watcher.is_complete)
            while True:
                await self._wakeup.wait()
                await self._session.peer.wait_until_drained()
                self._wakeup.clear()
                if self._get_workspace_root() != root:
                    return
                changes, self._pending_changes = self._pending_changes, ChangeBatch()
                if changes:
                    self._session.notify(_build_notification(self._thread_id, changes))

    def _get_workspace_root(self) -> bytes:
        return self._workspaces.load_workspace(self._thread_id).root

    def _queue_changes(self, changes: ChangeBatch) -> None:
        self._pending_changes.merge_batch(changes)
        self._wakeup.set()

    def _handle_event(self, event: Event) -> None:
        if event.thread_id == self._thread_id and event.type.startswith("thread."):
            self._wakeup.set()


class WatchSubscriptions:
    def __init__(
        self,
        events: EventBus,
        workspaces: WorkspaceManager,
        watchers: WatcherRegistry,
        record_edits: EditRecorder,
    ) -> None:
        self.create_subscription = functools.partial(
            WatchSubscription, events, workspaces, watchers, record_edits
        )
        self._by_session: dict[SessionState, dict[str, WatchSubscription]] = {}

    def get_subscriptions(self, session: SessionState) -> dict[str, WatchSubscription]:
        """Return the mutable map of `session`'s subscriptions by Thread id. They stop when it closes."""
        if session not in self._by_session:
            self._by_session[session] = {}
            session.on_close.push_async_callback(self._stop_subscriptions, session)
        return self._by_session[session]

    async def _stop_subscriptions(self, session: SessionState) -> None:
        for subscription in self._by_session.pop(session).values():
            await subscription.stop_watching()


def _build_notification(thread_id: str, changes: ChangeBatch) -> WorkspaceChanged:
    """Return the notification for `changes`, with `overflow` set if the paths exceed the limits."""
    if not changes.overflow and len(changes.paths) <= MAX_CHANGED_PATHS:
        paths = [to_wire(path) for path in sorted(changes.paths)]
        if measure_json_bytes(paths) <= MAX_PAGE_BYTES:
            return WorkspaceChanged(thread_id=thread_id, paths=paths, git=changes.git_changed, overflow=False)
    return WorkspaceChanged(thread_id=thread_id, paths=[], git=True, overflow=True)
