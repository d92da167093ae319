"""Makes a SearchSpec from plain English or Chinese, with no LLM and no dictionary of any product domain."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from core.domain.search import chinese, english
from core.domain.search.clauses import Clause
from core.domain.search.constraint_parser import (
    find_similar_product,
    split_license,
    split_maintenance,
    split_rival,
)
from core.domain.search.languages import split_language
from core.domain.search.lexicon.spelling import correct_spelling
from core.domain.search.lexicon.words import HAN, UNLISTED_ZIPF, get_zipf
from protocol.search import MAX_FEATURES, MAX_PHRASE_CHARS, FeatureSpec, Priority, SearchSpec

_HAS_HAN = re.compile(f"[{HAN}]")
_TOKEN = re.compile(rf"[{HAN}]+|\.?[^\W{HAN}](?:[^\W{HAN}]|[-./'+#](?=[^\W{HAN}]))*[+#]*")
_CORRECTABLE = re.compile(
    r'["“「`][^"“”「」`]{1,80}["”」`]|(?<![\w./@#-])(?P<word>[a-z]{5,30})(?![\w/@-]|\.\w)'
)
_PERSON = re.compile(r"\b(?:i|me|we|us|they|people|anything|thanks)\b", re.IGNORECASE)
_COMMON_ZIPF = 4.5
_AGENT_NOUN = re.compile(r"[a-z]{3,}[eo]r|client|framework|engine|system", re.IGNORECASE)
_MAX_SUBJECT_WORDS = 3
_QUOTED = re.compile(r'["“「`]([^"“”「」`]{1,80})["”」`]')
_ALTERNATIVE = re.compile(r"\s(?:n?or|and/or)\s|或者|或是?", re.IGNORECASE)
_PURPOSE = re.compile(r"\s(for|to)\s", re.IGNORECASE)
_ARTICLE = re.compile(r"\W*an?\s", re.IGNORECASE)
_SETTING = re.compile(
    r"\s(?:from|for|in|on|behind|between|via|over|through|to(?= the\b)|(?:backed|powered) by|(?:based|built) on)\s",
    re.IGNORECASE,
)
# A Chinese keyboard in full-width mode types these for letters, digits and the signs in names.
_FULL_WIDTH = {ord(sign) + 0xFEE0: sign for sign in string.ascii_letters + string.digits + "/.+#-"}
_FUNCTION_WORD = re.compile(
    r"an?|the|some|any|all|my|our|your|its?|it's|their|them|this|these|those|i|we|me|us|you|there|something|anything"
    r"|to|of|in|into|on|at|by|for|from|as|via|over|across|between|through|about|if|or|and|with|than|then|so|when"
    r"|is|are|be|been|do|does|will|would|either|both|very|really|anywhere|just|too|well|please|thanks|etc"
    r"|support(?:s|ed)?|implement(?:s|ed)?|available|lets?|allows?|needs?|wants?|use|works?|runs?|comes?|handles?|makes?|built-in|builtin"
    r"|making|doing|turn(?:s|ing)?"
    r"|为|成|到|在|对|从|是|用|把|将|了",
    re.IGNORECASE,
)
# Praise and kinds of software: they fit any project, so no line could tell one from another.
_PRAISE = re.compile(
    r"good|best|great|nice|simple|easy|easy-to-use|fast|small|tiny|modern|popular|mature|lightweight|free"
    r"|powerful|decent|minimal|light(?:er)?|faster|better|simpler|open-?source|oss"
    r"|\w{3,}(?:[et]|ck|al)ly|easily",
    re.IGNORECASE,
)
_KIND = re.compile(
    r"tools?|library|libraries|lib|apps?|applications?|programs?|software|projects?|repos?|repository|repositories"
    r"|packages?|crates?|modules?|utility|utilities|solutions?|features?|functionality|capability|capabilities"
    r"|ones?|way",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ParsedRequest:
    spec: SearchSpec
    ignored: list[str] = field(default_factory=list)
    """The parts of the request that the spec does not use."""
    corrections: dict[str, str] = field(default_factory=dict)
    """Each misspelt word's correction."""


