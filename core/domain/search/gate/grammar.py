"""Classifies a match by the cue phrases in its clause: affirmed, negated, or attributed to another subject."""

import re
from collections.abc import Iterator
from typing import Literal

from core.domain.search.gate import cues
from core.domain.search.gate.phrases import Match
from core.domain.search.gate.project_names import ProjectNames
from core.domain.search.gate.sections import classify_lead_in
from core.domain.search.lexicon.words import count_words

Reading = Literal[
    "affirmed", "described", "stated", "denied", "limited", "replaced", "conditional", "neutral"
]
"""`limited` is a denial under some condition, or of something narrower. `neutral` proves nothing."""

_MAX_SENTENCE_LENGTH = 1000
_CONTEXT_CHARS = 240

_SENTENCE_END = re.compile(
    r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\betc\.)(?<!\bvs\.)(?<!\bincl\.)[\"')⟧⟩]?\s+"
    r"|[。！？]\s*|\n(?=\[\^|[A-Z][\w ]{0,20}: )"
)
_BRACKETS = re.compile(r"[(（][^()（）]*[)）]")
_COMPARISON = re.compile(r"^\W*(?:unlike|like|compared (?:to|with)|in contrast to) [^,]*,")
_LABEL = re.compile(r"([^.:：;]{2,60}[:：])([^:：]*)$")
_PARENTHETICAL = re.compile(r"(?: \w+)?[ ⟧⟩]*(?:[(（\[]|[:：|] ?|[-–—] )([^()（）\]]{2,40})")


