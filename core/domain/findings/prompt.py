"""Words findings as a prompt for the agent that made the change."""

from collections.abc import Sequence

from core.domain.markdown import format_code_span
from core.domain.paging import take_page
from protocol.findings import Finding
from protocol.limits import MAX_PROMPT_BYTES

_HEADING = (
    "## Findings\n\nAn automatic check of the change found the following. Fix the cause of each, or say why it is "
    "intended. Do not remove, skip or weaken a test or check to make it pass.\n"
)


def format_findings_prompt(findings: Sequence[Finding]) -> tuple[str, int]:
    """Return Markdown for as many of `findings` as fit a quarter of a prompt, and their number."""
    if not findings:
        return "", 0
    items, has_more = take_page(map(_format_finding, findings), len(findings), MAX_PROMPT_BYTES // 4)
    footer = [f"\n{len(findings) - len(items):,} more are not listed."] if has_more else []
    return "\n".join([_HEADING, *items, *footer, ""]), len(items)


def _format_finding(finding: Finding) -> str:
    side = ", line of the old version" if finding.side == "old" else ""
    location = format_code_span(f"{finding.path}:{finding.line}")
    return f"- {location} ({finding.severity}{side}): {' '.join(finding.message.split())}"
