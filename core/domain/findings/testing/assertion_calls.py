"""Reads a call of an assertion library as assertions.

The libraries share their vocabulary, so `assertEqual`, `toEqual`, `isEqualTo` and `assert_eq!` are all reduced
to one matcher name.
"""

import re
from collections.abc import Sequence

from core.domain.findings.syntax.expressions import Expression, Segment
from core.domain.findings.syntax.trees import LanguageName
from core.domain.findings.testing.conditions import (
    convert_digit_count,
    find_tolerance,
    make_assertion,
    make_comparison,
    parse_condition,
)
from core.domain.findings.testing.model import Assertion, Strength

_ASSERTION_NAME_PATTERN = re.compile(
    r"(?i:_?(?:debug_|prop_)?assert)|_?(?:[eE]xpect|[vV]erify|[cC]heck)(?![a-z])|should$"
)
_FLUENT_NAMES = frozenset(
    ("expect", "Expect", "assertThat", "assertThatThrownBy", "assert_that", "expectTypeOf")
)
_CONTEXT_METHODS_THAT_DO_NOT_ASSERT = frozenset(
    [
        "test",
        "log",
        "plan",
        "end",
        "done",
        "pass",
        "teardown",
        "timeout",
        "skip",
        "todo",
        "comment",
        "diagnostic",
        "after",
        "before",
        "afterEach",
        "beforeEach",
        "context",
        "mock",
        "try",
    ]
)
_PREFIX_PATTERN = re.compile(
    r"(?:debug|prop)?(?:assert)?(?:tobe(?=.)|tohave(?:been)?|to(?!be$)|is(?=.)|has(?=.{4}))?"
)
_COMPARISONS = {
    name: operator
    for operator, names in {
        "==": "eq eql equal equals equalto tobe is same sameas strictequal deepequal deepstrictequal strictsame "
        "exactly equalvalues arrayequals arrayequal listequal dictequal setequal tupleequal sequenceequal "
        "multilineequal iterableequals jsoneq containsexactly",
        "!=": "ne not notequal notequals notequalto notsame notstrictequal notdeepequal notdeepstrictequal",
        "<": "less lessthan below lt",
        "<=": "lessequal lessorequal lessthanorequal lessthanorequalto most lte",
        ">": "greater greaterthan above gt",
        ">=": "greaterequal greaterorequal greaterthanorequal greaterthanorequalto least gte",
        "in": "in",
        "not in": "notin",
    }.items()
    for name in names.split()
}
# By matcher name: its strength, and its number of operands, after which a message may follow.
_MATCHERS = {
    name: (strength, operand_count)
    for strength, operand_count, names in (
        (Strength.EXACT, 1, "none null nil undefined empty zero nan noerror"),
        (Strength.EXACT, 99, "calledwith calledoncewith lastcalledwith nthcalledwith calledexactlyoncewith"),
        (Strength.EXACT, 2, "length lengthof len size matchinlinesnapshot equalerror erroris"),
        (Strength.APPROXIMATE, 2, "countequal elementsmatch containsexactlyinanyorder"),
        (
            Strength.PARTIAL,
            2,
            "contain contains containequal include includes match matches matchobject like regex",
        ),
        (
            Strength.PARTIAL,
            2,
            "regexp subset property startswith endswith errorcontains calledtimes anycall oneof",
        ),
        (Strength.PARTIAL, 1, "calledonce"),
        (Strength.TYPE, 2, "instance instanceof isinstance typeof type a an"),
        (
            Strength.PRESENCE,
            1,
            "notnone notnull notnil notempty notzero notblank defined exist exists present",
        ),
        (Strength.PRESENCE, 1, "called error"),
    )
    for name in names.split()
}
# By matcher name: its default tolerance, and whether its third operand counts decimal digits.
_APPROXIMATIONS = {
    "almostequal": (5e-8, True),
    "closeto": (5e-3, False),
    **dict.fromkeys(
        ("indelta", "inepsilon", "allclose", "approximately", "relativeeq", "absdiffeq"), (1e-7, False)
    ),
}
_JAVASCRIPT_MATCHER_PATTERN = re.compile(
    r"(?:not)?(?:[dD]eep)?(?:[sS]trict)?(?:[eE]qual|[sS]ame)|ok|notOk|match|throws|rejects"
)
_GO_RECEIVER_PATTERN = re.compile(r"(?:s|suite|is|must|req)(?:\.Require)?")
_THROW_PATTERN = re.compile(r"(?:raises|throws?|rejects|warns)(?:regexp?|error|async|exactly)?")
_BASE_ERROR_NAMES = frozenset(
    ["Exception", "BaseException", "Throwable", "RuntimeException", "Error", "Warning"]
)


