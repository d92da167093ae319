"""The fetch method."""

import contextlib

from core.adapters.git.remotes import read_tracking_refs
from core.adapters.git.repository import GitRepository
from core.adapters.git.transport import fetch_remote
from core.adapters.git.worktrees import get_common_directory
from core.adapters.locks import FileLocks
from core.application.remotes.branch_state import read_branch_state
from core.application.remotes.progress import RemoteProgress
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from protocol.remote import GitFetchParams, GitFetchResult, RefChange

_MAX_LISTED_CHANGES = 100


@method("git/fetch", Order.LONG, needs_trust=True)
async def fetch_remotes(context: RequestContext, params: GitFetchParams, locks: FileLocks) -> GitFetchResult:
    """Fetch with the user's git credentials, which are never prompted for. Progress comes as `git.progress`.
    It blocks no other request.
    """
    state = await read_branch_state(context)
    config, repository = state.config, state.repository
    remotes = [config.require_remote(params.remote or config.find_fetch_remote(state.branch))]
    if not params.remote:
        base = state.find_thread_base()
        others = [base and base.remote, state.branch and config.find_push_remote(state.branch)]
        remotes += (remote for remote in config.remotes if remote in others and remote != remotes[0])
    progress = RemoteProgress(context, "fetch")
    async with lock_tracking_refs(locks, repository):
        old_refs = await read_tracking_refs(repository)
        for remote in remotes:
            await context.workspaces.run_until_revoked(
                params.thread_id, fetch_remote(repository, remote, progress.report_line)
            )
        new_refs = await read_tracking_refs(repository)
    changed_refs = sorted(ref for ref in old_refs | new_refs if old_refs.get(ref) != new_refs.get(ref))
    changes = [
        RefChange(
            name=ref.removeprefix("refs/remotes/"), old_commit=old_refs.get(ref), new_commit=new_refs.get(ref)
        )
        for ref in changed_refs[:_MAX_LISTED_CHANGES]
    ]
    return GitFetchResult(remotes=remotes, changes=changes, change_count=len(changed_refs))


def lock_tracking_refs(
    locks: FileLocks, repository: GitRepository
) -> contextlib.AbstractAsyncContextManager[None]:
    """Serialize fetches across worktrees and servers: git fails the second of two that update one ref."""
    return locks.lock_exclusive(b"fetch:" + get_common_directory(repository))
