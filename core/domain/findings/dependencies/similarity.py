"""Finds the package of which a name is probably a misspelling.

Names are indexed by their single-character deletions. Two names within one edit share such a key, so a lookup
takes time in proportion to the length of the name, whatever the number of packages.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from core.domain.findings.dependencies.manifests import Ecosystem
from core.domain.findings.dependencies.popular import POPULAR_PACKAGES

# Shorter names are mostly within one edit of some other real package.
MIN_NAME_LENGTH = 5
MAX_NAME_LENGTH = 214


def normalize_name(ecosystem: Ecosystem, name: str) -> str:
    """Return the form of `name` under which its registry treats two spellings as one package."""
    if ecosystem in ("python", "cargo"):
        return re.sub(r"[-_.]+", "-", name).lower()
    # A new major version of a Go module has a new path.
    return re.sub(r"[/.]v\d+$", "", name).lower() if ecosystem == "go" else name


class NameIndex:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = frozenset(names)
        self._names_by_key: defaultdict[str, set[str]] = defaultdict(set)
        for name in self.names:
            for key in _list_keys(name):
                self._names_by_key[key].add(name)

    def find_similar_name(self, name: str) -> str | None:
        candidates = {other for key in _list_keys(name) for other in self._names_by_key.get(key, ())}
        return min((other for other in candidates if _is_misspelling(name, other)), default=None)


@cache
def get_popular_index(ecosystem: Ecosystem) -> NameIndex:
    return NameIndex(normalize_name(ecosystem, name) for name in POPULAR_PACKAGES[ecosystem].split())


def _list_keys(name: str) -> list[str]:
    if len(name) > MAX_NAME_LENGTH:
        return []
    return [name, _sort_words(name), *(name[:index] + name[index + 1 :] for index in range(len(name)))]


def _sort_words(name: str) -> str:
    return "-".join(sorted(name.split("-")))


def _is_misspelling(name: str, original: str) -> bool:
    """Return whether `name` is `original` with its words reordered, or with one character edited or transposed."""
    if name == original or max(len(name), len(original)) < MIN_NAME_LENGTH:
        return False
    # Only the owner of an npm scope can publish in it. Digits distinguish versions: sha1, sha2.
    has_same_scope = name.startswith("@") and name.split("/")[0] == original.split("/")[0]
    if (has_same_scope and not name.startswith("@types/")) or re.sub(r"\d", "", name) == re.sub(
        r"\d", "", original
    ):
        return False
    if _sort_words(name) == _sort_words(original):
        return True
    index = next((i for i, (a, b) in enumerate(zip(name, original, strict=False)) if a != b), None)
    if index is None:
        return abs(len(name) - len(original)) == 1
    left, right = name[index:], original[index:]
    is_transposed = left[:2] == right[1::-1] and left[2:] == right[2:]
    return is_transposed or left[1:] in (right, right[1:]) or left == right[1:]
