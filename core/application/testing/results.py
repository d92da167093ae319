"""Storage of finished runs: a `test_result` Item for each, and its per-test results in pages."""

import asyncio
import collections
import itertools
import json
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import ConfigDict, TypeAdapter
from pydantic_core import to_json

from core.adapters.store.database import Database
from core.adapters.store.items import StoredTestRun
from core.application.runtime.turn_log import TurnLog
from core.application.testing.execution import ExecutionResult
from core.domain.paging import decode_cursor, encode_cursor, take_page
from core.domain.testing.reconciliation import find_earlier_failures, format_summary, has_passed
from protocol.conversation import Item, ItemStatus, Turn
from protocol.errors import WorkbenchError
from protocol.limits import KIB
from protocol.testing import (
    TestCase,
    TestCommand,
    TestCounts,
    TestHistoryParams,
    TestHistoryResult,
    TestOutcome,
    TestPage,
    TestRun,
    TestRunResult,
)

# A response has each stream twice, once in its Item, and one page. Together they stay under 1 MiB.
_MAX_STREAM_BYTES = 150 * KIB
_MAX_PAGE_BYTES = 300 * KIB
# The page with this number lists the names of earlier failures that the run did not retest.
_EARLIER_FAILURES_PAGE = -1
_TEST_LIST = TypeAdapter(list[TestCase], config=ConfigDict(defer_build=True))


class PreparedRun(NamedTuple):
    outcome: TestOutcome
    stdout: str
    stderr: str
    earlier_failures: list[str]


def paginate_tests(tests: list[TestCase]) -> list[str]:
    """Return `tests` as JSON arrays of at most `_MAX_PAGE_BYTES` each."""
    pages: list[list[bytes]] = []
    remaining_bytes = 0
    for encoded in map(to_json, tests):
        if len(encoded) >= remaining_bytes:
            pages.append([])
            remaining_bytes = _MAX_PAGE_BYTES
        pages[-1].append(encoded)
        remaining_bytes -= len(encoded) + 1
    return [f"[{b','.join(page).decode()}]" for page in pages]


