"""Derives a report's recommendations and decision brief from the verdicts alone."""

from collections.abc import Sequence

from core.domain.search.evaluation import ProjectEvaluation, split_by_priority
from protocol.search import (
    ConstraintCheck,
    DecisionBrief,
    FeatureCoverage,
    FeatureStatus,
    ProjectReport,
    ProviderEvent,
    SearchSpec,
)

_GAPS: dict[FeatureStatus, str] = {
    "different": "works differently for",
    "missing": "says that it lacks",
    "unknown": "does not confirm",
}


def build_decision_brief(projects: Sequence[ProjectReport], events: Sequence[ProviderEvent]) -> DecisionBrief:
    """Summarize the best of `projects`. If a rate limit in `events` may explain a gap, the next step names it."""
    limit = next(
        (event.message for event in events if event.kind in ("rate_limit", "secondary_rate_limit")), None
    )
    if not projects or not projects[0].score:
        step = "Read the closest lines, add the words that these projects use as aliases, and run again."
        return DecisionBrief(best_project=None, confirmed=[], gaps=[], next_step=limit or step)
    best = projects[0]
    requested = [cell for cell in best.coverage if cell.priority != "excluded"]
    unproven = [
        cell.feature for cell in requested if cell.status != "supported" and cell.priority == "must_have"
    ]
    if best.tier == "reliable":
        step = f"Read the cited lines, then try {best.repo}."
    elif unproven and limit:
        step = limit
    elif unproven:
        step = f"Check {_format_names(unproven)} in {best.repo} yourself, or add aliases and run again."
    else:
        step = f"Decide whether you can accept {best.repo}. {best.recommendation}"
    return DecisionBrief(
        best_project=best.repo,
        confirmed=[cell.feature for cell in requested if cell.status == "supported"],
        gaps=[cell.feature for cell in requested if cell.status != "supported"],
        next_step=step,
    )


def list_objections(
    evaluation: ProjectEvaluation, spec: SearchSpec, constraints: Sequence[ConstraintCheck]
) -> list[str]:
    """List what keeps `evaluation` from `reliable`, other than an unproven must-have."""
    _, _, excluded = split_by_priority(evaluation, spec)
    objections = []
    if evaluation.is_link_list:
        objections.append("It is a list of links to other projects.")
    if excluded_features := [verdict.feature for verdict in excluded if verdict.status == "supported"]:
        objections.append(f"It has {_format_names(excluded_features)}, which you excluded.")
    # GitHub names no language for a repository of scripts or documents, and a local project has no record.
    blocking = [check for check in constraints if check.kind != "language" or check.status != "unknown"]
    return objections + [check.evidence for check in blocking if check.status != "met"]


def build_recommendation(
    evaluation: ProjectEvaluation, coverage: Sequence[FeatureCoverage], objections: Sequence[str]
) -> str:
    if evaluation.read == "none":
        return f"Not read. {evaluation.fault.message if evaluation.fault else 'It holds no files.'}"

    def list_features(status: FeatureStatus) -> list[str]:
        return [cell.feature for cell in coverage if cell.status == status and cell.priority != "excluded"]

    sentences = (
        [f"Its own text confirms {_format_names(list_features('supported'))}."]
        if list_features("supported")
        else []
    )
    sentences += [
        f"It {verb} {_format_names(list_features(status))}."
        for status, verb in _GAPS.items()
        if list_features(status)
    ]
    sentences += objections
    if evaluation.candidate.archived and "It is archived." not in objections:
        sentences.append("It is archived.")
    if evaluation.read == "partial":
        sentences.append("Only part of it was read.")
    return " ".join(sentences)


def _format_names(names: Sequence[str]) -> str:
    return ", ".join(f"“{name}”" for name in names)
