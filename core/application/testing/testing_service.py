"""Handlers of the `test/*` methods."""

import asyncio
import contextlib
import functools

from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_project, get_thread, get_turn
from core.application.testing.baselines import compare_with_baseline, find_baseline, get_project_run
from core.application.testing.commands import discover_commands, find_command
from core.application.testing.execution import Execution
from core.application.testing.results import ResultStore, paginate_tests
from core.application.testing.runs import ActiveRun, RunRegistry
from core.application.testing.tree_state import compute_tree_state
from core.domain.paging import decode_cursor, encode_cursor, take_page
from core.domain.testing.comparison import ComparedRun
from core.domain.testing.prompt import format_test_prompt
from core.domain.testing.reconciliation import is_run_failure
from protocol.base import JsonObject, ThreadParams
from protocol.errors import WorkbenchError
from protocol.limits import KIB
from protocol.testing import (
    MAX_SELECTED_TESTS,
    TestCompareParams,
    TestCompareResult,
    TestDiscoverResult,
    TestExportResult,
    TestFollowParams,
    TestHistoryParams,
    TestHistoryResult,
    TestPage,
    TestReadParams,
    TestResultsParams,
    TestRunParams,
    TestRunResult,
    TestStateResult,
)

_MAX_STORED_CHANGES = 20
_MAX_STORED_CHANGE_BYTES = 10 * KIB


@method("test/discover")
async def list_commands(context: RequestContext, params: ThreadParams) -> TestDiscoverResult:
    """List the test commands of the workspace and its packages. It reads files and runs nothing."""
    return await discover_commands(context.workspace, _get_settings(context))


@method("test/run", Order.LONG, needs_idle=True)
async def run_tests(
    context: RequestContext, params: TestRunParams, run_registry: RunRegistry, result_store: ResultStore
) -> TestRunResult:
    """Run a command from `test/discover`, and store the result as a `test_result` Item. Output comes as
    `test.output` meanwhile. A cancelled run is stored too, if its command has a `runner`."""
    run = run_registry.start_run(params, functools.partial(_execute_and_store, context, result_store, params))
    return await run.attach_follower(context.session)


async def _execute_and_store(
    context: RequestContext, result_store: ResultStore, params: TestRunParams, run: ActiveRun
) -> TestRunResult:
    thread_id = params.thread_id
    turn = get_turn(context.database, params.turn_id, thread_id) if params.turn_id else None
    await context.workspaces.wait_for_setup(thread_id)
    with contextlib.ExitStack() as stack:
        # Under the lock, so that no server is in the middle of cleaning this worktree.
        async with context.lock_workspace() as workspace:
            stack.enter_context(context.workspaces.mark_occupied(workspace))
        command = await find_command(workspace, _get_settings(context), params.command_id)
        selected_tests = _select_tests(result_store, params)
        baseline = get_project_run(context, params.baseline_item_id) if params.baseline_item_id else None
        execution = Execution(workspace, command, run).run_tests(
            selected_tests, params.timeout_seconds, context.workspaces.commands.build_variables(thread_id)
        )
        result = await context.workspaces.run_until_revoked(thread_id, execution)
    if result.cancelled and not result.tests:
        raise asyncio.CancelledError
    pages = await asyncio.to_thread(paginate_tests, result.tests)
    prepared = result_store.prepare_run(thread_id, command, selected_tests, result)
    if baseline := baseline or await find_baseline(context, prepared.outcome):
        comparison = await compare_with_baseline(
            result_store, baseline, ComparedRun(prepared.outcome, result.tests)
        )
        comparison.changes, _ = take_page(comparison.changes, _MAX_STORED_CHANGES, _MAX_STORED_CHANGE_BYTES)
        prepared.outcome.comparison = comparison
    get_thread(context.database, thread_id)
    return result_store.read_run(result_store.store_run(thread_id, turn, prepared, pages))


