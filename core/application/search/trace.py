"""Tracks a run's stages, deadlines, queries and provider events."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import get_args

from core.domain.search.faults import LIMIT_FAULT_KINDS, TRANSIENT_FAULT_KINDS, ProviderFault
from protocol.search import (
    FailureClass,
    ProgressStatus,
    Provider,
    ProviderEvent,
    QueryTrace,
    RunTrace,
    SearchUsage,
    Stage,
    StageTrace,
)

ProgressCallback = Callable[[Stage, ProgressStatus, str], None]

STAGES: tuple[Stage, ...] = get_args(Stage)
# How much of the remaining time a stage's requests may take, so that one slow provider leaves time for a report.
_TIME_SHARES: dict[Stage, float] = {"parse": 0.5, "discovery": 0.4, "evidence": 0.75}


class RunFailure(Exception):
    def __init__(self, failure_class: FailureClass, message: str, *, retryable: bool = False) -> None:
        super().__init__(message)
        self.failure_class: FailureClass = failure_class
        self.message = message
        self.retryable = retryable


def make_provider_failure(summary: str, faults: Sequence[ProviderFault]) -> RunFailure:
    causes = " ".join(list(dict.fromkeys(fault.message for fault in faults))[:3])
    return RunFailure(
        "provider",
        f"{summary} {causes}",
        retryable=any(fault.kind in TRANSIENT_FAULT_KINDS for fault in faults),
    )


class RunTracer:
    def __init__(self, timeout_seconds: float, report_progress: ProgressCallback) -> None:
        self._clock = asyncio.get_running_loop().time
        self._started = self._clock()
        self._report_progress = report_progress
        self._stages = {name: StageTrace(name=name) for name in STAGES}
        self._events: list[ProviderEvent] = []
        self.queries: list[QueryTrace] = []
        self.usage = SearchUsage()
        self.current = self._stages["parse"]
        self.deadline = self.request_deadline = self._started + timeout_seconds

    @contextlib.contextmanager
    def open_stage(self, name: Stage, start_message: str) -> Iterator[StageTrace]:
        """Run the stage `name`. The body sets its summary; the provider events or an exception set its status."""
        stage = self.current = self._stages[name]
        opened = self._clock()
        self.request_deadline = opened + (self.deadline - opened) * _TIME_SHARES.get(name, 1)
        # Until it fails, so that the report made in the last stage can hold that stage.
        stage.status = "completed"
        self.send_progress(start_message)
        try:
            yield stage
        finally:
            stage.duration_ms = round((self._clock() - opened) * 1000)
        stage.status = "partial" if any(event.stage == name for event in self._events) else "completed"
        self._report_progress(name, stage.status, stage.summary)

    def send_progress(self, message: str) -> None:
        self._report_progress(self.current.name, "running", message)

    def record_fault(self, provider: Provider, operation: str, fault: ProviderFault) -> None:
        event = ProviderEvent(
            provider=provider,
            operation=operation,
            outcome="limited" if fault.kind in LIMIT_FAULT_KINDS else "failed",
            kind=fault.kind,
            stage=self.current.name,
            message=fault.message,
        )
        self._events.append(event)

    def fail_stage(self, message: str) -> None:
        self.current.status, self.current.summary = "failed", message
        self._report_progress(self.current.name, "failed", message)

    def build_run_trace(self) -> RunTrace:
        self.usage.elapsed_ms = round((self._clock() - self._started) * 1000)
        has_failed = self.current.status == "failed"
        return RunTrace(
            status="failed" if has_failed else "partial" if self._events else "completed",
            stages=[stage.model_copy() for stage in self._stages.values()],
            queries=self.queries,
            # Not in order of arrival, which differs from run to run.
            provider_events=sorted(
                self._events, key=lambda e: (STAGES.index(e.stage), e.operation, e.message)
            ),
        )
