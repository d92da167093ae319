"""The programming language that a request asks for, which GitHub reports of every repository."""

import re

from core.domain.search.lexicon.words import HAN

_NAMES = (
    "Python,JavaScript,TypeScript,Java,Kotlin,Scala,Go,Rust,C++,C#,C,Swift,Objective-C,Ruby,PHP,Perl,Lua,Dart,"
    "Elixir,Erlang,Haskell,OCaml,Clojure,Julia,Zig,R"
)
_BY_SPELLING = {name.lower(): name for name in _NAMES.split(",")} | {
    "golang": "Go",
    "js": "JavaScript",
    "node.js": "JavaScript",
    "nodejs": "JavaScript",
}
_NAME = "|".join(re.escape(spelling) for spelling in sorted(_BY_SPELLING, key=len, reverse=True))
_WHOLE = rf"(?<![A-Za-z0-9./+#-])(?P<name>{_NAME})(?:-based)?(?![A-Za-z0-9/+#-]|\.\w)"
_NAME_ALONE = rf"\b(?:{_NAME})\b"
_CLAUSE_END = r"(?=\s*(?:$|[,.;?!]|(?:with|that|which|and|for|to|supporting|without|but)\b))"
_ASKED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<!not )(?<!n't )(?<!not be )\b(?:written|implemented|built) in (?:pure )?{_WHOLE}",
        rf"(?:,\s*in|\bin (?:pure|plain|vanilla)) {_WHOLE}{_CLAUSE_END}",
        r"(?<!not )(?<!no )(?<!to )(?<!for )(?<!in )\b(?P<name>golang)\b(?! to\b)",
        # The last of a run of keywords.
        rf"^(?:(?!{_NAME_ALONE}|\b(?:with|for|to|into|from|of|and|or|no|not|without|support\w*)\b)[\w{HAN}-]+ ){{3,}}"
        rf"(?P<cut>{_WHOLE})$",
        rf"(?<![不要能])(?:使用|用|基于)?\s*{_WHOLE}\s*(?:语言)?(?:编写|写|实现|开发)的?",
        rf"在\s*{_WHOLE}\s*[里中]",
        rf"^(?:(?! with | that | which | not )[^,.;])*?(?P<cut>\s(?:in|for) {_WHOLE}){_CLAUSE_END}",
        rf"^(?:(?! with | that | which | not )[^,.;])*?\ban? (?:[\w-]+ )??(?P<cut>{_WHOLE}) (?!to\b)",
        rf"^\W*(?:which|what|best|any|some|good) (?:\w+ )??(?P<cut>{_WHOLE}) (?!to\b)",
        rf"^\W*(?P<cut>{_WHOLE}\s*(?:语言)?)\s*(?!to\b)(?=[\w{HAN}])",
        rf"[个款的]\s*(?P<cut>{_WHOLE}\s*(?:语言)?)(?=[\w{HAN}])",
        # Tacked on at the end, and not one of the languages that the project must handle.
        rf"^(?:(?!{_NAME_ALONE}|\b(?:with|support\w*|no|not|without)\b|支持|不).)*?"
        rf"(?:[,，(（]|(?<=[{HAN}]) )\s*(?P<cut>{_WHOLE})\W*$",
    )
]


def split_language(request: str) -> tuple[str | None, str]:
    """Return the programming language that `request` requires, and `request` without it."""
    for pattern in _ASKED:
        if match := pattern.search(request):
            start, end = match.span("cut" if "cut" in pattern.groupindex else 0)
            return _BY_SPELLING[match["name"].lower()], f"{request[:start]} {request[end:]}"
    return None, request


def matches_language(expected: str, actual: str, labels: str) -> bool:
    """Return whether the language `expected` is `actual`, or is named in `labels`, as it is for a binding."""
    family = {"TypeScript": "JavaScript"}
    expected = _BY_SPELLING.get(expected.lower(), expected)
    named = {_BY_SPELLING[match["name"].lower()] for match in re.finditer(_WHOLE, labels, re.IGNORECASE)}
    return family.get(expected, expected).lower() in {
        family.get(name, name).lower() for name in (actual, *named)
    }
