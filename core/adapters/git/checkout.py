"""Updates the work tree and index from one commit to another, preserving local changes to other files."""

import asyncio
import contextlib
import os
import re
import stat
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Self

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.private_index import check_out_to_scratch
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.adapters.git.tree_diff import list_tree_changes
from core.adapters.tasks import gather_pair, run_shielded
from core.domain.git.changes import Change
from core.domain.paths import format_path_list, iter_parents
from core.domain.states import Blob, FileState
from protocol.errors import WorkbenchError
from protocol.paths import to_wire


@dataclass
class Checkout:
    """A checkout from commit `before` to commit `after`.

    `old_paths` are the paths of `before` that it modifies or deletes; `added_paths` are those that it creates.
    """

    repository: GitRepository
    before: str
    after: str
    old_paths: set[bytes]
    added_paths: set[bytes]
    # The state that each written path will have, from a trial checkout.
    new_states: dict[bytes, FileState | None] = field(default_factory=dict)
    # Whether files were overwritten, and then checked out from `before` again.
    is_rolled_back: bool = False

    @classmethod
    async def prepare(cls, repository: GitRepository, before: str, after: str) -> Self:
        """Plan the checkout and raise any error that a dry run can detect. No workspace file is modified."""
        changes: list[Change] = []
        start: bytes | None = b""
        while start is not None:
            page, start, _ = await list_tree_changes(repository, before, after, (), start)
            changes += page
        old_paths = {change.original or change.path for change in changes if change.old}
        checkout = cls(repository, before, after, old_paths, {change.path for change in changes} - old_paths)
        reject_untracked_overwrite(find_blocking_files(repository, checkout.added_paths) - old_paths)
        blobs = {change.path: change.new for change in changes if change.new}
        # The dry run may hold the index lock, so the failure of the other task must not cancel it.
        await gather_pair(run_shielded(checkout._check_local_changes()), checkout._try_checkout(blobs))
        return checkout

    async def _check_local_changes(self) -> None:
        """Raise CONFLICT if the checkout would overwrite uncommitted changes."""
        # Without a refresh, `read-tree` treats a file whose stat data changed as modified.
        await self.repository.git.run("update-index", "-q", "--refresh", ok_codes=(0, 1))
        try:
            await self.repository.git.run("read-tree", "--dry-run", "-m", "-u", self.before, self.after)
        except GitCommandError as error:
            if error.retryable:
                raise
            message = (
                "The checkout would overwrite uncommitted changes. Commit or discard them first. "
                f"git reported: {error.stderr}"
            )
            raise WorkbenchError("CONFLICT", message) from None

    async def _try_checkout(self, blobs: Mapping[bytes, Blob]) -> None:
        """Check out `blobs` into a temporary directory, which detects a failing filter such as an offline git-lfs."""
        async with check_out_to_scratch(self.repository, blobs) as directory:
            with ConfinedDirectory(directory) as confined:
                self.new_states = await asyncio.to_thread(
                    lambda: {path: confined.read_state(path) for path in blobs}
                )

    async def apply(self) -> None:
        """Check out `after`. If git fails partway through, restore the files of `before`."""
        try:
            await self.repository.git.run("read-tree", "-m", "-u", self.before, self.after)
        except GitCommandError as error:
            # Roll back only a partial checkout: if git refused to start, the files hold the user's changes.
            if re.search("unable to (create|write|unlink)|cannot create|filter .* failed", error.stderr):
                await self._restore_files()
            raise

    async def roll_back(self) -> None:
        """Check out `before` again."""
        await self.repository.git.run("read-tree", "-m", "-u", self.after, self.before)
        self.is_rolled_back = True

    async def _restore_files(self) -> None:
        self.is_rolled_back = True
        with ConfinedDirectory(self.repository.workspace) as confined:
            for path in self.added_paths:
                with contextlib.suppress(OSError), confined.open_parent(path) as (parent, name):
                    os.unlink(name, dir_fd=parent)
        path_list = b"".join(path + b"\0" for path in self.old_paths)
        await self.repository.git.run(
            "checkout-index", "--force", "-z", "--stdin", stdin=path_list, ok_codes=(0, 1, 128)
        )


def find_blocking_files(repository: GitRepository, added_paths: Collection[bytes]) -> set[bytes]:
    """Return the existing files that a checkout of `added_paths` would replace."""
    with ConfinedDirectory(repository.workspace) as confined:
        ancestors = {parent for path in added_paths for parent in iter_parents(path)}
        return {file for path in added_paths for file in confined.iter_files(path)} | {
            path
            for path in ancestors
            if (file_stat := confined.get_stat(path)) and not stat.S_ISDIR(file_stat.st_mode)
        }


def reject_untracked_overwrite(paths: Collection[bytes]) -> None:
    """Raise CONFLICT if there are untracked `paths` to overwrite. Git's own check skips ignored files."""
    if paths:
        raise WorkbenchError(
            "CONFLICT",
            f"This would overwrite {format_path_list(paths)}, which git does not track. Move or delete it first.",
            details={"paths": [to_wire(path) for path in sorted(paths)[:100]]},
        )
