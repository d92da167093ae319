"""A term is one word of a query. It matches any word with the same stem, and the translations that it is given."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.domain.search.gate.cues import compile_cue
from core.domain.search.lexicon.words import HAN_RUN, UNLISTED_ZIPF, get_zipf, stem_word, to_singular

_TOKEN = re.compile(r"[^\W\d_]+[+#]*|\d+")
_JOINER = r"[\s_/.:⟦⟧⟨⟩-]"
_JOINED_WORD = re.compile(rf"[^\W_](?:[\w+#]|{_JOINER})*")
_LOWERCASE_TABLE = bytes(range(256)).lower()
# A word at least this frequent has no rarity.
_MAX_ZIPF = 6.5
_MIN_ABBREVIATION_LENGTH = 5
_MAX_ABBREVIATION_ZIPF = 3.3
# Any program's code and manual have these words, whatever the program is for.
_GENERIC_WORD = compile_cue("""
    abort, api, app, array, async, await, batch, buffer, build, cache, caching, callback, channel, client,
    clone, code, color, command, config, context, convert, copy, data, date, debug, diff, download,
    edit, editor, error,
    event, export, extension, file, filter, find, format, group, hash, header, history, html, http, image,
    import, index, input, join, json, key, link, list, load, lock, log, map, match, merge, message, model,
    module, node, option, output, parse, parser, path, pipe, plugin, print, process, proxy, query, queue,
    range, read, regex, render, replace, request, script, search, select, server, session, set, sort, split,
    state, stream, string, style, sync, tab, table, tag, task, template, terminal, test,
    text, thread, time, timeout, token,
    tree, type, unicode, update, url, user, version, view, watch, web, window, write
""")


class Occurrence(NamedTuple):
    start: int
    end: int
    is_literal: bool
    """Whether it is the term itself or its plural, and not a derivation or a translation."""


def is_generic_word(word: str) -> bool:
    return any(_GENERIC_WORD.fullmatch(word.lower().removesuffix(end)) for end in ("", "s", "es", "ing"))


def fold_bytes(data: bytes) -> bytes:
    """Lowercase `data` and delete the characters that join words, for the substring prefilter. LFs remain."""
    return data.translate(_LOWERCASE_TABLE, b"-_/. \r")


def fold_text(text: str) -> bytes:
    return fold_bytes(text.encode(errors="replace"))


class Term:
    def __init__(self, word: str, translations: Sequence[str] = (), *, is_name: bool = False) -> None:
        """Compile `word`. If `is_name`, it is a proper noun, which has no other forms."""
        self.text = word.lower()
        self.is_name = is_name
        self._forms = [_Form(self.text, is_name), *(_Form(text, False) for text in translations)]
        self.substrings = tuple(dict.fromkeys(form.substring for form in self._forms))
        self.rarity = _MAX_ZIPF - UNLISTED_ZIPF if is_name else _measure_rarity(self.text)

    def can_occur_in(self, folded: bytes) -> bool:
        """Return whether the term passes the substring prefilter on `folded`."""
        return any(substring in folded for substring in self.substrings)

    def iter_occurrences(self, text: str) -> Iterator[Occurrence]:
        own_form, *translations = self._forms
        yield from own_form.iter_occurrences(text)
        for form in translations:
            yield from (found._replace(is_literal=False) for found in form.iter_occurrences(text))


class _Form:
    """One spelling of a term: a regex finds the words with its prefix, and their stems are compared."""

    def __init__(self, text: str, is_name: bool) -> None:
        tokens = _TOKEN.findall(text)
        # Flags, dotted names and bare symbols mean something only as they are written.
        self._is_verbatim = bool(HAN_RUN.match(text) or text[0] in "-.@" or not _JOINED_WORD.fullmatch(text))
        self._word = "".join(tokens)
        self._is_invariant = (
            (is_name and text.endswith("s")) or len(self._word) <= 2 or not self._word.isalpha()
        )
        if self._is_verbatim:
            prefix, pattern = text, re.escape(text) + ("(?![a-z])" if text[-1].isascii() and tokens else "")
        else:
            prefix = self._word if self._is_invariant else _find_invariant_prefix(self._word)
            letters = (f"v?{letter}" if letter.isdigit() else re.escape(letter) for letter in prefix)
            pattern = "(?<![a-z0-9])" + f"{_JOINER}{{0,2}}".join(letters)
            pattern += r"(?!\d)[a-z]*" if prefix[-1].isdigit() else "[a-z]*[+#]*"
        self._pattern = re.compile(pattern, re.IGNORECASE)
        # The folded text has only its ASCII letters in lower case.
        self.substring = fold_text(prefix if prefix.isascii() or self._is_verbatim else prefix[1:])

    def iter_occurrences(self, text: str) -> Iterator[Occurrence]:
        for found in self._pattern.finditer(text):
            word = re.sub(rf"{_JOINER}|v(?=\d)", "", found[0].lower())
            if self._is_verbatim:
                yield Occurrence(*found.span(), is_literal=True)
            elif word == self._word:
                # "go" and "c" are names only when they are written as names.
                if not (len(word) <= 2 and word.isalpha() and found[0].islower() and word != "no"):
                    yield Occurrence(*found.span(), is_literal=True)
            elif self._is_abbreviation_of(word):
                yield Occurrence(*found.span(), is_literal=self._is_invariant)
            elif not self._is_invariant and self._is_variant(word):
                yield Occurrence(*found.span(), is_literal=_is_same_but_for_number(word, self._word))

    def _is_variant(self, word: str) -> bool:
        """Return whether `word` has this form's stem."""
        if _is_same_but_for_number(word, self._word):
            return True
        can_derive = len(self._word) > 3 or word.endswith("ing")
        return can_derive and stem_word(word) == stem_word(self._word)

    def _is_abbreviation_of(self, word: str) -> bool:
        """Return whether this form is a rare word that `word` starts with: "postgres" for "postgresql"."""
        is_prefix = (
            len(self._word) >= _MIN_ABBREVIATION_LENGTH and word.startswith(self._word) and word.isalpha()
        )
        return is_prefix and max(get_zipf(self._word), get_zipf(word)) < _MAX_ABBREVIATION_ZIPF


def _find_invariant_prefix(word: str) -> str:
    """Return the start of `word` that all its forms share: "retr" for "retries"."""
    stem, singular = stem_word(word), to_singular(word)
    length = max(size for size in range(len(word) + 1) if word[:size] == stem[:size] == singular[:size])
    prefix = re.sub(r"(?<=...)[eiy]$", "", word[:length])
    return prefix if len(prefix) > 2 else word


def _is_same_but_for_number(first: str, second: str) -> bool:
    return to_singular(first) == to_singular(second) or f"{first}s" == second or f"{second}s" == first


def _measure_rarity(text: str) -> float:
    """Return how rare `text` is in general language, from about 0 for "the" to 4 for an unlisted word."""
    if HAN_RUN.match(text):
        return max(_MAX_ZIPF - get_zipf(text), 0.5) if len(text) > 1 else 0.5
    # A compound, such as "many-to-many" or "HTTP/2", is specific however common its parts are.
    if not text.isalpha():
        return _MAX_ZIPF - UNLISTED_ZIPF
    return max(_MAX_ZIPF - max(get_zipf(text), get_zipf(to_singular(text))), 0.5)
