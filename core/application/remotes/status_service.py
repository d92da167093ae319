"""The method that compares the branch with its remote branches, without the network."""

import contextlib

from core.adapters.git.history import find_commit
from core.adapters.git.refs import count_divergent_commits
from core.adapters.git.remotes import count_unpushed_commits, read_remote_url
from core.application.remotes.branch_state import BranchState, read_branch_state
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain.remotes.config import BranchAddress
from core.domain.remotes.urls import redact_credentials
from protocol.base import ThreadParams
from protocol.errors import WorkbenchError
from protocol.remote import GitSyncStatusResult, Remote, RemoteBranch

_MAX_REMOTES = 100
_MAX_TEXT_CHARS = 1000


@method("git/syncStatus", Order.LONG)
async def read_sync_status(context: RequestContext, _params: ThreadParams) -> GitSyncStatusResult:
    """Return the remotes, and how the branch compares with what `git/push` and `git/pull` would use, as of the
    last fetch. It does not use the network.
    """
    state = await read_branch_state(context)
    push_address = pull_address = base = None
    with contextlib.suppress(WorkbenchError):
        pull_address = state.select_pull_source()
    with contextlib.suppress(WorkbenchError):
        push_address = state.select_push_target()
        base = await state.find_pull_request_base()
    push_target = await _compare_with_head(state, push_address)
    return GitSyncStatusResult(
        remotes=[
            Remote(
                name=name[:_MAX_TEXT_CHARS],
                url=redact_credentials(await read_remote_url(state.repository, name))[:_MAX_TEXT_CHARS],
            )
            for name in state.config.remotes[:_MAX_REMOTES]
        ],
        branch=state.branch,
        head=state.head,
        push_target=push_target,
        pull_source=push_target
        if pull_address == push_address
        else await _compare_with_head(state, pull_address),
        was_pushed=bool(
            push_target
            and (push_target.commit or state.config.find_upstream(push_target.branch) == push_address)
        ),
        pull_request_base=base.branch if base else None,
    )


async def _compare_with_head(state: BranchState, address: BranchAddress | None) -> RemoteBranch | None:
    if address is None:
        return None
    commit = await find_commit(state.repository, address.tracking_ref)
    ahead = behind = 0
    if state.head and commit:
        ahead, behind = await count_divergent_commits(state.repository, state.head, commit)
    elif state.head:
        ahead = await count_unpushed_commits(state.repository, state.head, address.remote)
    return RemoteBranch(
        remote=address.remote, branch=address.branch, commit=commit, ahead=ahead, behind=behind
    )
