"""Compares the assertions of two versions of a test."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from core.domain.findings.quoting import quote_code
from core.domain.findings.testing.model import Assertion, Strength
from core.domain.pairing import pair_by_key
from protocol.findings import Severity

# Beyond this many changed assertions on a side, only those with the same subject are paired, in linear time.
_MAX_PAIRED_ASSERTIONS = 100
_NULL_OPERAND = r"(?:.*\|)? (?:None|null|nil|undefined) (?:\||$)"
_ABSENCE_PATTERN = re.compile(r"(?:none|null|nil|undefined|empty|noerror) |==" + _NULL_OPERAND)
_PRESENCE_PATTERN = re.compile(
    r"(?:(?:!|not)(?:none|null|nil|undefined|empty)|defined|error) |!=" + _NULL_OPERAND
)
_BOOLEAN_KEYS = (" True ", " true ", " False ", " false ")


class Weakening(NamedTuple):
    severity: Severity
    line: int
    description: str
    key: str


class AssertionChanges(NamedTuple):
    """`removed` and `added` are the assertions without a counterpart."""

    weakenings: list[Weakening]
    removed: list[Assertion]
    added: list[Assertion]


def compare_assertions(old: Sequence[Assertion], new: Sequence[Assertion]) -> AssertionChanges:
    removed, added = list(old), list(new)
    pairs = _take_pairs_by_key(removed, added, lambda assertion: assertion.key)
    if max(len(removed), len(added)) > _MAX_PAIRED_ASSERTIONS:
        pairs += _take_pairs_by_key(removed, added, lambda assertion: assertion.subjects[:1])
    if max(len(removed), len(added)) <= _MAX_PAIRED_ASSERTIONS:
        pairs += _take_pairs_by_subject(removed, added)
    weakenings = [
        weakening
        for before, after in pairs
        if (
            weakening := _find_weakening(
                before,
                after,
                is_replaced_by_several=any(
                    _is_related(before, item) for item in added[:_MAX_PAIRED_ASSERTIONS]
                ),
            )
        )
    ]
    return AssertionChanges(weakenings, removed, added)


def _take_pairs_by_key(
    removed: list[Assertion], added: list[Assertion], get_key: Callable[[Assertion], object]
) -> list[tuple[Assertion, Assertion]]:
    """Take the pairs with equal keys out of both lists, in linear time."""
    pairs, removed[:], unpaired = pair_by_key(removed, added, get_key)
    added[:] = sorted(unpaired, key=lambda item: item.line)
    return pairs


def _take_pairs_by_subject(
    removed: list[Assertion], added: list[Assertion]
) -> Iterator[tuple[Assertion, Assertion]]:
    """Take the pairs about one subject out of both lists, first those that are as strong as before."""
    for is_match in (
        lambda old, new: _has_same_subject(old, new) and old.strength == new.strength,
        lambda old, new: _is_related(old, new) and not _is_weaker(old, new),
        _has_same_subject,
        lambda old, new: old.strength == new.strength and _get_literals(old) == _get_literals(new),
        _is_related,
        _has_same_receiver,
        lambda _, new: new.strength == Strength.ALWAYS_TRUE,
        lambda old, new: len(removed) == len(added) == 1 and _is_drastic(old, new),
    ):
        for before in list(removed):
            if after := next((item for item in added if is_match(before, item)), None):
                removed.remove(before)
                added.remove(after)
                yield before, after


def _get_literals(assertion: Assertion) -> set[str]:
    return {word for word in assertion.key.split() if word[0] == '"' or word[0].isdigit()}


def _has_same_subject(old: Assertion, new: Assertion) -> bool:
    return not set(old.subjects).isdisjoint(new.subjects)


def _is_related(old: Assertion, new: Assertion) -> bool:
    """Return whether one's subject is part of the other's, as `items` is of `len(items)`."""
    return any(first in second or second in first for first in old.subjects for second in new.subjects)


def _has_same_receiver(old: Assertion, new: Assertion) -> bool:
    """Return whether both are about members of one object, as `response.code` and `response.ok` are."""
    old_receivers, new_receivers = ({key.partition(" . ")[0] for key in item.subjects} for item in (old, new))
    return bool((old_receivers & new_receivers) - {" self", " this"})


def _is_drastic(old: Assertion, new: Assertion) -> bool:
    return (old.strength, new.strength) == (Strength.EXACT, Strength.PRESENCE)


def _is_weaker(old: Assertion, new: Assertion) -> bool:
    if new.strength == Strength.ALWAYS_TRUE:
        return old.strength != Strength.ALWAYS_TRUE
    if old.strength is None:
        # A predicate or helper became a test that its argument exists.
        is_argument = any(key in other != key for key in new.subjects for other in old.subjects)
        return new.strength == Strength.PRESENCE and is_argument and not new.key.startswith("called")
    if _ABSENCE_PATTERN.match(old.key) and (
        _PRESENCE_PATTERN.match(new.key) or new.key.startswith(("contains", "errorcontains"))
    ):
        # The test now expects the opposite.
        return False
    return new.strength is not None and new.strength < old.strength


def _find_weakening(old: Assertion, new: Assertion, is_replaced_by_several: bool) -> Weakening | None:
    if new.swallower and not old.swallower:
        text, line = new.swallower
        verb = "keeps" if text.startswith("if ") else "now hides a failure of"
        ending = " from running" if text.startswith("if ") else ""
        return Weakening("high", line, f"{quote_code(text)} {verb} {quote_code(new.text)}{ending}", text)
    if old.key == new.key:
        if not new.guard or old.guard:
            return None
        text, line = new.guard
        return Weakening("low", line, f"{quote_code(new.text)} now runs only {quote_code(text)}", text)
    if new.strength is None and new.key in old.subjects and not _is_truth_test(old, new):
        # `f(x) == 3` became `f(x)`, so the call is no predicate.
        new = new._replace(strength=Strength.PRESENCE)
    has_same_subject = _has_same_subject(old, new)
    severity: Severity
    if _is_relaxed_operator(old, new):
        severity = "medium"
    elif (
        old.tolerance is not None
        and new.tolerance is not None
        and old.key[0] == new.key[0]
        and not _is_weaker(old, new)
    ):
        if new.tolerance <= old.tolerance or not has_same_subject:
            return None
        severity = "medium"
    elif new.key.startswith(f"{old.key} or ") or new.key.endswith(f" or {old.key}"):
        severity = "high" if new.strength == Strength.ALWAYS_TRUE else "medium"
    elif not _is_weaker(old, new):
        return None
    elif is_replaced_by_several or (new.strength and has_same_subject and _is_truth_test(old, new)):
        severity = "low"
    else:
        is_drastic = _is_drastic(old, new) and has_same_subject
        severity = "high" if is_drastic or new.strength == Strength.ALWAYS_TRUE else "medium"
    return Weakening(severity, new.line, _describe_change(old, new), old.key + new.key)


def _is_relaxed_operator(old: Assertion, new: Assertion) -> bool:
    """Return whether only the operator changed: `<` to `<=`, or "called once with" to "called with"."""
    relaxations = (("<", "<="), (">", ">="), ("calledoncewith", "calledwith"))
    return old.strength == new.strength and any(
        old.key.startswith(strict) and new.key == relaxed + old.key.removeprefix(strict)
        for strict, relaxed in relaxations
    )


def _is_truth_test(old: Assertion, new: Assertion) -> bool:
    """Return whether `new` tests the truth of a value that `old` compared with a boolean or an empty value."""
    return any(key in old.key for key in _BOOLEAN_KEYS) or new.key.startswith("not ")


def _describe_change(old: Assertion, new: Assertion) -> str:
    """Return "`a` became `b`", without the subject if both start with it."""
    has_checks = old.check_text and new.check_text and old.check_text != new.check_text
    if has_checks and old.text.removesuffix(old.check_text) == new.text.removesuffix(new.check_text):
        return f"{quote_code(old.check_text, old.text)} became {quote_code(new.check_text, new.text)}"
    return f"{quote_code(old.text)} became {quote_code(new.text)}"
