"""A feature as a query: groups of alternative phrases, of which one statement must match one each."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from core.domain.search.gate.model import Feature
from core.domain.search.gate.phrases import Match, Phrase
from core.domain.search.gate.terms import Term, fold_text

# In "plugin system" and "dark mode", the last word adds nothing to look for.
_VAGUE_WORD = re.compile(r"systems?|modes?|api|integration|based|built|use|tools?|options?|works?|written")


class Query:
    def __init__(self, name: Phrase | None, groups: list[list[Phrase]]) -> None:
        self._groups = groups
        self._context_terms: list[Term] = []
        if name and len(groups) == 1 and sum(not _VAGUE_WORD.fullmatch(term.text) for term in name.terms) > 1:
            self._context_terms = [term for phrase in groups[0] for term in phrase.terms]

    def estimate_coverage(self, folded: bytes) -> float:
        """Return an upper bound on the coverage of any match in `folded`, by substring search."""
        return min(
            [max([phrase.estimate_coverage(folded) for phrase in group], default=0) for group in self._groups]
        )

    def count_key_terms(self, folded: bytes) -> int:
        """Count the occurrences in `folded` of each phrase's heaviest term, and return the highest count."""
        return max(map(folded.count, self._list_key_substrings(folded)), default=0)

    def rank_lines(self, folded: bytes, limit: int) -> list[tuple[float, int]]:
        """Return the estimated coverage and the index of lines in `folded` that may match, the best first.

        At most `limit` lines are examined for each phrase.
        """
        lines = {
            index: line
            for substring in self._list_key_substrings(folded)
            for index, line in islice(_iter_lines_with(substring, folded), limit)
        }
        rated = ((self.estimate_coverage(line), index) for index, line in lines.items())
        return sorted((pair for pair in rated if pair[0]), key=lambda pair: (-pair[0], pair[1]))

    def find_matches(self, text: str, context: str = "") -> list[list[Match]]:
        """Return each group's matches in `text`, the best first, or nothing unless every group has one."""
        found = [
            [match for phrase in group for match in phrase.iter_matches(text, context)]
            for group in self._groups
        ]
        if not all(found):
            return []
        return [
            sorted(matches, key=lambda match: (-(match.coverage**2) * match.closeness, -match.word_count))
            for matches in found
        ]

    def measure_overlap(self, text: str) -> float:
        """Return the fraction of the query's terms that occur anywhere in `text`."""
        shares = [
            max((phrase.measure_overlap(text) for phrase in group), default=0) for group in self._groups
        ]
        return sum(shares) / len(shares)

    def is_fragment(self, match: Match, folded_context: bytes) -> bool:
        """Return whether `match` is a one-word alias of a longer feature, whose other words `folded_context` lacks.

        "csv" alone is weaker proof of "CSV export" than "csv" in a passage about exporting.
        """
        if (
            match.word_count > 1
            or match.coverage < 1
            or not self._context_terms
            or re.search(r"\d", match.alias)
        ):
            return False
        alias = fold_text(match.alias)
        return not any(
            len(term.substrings[0]) > 2
            and term.substrings[0][:4] not in alias
            and term.can_occur_in(folded_context)
            for term in self._context_terms
        )

    def _list_key_substrings(self, folded: bytes) -> list[bytes]:
        terms = (
            phrase.find_key_term(folded) for phrase in self._groups[0] if phrase.estimate_coverage(folded)
        )
        return list(dict.fromkeys(text for term in terms if term for text in term.substrings if text))


def build_queries(feature: Feature, get_idf: Callable[[Term], float]) -> tuple[Query, dict[str, Query]]:
    """Return the query for `feature`, and one for each of its components.

    A feature without aliases is in the user's own words, so its name may match in part, as may each alternative
    in "A or B". Aliases and components are wordings that someone expects in the text, so they must match in full.
    """

    def compile_phrases(texts: Iterable[str], *, allows_partial: bool = False) -> dict[str, Phrase]:
        phrases = (
            Phrase(text, feature.translations, get_idf, allows_partial=allows_partial)
            for text in texts
            if re.search(r"[^\s_/.-]", text)
        )
        return {phrase.text: phrase for phrase in phrases}

    # A component's name counts if the feature's holds it. Any other may be a mere label, such as "language".
    components = {
        name: [
            *compile_phrases(
                (*aliases, name) if not aliases or name.lower() in feature.name.lower() else aliases
            ).values()
        ]
        for name, aliases in feature.components.items()
    }
    names = compile_phrases(re.split(" (?:or|或) ", feature.name), allows_partial=not feature.aliases)
    groups = list(components.values()) or [list((names | compile_phrases(feature.aliases)).values())]
    name = next(iter(names.values()), None)
    return Query(name, groups), {name: Query(None, [phrases]) for name, phrases in components.items()}


def _iter_lines_with(substring: bytes, folded: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the index and the text of each line of `folded` that contains `substring`."""
    index, start = 0, 0
    while (hit := folded.find(substring, start)) >= 0:
        index += folded.count(b"\n", start, hit)
        end = folded.find(b"\n", hit) + 1 or len(folded) + 1
        yield index, folded[folded.rfind(b"\n", 0, hit) + 1 : end]
        index, start = index + 1, end
