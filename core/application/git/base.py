"""The rule for a worktree's base: which commits are its own work, and where that work starts.

Two kinds of commit are in a worktree's history and not in its base branch, yet are not new work: those of the
branch's upstream, after a rebase on `origin/main` while `main` lags, and those that a squash has merged.
"""

from typing import NamedTuple

from core.adapters.git.ancestry import (
    contains_change,
    find_common_ancestor,
    is_ancestor,
    list_commit_ids,
    resolve_with_upstream,
)
from core.adapters.git.history import find_merge_base, require_commit
from core.adapters.git.repository import GitRepository
from core.adapters.store.database import Database
from core.adapters.tasks import gather_pair
from core.application.runtime.records import get_thread
from protocol.errors import WorkbenchError
from protocol.git import GitDiffParams


class Base(NamedTuple):
    """A commit's relation to its base branch. All commits are object ids."""

    # The base branch and its upstream, in that order, by short name: {"main": …, "origin/main": …}.
    tips: dict[str, str]
    # Where the own work starts: the old side of "Since main", and `<upstream>` of `git rebase --onto`.
    fork_point: str
    # The commits that the base lacks, newest first.
    own_commits: list[str]
    # The number of the base's commits whose changes the worktree lacks.
    behind_count: int
    # The commits that are in the base only as a squash, and are therefore virtual parents of its tip.
    squashed_tips: list[str]
    # The commits whose whole history the base has: its tips, and every commit that a squash in it has merged.
    merged_tips: list[str]
    # Whether the commit descends from the base branch, which can then be fast-forwarded to it.
    is_fast_forward: bool


async def resolve_base(
    database: Database, repository: GitRepository, base_ref: str, head: str | None = None
) -> Base:
    """Return how commit `head` (default: HEAD) relates to `base_ref`, usually a Thread's `base_ref`.

    Raise INVALID_REQUEST if `base_ref` is not a commit, or shares no history with `head`.
    """
    tips = await resolve_with_upstream(repository, base_ref)
    tips = tips or {base_ref: await require_commit(repository, base_ref)}
    head = head or await require_commit(repository, "HEAD")
    tip_commits = list(dict.fromkeys(tips.values()))
    if tip_commits == [head]:
        return Base(tips, head, [], 0, [], tip_commits, True)
    own_commits, missing_commits = await gather_pair(
        list_commit_ids(repository, [head], tip_commits), list_commit_ids(repository, tip_commits, [head])
    )
    fork_point = await find_common_ancestor(repository, head, tip_commits)
    if fork_point is None:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"{base_ref} shares no history with HEAD. Name another base, or deepen a shallow clone.",
        )
    missing = set(missing_commits)
    merged_tips, squashed_tips = list(tip_commits), list[str]()
    for squash, tip in database.squash_merges.find_squashes(own_commits):
        # A squash counts only while the base contains it, so undoing the merge makes its commits own work again.
        if tip in merged_tips or not (
            squash in missing
            or any([await contains_change(repository, commit, squash) for commit in tip_commits])
        ):
            continue
        merged_tips.append(tip)
        # Once the worktree contains the squash commit, git's own merge base is right.
        if squash in missing or not await contains_change(repository, fork_point, squash):
            squashed_tips.append(tip)
    if merged_tips != tip_commits:
        own_commits = await list_commit_ids(repository, [head], merged_tips)
    if squashed_tips:
        fork_point = (
            await find_common_ancestor(repository, head, [*tip_commits, *squashed_tips]) or fork_point
        )
    behind_count, is_fast_forward = len(missing) - len(squashed_tips), tips[base_ref] not in missing
    return Base(tips, fork_point, own_commits, behind_count, squashed_tips, merged_tips, is_fast_forward)


async def select_newest_tip(repository: GitRepository, base: Base) -> tuple[str, str]:
    """Return the name and commit to update from: the upstream if the base branch only lags it, else the branch."""
    branch, *upstreams = base.tips.items()
    for name, commit in upstreams:
        if commit != branch[1] and await is_ancestor(repository, branch[1], commit):
            return name, commit
    return branch


def apply_default_base(database: Database, params: GitDiffParams) -> GitDiffParams:
    """Return `params` with the Thread's base as `base`, if `sinceBase` is set and no other source is."""
    has_source = params.base or params.commit or params.turn_id or params.checkpoint_id
    if not params.since_base or has_source or params.scope != "all":
        return params
    return params.model_copy(update={"base": get_thread(database, params.thread_id).base_ref})


async def resolve_diff_base(database: Database, repository: GitRepository, thread_id: str, ref: str) -> str:
    """Return the commit that the Thread's changes since `ref` start from."""
    if ref == get_thread(database, thread_id).base_ref:
        return (await resolve_base(database, repository, ref)).fork_point
    return await find_merge_base(repository, ref)
