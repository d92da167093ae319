"""Checks a spec's language, licence and maintenance against the repository's record."""

import re
from collections.abc import Iterator
from datetime import date

from core.domain.search.candidates import Candidate
from core.domain.search.languages import matches_language
from protocol.search import ConstraintCheck, ConstraintKind, SearchSpec

MAX_IDLE_DAYS = 365
_LICENSE_FAMILIES = {
    "permissive": ("mit", "isc", "apache", "bsd", "0bsd", "zlib", "cc0", "unlicense", "bsl"),
    "copyleft": ("gpl", "agpl", "lgpl", "mpl", "eupl", "epl"),
}


def check_constraints(candidate: Candidate, spec: SearchSpec, today: date) -> list[ConstraintCheck]:
    """Check each constraint of `spec` against the record of `candidate`, as of `today`."""
    return list(_iter_checks(candidate, spec, today))


def _iter_checks(candidate: Candidate, spec: SearchSpec, today: date) -> Iterator[ConstraintCheck]:
    def make_check(
        kind: ConstraintKind, expected: str, is_met: bool | None, evidence: str
    ) -> ConstraintCheck:
        if is_met is None:
            subject = "last push" if kind == "maintenance" else kind
            evidence = (
                f"Its record gives no {subject}."
                if not candidate.project_id
                else f"Its {subject} was not checked: a local project has no record."
            )
        status = "unknown" if is_met is None else "met" if is_met else "unmet"
        return ConstraintCheck(kind=kind, expected=expected, status=status, evidence=evidence)

    if spec.language:
        is_met = (
            matches_language(spec.language, candidate.language, candidate.labels)
            if candidate.language
            else None
        )
        evidence = f"It is written in {candidate.language}" + ("." if is_met else f", not {spec.language}.")
        yield make_check("language", spec.language, is_met, evidence)
    if spec.license:
        is_met = _matches_license(spec.license, candidate.license) if candidate.license else None
        evidence = f"Its licence is {candidate.license}" + (
            "." if is_met else f"; you asked for {spec.license}."
        )
        yield make_check("license", spec.license, is_met, evidence)
    if spec.maintained:
        pushed = re.match(r"\d{4}-\d\d-\d\d", candidate.pushed_at or "")
        is_met = pushed[0] >= str(date.fromordinal(today.toordinal() - MAX_IDLE_DAYS)) if pushed else None
        evidence = f"Its last push was on {pushed and pushed[0]}" + ("." if is_met else ", over a year ago.")
        if candidate.archived:
            is_met, evidence = False, "It is archived."
        yield make_check("maintenance", "a push within a year", is_met, evidence)


def _matches_license(expected: str, spdx_id: str) -> bool:
    """Return whether `spdx_id` is one of the licences or families in `expected`, or with "not", none of them."""
    names = expected.lower().removeprefix("not ").split(" or ")
    prefixes = [
        _normalize_license(prefix) for name in names for prefix in _LICENSE_FAMILIES.get(name, (name,))
    ]
    is_negated = expected.lower().startswith("not ")
    # Whoever rules out the GPL rules out the stricter AGPL too.
    prefixes += ["agpl"] if is_negated and "gpl" in prefixes else []
    return _normalize_license(spdx_id).startswith(tuple(prefixes)) != is_negated


def _normalize_license(name: str) -> str:
    return re.sub(r"[ .-]|v(?=\d)", "", name.lower())
