"""Deletes cleaned worktrees in the background, since that takes longer than the rest of a clean."""

import asyncio
import contextlib

from core.adapters.files.worktree_paths import WorktreePaths, delete_directory_tree


class Trash:
    """The deletions in progress. Shutdown waits for them."""

    def __init__(self, exit_stack: contextlib.AsyncExitStack) -> None:
        self._tasks_by_directory: dict[bytes, asyncio.Task[None]] = {}
        exit_stack.push_async_callback(self._wait_for_deletions)

    def schedule_deletion(self, worktree_paths: WorktreePaths) -> None:
        """Start deleting the project's trashed directories, including any that a crash left."""
        for directory in set(worktree_paths.list_trash()) - self._tasks_by_directory.keys():
            self._tasks_by_directory[directory] = asyncio.create_task(
                self._delete_directory(worktree_paths, directory)
            )

    async def _delete_directory(self, worktree_paths: WorktreePaths, directory: bytes) -> None:
        try:
            await asyncio.to_thread(delete_directory_tree, directory)
            worktree_paths.remove_empty_directories()
        finally:
            del self._tasks_by_directory[directory]

    async def _wait_for_deletions(self) -> None:
        await asyncio.gather(*self._tasks_by_directory.values())
