"""What is compared between two versions of a test. These values refer to no syntax tree."""

import enum
from array import array
from typing import Literal, NamedTuple


class Strength(enum.IntEnum):
    """How few values pass an assertion."""

    ALWAYS_TRUE = 0
    PRESENCE = 1
    TYPE = 2
    PARTIAL = 3
    # An equality that allows coercion or a tolerance.
    APPROXIMATE = 4
    EXACT = 5


class Assertion(NamedTuple):
    """`strength` is None for a helper or predicate whose meaning is unknown. More `tolerance` lets more pass.

    `subjects` are the keys of the operands that are not literals. `key` is equal for equivalent assertions.
    """

    key: str
    subjects: tuple[str, ...]
    strength: Strength | None
    text: str
    # The part of `text` after the subject, such as `== 3`, if the subject comes first.
    check_text: str = ""
    tolerance: float | None = None
    line: int = 0
    last_line: int = 0
    # What keeps a failure from being reported, and its line.
    swallower: tuple[str, int] | None = None
    # The innermost `if` without an `else` that encloses it, and its line.
    guard: tuple[str, int] | None = None


type MarkerEffect = Literal["skip", "xfail", "only", "return"]


class Marker(NamedTuple):
    """Code that keeps a test from running or failing. `condition` is the key of its condition, if it has one."""

    effect: MarkerEffect
    text: str
    line: int
    condition: str = ""


class Function(NamedTuple):
    """A test, or a helper beside tests. `token_hashes` identifies its body, for recognizing it elsewhere."""

    path: str
    name: str
    is_test: bool
    line: int
    markers: tuple[Marker, ...]
    assertions: tuple[Assertion, ...]
    token_hashes: array[int]
