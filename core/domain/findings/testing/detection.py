"""Reports the tests that a change removes or skips, and the assertions that it weakens."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from core.domain.findings.detector import Detection, hash_lines
from core.domain.findings.quoting import quote_code, quote_name
from core.domain.findings.testing.matching import iter_added_functions, match_functions
from core.domain.findings.testing.model import Function, Marker, Strength
from core.domain.findings.testing.summaries import FileSummary
from core.domain.findings.testing.weakening import AssertionChanges, compare_assertions
from protocol.findings import FindingKind, Severity
from protocol.review import Side

# More removed tests than this in one file are one finding.
_MAX_LISTED_REMOVALS = 5
_EFFECT_VERBS = {
    "skip": "now skips",
    "xfail": "now expects a failure of",
    "return": "now ends",
}


def detect_test_changes(summaries: Sequence[FileSummary]) -> Iterator[Detection]:
    return _ChangeComparison(summaries).iter_detections()


class _ChangeComparison:
    def __init__(self, summaries: Sequence[FileSummary]) -> None:
        self._summaries = {summary.path: summary for summary in summaries}
        self._matching = match_functions(summaries)
        self._pairs = [pair for summary in summaries for pair in summary.edited] + self._matching.pairs
        self._assertion_changes = [
            compare_assertions(old.assertions, new.assertions) for old, new in self._pairs
        ]
        paired_ids = {id(new) for _, new in self._pairs}
        self._new_functions = [
            item for summary in summaries for item in summary.added if id(item) not in paired_ids
        ]

    def iter_detections(self) -> Iterator[Detection]:
        yield from self._iter_removals()
        yield from self._iter_skips()
        for (old, new), changes in zip(self._pairs, self._assertion_changes, strict=True):
            for weakening in {item.line: item for item in reversed(changes.weakenings)}.values():
                message = f"In {quote_name(new.name)}, {weakening.description}."
                yield _make_detection(
                    "assertion_weakened",
                    weakening.severity,
                    new.path,
                    "new",
                    weakening.line,
                    message,
                    new.name + weakening.key,
                )
            if old.is_test == new.is_test and len(changes.removed) > len(changes.added):
                yield from self._iter_removed_assertions(old, new, changes)

    @functools.cached_property
    def _added_assertion_keys(self) -> set[int]:
        """The hashes of the keys of all assertions that the change adds, and to which one may have moved."""
        deferred = (summary for summary in self._summaries.values() if summary.deferred)
        functions = itertools.chain(self._new_functions, *map(iter_added_functions, deferred))
        return {hash(item.key) for function in functions for item in function.assertions} | {
            hash(item.key) for changes in self._assertion_changes for item in changes.added
        }

    @functools.cached_property
    def _removed_name_hashes(self) -> set[int]:
        return {name for summary in self._summaries.values() for name in summary.removed_name_hashes}

    @functools.cached_property
    def _added_hashes_by_path(self) -> dict[str, set[int]]:
        """The tokens of each file's new and edited functions."""
        hashes: defaultdict[str, set[int]] = defaultdict(set)
        for function in self._new_functions:
            hashes[function.path].update(function.token_hashes)
        for old, new in self._pairs:
            if not set(new.token_hashes).issubset(old.token_hashes):
                hashes[new.path].update(new.token_hashes)
        return hashes

    def _iter_removals(self) -> Iterator[Detection]:
        for old, new in self._pairs:
            if old.is_test and not new.is_test and old.name not in self._summaries[old.path].referenced_names:
                renaming = "" if old.name == new.name else f" became {quote_name(new.name)}, and"
                message = f"{quote_name(old.name)}{renaming} is no longer run as a test."
                severity: Severity = "medium" if self._matching.new_test_count else "high"
                yield _make_detection("test_removed", severity, new.path, "new", new.line, message, new.name)
        removed = (test for test in self._matching.removed if test.is_test and not self._is_merged(test))
        for path, group in itertools.groupby(removed, lambda test: test.path):
            tests = sorted(group, key=lambda test: test.line)
            for batch in [tests] if len(tests) > _MAX_LISTED_REMOVALS else ([test] for test in tests):
                is_commented = batch[0].line in self._summaries[path].commented_lines
                verb = (
                    f"{'were' if len(batch) > 1 else 'was'} {'commented out' if is_commented else 'removed'}"
                )
                # Tests that go with the code that they test, or that others replace, are routine.
                is_routine = self._matching.new_test_count >= len(batch) or any(
                    not self._removed_name_hashes.isdisjoint(test.token_hashes) for test in batch
                )
                message = f"The test{'s' * (len(batch) > 1)} {_list_names(batch)} {verb}."
                severity = "medium" if is_routine and not is_commented else "high"
                key = "\n".join(test.name for test in batch)
                yield _make_detection("test_removed", severity, path, "old", batch[0].line, message, key)

    def _is_merged(self, test: Function) -> bool:
        """Return whether all that `test` did is now in other functions, as when tests become a table of cases."""
        summary = self._summaries[test.path]
        if test.line in summary.commented_lines:
            return False
        if test.name in summary.referenced_names:
            return True
        return self._added_hashes_by_path.get(test.path, set()).issuperset(test.token_hashes)

    def _iter_skips(self) -> Iterator[Detection]:
        affected: defaultdict[tuple[str, Marker, bool], list[Function]] = defaultdict(list)
        for old, new in self._pairs:
            for marker, is_changed in _iter_new_markers(old.markers, new.markers):
                affected[new.path, marker, is_changed].append(new)
        reported = {(path, marker) for path, marker, _ in affected}
        for (path, marker, is_changed), functions in affected.items():
            severity: Severity = (
                "low" if is_changed else "medium" if marker.condition or not functions[0].is_test else "high"
            )
            message = _describe_marker(marker, functions, is_changed)
            yield _make_detection(
                "test_skipped", severity, path, "new", marker.line, message, marker.text + functions[0].name
            )
        for function in self._new_functions:
            edits = self._summaries[function.path].edits
            for marker in function.markers:
                is_reportable = (
                    function.is_test and not marker.condition and not marker.text.startswith("#[should_panic")
                )
                if (
                    is_reportable
                    and (function.path, marker) not in reported
                    and any(marker.line in edit.new for edit in edits)
                ):
                    reported.add((function.path, marker))
                    is_only = marker.effect == "only"
                    message = (
                        _describe_marker(marker, [function], is_changed=False)
                        if is_only
                        else f"The new test {quote_name(function.name)} has {quote_code(marker.text)}."
                    )
                    key = marker.text + function.name
                    yield _make_detection(
                        "test_skipped",
                        "high" if is_only else "low",
                        function.path,
                        "new",
                        marker.line,
                        message,
                        key,
                    )

    def _iter_removed_assertions(
        self, old: Function, new: Function, changes: AssertionChanges
    ) -> Iterator[Detection]:
        commented_lines = self._summaries[old.path].commented_lines
        removed = [
            item
            for item in changes.removed
            if item.strength != Strength.ALWAYS_TRUE and hash(item.key) not in self._added_assertion_keys
        ]
        commented = [item for item in removed if item.line in commented_lines]
        if len(removed) <= len(changes.added):
            return
        first = (commented or removed)[0]
        # New code in the test may be a helper that asserts the same, or an assertion that covers several.
        is_rewritten = bool(changes.added) or len(set(new.token_hashes).difference(old.token_hashes)) > 1
        severity: Severity = "low" if is_rewritten else "medium"
        if commented or (old.is_test and not new.assertions and not is_rewritten):
            severity = "high"
        count = len(commented or removed)
        subject = quote_code(first.text) + (f" and {count - 1} more were" if count > 1 else " was")
        ending = (
            "commented out"
            if commented
            else "removed"
            if not changes.added
            else f"replaced by {len(changes.added)}"
        )
        message = f"In {quote_name(new.name)}, the assertion {subject} {ending}."
        key = old.name + "".join(item.key for item in removed)
        yield _make_detection("assertion_weakened", severity, old.path, "old", first.line, message, key)


