"""Handlers that tell which Threads need the user."""

from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_project, get_thread, update_thread
from core.domain.paging import take_page
from protocol.base import ThreadParams
from protocol.thread import (
    AttentionEntry,
    AttentionState,
    Thread,
    ThreadAttentionParams,
    ThreadAttentionResult,
    ThreadResult,
    ThreadStatus,
)

_STATES: dict[ThreadStatus, AttentionState] = {"waiting": "waiting", "failed": "failed", "running": "running"}


@method("thread/attention")
def list_attention_entries(context: RequestContext, params: ThreadAttentionParams) -> ThreadAttentionResult:
    """List the Threads of all projects that are waiting, failed, finished but unread, or running, the most urgent
    first. A `thread.updated` event accompanies every change."""
    context.turns.recover_orphans()
    database = context.database
    entries, has_more = take_page(
        (
            _build_entry(thread, get_project(database, thread.project_id).display_name)
            for thread in database.threads.iter_needing_attention(params.offset)
        ),
        params.limit,
    )
    return ThreadAttentionResult(
        entries=entries, next_offset=params.offset + len(entries) if has_more else None
    )


@method("thread/acknowledge", Order.STREAM)
def acknowledge_thread(context: RequestContext, params: ThreadParams) -> ThreadResult:
    """Record that the user has seen the end of the Thread's last Turn, which clears `isUnread`."""
    thread = get_thread(context.database, params.thread_id)
    if thread.is_unread:
        thread = update_thread(context.database, thread.id, is_unread=False)
    return ThreadResult(thread=thread)


def _build_entry(thread: Thread, project_name: str) -> AttentionEntry:
    return AttentionEntry(
        thread=thread,
        project_name=project_name,
        state=_STATES.get(thread.status, "finished"),
        needs_user=thread.status == "waiting" or (thread.is_unread and thread.status != "running"),
    )
