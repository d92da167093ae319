"""The report that the hooks in core/adapters/testing/hooks write: one JSON record a line.

A hook writes a record when a test starts and another when it ends. The last record of a test counts, so a
test that hung or crashed the runner is left with a record that has no status.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import BaseModel, Field

from core.domain.testing.runner import Frame, Runner, SourceLocation, create_test_case, sanitize_text
from protocol.testing import MAX_TEST_NAME_CHARS, TestCase, TestStatus


class _Record(BaseModel):
    # Distinguishes tests with equal names. It defaults to `name`.
    id: str | None = None
    name: str
    group: str
    # "omitted" withdraws an earlier record, as for a file whose tests have records of their own.
    status: TestStatus | Literal["omitted"] | None = None
    flaky: bool = False
    duration_ms: float | None = Field(default=None, alias="durationMs")
    message: str | None = None
    details: str | None = None
    output: str | None = None
    file: str | None = None
    line: int | None = None
    # Innermost first. Without them, the frames are parsed from `details`.
    frames: list[tuple[str, int]] | None = None


class _RunRecord(BaseModel):
    """The value of a line's `run` key, which describes the run instead of a test."""

    stops_on_failure: bool = Field(default=False, alias="stopsOnFailure")
    filter: str = ""


class ReportRunner(Runner):
    """The base adapter for runners that load a hook."""

    def parse_results(self, report: bytes) -> Iterator[TestCase]:
        records: dict[str, _Record] = {}
        # SIGKILL may have truncated the last line.
        for line in report.split(b"\n")[:-1]:
            fields = json.loads(line)
            if isinstance(fields, dict) and "run" in fields:
                run = _RunRecord.model_validate(fields["run"])
                self.stops_on_failure |= run.stops_on_failure
                self.filter = self.filter or sanitize_text(run.filter)[:MAX_TEST_NAME_CHARS]
                continue
            record = _Record.model_validate(fields)
            records[record.id or record.name] = record
        unfinished_names = [record.name for record in records.values() if record.status is None]
        # A file or suite is unfinished whenever one of its tests is.
        parent_names = {parent for name in unfinished_names for parent in _iter_parent_names(name)}
        for record in records.values():
            if record.status != "omitted" and (record.status or record.name not in parent_names):
                yield self._create_test_case(record, record.status)

    def parse_frames(self, details: str) -> Iterable[Frame]:
        """Return the stack frames in `details`, innermost first."""
        raise NotImplementedError

    def filter_details(self, details: str) -> str:
        """Return `details` without the text that does not help to find the fault."""
        return details

    def _create_test_case(self, record: _Record, status: TestStatus | None) -> TestCase:
        file, details = self.context.find_file(record.file or ""), sanitize_text(record.details or "")
        location = self.context.find_location(record.frames or self.parse_frames(details), file)
        return create_test_case(
            # Truncated parameters would select nothing; the name without them selects every variant.
            record.name if len(record.name) <= MAX_TEST_NAME_CHARS else record.name.partition("[")[0],
            record.group,
            status,
            duration_ms=record.duration_ms if status else None,
            message=record.message if status else None,
            details=self.filter_details(details),
            output=record.output,
            location=location or SourceLocation(file, record.line),
            flaky=record.flaky,
        )


def _iter_parent_names(name: str) -> Iterator[str]:
    while name := name.rpartition(" > ")[0]:
        yield name
