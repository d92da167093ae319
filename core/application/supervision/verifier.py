"""Tests and checks an agent's work against the state before its first prompt."""

from typing import Protocol

from core.application.runtime.method import Method
from core.application.supervision.outcome import Outcome, RunPolicy, Verdict
from core.application.testing import testing_service
from core.application.turns import checkpoint_service
from core.domain.findings.severity import count_findings_from
from core.domain.testing.comparison import is_full_run
from core.domain.testing.prompt import format_test_prompt
from core.domain.testing.reconciliation import has_passed
from protocol.base import Params, ThreadParams, WireModel
from protocol.checkpoint import CheckpointCreateParams
from protocol.errors import WorkbenchError
from protocol.findings import FindingExportParams, ReviewCheckParams, ReviewCheckResult, Severity
from protocol.testing import MAX_TEST_TIMEOUT_SECONDS, TestHistoryParams, TestRunParams, TestRunResult


class MethodCaller(Protocol):
    async def call[P: Params, R: WireModel](self, method: Method[P, R], params: P) -> R: ...


class RunObserver(Protocol):
    """Receives the progress of a run."""

    def report_step(self, text: str) -> None: ...

    def report_tests(self, result: TestRunResult) -> None: ...

    def report_findings(self, result: ReviewCheckResult) -> None: ...


class Verifier:
    def __init__(
        self, client: MethodCaller, thread_id: str, policy: RunPolicy, observer: RunObserver
    ) -> None:
        self._client = client
        self._thread_id = thread_id
        self._policy = policy
        self._observer = observer
        self._baseline_item_id: str | None = None
        self._checkpoint_id: str | None = None

    async def record_baseline(self) -> None:
        """Record what every later verdict compares with, so that no retry hides an earlier prompt's change."""
        if command_id := self._policy.test_command_id:
            self._baseline_item_id = await self._find_fresh_run(command_id)
            if self._baseline_item_id is None:
                self._observer.report_step("running the tests for a baseline")
                result = await self._run_tests(command_id, None)
                self._observer.report_step(f"baseline: {result.item.summary}")
                self._baseline_item_id = result.item.id
        if self._policy.min_severity:
            params = CheckpointCreateParams(thread_id=self._thread_id, label="Before workbench run --check")
            created = await self._client.call(checkpoint_service.create_checkpoint, params)
            self._checkpoint_id = created.checkpoint.id

    async def verify_work(self, turn_id: str) -> Verdict:
        """Return the verdict on the workspace. The test result is stored in the Turn `turn_id`."""
        command_id, min_severity = self._policy.test_command_id, self._policy.min_severity
        verdict = await self._verify_tests(command_id, turn_id) if command_id else Verdict("passed")
        return await self._add_findings(verdict, min_severity) if min_severity else verdict

    async def _verify_tests(self, command_id: str, turn_id: str) -> Verdict:
        self._observer.report_step("running the tests")
        try:
            result = await self._run_tests(command_id, turn_id)
        except WorkbenchError as error:
            # The command ran for the baseline, so the agent has removed its tests, manifest or program.
            if error.code not in ("INVALID_REQUEST", "FILE_NOT_FOUND"):
                raise
            message = f"The test command {command_id} can no longer run. {error.message}"
            self._observer.report_step(message)
            return Verdict("tests_failed", f"{message} Restore it.")
        self._observer.report_tests(result)
        has_lost_tests = result.comparison and result.comparison.lost_count
        outcome: Outcome = (
            "tests_failed" if not has_passed(result) else "tests_lost" if has_lost_tests else "passed"
        )
        return Verdict(outcome, format_test_prompt(result), result)

    async def _add_findings(self, verdict: Verdict, min_severity: Severity) -> Verdict:
        """Return `verdict` with the findings since the baseline. A failure of the tests remains its outcome."""
        # The detectors are slow to import, and most runs have no check.
        from core.application.findings import finding_service

        thread_id, checkpoint_id = self._thread_id, self._checkpoint_id
        findings = await self._client.call(
            finding_service.check_change, ReviewCheckParams(thread_id=thread_id, checkpoint_id=checkpoint_id)
        )
        self._observer.report_findings(findings)
        if not count_findings_from(findings.counts, min_severity):
            return verdict._replace(findings=findings)
        params = FindingExportParams(
            thread_id=thread_id, checkpoint_id=checkpoint_id, min_severity=min_severity
        )
        exported = await self._client.call(finding_service.export_findings, params)
        return verdict._replace(
            outcome="findings" if verdict.outcome == "passed" else verdict.outcome,
            retry_prompt="\n\n".join(filter(None, [verdict.retry_prompt, exported.markdown])),
            findings=findings,
        )

    async def _find_fresh_run(self, command_id: str) -> str | None:
        """Return the Item id of the latest run of `command_id`, if it is a full run of the current files.

        A custom command is always rerun, since its argv is in the settings and may have changed.
        """
        history_params = TestHistoryParams(thread_id=self._thread_id, command_id=command_id, limit=1)
        for run in (await self._client.call(testing_service.list_runs, history_params)).runs:
            state = await self._client.call(
                testing_service.get_tree_state, ThreadParams(thread_id=self._thread_id)
            )
            if (
                is_full_run(run)
                and not run.command.custom
                and run.tree_state
                and run.tree_state == state.tree_state
            ):
                return run.item_id
        return None

    async def _run_tests(self, command_id: str, turn_id: str | None) -> TestRunResult:
        params = TestRunParams(
            thread_id=self._thread_id,
            command_id=command_id,
            turn_id=turn_id,
            timeout_seconds=MAX_TEST_TIMEOUT_SECONDS,
            baseline_item_id=self._baseline_item_id,
        )
        return await self._client.call(testing_service.run_tests, params)
