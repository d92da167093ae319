"""Selects the run that a new run is compared with: the last full run before the change."""

import asyncio
import contextlib

from core.application.git.base import resolve_base
from core.application.runtime.context import RequestContext
from core.application.runtime.records import get_thread
from core.application.testing.results import ResultStore, build_test_run
from core.domain.testing.comparison import (
    ComparedRun,
    compare_runs,
    count_changes,
    count_lost_tests,
    format_change_counts,
    has_same_selection,
    is_full_run,
)
from protocol.errors import WorkbenchError
from protocol.paths import to_wire
from protocol.testing import TestComparison, TestOutcome, TestRun

_MAX_CANDIDATES = 100


def get_project_run(context: RequestContext, item_id: str) -> TestRun:
    """Return the run `item_id` of any Thread of the project, or raise INVALID_REQUEST."""
    if run := _find_project_run(context, item_id):
        return run
    raise WorkbenchError(
        "INVALID_REQUEST", f"{item_id!r} is not a test result of this project. `test/history` lists them."
    )


async def find_baseline(context: RequestContext, outcome: TestOutcome) -> TestRun | None:
    """Return the baseline for `outcome`, which is not stored yet.

    It is the workspace's last full run, unless that run belongs to the same change; then it is that run's
    baseline. A worktree without one uses a run of the project at the commit that it branched from.
    """
    thread = get_thread(context.database, context.workspace.thread_id)
    for run in _list_full_runs(context, thread.workspace_path, outcome):
        baseline = _find_project_run(context, run.comparison.baseline_item_id) if run.comparison else None
        if outcome.tree_state is None or run.tree_state != outcome.tree_state:
            is_pinned = baseline and _has_unaccepted_loss(run, baseline, outcome, bool(thread.worktree_path))
            return baseline if is_pinned else run
        if baseline:
            return baseline
    project_runs = _list_full_runs(context, to_wire(context.workspace.project_root), outcome)
    if thread.worktree_path and thread.base_ref and project_runs:
        with contextlib.suppress(WorkbenchError):
            repository = await context.workspace.open_git_repository()
            fork_point = (await resolve_base(context.database, repository, thread.base_ref)).fork_point
            return next((run for run in project_runs if run.clean and run.head_commit == fork_point), None)
    return None


async def compare_with_baseline(
    result_store: ResultStore, baseline: TestRun, current: ComparedRun
) -> TestComparison:
    """Return every difference from `baseline` to `current`."""
    baseline_tests = await result_store.read_tests(baseline.item_id)
    changes = await asyncio.to_thread(compare_runs, ComparedRun(baseline, baseline_tests), current)
    counts = count_changes(changes)
    return TestComparison(
        baseline_item_id=baseline.item_id,
        baseline_created_at=baseline.created_at,
        baseline_counts=baseline.counts,
        counts=counts,
        lost_count=count_lost_tests(counts, current.outcome),
        summary=format_change_counts(counts),
        changes=changes,
    )


def _has_unaccepted_loss(run: TestRun, baseline: TestRun, outcome: TestOutcome, is_worktree: bool) -> bool:
    """Return whether `run` lost tests of `baseline` in a change that is still uncommitted, or in a worktree.

    Further edits must not hide that loss, so the baseline does not advance.
    """
    is_uncommitted = outcome.head_commit is not None and outcome.head_commit == baseline.head_commit
    return bool(run.comparison and run.comparison.lost_count) and (is_worktree or is_uncommitted)


def _list_full_runs(context: RequestContext, workspace_path: str, outcome: TestOutcome) -> list[TestRun]:
    """Return the workspace's full runs of the command of `outcome`: those with its filter, if there are any."""
    stored = context.database.items.list_baseline_candidates(
        workspace_path, outcome.command.id, _MAX_CANDIDATES
    )
    runs = list(filter(is_full_run, map(build_test_run, stored)))
    return [run for run in runs if has_same_selection(run, outcome)] or runs


def _find_project_run(context: RequestContext, item_id: str) -> TestRun | None:
    stored = context.database.items.find_project_test_run(context.workspace.project_id, item_id)
    return build_test_run(stored) if stored else None
