"""Aggregates the findings for each feature into one status, and selects the lines to cite."""

import re
from collections.abc import Sequence
from dataclasses import replace

from core.domain.search.gate.citations import make_citation
from core.domain.search.gate.file_kinds import get_file_kind
from core.domain.search.gate.findings import (
    WEIGHT_DECLARED,
    WEIGHT_DEFINITE,
    WEIGHT_EXPLICIT,
    WEIGHT_MINIMAL,
    WEIGHT_SUFFICIENT,
    WEIGHT_WEAK,
    Finding,
    Stance,
)
from core.domain.search.gate.model import Citation, Feature, ProjectContent, Status, Verdict
from core.domain.search.gate.phrases import MIN_CLAIM_COVERAGE, NEAR
from core.domain.search.gate.query import Query, build_queries
from core.domain.search.gate.repository_index import RepositoryIndex
from core.domain.search.gate.tokenization import split_terms

_MAX_REFERENCES = 3
_MAX_CLOSEST = 3
# Only so many claims add up, so that a common word does not prove itself by being common.
_PROSE_SHARES = (1, 0.75, 0.5)
_SOURCE_CLAIMS = 4
_MIN_LOCATION_COUNT = 3
# Spelled as no ordinary word is: "zstd", "gRPC", "BM25".
_NAME = re.compile(r"^[^aeiouy]+$|.[A-Z\d]")


def judge_features(content: ProjectContent, features: Sequence[Feature]) -> list[Verdict]:
    repository = RepositoryIndex(content)
    return [_judge_feature(repository, feature) for feature in features]


def is_link_list(content: ProjectContent) -> bool:
    """Return whether `content` is a list of links to other projects, with no product of its own."""
    return RepositoryIndex(content).is_link_list


def _judge_feature(repository: RepositoryIndex, feature: Feature) -> Verdict:
    query, component_queries = build_queries(feature, repository.get_idf)
    findings = list(repository.iter_findings(query))
    status, proof = _decide_status(repository, query, findings)
    components = tuple(
        name
        for name, part in component_queries.items()
        if status == "supported"
        or _decide_status(repository, part, list(repository.iter_findings(part)))[0] == "supported"
    )

    def cite_findings(cited: list[Finding]) -> tuple[Citation, ...]:
        return tuple(make_citation(finding, repository.content, query.find_matches) for finding in cited)

    mention_count = sum(finding.coverage >= MIN_CLAIM_COVERAGE for finding in findings) - len(proof)
    references = cite_findings(proof[:_MAX_REFERENCES])
    resemblance = query.measure_overlap(repository.introduction)
    verdict = Verdict(feature.name, status, references, components, mention_count, resemblance)
    if status != "unknown":
        return replace(verdict, strength=proof[0].weight / WEIGHT_DECLARED)
    has_matches = bool(findings)
    if not has_matches:
        # Aliases, components and an absence ("no jQuery") match only in full, but any of their words comes close.
        words = " ".join(word for side in split_terms(feature.name) for word in side if word != "no")
        query, _ = build_queries(Feature(words, translations=feature.translations), repository.get_idf)
        findings = list(repository.iter_findings(query))
    closest = _select_closest(findings)
    return replace(
        verdict,
        closest=cite_findings(closest),
        strength=max((finding.coverage for finding in closest), default=0) if has_matches else 0,
    )


def _select_closest(findings: list[Finding]) -> list[Finding]:
    """Select the most relevant `findings`, one for each location and few from any one file."""

    def rate_finding(finding: Finding) -> float:
        return finding.coverage + 0.15 * finding.weight + 0.1 * _is_prose(finding)

    closest: list[Finding] = []
    for finding in sorted(findings, key=rate_finding, reverse=True):
        same_file = [other.lines for other in closest if other.path == finding.path]
        if finding.lines not in same_file and len(same_file) < _MAX_CLOSEST - 1:
            closest.append(finding)
    return closest[:_MAX_CLOSEST]


