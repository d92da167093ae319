"""Extracts from a request what is no feature: a licence, maintenance, and the product to be replaced."""

import re

_LICENSE_NAME = (
    r"(?:MIT|ISC|Apache|(?:A|L)?GPL|MPL|EUPL|EPL|BSD|Zlib|CC0|Unlicense)"
    r"(?:[ -]?v?\d(?:\.\d)?(?:[ -]clause)?)?|permissive|copyleft"
)
_LICENSE_WORD = r"licen[cs](?:ed?|ing)|许可证?|开源协议|协议"
_LICENSE = re.compile(
    rf"(?:\b(?:that|which) (?:is|has) )?(?:\b(?:licen[cs]ed |released )?(?:under|with) (?:an? |the )?|使用|采用)?"
    rf"(?<![a-z])(?P<names>(?:{_LICENSE_NAME})(?:\s?(?:or|/|或者?)\s?(?:{_LICENSE_NAME}))*)(?:ly)?"
    rf"(?P<word>[ -]?(?:{_LICENSE_WORD})的?)?(?![a-z])",
    re.IGNORECASE,
)
# Without the word "licence", these also name a server, an operating system, a library or a manner.
_AMBIGUOUS_LICENSE = re.compile(r"apache|bsd|zlib|isc|epl|permissive", re.IGNORECASE)
_NEGATION_BEFORE = re.compile(
    r"(?:\b(?:no|not|non|without|except)\b[ -]?(?:an? |the )?|不要|不是|非)\s*$", re.IGNORECASE
)
_MAINTAINED = re.compile(
    r"(?:\b(?:that|which) is |\bthat's |\b(?:must|should) be )?"
    r"\b(?:(?:(?:still|actively|well|currently)[ -])*maintained|(?:still |actively )+(?:developed|updated)|still active"
    r"|(?:under|in) active development|not (?:abandoned|archived|dead|unmaintained))\b"
    r"|(?:[还仍]在|持续|积极|活跃|有人)(?:维护|更新)中?的?",
    re.IGNORECASE,
)
_PROPER_NAME = r"[A-Z][\w.+#-]*\w(?: [A-Z][\w.+#-]*\w){0,2}"
_NAME = rf"(?:(?-i:{_PROPER_NAME})|[a-z][\w.+#-]*\w)"
_REPLACEMENT = r"(?:drop-in )?(?:alternatives?|replacements?|clones?(?= of|\W*$)|substitutes?)"
_RIVALS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"\b(?:{_REPLACEMENT} (?:to|for|of)|(?:something|anything) (?:to replace|that replaces)) (?P<name>{_NAME})",
        rf"(?-i:\b(?P<name>{_PROPER_NAME}))(?P<rest> [a-z]+)? {_REPLACEMENT}\b(?! (?:to|for|of)\b)",
        rf"\b(?!(?:an?|the|good|free)\b)(?P<name>{_NAME}) (?:alternatives?)\b(?! (?:to|of)\b)",
        rf"(?P<name>{_NAME})\s*的?(?:开源)?(?:替代品|替代方案|平替)",
        rf"(?:替代|代替)\s*(?P<name>{_NAME})\s*的?",
    )
]
_SIMILAR_TO = re.compile(rf"(?:\b(?:like|similar to) |类似于?\s*)(?P<name>{_NAME})", re.IGNORECASE | re.ASCII)
_LEADING_WORD = re.compile(r"(?:Any|Best|Good|Free|Open|An|The|Self-hosted|Lightweight|Simple|Need|Find) ")


def split_license(request: str) -> tuple[str | None, str]:
    """Return the licence that `request` requires, such as "MIT or BSD" or "not GPL", and `request` without it."""
    for match in _LICENSE.finditer(request):
        is_explicit = (
            match["word"] or "under" in match[0].lower() or len(re.findall(_LICENSE_NAME, match[0], re.I)) > 1
        )
        if is_explicit or not _AMBIGUOUS_LICENSE.match(match["names"]):
            negation = _NEGATION_BEFORE.search(request, 0, match.start())
            names = re.sub(r"\s?(?:\bor\b|/|或者?)\s?", " or ", match["names"])
            start = negation.start() if negation else match.start()
            return f"not {names}" if negation else names, _remove_span(request, start, match.end())
    return None, request


def split_maintenance(request: str) -> tuple[bool, str]:
    """Return whether `request` requires a maintained project, and `request` without those words."""
    match = _MAINTAINED.search(request)
    return (True, _remove_span(request, *match.span())) if match else (False, request)


def split_rival(request: str) -> tuple[str | None, str]:
    """Return the product that `request` seeks an alternative to, and `request` without those words."""
    for pattern in _RIVALS:
        if match := pattern.search(request):
            rest = match.groupdict().get("rest") or ""
            # A capital that only opens the sentence is no part of the name.
            leading = _LEADING_WORD.match(match["name"])
            name = match["name"][leading.end() if leading else 0 :]
            return (
                name,
                f"{request[: match.start()]}{leading[0] if leading else ''}{rest} something {request[match.end() :]}",
            )
    return None, request


def find_similar_product(request: str) -> str | None:
    """Return the X of "like X" in `request`."""
    return match["name"] if (match := _SIMILAR_TO.search(request)) else None


def _remove_span(request: str, start: int, end: int) -> str:
    return f"{request[:start].rstrip()} {request[end:].lstrip()}".strip(" ,，")
