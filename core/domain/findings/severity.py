"""Compares findings with a severity threshold."""

from typing import get_args

from protocol.findings import FindingCounts, Severity

SEVERITIES: tuple[Severity, ...] = get_args(Severity)


def list_severities_from(min_severity: Severity) -> tuple[Severity, ...]:
    """Return `min_severity` and the severities above it."""
    return SEVERITIES[: SEVERITIES.index(min_severity) + 1]


def count_findings_from(counts: FindingCounts, min_severity: Severity) -> int:
    """Return the number of open findings that have at least `min_severity`."""
    return sum(getattr(counts, severity) for severity in list_severities_from(min_severity))
