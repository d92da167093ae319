"""Record lookups that raise a NOT_FOUND error, and the rules for updating and deleting Threads."""

import sqlite3
from pathlib import Path

from core.adapters.clock import get_current_timestamp
from core.adapters.os_errors import to_workbench_error
from core.adapters.store.corruption import is_corruption_error
from core.adapters.store.database import Database, schedule_integrity_check
from core.adapters.store.threads import ThreadKey
from protocol.conversation import Turn
from protocol.errors import WorkbenchError, make_turn_active_error
from protocol.event import EventType
from protocol.project import Project
from protocol.thread import Thread


def get_project(database: Database, project_id: str) -> Project:
    if project := database.projects.get(project_id):
        return project
    raise WorkbenchError("PROJECT_NOT_FOUND", f"There is no project {project_id}. `project/list` lists them.")


def get_thread(database: Database, thread_id: str) -> Thread:
    if thread := database.threads.get(thread_id):
        return thread
    raise WorkbenchError("THREAD_NOT_FOUND", f"There is no Thread {thread_id}. `thread/list` lists them.")


def get_turn(database: Database, turn_id: str, thread_id: str | None = None) -> Turn:
    """Return the Turn, or raise TURN_NOT_FOUND. With `thread_id`, it must belong to that Thread."""
    turn = database.turns.get(turn_id)
    if turn and thread_id in (None, turn.thread_id):
        return turn
    scope = " in that Thread" if thread_id else ""
    raise WorkbenchError("TURN_NOT_FOUND", f"There is no Turn {turn_id}{scope}. `turn/list` lists them.")


def update_thread(
    database: Database, thread_id: str, event: EventType = "thread.updated", **columns: object
) -> Thread:
    """Set `columns` of the Thread, store an `event` that carries it, and return it."""
    with database.transaction():
        database.threads.update(thread_id, updated_at=get_current_timestamp(), **columns)
        thread = get_thread(database, thread_id)
        database.add_event(event, thread_id, {"thread": thread})
    return thread


def require_unarchived(thread: Thread) -> None:
    """Raise CONFLICT if `thread` is archived."""
    if thread.archived_at:
        raise WorkbenchError(
            "CONFLICT",
            "This Thread is archived. Unarchive it with `thread/resume`.",
            reason="thread_archived",
            details={"threadId": thread.id},
        )


def require_deletable(database: Database, key: ThreadKey, value: str) -> None:
    """Raise CONFLICT if a Thread whose `key` is `value` owns a worktree or has an active Turn."""
    if owner := database.threads.find_worktree_owner(key, value):
        raise WorkbenchError(
            "CONFLICT",
            f"Thread {owner.id} still owns the worktree {owner.worktree_path}. "
            "Remove it with `git/worktree/remove` first.",
            reason="thread_has_worktree",
            details={"threadId": owner.id, "threadTitle": owner.title},
        )
    if turn := database.turns.find_active_in_threads(key, value):
        raise make_turn_active_error(
            "CONFLICT",
            f"Turn {turn.id} is still active. Complete or interrupt it first.",
            turn.thread_id,
            turn.id,
        )


def translate_store_error(error: OSError | sqlite3.Error, database_path: Path) -> WorkbenchError:
    """Return `error` as clients receive it. If it shows corruption, have the next start check the stores."""
    if is_corruption_error(error):
        schedule_integrity_check(database_path)
    return to_workbench_error(error)
