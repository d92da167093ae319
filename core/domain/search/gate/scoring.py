"""Scores one statement of a document as evidence for or against a feature."""

import re
from dataclasses import replace

from core.domain.search.gate import cues, grammar
from core.domain.search.gate.file_kinds import is_unread_translation
from core.domain.search.gate.findings import (
    WEIGHT_DECLARED,
    WEIGHT_DEFINITE,
    WEIGHT_EXPLICIT,
    WEIGHT_MINIMAL,
    WEIGHT_SUFFICIENT,
    WEIGHT_WEAK,
    Finding,
    Stance,
)
from core.domain.search.gate.phrases import DERIVED, EXACT, LOOSE, NEAR, Match, is_attributive
from core.domain.search.gate.project_names import ProjectNames
from core.domain.search.gate.query import Query
from core.domain.search.gate.statements import Statement
from core.domain.search.gate.terms import is_generic_word
from core.domain.search.lexicon.words import count_words

_Weight = tuple[Stance, float]

_MENTION: _Weight = ("mention", 0.0)
_DOCS_SHARE = 2 / 3
_FEW_WORDS = 5
_LEADING_LENGTH = 120
_SLOGAN_LINES, _SLOGAN_WORDS = 60, 20
_NEXT_WORD = re.compile(r" ([A-Za-z]{3,})")
_OPTION = re.compile(r"\s*(?:-\w+(?: \S+)?,? +)?--?[a-z][\w-]*(?:[ =][<\[A-Z]\S*)?(?:\s{2,}\S|\s*$)")


def score_statement(path: str, statement: Statement, query: Query, names: ProjectNames) -> Finding | None:
    parts = []
    for matches in query.find_matches(statement.text, statement.context):
        scored = [
            (*_score_match(statement, match, query, names), match)
            for match in matches[:4]
            if match is matches[0] or match.is_complete
        ]
        # In "Note on X: we do not do X", the denial is what the sentence says.
        parts.append(max(scored, key=lambda part: (part[0] in ("denial", "contrast"), part[1])))
    if not parts:
        return None
    # One denied component denies the whole; otherwise the whole is as strong as its weakest part.
    order = ("denial", "contrast", "mention", "claim")
    stance, weight, _ = min(parts, key=lambda part: (order.index(part[0]), part[1]))
    # An alias in that language was meant for such a file.
    if is_unread_translation(path) and all(match.alias.isascii() for _, _, match in parts):
        stance, weight = _MENTION
    finding = Finding.create_from_matches(
        stance, weight, path, statement.lines, [match for _, _, match in parts]
    )
    is_self_sufficient = _is_slogan(statement) or (
        stance == "claim" and weight >= WEIGHT_EXPLICIT * NEAR and _is_self_sufficient(statement, names)
    )
    return replace(finding, is_self_sufficient=is_self_sufficient)


def _is_self_sufficient(statement: Statement, names: ProjectNames) -> bool:
    """Return whether `statement` clearly attributes the feature to the project, so that it needs no
    corroboration.
    """
    if statement.mark or statement.is_own_project or (statement.in_readme and statement.topic == "features"):
        return True
    text = names.normalize_text(statement.antecedent or statement.text)
    if statement.role == "paragraph" and not text.rstrip().endswith((":", "：")):
        return not cues.NON_PROJECT_SUBJECT.match(text)
    return bool(cues.AFFIRMATION_BEFORE.search(text))


def _is_slogan(statement: Statement) -> bool:
    return (
        statement.in_readme
        and (statement.role, statement.topic, statement.offset) == ("paragraph", "features", 0)
        and statement.lines[0] <= _SLOGAN_LINES
        and count_words(statement.text) <= _SLOGAN_WORDS
        and not cues.FINITE_CLAUSE.search(statement.text.lower())
    )


