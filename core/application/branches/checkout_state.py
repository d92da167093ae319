"""What a command that moves HEAD must know of a checkout before it runs."""

import asyncio
import functools
from collections.abc import Collection, Set
from dataclasses import dataclass, replace
from typing import Self

from core.adapters.git import worktrees
from core.adapters.git.checkout import find_blocking_files, reject_untracked_overwrite
from core.adapters.git.hooks import BRANCH_HOOKS, has_hooks, inherit_hooks, read_program_config
from core.adapters.git.index import read_entries
from core.adapters.git.operations import make_operation_error
from core.adapters.git.repository import GitRepository, open_repository
from core.adapters.git.repository_state import read_repository_state
from core.adapters.git.status import list_dirty_records
from core.adapters.store.pack import Pack
from core.adapters.tasks import gather_pair
from core.application.git.unmerged import reject_unmerged_records
from core.application.runtime.context import RequestContext
from core.application.transactions.file_edits import make_backup_limit_error
from core.application.transactions.manager import TransactionManager
from core.application.transactions.snapshot import WorkspaceSnapshot
from core.domain.git.status import StatusRecord
from core.domain.undo_context import RepositoryState
from protocol.branch import BranchChangeResult

MAX_LISTED_PATHS = 100
# These settings would change what no undo entry holds, or hide a conflict that git stopped at.
_CONFIG = {"submodule.recurse": "false", "rebase.updateRefs": "false", "rerere.autoUpdate": "false"}


@dataclass
class CheckoutState:
    """The state of a checkout before one command. `repository` is opened at its root, whose lock the caller holds."""

    context: RequestContext
    transactions: TransactionManager
    repository: GitRepository
    before: RepositoryState
    records: list[StatusRecord]
    has_hooks: bool
    has_lossy_filter: bool

    @classmethod
    async def read(
        cls, context: RequestContext, transactions: TransactionManager, ref_names: Collection[str] = ()
    ) -> Self:
        """Read the state of the checkout that contains the workspace, with the values of `ref_names`."""
        repository = await context.workspace.open_git_repository()
        if repository.prefix:
            context.workspaces.require_idle(repository.root, context.session.own_turn_ids)
            repository = await open_repository(repository.root, trusted=True)

        async def read_programs() -> tuple[GitRepository, bool, bool]:
            config = await read_program_config(repository)
            hooked = await inherit_hooks(repository) if config.has_hooks_path else repository
            return hooked, await has_hooks(hooked, BRANCH_HOOKS, config), config.has_lossy_filter

        records, (state, (hooked, is_hooked, is_filtered)) = await gather_pair(
            list_dirty_records(repository, untracked=False),
            gather_pair(read_repository_state(repository, ref_names), read_programs()),
        )
        hooked = replace(hooked, git=hooked.git.with_overrides({"GIT_MERGE_AUTOEDIT": "no"}, _CONFIG))
        return cls(context, transactions, hooked, state, records, is_hooked, is_filtered)

    @functools.cached_property
    def dirty_paths(self) -> set[bytes]:
        """The tracked paths with uncommitted changes, other than those inside a submodule."""
        return {record.path for record in self.records if not record.nested or record.staged != " "}

    @property
    def has_staged_changes(self) -> bool:
        return any(record.staged != " " for record in self.records)

    def require_no_conflicts(self) -> None:
        """Raise CONFLICT if the index has unmerged paths."""
        reject_unmerged_records(self.records)

    def require_no_operation(self) -> None:
        """Raise CONFLICT if an operation is in progress or a conflict is unresolved."""
        if self.before.operation:
            raise make_operation_error(self.before.operation)
        self.require_no_conflicts()

    async def find_untracked_files(self, added_paths: Collection[bytes]) -> set[bytes]:
        """Return the untracked or ignored files that creating `added_paths` would replace."""
        files = await asyncio.to_thread(find_blocking_files, self.repository, added_paths) - self.dirty_paths
        return {path for path, state in (await read_entries(self.repository, files)).items() if not state}

    def make_unchanged_result(self, summary: str) -> BranchChangeResult:
        return BranchChangeResult(
            outcome="unchanged", summary=summary, branch=self.before.branch, head=self.before.head
        )

    async def take_snapshot(
        self, paths: Set[bytes], is_stashed: bool, pack: Pack, force: bool
    ) -> WorkspaceSnapshot:
        """Back up into `pack` what git cannot reproduce, and a command that writes `paths` may destroy."""
        repository, tracked, untracked = self.repository, set(self.dirty_paths), set[bytes]()
        ignored_roots: Collection[bytes] = ()
        if is_stashed:
            # A stash checks out the deleted files, even over an untracked directory of that name.
            reject_untracked_overwrite(await self.find_untracked_files(self.dirty_paths))
        if self.has_lossy_filter:
            filtered = (await worktrees.list_filtered_files(repository)).keys()
            tracked |= filtered if self.is_unpredictable else filtered & paths
        if self.is_unpredictable or is_stashed:
            tracked.update(await worktrees.list_assumed_unchanged_files(repository))
        if self.is_unpredictable:
            untracked = {record.path for record in await list_dirty_records(repository) if record.untracked}
            ignored_roots = set(await worktrees.list_ignored_roots(repository))
        if self.before.operation:
            tracked |= await self.find_untracked_files(paths)
        snapshot = await WorkspaceSnapshot.create(
            self.transactions, repository, self.before.head, pack, tracked, untracked, ignored_roots
        )
        at_risk = tracked if is_stashed or self.before.operation else paths
        oversized = [
            step.path for step in snapshot.manifest.files if step.is_backup_missing and step.path in at_risk
        ]
        if oversized and not force:
            raise make_backup_limit_error(oversized)
        return snapshot

    @property
    def is_unpredictable(self) -> bool:
        """Whether any path may change: hooks run, or the remaining steps of an operation do."""
        return self.has_hooks or self.before.operation is not None
