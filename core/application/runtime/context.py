"""The context of a request: the client's session, the Thread's workspace and the runtime's services."""

import asyncio
import contextlib
import copy
from collections.abc import AsyncIterator
from typing import Any, NamedTuple, Protocol, Self

from core.adapters.store.database import Database
from core.application.runtime.branch_tracking import follow_branch_rename
from core.application.runtime.events import EventBus
from core.application.runtime.project_registry import ProjectRegistry
from core.application.runtime.turn_log import TurnLog
from core.application.runtime.workspace import Workspace, WorkspaceManager
from protocol.base import Notification, WireModel
from protocol.event import Event, get_notification_method
from protocol.lifecycle import ServerWarning
from protocol.limits import MIB

_MAX_EVENT_BACKLOG_BYTES = 4 * MIB


class Runtime(NamedTuple):
    """The services that the request lifecycle itself needs, and that every handler may use."""

    database: Database
    events: EventBus
    turns: TurnLog
    projects: ProjectRegistry
    workspaces: WorkspaceManager


class Peer(Protocol):
    """The client, as a transport exposes it."""

    @property
    def backlog(self) -> int:
        """The number of bytes sent that the client has not yet read."""

    def notify(self, method: str, params: WireModel) -> None: ...

    async def wait_until_drained(self) -> None:
        """Return once the backlog is small, or the client has disconnected."""


class SessionState:
    """One client's lifecycle flags, its own Turns, and the delivery of notifications to it."""

    def __init__(self, events: EventBus, peer: Peer) -> None:
        self.peer = peer
        self.is_initialized = False
        self.shutdown_requested = False
        # True when requests are cancelled because the client disconnected, not because it asked.
        self.is_closing = False
        # Turns without an agent that this client started: it may work in their workspaces.
        self.own_turn_ids: set[str] = set()
        self.on_close = contextlib.AsyncExitStack()
        self._events = events
        self._dropped_count = 0
        self._warning_task: asyncio.Task[None] | None = None

    def initialize(self) -> None:
        self.is_initialized = True
        self._events.listeners.add(self._deliver_event)

    def notify(self, notification: Notification) -> None:
        """Send `notification`. A fast producer awaits `peer.wait_until_drained()` between calls."""
        self.peer.notify(notification.method, notification)

    async def close(self) -> None:
        await self.on_close.aclose()
        self._events.listeners.discard(self._deliver_event)
        if self._warning_task:
            self._warning_task.cancel()

    def _deliver_event(self, event: Event) -> None:
        if self._dropped_count or self.peer.backlog > _MAX_EVENT_BACKLOG_BYTES:
            if not self._dropped_count:
                self._warning_task = asyncio.create_task(self._warn_when_drained())
            self._dropped_count += 1
        else:
            self.peer.notify(get_notification_method(event.type), event)

    async def _warn_when_drained(self) -> None:
        await self.peer.wait_until_drained()
        self.notify(ServerWarning(code="EVENTS_DROPPED", dropped=self._dropped_count))
        self._dropped_count = 0


class RequestContext:
    """A handler's first argument."""

    def __init__(self, runtime: Runtime, session: SessionState, params: Any) -> None:
        self.session = session
        self.database = runtime.database
        self.turns = runtime.turns
        self.projects = runtime.projects
        self.workspaces = runtime.workspaces
        self._params = params
        self._workspace: Workspace | None = None

    def with_params(self, params: Any) -> Self:
        """Return a copy for another Thread, which `params` names."""
        context = copy.copy(self)
        context._params, context._workspace = params, None
        return context

    @property
    def workspace(self) -> Workspace:
        """The workspace of the Thread that the `threadId` param names."""
        self._workspace = self._workspace or self.workspaces.load_workspace(self._params.thread_id)
        return self._workspace

    @contextlib.asynccontextmanager
    async def lock_workspace(self) -> AsyncIterator[Workspace]:
        """Lock the workspace's checkout, and reload the workspace: another server may have moved it meanwhile."""
        while True:
            root = self.workspace.root
            async with self.workspaces.lock_checkout(root):
                self._workspace = None
                if self.workspace.root == root:
                    await follow_branch_rename(self.database, self.workspace)
                    yield self.workspace
                    return
