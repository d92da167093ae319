"""Reads the facts about one worktree that a comparison shows. They all share one `git status`."""

import functools
from collections import Counter
from collections.abc import Sequence

from core.adapters.git.patches import DiffOptions
from core.adapters.git.repository import GitRepository
from core.adapters.git.status import StatusPage, list_dirty_records, read_status
from core.adapters.git.tree_diff import list_changes_since
from core.adapters.store.database import Database
from core.application.attempts.requests import to_attempt_error
from core.application.diffs.pager import DiffView
from core.application.findings.checker import FindingChecker
from core.application.git.base import resolve_base
from core.application.runtime.workspace import Workspace, WorkspaceManager
from core.application.testing.results import ResultStore
from core.application.testing.tree_state import compute_checkout_state
from core.domain.git.comparison import Comparison
from protocol.attempt import Attempt, AttemptChange, AttemptTests
from protocol.errors import WorkbenchError
from protocol.testing import TestRun
from protocol.thread import Thread

_MAX_SUMMARY_CHARS = 1000
_MAX_SEARCHED_RUNS = 50


class AttemptReader:
    def __init__(
        self,
        database: Database,
        workspaces: WorkspaceManager,
        finding_checker: FindingChecker,
        result_store: ResultStore,
    ) -> None:
        self._database = database
        self._workspaces = workspaces
        self._finding_checker = finding_checker
        self._result_store = result_store

    async def read_attempt(self, thread: Thread) -> Attempt:
        """Return the row of `thread`. A failure to read its worktree becomes the row's `error`."""
        turn = self._database.turns.find_last_prompted(thread.id)
        attempt = Attempt(
            thread=thread,
            branch=None,
            group_id=self._database.attempts.find_group_id(thread.id),
            agent=turn.agent if turn else None,
            status=turn.status if turn else None,
            change=None,
            tests=None,
            error=None,
        )
        runs = self._result_store.list_latest_runs(thread.id, _MAX_SEARCHED_RUNS)
        tree_state = None
        try:
            workspace = self._workspaces.load_workspace(thread.id)
            repository = await workspace.open_git_repository()
            status = await read_status(repository, renames=False)
            attempt.branch = status.branch.name
            if runs:
                tree_state = await compute_checkout_state(repository, status)
            attempt.change = await self._read_change(workspace, repository, status, thread.base_ref or "HEAD")
        except (WorkbenchError, OSError) as error:
            attempt.error = to_attempt_error(error)
        attempt.tests = _combine_runs(runs, tree_state) if runs else None
        return attempt

    async def _read_change(
        self, workspace: Workspace, repository: GitRepository, status: StatusPage, base_ref: str
    ) -> AttemptChange:
        base = await resolve_base(self._database, repository, base_ref, status.branch.commit)
        list_changes = functools.partial(
            list_changes_since, repository, base.fork_point, "all", (), first_status=status
        )
        view = DiffView(None, repository, DiffOptions(), list_changes)
        line_counts = Counter[str]()

        def count_lines(comparisons: Sequence[Comparison]) -> None:
            for comparison in comparisons:
                line_counts.update(additions=comparison.patch.additions, deletions=comparison.patch.deletions)

        report = await self._finding_checker.check_view(workspace, view, on_batch=count_lines)
        counts = report.count_findings()
        return AttemptChange(
            file_count=counts.files,
            additions=line_counts["additions"],
            deletions=line_counts["deletions"],
            uncommitted_count=len(await list_dirty_records(repository, status)),
            ahead=len(base.own_commits),
            behind=base.behind_count,
            findings=counts,
        )


def _combine_runs(runs: list[TestRun], tree_state: str | None) -> AttemptTests:
    """Return the worst result of `runs`. They are fresh if all of them ran on the files of `tree_state`."""
    has_failed = any(
        run.counts.failed or run.earlier_failure_count or not (run.passed or run.cancelled) for run in runs
    )
    is_partial = any(
        run.partial or run.cancelled or (run.comparison and run.comparison.lost_count) for run in runs
    )
    return AttemptTests(
        status="failed" if has_failed else "partial" if is_partial else "passed",
        is_fresh=tree_state is not None and all(run.tree_state == tree_state for run in runs),
        summary="; ".join(run.summary for run in runs)[:_MAX_SUMMARY_CHARS],
    )
