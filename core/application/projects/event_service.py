"""Handler of `event/replay`."""

from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from core.application.runtime.records import get_thread
from core.domain.paging import take_page
from protocol.event import EventReplayParams, EventReplayResult
from protocol.limits import KIB, MAX_MESSAGE_BYTES


@method("event/replay")
def replay_events(context: RequestContext, params: EventReplayParams) -> EventReplayResult:
    """Return a Thread's stored events with a sequence number greater than `after`, as many as fit one message."""
    get_thread(context.database, params.thread_id)
    context.turns.recover_orphans()
    rows = context.database.events.iter_in_thread(params.thread_id, params.after)
    events, has_more = take_page(rows, params.limit, MAX_MESSAGE_BYTES - 2 * KIB)
    return EventReplayResult(
        events=events, next_after=events[-1].sequence if has_more else None, has_more=has_more
    )
