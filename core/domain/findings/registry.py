"""Every detector, one to a line."""

from typing import Any

from core.domain.findings.checks.detector import CHECK_DETECTOR
from core.domain.findings.conflicts import detect_conflict_markers
from core.domain.findings.dependencies.detector import DEPENDENCY_DETECTOR
from core.domain.findings.detector import ChangeDetector, FileDetector
from core.domain.findings.moved_code import detect_changed_moves, summarize_moved_code
from core.domain.findings.secrets.detector import SECRET_DETECTOR
from core.domain.findings.suppressions import detect_suppressions, summarize_suppressions
from core.domain.findings.testing.detection import detect_test_changes
from core.domain.findings.testing.summaries import summarize_tests

type Detector = FileDetector | ChangeDetector[Any]

DETECTORS: tuple[Detector, ...] = (
    ChangeDetector(("moved_code_changed",), summarize_moved_code, detect_changed_moves),
    SECRET_DETECTOR,
    DEPENDENCY_DETECTOR,
    CHECK_DETECTOR,
    FileDetector(("conflict_marker",), detect_conflict_markers),
    ChangeDetector(
        ("test_removed", "test_skipped", "assertion_weakened"), summarize_tests, detect_test_changes
    ),
    ChangeDetector(("suppression_added",), summarize_suppressions, detect_suppressions),
)
