"""Cuts a sentence at its markers ("with", "ideally", "不要") and gives each piece their priority."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast, get_args

from protocol.search import Priority


@dataclass(frozen=True)
class Clause:
    text: str
    priority: Priority | None
    """None for a clause that asks for nothing: an aside, or something that is not needed."""


def split_at_markers(
    sentence: str, marker: re.Pattern[str], wished: re.Pattern[str], waived: re.Pattern[str]
) -> Iterator[Clause]:
    """Split `sentence` at each match of `marker`, and yield the clauses with their priorities.

    The groups of `marker` are named after a priority, `dropped` (an aside), `affirmed` (which ends an
    exclusion or an aside) or `next` (the priority continues). `wished` and `waived` match phrases that follow
    their subject, as in "dark mode would be nice".
    """
    mood = "must_have"
    parts = re.split("[,，]", sentence)
    for index, part in enumerate(parts):
        if waived.search(part):
            yield Clause(part.strip(), None)
            continue
        part, wishes = wished.subn("", part)
        # A wish runs on through a list. An exclusion or an aside ends at the comma, unless "or" closes the list.
        stance = "nice_to_have" if wishes or mood == "nice_to_have" else "must_have"
        if wishes or mood in ("must_have", "nice_to_have") or not _is_choice(parts[index:], marker):
            mood = stance
        start, previous = 0, None
        for match in [*marker.finditer(part), None]:
            text = part[start : match.start() if match else None].strip()
            if text:
                yield Clause(text, cast(Priority, mood) if mood in get_args(Priority) else None)
            if match is None:
                break
            start = match.end()
            if match.lastgroup in ("excluded", "dropped"):
                mood = str(match.lastgroup)
            elif match.lastgroup == "affirmed" and (text or previous == "next"):  # Not so in "not with X".
                mood = stance
            elif match.lastgroup in ("must_have", "nice_to_have") and not wishes:
                mood = stance = str(match.lastgroup)
            previous = match.lastgroup
        if wishes:
            mood = "must_have"


def _is_choice(parts: list[str], marker: re.Pattern[str]) -> bool:
    """Return whether `parts` are list members without a `marker` that end in an "or": "Java, Ruby or Node"."""
    for part in parts:
        if marker.search(part):
            return False
        if re.search(r"\bn?or\b|或", part):
            return True
    return False
