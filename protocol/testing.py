from typing import Annotated, Literal

from pydantic import Field

from protocol.base import (
    Cursor,
    Id,
    Notification,
    Offset,
    Params,
    ThreadParams,
    Timestamp,
    WireModel,
    WirePath,
)
from protocol.conversation import Item
from protocol.limits import KIB, MAX_PATH_CHARS

MAX_STORED_OUTPUT_BYTES = 64 * KIB
MAX_REPLAYED_OUTPUT_BYTES = 128 * KIB
MAX_TEST_NAME_CHARS = 2000
MAX_SELECTED_TESTS = 1000
MAX_TEST_TIMEOUT_SECONDS = 1800

RunnerName = Literal["pytest", "unittest", "django", "vitest", "jest", "node", "go", "cargo"]
TestStatus = Literal["failed", "passed", "skipped"]
TestChangeKind = Literal["removed", "newly_skipped", "newly_failing", "not_run", "fixed", "added"]
OutputStream = Literal["stdout", "stderr"]
CommandId = Annotated[str, Field(min_length=1, max_length=MAX_PATH_CHARS)]
TestName = Annotated[str, Field(min_length=1, max_length=MAX_TEST_NAME_CHARS, pattern=r"^[^\x00]+$")]


class TestCommand(WireModel):
    id: str
    label: str
    argv: list[str] = Field(description="The command line, without the runner's reporting options.")
    cwd: str = Field(default="", description="The working directory. Empty for the workspace root.")
    runner: RunnerName | None = Field(default=None, description="Null if there are no per-test results.")
    custom: bool = Field(default=False, description="Whether it comes from the project's settings.")


class CustomTestCommand(Params):
    """An entry of `testCommands` in a project's settings."""

    id: Id
    label: Id | None = None
    argv: Annotated[list[Annotated[str, Field(pattern=r"^[^\x00]*$")]], Field(min_length=1)]
    cwd: WirePath = ""
    runner: RunnerName | None = None


class TestCase(WireModel):
    name: str = Field(description="The test's identifier. Pass it in `only` to rerun the test.")
    group: str = Field(description="Its file, module, package or target.")
    status: TestStatus
    duration_ms: float | None
    message: str | None = Field(description="A one-line reason for the failure or skip.")
    details: str | None = Field(description="The runner's traceback or report of a failure.")
    file: str | None
    line: int | None = Field(description="The 1-based line of the failure, or else of the definition.")
    output: str | None = Field(
        default=None, description="The output of a failed test, if the runner captures it."
    )
    flaky: bool = Field(default=False, description="It passed on a retry. `details` has the failed attempt.")
    unfinished: bool = Field(
        default=False, description="It was running when the run ended, and counts as failed."
    )


class TestCounts(WireModel):
    failed: int
    passed: int
    skipped: int


class TestChange(WireModel):
    kind: TestChangeKind = Field(
        description="`not_run` if the test has no result, but the run ended early or had another filter. A test "
        "that is new and fails is `newly_failing`."
    )
    name: str
    before: TestStatus | None
    after: TestStatus | None
    message: str | None = Field(description="The reason for the failure or skip.")
    file: str | None
    line: int | None


class TestChangeCounts(WireModel):
    removed: int
    newly_skipped: int
    newly_failing: int
    not_run: int
    fixed: int
    added: int


class TestComparison(WireModel):
    """How a run differs from an earlier one, its baseline."""

    baseline_item_id: str
    baseline_created_at: Timestamp
    baseline_counts: TestCounts
    counts: TestChangeCounts
    lost_count: int = Field(
        description="The tests that are removed or newly skipped, and in a run that passed, those not run."
    )
    summary: str = Field(description="`counts` as text. Empty if nothing differs.")
    changes: list[TestChange] = Field(
        description="The most serious kind first. A run stores only the first 20; `test/compare` has all."
    )


