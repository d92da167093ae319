"""The methods that draft, open and read the pull request of a Thread's branch."""

from typing import NamedTuple

from core.adapters.gh import find_github_cli, resolve_ssh_alias
from core.adapters.git.ancestry import find_common_ancestor, list_commit_ids
from core.adapters.git.history import find_commit, read_listed_commits, require_commit
from core.adapters.git.remotes import read_remote_url, was_on_branch
from core.application.findings.checker import FindingChecker
from core.application.remotes.branch_state import BranchState, read_branch_state
from core.application.remotes.evidence import collect_test_evidence, collect_turn_texts
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.testing.results import ResultStore
from core.application.turns.checkpoints import CheckpointManager
from core.domain.remotes.config import BranchAddress
from core.domain.remotes.description import MAX_LISTED_COMMITS, format_description, format_prompts
from core.domain.remotes.urls import HostedRepository, build_compare_url, parse_remote_url
from protocol.base import ThreadParams
from protocol.errors import WorkbenchError
from protocol.remote import (
    MAX_TITLE_CHARS,
    PullRequestCreateParams,
    PullRequestCreateResult,
    PullRequestDraftParams,
    PullRequestDraftResult,
    PullRequestReadResult,
)


class _Endpoints(NamedTuple):
    """The branches and repositories of a pull request. The repositories differ for a fork."""

    source: BranchAddress
    source_repository: HostedRepository
    base: BranchAddress
    base_repository: HostedRepository


@method("pullRequest/draft", Order.LONG, needs_trust=True)
async def draft_pull_request(
    context: RequestContext,
    params: PullRequestDraftParams,
    finding_checker: FindingChecker,
    result_store: ResultStore,
    checkpoints: CheckpointManager,
) -> PullRequestDraftResult:
    """Draft a title and description from the branch's commits, the Turns that changed its files, the latest test
    runs and the findings. Neither has a prompt or the Thread's title unless asked for. It sends nothing.
    """
    state = await read_branch_state(context)
    repository, head = state.repository, state.require_head()
    endpoints = await _resolve_endpoints(state, params.base)
    base_commit = await require_commit(repository, endpoints.base.tracking_ref)
    commit_ids = await list_commit_ids(repository, [head], [base_commit])
    fork_point = await find_common_ancestor(repository, head, [base_commit])
    if not commit_ids or not fork_point:
        raise WorkbenchError(
            "CONFLICT",
            f"{state.branch} has no commits to merge into {endpoints.base.name}. Commit your changes first.",
        )
    commits = await read_listed_commits(repository, commit_ids[-MAX_LISTED_COMMITS:])
    subjects = [commit.subject for commit in reversed(commits)]
    checkout = context.workspace._replace(root=repository.root)
    report = await finding_checker.check_commit_range(checkout, fork_point, head)
    turns = await collect_turn_texts(context, checkpoints, repository, fork_point, head)
    tests = await collect_test_evidence(context, result_store, repository)
    body, prompts = format_description(subjects, len(commit_ids), turns, tests, report), format_prompts(turns)
    return PullRequestDraftResult(
        title=subjects[0][:MAX_TITLE_CHARS],
        body=body + prompts if params.include_prompts else body,
        prompts=prompts,
        repository=endpoints.base_repository.name,
        base=endpoints.base.branch,
        branch=endpoints.source.branch,
        head=head,
        needs_push=await find_commit(repository, endpoints.source.tracking_ref) != head,
        has_uncommitted_changes=tests.has_uncommitted_changes,
        method="gh" if await find_github_cli(endpoints.base_repository) else "browser",
    )


@method("pullRequest/create", Order.LONG, needs_trust=True)
async def create_pull_request(
    context: RequestContext, params: PullRequestCreateParams
) -> PullRequestCreateResult:
    """Open a pull request through the user's `gh`. If that is not logged in to the host, return the host's page
    for opening one instead. It never pushes: unless the remote branch is at HEAD, the error is CONFLICT.
    """
    state = await read_branch_state(context)
    head = state.require_head(params.expected_commit)
    source, source_repository, base, base_repository = await _resolve_endpoints(state, params.base)
    if await find_commit(state.repository, source.tracking_ref) != head:
        raise WorkbenchError(
            "CONFLICT", f"{source.name} is not at your commit {head[:7]}. Push first, with `git/push`."
        )
    if gh := await find_github_cli(base_repository):
        owner_prefix = "" if source_repository.name == base_repository.name else f"{source_repository.owner}:"
        url = await gh.create_pull_request(
            base.branch, owner_prefix + source.branch, params.title, params.body, draft=params.draft
        )
        return PullRequestCreateResult(url=url, created=True, includes_body=True)
    url, includes_body = build_compare_url(
        base_repository, source_repository, base.branch, source.branch, params.title, params.body
    )
    return PullRequestCreateResult(url=url, created=False, includes_body=includes_body)


@method("pullRequest/read", Order.LONG, needs_trust=True)
async def read_pull_request(context: RequestContext, _params: ThreadParams) -> PullRequestReadResult:
    """Return the pull request of the current branch with its checks, through the user's `gh`: the open one, or else
    the latest whose commits the branch has had.
    """
    state = await read_branch_state(context)
    try:
        source, source_repository, _, base_repository = await _resolve_endpoints(state, None)
    except WorkbenchError:
        return PullRequestReadResult(pull_request=None, is_available=False)
    if not (gh := await find_github_cli(base_repository)):
        return PullRequestReadResult(pull_request=None, is_available=False)
    listed = [
        item
        for item in await gh.list_pull_requests(source.branch)
        if item.is_from_owner(source_repository.owner)
    ]
    for item in sorted(listed, key=lambda item: item.state != "OPEN"):
        # A finished pull request may be of an earlier branch of the same name.
        commit = await find_commit(state.repository, item.head_ref_oid)
        if item.state == "OPEN" or (commit and await was_on_branch(state.repository, commit, source.branch)):
            details = await gh.read_pull_request(item.number)
            return PullRequestReadResult(pull_request=details.to_pull_request(state.head), is_available=True)
    return PullRequestReadResult(pull_request=None, is_available=True)


async def _resolve_endpoints(state: BranchState, base_name: str | None) -> _Endpoints:
    if not (base := await state.find_pull_request_base(base_name)):
        raise WorkbenchError(
            "CONFLICT",
            f"A pull request from {state.branch} needs another branch of the remote to merge into. Switch to a new "
            "branch, or fetch that one and pass it as `base`.",
        )
    source = state.select_push_target()
    return _Endpoints(
        source,
        await _locate_repository(state, source.remote, for_push=True),
        base,
        await _locate_repository(state, base.remote, for_push=False),
    )


async def _locate_repository(state: BranchState, remote: str, *, for_push: bool) -> HostedRepository:
    if hosted := parse_remote_url(await read_remote_url(state.repository, remote, for_push=for_push)):
        return await resolve_ssh_alias(hosted)
    raise WorkbenchError("NOT_SUPPORTED", f"The remote {remote} is not on a host that has pull requests.")
