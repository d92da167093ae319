"""The rules for where the current branch is pushed to, pulled from and proposed for."""

from dataclasses import dataclass

from core.adapters.git.history import find_commit, read_current_branch
from core.adapters.git.remotes import read_default_branch, read_remote_config
from core.adapters.git.repository import GitRepository
from core.application.runtime.context import RequestContext
from core.application.runtime.records import get_thread
from core.domain.remotes.config import BranchAddress, RemoteConfig
from protocol.errors import WorkbenchError


@dataclass(frozen=True)
class BranchState:
    """The checked-out branch and its remotes. `base_ref` is the base of the Thread's worktree."""

    repository: GitRepository
    config: RemoteConfig
    branch: str | None
    head: str | None
    base_ref: str | None

    def require_branch(self) -> str:
        if self.branch is None:
            raise WorkbenchError(
                "CONFLICT", "HEAD is detached. Finish the rebase in progress, or switch to a branch, first."
            )
        return self.branch

    def require_head(self, expected_commit: str | None = None) -> str:
        """Return HEAD's commit. Raise FILE_CHANGED if it is not `expected_commit`."""
        if self.head is None:
            raise WorkbenchError("CONFLICT", f"{self.branch} has no commits. Commit your changes first.")
        if expected_commit not in (None, self.head):
            raise WorkbenchError(
                "FILE_CHANGED",
                f"{self.branch} has moved to {self.head[:7]} since you saw it. Nothing was sent.",
            )
        return self.head

    def find_thread_base(self) -> BranchAddress | None:
        """Return the remote's copy of the worktree's base."""
        if not self.base_ref:
            return None
        name, remote = self.base_ref.removeprefix("refs/heads/"), self.config.find_fetch_remote(None)
        return (
            self.config.find_upstream(name)
            or self.config.split_remote_prefix(name)
            or (self.config.build_address(remote, name) if remote else None)
        )

    def select_push_target(self, remote: str | None = None) -> BranchAddress:
        """Return the branch of the same name on `remote`, by default the branch's push remote."""
        branch = self.require_branch()
        target = self.config.build_address(
            self.config.require_remote(remote or self.config.find_push_remote(branch)), branch
        )
        if target == self.find_thread_base():
            raise WorkbenchError(
                "CONFLICT",
                f"This worktree's branch has the name of its base, so a push would change {target.name}. "
                "Switch to a new branch first, or push with git.",
            )
        return target

    def select_pull_source(self) -> BranchAddress:
        """Return the branch's upstream, or without one, the branch of the same name on its remote."""
        branch = self.require_branch()
        return self.config.find_upstream(branch) or self.config.build_address(
            self.config.require_remote(self.config.find_fetch_remote(branch)), branch
        )

    async def find_pull_request_base(self, base: str | None = None) -> BranchAddress | None:
        """Return the fetched remote branch that a pull request merges into, unless it is the branch itself.

        That is `base`, else gh's `gh-merge-base` setting, the worktree's base, or the remote's default branch.
        """
        config, push_target = self.config, self.select_push_target()
        # `gh repo set-default` marks the repository that a fork's pull requests go to.
        gh_remote = next(
            (name for name in config.remotes if config.get_value(f"remote.{name}.gh-resolved") == "base"),
            None,
        )
        default_branch = await read_default_branch(self.repository, gh_remote or push_target.remote)
        defaults = [config.get_value(f"branch.{self.branch}.gh-merge-base"), self.base_ref, default_branch]
        for name in [base] if base else filter(None, [*defaults, "main", "master"]):
            upstream = config.find_upstream(name)
            address = config.split_remote_prefix(name) or config.build_address(
                gh_remote or (upstream or push_target).remote, upstream.branch if upstream else name
            )
            if await find_commit(self.repository, address.tracking_ref):
                return None if address == push_target else address
        return None


async def read_branch_state(context: RequestContext) -> BranchState:
    repository = await context.workspace.open_git_repository()
    thread = get_thread(context.database, context.workspace.thread_id)
    branch = await read_current_branch(repository)
    return BranchState(
        repository,
        await read_remote_config(repository),
        branch,
        # By name, so that a concurrent switch cannot pair this branch with another's commit.
        await find_commit(repository, f"refs/heads/{branch}" if branch else "HEAD"),
        thread.base_ref if thread.worktree_path else None,
    )
