"""Compares the per-test results of two runs. A test counts as removed only if the later run could have run it."""

import collections
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from core.domain.pairing import pair_by_key
from core.domain.testing.reconciliation import has_passed, is_run_failure, iter_parent_names
from protocol.testing import TestCase, TestChange, TestChangeCounts, TestChangeKind, TestOutcome

_KIND_ORDER: tuple[TestChangeKind, ...] = get_args(TestChangeKind)
# The name of a Rust doc test ends in its line number.
_LINE_SUFFIX = re.compile(r" \(line \d+\)$")

type _Pair = tuple[TestCase | None, TestCase | None]


class ComparedRun(NamedTuple):
    outcome: TestOutcome
    tests: Sequence[TestCase]


def is_full_run(outcome: TestOutcome) -> bool:
    """Return whether `outcome` has a result for every test of its command."""
    if outcome.complete is None:
        return has_passed(outcome) and not outcome.partial and any(count for _, count in outcome.counts)
    return outcome.complete


def has_same_selection(left: TestOutcome, right: TestOutcome) -> bool:
    """Return whether both runs asked their runner for the same tests, apart from `only`."""
    # The argv of a discovered command varies only with the environment, such as the interpreter.
    is_custom = left.command.custom or right.command.custom
    return (left.command.id, left.command.cwd, left.filter) == (
        right.command.id,
        right.command.cwd,
        right.filter,
    ) and (not is_custom or left.command.argv == right.command.argv)


def compare_runs(baseline: ComparedRun, current: ComparedRun) -> list[TestChange]:
    """Return the tests whose result differs from `baseline` to `current`, the most serious kind first."""
    pairs = _pair_tests(
        _list_real_tests(baseline.tests),
        _list_real_tests(current.tests),
        detect_moves=is_full_run(baseline.outcome) and is_full_run(current.outcome),
    )
    classifier = _Classifier(baseline, current, pairs)
    changes = [
        _create_change(kind, before, after)
        for before, after in pairs
        if (kind := classifier.classify_pair(before, after))
    ]
    return sorted(changes, key=lambda change: (_KIND_ORDER.index(change.kind), change.name))


def count_changes(changes: Iterable[TestChange]) -> TestChangeCounts:
    counts = collections.Counter(change.kind for change in changes)
    return TestChangeCounts(**{kind: counts[kind] for kind in _KIND_ORDER})


def format_change_counts(counts: TestChangeCounts) -> str:
    """Return the nonzero `counts` as text, such as "2 removed, 1 newly skipped"."""
    return ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in counts if count)


def count_lost_tests(counts: TestChangeCounts, outcome: TestOutcome) -> int:
    """Return how many tests of the baseline no longer run, except those that a failure in `outcome` explains."""
    return counts.removed + counts.newly_skipped + (counts.not_run if has_passed(outcome) else 0)


class _Classifier:
    def __init__(self, baseline: ComparedRun, current: ComparedRun, pairs: Sequence[_Pair]) -> None:
        is_comparable = has_same_selection(baseline.outcome, current.outcome)
        self._is_partial = current.outcome.partial
        self._is_current_full = is_full_run(current.outcome)
        self._proves_removal = is_comparable and self._is_current_full
        self._proves_addition = is_comparable and is_full_run(baseline.outcome)
        self._statuses = {test.name: test.status for test in current.tests}
        # A runner reports a file, suite or parent test either itself or through its children.
        self._old_parents = _collect_parent_names(
            before for before, after in pairs if _is_notable(before, after)
        )
        self._new_parents = _collect_parent_names(
            after for before, after in pairs if _is_notable(after, before)
        )

    def classify_pair(self, before: TestCase | None, after: TestCase | None) -> TestChangeKind | None:
        if after is None:
            return self._classify_missing(before) if before else None
        if after.status == "failed":
            # An interrupted test may not be at fault, and a test that the baseline lacks may have failed before.
            is_new = before.status != "failed" if before else self._proves_addition
            return "newly_failing" if is_new and not after.unfinished else None
        if before is None:
            return "added" if self._proves_addition and after.name not in self._old_parents else None
        if after.status == "passed":
            return "fixed" if before.status == "failed" else None
        if before.status == "skipped":
            return None
        # Vitest reports the tests after a failed hook or a bail as skipped.
        if self._find_parent_status(after) == "failed" or not (self._is_current_full or self._is_partial):
            return "not_run"
        return "newly_skipped" if self._is_current_full else None

    def _classify_missing(self, test: TestCase) -> TestChangeKind | None:
        if self._is_partial or test.name in self._new_parents:
            return None
        parent_status = self._find_parent_status(test)
        if parent_status == "skipped":
            return None if test.status == "skipped" else "newly_skipped"
        if self._proves_removal and parent_status != "failed":
            return "removed"
        return None if test.status == "skipped" else "not_run"

    def _find_parent_status(self, test: TestCase) -> str | None:
        """Return the current status of the outermost parent of `test` that failed or was skipped."""
        statuses = (self._statuses.get(name, "passed") for name in iter_parent_names(test.name))
        return next((status for status in statuses if status != "passed"), None)


def _is_notable(test: TestCase | None, counterpart: TestCase | None) -> bool:
    return test is not None and (counterpart is None or test.status == "failed")


def _collect_parent_names(tests: Iterable[TestCase | None]) -> set[str]:
    return {name for test in tests if test for name in iter_parent_names(test.name)}


def _list_real_tests(tests: Iterable[TestCase]) -> list[TestCase]:
    return [test for test in tests if not is_run_failure(test.name)]


def _pair_tests(old_tests: list[TestCase], new_tests: list[TestCase], *, detect_moves: bool) -> list[_Pair]:
    """Pair the results of the same test. Names may repeat. With `detect_moves`, the group may differ."""
    pairs: list[_Pair] = []
    for get_key in (_get_result_key, _get_identity_key, *[_get_local_name] * detect_moves):
        matched, old_tests, new_tests = pair_by_key(old_tests, new_tests, get_key)
        pairs += matched
    return [*pairs, *((test, None) for test in old_tests), *((None, test) for test in new_tests)]


def _get_result_key(test: TestCase) -> object:
    return _get_identity_key(test), test.status


def _get_identity_key(test: TestCase) -> object:
    return test.group, _LINE_SUFFIX.sub("", test.name)


def _get_local_name(test: TestCase) -> object:
    return _LINE_SUFFIX.sub("", test.name).removeprefix(test.group) or test.name


def _create_change(kind: TestChangeKind, before: TestCase | None, after: TestCase | None) -> TestChange:
    test = after or before
    assert test
    return TestChange(
        kind=kind,
        name=test.name,
        before=before.status if before else None,
        after=after.status if after else None,
        message=after.message if after else None,
        file=test.file,
        line=test.line,
    )