class ResultStore:
    def __init__(self, database: Database, turns: TurnLog) -> None:
        self._database = database
        self._turns = turns
        self._pages = database.result_pages

    def prepare_run(
        self, thread_id: str, command: TestCommand, selected_tests: Sequence[str], result: ExecutionResult
    ) -> PreparedRun:
        """Return `result` in the form that `store_run` takes, without a comparison."""
        counts = collections.Counter(test.status for test in result.tests)
        (stdout, is_stdout_truncated), (stderr, is_stderr_truncated) = (
            result.output[stream].get_tail(_MAX_STREAM_BYTES) for stream in ("stdout", "stderr")
        )
        previous_failures = self.list_known_failures(thread_id, command.id)
        earlier_failures = find_earlier_failures(previous_failures, result.tests, selected_tests)
        outcome = TestOutcome(
            command=command,
            exit_code=result.exit_code,
            timed_out=result.exit_code is None and not result.cancelled,
            cancelled=result.cancelled,
            duration_ms=result.duration_ms,
            output_truncated=is_stdout_truncated or is_stderr_truncated,
            counts=TestCounts(failed=counts["failed"], passed=counts["passed"], skipped=counts["skipped"]),
            flaky_count=sum(test.flaky for test in result.tests),
            earlier_failure_count=len(earlier_failures),
            partial=bool(selected_tests),
            tree_state=result.tree_state,
            complete=result.complete,
            filter=result.filter,
            head_commit=result.head_state.commit,
            clean=result.head_state.is_clean,
        )
        return PreparedRun(outcome, stdout, stderr, earlier_failures)

    def store_run(self, thread_id: str, turn: Turn | None, run: PreparedRun, pages: list[str]) -> Item:
        """Store `run` and its `pages` as an Item of `turn`, or of a new Turn if `turn` is None."""
        outcome, stdout, stderr, earlier_failures = run
        status: ItemStatus = "completed" if has_passed(outcome) else "failed"
        summary, payload = (
            format_summary(outcome),
            outcome.model_dump() | {"stdout": stdout, "stderr": stderr},
        )
        with self._database.transaction():
            item = (
                self._turns.add_item(turn, "test_result", status, summary, payload)
                if turn
                else self._turns.record_standalone_item(
                    thread_id, f"Run {outcome.command.label}", "test_result", status, summary, payload
                )
            )
            for number, tests in [(_EARLIER_FAILURES_PAGE, json.dumps(earlier_failures)), *enumerate(pages)]:
                self._pages.insert_page(item.id, number, tests)
        return item

    def list_known_failures(self, thread_id: str, command_id: str) -> list[str]:
        """Return the names of the tests of `command_id` whose latest result in the Thread is a failure."""
        names: list[str] = []
        for run in self.list_runs(
            TestHistoryParams(thread_id=thread_id, command_id=command_id, limit=1)
        ).runs:
            page_number = 0
            while len(names) < run.counts.failed and (
                tests := self._pages.find_page(run.item_id, page_number)
            ):
                names += (test["name"] for test in json.loads(tests) if test["status"] == "failed")
                page_number += 1
            names += json.loads(self._pages.find_page(run.item_id, _EARLIER_FAILURES_PAGE) or "[]")
        return list(dict.fromkeys(names))

    def get_item(self, thread_id: str, item_id: str) -> Item:
        """Return the `test_result` Item `item_id` of the Thread `thread_id`, or raise INVALID_REQUEST."""
        if item := self._database.items.find_test_result(thread_id, item_id):
            return item
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"`itemId` {item_id!r} is not a test result of this Thread. `test/history` lists them.",
        )

    def read_run(self, item: Item) -> TestRunResult:
        """Return the run that `item` stores, with its first page of results."""
        return TestRunResult.model_validate(
            {"item": item, **item.payload, **dict(self.read_page(item, None))}
        )

    def read_page(self, item: Item, cursor: str | None) -> TestPage:
        """Return the page of the results of `item` at `cursor`, or the first page if `cursor` is None."""
        (number,) = decode_cursor(cursor, int) if cursor else [0]
        number = min(abs(number), 2**31)
        tests = self._pages.find_page(item.id, number)
        has_next_page = self._pages.has_page(item.id, number + 1)
        next_cursor = json.dumps(encode_cursor(number + 1) if has_next_page else None)
        return TestPage.model_validate_json(f'{{"tests":{tests or "[]"},"nextCursor":{next_cursor}}}')

    async def read_tests(self, item_id: str) -> list[TestCase]:
        """Return all per-test results of the Item `item_id`."""
        tests: list[TestCase] = []
        for number in itertools.count():
            if not (page := self._pages.find_page(item_id, number)):
                break
            tests += await asyncio.to_thread(_TEST_LIST.validate_json, page)
        return tests

    def list_latest_runs(self, thread_id: str, searched_count: int) -> list[TestRun]:
        """Return the latest run of each command among the Thread's last `searched_count` runs, the newest first."""
        latest_runs: dict[str, TestRun] = {}
        for run in self.list_runs(TestHistoryParams(thread_id=thread_id, limit=searched_count)).runs:
            latest_runs.setdefault(run.command.id, run)
        return list(latest_runs.values())

    def list_runs(self, params: TestHistoryParams) -> TestHistoryResult:
        """Return a page of the runs that match `params`, the newest first."""
        rows = self._database.items.list_test_runs(
            params.thread_id, params.command_id, params.limit + 1, params.offset
        )
        runs, has_more = take_page(map(build_test_run, rows), params.limit)
        return TestHistoryResult(runs=runs, next_offset=params.offset + len(runs) if has_more else None)


def build_test_run(stored: StoredTestRun) -> TestRun:
    return TestRun(
        item_id=stored.item_id,
        passed=stored.status == "completed",
        summary=stored.summary,
        created_at=stored.created_at,
        **stored.outcome,
    )
