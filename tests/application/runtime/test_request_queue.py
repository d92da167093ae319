"""Unit tests of the request queue."""

import asyncio

import pytest

from core.adapters.locks import LockHolder
from core.application.runtime import request_queue
from core.application.runtime.method import Order
from core.application.runtime.request_queue import RequestQueue, RequestScope

CHECKOUT = RequestScope(b"/p", "main", b"/p")
SUBDIRECTORY = RequestScope(b"/p", "sub", b"/p/sub")
WORKTREE = RequestScope(b"/p", "worktree", b"/.p.worktrees/1")
PROJECT = RequestScope(b"/p")
OTHER_PROJECT = RequestScope(b"/q", "other", b"/q")
GLOBAL = RequestScope()
HOLDER = LockHolder(123, "git/commit")


class Scheduler:
    """Drives a queue one event at a time."""

    def __init__(self, loop):
        self.queue = RequestQueue()
        self.loop = loop
        self.tasks = {}
        self.notices = []

    def submit_request(self, order, scope):
        request = self.queue.enqueue(order, scope, lambda holder: self.notices.append((request, holder)))
        self.tasks[request] = self.loop.create_task(self.queue.wait_for_predecessors(request))
        self.run_ready_tasks()
        return request

    def has_started(self, request):
        self.run_ready_tasks()
        return self.tasks[request].done()

    def run_ready_tasks(self):
        for _ in range(len(self.tasks) + 2):
            self.loop.run_until_complete(asyncio.sleep(0))


@pytest.fixture
def scheduler():
    with asyncio.Runner() as runner:
        yield Scheduler(runner.get_loop())


@pytest.mark.parametrize(
    ("earlier", "later", "must_wait"),
    [
        ((Order.READ, CHECKOUT), (Order.READ, CHECKOUT), False),
        ((Order.READ, CHECKOUT), (Order.CHANGE, CHECKOUT), True),
        ((Order.READ, CHECKOUT), (Order.CHANGE, WORKTREE), False),
        ((Order.CHANGE, CHECKOUT), (Order.READ, WORKTREE), True),
        ((Order.CHANGE, CHECKOUT), (Order.READ, GLOBAL), True),
        ((Order.CHANGE, GLOBAL), (Order.LONG, CHECKOUT), True),
        ((Order.CHANGE, CHECKOUT), (Order.CHANGE, OTHER_PROJECT), False),
        ((Order.SLOW_CHANGE, CHECKOUT), (Order.READ, SUBDIRECTORY), True),
        ((Order.SLOW_CHANGE, CHECKOUT), (Order.CHANGE, WORKTREE), False),
        ((Order.SLOW_CHANGE, CHECKOUT), (Order.READ, GLOBAL), False),
        ((Order.SLOW_CHANGE, CHECKOUT), (Order.CHANGE, PROJECT), True),
        ((Order.SLOW_CHANGE, CHECKOUT), (Order.STOP, GLOBAL), True),
        ((Order.LONG, CHECKOUT), (Order.CHANGE, CHECKOUT), False),
        ((Order.STREAM, CHECKOUT), (Order.STREAM, CHECKOUT), True),
        ((Order.STREAM, CHECKOUT), (Order.CHANGE, CHECKOUT), False),
    ],
)
def test_a_request_waits_only_for_conflicting_predecessors(scheduler, earlier, later, must_wait):
    first, second = scheduler.submit_request(*earlier), scheduler.submit_request(*later)
    assert scheduler.has_started(first) and scheduler.has_started(second) != must_wait
    scheduler.queue.dequeue(first)
    assert scheduler.has_started(second)


def test_cancelling_a_waiting_request_does_not_release_its_successors(scheduler):
    first, cancelled, last = (scheduler.submit_request(Order.CHANGE, CHECKOUT) for _ in range(3))
    scheduler.tasks[cancelled].cancel()
    scheduler.queue.dequeue(cancelled)
    assert not scheduler.has_started(last)
    scheduler.queue.dequeue(first)
    assert scheduler.has_started(last) and len(scheduler.queue) == 1


@pytest.mark.parametrize("order", [Order.STREAM, Order.STOP])
def test_streams_and_stops_time_out_behind_a_slow_change(scheduler, monkeypatch, order):
    monkeypatch.setattr(request_queue, f"_{order.name}_TIMEOUT_SECONDS", 0)
    scheduler.submit_request(Order.SLOW_CHANGE, CHECKOUT)
    assert scheduler.has_started(scheduler.submit_request(order, CHECKOUT))


def test_a_blocked_change_delays_only_earlier_requests_for_its_checkout(scheduler):
    blocked, queued_change = (scheduler.submit_request(Order.CHANGE, CHECKOUT) for _ in range(2))
    pipelined_read, project_list = (
        scheduler.submit_request(Order.READ, CHECKOUT),
        scheduler.submit_request(Order.READ, GLOBAL),
    )
    for _ in range(2):
        scheduler.queue.set_blocked(blocked, HOLDER)
    assert scheduler.has_started(project_list)
    assert scheduler.notices == [(request, HOLDER) for request in (blocked, queued_change, pipelined_read)]
    assert scheduler.has_started(scheduler.submit_request(Order.READ, CHECKOUT))
    assert scheduler.has_started(scheduler.submit_request(Order.LONG, WORKTREE))
    scheduler.queue.dequeue(blocked)
    assert scheduler.has_started(queued_change) and not scheduler.has_started(pipelined_read)
    assert not scheduler.has_started(scheduler.submit_request(Order.READ, CHECKOUT))


def test_a_change_that_got_its_lock_delays_reads_again(scheduler):
    change = scheduler.submit_request(Order.CHANGE, CHECKOUT)
    scheduler.queue.set_blocked(change, HOLDER)
    scheduler.queue.set_blocked(change, None)
    assert not scheduler.has_started(scheduler.submit_request(Order.READ, CHECKOUT))
