"""The progress lines, summary and exit status of `workbench run`."""

import shlex
import sys

from app_server.cli.context import CommandContext
from app_server.cli.finding_output import FINDINGS_EXIT_CODE, format_findings
from app_server.cli.output import (
    Colorizer,
    escape_control_characters,
    escape_multiline_text,
    format_file_count,
    print_notice,
    translate_message,
    write_stderr_line,
)
from app_server.cli.runner_output import format_test_result
from app_server.cli.turn_summary import format_effect, format_not_captured, get_turn_changes
from core.application.supervision.outcome import Outcome, Reversal, RunReport
from protocol.base import JsonObject
from protocol.errors import WorkbenchError
from protocol.findings import ReviewCheckResult
from protocol.testing import TestRunResult

_OUTCOMES: dict[Outcome, tuple[int, str]] = {
    "passed": (0, "passed"),
    "findings": (FINDINGS_EXIT_CODE, "failed: the change has findings"),
    "tests_failed": (6, "failed: the tests do not pass"),
    "tests_lost": (7, "failed: the tests pass, but fewer of them run"),
    "agent_failed": (8, "failed: the agent did not finish"),
    "timed_out": (124, "failed: the agent timed out"),
    "interrupted": (130, "interrupted"),
}
_INCOMPLETE_REVERT_EXIT_CODE = 9


def get_exit_status(report: RunReport) -> int:
    """Return the exit status for `report`. A command that fails or is interrupted passes its own on."""
    if report.reversal and report.reversal.remaining:
        return _INCOMPLETE_REVERT_EXIT_CODE
    outcome = report.verdict.outcome
    return (outcome != "timed_out" and report.exit_status) or _OUTCOMES[outcome][0]


class RunPrinter:
    """Prints one run to standard error. With a `label`, each line starts with it, as other runs print too."""

    def __init__(self, context: CommandContext, *, as_json: bool, label: str = "") -> None:
        self._context = context
        self._prefix = f"[{label}] " if label else ""
        self._message_file = sys.stderr if as_json or label else sys.stdout
        self._colorize = Colorizer("auto" if sys.stderr.isatty() else "never")

    def report_step(self, text: str) -> None:
        print_notice(self._prefix + translate_message(text))

    def report_tests(self, result: TestRunResult) -> None:
        self._write_lines(*format_test_result(self._context, result, self._colorize))

    def report_findings(self, result: ReviewCheckResult) -> None:
        self._write_lines(*format_findings(self._context, result, self._colorize))

    def print_message(self, text: str) -> None:
        """Print a message of the agent."""
        for line in escape_multiline_text(text).splitlines():
            print(escape_control_characters(self._prefix) + line, file=self._message_file, flush=True)

    async def print_turn_summary(self, report: RunReport, *, names_directory: bool) -> None:
        """Print what the last Turn of `report` changed. A failure to read that does not affect the exit status."""
        turn, context = report.turns[-1], self._context
        try:
            changes = await get_turn_changes(context, turn)
        except WorkbenchError as error:
            self.report_step(f"the Turn's changes could not be read. {error.message}")
            return
        if len(report.turns) > 1:
            self.report_step(
                f"{len(report.turns)} prompts were recorded, and `workbench turns` lists them. The last one:"
            )
        self.report_step(f"Turn {turn.status}, {format_file_count(changes.file_count)} changed.")
        for effect in changes.effects:
            self.report_step(format_effect(turn, effect))
        if not_captured := [entry for entry in changes.not_captured if entry.reason != "ignored"]:
            self.report_step(f"not captured: {format_not_captured(context, not_captured)}")
        program = self._format_program(names_directory)
        if changes.revert_state:
            self._write_lines(escape_control_characters(f"  review: {program} diff --turn {turn.id}"))
        if changes.revert_state not in (None, "reverted"):
            self._write_lines(escape_control_characters(f"  revert: {program} revert {turn.id}"))

    def print_outcome(self, report: RunReport, *, names_directory: bool) -> None:
        retries = f" after {report.retry_count} {'retry' if report.retry_count == 1 else 'retries'}"
        verdict = report.verdict
        # A run that had neither tests nor a check has passed nothing.
        is_unverified = verdict.outcome == "passed" and not (verdict.tests or verdict.findings)
        summary = "finished" if is_unverified else _OUTCOMES[verdict.outcome][1]
        self.report_step(f"{summary}{retries * bool(report.retry_count)}.")
        if report.reversal:
            self._print_reversal(report.reversal, self._format_program(names_directory))

    def _print_reversal(self, reversal: Reversal, program: str) -> None:
        if reversal.remaining:
            self.report_step("the run is not fully reverted:")
            self._write_lines(
                *(f"  {escape_control_characters(translate_message(text))}" for text in reversal.remaining)
            )
        else:
            self.report_step("reverted the run." if reversal.undo_ids else "there was nothing to revert.")
        if commands := [f"{program} undo {undo_id}" for undo_id in reversed(reversal.undo_ids)]:
            self._write_lines(escape_control_characters(f"  to restore its work: {' && '.join(commands)}"))

    def _format_program(self, names_directory: bool) -> str:
        directory = shlex.quote(self._context.thread.workspace_path)
        return f"workbench -C {directory}" if names_directory else "workbench"

    def _write_lines(self, *lines: str) -> None:
        for line in lines:
            write_stderr_line(escape_control_characters(self._prefix) + line)


async def build_json_report(context: CommandContext, report: RunReport) -> JsonObject:
    """Return the `--json` form of `report`. `fileCount` and `effects` are null if they cannot be read."""
    turn, verdict, reversal = report.turns[-1], report.verdict, report.reversal
    try:
        changes = await get_turn_changes(context, turn)
    except WorkbenchError as error:
        print_notice(f"the Turn's changes could not be read. {error.message}")
        changes = None
    return {
        "turn": turn,
        "turnIds": [each.id for each in report.turns],
        "fileCount": changes and changes.file_count,
        "effects": changes and changes.effects,
        "workspacePath": context.thread.workspace_path,
        "outcome": verdict.outcome,
        "exitStatus": get_exit_status(report),
        "retryCount": report.retry_count,
        "tests": verdict.tests,
        "findings": verdict.findings,
        "revert": reversal and {"undoIds": reversal.undo_ids, "remaining": reversal.remaining},
    }
