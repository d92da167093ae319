"""Reads a boolean expression as assertions."""

import re
from collections.abc import Sequence

from core.domain.findings.syntax.expressions import Expression
from core.domain.findings.testing.model import Assertion, Strength

_NEGATIONS = {"==": "!=", "===": "!==", "is": "is not", "in": "not in", "<": ">=", ">": "<="}
_NEGATIONS |= {negation: operator for operator, negation in _NEGATIONS.items()}
_CONJUNCTIONS, _DISJUNCTIONS = ("and", "&&"), ("or", "||")
_PREDICATE_STRENGTHS = (
    (re.compile(r"(deep|strict|array_?)?equals?|eq|is"), Strength.EXACT),
    (re.compile(r"(all|is)_?close"), Strength.APPROXIMATE),
    (
        re.compile(
            r"contains(key)?|includes|(starts|ends)_?with|has(prefix|suffix)|(is_)?match(es|string)?|search|test"
        ),
        Strength.PARTIAL,
    ),
    (re.compile(r"isinstance|isarray|callable"), Strength.TYPE),
    (re.compile(r"is_?(ok|err|some|present)|hasattr|bool|len"), Strength.PRESENCE),
)
_TOLERANCE_NAMES = frozenset(
    ["rel", "abs", "rtol", "atol", "rel_tol", "abs_tol", "delta", "epsilon", "max_relative"]
)
_DIGIT_COUNT_NAMES = frozenset(("places", "decimal"))
_APPROX_DEFAULT_TOLERANCE = 1e-6
_MAX_DEPTH = 20


def make_assertion(
    expression: Expression,
    operator: str,
    operands: Sequence[Expression],
    strength: Strength | None,
    tolerance: float | None = None,
) -> Assertion:
    """Return the assertion that `expression` makes about `operands`, in whatever order they are written."""
    keys = [operand.key for operand in operands]
    subjects = tuple(key for key, operand in zip(keys, operands, strict=True) if not operand.is_literal)
    if operator == "==" and len(keys) == 2 and operands[0].texts == operands[1].texts:
        # Two calls may give different values, and an object may define its own equality.
        is_constant = not subjects
        strength = Strength.ALWAYS_TRUE if is_constant or "(" not in operands[0].texts else strength
    key = f"{operator}{'|'.join(sorted(keys))}{tolerance or ''}"
    return Assertion(key, subjects, strength, expression.source_text, tolerance=tolerance)


def parse_condition(condition: Expression, is_negated: bool = False, depth: int = 0) -> list[Assertion]:
    """Return one assertion for each conjunct of `condition`, or of its negation if `is_negated`."""
    condition = condition.strip_parentheses()
    if depth > _MAX_DEPTH or condition.start >= condition.stop:
        return [make_assertion(condition, "?", [condition], None)]
    for separators in (_DISJUNCTIONS, _CONJUNCTIONS):
        if len(parts := condition.split(separators)) > 1:
            assertions = [item for part in parts for item in parse_condition(part, is_negated, depth + 1)]
            if (separators is _CONJUNCTIONS) != is_negated:
                return assertions
            return [_join_alternatives(condition, assertions)]
    first_text = condition.tokens.texts[condition.start]
    if not is_negated and first_text != "not" and (bounds := _parse_chained_comparison(condition)):
        return bounds
    comparison = None if first_text == "not" else _parse_comparison(condition, is_negated)
    if comparison is None and first_text in ("not", "!"):
        negated = parse_condition(condition.slice(condition.start + 1), not is_negated, depth + 1)
        return [item._replace(text=condition.source_text, check_text="") for item in negated]
    return [comparison or _parse_predicate(condition, is_negated)]


def make_comparison(expression: Expression, left: Expression, operator: str, right: Expression) -> Assertion:
    operands = [left, right]
    if operator in ("<", "<=", ">", ">="):
        if left.is_literal and not right.is_literal:
            left, right, operator = right, left, operator.translate(str.maketrans("<>", "><"))
        bound = right.parse_number()
        is_nonempty_test = (operator, bound) in ((">", 0), (">=", 1), (">=", 0))
        tolerance = None if bound is None else bound if operator[0] == "<" else -bound
        strength = Strength.PRESENCE if is_nonempty_test else Strength.PARTIAL
        return make_assertion(expression, operator, operands, strength, tolerance)
    if operator in ("!=", "!==", "is not"):
        return make_assertion(expression, "!=", operands, Strength.PRESENCE)
    if operator in ("in", "not in"):
        return make_assertion(expression, operator, operands, Strength.PARTIAL)
    if operator == "instanceof" or (left.texts[:1] in (["typeof"], ["type"]) and left.stop - left.start > 1):
        return make_assertion(expression, "type", operands, Strength.TYPE)
    for operand, other in (operands, operands[::-1]):
        if other.key in (" true ", " True ") and (
            predicate := _parse_predicate(operand, False)
        ).strength not in (None, Strength.PRESENCE):
            return predicate._replace(text=expression.source_text)
        if (chain := operand.parse_chain()) and chain[-1].name == "approx" and chain[-1].arguments:
            tolerance = find_tolerance(chain[-1].arguments) or _APPROX_DEFAULT_TOLERANCE
            return make_assertion(expression, "~", operands, Strength.APPROXIMATE, tolerance)
    if any(text in ("ANY", "anything", "objectContaining", "arrayContaining") for text in right.texts):
        return make_assertion(expression, "==", operands, Strength.PARTIAL)
    return make_assertion(expression, "==", operands, Strength.EXACT)


