"""Reads the body of a test: its assertions, what swallows their failures, and what skips the rest of it."""

import bisect
import re
import zlib
from array import array
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from core.domain.findings.syntax.expressions import TokenList
from core.domain.findings.syntax.trees import (
    LanguageName,
    get_field_text,
    get_last_line,
    get_line,
    get_text,
    list_code_children,
)
from core.domain.findings.testing.assertion_calls import parse_assertion_call
from core.domain.findings.testing.conditions import make_assertion, parse_condition
from core.domain.findings.testing.markers import get_call_effect
from core.domain.findings.testing.model import Assertion, Function, Marker
from core.domain.findings.testing.outlines import Declaration

if TYPE_CHECKING:
    from tree_sitter import Node

_CALL_TYPES = frozenset(("call", "call_expression", "method_invocation", "macro_invocation"))
_IF_TYPES = frozenset(("if_statement", "if_expression"))
_TRY_TYPES = frozenset(("try_statement", "try_with_resources_statement"))
_BRANCH_TYPES = _IF_TYPES | {"except_clause", "catch_clause", "expression_case", "switch_case", "case_clause"}
_NODE_TYPES = (
    _CALL_TYPES | _BRANCH_TYPES | _TRY_TYPES | {"assert_statement", "with_statement", "expression_statement"}
)
_GO_FAILURE_PATTERN = re.compile(r"(?:t|b|f|tb|tt|\w+\.T\(\))\.(?:Error|Fatal|Fail)(?:f|Now)?\(")
_BARE_RETURN_PATTERN = re.compile(r"return(?:None|undefined|Ok\(\(\)\)|done\(\)|Promise\.resolve\(\))?;?")
_TRUE_KEYS = (" True ", " true ")
_FALSE_KEYS = (" False ", " false ", " 0 ")
_FAILURE_TYPE_NAMES = {
    "python": {"AssertionError", "Exception", "BaseException"},
    "java": {"AssertionError", "AssertionFailedError", "Throwable", "Error"},
}
_REPORTING_PATTERN = re.compile(r"raise$|throw$|done$|reject$|fail|assert|expect", re.IGNORECASE)


def read_function(
    path: str, language: LanguageName, source: bytes, declaration: Declaration, nested_ids: Collection[int]
) -> Function:
    """Return the function of `declaration`, without the nested tests whose node ids are `nested_ids`."""
    tokens = TokenList(source, declaration.node, _NODE_TYPES, nested_ids)
    reader = _BodyReader(language, tokens)
    markers = reader.markers
    if declaration.is_test:
        markers = [*declaration.markers, *markers]
        markers += reader.iter_early_returns(list_code_children(declaration.body))
    return Function(
        path,
        declaration.name,
        declaration.is_test,
        declaration.name_line,
        tuple(markers),
        tuple(reader.assertions),
        hash_tokens(text for text in tokens.texts if text.strip('"') != declaration.name),
    )


def hash_tokens(texts: Iterable[str]) -> array[int]:
    """Return the sorted hashes of the distinct names and literals among `texts`."""
    words = {text for text in texts if text[:1].isalnum() or text[:1] in ('"', "_")}
    return array("I", sorted(zlib.crc32(word.encode()) for word in words))


