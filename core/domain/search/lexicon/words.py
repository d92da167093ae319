"""English stems (Snowball) and English and Chinese word frequencies (wordfreq)."""

import math
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Literal

import Stemmer

HAN = "\u3400-\u9fff"
HAN_RUN = re.compile(f"[{HAN}]+")
# The Zipf value of a word that the frequency list lacks. The list ends at 3, once in a million words.
UNLISTED_ZIPF = 2.5

_WORD = re.compile(rf"[{HAN}]{{1,2}}|[^\W{HAN}]+")
_BRITISH_SUFFIX = re.compile(r"(?<=...[iy])s(?=(?:e[sdr]?|ing|ations?)$)")
_AGENT_SUFFIX = re.compile(r"(?<=...)(?:(?<=([gmnpt]))\1)?[eo]rs?$")
_PLURAL_SUFFIX = re.compile(r"(?:(?<=ss|sh|ch|.x)es|(?<![sui])s)$")


def count_words(text: str) -> int:
    """Count the words in `text`. Two Chinese characters count as one."""
    return len(_WORD.findall(text))


@lru_cache(maxsize=20_000)
def stem_word(word: str) -> str:
    """Return the stem of the lowercase `word`.

    Snowball keeps some derivations apart ("parser" and "parse", "notify" and "notification"), so agent
    suffixes and a final "i" are removed too.
    """
    word = _BRITISH_SUFFIX.sub("z", word)
    if word.endswith("age") and get_zipf(word[:-3] + "e") > get_zipf(word):
        word = word[:-3] + "e"
    # A Stemmer is not thread-safe, and is cheap to create.
    stem: str = Stemmer.Stemmer("english", 0).stemWord(word)
    if _AGENT_SUFFIX.search(stem):
        stem = Stemmer.Stemmer("english", 0).stemWord(_AGENT_SUFFIX.sub("", stem) + "ing")
    return stem.removesuffix("i") if len(stem) > 5 else stem


def to_singular(word: str) -> str:
    """Return the lowercase `word` without a regular plural suffix."""
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return _PLURAL_SUFFIX.sub("", word) if len(word) > 3 else word


def get_zipf(word: str) -> float:
    """Return log10 of the occurrences of the lowercase `word` in a billion words of general text."""
    frequency = _load_frequencies("zh" if HAN_RUN.match(word) else "en", "small").get(word)
    return math.log10(frequency) + 9 if frequency else UNLISTED_ZIPF


def get_exact_zipf(word: str) -> float:
    """Return the Zipf value of the English `word` even if it is rare. This loads a list ten times as long."""
    return math.log10(_load_frequencies("en", "large").get(word, 1e-9)) + 9


@cache
def _load_frequencies(language: Literal["en", "zh"], size: Literal["small", "large"]) -> Mapping[str, float]:
    from wordfreq import get_frequency_dict

    return get_frequency_dict(language, size)
