"""Matches a phrase against a statement by weighted term coverage and proximity.

Each term weighs its rarity in general language times its inverse frequency in the repository (IDF). A match's
coverage is the share of that weight which the statement holds, with its headings and lead-in.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from core.domain.search.gate.terms import Occurrence, Term, fold_text, is_generic_word
from core.domain.search.gate.tokenization import (
    DIRECTION_MARKER,
    FILLER,
    LIGHT_WORD,
    NEGATORS,
    find_initialism,
    is_compound_head,
    is_proper_noun,
    split_terms,
)
from core.domain.search.lexicon.words import HAN_RUN, count_words, get_zipf, stem_word

# How closely a statement's words follow the phrase.
EXACT = 1.0
NEAR = 0.8
LOOSE = 0.55
DERIVED = 0.45  # One common word, in another form: "sharing" is no proof of "shares".

# A claim needs more than half of the weight. A match that lacks an essential term counts as half at most.
MIN_CLAIM_COVERAGE = 0.51
_INSUFFICIENT_COVERAGE = 0.5
# A match below this coverage is not even one of the closest lines.
MIN_COVERAGE = 0.15

_MAX_OCCURRENCES = 6
_MAX_LOOSE_GAP = 6
# A heading can complete a statement that has this much itself, and its terms then count by this factor.
_MIN_OWN_COVERAGE = 0.3
_CONTEXT_FACTOR = 0.6
_RARITY_EXPONENT = 1.2
_LIGHT_WORD_FACTOR = 0.2
_HEAD_NOUN_FACTOR = 0.5
# A word this rare (Zipf 4, ten in a million) seldom has a second meaning.
_SPECIFIC_RARITY = 2.5
_COMMON_ZIPF = 4.3

_FORWARD_MARKER = re.compile(rf"{DIRECTION_MARKER.pattern}|\b(?:as|in|on)\b|[为成到]", re.IGNORECASE)
_BIDIRECTIONAL = re.compile(r"vice.versa|and back|\bboth\b|bi-?directional|互转|相互|双向", re.IGNORECASE)
_ARTICLE = re.compile(r"\b(?:an?|the|your)\b")
_FILLER_GAP = re.compile(
    rf"[\s_/.:⟦⟧⟨⟩-]{{0,3}}(?:(?:{FILLER}|2|->|→|[的转换为成到加]+)[\s_/.:⟦⟧⟨⟩-]{{0,3}}){{0,2}}",
    re.IGNORECASE,
)

type Translations = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Match:
    start: int
    end: int
    alias: str
    closeness: float
    word_count: int
    """How many of the phrase's words matched."""
    coverage: float = 1
    is_complete: bool = True
    """Whether the statement itself has every term."""
    can_deny: bool = True
    """Whether it has every term but the light words: "not on Windows" denies "runs on Windows"."""
    is_reversed: bool = False
    """The statement goes from B to A, where the phrase goes from A to B."""


def is_attributive(text: str, match: Match) -> bool:
    """Return whether `match` is hyphenated in `text` to modify another word: "rate-limit headers"."""
    matched = text[match.start : match.end]
    is_joined = (
        match.word_count > 1
        and " " not in matched
        and matched.isascii()
        and matched.lower() not in match.alias.lower()
    )
    return is_joined and bool(
        re.match("[-_][A-Za-z]|[A-Z]" + "| [a-z]{4}" * ("-" in matched), text[match.end :])
    )


