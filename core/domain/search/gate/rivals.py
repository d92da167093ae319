"""Decides whether a project presents itself as an alternative to another product."""

import re
from collections.abc import Iterator

from core.domain.search.gate.citations import MAX_EXCERPT_LENGTH, decode_text
from core.domain.search.gate.cues import compile_cue
from core.domain.search.gate.model import Citation, CitationKind, ProjectContent, Verdict
from core.domain.search.gate.repository_index import RepositoryIndex
from core.domain.search.gate.terms import Term

_MAX_REFERENCES = 3
_MAX_MENTIONS = 200
# How many characters before or after the name may hold the words that relate the project to it.
_MAX_CUE_DISTANCE = 50
_RELATION = compile_cue(r"""
    alternatives?, replac\w+, substitute, successor, inspir\w+, similar, (?:un)?like\W*$, ^\W*like, clone,
    compatib\w+, (?:re)?implement\w*, (?:port|fork|rewrite|version) of, compar\w+, vs, versus, than, instead of,
    (?:migrat|switch|mov|com)\w+ from, derived from, 替代, 代替, 平替, 类似, 兼容, 灵感, 对比, 相比, 衍生, 迁移
""")
_NEGATION = compile_cue(r"(?:not|n't|no)(?: \w+){0,3} (?:alternative|replace\w*|substitute|clone), 不是")
_MARKUP = re.compile(r"\]\([^()]*\)|https?://\S+|<[^<>]*>|[*`\[\]]")


def judge_rival(content: ProjectContent, feature_name: str, rival: str) -> Verdict:
    """Return `supported` if the record, README or docs of `content` compare the project to `rival` by name."""
    index = RepositoryIndex(content)
    if index.is_link_list or index.names.is_own_project(rival):
        return Verdict(feature_name, "unknown", (), (), 0)
    proof: list[Citation] = []
    mentions: list[Citation] = []
    for citation, is_related in _iter_mentions(index, rival):
        (proof if is_related else mentions).append(citation)
        if len(proof) == _MAX_REFERENCES or len(mentions) == _MAX_MENTIONS:
            break
    resemblance = float(any(Term(rival, is_name=True).iter_occurrences(index.introduction)))
    if proof:
        return Verdict(feature_name, "supported", tuple(proof), (), len(mentions), resemblance, strength=1)
    closest = tuple(mentions[:_MAX_REFERENCES])
    return Verdict(feature_name, "unknown", (), (), len(mentions), resemblance, closest, float(bool(closest)))


def _iter_mentions(index: RepositoryIndex, rival: str) -> Iterator[tuple[Citation, bool]]:
    """Yield each line that names `rival`, and whether words beside the name relate the project to it."""
    term = Term(rival, is_name=True)
    sources: list[tuple[CitationKind, str, str]] = [
        ("record", "description and topics", index.content.labels)
    ]
    sources += [
        (kind, path, decode_text(index.content.texts[path])) for kind, path in index.list_documents(term)
    ]
    for kind, locator, text in sources:
        for number, line in enumerate(text.split("\n"), 1):
            words = _MARKUP.sub("", line[:2000])
            for found in (one for one in term.iter_occurrences(words) if one.is_literal):
                before, after = (
                    words[max(found.start - _MAX_CUE_DISTANCE, 0) : found.start].lower(),
                    words[found.end :][:_MAX_CUE_DISTANCE].lower(),
                )
                is_related = bool(
                    _RELATION.search(before) or _RELATION.search(after)
                ) and not _NEGATION.search(before)
                position = line.lower().find(words[found.start : found.end].lower())
                start = max(0, min(position - MAX_EXCERPT_LENGTH // 2, len(line) - MAX_EXCERPT_LENGTH))
                line_number = None if kind == "record" else number
                excerpt = line[start : start + MAX_EXCERPT_LENGTH].strip()
                yield Citation(kind, locator, excerpt, (rival,), line_number, line_number), is_related
                break