def parse_assertion_call(
    call: Expression, chain: Sequence[Segment], language: LanguageName
) -> list[Assertion]:
    """Return the assertions that `call`, whose segments are `chain`, makes. Most calls make none."""
    index = _find_assertion_segment(chain, language)
    if index is None:
        return []
    first, last = chain[index], chain[-1]
    operands = list(last.arguments or ())
    is_fluent = first.name in _FLUENT_NAMES and first.arguments is not None and index <= 1
    if is_fluent and last is first and len(operands) < 2:
        # Without a matcher nothing is compared.
        strength = Strength.ALWAYS_TRUE if language in ("javascript", "java") else None
        return [make_assertion(call, "expect", operands, strength)]
    if is_fluent and last is first and language == "java" and (matcher := operands[-1].parse_chain()):
        # Hamcrest takes the matcher as an argument, which `is` may wrap.
        wrapped = (
            matcher[-1].arguments[0].parse_chain()
            if matcher[-1].name == "is" and matcher[-1].arguments
            else []
        )
        last = wrapped[-1] if wrapped and wrapped[-1].arguments is not None else matcher[-1]
        name = (
            _PREFIX_PATTERN.sub("", last.name.lower(), count=1).removesuffix("value").removesuffix("string")
        )
        return _parse_matcher(call, name, [operands[-2], *(last.arguments or ())], False, last.name)
    if is_fluent and last is not first:
        operands = [*(first.arguments or ())[:1], *operands]
    elif first.name == "should" or first.name.startswith(("assert_called", "assert_any_call")):
        operands.insert(0, call.slice(stop=max(first.start - 1, call.start)))
    elif language == "go" and operands and operands[0].key in (" t ", " b ", " tb ", " s . T "):
        del operands[0]
    name = last.name.lower().replace("_", "")
    name = _PREFIX_PATTERN.sub(
        "", name.removesuffix("f") if re.search(r"[^O]f$", last.name) and language == "go" else name, count=1
    )
    if language == "java" and len(operands) > 1 and operands[0].texts[0].startswith('"') and not is_fluent:
        # JUnit 4 takes the message first.
        is_message_first = len(operands) > 2 and not operands[2].is_literal if "equals" in name else True
        operands = operands[is_message_first:]
    is_negated = any(segment.name == "not" for segment in chain[index:-1])
    assertions = _parse_matcher(call, name, operands, is_negated, last.name)
    check_text = call.slice(chain[index + 1].start).source_text if is_fluent and last is not first else ""
    if len(assertions) == 1 and not assertions[0].check_text:
        return [assertions[0]._replace(text=call.source_text, check_text=check_text)]
    return assertions


def _find_assertion_segment(chain: Sequence[Segment], language: LanguageName) -> int | None:
    """Return the index of the segment that makes `chain` an assertion."""
    names = [segment.name for segment in chain]
    if len(names) == 2 and chain[0].arguments is None:
        if names[0] == "t" and language == "javascript":
            return None if names[1] in _CONTEXT_METHODS_THAT_DO_NOT_ASSERT else 1
        if (names[0], language) == ("require", "go") or names in (["pytest", "raises"], ["pytest", "warns"]):
            return None if names[1] == "New" else 1
    # The class of a qualified `Assertions.assertThat(value)` also looks like an assertion.
    if language == "java" and names[1:2] and names[1] in _FLUENT_NAMES and chain[0].arguments is None:
        return 1
    if _is_context_method(names, language):
        return len(names) - 1
    if names == ["raises"] or (names[-1:] == ["fail"] and names[:-1] in ([], ["self"], ["pytest"])):
        return len(names) - 1
    for index, name in enumerate(names):
        if not _ASSERTION_NAME_PATTERN.match(name) or (name, language) == ("expect", "rust"):
            continue
        # A `check` or `verify` method belongs to the code under test.
        is_method = index > 0 and names[index - 1] not in ("self", "this", "Mockito", "chai")
        if not is_method or name.lower().startswith(("assert", "expect", "should")):
            return None if names[-1] == "New" or (name[0].isupper() and name.endswith("Error")) else index
    return None