def _score_match(statement: Statement, match: Match, query: Query, names: ProjectNames) -> _Weight:
    stance, weight = _score_in_context(statement, match, names)
    if stance == "claim" and query.is_fragment(match, statement.folded_context):
        weight *= 0.5 if is_generic_word(match.alias) else 0.7
    if stance == "denial" and match.closeness == LOOSE and statement.mark is None:
        return _MENTION  # "Does not write encrypted files" denies less than "write files".
    if stance == "claim" and statement.role == "paragraph" and is_attributive(statement.text, match):
        return _MENTION
    if stance == "claim" and _is_incidental(statement, match):
        weight = min(weight, WEIGHT_WEAK)
    return stance, weight * match.closeness


def _is_incidental(statement: Statement, match: Match) -> bool:
    if match.word_count > 1:
        return statement.role == "paragraph" and grammar.is_in_parenthetical(statement.text, match)
    return _is_noun_modifier(statement.text, match) or grammar.is_in_parenthetical(statement.text, match)


def _is_noun_modifier(text: str, match: Match) -> bool:
    """Return whether `match` is the singular of a plural alias and modifies a noun: "tab completion" for "tabs"."""
    is_singular = match.alias.endswith("s") and not text[: match.end].lower().endswith("s")
    following = _NEXT_WORD.match(text, match.end)
    return is_singular and bool(following and not cues.GENERIC_HEAD_NOUN.match(following[1].lower()))


def _score_in_context(statement: Statement, match: Match, names: ProjectNames) -> _Weight:
    text, topic = statement.text, statement.topic
    is_standard_option = cues.STANDARD_OPTION.fullmatch(text, max(match.start - 1, 0), match.end)
    if is_standard_option or _is_about_other_project(statement, match, names):
        return _MENTION
    if statement.mark is False:
        return "denial", WEIGHT_DECLARED if _is_main_point(text, match) else WEIGHT_SUFFICIENT
    if grammar.is_question(text) and statement.role != "row":
        if statement.mark:
            return "claim", WEIGHT_DECLARED
        return ("claim", WEIGHT_WEAK) if cues.HOW_TO.match(text.lower()) else _MENTION
    reading = grammar.classify_match(text, match, names)
    if statement.role == "code":
        is_help = _OPTION.match(text) and topic not in ("setup", "maintenance", "history", "planned")
        return (
            ("claim", WEIGHT_SUFFICIENT)
            if is_help and reading in ("affirmed", "described", "stated")
            else _MENTION
        )
    if topic == "history":
        return _score_changelog_entry(text, match, reading)
    is_prominent = statement.in_readme or topic in ("limits", "absent", "planned")
    if reading == "conditional":
        return "contrast", WEIGHT_SUFFICIENT if statement.in_readme else WEIGHT_WEAK
    if match.is_reversed or reading == "replaced":
        return "contrast", WEIGHT_EXPLICIT if is_prominent or match.is_reversed else WEIGHT_WEAK
    if reading in ("denied", "limited"):
        if reading == "denied":
            return "denial", WEIGHT_DEFINITE if is_prominent else WEIGHT_EXPLICIT
        return "denial", WEIGHT_SUFFICIENT if is_prominent else WEIGHT_WEAK
    if statement.mark or (topic == "planned" and "~~" in text):
        return _MENTION if reading == "neutral" and "⟦" not in text else ("claim", WEIGHT_DECLARED)
    if topic in ("absent", "planned") or (topic == "limits" and reading != "affirmed"):
        return _score_absence(statement, match)
    # Outside a list of features, what stands beside a link to another project is most often that one's.
    is_borrowed = "⟦" in text and reading != "affirmed" and topic != "features"
    if reading == "neutral" or is_borrowed or text.startswith("~~"):
        return _MENTION
    return "claim", _score_claim(statement, match, reading, names)


def _is_about_other_project(statement: Statement, match: Match, names: ProjectNames) -> bool:
    if statement.is_own_project is not None:
        return not statement.is_own_project
    if statement.topic == "others":
        return True
    if cues.OUR_SUBJECT.match(names.normalize_text(statement.antecedent or statement.text[: match.start])):
        return False
    if statement.topic == "comparison":
        return True
    if statement.antecedent:
        return grammar.has_other_subject(statement.antecedent, len(statement.antecedent), names)
    return statement.role != "code" and grammar.has_other_subject(statement.text, match.start, names)