def _decide_status(
    repository: RepositoryIndex, query: Query, findings: list[Finding]
) -> tuple[Status, list[Finding]]:
    if repository.is_link_list:
        return "unknown", []
    claims, denials, contrasts = (
        _rank_findings(findings, stance) for stance in ("claim", "denial", "contrast")
    )
    if any(finding.weight >= WEIGHT_SUFFICIENT for finding in (*denials, *contrasts)):
        claims = [claim for claim in claims if claim.coverage == 1]
    in_prose = [claim for claim in claims if _is_prose(claim)]
    in_source = [claim for claim in claims if not _is_prose(claim)]
    support = _sum_prose_support(in_prose) + _sum_source_support(in_source)
    needed = max([WEIGHT_SUFFICIENT, *(contrast.weight for contrast in contrasts)])
    if support >= needed and not (denials and _is_denial_stronger(denials[0], in_prose, support)):
        is_proved = _is_corroborated(repository, query, in_prose, findings)
        return ("supported", in_prose + in_source) if is_proved else ("unknown", [])
    # A denial deep in the docs is often of one mode or option, so any claim leaves the question open.
    is_disputed = bool(denials) and support > WEIGHT_WEAK and "/" in denials[0].path.removeprefix(".github/")
    if (
        denials
        and not is_disputed
        and denials[0].weight
        >= (WEIGHT_EXPLICIT * NEAR if support > WEIGHT_WEAK else WEIGHT_WEAK + WEIGHT_MINIMAL)
    ):
        return "missing", denials
    if contrasts and contrasts[0].weight > WEIGHT_WEAK:
        return "different", contrasts
    return "unknown", []


def _sum_prose_support(claims: list[Finding]) -> float:
    """Sum the weights of the best `claims`, with diminishing shares. Incidental ones alone stay insufficient."""
    total = sum(share * claim.weight for share, claim in zip(_PROSE_SHARES, claims, strict=False))
    is_passing = all(
        claim.weight < WEIGHT_WEAK + WEIGHT_MINIMAL if claim.word_count == 1 else claim.weight <= WEIGHT_WEAK
        for claim in claims
    )
    return min(total, WEIGHT_WEAK) if is_passing else total


def _is_corroborated(
    repository: RepositoryIndex, query: Query, claims: list[Finding], findings: list[Finding]
) -> bool:
    """Return whether `claims` need no corroboration, or `findings` have some in the source or a manifest.

    A README speaks of much besides its product, and what the product does leaves some word in its source.
    """
    code = (finding for finding in findings if get_file_kind(finding.path) not in ("readme", "docs"))
    if any(finding.coverage >= MIN_CLAIM_COVERAGE for finding in code) or not repository.has_source:
        return True
    if any(claim.is_self_sufficient for claim in claims):
        return True
    # Source is in English, so it cannot echo another language.
    if not all(map(str.isascii, claims[0].aliases)):
        return len(claims) >= _MIN_LOCATION_COUNT
    is_titled = claims[0].word_count > 1 and claims[0].weight >= WEIGHT_EXPLICIT * NEAR
    return is_titled and repository.has_terms_in_source(query)


def _sum_source_support(claims: list[Finding]) -> float:
    """Sum the weights of `claims`. They suffice only with definitions, or a file named after the feature."""
    definitions = [claim for claim in claims if claim.is_definition]
    locations = len(definitions) + 2 * any(claim.lines is None for claim in claims)
    is_distinct = any(claim.word_count > 1 or _NAME.search(claim.aliases[0]) for claim in definitions)
    is_recurring = (
        sum(claim.word_count > 1 and not claim.is_comment for claim in claims) >= _MIN_LOCATION_COUNT
    )
    is_built = is_distinct or is_recurring or (definitions and locations >= _MIN_LOCATION_COUNT)
    return min(
        _sum_weights(claims[:_SOURCE_CLAIMS]),
        WEIGHT_SUFFICIENT if is_built else WEIGHT_WEAK if locations or len(claims) > 1 else WEIGHT_MINIMAL,
    )


def _is_denial_stronger(denial: Finding, claims: list[Finding], support: float) -> bool:
    """Return whether `denial` beats `claims`. An explicit one yields only to an equal; a weak one to `support`."""
    if denial.weight < WEIGHT_EXPLICIT:
        return support < min(1.5 * denial.weight, WEIGHT_DEFINITE)
    rivals = [
        claim for claim in claims if claim.word_count >= denial.word_count or claim.weight > denial.weight
    ]
    is_matched = rivals and rivals[0].weight >= denial.weight
    return not is_matched and _sum_prose_support(rivals) < 1.3 * denial.weight


def _rank_findings(findings: list[Finding], stance: Stance) -> list[Finding]:
    """Return the `findings` of `stance`, one for each location, by descending weight and coverage."""
    locations: dict[tuple[str, tuple[int, int] | None], Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.weight * finding.coverage):
        if finding.stance == stance:
            locations.setdefault((finding.path, finding.lines), finding)
    return list(locations.values())


def _is_prose(finding: Finding) -> bool:
    return get_file_kind(finding.path) in ("readme", "docs", "manifest")


def _sum_weights(findings: list[Finding]) -> float:
    return sum(finding.weight for finding in findings)