class TestOutcome(WireModel):
    """With `stdout` and `stderr`, the payload of a `test_result` Item."""

    command: TestCommand
    exit_code: int | None = Field(
        description="Null after a timeout or cancellation; negative if a signal terminated it."
    )
    timed_out: bool
    duration_ms: int
    output_truncated: bool
    counts: TestCounts
    partial: bool = Field(description="Whether `only` selected the tests.")
    tree_state: str | None = Field(
        description="The result is stale once `test/state` returns a different value."
    )
    cancelled: bool = False
    flaky_count: int = Field(default=0, description="How many of the passed tests needed a retry.")
    earlier_failure_count: int = Field(
        default=0, description="How many tests failed in an earlier run of this command and were not rerun."
    )
    complete: bool | None = Field(
        default=None,
        description="Whether the runner reached every test: it was not partial, and no timeout, crash, load error "
        "or fail-fast option ended it. Null in a result that version 0.3 stored.",
    )
    filter: str = Field(default="", description="The runner's own options that selected tests, such as `-k`.")
    head_commit: str | None = Field(default=None, description="HEAD when the run began.")
    clean: bool = Field(default=False, description="Whether the workspace had no uncommitted changes.")
    comparison: TestComparison | None = Field(
        default=None, description="Against the last full run before the change. Null if there is none."
    )


class TestRun(TestOutcome):
    item_id: str
    passed: bool
    summary: str
    created_at: Timestamp


class TestDiscoverResult(WireModel):
    commands: list[TestCommand]
    problems: list[str] = Field(description="Files and settings that could not be read, each with its cause.")


class TestRunParams(ThreadParams):
    command_id: CommandId
    turn_id: Id | None = Field(default=None, description="If omitted, the result is recorded in a new Turn.")
    timeout_seconds: Annotated[int, Field(ge=1, le=MAX_TEST_TIMEOUT_SECONDS)] = 300
    only: Annotated[list[TestName], Field(min_length=1, max_length=MAX_SELECTED_TESTS)] | None = Field(
        default=None, description="Run only these tests, identified by their `name` in a result."
    )
    failed: bool = Field(
        default=False,
        description="Instead of `only`: run the tests whose latest result in the Thread is a failure.",
    )
    run_id: Id | None = Field(default=None, description="Echoed in each `test.output`.")
    outlive: bool = Field(
        default=False, description="Keep running after a disconnect, for `test/follow`. Requires `runId`."
    )
    baseline_item_id: Id | None = Field(
        default=None, description="Compare with this result instead of the last full run before the change."
    )


class TestFollowParams(ThreadParams):
    run_id: Id


class TestPage(WireModel):
    tests: list[TestCase] = Field(description="Failed tests are listed first.")
    next_cursor: str | None = Field(
        description="Pass it to `test/results` for the next page. Null on the last page."
    )


class TestRunResult(TestOutcome, TestPage):
    item: Item
    stdout: str
    stderr: str


class TestReadParams(ThreadParams):
    item_id: Id


class TestResultsParams(TestReadParams):
    cursor: Cursor | None = None


class TestCompareParams(TestResultsParams):
    baseline_item_id: Id | None = Field(
        default=None, description="A result of any Thread of the project. By default, the run's own baseline."
    )


class TestCompareResult(TestComparison):
    next_cursor: str | None


class TestExportResult(WireModel):
    markdown: str = Field(description="Empty if the run passed and lost no tests.")


class TestHistoryParams(ThreadParams):
    command_id: CommandId | None = None
    limit: Annotated[int, Field(ge=1, le=500)] = 50
    offset: Offset = 0


class TestHistoryResult(WireModel):
    runs: list[TestRun]
    next_offset: int | None


class TestStateResult(WireModel):
    tree_state: str | None = Field(description="Null if the workspace has too many changes to compute it.")


class TestOutput(Notification):
    """Live output of a test run, sent to the client that started it."""

    method = "test.output"

    thread_id: str
    command_id: str
    run_id: str | None
    stream: OutputStream
    data: str
