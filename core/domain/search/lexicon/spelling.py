"""Corrects typing errors at edit distance 1, by word frequency (the noisy channel model)."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from core.domain.search.lexicon.words import get_exact_zipf, get_zipf

_MIN_WORD_LENGTH = 5
# Shorter names are one substitution or deletion away from a word too often: "mongo", "restic", "redis".
_MIN_LENGTH_FOR_ANY_EDIT = 8
_MAX_TYPO_ZIPF = 3.2
_MIN_CORRECTION_ZIPF = 3.2
# Frequency lists hold common misspellings too, but below this.
_MIN_REAL_WORD_ZIPF = 2.4
# How much more frequent the correction must be, in powers of ten.
_MIN_ZIPF_GAIN = 1.5
_INFLECTION = re.compile(r"(?:(?<=(.))\1)?(?:ie[sd]|e?s|ed|ing)$")
_VOWELS = "aeiouy"


def correct_spelling(word: str) -> str:
    """Return the word that the lowercase `word` is a typing error of, or `word` itself."""
    if len(word) < _MIN_WORD_LENGTH or get_zipf(word) > _MAX_TYPO_ZIPF:
        return word
    best = max(sorted(set(_iter_edits(word))), key=get_zipf)
    if get_zipf(best) < _MIN_CORRECTION_ZIPF:
        return word
    base = _INFLECTION.sub("", word)
    zipf = max(map(get_exact_zipf, {word, base, f"{base}e", f"{base}y"} if base != word else {word}))
    # Technical words are rare in general text ("preset", "shard"), so a real word is left alone. An agent noun is
    # not, because it names the kind of project, on which the whole search depends: "file manger".
    can_be_typo = zipf < _MIN_REAL_WORD_ZIPF or (word.endswith("er") and best.endswith("er"))
    return best if can_be_typo and get_zipf(best) - zipf >= _MIN_ZIPF_GAIN else word


def _iter_edits(word: str) -> Iterator[str]:
    """Yield the strings that `word` would be with one likely error undone. Its first and last letters stay."""
    for index in range(1, len(word)):
        head, tail = word[:index], word[index:]
        yield from (head + letter + tail for letter in ascii_lowercase)
        if len(tail) > 1:
            yield head + tail[1] + tail[0] + tail[2:]
            if tail[0] == head[-1] or len(word) >= _MIN_LENGTH_FOR_ANY_EDIT:
                yield head + tail[1:]
    if len(word) >= _MIN_LENGTH_FOR_ANY_EDIT:
        for run in re.finditer(rf"(?<=.)[{_VOWELS}]{{1,2}}(?=.)", word):
            yield from (word[: run.start()] + vowel + word[run.end() :] for vowel in _VOWELS)
