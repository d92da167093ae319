"""The request queue of one connection: requests run concurrently, yet each sees the changes sent before it."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from core.adapters.locks import LockHolder
from core.application.runtime.method import Order
from core.domain.paths import is_overlapping

_CHANGES = (Order.CHANGE, Order.SLOW_CHANGE, Order.STOP)
_WAITS_FOR = {
    Order.READ: _CHANGES,
    Order.CHANGE: (*_CHANGES, Order.READ),
    Order.SLOW_CHANGE: (*_CHANGES, Order.READ),
    Order.LONG: _CHANGES,
    Order.STREAM: (*_CHANGES, Order.STREAM),
    Order.STOP: (*_CHANGES, Order.READ),
}
# Keystrokes wait for a save that was sent before them, but not for a commit hook.
_STREAM_TIMEOUT_SECONDS = 0.25
_STOP_TIMEOUT_SECONDS = 5


class RequestScope(NamedTuple):
    """What a request reads or changes. An empty `project_root` means every project; no Thread means no checkout."""

    project_root: bytes = b""
    thread_id: str | None = None
    workspace_root: bytes | None = None


@dataclass(eq=False)
class QueuedRequest:
    order: Order
    scope: RequestScope
    sequence_number: int
    # Called when the request becomes blocked, to tell the client.
    on_blocked: Callable[[LockHolder], None]
    enqueued_at: float = field(default_factory=time.monotonic)
    is_finished: bool = False
    # The holder of the checkout's lock that this request waits for, directly or behind an earlier request.
    blocked_by: LockHolder | None = None
    # While it is blocked, reads with a higher sequence number do not wait for it.
    blocked_since: int = 0
    # Set, then replaced, whenever the request finishes or becomes blocked.
    state_changed: asyncio.Event = field(default_factory=asyncio.Event)


class RequestQueue:
    """The unfinished requests of one connection, in order of arrival.

    A request waits for each earlier one whose `Order` it depends on and whose scope conflicts with its own.
    A request that is blocked on a checkout's lock delays only requests for that checkout, and no read that
    arrives after the client was told.
    """

    def __init__(self) -> None:
        self._requests: dict[QueuedRequest, None] = {}
        self._sequence_numbers = itertools.count()

    def __len__(self) -> int:
        return len(self._requests)

    def enqueue(
        self, order: Order, scope: RequestScope, on_blocked: Callable[[LockHolder], None]
    ) -> QueuedRequest:
        request = QueuedRequest(order, scope, next(self._sequence_numbers), on_blocked)
        self._requests[request] = None
        return request

    def dequeue(self, request: QueuedRequest) -> None:
        del self._requests[request]
        request.is_finished = True
        request.state_changed.set()

    def set_blocked(self, request: QueuedRequest, holder: LockHolder | None) -> None:
        """Record that `request` waits for the lock of `holder`, or with None that it no longer does."""
        if request.is_finished or request.blocked_by == holder:
            return
        if request.blocked_by is None:
            request.blocked_since = next(self._sequence_numbers)
        request.blocked_by = holder
        if holder:
            request.on_blocked(holder)
            request.state_changed.set()
            request.state_changed = asyncio.Event()

    async def wait_for_predecessors(self, request: QueuedRequest) -> None:
        """Return once `request` may run."""
        predecessors = list(itertools.takewhile(lambda other: other is not request, self._requests))
        if request.order is Order.STOP:
            # Oldest first, so that the timeout applies to each predecessor's own running time.
            with contextlib.suppress(TimeoutError):
                for earlier in predecessors:
                    await self._wait_for_request(earlier, request)
        else:
            # Newest first: most of the others have finished by then.
            for earlier in reversed(predecessors):
                with contextlib.suppress(TimeoutError):
                    await self._wait_for_request(earlier, request)
        self.set_blocked(request, None)

    async def _wait_for_request(self, earlier: QueuedRequest, request: QueuedRequest) -> None:
        if not _depends_on(earlier, request):
            return
        async with asyncio.timeout(_get_wait_timeout(earlier, request)):
            while _depends_on(earlier, request):
                if earlier.blocked_by and request.order is not Order.STREAM:
                    self.set_blocked(request, earlier.blocked_by)
                await earlier.state_changed.wait()


def _depends_on(earlier: QueuedRequest, request: QueuedRequest) -> bool:
    if earlier.is_finished or earlier.order not in _WAITS_FOR[request.order]:
        return False
    if earlier.blocked_by and request.order is Order.READ and request.sequence_number > earlier.blocked_since:
        return False
    return _has_scope_conflict(earlier, request)


def _has_scope_conflict(earlier: QueuedRequest, request: QueuedRequest) -> bool:
    first, second = earlier.scope, request.scope
    # A read may be waiting behind a slow change, and must not pass that wait on to other checkouts.
    is_slow = earlier.order in (Order.SLOW_CHANGE, Order.READ) or earlier.blocked_by is not None
    if not (is_slow and first.workspace_root) or request.order is Order.STOP:
        return is_overlapping(first.project_root, second.project_root)
    if second.workspace_root:
        return first.thread_id == second.thread_id or is_overlapping(
            first.workspace_root, second.workspace_root
        )
    # A change to the project itself, such as to its trust, must not overtake it.
    return request.order is Order.CHANGE and first.project_root == second.project_root


def _get_wait_timeout(earlier: QueuedRequest, request: QueuedRequest) -> float | None:
    if request.order is Order.STREAM and earlier.order is not Order.STREAM:
        return earlier.enqueued_at + _STREAM_TIMEOUT_SECONDS - time.monotonic()
    return _STOP_TIMEOUT_SECONDS if request.order is Order.STOP else None
