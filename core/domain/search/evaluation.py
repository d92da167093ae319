"""Evaluates one project against a spec with the gate."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from core.domain.search.candidates import Candidate
from core.domain.search.faults import ProviderFault
from core.domain.search.gate import (
    Feature,
    ProjectContent,
    Verdict,
    get_readable_kind,
    is_link_list,
    judge_features,
    judge_rival,
    split_terms,
)
from core.domain.search.lexicon.dictionary import translate_to_chinese, translate_to_english
from core.domain.search.lexicon.words import HAN_RUN
from protocol.search import MAX_PHRASE_CHARS, FeatureSpec, Priority, ReadDepth, SearchSpec

# The share of a README's characters. Markup and links make up most of a Chinese one too.
_MIN_CHINESE_SHARE = 0.02


@dataclass(frozen=True)
class ProjectEvaluation:
    """The gate's verdicts for one project, in the order of `list_prioritized_features`."""

    candidate: Candidate
    verdicts: Sequence[Verdict]
    is_link_list: bool
    files_read: int
    read: ReadDepth = "full"
    commit: str | None = None
    fault: ProviderFault | None = None


def list_must_haves(spec: SearchSpec) -> list[FeatureSpec]:
    """List the must-haves of `spec`, and last the one that stands for its `alternative_to`."""
    rival = [FeatureSpec(feature=f"alternative to {spec.alternative_to}"[:MAX_PHRASE_CHARS])]
    return [*spec.must_have, *(rival if spec.alternative_to else [])]


def list_prioritized_features(spec: SearchSpec) -> list[tuple[Priority, FeatureSpec]]:
    groups: dict[Priority, list[FeatureSpec]] = {
        "must_have": list_must_haves(spec),
        "nice_to_have": spec.nice_to_have,
        "excluded": spec.exclusions,
    }
    return [(priority, feature) for priority, features in groups.items() for feature in features]


def to_gate_features(features: Sequence[FeatureSpec], content: ProjectContent) -> list[Feature]:
    """Convert `features`, and translate each name into the language of the README in `content` if that differs."""
    is_chinese = _has_chinese_readme(content)
    return [
        Feature(
            one.feature,
            tuple(one.aliases),
            {name: tuple(words) for name, words in one.components.items()},
            translate_terms(one.feature, to_chinese=is_chinese),
        )
        for one in features
    ]


def translate_terms(phrase: str, *, to_chinese: bool) -> dict[str, tuple[str, ...]]:
    """Return the English words for each Chinese word of `phrase`, and with `to_chinese` the reverse too."""
    words = [word.lower() for side in split_terms(phrase) for word in side]
    translations = {
        word: translate_to_english(word) for word in words if HAN_RUN.match(word) and len(word) > 1
    }
    if to_chinese:
        english = [
            word for word in (*words, *map(" ".join, pairwise(words))) if re.fullmatch("[a-z -]{3,}", word)
        ]
        translations |= {word: translate_to_chinese(word) for word in english}
    return translations


def _has_chinese_readme(content: ProjectContent) -> bool:
    paths = (
        path for path in content.texts if "readme" in path.lower() and get_readable_kind(path, 1) == "readme"
    )
    readme = content.texts.get(min(paths, key=len, default=""), b"").decode(errors="replace")
    return sum(map(len, HAN_RUN.findall(readme))) > len(readme) * _MIN_CHINESE_SHARE


def evaluate_project(candidate: Candidate, content: ProjectContent, spec: SearchSpec) -> ProjectEvaluation:
    """Judge each feature of `spec` against the `content` of `candidate`. This is CPU-bound."""
    features = to_gate_features([*spec.must_have, *spec.nice_to_have, *spec.exclusions], content)
    verdicts = judge_features(content, features)
    if spec.alternative_to:
        rival_verdict = judge_rival(content, list_must_haves(spec)[-1].feature, spec.alternative_to)
        verdicts.insert(len(spec.must_have), rival_verdict)
    return ProjectEvaluation(candidate, verdicts, is_link_list(content), len(content.texts))


def make_unread_evaluation(candidate: Candidate, spec: SearchSpec, fault: ProviderFault) -> ProjectEvaluation:
    verdicts = [
        Verdict(feature.feature, "unknown", (), (), 0) for _, feature in list_prioritized_features(spec)
    ]
    return ProjectEvaluation(candidate, verdicts, is_link_list=False, files_read=0, read="none", fault=fault)


def split_by_priority(evaluation: ProjectEvaluation, spec: SearchSpec) -> tuple[Sequence[Verdict], ...]:
    first = len(list_must_haves(spec))
    second = first + len(spec.nice_to_have)
    return evaluation.verdicts[:first], evaluation.verdicts[first:second], evaluation.verdicts[second:]
