"""Takes a checkpoint after each burst of edits in a watched, trusted workspace."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from core.adapters.files.path_queries import resolve_symlinks
from core.adapters.watching.watcher import ChangeBatch
from core.application.files.watchers import WatcherRegistry
from core.application.runtime.workspace import Workspace, WorkspaceManager
from core.application.turns.checkpoints import CHECKPOINT_ERRORS, CheckpointManager
from core.domain.paths import join_path
from protocol.errors import WorkbenchError
from protocol.paths import to_wire

_DEBOUNCE_SECONDS = 2
_MAX_BURST_SECONDS = 30
# The pause after a checkpoint, as a multiple of its CPU time, which bounds their share of one core.
_THROTTLE_FACTOR = 10
_LEASE_SECONDS = 12 * 3600
# A lease is for one Thread. Each watcher takes one of the user's inotify instances, of which there are 128 by default.
_MAX_LEASES = 16


class _BurstRecorder:
    """Debounces the changes under `root`. `thread_ids` has one element for each subscriber."""

    def __init__(
        self, root: bytes, store_prefix: bytes, take_checkpoint: Callable[[bytes, list[str]], Awaitable[None]]
    ) -> None:
        self.thread_ids: list[str] = []
        self._root = root
        self._store_prefix = store_prefix
        self._take_checkpoint = take_checkpoint
        self._changed = asyncio.Event()
        self._task = asyncio.create_task(self._record_bursts())

    def handle_changes(self, changes: ChangeBatch) -> None:
        # A store inside the workspace would make each checkpoint cause the next.
        paths = (join_path(self._root, path) for path in changes.paths)
        if (
            changes.overflow
            or changes.git_changed
            or not all(path.startswith(self._store_prefix) for path in paths)
        ):
            self._changed.set()

    async def stop_recording(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _record_bursts(self) -> None:
        # The first checkpoint waits for no edit, since that edit may be the destructive one.
        while self.thread_ids:
            started_at = time.process_time()
            await self._take_checkpoint(self._root, self.thread_ids)
            # A checkpoint that is being committed discards a cancellation.
            if self.thread_ids:
                await asyncio.sleep((time.process_time() - started_at) * _THROTTLE_FACTOR)
                await self._wait_for_burst_end()

    async def _wait_for_burst_end(self) -> None:
        await self._changed.wait()
        deadline = time.monotonic() + _MAX_BURST_SECONDS
        with contextlib.suppress(TimeoutError):
            while time.monotonic() < deadline:
                self._changed.clear()
                await asyncio.wait_for(self._changed.wait(), _DEBOUNCE_SECONDS)


class EditCheckpoints:
    """The service that watches workspaces for the timeline."""

    def __init__(
        self,
        get_checkpoints: Callable[[], CheckpointManager],
        watchers: WatcherRegistry,
        workspaces: WorkspaceManager,
        database_path: Path,
        exit_stack: contextlib.AsyncExitStack,
    ) -> None:
        self._get_checkpoints = get_checkpoints
        self._watchers = watchers
        self._workspaces = workspaces
        # The name of every store starts with the database's.
        self._store_prefix = resolve_symlinks(database_path)
        self._recorders: dict[bytes, _BurstRecorder] = {}
        self._last_errors: dict[bytes, str] = {}
        # The task that holds each workspace's lease, and the timer that cancels it; least recently renewed first.
        self._leases: dict[Workspace, tuple[asyncio.Task[None], asyncio.TimerHandle]] = {}
        self._lease_tasks: set[asyncio.Task[None]] = set()
        exit_stack.push_async_callback(self._end_leases)

    @contextlib.asynccontextmanager
    async def record_edits(self, workspace: Workspace) -> AsyncIterator[None]:
        """Take a checkpoint now and after each burst of edits, whenever the project is trusted, until the exit."""
        root = workspace.root

        def forward_changes(changes: ChangeBatch) -> None:
            if root in self._recorders:
                self._recorders[root].handle_changes(changes)

        async with self._watchers.subscribe_to_changes(root, forward_changes):
            if root not in self._recorders:
                self._recorders[root] = _BurstRecorder(root, self._store_prefix, self._take_checkpoint)
            recorder = self._recorders[root]
            recorder.thread_ids.append(workspace.thread_id)
            try:
                yield
            finally:
                recorder.thread_ids.remove(workspace.thread_id)
                if not recorder.thread_ids:
                    await self._recorders.pop(root).stop_recording()

    def keep_watched(self, workspace: Workspace) -> None:
        """Record the edits of a trusted workspace in the background, until `_LEASE_SECONDS` after the last call."""
        if not workspace.trusted:
            return
        task, timer = self._leases.pop(workspace, (None, None))
        if timer:
            timer.cancel()
        if not task or task.done() or task.cancelling():
            task = asyncio.create_task(self._hold_lease(workspace))
            self._lease_tasks.add(task)
            task.add_done_callback(self._lease_tasks.discard)
        self._leases[workspace] = task, asyncio.get_running_loop().call_later(_LEASE_SECONDS, task.cancel)
        if len(self._leases) > _MAX_LEASES:
            oldest_task, oldest_timer = self._leases.pop(next(iter(self._leases)))
            oldest_task.cancel()
            oldest_timer.cancel()

    async def _hold_lease(self, workspace: Workspace) -> None:
        try:
            async with self.record_edits(workspace):
                await asyncio.Event().wait()
        except WorkbenchError as error:
            logging.warning("Cannot watch %s: %s", to_wire(workspace.root), error.message)

    async def _end_leases(self) -> None:
        for task in self._lease_tasks:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*self._lease_tasks, return_exceptions=True)

    async def _take_checkpoint(self, root: bytes, thread_ids: list[str]) -> None:
        for thread_id in list(thread_ids):
            try:
                workspace = self._workspaces.load_workspace(thread_id)
                if workspace.trusted and workspace.root == root:
                    await self._get_checkpoints().create_checkpoint(workspace, "edit")
                    return
            except CHECKPOINT_ERRORS as error:
                if self._last_errors.get(root) != str(error):
                    self._last_errors[root] = str(error)
                    logging.warning("The checkpoint after edits in %s failed: %s", to_wire(root), error)
