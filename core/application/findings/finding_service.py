"""The methods that check a diff, dismiss a finding, and word findings as a prompt."""

from core.application.findings.checker import FindingChecker
from core.application.review.review_service import publish_review_change
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain.findings.prompt import format_findings_prompt
from core.domain.paging import decode_cursor, encode_cursor, take_page
from protocol.base import Accepted
from protocol.findings import (
    MAX_FINDINGS_PER_PAGE,
    FindingDismissParams,
    FindingExportParams,
    FindingExportResult,
    ReviewCheckParams,
    ReviewCheckResult,
)
from protocol.limits import MAX_PAGE_BYTES

_MAX_UNCHECKED_PAGE_BYTES = MAX_PAGE_BYTES // 4


@method("review/check", Order.LONG)
async def check_change(
    context: RequestContext, params: ReviewCheckParams, finding_checker: FindingChecker
) -> ReviewCheckResult:
    """Return what a reviewer should see in a diff, the most severe first: secrets, removed or skipped tests,
    weakened assertions and the other kinds in findings.md. It runs nothing, so the project may be untrusted.
    """
    offsets = decode_cursor(params.cursor, int, int) if params.cursor else (0, 0)
    finding_offset, unchecked_offset = (max(offset, 0) for offset in offsets)
    report = await finding_checker.check_diff(context, params)
    listed = report.findings if params.include_dismissed else report.list_open_findings()
    findings, has_more_findings = take_page(
        listed[finding_offset:], params.limit, MAX_PAGE_BYTES - _MAX_UNCHECKED_PAGE_BYTES
    )
    unchecked, has_more_unchecked = take_page(
        report.unchecked[unchecked_offset:], MAX_FINDINGS_PER_PAGE, _MAX_UNCHECKED_PAGE_BYTES
    )
    next_cursor = encode_cursor(finding_offset + len(findings), unchecked_offset + len(unchecked))
    return ReviewCheckResult(
        findings=findings,
        unchecked=unchecked,
        counts=report.count_findings(),
        next_cursor=next_cursor if has_more_findings or has_more_unchecked else None,
    )


@method("finding/dismiss", Order.CHANGE)
def dismiss_finding(context: RequestContext, params: FindingDismissParams) -> Accepted:
    """Dismiss a finding in this Thread until its lines change, or restore it. Other clients get a
    `thread.updated` event with `findingId`.
    """
    context.database.dismissed_findings.set_dismissed(params.thread_id, params.finding_id, params.dismissed)
    publish_review_change(context, {"findingId": params.finding_id})
    return Accepted(accepted=True)


@method("finding/export", Order.LONG)
async def export_findings(
    context: RequestContext, params: FindingExportParams, finding_checker: FindingChecker
) -> FindingExportResult:
    """Return a diff's findings that are not dismissed as a Markdown prompt for an agent, as many as fit."""
    report = await finding_checker.check_diff(context, params)
    markdown, count = format_findings_prompt(report.list_open_findings(params.min_severity))
    return FindingExportResult(markdown=markdown, count=count)
