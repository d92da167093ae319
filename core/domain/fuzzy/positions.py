"""Finds the positions of a case-folded query in one path, for each match kind. None means no match."""

import functools
import string

WORD_CHARACTERS = frozenset(string.ascii_letters + string.digits)


def fold_case(text: str) -> str:
    """Return `text` in lower case, preserving the index of every character."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def find_substring(query: str, text: str) -> list[int] | None:
    """Return the positions of `query` as a prefix of `text`, or else of its last occurrence."""
    folded = fold_case(text)
    start = 0 if folded.startswith(query) else folded.rfind(query)
    return list(range(start, start + len(query))) if start >= 0 else None


def find_initials(query: str, text: str, allow_gaps: bool = False) -> list[int] | None:
    """Return positions at which each character of `query` starts a word or directly follows the previous one.

    With `allow_gaps`, it may be anywhere later in the same word. The search is backtracking with memoization.
    """
    folded = fold_case(text)

    @functools.cache
    def match_remainder(query_index: int, start: int) -> list[int] | None:
        if query_index == len(query):
            return []
        index = start - 1
        while (index := folded.find(query[query_index], index + 1)) >= 0:
            continues_word = index == start or (
                allow_gaps
                and not any(_is_word_start(text, skipped_index) for skipped_index in range(start, index))
            )
            if (continues_word or _is_word_start(text, index)) and (
                rest := match_remainder(query_index + 1, index + 1)
            ) is not None:
                return [index, *rest]
        return None

    return match_remainder(0, 0)


find_abbreviation = functools.partial(find_initials, allow_gaps=True)


def _is_word_start(text: str, index: int) -> bool:
    previous, current = text[index - 1], text[index]
    return (
        not index
        or previous not in WORD_CHARACTERS
        or current not in WORD_CHARACTERS
        or (current.isupper() and not previous.isupper())
    )


def find_subsequence(query: str, text: str) -> list[int] | None:
    """Return the leftmost positions of `query` as a subsequence of `text`."""
    folded, index, positions = fold_case(text), -1, []
    for character in query:
        if (index := folded.find(character, index + 1)) < 0:
            return None
        positions.append(index)
    return positions
