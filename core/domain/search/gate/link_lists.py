"""Tells a list of links to other projects from a product."""

import re
from collections.abc import Iterable
from itertools import islice

from core.domain.search.gate.file_kinds import is_product_source

_LIST_ENTRY = re.compile(
    r"^[ \t]*(?:[-*+|]|\d+\.|#+|<h\d[^<>\n]*>\s*|<li>)[^\[\n<]{0,12}(?:\[[^\n]{1,200}?\]\("
    r"|<a href=\")https?://",
    re.MULTILINE,
)
_MIN_LIST_ENTRIES = 15


def is_mostly_links(readme: str, paths: Iterable[str]) -> bool:
    entries = len(_LIST_ENTRY.findall(readme))
    if entries < _MIN_LIST_ENTRIES:
        return False
    lines = sum(bool(re.match(r"\s*[^\s<]", line)) for line in readme.split("\n"))
    has_code = len(list(islice(filter(is_product_source, paths), 3))) == 3
    # The tree may be unknown; examples in the README then show that there is a product.
    return entries >= lines * (0.7 if has_code or readme.count("```") >= 4 else 0.25)