def _select_tests(result_store: ResultStore, params: TestRunParams) -> list[str]:
    """Return the test names that `params.only` or `params.failed` selects, or [] for the whole command."""
    if params.failed and params.only:
        raise WorkbenchError("INVALID_REQUEST", "`failed` and `only` are both set. Pass one of them.")
    names = (
        result_store.list_known_failures(params.thread_id, params.command_id)
        if params.failed
        else params.only
    )
    if params.failed and not names:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"No test of {params.command_id!r} is known to fail, so there is none to rerun.",
        )
    return names if names and len(names) <= MAX_SELECTED_TESTS and not any(map(is_run_failure, names)) else []


@method("test/follow", Order.LONG)
async def follow_run(
    context: RequestContext, params: TestFollowParams, run_registry: RunRegistry
) -> TestRunResult:
    """Take over a run that was started with `outlive`. Its last 128 KiB of output come as `test.output`, then
    the live output, then the reply that `test/run` would give. Cancelling this request stops the run."""
    get_thread(context.database, params.thread_id)
    return await run_registry.get_run(params.thread_id, params.run_id).attach_follower(context.session)


@method("test/read")
def read_run(context: RequestContext, params: TestReadParams, result_store: ResultStore) -> TestRunResult:
    """Return an earlier run, as `test/run` gave it."""
    return result_store.read_run(result_store.get_item(params.thread_id, params.item_id))


@method("test/results")
def list_results(context: RequestContext, params: TestResultsParams, result_store: ResultStore) -> TestPage:
    """Return a page of a run's per-test results."""
    return result_store.read_page(result_store.get_item(params.thread_id, params.item_id), params.cursor)


@method("test/compare")
async def compare_results(
    context: RequestContext, params: TestCompareParams, result_store: ResultStore
) -> TestCompareResult:
    """Return the tests that were removed, newly skipped, newly failing, not run, fixed or added from one result
    to another. A test is `removed` only if the later run is complete and selected the same tests."""
    run = get_project_run(context, params.item_id)
    baseline_id = params.baseline_item_id or (run.comparison and run.comparison.baseline_item_id)
    if not baseline_id:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"The result {params.item_id!r} has no baseline: no full run preceded its change. "
            "Pass `baselineItemId`.",
        )
    (offset,) = decode_cursor(params.cursor, int) if params.cursor else [0]
    current = ComparedRun(run, await result_store.read_tests(run.item_id))
    comparison = await compare_with_baseline(result_store, get_project_run(context, baseline_id), current)
    changes = comparison.changes[abs(offset) :]
    comparison.changes, has_more = take_page(changes, len(changes))
    next_cursor = encode_cursor(abs(offset) + len(comparison.changes)) if has_more else None
    return TestCompareResult(**dict(comparison), next_cursor=next_cursor)


@method("test/export")
def export_failures(
    context: RequestContext, params: TestReadParams, result_store: ResultStore
) -> TestExportResult:
    """Return a run's failures, and the tests that it lost, as a Markdown prompt for an agent."""
    run = result_store.read_run(result_store.get_item(params.thread_id, params.item_id))
    return TestExportResult(markdown=format_test_prompt(run))


@method("test/history")
def list_runs(
    context: RequestContext, params: TestHistoryParams, result_store: ResultStore
) -> TestHistoryResult:
    """List a Thread's runs without their output, the newest first."""
    get_thread(context.database, params.thread_id)
    return result_store.list_runs(params)


@method("test/state")
async def get_tree_state(context: RequestContext, params: ThreadParams) -> TestStateResult:
    """Return a digest of the files that git does not ignore. A run with another `treeState` is stale."""
    return TestStateResult(
        tree_state=await compute_tree_state(context.workspace.root, trusted=context.workspace.trusted)
    )


def _get_settings(context: RequestContext) -> JsonObject:
    return get_project(context.database, context.workspace.project_id).settings