class Phrase:
    def __init__(
        self,
        alias: str,
        translations: Translations,
        get_idf: Callable[[Term], float],
        *,
        allows_partial: bool,
    ) -> None:
        """Compile `alias`. Unless `allows_partial`, a match needs every term in the statement itself."""
        self.alias = alias
        sides = split_terms(alias)
        words = [word for side in sides for word in side]
        self._source_term_count = len(sides[0]) if len(sides) == 2 else 0
        self.terms = [
            Term(word, NEGATORS[1:], is_name=True)
            if word == "no"
            else Term(word, translations.get(word.lower(), ()), is_name=is_proper_noun(word, alias))
            for word in words
        ]
        self.text = " ".join(term.text for term in self.terms)
        self.allows_partial = allows_partial and "no" not in words
        # In "email alerts" the modifier says what is meant, and the head noun has many synonyms.
        heads = {second for first, second in pairwise(words) if is_compound_head(first, second, alias)}
        weights = [
            _weigh_term(term, get_idf, is_head=word in heads)
            for word, term in zip(words, self.terms, strict=True)
        ]
        self._significant = [
            index for index, term in enumerate(self.terms) if not LIGHT_WORD.fullmatch(term.text)
        ]
        self._weights = [weight / sum(weights) for weight in weights]
        self._units = [
            *self._iter_compounds(translations),
            *((term, [index]) for index, term in enumerate(self.terms)),
        ]
        self._prefilter = [(text, indexes) for term, indexes in self._units for text in term.substrings]
        self._initialism = find_initialism(alias) if self.allows_partial else None
        if self._initialism:
            self._prefilter.append((fold_text(self._initialism), list(range(len(self.terms)))))

    def estimate_coverage(self, folded: bytes) -> float:
        """Return an upper bound on the coverage of any match in `folded`, or 0 if there can be no match."""
        present: set[int] = set()
        for substring, indexes in self._prefilter:
            if substring in folded:
                present.update(indexes)
        if len(present) == len(self.terms):
            return 1
        return self._sum_weights(present) if present and self.allows_partial else 0

    def find_key_term(self, folded: bytes) -> Term | None:
        """Return the heaviest term that can occur in `folded`."""
        ranked = sorted(range(len(self.terms)), key=lambda index: -self._weights[index])
        return next((self.terms[index] for index in ranked if self.terms[index].can_occur_in(folded)), None)

    def measure_overlap(self, text: str) -> float:
        """Return the fraction of the phrase's terms that occur anywhere in `text`."""
        return len(self._locate_terms(text)) / len(self.terms)

    def iter_matches(self, text: str, context: str = "") -> Iterator[Match]:
        """Yield the matches in `text`. `context`, its headings and lead-in, may supply the terms that it lacks."""
        if not (located := self._locate_terms(text)):
            return
        in_context = set(self._locate_terms(context)) if self.allows_partial else set()
        anchors = located[max(located, key=lambda index: self._weights[index])]
        for anchor in anchors:
            nearest = {
                index: min(found, key=lambda one: max(one.start - anchor.end, anchor.start - one.end))
                for index, found in located.items()
            }
            gaps = {index: _count_gap(text, [found, anchor]) for index, found in nearest.items()}
            # A close match of the heavier terms may be better than a loose one of all.
            for max_gap in sorted({gap for gap in gaps.values() if gap <= _MAX_LOOSE_GAP}, reverse=True):
                window = {index: found for index, found in nearest.items() if gaps[index] <= max_gap}
                # The rest of the statement is context too, for a match that is mostly there and has no direction.
                is_anchored = (
                    self._sum_weights(set(window)) > 0.5 and len(window) > 1 and not self._source_term_count
                )
                if match := self._build_match(text, window, in_context | set(located if is_anchored else ())):
                    yield match

    def _build_match(self, text: str, window: dict[int, Occurrence], in_context: set[int]) -> Match | None:
        """Rate the occurrences in `window`, by term index, as one match."""
        is_complete = len(window) == len(self.terms)
        # "No tabs or windows" says nothing of "runs on Windows".
        names = (found for index, found in window.items() if index and self.terms[index].is_name)
        can_deny = window.keys() >= set(self._significant) and not any(
            text[found.start : found.end].islower() and get_zipf(text[found.start : found.end]) > _COMMON_ZIPF
            for found in names
        )
        own_coverage = self._sum_weights(set(window))
        if not is_complete and (not self.allows_partial or own_coverage < MIN_COVERAGE):
            return None
        covered = set(window) | (in_context if own_coverage >= _MIN_OWN_COVERAGE else set())
        coverage = (
            1 if is_complete else own_coverage + _CONTEXT_FACTOR * self._sum_weights(covered - set(window))
        )
        if not is_complete and not self._has_essential_terms(window, covered):
            coverage = min(coverage, _INSUFFICIENT_COVERAGE)
        spans = list(dict.fromkeys(window[index] for index in sorted(window)))
        gap = _count_gap(text, spans)
        is_reversed = False
        if is_complete and self._source_term_count:
            source, target = window[self._source_term_count - 1], window[len(self.terms) - 1]
            has_marker = bool(DIRECTION_MARKER.search(f"  {text[target.end : source.start]}  "))
            is_reversed = has_marker and not _BIDIRECTIONAL.search(text)
            # "PDF export" is "export to PDF", but "HTML, XML or Markdown" is not "Markdown to HTML".
            is_forward = _FORWARD_MARKER.search(f"  {text[source.end : target.start]}  ")
            is_bare = gap or (
                target.end <= source.start and HAN_RUN.match(self.terms[-1].text) and "转" in self.alias
            )
            if is_bare and not has_marker and not is_forward:
                coverage, is_complete, can_deny = min(coverage, _INSUFFICIENT_COVERAGE), False, False
        if len(self.terms) == 1 and not spans[0].is_literal:
            closeness = (
                NEAR
                if self.terms[0].rarity >= _SPECIFIC_RARITY or len(self.terms[0].substrings) > 1
                else DERIVED
            )
        elif all(
            a.end <= b.start and _FILLER_GAP.fullmatch(text, a.end, b.start) for a, b in pairwise(spans)
        ):
            closeness = EXACT
        else:
            closeness = NEAR if gap < len(spans) else LOOSE
        word_count = sum(count_words(self.terms[index].text) for index in covered)
        start, end = min(span.start for span in spans), max(span.end for span in spans)
        return Match(
            start, end, self.alias, closeness, word_count, coverage, is_complete, can_deny, is_reversed
        )

    def _has_essential_terms(self, window: dict[int, Occurrence], covered: set[int]) -> bool:
        """Return whether a partial match, of the terms `covered`, can stand for the phrase.

        It needs every proper noun, and the target of a direction. One word alone must be literal, and the first.
        """
        significant = self._significant
        required = {index for index in significant if self.terms[index].is_name}
        if self._source_term_count and not covered & set(range(self._source_term_count, len(self.terms))):
            return False
        if len(significant) > 1 and len(matched := covered.intersection(significant)) == 1:
            (index,) = matched
            if index not in window or not window[index].is_literal:
                return False
            is_modifier = index == significant[0] and len(significant) == 2
            is_rare = self.terms[index].rarity >= _SPECIFIC_RARITY
            return required <= covered and (
                is_rare or (is_modifier and not is_generic_word(self.terms[index].text))
            )
        return required <= covered

    def _locate_terms(self, text: str) -> dict[int, list[Occurrence]]:
        """Return the first occurrences in `text` of each term that it has, by term index."""
        folded = fold_text(text)
        located: dict[int, list[Occurrence]] = {}
        for term, indexes in self._units:
            if term.can_occur_in(folded):
                for found in islice(term.iter_occurrences(text), _MAX_OCCURRENCES):
                    for index in indexes:
                        located.setdefault(index, []).append(found)
        if self._initialism and (initials := re.search(rf"\b{self._initialism}\b", text)):
            for index in range(len(self.terms)):
                located.setdefault(index, []).append(Occurrence(*initials.span(), is_literal=False))
        return located

    def _iter_compounds(self, translations: Translations) -> Iterator[tuple[Term, list[int]]]:
        """Yield the single words that stand for two terms, such as "timezone", with those terms' indexes."""
        for index, (first, second) in enumerate(pairwise(self.terms)):
            compound = first.text + second.text
            # The stemmer takes the second word of "PowerShell ISE" for a suffix, so the first would match alone.
            if compound.isalpha() and compound.isascii() and stem_word(compound) != stem_word(first.text):
                pair = translations.get(f"{first.text} {second.text}", ())
                yield Term(compound, pair), [index, index + 1]

    def _sum_weights(self, indexes: set[int]) -> float:
        return sum(weight for index, weight in enumerate(self._weights) if index in indexes)


def _weigh_term(term: Term, get_idf: Callable[[Term], float], *, is_head: bool) -> float:
    weight: float = term.rarity**_RARITY_EXPONENT
    if term.is_name:
        return weight
    factor = _LIGHT_WORD_FACTOR if LIGHT_WORD.fullmatch(term.text) else _HEAD_NOUN_FACTOR if is_head else 1
    return weight * factor * get_idf(term)


def _count_gap(text: str, spans: Sequence[Occurrence]) -> int:
    """Count the words of `text` between `spans`, without articles."""
    return sum(count_words(_ARTICLE.sub("", text[a.end : b.start])) for a, b in pairwise(sorted(spans)))
