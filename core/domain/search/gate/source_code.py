"""Finds a feature in source code: in its identifiers, not in what its comments and messages talk about."""

import re
from collections.abc import Iterator
from dataclasses import replace

from core.domain.search.gate import cues
from core.domain.search.gate.findings import WEIGHT_MINIMAL, WEIGHT_SUFFICIENT, WEIGHT_WEAK, Finding, Stance
from core.domain.search.gate.phrases import EXACT, LOOSE, MIN_CLAIM_COVERAGE, Match, is_attributive
from core.domain.search.gate.project_names import ProjectNames
from core.domain.search.gate.query import Query
from core.domain.search.gate.terms import fold_text, is_generic_word
from core.domain.search.lexicon.words import HAN_RUN, get_zipf

_MAX_LINES = 10
_MAX_RANKED_LINES = 60
_MAX_LINE_LENGTH = 400
# In a file that has the feature's very name, such as sessions.py, even a generic word is no coincidence.
_MODULE_SPECIFICITY = 0.7
# One word of a longer feature counts in an identifier only if it is at most this frequent.
_MAX_LONE_WORD_ZIPF = 3.7

_QUOTED = r""""(?:[^"\\\n]|\\(?s:.)){0,1000}+"|'(?:[^'\\\n]|\\.){0,200}+'"""
_SLASH_TEXT = re.compile(
    rf"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|<!--(?s:.*?)(?:-->|\Z)|`[^`]{{0,4000}}+`|{_QUOTED}"
)
_TEXT_BY_SUFFIX = (
    (
        re.compile(r"pyx?|rb|p[lm]|r|jl|exs?|nim|cr|\w*sh|ps1"),
        re.compile(rf"""#[^\n]*|("{{3}}|'{{3}})(?s:.*?)(?:\1|\Z)|{_QUOTED}"""),
    ),
    (re.compile(r"lua|hs|erl|cljs?|el|lisp|scm|vim"), re.compile(rf'(?:--|;;|%|(?m:^"))[^\n]*|{_QUOTED}')),
)
_GENERATED = re.compile(
    r"(?:code|file|automatically) (?:is |was )?generated|auto-?generated|do not edit|@generated"
)
_INLINE_TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{")
_SHORT_STRING = re.compile(r"""["'][\w./+ -]{1,24}["']""")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_DECLARATION = re.compile(
    r"\b(?:def|fn|func|function|fun|class|struct|enum|trait|interface|type|impl|module|mod|package|object)"
    r"\s+(?:\([^()]*\)\s*)?\w*$|\b(?:public|private|protected|static|void)\s[^=(]*$"
)
# To import a thing, or to refuse it, is not to do it.
_NO_USE = re.compile(
    r"^\s*(?:import|from|use|using|#include|require)\b|unsupported|not_?\s?(?:supported|implemented)"
    r"|unimplemented|todo!|\bif (?:typing\.)?TYPE_CHECKING\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"(?:(?<![a-z])(?:no|without)[ _-]|[无非]|无需|不需要|不用|没有|不支持)$", re.IGNORECASE
)
_TODO = re.compile(
    r"\b(?:todo|fixme)\b\S*\s+(?:add|implement|support)(?: support for| an?)? $", re.IGNORECASE
)


class ParsedSource:
    def __init__(self, path: str, text: str, names: ProjectNames) -> None:
        self._path = path
        suffix = path.rpartition(".")[2].lower()
        # "/*!" opens the banner of a bundled script, which is someone else's unless it has our name.
        is_bundled = suffix == "js" and text.startswith("/*!") and not names.is_mentioned_in(text[:200])
        if is_bundled or _GENERATED.search(text[:500].lower()):
            text = ""
        text = _INLINE_TESTS.split(text, maxsplit=1)[0]
        pattern = next(
            (text for suffixes, text in _TEXT_BY_SUFFIX if suffixes.fullmatch(suffix)), _SLASH_TEXT
        )
        self._lines = text.split("\n")
        self._code_lines = pattern.sub(_mask_comment_or_string, text).split("\n")
        self._folded = fold_text(text)

    def iter_findings(self, query: Query) -> Iterator[Finding]:
        path_words = _HUMP.sub("_", self._path)
        name = path_words.rpartition("/")[2].partition(".")[0]
        is_module = any(
            match.is_complete and match.closeness == EXACT and match.end - match.start == len(name)
            for match in _find_best_matches(query, name, "")
        )
        for coverage, index in query.rank_lines(self._folded, _MAX_RANKED_LINES)[:_MAX_LINES]:
            line, lines = self._lines[index], (index + 1, index + 1)
            if len(line) > _MAX_LINE_LENGTH or coverage < MIN_CLAIM_COVERAGE / 2:
                continue
            code = _HUMP.sub("_", self._code_lines[index])
            matches = _find_best_matches(query, code, path_words)
            if matches and not _NO_USE.search(line) and _is_identifier(code, matches[0]):
                is_definition = bool(_DECLARATION.search(code, 0, matches[0].start))
                weight = WEIGHT_WEAK + WEIGHT_MINIMAL if is_definition else WEIGHT_MINIMAL
                specificity = _measure_specificity(query, matches, code, self._folded)
                weight = min(weight * max(specificity, _MODULE_SPECIFICITY * is_module), WEIGHT_SUFFICIENT)
                finding = Finding.create_from_matches("claim", weight, self._path, lines, matches)
                yield replace(finding, is_definition=is_definition)
            elif (matches := _find_best_matches(query, line, path_words)) and not _is_negated(
                line, matches[0]
            ):
                if _TODO.search(line, 0, matches[0].start):
                    yield Finding.create_from_matches(
                        "denial", WEIGHT_WEAK + WEIGHT_MINIMAL, self._path, lines, matches
                    )
                    continue
                # A whole phrase in a comment or a message describes the code beside it. One word may mean anything.
                is_phrase = matches[0].is_complete and matches[0].word_count > 1 and not _NO_USE.search(line)
                is_phrase = is_phrase and not is_attributive(line, matches[0])
                is_claim = is_phrase and not cues.NEGATIVE.search(line.lower())
                stance: Stance = "claim" if is_claim else "mention"
                finding = Finding.create_from_matches(
                    stance, WEIGHT_MINIMAL * 1.5, self._path, lines, matches
                )
                yield replace(finding, is_comment=True)


def match_path(path: str, query: Query) -> Finding | None:
    """Return a claim if the file or a directory of `path` is named after the feature in `query`."""
    words = _HUMP.sub("_", path.rpartition(".")[0] or path).removesuffix("file")
    matches = _find_best_matches(query, words, "")
    if not matches:
        return None
    weight = WEIGHT_MINIMAL * _measure_specificity(query, matches, words, fold_text(path))
    return Finding.create_from_matches("claim", weight, path, None, matches)


def _is_identifier(code: str, match: Match) -> bool:
    """Return whether `match` in `code` names a thing of the program's own.

    `rate_limit_reset` only reads something about a limit, unless it is declared, and Chinese is always text.
    """
    if _is_negated(code, match) or HAN_RUN.search(code, match.start, match.end):
        return False
    if (
        match.word_count == 1
        and match.coverage < 1
        and get_zipf(code[match.start : match.end].lower()) > _MAX_LONE_WORD_ZIPF
    ):
        return False
    return not is_attributive(code, match) or bool(_DECLARATION.search(code, 0, match.start))


def _is_negated(text: str, match: Match) -> bool:
    """Return whether a negation directly precedes `match` in `text`, as in `no_database` or "无数据库"."""
    return bool(_NEGATION.search(text, 0, match.start))


def _mask_comment_or_string(found: re.Match[str]) -> str:
    # A short string is as much a name as an identifier is: a format, a driver, a flag.
    return found[0] if _SHORT_STRING.fullmatch(found[0]) else " " + "\n" * found[0].count("\n")


def _find_best_matches(query: Query, text: str, context: str) -> list[Match]:
    matches = [found[0] for found in query.find_matches(text, context)]
    return matches if all(match.closeness > LOOSE and not match.is_reversed for match in matches) else []


def _measure_specificity(query: Query, matches: list[Match], text: str, folded_context: bytes) -> float:
    """Return a weight factor that is higher when `matches` in `text` are less likely to be coincidental."""
    words = [word for match in matches for word in re.findall(r"[^\W_]+", text[match.start : match.end])]
    if all(map(is_generic_word, words)):
        return 0.2
    if sum(match.word_count for match in matches) > 1:
        return 1.5 if all(match.closeness == EXACT and match.is_complete for match in matches) else 0.8
    return 0.5 if query.is_fragment(matches[0], folded_context) else 1.0