def parse_request(request: str) -> ParsedRequest | None:
    """Parse `request`, or return None if it names nothing to look for."""
    request = re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else " ", request.translate(_FULL_WIDTH))
    request = request.replace("’", "'").strip()
    background, rest = (chinese if _HAS_HAN.search(request) else english).split_background(request)
    license_name, rest = split_license(rest)
    is_maintained, rest = split_maintenance(rest)
    rival, rest = split_rival(rest)
    corrections, rest = _correct_typos(rest)
    language, rest = split_language(rest)
    features, ignored = _collect_features(rest)
    if not features["must_have"] and not rival and (rival := find_similar_product(rest)):
        ignored = [text for text in ignored if rival not in text]
    if not features["must_have"] and not rival:
        features["must_have"], features["nice_to_have"] = features["nice_to_have"], []
    if not features["must_have"] and not rival:
        return None
    names = [feature.feature for group in features.values() for feature in group]
    in_use = [name for name in english.list_technologies_in_use(background) if name not in " ".join(names)]
    features["nice_to_have"] += [
        FeatureSpec(feature=name[:MAX_PHRASE_CHARS]) for name in in_use[: MAX_FEATURES - len(names)]
    ]
    spec = SearchSpec(
        must_have=features["must_have"],
        nice_to_have=features["nice_to_have"],
        exclusions=features["excluded"],
        language=language,
        license=license_name and license_name[:MAX_PHRASE_CHARS],
        maintained=is_maintained,
        alternative_to=rival and rival[:MAX_PHRASE_CHARS],
    )
    return ParsedRequest(spec, list(dict.fromkeys(filter(None, [background, *ignored]))), corrections)


def extract_keywords(phrase: str) -> list[str]:
    """Return the words of `phrase` without function words, leading praise and a trailing kind of software."""
    tokens = [chinese.strip_generic_words(t) if _HAS_HAN.match(t) else t for t in _TOKEN.findall(phrase)]
    words = [token for token in tokens if token and not _FUNCTION_WORD.fullmatch(token)]
    while words and _PRAISE.fullmatch(words[0]):
        del words[0]
    while words and _KIND.fullmatch(words[-1]):
        del words[-1]
    return words


def _correct_typos(request: str) -> tuple[dict[str, str], str]:
    """Return the correction of each misspelt word, and `request` with them applied. Names and quotes stay."""
    corrections: dict[str, str] = {}

    def correct_word(match: re.Match[str]) -> str:
        if match["word"] and (corrected := correct_spelling(match["word"])) != match["word"]:
            return corrections.setdefault(match["word"], corrected)
        return match[0]

    corrected_request = _CORRECTABLE.sub(correct_word, request)
    return corrections, corrected_request


def _collect_features(request: str) -> tuple[dict[Priority, list[FeatureSpec]], list[str]]:
    """Return the features of `request` by priority, and the parts of it that are none."""
    features: dict[Priority, list[FeatureSpec]] = {"must_have": [], "nice_to_have": [], "excluded": []}
    ignored: list[str] = []
    seen: set[str] = set()
    for priority, feature in _iter_features(request):
        name = feature.feature
        if priority is None or len(seen) == MAX_FEATURES:
            ignored.append(name)
        elif name.casefold() not in seen:
            seen.add(name.casefold())
            features[priority].append(feature)
    return features, ignored


def _iter_features(request: str) -> Iterator[tuple[Priority | None, FeatureSpec]]:
    """Yield each feature of `request` with its priority, which is None for a part that asks for nothing."""
    # A quoted phrase is taken as it stands, so a placeholder hides it from the grammar.
    quoted = _QUOTED.findall(request)
    numbers = iter(range(len(quoted)))
    request = _QUOTED.sub(lambda _: f" \0{next(numbers)}\0 ", request.replace("\0", " "))
    request = re.sub(r"\bopen source\b", "open-source", request, flags=re.IGNORECASE)
    clauses = list(_split_clauses(request))
    for clause in clauses:
        if clause.priority and len(clauses) > 1 and _is_conversational(clause.text):
            clause = Clause(clause.text, None)
        for index, piece in enumerate(re.split(r"\0(\d+)\0", clause.text)):
            if index % 2:
                if phrase := quoted[int(piece)].strip():
                    yield clause.priority, FeatureSpec(feature=phrase, aliases=[phrase])
            elif clause.priority:
                praise = takewhile(
                    _PRAISE.fullmatch,
                    (word for word in _TOKEN.findall(piece) if not _FUNCTION_WORD.fullmatch(word)),
                )
                yield from ((None, FeatureSpec(feature=word[:MAX_PHRASE_CHARS])) for word in praise)
                yield from (
                    (clause.priority, feature) for feature in _parse_alternatives(piece, clause.priority)
                )
            elif extract_keywords(piece):
                yield None, FeatureSpec(feature=piece.strip()[:MAX_PHRASE_CHARS])


def _is_conversational(text: str) -> bool:
    """Return whether `text` speaks of people in common words only, as "tells me when they go down" does."""
    return bool(_PERSON.search(text)) and all(
        get_zipf(word.lower()) >= _COMMON_ZIPF for word in extract_keywords(text)
    )


