"""The database of projects, Threads, Turns and events. It runs on the event loop, so transactions are short."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from core.adapters.clock import generate_id, get_current_timestamp
from core.adapters.data_paths import get_data_directory
from core.adapters.store import corruption
from core.adapters.store.agents import AgentProfileTable, PromptImageTable, QueuedPromptTable
from core.adapters.store.approvals import ApprovalTable
from core.adapters.store.attempts import AttemptTable
from core.adapters.store.commands import PortTable, SetupRunTable, StopRequestTable
from core.adapters.store.drafts import DraftTable
from core.adapters.store.events import EventTable
from core.adapters.store.findings import DismissedFindingTable
from core.adapters.store.items import ItemTable
from core.adapters.store.project_locations import ProjectLocations
from core.adapters.store.projects import ProjectTable
from core.adapters.store.result_pages import ResultPageTable
from core.adapters.store.review import CommentTable, ViewedMarkTable
from core.adapters.store.schema import DATABASE_MIGRATIONS
from core.adapters.store.sqlite import begin_transaction, open_database
from core.adapters.store.squashes import SquashMergeTable
from core.adapters.store.threads import ThreadTable
from core.adapters.store.turns import TurnTable
from protocol.base import JsonObject
from protocol.event import Event, EventType


def list_store_files(path: Path) -> list[Path]:
    """Return the database at `path` and the SQLite files in its data directory."""
    return [path, *_get_data_directory(path).glob("*/*.sqlite3")]


def schedule_integrity_check(path: Path) -> None:
    """Mark every store to be checked when it is next opened: SQLite errors do not name the corrupt file."""
    with contextlib.suppress(OSError):
        for file in list_store_files(path):
            corruption.get_suspect_marker_path(file).touch(0o600)


def _get_data_directory(path: Path) -> Path:
    return Path(get_data_directory(str(path)))


class Database:
    """One connection, with an attribute for each table. `on_commit` runs after each outermost transaction."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection = open_database(path, DATABASE_MIGRATIONS, salvage=True)
        self.on_commit: Callable[[], None] = lambda: None
        self.projects = ProjectTable(self._connection)
        self.project_locations = ProjectLocations(self._connection)
        self.threads = ThreadTable(self._connection)
        self.turns = TurnTable(self._connection)
        self.items = ItemTable(self._connection)
        self.approvals = ApprovalTable(self._connection)
        self.events = EventTable(self._connection)
        self.ports = PortTable(self._connection)
        self.setup_runs = SetupRunTable(self._connection)
        self.stop_requests = StopRequestTable(self._connection)
        self.drafts = DraftTable(self._connection)
        self.comments = CommentTable(self._connection)
        self.dismissed_findings = DismissedFindingTable(self._connection)
        self.viewed_marks = ViewedMarkTable(self._connection)
        self.agent_profiles = AgentProfileTable(self._connection)
        self.prompt_images = PromptImageTable(self._connection)
        self.queued_prompts = QueuedPromptTable(self._connection)
        self.attempts = AttemptTable(self._connection)
        self.squash_merges = SquashMergeTable(self._connection)
        self.result_pages = ResultPageTable(self._connection)

    @cached_property
    def data_directory(self) -> Path:
        """The private directory beside the database that holds the other stores and the lock files."""
        directory = _get_data_directory(self.path)
        directory.mkdir(mode=0o700, exist_ok=True)
        return directory

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block in a transaction, which may nest. Never `await` inside: all requests share the connection."""
        with begin_transaction(self._connection):
            yield
        if not self._connection.in_transaction:
            self.on_commit()

    def add_event(
        self,
        event_type: EventType,
        thread_id: str,
        payload: JsonObject,
        turn_id: str | None = None,
        item_id: str | None = None,
    ) -> None:
        """Append an event to the log of `thread_id`, with the next sequence number."""
        with self.transaction():
            self.events.insert(
                Event(
                    event_id=generate_id("evt"),
                    sequence=self.events.get_last_sequence(thread_id) + 1,
                    type=event_type,
                    thread_id=thread_id,
                    turn_id=turn_id,
                    item_id=item_id,
                    timestamp=get_current_timestamp(),
                    payload=payload,
                )
            )

    def close(self) -> None:
        self._connection.close()
