"""Derives a readable branch name from a Thread's title."""

import itertools
import re
import unicodedata
from collections.abc import Iterable

from core.domain.paths import iter_parents

_MAX_SLUG_CHARS = 40
_FALLBACK_SLUG = "worktree"


def slugify_title(title: str) -> str:
    """Return the first words of `title` in lower case, joined by hyphens. Latin letters lose their accents."""
    unaccented = re.sub(
        r"(?<=[a-z])[\u0300-\u036f]+|['\u2019]", "", unicodedata.normalize("NFKD", title.lower())
    )
    words = "".join(
        character if unicodedata.category(character)[0] in "LMN" else " "
        for character in unicodedata.normalize("NFC", unaccented).lower()
    ).split()
    slug = "-".join(words)
    if len(slug) > _MAX_SLUG_CHARS:
        slug = slug[: _MAX_SLUG_CHARS + 1].rpartition("-")[0] or slug[:_MAX_SLUG_CHARS]
    return slug or _FALLBACK_SLUG


def choose_branch_name(title: str, used_names: Iterable[str]) -> str:
    """Return the slug of `title`, with a numeric suffix if it would collide with one of `used_names`.

    A branch cannot have the name of a directory of refs, and some file systems ignore case.
    """
    names = [name.lower().encode(errors="replace") for name in used_names]
    unavailable = {b"head", *names, *(parent for name in names for parent in iter_parents(name))}
    slug = slugify_title(title)
    candidates = itertools.chain([slug], (f"{slug}-{number}" for number in itertools.count(2)))
    return next(name for name in candidates if name.encode() not in unavailable)