def _iter_new_markers(old: Sequence[Marker], new: Sequence[Marker]) -> Iterator[tuple[Marker, bool]]:
    """Yield each marker of `new` that disables more than `old` did, and whether only its condition changed."""
    old_keys = {(marker.effect == "only", marker.condition) for marker in old}
    new_keys = {(marker.effect == "only", marker.condition) for marker in new}
    replaced_counts = Counter(is_only for is_only, _ in old_keys - new_keys)
    for marker in new:
        is_only = marker.effect == "only"
        if (is_only, marker.condition) not in old_keys and (is_only, "") not in old_keys:
            replaced_counts[is_only] -= 1
            yield marker, bool(marker.condition) and replaced_counts[is_only] >= 0


def _describe_marker(marker: Marker, functions: Sequence[Function], is_changed: bool) -> str:
    code, names = quote_code(marker.text), _list_names(functions)
    if marker.effect == "only":
        return f"{code} makes the runner skip other tests, and run {names}."
    if is_changed:
        return f"The condition changed under which {code} applies to {names}."
    if not functions[0].is_test:
        return f"{code} in {names} can now skip the tests that use it."
    condition = {"": "", "case": " in one case"}.get(marker.condition, " under a condition")
    return (
        f"{code} {_EFFECT_VERBS[marker.effect]} {names}{' early' * (marker.effect == 'return')}{condition}."
    )


def _list_names(functions: Iterable[Function]) -> str:
    first, *rest = functions
    return quote_name(first.name) + (f" and {len(rest):,} more" if rest else "")


def _make_detection(
    kind: FindingKind, severity: Severity, path: str, side: Side, line: int, message: str, key: str
) -> Detection:
    return Detection(kind, severity, path, side, line, message, hash_lines([key.encode()]))
