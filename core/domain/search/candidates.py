"""Repositories that discovery found, and the fair merge that picks which of them are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from core.domain.search.parser import extract_keywords
from protocol.search import Channel, SearchSpec

# Some old accounts end in a hyphen, and managed ones hold an underscore.
_FULL_NAME = re.compile(
    r"(?:(?:https?|ssh|git)://[^/]+/|git@[^:]+:|(?i:(?:www\.)?github\.com)/)?"
    r"(?P<owner>[A-Za-z0-9][\w-]{0,38})/(?P<name>[\w.-]{1,100}?)"
    r"(?:\.git)?(?:[/?#].*)?",
    re.ASCII,
)
# The constant of reciprocal rank fusion: small, since the first few results of a search matter most.
_RANK_OFFSET = 5
MIN_LOOKUP_COUNT, _MAX_LOOKUP_COUNT = 3, 8


@dataclass(frozen=True)
class Candidate:
    name: str
    url: str
    id: int | None = None
    project_id: str | None = None
    description: str | None = None
    topics: tuple[str, ...] = ()
    stars: int | None = None
    language: str | None = None
    license: str | None = None
    archived: bool = False
    size_kib: int = 0
    pushed_at: str | None = None
    default_branch: str | None = None
    """None until the repository's own record has been seen. Code, issue and web results give only a name."""
    found_by: tuple[Channel, ...] = field(default=(), compare=False)

    @property
    def labels(self) -> str:
        return " ".join([self.name, self.description or "", *self.topics])


Results = Sequence[tuple[Channel, Sequence[Candidate]]]


def parse_full_name(text: str) -> str | None:
    """Return the owner/name in `text`, which is a name, a web URL or a clone URL, or None."""
    match = _FULL_NAME.fullmatch(text.strip())
    return f"{match['owner']}/{match['name']}" if match and match["name"].strip(".") else None


def deduplicate_candidates(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Merge the `candidates` that share an id or a case-insensitive name."""
    merged: list[Candidate] = []
    indexes: dict[object, int] = {}
    for candidate in candidates:
        keys = [key for key in (candidate.id, candidate.name.lower()) if key is not None]
        index = next((indexes[key] for key in keys if key in indexes), len(merged))
        if index == len(merged):
            merged.append(candidate)
        known = merged[index]
        channels = tuple(dict.fromkeys(known.found_by + candidate.found_by))
        merged[index] = replace(known if known.default_branch else candidate, found_by=channels)
        indexes.update(dict.fromkeys(keys, index))
    return merged


def merge_results(results: Results, spec: SearchSpec) -> list[Candidate]:
    """Rank the candidates in `results` by reciprocal rank fusion, plus their labels' overlap with `spec`."""
    votes: dict[str, float] = {}
    for _, found in results:
        for rank, candidate in enumerate(found):
            votes[candidate.name.lower()] = votes.get(candidate.name.lower(), 0) + 1 / (_RANK_OFFSET + rank)
    phrases = [*(feature.feature for feature in spec.must_have), spec.alternative_to or ""]
    words = {word.lower() for phrase in phrases for word in extract_keywords(phrase)}

    def score_candidate(candidate: Candidate) -> float:
        labels = candidate.labels.lower()
        share = sum(word in labels for word in words) / max(len(words), 1)
        return votes[candidate.name.lower()] + share / 2

    pool = deduplicate_candidates(
        [replace(one, found_by=(channel,)) for channel, found in results for one in found]
    )
    return sorted(pool, key=lambda candidate: (-score_candidate(candidate), candidate.name))


def promote_channel_leaders(ranked: Sequence[Candidate], results: Results) -> list[Candidate]:
    """Move each channel's first result in `results` to the front of `ranked`, so that every channel is
    represented.
    """
    leaders: dict[Channel, str] = {}
    for channel, found in results:
        if found:
            leaders.setdefault(channel, found[0].name.lower())
    return sorted(ranked, key=lambda candidate: candidate.name.lower() not in leaders.values())


def select_finalists(ranked: Sequence[Candidate], max_count: int) -> list[Candidate]:
    """Select up to `max_count` of `ranked`, limiting those that need an extra request for their record."""
    unseen = [candidate for candidate in ranked if candidate.default_branch is None]
    affordable = max(MIN_LOOKUP_COUNT, min(_MAX_LOOKUP_COUNT, max_count - (len(ranked) - len(unseen))))
    return [candidate for candidate in ranked if candidate not in unseen[affordable:]][:max_count]
