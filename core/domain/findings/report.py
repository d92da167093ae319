"""Runs detectors on one file, and combines the files' results into the findings of a change."""

import hashlib
import itertools
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from core.domain.changed_file import ChangedFile
from core.domain.findings.detector import ChangeDetector, Detection, FileDetector, UncheckedFileError
from core.domain.findings.registry import DETECTORS, Detector
from core.domain.findings.secrets.scanner import redact_secrets
from core.domain.findings.severity import SEVERITIES, list_severities_from
from protocol.findings import Finding, FindingCounts, FindingKind, Severity, UncheckedCause, UncheckedFile

MAX_DETECTIONS_PER_FILE = 200
_MAX_MESSAGE_CHARS = 500


@dataclass
class FileResult:
    path: str
    detections: list[Detection] = field(default_factory=list)
    summaries: dict[Detector, object] = field(default_factory=dict)
    unchecked: UncheckedFile | None = None

    def mark_unchecked(self, cause: UncheckedCause, message: str) -> FileResult:
        self.unchecked = self.unchecked or UncheckedFile(path=self.path, cause=cause, message=message)
        return self


class CheckReport(NamedTuple):
    """The findings of a change, the most severe first, and its unchecked files in path order."""

    findings: list[Finding]
    unchecked: list[UncheckedFile]
    file_count: int

    def list_open_findings(self, min_severity: Severity = "low") -> list[Finding]:
        """Return the findings that are not dismissed and have at least `min_severity`."""
        severities = list_severities_from(min_severity)
        return [
            finding for finding in self.findings if not finding.dismissed and finding.severity in severities
        ]

    def count_findings(self) -> FindingCounts:
        counts = Counter("dismissed" if finding.dismissed else finding.severity for finding in self.findings)
        return FindingCounts(
            high=counts["high"],
            medium=counts["medium"],
            low=counts["low"],
            dismissed=counts["dismissed"],
            files=self.file_count,
            unchecked=len(self.unchecked),
        )


def select_detectors(kinds: Collection[FindingKind] | None) -> tuple[Detector, ...]:
    """Return the detectors that can report one of `kinds`, or all for None."""
    return tuple(detector for detector in DETECTORS if kinds is None or set(kinds) & set(detector.kinds))


def check_file(file: ChangedFile, detectors: Iterable[Detector]) -> FileResult:
    """Run `detectors` on `file`. One that fails leaves the file unchecked, and does not stop the others."""
    result = FileResult(file.path)
    for detector in detectors:
        try:
            if isinstance(detector, FileDetector):
                _collect_detections(result, detector.detect(file))
            elif (summary := detector.summarize(file)) is not None:
                result.summaries[detector] = summary
        except UncheckedFileError as error:
            result.mark_unchecked(error.cause, str(error))
        except Exception:
            logging.exception("The detector of %s failed on %a", ", ".join(detector.kinds), file.path)
            result.mark_unchecked("error", f"The check for {', '.join(detector.kinds)} failed on this file.")
    return result


def _collect_detections(result: FileResult, detections: Iterable[Detection]) -> None:
    for index, detection in enumerate(detections):
        if index == MAX_DETECTIONS_PER_FILE:
            message = f"The check for {detection.kind} stopped after {MAX_DETECTIONS_PER_FILE} findings in this file."
            result.mark_unchecked("too_many_findings", message)
            return
        result.detections.append(detection)


def build_report(
    results: Sequence[FileResult],
    kinds: Collection[FindingKind] | None = None,
    reported_paths: Collection[str] | None = None,
) -> CheckReport:
    """Run the change detectors on `results`, and return the findings of `kinds` in `reported_paths`."""
    reported = {
        result.path: replace(result, detections=list(result.detections))
        for result in results
        if reported_paths is None or result.path in reported_paths
    }
    for detector in select_detectors(kinds):
        if isinstance(detector, ChangeDetector):
            summaries = [result.summaries[detector] for result in results if detector in result.summaries]
            by_path = sorted(detector.detect(summaries), key=lambda item: (item.path, _rank_severity(item)))
            for path, group in itertools.groupby(by_path, lambda item: item.path):
                if path in reported:
                    _collect_detections(reported[path], group)
    detections = sorted(
        (
            item
            for result in reported.values()
            for item in result.detections
            if kinds is None or item.kind in kinds
        ),
        key=lambda item: (_rank_severity(item), item.path, item.line, item),
    )
    unchecked = [result.unchecked for result in reported.values() if result.unchecked]
    return CheckReport(_assign_ids(detections), unchecked, len(reported))


def _rank_severity(detection: Detection) -> int:
    return SEVERITIES.index(detection.severity)


def _assign_ids(detections: Iterable[Detection]) -> list[Finding]:
    """Convert `detections` to findings. Those on identical lines of one file are numbered in order."""
    findings = []
    occurrences: Counter[object] = Counter()
    for kind, severity, path, side, line, message, digest in detections:
        key = kind, severity, path, side, digest
        occurrences[key] += 1
        findings.append(
            Finding(
                id=hashlib.sha256(ascii((key, occurrences[key])).encode()).hexdigest()[:16],
                kind=kind,
                severity=severity,
                path=path,
                line=line,
                side=side,
                message=redact_secrets(message)[:_MAX_MESSAGE_CHARS]
                .encode(errors="backslashreplace")
                .decode(),
            )
        )
    return findings
