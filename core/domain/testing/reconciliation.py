"""Reconciliation of a runner's per-test results with its exit status and with earlier runs."""

import bisect
import re
from collections.abc import Iterable, Iterator, Sequence

from core.domain.testing.runner import MAX_DETAILS_CHARS, RUN_FAILURE_NAME, create_test_case, sanitize_text
from protocol.testing import TestCase, TestOutcome

_STATUS_ORDER = ("failed", "passed", "skipped")
_ERROR_LINE = re.compile(
    r"^.{0,200}?(?:error|fail|no module named|not found).*", re.IGNORECASE | re.MULTILINE
)
_NAME_BOUNDARY = re.compile(r"::| > |[./\[]")


def reconcile_results(
    tests: Iterable[TestCase], selected_tests: Sequence[str], problem: str | None, output: str
) -> list[TestCase]:
    """Return `tests`, failures first, such that a failed run has at least one failure.

    `problem` says why the process failed, and is None if it exited with 0. `output` is the end of what it
    wrote. Each of `selected_tests` that has no result is added as skipped.
    """
    tests = list(tests)
    if selected_tests and not tests:
        problem = problem or "None of the selected tests ran"
    missing_names = _find_missing_names(tests, selected_tests)
    if problem and all(test.status != "failed" for test in tests):
        output = sanitize_text(output)[-MAX_DETAILS_CHARS:]
        message = ": ".join([problem, *(line.strip() for line in _ERROR_LINE.findall(output)[-1:])])
        tests.append(
            create_test_case(RUN_FAILURE_NAME, RUN_FAILURE_NAME, "failed", message=message, details=output)
        )
    message = "Not run: no test has this name, or the run ended before it."
    tests += (create_test_case(name, "", "skipped", message=message) for name in missing_names)
    return sorted(tests, key=lambda test: (_STATUS_ORDER.index(test.status), not test.flaky))


def find_earlier_failures(
    previous_failures: Iterable[str], tests: Sequence[TestCase], selected_tests: Sequence[str]
) -> list[str]:
    """Return the `previous_failures` that a run of `selected_tests` with the results `tests` did not retest."""
    failures = {test.name for test in tests if test.status == "failed"}
    ended_early = any(test.unfinished or is_run_failure(test.name) for test in tests)
    if not selected_tests and not ended_early:
        return []
    retested = failures | {
        name for test in tests if test.status == "passed" for name in (test.name, test.group)
    }
    if not failures:
        # This also drops a test that was renamed or deleted.
        retested.update(selected_tests)
    return [name for name in previous_failures if name not in retested]


def is_run_failure(name: str) -> bool:
    """Return whether `name` is that of a failure that belongs to no test."""
    return name.startswith(RUN_FAILURE_NAME)


def iter_parent_names(name: str) -> Iterator[str]:
    """Yield each prefix of `name` that could name its file, suite or parent test, the shortest first."""
    return (name[: match.start()] for match in _NAME_BOUNDARY.finditer(name))


def has_reached_every_test(tests: Sequence[TestCase], *, stops_on_failure: bool) -> bool:
    """Return whether the reconciled `tests` show that the runner neither ended early nor failed to load a file."""
    return bool(tests) and not any(
        stops_on_failure or test.unfinished or test.name == test.group or is_run_failure(test.name)
        for test in tests
        if test.status == "failed"
    )


def has_passed(outcome: TestOutcome) -> bool:
    """Return whether both the exit status and the per-test results in `outcome` show success."""
    return outcome.exit_code == 0 and not outcome.counts.failed


def format_summary(outcome: TestOutcome) -> str:
    """Return one line for `outcome`, such as "pytest: 2 failed, 5 passed"."""
    parts = [f"{count:,} {status}" for status, count in outcome.counts if count]
    if outcome.flaky_count:
        parts.append(f"{outcome.flaky_count:,} flaky")
    if outcome.exit_code is None:
        parts.insert(0, "cancelled" if outcome.cancelled else "timed out")
    elif not parts:
        success = "no test results" if outcome.command.runner else "passed"
        parts.append(f"exit status {outcome.exit_code}" if outcome.exit_code else success)
    if outcome.earlier_failure_count:
        parts.append(f"{outcome.earlier_failure_count:,} failed earlier and not rerun")
    summary = f"{outcome.command.label}: {', '.join(parts)}"
    if (comparison := outcome.comparison) and comparison.lost_count:
        return f"{summary} ({comparison.summary})"
    return summary


def _find_missing_names(tests: Sequence[TestCase], selected_tests: Sequence[str]) -> list[str]:
    """Return the `selected_tests` that are neither a prefix of a result's name nor inside a failed one."""
    if not selected_tests:
        return []
    # Go also selects a test by its name without the package.
    names = sorted(name for test in tests for name in (test.name, test.group, test.name.partition("::")[2]))
    failures = {test.name for test in tests if test.status == "failed"}
    missing_names = []
    for name in dict.fromkeys(selected_tests):
        index = bisect.bisect_left(names, name)
        has_result = index < len(names) and names[index].startswith(name)
        if not has_result and failures.isdisjoint(iter_parent_names(name)):
            missing_names.append(name)
    return missing_names
