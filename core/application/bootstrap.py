"""The composition root: builds every service, and recovers after a crash.

A handler receives the attributes that its parameters name. A feature's service is imported and built on first
use, so that start-up loads only the runtime.
"""

import asyncio
import contextlib
import logging
import sqlite3
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from core.adapters.data_paths import get_default_database_path
from core.adapters.locks import FileLocks
from core.adapters.store.database import Database
from core.application.runtime.context import Peer, Runtime
from core.application.runtime.events import EventBus
from core.application.runtime.project_registry import ProjectRegistry
from core.application.runtime.records import translate_store_error
from core.application.runtime.session import Session
from core.application.runtime.turn_log import TurnLog
from core.application.runtime.workspace import WorkspaceManager

if TYPE_CHECKING:
    from core.adapters.checkpoints.store import CheckpointStore
    from core.adapters.store.undo_store import UndoStore
    from core.application.diffs.analysis_service import AnalysisCache
    from core.application.diffs.diff_service import TurnDiffs
    from core.application.diffs.pager import DiffPager
    from core.application.diffs.patch_service import PatchCache
    from core.application.drafts.subscriptions import DraftSubscriptions
    from core.application.files.file_indexes import FileIndexes
    from core.application.files.grep_search import PausedSearches
    from core.application.files.transfers import TransferManager
    from core.application.files.watch_subscriptions import WatchSubscriptions
    from core.application.files.watchers import WatcherRegistry
    from core.application.findings.checker import FindingChecker
    from core.application.git.blob_reader import BlobReader
    from core.application.git.log_pager import LogPager
    from core.application.git.status_cache import StatusCache
    from core.application.hooks.recorder import HookRecorder
    from core.application.hooks.runs import HookedRuns
    from core.application.projects.relocation import ProjectRelocator
    from core.application.review.viewed_marks import ViewedMarks
    from core.application.setup.runner import SetupRunner
    from core.application.terminals.manager import TerminalManager
    from core.application.testing.results import ResultStore
    from core.application.testing.runs import RunRegistry
    from core.application.transactions.manager import TransactionManager
    from core.application.turns.agents.prompt_queue import PromptQueue
    from core.application.turns.agents.runner import AgentRunner
    from core.application.turns.changes_service import TurnListings
    from core.application.turns.checkpoints import CheckpointManager
    from core.application.turns.edit_checkpoints import EditCheckpoints
    from core.application.turns.turn_completion import TurnCompletion
    from core.application.worktree.trash import Trash

_POLL_INTERVAL_SECONDS = 0.1


