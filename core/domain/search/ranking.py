"""Derives each project's score, tier and rank from the gate's verdicts. It never changes a status."""

from collections.abc import Sequence
from datetime import date
from urllib.parse import quote

from core.domain.search.constraints import check_constraints
from core.domain.search.evaluation import ProjectEvaluation, list_prioritized_features, split_by_priority
from core.domain.search.gate import Citation, Verdict
from core.domain.search.recommendations import build_recommendation, list_objections
from protocol.paths import from_wire
from protocol.search import EvidenceReference, FeatureCoverage, ProjectReport, SearchSpec, Tier

SCORE_CAPS: dict[Tier, int] = {"reliable": 100, "reference": 69, "adjacent": 39}
_UNMET_CONSTRAINT_FACTOR = 0.5


def compute_evidence_score(evaluation: ProjectEvaluation, spec: SearchSpec) -> int:
    """Score `evaluation`: up to 70 for must-haves, 10 for nice-to-haves, and 20 for its introduction.

    The introduction says what kind of project it is. A large manual mentions much that is not its purpose.
    """
    if evaluation.is_link_list:
        return 0
    required, wished, _ = split_by_priority(evaluation, spec)
    core = _compute_mean([_score_verdict(verdict) for verdict in required])
    extras = _compute_mean([verdict.status == "supported" for verdict in wished]) if wished else core
    resemblance = (required[0].resemblance + _compute_mean([verdict.resemblance for verdict in required])) / 2
    return round(70 * core + 10 * extras + 20 * resemblance)


def is_lead(evaluation: ProjectEvaluation, spec: SearchSpec) -> bool:
    """Return whether `evaluation` is, or is close to, the kind of project that `spec` requests."""
    required, _, _ = split_by_priority(evaluation, spec)
    shown = [verdict.status in ("supported", "different") for verdict in required]
    touched = [
        verdict.status != "unknown" or verdict.mentions > 0 or verdict.resemblance >= 0.5
        for verdict in required
    ]
    subject = required[0]
    is_close = (
        touched[0]
        and _compute_mean(touched) > 0.5
        and (any(shown) or (subject.mentions and subject.resemblance))
    )
    return not evaluation.is_link_list and bool(
        shown[0] or _compute_mean(shown) > 0.5 or subject.resemblance > 0.5 or is_close
    )


def build_project_report(evaluation: ProjectEvaluation, spec: SearchSpec, today: date) -> ProjectReport:
    """Build the report of `evaluation`, with the maintenance that `spec` may require judged as of `today`."""
    candidate = evaluation.candidate
    required, _, _ = split_by_priority(evaluation, spec)
    share = (
        0
        if evaluation.is_link_list
        else _compute_mean([verdict.status == "supported" for verdict in required])
    )
    constraints = check_constraints(candidate, spec, today)
    objections = list_objections(evaluation, spec, constraints)
    score: float = compute_evidence_score(evaluation, spec)
    score *= _UNMET_CONSTRAINT_FACTOR ** sum(check.status == "unmet" for check in constraints)
    tier: Tier = "reliable" if share == 1 and not objections else "reference" if share >= 0.5 else "adjacent"
    coverage = [
        FeatureCoverage(
            feature=feature.feature,
            priority=priority,
            status=verdict.status,
            references=[_to_reference(citation, evaluation) for citation in verdict.references],
            closest=[_to_reference(citation, evaluation) for citation in verdict.closest],
        )
        for (priority, feature), verdict in zip(
            list_prioritized_features(spec), evaluation.verdicts, strict=True
        )
    ]
    return ProjectReport(
        repo=candidate.name,
        project_id=candidate.project_id,
        url=candidate.url,
        commit=evaluation.commit,
        description=candidate.description,
        stars=candidate.stars,
        language=candidate.language,
        license=candidate.license,
        archived=candidate.archived,
        found_by=list(candidate.found_by),
        read=evaluation.read,
        files_read=evaluation.files_read,
        tier=tier,
        score=round(score * SCORE_CAPS[tier] / 100),
        core_confirmed=share == 1,
        objections=objections,
        recommendation=build_recommendation(evaluation, coverage, objections),
        coverage=coverage,
        constraints=constraints,
    )


def rank_projects(projects: Sequence[ProjectReport]) -> list[ProjectReport]:
    """Sort `projects` by tier and score. Archival and stars only break ties."""
    return sorted(
        projects, key=lambda p: (-SCORE_CAPS[p.tier], -p.score, p.archived, -(p.stars or 0), p.repo)
    )


def select_top_projects(
    evaluations: Sequence[ProjectEvaluation], spec: SearchSpec, max_count: int | None, today: date
) -> tuple[list[ProjectReport], list[ProjectReport]]:
    """Return the best `max_count` leads among `evaluations`, and the rest. With None, every project is in the
    top.
    """
    assessed = [
        (build_project_report(one, spec, today), max_count is None or is_lead(one, spec))
        for one in evaluations
    ]
    top = rank_projects([project for project, is_shown in assessed if is_shown])[:max_count]
    return top, rank_projects([project for project, _ in assessed if project not in top])


def _score_verdict(verdict: Verdict) -> float:
    if verdict.status == "unknown":
        is_mentioned = verdict.mentions or len(verdict.found_components) > 1
        return (
            (0.15 if is_mentioned else 0)
            + 0.35 * verdict.strength**2
            + (0.2 * verdict.resemblance if verdict.resemblance >= 0.5 else 0)
        )
    return {"supported": 0.7 + 0.3 * verdict.strength, "different": 0.3, "missing": 0}[verdict.status]


def _compute_mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def _to_reference(citation: Citation, evaluation: ProjectEvaluation) -> EvidenceReference:
    url = None
    if citation.kind == "record":
        url = evaluation.candidate.url
    elif evaluation.candidate.project_id is None:
        path = quote(from_wire(citation.locator))
        url = f"{evaluation.candidate.url}/blob/{evaluation.commit or 'HEAD'}/{path}"
        if citation.line_start is not None:
            # GitHub renders documents, and only their plain view has line anchors.
            url += f"{'' if citation.kind == 'source' else '?plain=1'}#L{citation.line_start}"
            url += f"-L{citation.line_end}" if citation.line_end not in (None, citation.line_start) else ""
    return EvidenceReference(
        kind=citation.kind,
        locator=citation.locator,
        excerpt=citation.excerpt,
        matched_aliases=list(citation.matched_aliases),
        line_start=citation.line_start,
        line_end=citation.line_end,
        url=url,
    )
