"""Tells one consumer which paths have changed since it last asked, so that it need not scan the workspace."""

from core.adapters.watching.watcher import ChangeBatch, Watcher


class ChangeTracker:
    """Accumulates the changes of `watcher` for as long as that lives. Each consumer needs its own tracker.

    The kernel reports no change inside a directory for which `is_watched` is false, nor a write through a hard link
    in another directory. The consumer must examine those itself.
    """

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._changes = ChangeBatch(overflow=True)
        watcher.trackers.append(lambda changes: self._changes.merge_batch(changes))

    @property
    def is_closed(self) -> bool:
        return self._watcher.is_closed

    @property
    def is_exact(self) -> bool:
        """Whether `take_changes` can return anything but None."""
        return self._watcher.is_exact

    async def take_changes(self) -> ChangeBatch | None:
        """Drain the watcher, and return all changes from the previous call to the start of this one.

        A changed directory stands for its whole tree. Return None if the consumer must scan in full: on the first
        call, after an overflow or a change of the root's ignore rules, and whenever events may be missing.
        """
        is_exact = await self._watcher.drain_events()
        changes, self._changes = self._changes, ChangeBatch(overflow=not is_exact)
        return changes if is_exact and not changes.overflow else None

    def is_watched(self, directory: bytes) -> bool:
        return self._watcher.is_watched(directory)
