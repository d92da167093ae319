"""Words a test run as a prompt for an agent."""

import shlex

from core.domain.markdown import format_code_block
from core.domain.testing.reconciliation import has_passed
from core.domain.testing.runner import sanitize_text, truncate_middle
from protocol.testing import TestCase, TestComparison, TestRunResult

_MAX_FAILURES = 20
_MAX_DETAILS_CHARS = 2500
_MAX_OUTPUT_CHARS = 6000


def format_test_prompt(run: TestRunResult) -> str:
    """Return a request to fix the failures of `run` and restore the tests that it lost, or "" if it has neither."""
    command = f"`{shlex.join(run.command.argv)}`{run.command.cwd and f' in {run.command.cwd}'}"
    parts = [] if has_passed(run) else _format_failures(run, command)
    if run.comparison and run.comparison.lost_count:
        parts.append(_format_lost_tests(run, run.comparison, command))
    return "\n\n".join(parts)


def _format_failures(run: TestRunResult, command: str) -> list[str]:
    failed_count = run.counts.failed
    if run.exit_code is None:
        outcome = "timed out" if run.timed_out else "was stopped before it finished"
    elif failed_count:
        outcome = f"has {failed_count:,} failing test{'s' * (failed_count > 1)}"
    else:
        outcome = f"exited with status {run.exit_code}"
    tests = [test for test in run.tests[:_MAX_FAILURES] if test.status == "failed" or test.flaky]
    parts = [f"{command} {outcome}. Find the cause and fix it.", *map(_format_test_failure, tests)]
    if remaining_count := failed_count + run.flaky_count - len(tests):
        parts.append(f"{remaining_count:,} more are not shown.")
    if not failed_count:
        outputs = filter(None, (run.stdout, run.stderr))
        parts += (_wrap_in_code_block(sanitize_text(text)[-_MAX_OUTPUT_CHARS:]) for text in outputs)
    return parts


def _format_test_failure(test: TestCase) -> str:
    details = [test.details] if (test.message or "") in (test.details or "") else [test.message, test.details]
    text = "\n".join(filter(None, details)) or "No message."
    lines = [f"{test.name} ({test.file}{f':{test.line}' if test.line else ''})" if test.file else test.name]
    if test.flaky:
        lines.append("Flaky: it passed on a retry after this failure.")
    lines.append(_wrap_in_code_block(truncate_middle(text, _MAX_DETAILS_CHARS)))
    if test.output:
        lines += ["Captured output:", _wrap_in_code_block(truncate_middle(test.output, _MAX_DETAILS_CHARS))]
    return "\n".join(lines)


def _format_lost_tests(run: TestRunResult, comparison: TestComparison, command: str) -> str:
    lost_kinds = {"removed", "newly_skipped", *(["not_run"] if has_passed(run) else [])}
    lines = [
        f"- {change.name}: {change.kind.replace('_', ' ')}"
        for change in comparison.changes
        if change.kind in lost_kinds
    ]
    if remaining_count := comparison.lost_count - len(lines):
        lines.append(f"- and {remaining_count:,} more")
    heading = f"{command} no longer runs these tests. Restore them, or say why each must go:"
    return "\n".join([heading, *lines])


def _wrap_in_code_block(text: str) -> str:
    return format_code_block(text.rstrip())