def _score_claim(statement: Statement, match: Match, reading: grammar.Reading, names: ProjectNames) -> float:
    topic, head = statement.topic, statement.text[: match.start]
    if cues.META_CONTENT.fullmatch(statement.text[match.start : match.end].lower()):
        is_listed = topic == "features" and statement.role == "item" and "⟨" not in statement.text
        return WEIGHT_SUFFICIENT if is_listed or reading == "affirmed" else WEIGHT_MINIMAL
    is_leading = statement.offset + match.start < _LEADING_LENGTH
    if topic == "features" and (reading == "affirmed" or (is_leading and statement.role != "paragraph")):
        return WEIGHT_DECLARED if statement.in_readme else WEIGHT_EXPLICIT
    other_words = count_words(statement.text) - match.word_count
    is_caption = other_words <= 1 and statement.text.endswith((":", "："))
    is_title = is_caption or (statement.role == "heading" and other_words <= 3)
    is_label = statement.role in ("row", "item") and count_words(head) <= 1
    if topic == "maintenance":
        weight = WEIGHT_WEAK if reading == "affirmed" else WEIGHT_MINIMAL
    elif topic in ("setup", "examples", "limits"):
        is_offered = reading == "affirmed" or (is_title and topic != "setup")
        weight = WEIGHT_SUFFICIENT if is_offered else WEIGHT_WEAK if is_title or is_label else WEIGHT_MINIMAL
    elif reading == "affirmed" or is_title:
        weight = WEIGHT_EXPLICIT
    elif head.rfind("⟨") > head.rfind("⟩"):
        weight = WEIGHT_MINIMAL
    else:
        is_listed = topic == "features" and (
            statement.role != "paragraph"
            or (is_leading and not cues.NON_PROJECT_SUBJECT.match(names.normalize_text(statement.text)))
        )
        described = WEIGHT_SUFFICIENT if match.word_count > 1 else WEIGHT_WEAK + WEIGHT_MINIMAL
        weight = (
            WEIGHT_SUFFICIENT
            if is_listed or is_label
            else described
            if reading == "described"
            else WEIGHT_WEAK
        )
    return weight if statement.in_readme else weight * _DOCS_SHARE


def _is_main_point(text: str, match: Match) -> bool:
    """Return whether the list item `text` is about `match`, and not about a detail or refinement of it."""
    before = re.split(r"[,、]", grammar.strip_parentheses(text[: match.start]))[-1]
    after = re.split(r"[,、(（:：|]| - ", text[match.end :])[0]
    return count_words(f"{before} {after}") <= _FEW_WORDS and not cues.REFINEMENT.search(before.lower())


def _score_absence(statement: Statement, match: Match) -> _Weight:
    """Score `match` in a roadmap or a list of limitations, where being listed means being absent."""
    text = statement.text
    if match.closeness == DERIVED:
        return _MENTION
    if statement.role == "paragraph" and (statement.topic == "limits" or len(text) > 80):
        return _MENTION
    if statement.topic == "limits":
        is_bare = statement.role == "item" and count_words(text) <= match.word_count + 1
        return ("denial", WEIGHT_SUFFICIENT) if is_bare else _MENTION
    return "denial", WEIGHT_DEFINITE if _is_main_point(text, match) else WEIGHT_SUFFICIENT


def _score_changelog_entry(text: str, match: Match, reading: grammar.Reading) -> _Weight:
    """Score `match` in the changelog entry `text`. Additions and removals count most."""
    if match.closeness <= LOOSE:
        return _MENTION
    if cues.REMOVAL.fullmatch(text[: match.start].lower()):
        return "denial", WEIGHT_SUFFICIENT if match.closeness == EXACT else WEIGHT_WEAK
    if reading not in ("affirmed", "described", "stated") or cues.REMOVAL.match(text.lower()):
        return _MENTION
    head = text[: match.start].lower()
    addition = cues.ADDITION.search(head)
    # In "Add a link to the page of X", what is added is not X.
    is_added = reading == "affirmed" or (addition and count_words(head[addition.end() :]) <= _FEW_WORDS)
    return "claim", WEIGHT_WEAK + WEIGHT_MINIMAL if is_added else WEIGHT_MINIMAL