def _split_keyword_run(request: str) -> list[str]:
    """Split `request` into its subject and its keywords if it has no grammar: "markdown parser tables"."""
    words = request.split()
    if len(words) < 3 or not all(_TOKEN.fullmatch(word) for word in words) or english.has_grammar(request):
        return []
    if any(_FUNCTION_WORD.fullmatch(word) for word in words):
        return []
    heads = [
        index
        for index, word in enumerate(words)
        if index and (_KIND.fullmatch(word) or _AGENT_NOUN.fullmatch(word))
    ]
    if heads and len(extract_keywords(" ".join(words[: heads[0] + 1]))) <= _MAX_SUBJECT_WORDS:
        subject_length = heads[0] + 1
    elif len(words) > 3 or all(
        word.isalnum() and get_zipf(word.lower()) <= UNLISTED_ZIPF for word in words[-1:]
    ):
        subject_length = 2 if all(get_zipf(word.lower()) > UNLISTED_ZIPF for word in words[:2]) else 1
    else:
        return []
    return [" ".join(words[:subject_length]), *words[subject_length:]] if subject_length < len(words) else []


def _split_clauses(request: str) -> Iterator[Clause]:
    if _HAS_HAN.search(request):
        found = list(chinese.split_clauses(request))
        # Chinese names the kind of thing last ("支持 X 的 Y"), and a spec names it first.
        subject = re.match(r"[^，,。；;]*的([^，,。；;]+)", request)
        yield from sorted(found, key=lambda clause: not subject or clause.text != subject[1].strip("？?！! "))
        return
    if keywords := _split_keyword_run(request):
        yield from (Clause(text, "must_have") for text in keywords)
        return
    for index, clause in enumerate(english.split_clauses(request)):
        if clause.priority is None:
            yield clause
            continue
        for text in _split_subject(clause.text) if index == 0 else [clause.text]:
            yield from (Clause(part, clause.priority) for part in _split_prepositions(text, clause.priority))


def _split_subject(subject: str) -> list[str]:
    """Split `subject`, such as "a self-hosted bookmark manager for teams", into features, the main one first."""
    head, joint, tail = [*_PURPOSE.split(subject, maxsplit=1), "", ""][:3]
    if not extract_keywords(head):
        return [tail or head]
    if joint.lower() == "to" and not _is_aim(head, tail):
        head, joint, tail = subject, "", ""  # "Markdown to PDF" is one thing.
    if joint.lower() == "to" or (_KIND.fullmatch(head.split()[-1]) and re.match(r"\w+ing\b", tail)):
        return [tail, head]  # "A CLI tool to ..." is about its purpose.
    words = extract_keywords(head)
    if len(words) > 2 and ("-" in words[0] or words[0].lower().endswith("ed")) and "\0" not in head:
        return [head.partition(words[0])[2], words[0], tail]
    return [head, tail]


def _is_aim(head: str, tail: str) -> bool:
    """Return whether `tail` is the purpose of `head` ("a CLI to check links"), not a target ("Markdown to PDF")."""
    first, *rest = _SETTING.split(tail)[0].split() or [""]
    is_one_name = _KIND.fullmatch(rest[-1]) or re.fullmatch(r"\w+[eo]r", rest[-1]) if rest else first == tail
    if head.lower().rstrip("s").endswith("alternative"):
        return False
    is_aim = (
        _ARTICLE.match(head) and first.islower() and (not is_one_name or _ARTICLE.match(f"{' '.join(rest)} "))
    )
    return bool(is_aim or _KIND.fullmatch(head.split()[-1]))


def _split_prepositions(text: str, priority: Priority) -> list[str]:
    """Split `text` at its prepositions ("extract tables from PDFs"), unless only one word precedes the first."""
    if priority != "excluded":
        for match in _SETTING.finditer(text):
            if len(extract_keywords(text[: match.start()])) > 1 or len(match[0].split()) > 1:
                return [text[: match.start()], *_SETTING.split(text[match.end() :])]
    return [text]


def _parse_alternatives(text: str, priority: Priority) -> Iterator[FeatureSpec]:
    options = [feature for part in _ALTERNATIVE.split(text) if (feature := _parse_feature(part))]
    if len(options) < 2 or priority == "excluded":
        yield from options
        return
    names = [option.feature for option in options[:8]]
    joiner = " 或 " if _HAS_HAN.search(text) else " or "
    yield FeatureSpec(feature=joiner.join(names)[:MAX_PHRASE_CHARS])


def _parse_feature(text: str) -> FeatureSpec | None:
    words = extract_keywords(text)
    if not words:
        return None
    start = text.index(words[0])
    name = " ".join(text[start : text.rindex(words[-1]) + len(words[-1])].split())[:MAX_PHRASE_CHARS]
    return FeatureSpec(feature=name)
