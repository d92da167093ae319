"""The Markdown of a report and of a failure. It holds no timing, so the same input gives the same text."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from core.domain.search.evaluation import list_prioritized_features
from protocol.search import (
    EvidenceReference,
    FeatureCoverage,
    FeatureSpec,
    Priority,
    ProjectReport,
    ProjectSummary,
    RunTrace,
    SearchDiagnostics,
    SearchReport,
    SearchSpec,
    SpecSource,
)

_PRIORITIES: dict[Priority, str] = {
    "must_have": "Must have",
    "nice_to_have": "Nice to have",
    "excluded": "Excluded",
}
_SOURCES: dict[SpecSource, str] = {
    "given": "The spec was given.",
    "llm": "The LLM wrote the spec.",
    "agent": "Your agent wrote the spec.",
    "parser": "The built-in parser read the request. It knows no synonyms: add aliases to find more.",
}
# Control characters drive a terminal, and direction marks reorder what is shown.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# Inline syntax, what GitHub turns into a link, mention or formula, and what opens a block at the start of a line.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]|^\d+[.)](?= |$)")


def format_summary(projects: Sequence[ProjectReport], read: int, is_partial: bool) -> str:
    reliable = [project.repo for project in projects if project.tier == "reliable"]
    if reliable:
        text = f"{', '.join(reliable)} {'has' if len(reliable) == 1 else 'have'} every must-have."
    elif projects and projects[0].score:
        text = f"No project is a confirmed match. The closest is {projects[0].repo}."
    elif read:
        text = "No project that was read is the kind asked for."
    else:
        text = "The searches found no project that could be read."
    text += f" {read} {'project was' if read == 1 else 'projects were'} read."
    return text + (" The run is partial, so something may have been missed." if is_partial else "")


def render_report(query: str, report: SearchReport, details: SearchDiagnostics, *, full: bool) -> str:
    """Render `report`, the answer to `query`. With `full`, add all evidence, the decision brief and the trace."""
    trace, projects = details.run_trace, report.top_projects
    blocks = [f"# Search: {escape_markdown(query)}", escape_markdown(report.summary)]
    if projects:
        blocks.append(_render_matrix(projects))
    for number, project in enumerate(projects, 1):
        blocks += _render_project(f"## {number}.", project, full)
    if report.also_read and not full:
        blocks += ["## Also read", "\n".join(map(_format_summary_line, report.also_read))]
    blocks += _render_requirement(details.requirement, details.requirement_source, report, full)
    blocks += _render_agent_offer(report.suggested_agents)
    blocks += _render_faults(trace)
    if full or not projects:
        blocks += _render_searches(trace)
    if full:
        blocks += _render_decision(details)
        if details.other_projects:
            blocks.append("## Also read")
        for project in details.other_projects:
            blocks += _render_project("###", project, full)
        blocks += _render_stages(trace)
    return "\n\n".join(blocks) + "\n"


def render_failure(query: str, summary: str, retryable: bool, trace: RunTrace) -> str:
    advice = "Running it again may work." if retryable else "Running it again unchanged will not help."
    blocks = [f"# Search failed: {escape_markdown(query)}", escape_markdown(summary), advice]
    return (
        "\n\n".join([*blocks, *_render_stages(trace), *_render_faults(trace), *_render_searches(trace)])
        + "\n"
    )


def escape_markdown(text: str) -> str:
    """Return `text` on one line, with Markdown syntax escaped and terminal control characters removed."""
    return _MARKUP.sub(_escape_match, " ".join(_INVISIBLE.sub(" ", text).split()))


def _escape_match(match: re.Match[str]) -> str:
    # Not every renderer honours a backslash before a tag.
    return "&lt;" if match[0] == "<" else f"{match[0][:-1]}\\{match[0][-1]}"


def _format_link(text: str, url: str | None) -> str:
    if url is None or not url.startswith(("https://", "http://")):
        return escape_markdown(text)
    return f"[{escape_markdown(text)}]({quote(url, safe=':/?#=%')})"


def _format_label(cell: FeatureCoverage) -> str:
    note = "" if cell.priority == "must_have" else f" ({_PRIORITIES[cell.priority].lower()})"
    return escape_markdown(cell.feature) + note


def _render_matrix(projects: Sequence[ProjectReport]) -> str:
    rows = [
        ["Feature", *(escape_markdown(project.repo) for project in projects)],
        ["---"] * (len(projects) + 1),
    ]
    for cells in zip(*(project.coverage for project in projects), strict=True):
        rows.append([_format_label(cells[0]), *(cell.status for cell in cells)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _render_project(heading: str, project: ProjectReport, full: bool) -> Iterator[str]:
    yield f"{heading} {_format_link(project.repo, project.url)}: {project.tier}, score {project.score}"
    stars = None if project.stars is None else f"{project.stars:,} stars"
    commit = project.commit and f"commit {project.commit[:10]}"
    if facts := [
        fact for fact in (project.description, project.language, project.license, stars, commit) if fact
    ]:
        yield " · ".join(map(escape_markdown, facts))
    yield escape_markdown(project.recommendation)
    if project.read != "none":
        lines = [line for cell in project.coverage for line in _format_evidence(cell, full)]
        lines += [
            f"- **{check.kind}**: {check.status}. {escape_markdown(check.evidence)}"
            for check in project.constraints
        ]
        yield "\n".join(lines)


def _format_evidence(cell: FeatureCoverage, full: bool) -> list[str]:
    opening = f"- **{_format_label(cell)}**: {cell.status}"
    if cell.references:
        return [f"{opening}, {_format_reference(one)}" for one in cell.references[: None if full else 1]]
    if not cell.closest:
        return [f"{opening}. No line that was read comes close."]
    return [
        f"{opening}. The closest lines, unverified:",
        *(f"  - {_format_reference(one)}" for one in cell.closest),
    ]


def _format_summary_line(project: ProjectSummary) -> str:
    if project.closest:
        detail = f"unverified, {_format_reference(project.closest)}"
    else:
        detail = "could not be read" if project.read == "none" else "no line comes close"
    return f"- {_format_link(project.repo, project.url)}: {detail}"


def _render_agent_offer(agents: Sequence[str]) -> list[str]:
    if not agents:
        return []
    command = f"workbench call settings/update {shlex.quote(json.dumps({'searchAgent': agents[0]}))}"
    offer = (
        f"Your agent ({escape_markdown(', '.join(agents))}) can write the spec, with the synonyms that the parser "
        "lacks. It gets only the request, and every permission is denied. To use it from now on:"
    )
    return ["## A better spec", offer, f"    {_INVISIBLE.sub(' ', command)}"]


def _format_reference(reference: EvidenceReference) -> str:
    location = reference.locator + (f":{reference.line_start}" if reference.line_start else "")
    return f"{_format_link(location, reference.url)}: {escape_markdown(f'“{reference.excerpt}”')}"


def _render_requirement(spec: SearchSpec, source: SpecSource, report: SearchReport, full: bool) -> list[str]:
    def describe_feature(feature: FeatureSpec) -> str:
        aliases = [alias for alias in feature.aliases if alias != feature.feature]
        notes = [f"also {', '.join(aliases)}"] if aliases else []
        notes += [f"in one statement: {' + '.join(feature.components)}"] if feature.components else []
        return escape_markdown(feature.feature + (f" ({'; '.join(notes)})" if full and notes else ""))

    lines = [
        f"- {label}: {'; '.join(features)}"
        for priority, label in _PRIORITIES.items()
        if (
            features := [
                describe_feature(feature)
                for kind, feature in list_prioritized_features(spec)
                if kind == priority
            ]
        )
    ]
    notes = {
        "Language": spec.language,
        "Licence": spec.license,
        "Maintenance": spec.maintained and "a push within a year",
        "Spelling": "; ".join(f"“{one.typed}” read as “{one.corrected}”" for one in report.corrections),
        "Not used": "; ".join(f"“{text}”" for text in report.ignored),
    }
    lines += [f"- {label}: {escape_markdown(text)}" for label, text in notes.items() if text]
    return ["## How the request was read", _SOURCES[source], "\n".join(lines)]


def _render_section(title: str, lines: Sequence[str]) -> list[str]:
    return (
        [f"## {title}", "\n".join(f"- {escape_markdown(line)}" for line in dict.fromkeys(lines))]
        if lines
        else []
    )


def _render_faults(trace: RunTrace) -> list[str]:
    return _render_section("What went wrong", [f"{e.operation}: {e.message}" for e in trace.provider_events])


def _render_searches(trace: RunTrace) -> list[str]:
    lines = [
        f"{one.channel}: {one.query} ({f'{one.results} found' if one.status == 'completed' else one.status})"
        for one in trace.queries
    ]
    return _render_section("What was searched", lines)


def _render_stages(trace: RunTrace) -> list[str]:
    lines = [f"{stage.name}: {stage.status}. {stage.summary}".replace("_", " ") for stage in trace.stages]
    return _render_section("Stages", lines)


def _render_decision(details: SearchDiagnostics) -> list[str]:
    brief = details.decision_brief
    lines = [
        f"Best project: {brief.best_project or 'none'}",
        f"Confirmed: {'; '.join(brief.confirmed) or 'nothing'}",
        f"Gaps: {'; '.join(brief.gaps) or 'none'}",
        f"Next step: {brief.next_step}",
    ]
    return _render_section("Decision", lines)
