"""Findings as lines of text, shared by `check` and `run`."""

from collections.abc import Iterator

from app_server.cli.context import CommandContext
from app_server.cli.output import Color, Colorizer, format_file_count
from protocol.findings import ReviewCheckResult, Severity

# The exit status of `check` and `run` for a finding at or above `--fail-on`.
FINDINGS_EXIT_CODE = 5
_SEVERITY_COLORS: dict[Severity, Color] = {"high": "red", "medium": "yellow", "low": "dim"}


def format_findings(context: CommandContext, result: ReviewCheckResult, colorize: Colorizer) -> Iterator[str]:
    """Yield a `path:line:` line for each finding, a line for each unchecked file, and the totals."""
    for finding in result.findings:
        location = colorize(f"{context.to_display_path(finding.path)}:{finding.line}:", "cyan")
        severity = colorize(f"{finding.severity}:", _SEVERITY_COLORS[finding.severity])
        side = " (line of the old version)" * (finding.side == "old")
        yield f"{location} {severity} {colorize(finding.message)}{side} {colorize(f'[{finding.kind}]', 'dim')}"
    for file in result.unchecked:
        yield f"{colorize(f'{context.to_display_path(file.path)}:', 'cyan')} unchecked: {colorize(file.message)}"
    counts = result.counts
    totals = ", ".join(f"{count:,} {name}" for name, count in counts if count and name in _SEVERITY_COLORS)
    parts = [f"{f'Findings: {totals}' if totals else 'No findings'} in {format_file_count(counts.files)}"]
    if counts.dismissed:
        parts.append(f"{counts.dismissed:,} dismissed")
    if counts.unchecked:
        parts.append(f"{format_file_count(counts.unchecked)} not fully checked")
    yield f"{'; '.join(parts)}."