class _BodyReader:
    def __init__(self, language: LanguageName, tokens: TokenList) -> None:
        self.assertions: list[Assertion] = []
        self.markers: list[Marker] = []
        self._language: LanguageName = language
        self._tokens = tokens
        # The enclosing constructs, innermost last, each with the byte at which it ends.
        self._swallowers: list[tuple[int, tuple[str, int]]] = []
        self._guards: list[tuple[int, tuple[str, int]]] = []
        self._conditions: list[tuple[int, str]] = []
        self._consumed_starts: set[int] = set()
        for node in tokens.nodes:
            for stack in (self._swallowers, self._guards, self._conditions):
                while stack and stack[-1][0] <= node.start_byte:
                    stack.pop()
            self._read_node(node)

    def iter_early_returns(self, statements: list[Node]) -> Iterator[Marker]:
        """Yield a marker for a `return` before the last statement, or a conditional one before any assertion."""
        first_assertion_line = min((assertion.line for assertion in self.assertions), default=0)
        for statement in statements[:-1]:
            node = statement.named_children[0] if statement.type == "expression_statement" else statement
            if self._is_bare_return(statement):
                yield Marker("return", "return", get_line(node))
            elif node.type in _IF_TYPES and get_last_line(node) < first_assertion_line:
                consequence = node.child_by_field_name("consequence")
                branch = (
                    list_code_children(consequence)
                    if consequence and "block" in consequence.type
                    else [consequence]
                )
                if branch and self._is_bare_return(branch[-1]):
                    key = self._get_condition_key(node)
                    yield Marker("return", "return", get_line(node), "" if key in _TRUE_KEYS else key)

    def _read_node(self, node: Node) -> None:
        node_type = node.type
        if node_type in _CALL_TYPES or node_type == "expression_statement":
            self._read_call(node)
        elif node_type == "assert_statement":
            statement = self._tokens.get_expression(node)
            parts = statement.slice(statement.start + 1).split(
                (",", ";") if self._language == "python" else (":", ";")
            )
            self._add_assertions(node, parse_condition(parts[0]) if parts else [])
        elif node_type in _BRANCH_TYPES:
            self._read_branch(node)
        elif swallower := self._describe_swallower(node):
            body = node.child_by_field_name("body") or node
            self._swallowers.append((body.end_byte, (swallower, get_line(node))))

    def _read_call(self, node: Node) -> None:
        call = self._tokens.get_expression(node)
        if node.type == "expression_statement":
            # Chai asserts through a property too: `expect(a).to.be.true`.
            if node.named_children[0].type != "member_expression":
                return
            call = self._tokens.get_expression(node.named_children[0])
        # The inner calls of a chain start at the same byte as the whole chain.
        if node.start_byte in self._consumed_starts:
            return
        self._consumed_starts.add(node.start_byte)
        chain = call.parse_chain()
        if effect := get_call_effect(chain, self._language):
            arguments = chain[-1].arguments or []
            takes_condition = chain[-1].name.startswith(("assume", "importor")) or chain[0].name == "test"
            own_condition = arguments[0].key if takes_condition and arguments else ""
            conditions = [key for _, key in self._conditions] + [own_condition]
            condition = "".join(key for key in conditions if key not in (*_TRUE_KEYS, " false "))
            self.markers.append(Marker(effect, call.source_text, get_line(node), condition))
        elif self._language == "go" and _GO_FAILURE_PATTERN.match(call.source_text):
            self._add_assertions(node, [make_assertion(call, "fail", [], None)])
        elif chain and chain[-1].name == "catch_unwind" and self._is_result_discarded(node):
            self._swallowers.append((node.end_byte, ("catch_unwind", get_line(node))))
        else:
            self._add_assertions(node, parse_assertion_call(call, chain, self._language))

    def _read_branch(self, node: Node) -> None:
        key = self._get_condition_key(node)
        self._conditions.append((node.end_byte, key))
        condition, consequence = map(node.child_by_field_name, ("condition", "consequence"))
        if not condition or not consequence:
            return
        if key in _FALSE_KEYS:
            self._swallowers.append((consequence.end_byte, (f"if {key.strip()}", get_line(node))))
        if self._language == "go":
            self._read_go_check(node, condition, consequence)
        if not node.child_by_field_name("alternative"):
            text = f"if {get_text(self._tokens.source, condition)}"
            self._guards.append((consequence.end_byte, (text, get_line(node))))

    def _read_go_check(self, node: Node, condition: Node, consequence: Node) -> None:
        """Read `if condition { t.Errorf(...) }` as an assertion of the negated condition."""
        failures = [
            statement
            for statement in list_code_children(consequence)
            if _GO_FAILURE_PATTERN.match(get_text(self._tokens.source, statement))
        ]
        self._consumed_starts.update(statement.start_byte for statement in failures)
        if failures:
            initializer = node.child_by_field_name("initializer")
            prefix = self._tokens.get_expression(initializer).key if initializer else ""
            assertions = parse_condition(self._tokens.get_expression(condition), is_negated=True)
            self._add_assertions(
                condition,
                [item._replace(key=prefix + item.key, text=f"if {item.text}") for item in assertions],
            )

    def _add_assertions(self, node: Node, assertions: Iterable[Assertion]) -> None:
        swallower = self._swallowers[-1][1] if self._swallowers else None
        guard = self._guards[-1][1] if self._guards else None
        self.assertions += (
            item._replace(
                line=get_line(node), last_line=get_last_line(node), swallower=swallower, guard=guard
            )
            for item in assertions
        )

    def _describe_swallower(self, node: Node) -> str | None:
        """Return the text of the handler or context manager of `node` that hides a failed assertion."""
        source = self._tokens.source
        failure_names = _FAILURE_TYPE_NAMES.get(self._language)
        if node.type == "with_statement":
            header = self._tokens.get_expression(node.named_children[0])
            is_suppressed = "suppress" in header.texts and failure_names and failure_names & set(header.texts)
            return header.source_text if is_suppressed else None
        for handler in node.named_children:
            if handler.type not in ("except_clause", "catch_clause"):
                continue
            clause, block = map(self._tokens.get_expression, (handler, handler.named_children[-1]))
            header = clause.slice(stop=block.start)
            if not failure_names or header.texts == ["except", ":"] or failure_names & set(header.texts):
                # A handler that uses the error may report it later.
                error_name = get_field_text(source, handler, "parameter") or header.texts[-2:][0]
                is_reported = any(map(_REPORTING_PATTERN.match, block.texts)) or (
                    error_name in block.texts
                    and not {"print", "console", "printStackTrace"} & set(block.texts)
                )
                return None if is_reported else header.source_text.rstrip(": ")
        return None

    def _get_condition_key(self, node: Node) -> str:
        condition = node.child_by_field_name("condition")
        return self._tokens.get_expression(condition).key if condition else node.type

    def _is_bare_return(self, node: Node | None) -> bool:
        return bool(node and _BARE_RETURN_PATTERN.fullmatch("".join(self._tokens.get_expression(node).texts)))

    def _is_result_discarded(self, call: Node) -> bool:
        index = bisect.bisect_left(self._tokens.starts, call.start_byte)
        return self._tokens.texts[index - 2 : index] == ["_", "="] or self._tokens.texts[index - 1] in (
            "{",
            ";",
        )
