"""Splits a phrase into its terms, and classifies them by their grammatical role."""

import re

from core.domain.search.lexicon.dictionary import split_chinese_words
from core.domain.search.lexicon.words import HAN, HAN_RUN

_MAX_PHRASE_LENGTH = 120
FILLER = r"an?|the|of|for|with|to|into|in|on|from|via|over|by|and|or|as|is|are|its|your|my"
_STOP_WORD = re.compile(
    rf"{FILLER}|support(?:s|ed|ing)?|features?|functionality|capabilit(?:y|ies)|ability|has|have|can|it"
    r"|at|that|when|they|them|their|through|built-?in|need(?:ed|s)?|required",
    re.IGNORECASE,
)
# Quantifiers and light verbs, which say little about what a feature is.
LIGHT_WORD = re.compile(
    r"multiple|many|several|all|any|other|own|once|old|new|only|between|before|after|up|based|automatic(?:ally)?"
    r"|(?:run|work|use|check|keep|show|get|make|set|let|handle)s?|using|running|system|mode|[多各]|系统|模式|可以|自动"
)
_STOP_HAN = re.compile("^(?:支持|可以|能够)(?=..)|(?<=..)(?:功能|支持)$|(?<=..)的(?=..)")
DIRECTION_MARKER = re.compile(
    r"\b(?:in)?to\b(?!-)|->|→|(?<=..)转(?:换?[为成到]|换(?=[a-z ]\w)|(?![发换码义移载账存储写录向])(?=..))",
    re.IGNORECASE,
)
# A feature may be an absence: "no dependencies", "不需要数据库".
NEGATORS = ("no", "zero", "without", "-free", "无", "无需", "不需要", "不依赖", "不用", "零")
_NEGATOR = re.compile(
    r"\b(?:no|zero|without)\b(?![-/])|^(?:无需|不需要|不依赖|不用|零(?=依赖|配置)|无(?![线损障限缝头界状痕]))(?=..)",
    re.IGNORECASE,
)
_CHUNK = re.compile(rf"[{HAN}]+|[^\s{HAN}]+(?: v?\d[\d.]*\b)?")


def split_terms(phrase: str) -> list[list[str]]:
    """Split `phrase` into its content words: one list, or two if it has a direction, as in "A to B"."""
    text = (
        _STOP_HAN.sub(" ", _NEGATOR.sub(" no ", " ".join(phrase[:_MAX_PHRASE_LENGTH].split()))).strip()
        or phrase
    )
    sides = [
        [
            word
            for chunk in (found.strip(",;:?!\"'()，；：（）") or found for found in _CHUNK.findall(side))
            if not _STOP_WORD.fullmatch(chunk)
            for word in (split_chinese_words(chunk) if HAN_RUN.match(chunk) else [chunk])
        ]
        for side in DIRECTION_MARKER.split(text, maxsplit=1)
    ]
    return [side for side in sides if side] or [[text]]


def find_initialism(alias: str) -> str | None:
    """Return the initials of an `alias` of three or four lowercase words: "CLI" for "command line interface"."""
    words = re.split(r"[\s-]+", alias.strip())
    is_plain = 3 <= len(words) <= 4 and all(re.fullmatch("[a-z]+", word) for word in words)
    return "".join(word[0] for word in words).upper() if is_plain else None


def is_compound_head(first: str, second: str, alias: str) -> bool:
    """Return whether `second` ends `alias`, directly after a `first` that narrows it."""
    return not LIGHT_WORD.fullmatch(first.lower()) and alias.endswith((f"{first} {second}", first + second))


def is_proper_noun(word: str, alias: str) -> bool:
    """Return whether `word` is capitalized as a proper noun, in an `alias` that is not all capitals."""
    if LIGHT_WORD.fullmatch(word.lower()):
        return False
    return word[0].isupper() and not (alias.isupper() and " " in alias)
