"""Plans the index edits that restore a checkpoint, and reports the refs that differ from it."""

import asyncio
from collections.abc import Collection

from core.adapters.checkpoints.capture import read_stored_content
from core.adapters.checkpoints.commit_store import CommitStore
from core.adapters.checkpoints.index_difference import list_differing_paths
from core.adapters.checkpoints.ref_changes import compare_refs
from core.adapters.checkpoints.repository_state import (
    list_blob_oids,
    read_repository_state,
)
from core.adapters.checkpoints.store import CheckpointStore
from core.adapters.checkpoints.timeline import StoredRepository, TimelineEntry
from core.adapters.git import index
from core.adapters.git.objects import read_blob_sizes, read_tree_entries, write_blob
from core.adapters.git.repository import GitRepository
from core.application.runtime.workspace import Workspace
from core.application.transactions.index_edits import IndexEdits, build_index_state
from core.domain.manifest import IndexStep
from core.domain.paging import truncate_to_json_bytes
from core.domain.paths import is_within_any
from core.domain.states import is_index_at
from core.domain.turn_boundary import RepositoryState
from protocol.checkpoint import RestoreNotice
from protocol.errors import WorkbenchError
from protocol.limits import KIB


class IndexRestore:
    """A plan for the index. Planning changes nothing in the repository but to unpack commits that git pruned."""

    def __init__(self, store: CheckpointStore, checkpoint: TimelineEntry) -> None:
        self.steps: list[IndexStep] = []
        self.skipped_paths: list[bytes] = []
        self.notices: list[RestoreNotice] = []
        self.head: str | None = None
        self._store = store
        self._checkpoint = checkpoint
        self._repository: GitRepository | None = None
        self._missing_blobs: set[str] = set()

    async def plan_entries(self, workspace: Workspace, selection: Collection[bytes]) -> None:
        """Plan the entries within `selection`. A broken repository must not block the restore of the files."""
        if not (stored := await asyncio.to_thread(self._store.timeline.read_repository, self._checkpoint)):
            return
        try:
            self._repository = await workspace.open_git_repository()
            await self._plan_entries(self._repository, stored, selection)
        except WorkbenchError as error:
            if error.code != "GIT_UNAVAILABLE":
                raise
            self.steps = []
            summary = f"The index is not restored: {truncate_to_json_bytes(error.message, 4 * KIB)}"
            self.notices.append(RestoreNotice(kind="index_not_restored", summary=summary))

    async def build_edits(self) -> IndexEdits | None:
        """Write the blobs that the planned entries need and the repository lacks."""
        if not self._repository:
            return None
        for oid in self._missing_blobs:
            await write_blob(
                self._repository, [await asyncio.to_thread(read_stored_content, self._store, oid)]
            )
        return IndexEdits(self._repository, self.steps)

    async def _plan_entries(
        self, repository: GitRepository, stored: StoredRepository, selection: Collection[bytes]
    ) -> None:
        past, present = stored.state, await read_repository_state(repository)
        self.head = present.head
        has_head = past.head == present.head or await self._restore_commit(repository, past.head)
        if b"" in selection:
            await self._report_refs(repository, past, present, has_head)
        # The checkpoint's index is the tree of its HEAD, with its staged entries on top.
        base = past.head if has_head else present.head
        differences = await list_differing_paths(repository, base)
        paths = {path for path in (*differences, *past.staged) if is_within_any(path, selection)}
        committed, steps = await read_tree_entries(repository, base, paths), []
        for path, current in sorted((await index.read_entries(repository, paths)).items()):
            if path in past.staged:
                steps.append(IndexStep(path, current, past.staged[path].staged))
            elif not is_index_at(current, committed.get(path)):
                steps.append(IndexStep(path, current, build_index_state(committed.get(path), current)))
        steps = [step for step in steps if step.before != step.after]
        sizes = await read_blob_sizes(
            repository, {oid for step in steps for oid in list_blob_oids(step.after)}
        )
        for step in steps:
            missing_oids = set(list_blob_oids(step.after)) - sizes.keys()
            is_past_conflict = (
                any(entry.stage for entry in step.after) and past.operation != present.operation
            )
            if is_past_conflict or not missing_oids <= stored.staged_blobs.keys():
                self.skipped_paths.append(step.path)
            else:
                self._missing_blobs.update(stored.staged_blobs[oid] for oid in missing_oids)
                self.steps.append(step)

    async def _restore_commit(self, repository: GitRepository, commit: str | None) -> bool:
        """Unpack `commit` if git has pruned it. Return whether the repository then has it."""
        return not commit or await CommitStore(self._store.commit_directory).restore_commits(
            repository, [commit], ()
        )

    async def _report_refs(
        self, repository: GitRepository, past: RepositoryState, present: RepositoryState, has_head: bool
    ) -> None:
        if (past.head, past.branch) != (present.head, present.branch):
            summary = f"HEAD is not moved. At the checkpoint it was {past.branch or 'detached'}"
            summary += f", at {past.head[:12]}" if past.head else ", with no commit"
            if not has_head:
                summary += ", which git has pruned"
            self.notices.append(RestoreNotice(kind="head_moved", summary=f"{summary}."))
        if present.operation and present.operation != past.operation:
            summary = f"A git {present.operation} is in progress, which a restore does not abort."
            self.notices.append(RestoreNotice(kind="operation_in_progress", summary=summary))
        if lost_count := sum(
            change.is_destructive for change in await compare_refs(repository, past, present)
        ):
            summary = (
                f"{lost_count:,} of the branches, tags and stashes {'was' if lost_count == 1 else 'were'} deleted or "
                f"lost commits since. To restore {'it' if lost_count == 1 else 'them'}: "
                f"workbench restore {self._checkpoint.id} --refs"
            )
            self.notices.append(RestoreNotice(kind="refs_lost", summary=summary))
