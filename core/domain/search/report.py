"""Puts a run's outcome into the one report, or the one failure artifact, that every interface shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.domain.paging import measure_json_bytes
from core.domain.search import markdown_report
from core.domain.search.parser import ParsedRequest
from core.domain.search.recommendations import build_decision_brief
from protocol.search import (
    FailureClass,
    ProjectReport,
    ProjectSummary,
    RunTrace,
    SearchDiagnostics,
    SearchFailure,
    SearchReport,
    SearchUsage,
    SpecSource,
    SpellingCorrection,
)


@dataclass(frozen=True)
class Outcome:
    query: str
    request: ParsedRequest
    source: SpecSource
    top: Sequence[ProjectReport]
    others: Sequence[ProjectReport]
    trace: RunTrace
    usage: SearchUsage
    suggested_agents: Sequence[str]


def build_report(outcome: Outcome, diagnostics: bool, max_bytes: int) -> SearchReport | None:
    """Return the most detailed report of `outcome` within `max_bytes`, or None. A claim always keeps one
    reference.
    """
    lean = replace(
        outcome, top=_truncate_references(outcome.top), others=_truncate_references(outcome.others)
    )
    for version, full_text in ((outcome, diagnostics), (outcome, False), (lean, False)):
        report = _assemble_report(version, diagnostics, full_text)
        if measure_json_bytes(report) <= max_bytes:
            return report
    return None


def build_failure(
    query: str, failure_class: FailureClass, retryable: bool, trace: RunTrace, usage: SearchUsage
) -> SearchFailure:
    failed = next(stage for stage in trace.stages if stage.status == "failed")
    return SearchFailure(
        failure_class=failure_class,
        stage=failed.name,
        summary=failed.summary,
        retryable=retryable,
        stages_done=[stage.name for stage in trace.stages if stage.status in ("completed", "partial")],
        stages_not_started=[stage.name for stage in trace.stages if stage.status == "not_started"],
        report_markdown=markdown_report.render_failure(query, failed.summary, retryable, trace),
        usage=usage,
        run_trace=trace,
    )


def _assemble_report(outcome: Outcome, diagnostics: bool, full_text: bool) -> SearchReport:
    details = SearchDiagnostics(
        requirement=outcome.request.spec,
        requirement_source=outcome.source,
        decision_brief=build_decision_brief(outcome.top, outcome.trace.provider_events),
        other_projects=list(outcome.others),
        run_trace=outcome.trace,
    )
    is_partial = outcome.trace.status == "partial"
    read = sum(project.read != "none" for project in [*outcome.top, *outcome.others])
    report = SearchReport(
        status="partial" if is_partial else "completed",
        summary=markdown_report.format_summary(outcome.top, read, is_partial),
        report_markdown="",
        top_projects=list(outcome.top),
        also_read=[_summarize_project(project) for project in outcome.others],
        ignored=outcome.request.ignored,
        corrections=[
            SpellingCorrection(typed=typed, corrected=corrected)
            for typed, corrected in outcome.request.corrections.items()
        ],
        suggested_agents=list(outcome.suggested_agents),
        usage=outcome.usage,
        diagnostics=details if diagnostics else None,
    )
    report.report_markdown = markdown_report.render_report(outcome.query, report, details, full=full_text)
    return report


def _summarize_project(project: ProjectReport) -> ProjectSummary:
    must_haves = (cell for cell in project.coverage if cell.priority == "must_have")
    lines = (line for cell in must_haves for line in (*cell.references, *cell.closest))
    return ProjectSummary(repo=project.repo, url=project.url, read=project.read, closest=next(lines, None))


def _truncate_references(projects: Sequence[ProjectReport]) -> list[ProjectReport]:
    copies = [project.model_copy(deep=True) for project in projects]
    for project in copies:
        for cell in project.coverage:
            del cell.references[1:], cell.closest[1:]
    return copies