def _is_context_method(names: Sequence[str], language: LanguageName) -> bool:
    """Return whether `names` call a matcher that is imported by name, or is a method of a suite or plan."""
    receiver = ".".join(names[:-1])
    if language == "javascript":
        return receiver in ("", "plan", "tt", "st") and bool(
            _JAVASCRIPT_MATCHER_PATTERN.fullmatch(names[-1] if names else "")
        )
    if language != "go" or not _GO_RECEIVER_PATTERN.fullmatch(receiver):
        return False
    name = names[-1].lower()
    return name in _COMPARISONS or name in (
        "true",
        "false",
        "noerror",
        "nil",
        "notnil",
        "contains",
        "notempty",
    )


def _parse_matcher(
    call: Expression, name: str, operands: list[Expression], is_negated: bool, written_name: str
) -> list[Assertion]:
    if name in ("", "true", "false", "ok", "notok", "truthy", "falsy") and operands:
        assertions = parse_condition(operands[0], is_negated != (name in ("false", "notok", "falsy")))
        # These accept only the boolean itself.
        if (
            written_name in ("true", "false", "isTrue", "isFalse")
            and assertions[0].strength == Strength.PRESENCE
        ):
            return [assertions[0]._replace(strength=None)]
        return assertions
    if _THROW_PATTERN.fullmatch(name) and not is_negated:
        return [_parse_throw(call, operands)]
    if name in _APPROXIMATIONS and len(operands) > 1:
        default, is_digit_count = _APPROXIMATIONS[name]
        number = _find_last_number(operands[2]) if len(operands) > 2 else None
        if number is not None and (is_digit_count or written_name == "toBeCloseTo"):
            number = convert_digit_count(number)
        tolerance = find_tolerance(operands[2:]) or number or (None if len(operands) > 2 else default)
        return [make_assertion(call, "~", operands[:2], Strength.APPROXIMATE, tolerance)]
    if name in _COMPARISONS and len(operands) > 1:
        operator = _COMPARISONS[name]
        if is_negated:
            operator = {"==": "!=", "!=": "==", "<": ">=", ">": "<=", "<=": ">", ">=": "<"}.get(
                operator, "not in"
            )
        if operator == "==" and len(operands) > 2 and (delta := operands[2].parse_number()):
            return [make_assertion(call, "~", operands[:2], Strength.APPROXIMATE, delta)]
        return [make_comparison(call, operands[0], operator, operands[1])]
    strength, operand_count = _MATCHERS.get(name, (None, len(operands)))
    if is_negated:
        strength = Strength.PRESENCE if strength == Strength.EXACT else None
    return [make_assertion(call, "!" * is_negated + name, operands[:operand_count], strength)]


def _find_last_number(argument: Expression) -> float | None:
    """Return the number that `argument` is, or that it wraps, as `within(0.1)` does."""
    chain = argument.parse_chain()
    return (chain[-1].arguments[0] if chain and chain[-1].arguments else argument).parse_number()


def _parse_throw(call: Expression, operands: Sequence[Expression]) -> Assertion:
    """Return an assertion whose strength grows with what it requires of the error: a type, and a message."""
    is_subject_first = (
        call.texts[0] in ("expect", "t", "assert", "throws", "rejects") or "should" in call.texts
    )
    constraints = [
        operand
        for operand in operands[is_subject_first:]
        if not any(text in ("->", "lambda") for _, text in operand.iter_top_level())
    ]
    texts = [text for constraint in constraints for text in constraint.texts]
    has_type = any(text[:1].isupper() and text not in _BASE_ERROR_NAMES for text in texts)
    has_message = any(text.startswith('"') or text in ("match", "message") for text in texts)
    is_opaque = bool(texts) and _BASE_ERROR_NAMES.isdisjoint(texts) and not has_type and not has_message
    strength = (
        Strength.EXACT
        if has_message and has_type
        else Strength.PARTIAL
        if has_type or has_message
        else Strength.PRESENCE
    )
    # A tuple of types accepts each of them.
    type_count = len(constraints[0].strip_parentheses().split((",",))) if constraints else 1
    assertion = make_assertion(call, "raises", constraints, None if is_opaque else strength, type_count)
    return assertion._replace(subjects=(" raises ",))