class Application:
    """One running server or command, as an async context manager."""

    def __init__(self, database_path: Path | None = None) -> None:
        path = Path(database_path or get_default_database_path()).absolute()
        try:
            self.database = Database(path)
            self.locks = FileLocks(self.database.data_directory / "locks")
            self.events = EventBus(self.database)
        except (OSError, sqlite3.Error) as error:
            raise translate_store_error(error, path) from error
        self.database.on_commit = self.events.publish_new_events
        self.turns = TurnLog(self.database, self.locks, self.events)
        self.projects = ProjectRegistry(
            self.database,
            lambda location, new_path: self.project_relocator.relocate_project(location, new_path),
        )
        self.workspaces = WorkspaceManager(
            self.database,
            self.locks,
            self.projects,
            self.turns,
            lambda thread_id: self.setup_runner.wait_until_ready(thread_id),
        )
        self._undo_directory = self.database.data_directory / "undo"
        self._checkpoint_directory = self.database.data_directory / "checkpoints"
        self._exit_stack = contextlib.AsyncExitStack()
        # Closed after `_exit_stack`, whose services use the stores while they shut down.
        self._stores = contextlib.ExitStack()
        self._stores.callback(self.database.close)

    async def __aenter__(self) -> Self:
        self._sync_with_database()
        if self._undo_directory.exists():
            try:
                await self.transactions.recover_pending_transactions()
            except (OSError, sqlite3.Error) as error:
                logging.warning(
                    "The undo store could not be checked: %s",
                    translate_store_error(error, self.database.path),
                )
        self._poll_task = asyncio.create_task(self._poll_database())
        return self

    async def __aexit__(self, *exception_info: object) -> None:
        self._poll_task.cancel()
        with self._stores:
            await self._exit_stack.aclose()

    def create_session(self, peer: Peer) -> Session:
        return Session(
            Runtime(self.database, self.events, self.turns, self.projects, self.workspaces), self, peer
        )

    @cached_property
    def undo_store(self) -> UndoStore:
        from core.adapters.store.undo_store import UndoStore

        return self._stores.enter_context(contextlib.closing(UndoStore(self._undo_directory)))

    @cached_property
    def checkpoint_store(self) -> CheckpointStore:
        from core.adapters.checkpoints.store import CheckpointStore

        return self._stores.enter_context(contextlib.closing(CheckpointStore(self._checkpoint_directory)))

    @cached_property
    def transactions(self) -> TransactionManager:
        from core.application.transactions.manager import TransactionManager

        return TransactionManager(self.undo_store, self.workspaces, self.database.path)

    @cached_property
    def project_relocator(self) -> ProjectRelocator:
        from core.application.projects.relocation import ProjectRelocator

        return ProjectRelocator(self.database, self.undo_store, self.checkpoint_store)

    @cached_property
    def watchers(self) -> WatcherRegistry:
        from core.application.files.watchers import WatcherRegistry

        return WatcherRegistry(self.database.data_directory)

    @cached_property
    def watch_subscriptions(self) -> WatchSubscriptions:
        from core.application.files.watch_subscriptions import WatchSubscriptions

        return WatchSubscriptions(
            self.events, self.workspaces, self.watchers, self.edit_checkpoints.record_edits
        )

    @cached_property
    def file_indexes(self) -> FileIndexes:
        from core.application.files.file_indexes import FileIndexes

        return FileIndexes(self.watchers, self.database.data_directory, self._exit_stack)

    @cached_property
    def paused_searches(self) -> PausedSearches:
        from core.application.files.grep_search import PausedSearches

        return PausedSearches(self._exit_stack)

    @cached_property
    def transfers(self) -> TransferManager:
        from core.application.files.transfers import TransferManager

        return TransferManager()

    @cached_property
    def draft_subscriptions(self) -> DraftSubscriptions:
        from core.application.drafts.subscriptions import DraftSubscriptions

        return DraftSubscriptions()

    @cached_property
    def log_pager(self) -> LogPager:
        from core.application.git.log_pager import LogPager

        return LogPager()

    @cached_property
    def turn_listings(self) -> TurnListings:
        from core.application.turns.changes_service import TurnListings

        return TurnListings()

    @cached_property
    def status_cache(self) -> StatusCache:
        from core.application.git.status_cache import StatusCache

        return StatusCache(self.watchers, self._exit_stack)

    @cached_property
    def blob_reader(self) -> BlobReader:
        from core.application.git.blob_reader import BlobReader

        return BlobReader(lambda: self.checkpoints.object_cache.repository, self._exit_stack)

    @cached_property
    def viewed_marks(self) -> ViewedMarks:
        from core.application.review.viewed_marks import ViewedMarks

        return ViewedMarks(self.database)

    @cached_property
    def analysis_cache(self) -> AnalysisCache:
        from core.application.diffs.analysis_service import AnalysisCache

        return AnalysisCache()

    @cached_property
    def diff_pager(self) -> DiffPager:
        from core.application.diffs.pager import DiffPager

        return DiffPager()

    @cached_property
    def finding_checker(self) -> FindingChecker:
        from core.application.findings.checker import FindingChecker

        return FindingChecker(
            self.database, self.status_cache, self.get_turn_diffs, self.diff_pager.idle_event
        )

    @cached_property
    def patch_cache(self) -> PatchCache:
        from core.application.diffs.patch_service import PatchCache

        return PatchCache()

    @cached_property
    def checkpoints(self) -> CheckpointManager:
        from core.application.turns.checkpoints import CheckpointManager

        return CheckpointManager(
            self.checkpoint_store,
            self._checkpoint_directory,
            self.database,
            self.locks,
            self.turns,
            self.workspaces,
            self.watchers,
        )

    @cached_property
    def edit_checkpoints(self) -> EditCheckpoints:
        from core.application.turns.edit_checkpoints import EditCheckpoints

        return EditCheckpoints(
            lambda: self.checkpoints, self.watchers, self.workspaces, self.database.path, self._exit_stack
        )

    @cached_property
    def turn_completion(self) -> TurnCompletion:
        from core.application.turns.turn_completion import TurnCompletion

        return TurnCompletion(self.database, self.turns, self.workspaces, self.checkpoints)

    @cached_property
    def agent_runner(self) -> AgentRunner:
        from core.application.turns.agents.prompt_context import PromptContextBuilder
        from core.application.turns.agents.runner import AgentRunner, AgentServices

        prompt_context = PromptContextBuilder(self.database, self.checkpoint_store, self.undo_store)
        services = AgentServices(
            self.database, self.turns, self.turn_completion, prompt_context, self.checkpoints, self.workspaces
        )
        return AgentRunner(services, self._exit_stack)

    @cached_property
    def prompt_queue(self) -> PromptQueue:
        from core.application.turns.agents.prompt_queue import PromptQueue
        from core.application.turns.turn_service import start_turn

        # The runner is built first so that it stops last: no queued prompt starts a Turn after that.
        _ = self.agent_runner
        return PromptQueue(
            self.database, self.locks, partial(start_turn.call_handler, services=self), self._exit_stack
        )

    @cached_property
    def hook_recorder(self) -> HookRecorder:
        from core.application.hooks.monitor import TurnMonitor
        from core.application.hooks.recorder import HookRecorder

        monitor = TurnMonitor(
            self.database, self.turns, self.workspaces, self.turn_completion, self._exit_stack
        )
        return HookRecorder(self.database, self.turns, self.workspaces, self.checkpoints, monitor)

    @cached_property
    def hooked_runs(self) -> HookedRuns:
        from core.application.hooks.runs import HookedRuns

        return HookedRuns(self.database, self.turns, self.workspaces, self.checkpoints, self.turn_completion)

    @cached_property
    def terminals(self) -> TerminalManager:
        from core.application.terminals.manager import TerminalManager

        return TerminalManager(self.workspaces, self._exit_stack)

    @cached_property
    def setup_runner(self) -> SetupRunner:
        from core.application.setup.runner import SetupRunner

        return SetupRunner(self.database, self.workspaces, self._exit_stack)

    @cached_property
    def run_registry(self) -> RunRegistry:
        from core.application.testing.runs import RunRegistry

        return RunRegistry(self._exit_stack)

    @cached_property
    def result_store(self) -> ResultStore:
        from core.application.testing.results import ResultStore

        return ResultStore(self.database, self.turns)

    @cached_property
    def trash(self) -> Trash:
        from core.application.worktree.trash import Trash

        return Trash(self._exit_stack)

    def get_turn_diffs(self) -> TurnDiffs:
        """Return the source of Turn diffs. It is a method so that a working tree diff loads no checkpoints."""
        from core.application.turns.turn_diffs import CheckpointDiffs

        return CheckpointDiffs(self.checkpoints)

    async def _poll_database(self) -> None:
        while True:
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            self._sync_with_database()

    def _sync_with_database(self) -> None:
        """End the Turns of servers that died, and publish the events that other servers stored."""
        try:
            self.turns.recover_orphans()
            self.events.publish_new_events()
        except (OSError, sqlite3.Error) as error:
            logging.debug("Could not poll the database: %s", translate_store_error(error, self.database.path))
