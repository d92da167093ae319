"""Turns a spec into searches that GitHub accepts and that are short enough to match something."""

import re
from collections.abc import Iterable

from core.domain.search.lexicon.dictionary import (
    split_chinese_words,
    translate_to_chinese,
    translate_to_english,
)
from core.domain.search.lexicon.words import HAN_RUN, get_zipf
from core.domain.search.parser import extract_keywords
from protocol.search import MAX_PHRASE_CHARS, Channel, ChannelQueries, FeatureSpec, SearchSpec

# GitHub joins words with AND, so each one narrows the search.
MAX_QUERY_WORDS = 5
# Leaves room for our qualifiers in GitHub's 256 characters.
MAX_QUERY_CHARS = 180
MAX_TOPIC_CHARS = 50
FIRST_REPOSITORY_QUERIES = 3
RESERVE_REPOSITORY_QUERIES = 3

_SYNTAX = re.compile(r"\S+:\S+|\b(?:AND|OR|NOT)\b")

Search = tuple[Channel, str]


def plan_queries(spec: SearchSpec) -> ChannelQueries:
    """Return the queries of `spec` without search syntax, followed by queries derived from its features."""
    given = spec.queries or ChannelQueries()
    rival = [f"{spec.alternative_to} alternative"] if spec.alternative_to else []
    subject, *others = [*rival, *map(_get_query_text, spec.must_have)]
    everything = " ".join([subject, *others])
    language = spec.language or ""
    words = _split_words(subject)
    english_subject, *english_others = [_translate_to_english(text) for text in (subject, *others)]
    by_rarity = sorted(_split_words(english_subject), key=lambda word: get_zipf(word.lower()))
    derived = [
        everything,
        f"{spec.alternative_to or subject} {language}",
        " ".join([english_subject, *english_others[:1]]),
        spec.alternative_to or english_subject,
        *(spec.must_have[0].aliases[:2] if spec.must_have else []),
        # Projects of one kind differ most in their last word ("store", "database") and in their hyphens.
        " ".join(words[:-1] if len(words) > 2 else words) if english_subject == subject else "",
        *by_rarity[:2],
        " ".join(english_others),
        *words,
    ]
    # The features always get a query of their own, in case the given ones are stale or too narrow.
    repository = _clean_queries([*given.repository[:2], *derived[:1], *given.repository[2:], *derived[1:]])
    topics = (
        "-".join(re.findall("[a-z0-9]+", text.lower())) for text in [*given.topic, english_subject, *others]
    )
    return ChannelQueries(
        repository=repository[: FIRST_REPOSITORY_QUERIES + RESERVE_REPOSITORY_QUERIES],
        code=_clean_queries([*given.code, everything])[:1],
        topic=[topic for topic in topics if 0 < len(topic) <= MAX_TOPIC_CHARS][:1],
        issue=_clean_queries([*given.issue, everything])[:1],
        web=[*given.web, f"{language} {everything}".strip()[:MAX_PHRASE_CHARS].strip() or subject][:1],
    )


def split_rounds(queries: ChannelQueries) -> tuple[list[Search], list[Search]]:
    """Split `queries` into the first round and the broader fallback round."""
    repository: list[Search] = [("repository", text) for text in queries.repository]
    channels: tuple[Channel, ...] = ("topic", "code", "issue", "web")
    others = [(channel, text) for channel in channels for text in getattr(queries, channel)]
    return repository[:FIRST_REPOSITORY_QUERIES] + others, repository[FIRST_REPOSITORY_QUERIES:]


def plan_chinese_query(spec: SearchSpec) -> list[Search]:
    """Return a search for the English subject of `spec` in Chinese, as a last resort, if it can be translated."""
    words = extract_keywords(spec.must_have[0].feature)[:MAX_QUERY_WORDS] if spec.must_have else []
    if HAN_RUN.search("".join(words)):
        return []
    translated = [
        next(iter(translate_to_chinese(word.lower())), word) if word.islower() else word for word in words
    ]
    return [("repository", " ".join(translated))] if translated != words else []


def _translate_to_english(phrase: str) -> str:
    """Replace each Chinese word of `phrase` by its likeliest English gloss, or drop it if it has none."""

    def translate_run(run: re.Match[str]) -> str:
        glosses = (translate_to_english(word)[:1] for word in split_chinese_words(run[0]) if len(word) > 1)
        return f" {' '.join(gloss for found in glosses for gloss in found)} "

    return " ".join(HAN_RUN.sub(translate_run, phrase).split()) or phrase


def _split_words(phrase: str) -> list[str]:
    words = [part for word in extract_keywords(phrase) for part in re.split("[-/]", word)]
    return [part for word in words for part in (split_chinese_words(word) if HAN_RUN.match(word) else [word])]


def _get_query_text(feature: FeatureSpec) -> str:
    """Return the first alternative in the name of `feature`, or its first alias if the name is long."""
    if feature.aliases and len(extract_keywords(feature.feature)) > 3:
        return feature.aliases[0]
    return re.split(" (?:or|或) ", feature.feature)[0]


def _clean_queries(queries: Iterable[str]) -> list[str]:
    cleaned: dict[str, str] = {}
    for query in queries:
        words = {word.lower(): word for word in extract_keywords(_SYNTAX.sub(" ", query))}
        text = " ".join(list(words.values())[:MAX_QUERY_WORDS])[:MAX_QUERY_CHARS].strip()
        if text:
            cleaned.setdefault(text.lower(), text)
    return list(cleaned.values())
