"""A test run on the terminal: its live output, its failures and its comparison with the baseline."""

import re
import sys
from collections.abc import Iterator

from app_server.cli.context import CommandContext
from app_server.cli.output import Color, Colorizer, escape_multiline_text, format_local_time
from protocol.base import WireModel
from protocol.testing import TestChangeKind, TestComparison, TestOutput, TestRunResult

_MAX_LISTED_TESTS = 20
_MAX_OUTPUT_LINES = 5
_ESCAPE_SEQUENCE = re.compile(r"(\x1b\[[0-?]*[ -/]*[@-~])")
_INCOMPLETE_SEQUENCE = re.compile(r"(?:\r|\x1b(?:\[[0-?]{0,64})?)?\Z")
_CHANGE_COLORS: dict[TestChangeKind, Color] = {
    "removed": "yellow",
    "newly_skipped": "yellow",
    "newly_failing": "red",
    "not_run": "yellow",
    "fixed": "green",
    "added": "green",
}


class LiveOutput:
    """Writes `test.output`, passing color sequences to a terminal and escaping other control characters."""

    def __init__(self, *, uses_stderr: bool) -> None:
        self._files = {"stdout": sys.stderr if uses_stderr else sys.stdout, "stderr": sys.stderr}
        self._pending_text = {"stdout": "", "stderr": ""}

    def __call__(self, output: WireModel) -> None:
        if isinstance(output, TestOutput):
            file, text = self._files[output.stream], self._pending_text[output.stream] + output.data
            end = next(_INCOMPLETE_SEQUENCE.finditer(text, max(0, len(text) - 70))).start()
            text, self._pending_text[output.stream] = text[:end], text[end:]
            for index, part in enumerate(_ESCAPE_SEQUENCE.split(text)):
                is_color = part.endswith("m") and file.isatty()
                file.write(
                    part * is_color if index % 2 else escape_multiline_text(re.sub("\r\n?", "\n", part))
                )
            file.flush()


def format_test_result(context: CommandContext, result: TestRunResult, colorize: Colorizer) -> Iterator[str]:
    """Yield the lines that list the failed and flaky tests of `result`, its comparison and its summary."""
    notable_count = result.counts.failed + result.flaky_count
    listed_tests = result.tests[: min(notable_count, _MAX_LISTED_TESTS)]
    for test in listed_tests:
        label = (
            colorize("FLAKY", "yellow")
            if test.flaky
            else colorize("UNFINISHED" if test.unfinished else "FAIL", "red")
        )
        location = f"  {context.to_display_path(test.file)}:{test.line or 1}" if test.file else ""
        yield f"{label} {colorize(test.name)}{colorize(location, 'cyan')}"
        for line in filter(None, [test.message, *(test.output or "").splitlines()[-_MAX_OUTPUT_LINES:]]):
            yield f"  {colorize(line, 'dim')}"
    if notable_count > len(listed_tests):
        yield f"and {notable_count - len(listed_tests):,} more"
    if (comparison := result.comparison) and comparison.summary:
        yield from _format_comparison(comparison, colorize)
    has_warning = result.earlier_failure_count or (comparison and comparison.lost_count)
    color: Color = "red" if result.item.status == "failed" else "yellow" if has_warning else "green"
    yield f"{colorize(result.item.summary, color)} {colorize(f'({result.duration_ms / 1000:.1f} s)', 'dim')}"


def _format_comparison(comparison: TestComparison, colorize: Colorizer) -> Iterator[str]:
    baseline = (
        f"{comparison.baseline_counts.passed:,} passed, {format_local_time(comparison.baseline_created_at)}"
    )
    yield colorize(f"Since the run before this change ({baseline}): {comparison.summary}", "bold")
    # A run that failed early leaves any number of tests unreached, and their names say nothing.
    changes = [change for change in comparison.changes if change.kind != "not_run" or comparison.lost_count]
    for change in changes:
        label = colorize(change.kind.replace("_", " ").upper(), _CHANGE_COLORS[change.kind])
        yield f"  {label} {colorize(change.name)}"
    if changes and (remaining_count := sum(count for _, count in comparison.counts) - len(changes)):
        yield f"  and {remaining_count:,} more"
