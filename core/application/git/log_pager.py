"""Paginates a log. Git walks every commit that it skips, so later pages come from a list of commit ids."""

from collections.abc import Sequence

from core.adapters.git.history import list_log_commit_ids, read_commits, read_listed_commits
from core.adapters.git.repository import GitRepository
from core.application.runtime.page_states import PageStates
from core.domain.paging import take_page
from protocol.commit import Commit

_CACHE_TTL_SECONDS = 60
_MAX_LISTED_COMMITS = 100_000


class LogPager:
    def __init__(self) -> None:
        self._upcoming_ids = PageStates[list[str]](_CACHE_TTL_SECONDS)

    async def read_page(
        self,
        repository: GitRepository,
        revisions: Sequence[str],
        pathspecs: Sequence[bytes],
        skip_count: int,
        limit: int,
    ) -> tuple[list[Commit], bool]:
        """Return up to `limit` commits after the first `skip_count`, and whether there are more."""
        if not skip_count:
            return take_page(await read_commits(repository, revisions, limit + 1, pathspecs), limit)
        key = repository.workspace, *revisions, *pathspecs
        commit_ids = self._upcoming_ids.take_state((key, skip_count)) or []
        if len(commit_ids) <= limit:
            # Each list is as long as all earlier ones together, so the walks add up to linear time.
            count = limit + 1 + min(skip_count, _MAX_LISTED_COMMITS)
            commit_ids = await list_log_commit_ids(repository, revisions, count, skip_count, pathspecs)
        commits, has_more = take_page(await read_listed_commits(repository, commit_ids[: limit + 1]), limit)
        if has_more:
            self._upcoming_ids.put_state((key, skip_count + len(commits)), commit_ids[len(commits) :])
        return commits, has_more