def split_sentences(text: str) -> Iterator[tuple[int, str]]:
    """Yield each sentence of `text` with its offset. A sentence over `_MAX_SENTENCE_LENGTH` is split."""
    start = 0
    for end in [*(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]:
        for offset in range(start, end, _MAX_SENTENCE_LENGTH):
            yield offset, text[offset : min(end, offset + _MAX_SENTENCE_LENGTH)]
        start = end


def is_question(sentence: str) -> bool:
    return sentence.rstrip().endswith(("?", "？", "吗"))


def strip_parentheses(text: str) -> str:
    return _BRACKETS.sub("", text)


def is_in_parenthetical(sentence: str, match: Match) -> bool:
    """Return whether `match` is inside a parenthesized clause of `sentence`. A list, "(CSV, JSON)", is not one."""
    brackets = (found for found in _BRACKETS.finditer(sentence) if found.start() < match.start < found.end())
    return any(not _is_list(found[0]) for found in brackets)


def has_other_subject(sentence: str, feature_start: int, names: ProjectNames) -> bool:
    """Return whether the subject of `sentence` is another product, and not the feature at `feature_start`."""
    subject, opening = names.normalize_text(sentence), sentence[:feature_start]
    if cues.OTHER_SUBJECT.match(subject):
        return not re.fullmatch(r"\W*⟨", opening)
    named = cues.NAMED_SUBJECT.match(subject)
    return bool(named and not cues.NON_NAME_WORD.fullmatch(named[1]) and re.search(r"\w", opening))


def classify_match(sentence: str, match: Match, names: ProjectNames) -> Reading:
    head = names.normalize_text(sentence[max(match.start - _CONTEXT_CHARS, 0) : match.start])
    head = _COMPARISON.sub("", head)
    inner = names.normalize_text(sentence[match.start : match.end])
    tail = names.normalize_text(sentence[match.end : match.end + _CONTEXT_CHARS])
    before = cues.PSEUDO_NEGATION.sub("", cues.CLAUSE_END.split(strip_parentheses(head))[-1])
    after = cues.CLAUSE_END.split(strip_parentheses(tail))[0]
    label = _LABEL.search(head)
    label_topic = classify_lead_in(label[1]) if label and _is_list(label[2]) else None

    is_measure = cues.SIZE_BEFORE.search(head[-40:]) or (
        head.endswith(("(", "（")) and cues.SIZE_AFTER.match(tail)
    )
    if cues.NEGATED_OPTION.search(head):
        return "stated"
    if cues.NEEDS_OTHER.match(tail) and not before.strip():
        return "conditional"
    if is_measure or cues.MEANING_CHANGING_SUFFIX.match(tail):
        return "neutral"
    if cues.REPLACEMENT.search(before):
        return "replaced"
    if (
        label_topic in ("absent", "planned")
        or cues.TRAILING_DENIAL.search(tail)
        or ("if you" in before and cues.REDIRECTION.search(tail))
    ):
        return "denied"
    if denial := _find_negation_after(after, tail) or _find_negation_before(before, after, head):
        return "neutral" if cues.CONDITION.search(before) or cues.BY_DEFAULT.search(head + tail) else denial
    is_negated = (
        cues.NEGATIVE.search(before[-60:])
        or cues.NEGATED_VERB.match(after)
        or (cues.NEGATIVE.search(inner) and not cues.NEGATIVE.search(match.alias.lower()))
    )
    is_other_project = (
        label_topic == "others"
        or cues.EXTERNAL_REFERENCE.search(before)
        or cues.DELEGATION.search(head + inner + tail)
        or cues.CONTACT_DETAILS.search(head + inner + tail)
        or cues.DESCRIBES_LINK.search(head)
        or head.rfind("⟦") > head.rfind("⟧")
    )
    if is_negated or is_other_project:
        return "neutral"
    if cues.HYPOTHETICAL.search(before):
        return "stated"
    is_object = (verb := _get_text_after(cues.AFFIRMATION_BEFORE, before)) is not None and _is_list(verb, 6)
    if is_object or label_topic == "features" or cues.AFFIRMATION_AFTER.search(after):
        return "affirmed"
    return "described" if verb is not None or cues.USAGE_DESCRIPTION.search(before) else "stated"


def _find_negation_after(after: str, tail: str) -> Reading | None:
    """Detect a negation that follows the match, as in "X is not supported" and "X (planned)"."""
    parenthetical = _PARENTHETICAL.match(tail)
    # A remark with a subject of its own is about something else.
    for text, max_words in ((after, 4), (parenthetical[1] if parenthetical else "", 0)):
        if (denial := cues.NEGATION_AFTER.search(text)) and _is_list(
            subject := text[: denial.start()], max_words
        ):
            # "X cluster mode is not supported" denies only a part of X.
            is_part = count_words(cues.LIST_SEPARATOR.split(subject)[0].replace("support", "")) > 1
            is_narrow = is_part or any(map(cues.QUALIFIER.search, (subject, text[denial.end() :][:30])))
            return "limited" if is_narrow else "denied"
        if (promise := cues.PLAN_AFTER.search(text)) and _is_list(text[: promise.start()], max_words):
            return "denied"
    return None


def _find_negation_before(before: str, after: str, head: str) -> Reading | None:
    """Detect a negation that precedes the match, as in "does not support X", "no X" and "we plan to add X"."""
    for pattern, max_words in (
        (cues.NEGATION_BEFORE, 5),
        (cues.ADJACENT_NEGATION_BEFORE, 2),
        (cues.EXCEPTION, 3),
    ):
        between = _get_text_after(pattern, before)
        if between is None:
            continue
        if (
            cues.NON_REQUIREMENT_BEFORE.match(between)
            or cues.NON_REQUIREMENT_AFTER.match(after)
            or (pattern is cues.EXCEPTION and not cues.COMPLETENESS.search(head))
        ):
            return "neutral"
        if _is_list(between, max_words):
            around = (cues.LIST_SEPARATOR.split(between)[-1], after.split(",")[0][:30])
            is_narrow = any(map(cues.QUALIFIER.search, around)) or cues.PART_SUBJECT.match(before)
            # "does not alter the index" tells what happens to something that is there.
            is_behaviour = pattern is cues.ADJACENT_NEGATION_BEFORE and (
                " the " in between or cues.THING_SUBJECT.match(before)
            )
            return "neutral" if is_behaviour else "limited" if is_narrow else "denied"
    return "denied" if cues.PLAN_BEFORE.search(before) else None


def _get_text_after(pattern: re.Pattern[str], text: str) -> str | None:
    """Return the part of `text` after the last match of `pattern`, or None if there is no match."""
    ends = [found.end() for found in pattern.finditer(text)]
    return text[ends[-1] :] if ends else None


def _is_list(text: str, max_words: int = 4) -> bool:
    """Return whether `text` is only list members of at most `max_words` words each."""
    return all(count_words(member) <= max_words for member in cues.LIST_SEPARATOR.split(text))
