"""The directory that a Thread works in, and the two preconditions for changing it: it is trusted, and it is idle."""

import asyncio
import contextlib
import sqlite3
from collections.abc import Awaitable, Callable, Collection, Coroutine
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.git.layout import find_common_directory
from core.adapters.locks import FileLocks, LockUser
from core.adapters.store.database import Database
from core.application.runtime.project_registry import ProjectRegistry
from core.application.runtime.records import get_thread
from core.application.runtime.thread_commands import ThreadCommands
from core.application.runtime.turn_log import TurnLog
from protocol.errors import WorkbenchError, make_turn_active_error
from protocol.paths import from_wire, to_wire

if TYPE_CHECKING:
    from core.adapters.git.repository import GitRepository

_REVOCATION_POLL_INTERVAL_SECONDS = 0.2
# Returns the request that the current task serves, or None in a task that has outlived its request.
lock_user_getter = ContextVar[Callable[[], LockUser | None]]("lock_user_getter", default=lambda: None)


class Workspace(NamedTuple):
    thread_id: str
    project_id: str
    root: bytes
    project_root: bytes
    trusted: bool
    # The directory that does not hold the trusted repository, if that is why `trusted` is False.
    mismatch: Literal["project", "worktree"] | None = None

    async def open_git_repository(self) -> GitRepository:
        """Open the git repository. In an untrusted project, git runs no program that the repository configures."""
        from core.adapters.git.repository import open_repository

        return await open_repository(self.root, trusted=self.trusted)


def is_foreign_checkout(worktree: bytes, project_root: bytes) -> bool:
    """Return whether `worktree` holds a repository other than that of the project at `project_root`."""
    return find_common_directory(worktree) not in (None, find_common_directory(project_root))


def require_trust(workspace: Workspace) -> None:
    """Raise PERMISSION_DENIED unless the project is trusted, or CONFLICT if the worktree is of another repository."""
    if workspace.mismatch == "worktree":
        raise WorkbenchError(
            "CONFLICT",
            f"{to_wire(workspace.root)} is not in a worktree of this repository, so it is not "
            "modified. If you no longer need that directory, move or delete it yourself, then repeat the request.",
        )
    if workspace.mismatch == "project":
        raise WorkbenchError(
            "PERMISSION_DENIED",
            f"{to_wire(workspace.project_root)} is not in the repository that was trusted, so nothing in it is "
            "changed or run. If you trust its code, run `workbench trust` in it.",
            reason="project_replaced",
            details={"projectId": workspace.project_id},
        )
    if not workspace.trusted:
        raise WorkbenchError(
            "PERMISSION_DENIED",
            "This project is not trusted, so nothing in it is changed or run. If you trust its code, run "
            "`workbench trust` in it, or set its `trustState` with `project/update`.",
            reason="project_untrusted",
            details={"projectId": workspace.project_id},
        )


class WorkspaceManager:
    """Resolves a Thread to its workspace, and coordinates access to workspaces across servers."""

    def __init__(
        self,
        database: Database,
        locks: FileLocks,
        projects: ProjectRegistry,
        turns: TurnLog,
        await_setup: Callable[[str], Awaitable[None]],
    ) -> None:
        self.commands = ThreadCommands(database, locks)
        self._await_setup = await_setup
        self._database = database
        self._locks = locks
        self._projects = projects
        self._turns = turns

    def load_workspace(self, thread_id: str) -> Workspace:
        """Return the Thread's workspace, after checking that its repository is the one that was trusted."""
        thread = get_thread(self._database, thread_id)
        project = self._projects.verify_project(thread.project_id)
        if from_wire(thread.workspace_path) != project.path:
            # The check, or another server, may have relocated the Thread.
            thread = get_thread(self._database, thread_id)
        root = from_wire(thread.workspace_path)
        if (
            project.is_trusted
            and thread.worktree_path
            and is_foreign_checkout(from_wire(thread.worktree_path), project.path)
        ):
            return Workspace(
                thread_id, thread.project_id, root, project.path, trusted=False, mismatch="worktree"
            )
        return Workspace(
            thread_id,
            thread.project_id,
            root,
            project.path,
            project.is_trusted,
            "project" if project.is_replaced else None,
        )

    def lock_checkout(
        self, directory: bytes, *, wait: bool = True
    ) -> contextlib.AbstractAsyncContextManager[None]:
        """Lock the checkout that contains `directory`, across servers and across the workspaces inside it."""
        return self._locks.lock_exclusive(
            b"change:" + (find_checkout_root(directory) or directory),
            wait=wait,
            user=lock_user_getter.get()(),
        )

    def lock_second_checkout(
        self, locked_directory: bytes, directory: bytes, *, wait: bool = True
    ) -> contextlib.AbstractAsyncContextManager[None]:
        """Lock the checkout of `directory`, unless it is that of `locked_directory`, whose lock the caller holds."""
        is_same_checkout = (find_checkout_root(locked_directory) or locked_directory) == (
            find_checkout_root(directory) or directory
        )
        return contextlib.nullcontext() if is_same_checkout else self.lock_checkout(directory, wait=wait)

    def mark_occupied(self, workspace: Workspace) -> contextlib.AbstractContextManager[None]:
        """Mark the workspace as having a live process in it, which blocks its removal in every server."""
        return self._locks.lock_shared(b"occupied:" + workspace.root)

    def is_occupied(self, directory: bytes) -> bool:
        return self._locks.is_locked(b"occupied:" + directory)

    def require_idle(self, directory: bytes, own_turns: Collection[str] = ()) -> None:
        """Raise CONFLICT if Turns are active in `directory`, and none of them is in `own_turns`."""
        turns = self._turns.list_active_turns(directory)
        if turns and not any(turn.id in own_turns for turn in turns):
            turn = turns[0]
            remedy = "interrupt it"
            if turn.source == "hook":
                remedy = f"run `workbench hooks end` if {turn.agent} has stopped"
            raise make_turn_active_error(
                "CONFLICT",
                f"Turn {turn.id} is active in this workspace. Wait for it to end, or {remedy}.",
                turn.thread_id,
                turn.id,
            )

    async def wait_for_setup(self, thread_id: str) -> None:
        """Return once the Thread's setup is done or skipped, or raise CONFLICT. The caller holds no checkout's lock."""
        if get_thread(self._database, thread_id).setup_status in ("pending", "running", "failed"):
            await self._await_setup(thread_id)

    async def wait_for_revocation(self, thread_id: str) -> WorkbenchError:
        """Poll until any server deletes the Thread or withdraws its project's trust, and return that as an error."""
        while True:
            await asyncio.sleep(_REVOCATION_POLL_INTERVAL_SECONDS)
            try:
                with contextlib.suppress(sqlite3.OperationalError):
                    require_trust(self.load_workspace(thread_id))
            except WorkbenchError as reason:
                return reason

    async def run_until_revoked[T](self, thread_id: str, coroutine: Coroutine[Any, Any, T]) -> T:
        """Return the result of `coroutine`, or cancel it and raise the error of `wait_for_revocation`."""
        task, revocation = (
            asyncio.create_task(coroutine),
            asyncio.create_task(self.wait_for_revocation(thread_id)),
        )
        try:
            await asyncio.wait([task, revocation], return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            raise revocation.result()
        finally:
            revocation.cancel()
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