def find_tolerance(arguments: Sequence[Expression]) -> float | None:
    """Return the largest tolerance among keyword `arguments`, such as `rel=0.1` or `places=2`."""
    tolerances = []
    for argument in arguments:
        name, *rest = argument.texts[:2]
        if rest == ["="] and (number := argument.slice(argument.start + 2).parse_number()) is not None:
            if name in _TOLERANCE_NAMES:
                tolerances.append(number)
            elif name in _DIGIT_COUNT_NAMES:
                tolerances.append(convert_digit_count(number))
    return max(tolerances, default=None)


def convert_digit_count(digit_count: float) -> float:
    """Return the tolerance of a comparison to `digit_count` decimal digits."""
    return float(10 ** -max(min(digit_count, 300), -300) / 2)


def _join_alternatives(condition: Expression, alternatives: Sequence[Assertion]) -> Assertion:
    strengths = [item.strength for item in alternatives if item.strength is not None]
    subjects = tuple(subject for item in alternatives for subject in item.subjects)
    key = " or ".join(item.key for item in alternatives)
    return Assertion(key, subjects, min([Strength.PARTIAL, *strengths]), condition.source_text)


def _parse_chained_comparison(condition: Expression) -> list[Assertion]:
    """Return both bounds of `low <= value <= high`, or nothing for any other expression."""
    operators = [(index, text) for index, text in condition.iter_top_level() if text in _NEGATIONS]
    if len(operators) != 2 or {text[0] for _, text in operators} not in ({"<"}, {">"}):
        return []
    (first_index, first_operator), (second_index, second_operator) = operators
    value = condition.slice(first_index + 1, second_index)
    return [
        make_comparison(condition, condition.slice(stop=first_index), first_operator, value),
        make_comparison(condition, value, second_operator, condition.slice(second_index + 1)),
    ]


def _parse_comparison(condition: Expression, is_negated: bool) -> Assertion | None:
    texts = condition.tokens.texts
    operators = [
        (index, text)
        for index, text in condition.iter_top_level()
        if (text in _NEGATIONS or text == "instanceof") and index > condition.start
    ]
    # `<` and `>` also delimit type arguments.
    operators = [item for item in operators if item[1] not in ("<", ">")] or operators
    if not operators or [text for _, text in operators] == ["<", ">"]:
        return None
    start, operator = operators[0]
    stop = start + 1
    if operator == "is" and texts[stop : stop + 1] == ["not"]:
        operator, stop = "is not", stop + 1
    elif operator == "in" and texts[start - 1] == "not":
        operator, start = "not in", start - 1
    operator = _NEGATIONS.get(operator, operator) if is_negated else operator
    assertion = make_comparison(condition, condition.slice(stop=start), operator, condition.slice(stop))
    return assertion if is_negated else assertion._replace(check_text=condition.slice(start).source_text)


def _parse_predicate(condition: Expression, is_negated: bool) -> Assertion:
    operator = "not" if is_negated else ""
    if condition.is_literal:
        is_true = condition.texts[0] not in ("false", "False", "0", "None", "null")
        return make_assertion(
            condition, operator, [condition], Strength.ALWAYS_TRUE if is_true != is_negated else None
        )
    chain = condition.parse_chain()
    if not chain or (arguments := chain[-1].arguments) is None:
        return make_assertion(condition, operator, [condition], Strength.PRESENCE)
    name = chain[-1].name.lower()
    strength = next((strength for pattern, strength in _PREDICATE_STRENGTHS if pattern.fullmatch(name)), None)
    if is_negated and (strength == Strength.EXACT or name in ("is_empty", "isempty", "is_none")):
        strength = Strength.PRESENCE
    elif is_negated and strength == Strength.PRESENCE:
        strength = None
    has_receiver = len(chain) > 1 and len(arguments) < 2
    operands = [*([condition.slice(stop=chain[-1].start - 1)] if has_receiver else []), *arguments]
    if strength is None or not operands:
        return make_assertion(condition, operator, [condition], None)
    operator = "==" if strength == Strength.EXACT else operator + name
    return make_assertion(condition, operator, operands[:2], strength, find_tolerance(arguments))
