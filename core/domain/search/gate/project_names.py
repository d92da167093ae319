"""Tells the project's own names from those of others."""

import re
from collections.abc import Iterable

_AFFIX = re.compile(
    r"^(?:python|py|go|node|rust|ruby|php|java|lib)[-_.]|[-_.](?:py|python|go|js|rs|rb|ts|cli)$"
)
_TITLE = re.compile(r"^# +([^\n]{1,80})|^([^\n]{1,80})\n={3,}|<h1[^<>]{0,100}>([^<>]{1,80})<", re.MULTILINE)
_TITLE_NAME = re.compile(r"\W*([A-Za-z][\w.+-]*(?: [A-Z][\w.+-]*)?)\s*(?:$|[:：(（\[!<|–—\u3400-\u9fff]|- )")
# The subject of a README's first "X is a ...".
_DEFINITION = re.compile(r"^[*_`\[> ]{0,4}([A-Za-z][\w.+-]{1,40})[*_`\] ]{1,4}(?:is an? |是一)", re.MULTILINE)
_PRONOUN = re.compile(r"this|it|t?here|that|which|below|following", re.IGNORECASE)
_SECTION_TITLE = re.compile(
    r"(?:intro|install|quick|getting).*|overview|about|readme|features|usage|documentation|description"
    r"|contents"
)
_SELF = re.compile(r"this(?:project|library|package|tool|crate|repo|one|fork)?|ours?|us|we|本项目|本库|我们")


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


class ProjectNames:
    def __init__(self, given: Iterable[str], readme: str) -> None:
        names = [name.rpartition("/")[2].lower() for name in given]
        title = _TITLE.search(readme[:3000])
        named = _TITLE_NAME.match(title[title.lastindex or 0].strip()) if title else None
        if named and not _SECTION_TITLE.fullmatch(named[1].lower()):
            names.append(named[1].lower())
        if (defined := _DEFINITION.search(readme[:3000])) and not _PRONOUN.fullmatch(defined[1]):
            names.append(defined[1].lower())
        names += [_AFFIX.sub("", name) for name in names]
        self._keys = {_normalize_name(name) for name in names} - {""}
        spelled = (
            r"[\W_]?".join(map(re.escape, key)) for key in sorted(self._keys, key=lambda k: (-len(k), k))
        )
        name = "|".join(spelled) or "(?!)"
        self._anywhere = re.compile(rf"(?<![a-z0-9])(?:{name})(?![a-z0-9])", re.IGNORECASE)
        self._paid = re.compile(
            rf"(?<![a-z0-9])(?:{name})[ -]?(?:pro|enterprise|premium)(?![a-z])", re.IGNORECASE
        )
        # "name-extras" and "someone/name" may be other projects.
        self._alone = re.compile(rf"(?<![a-z0-9/])(?<!\w-)(?:{name})(?![a-z0-9]|-\w)", re.IGNORECASE)

    def is_own_project(self, label: str) -> bool:
        """Return whether `label`, such as a column title, names this project. A longer name that contains it
        does not.
        """
        label = re.sub(r"[(（][^()（）]*[)）]|\sv?\d[\d.]*", "", label[:200]).rpartition("/")[2].strip()
        keys = {_normalize_name(label), _normalize_name(_AFFIX.sub("", label.lower()))}
        return bool(keys & self._keys or _SELF.fullmatch(_normalize_name(label)))

    def is_mentioned_in(self, text: str) -> bool:
        return bool(self._anywhere.search(text))

    def normalize_text(self, text: str) -> str:
        """Lowercase `text`, collapse its white space, and replace the project's name by "we", or "pro
        edition" if paid.
        """
        text = self._paid.sub(
            lambda found: found[0] if self.is_own_project(found[0]) else "pro edition", text
        )
        return re.sub(r"\s+", " ", self._alone.sub("we", text).lower())
