"""Splits an English request into what it asks for. It knows grammar, and no product domain."""

import re
from collections.abc import Iterator

from core.domain.search.clauses import Clause, split_at_markers


def _build_alternation(alternatives: str) -> str:
    # A hyphen, dot or slash joins words: "sign-in", "no-code" and "Plus.js" hold no grammar.
    return rf"(?<![\w./-])(?:{alternatives})(?![\w/-]|\.\w)"


# These words take "with" as their own: "sync with Dropbox" is one feature.
_UNBOUND = "".join(
    f"(?<!{word} )" for word in ("compatible", "compatibility", "integration", "integrates", "sync", "syncs")
)
_OPENING = re.compile(
    r"^\W*(?:(?:hi|hello|please|(?:can|could|would) (?:you|(?:any|some)(?:one|body))|help me(?: to)?)\W+)*"
    r"(?:(?:i|we)(?:'m|'re|'d| am| are| would)? (?:need|want|like|love|after|(?:look|search)(?:ing)? for|trying)"
    r"(?: to (?:find|use|have))?|how (?:(?:do|can|should|would) (?:i|we|you)|to)"
    r"|(?:does )?any(?:one|body) know(?: of)?"
    r"|(?:look(?:ing)?|search(?:ing)?) for|(?:find|show|give|get)(?= me| an? | some )(?: me)?"
    r"|recommend|suggest|need|want"
    r"|(?:is|are) there|any recommendations? for|what(?:'s| is| are)?|which"
    r"|(?:does|do|can|is) (?:this|these|the|my|our|it)(?: (?:code ?base|code|project|repo|repository)s?)?"
    r"(?: (?:do|have))?)\b",
    re.IGNORECASE,
)
# The words with which a person turns from their circumstances to what they need.
_ASK = re.compile(
    r"(?:\b(?:i|we)(?:'m|'re|'d| am| are| would)? |(?<=[,.;!?] )|\b(?:and|so|but|now) )"
    r"(?:(?:just|really|now|also|only|simply|still) )*"
    r"(?:needs?|want|(?<=d )(?:like|love)|(?:look|search)ing for)\b"
    r"(?: to (?:find|use|have|(?:move|switch) to|set up|add))?"
    r"|\bit(?: would|'d) be \w+ to (?:have|find)\b"
    r"|\b(?=is there|are there|(?:can|could|does) (?:you|any|some)|what(?:'s| is) (?:a|the best) |any recommend)",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:i|we|my|our|it's)\b", re.IGNORECASE)
_PERSONAL_SENTENCE = re.compile(
    r"^\W*(?:(?:i|we|my|our)\b|thanks?\b|cheers|any (?:ideas|suggestions|help))", re.IGNORECASE
)
_PREFERENCE = re.compile(
    r"\b(?:need|want|prefer|like|love|looking|searching|after|trying|must|should)\b", re.IGNORECASE
)
_TECHNOLOGY_IN_USE = re.compile(
    r"\b(?:(?:'re|'m|are|am) on|uses?|using|runs?|running|ha(?:ve|d) an?) (\w*[A-Z][\w.+#]*\w)"
)
_VERB = (
    "read|write|parse|create|edit|view|generate|encode|decode|encrypt|decrypt|compress|decompress|extract"
    "|import|export|upload|download|send|receive|sign|verify|merge|split|validate|render|convert|resize|crop"
)
_SHARED_OBJECT = re.compile(
    rf"\b({_VERB})(?: and |/| & )({_VERB}) (?!(?:with|and|or)\b)((?:(?!\b(?:with|and|that|in|for)\b)[^,])+)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?]+(?:\s+|$)|[;\n]+")
_MARKER = re.compile(
    "(?P<excluded>"
    + _build_alternation(
        r"(?:without|w/o)(?: (?:using|needing|requiring))?|excluding|except|avoid(?:ing)?|no(?! need)|non(?= )"
        r"|(?:(?:do|does|must|should|will|is|are) ?)?(?:not|never|n't)"
        r"(?: (?:be|want|need|needing|require|requiring|use|using|have|depend on|rely on|based on))?"
    )
    + ")|(?P<nice_to_have>"
    + _build_alternation(
        r"ideally|preferably|prefer|optionally|optional|maybe|bonus(?: points)?(?: for| if)?|nice[ -]to[ -]have"
    )
    + ")|(?P<dropped>"
    + _build_alternation(
        r"no need (?:for|to|of)|such as|similar to|like|instead of|rather than|because|so that|e\.g\.|i\.e\."
    )
    + ")|(?P<must_have>"
    + _build_alternation(r"must(?:[ -]have)?|(?:has|have|needs?) to|but")
    + ")|(?P<affirmed>"
    + _build_alternation(
        rf"{_UNBOUND}(?:built |made )?with|w/|that|which|who|where|supports|supporting"
        r"|has|have|having|featuring|includes"
        r"|offers|offering|provides|providing|uses|can|should"
    )
    + ")|(?P<next>[,()]|:(?= )|"
    + _build_alternation(r"and|plus|also|as well as|support for|including|using|able to|capable of|[&+*•-]")
    + ")",
    re.IGNORECASE,
)
_AFTERTHOUGHT = re.compile(
    r"\b(?:(?:would|will|could) be|is|are) (?:a |an )?(?:nice(?: to have)?|great|good|plus|bonus|optional|preferred)\b"
    r"|\bif possible\b|(?<=\w) \(?(?:optional|preferred|nice[ -]to[ -]have)\)?\s*$",
    re.IGNORECASE,
)
_NOT_NEEDED = re.compile(r"\b(?:is|are)(?: not|n't) (?:needed|required|necessary|important)\b", re.IGNORECASE)
_PADDING = re.compile(
    r"\b(?:(?:is|are) (?:needed|required|necessary|important|essential|a must)|not (?:only|just)"
    r"|built in(?=\W*$)|out of the box"
    r"|on github(?! \w)|github(?= (?:project|repo|repositor(?:y|ie))s? (?:for|that|with|to)\b))\b",
    re.IGNORECASE,
)


def split_background(request: str) -> tuple[str, str]:
    """Split `request` into the person's circumstances, which are no features, and what they ask for."""
    for ask in _ASK.finditer(request):
        background = request[: ask.start()]
        if (
            _FIRST_PERSON.search(background)
            and not _ASK.search(background)
            and not _OPENING.match(background)
        ):
            return re.sub(r"(?:\W+(?:and|so|but|now)\b)*\W*$", "", background), request[ask.end() :]
    return "", request


def list_technologies_in_use(background: str) -> list[str]:
    """List the names that `background` says the person already uses, as in "we're on Postgres"."""
    return _TECHNOLOGY_IN_USE.findall(background)


def has_grammar(request: str) -> bool:
    """Return whether `request` has an opening or a word that joins or qualifies clauses."""
    return bool(_OPENING.match(request) or _MARKER.search(request))


def split_clauses(request: str) -> Iterator[Clause]:
    for index, sentence in enumerate(_SENTENCE_END.split(request)):
        if index and _PERSONAL_SENTENCE.match(sentence) and not _PREFERENCE.search(sentence):
            yield Clause(sentence, None)
            continue
        sentence = _OPENING.sub("", _PADDING.sub("", sentence))
        sentence = _SHARED_OBJECT.sub(r"\1 \3 and \2 \3", sentence)
        yield from split_at_markers(sentence, _MARKER, _AFTERTHOUGHT, _NOT_NEEDED)
