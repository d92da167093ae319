"""Lists the tests and helper functions of a file, each with the markers of its declaration and its containers."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from core.domain.findings.syntax.trees import (
    COMMENT_TYPES,
    LanguageName,
    get_field_text,
    get_line,
    get_text,
    iter_nodes,
    list_code_children,
)
from core.domain.findings.testing.markers import parse_attribute_marker, parse_python_markers
from core.domain.findings.testing.model import Marker, MarkerEffect

if TYPE_CHECKING:
    from tree_sitter import Node


class Declaration(NamedTuple):
    """`node` spans the function with its decorators, and `scope` names its containers."""

    scope: str
    name: str
    is_test: bool
    node: Node
    name_line: int
    body: Node | None
    markers: tuple[Marker, ...]


type _Markers = tuple[Marker, ...]

_PYTHON_CONTAINER_TYPES = (
    "block",
    "if_statement",
    "else_clause",
    "elif_clause",
    "try_statement",
    "with_statement",
)
_PYTHON_TEST_CLASS_PATTERN = re.compile(r"Test.*|[A-Z]\w*(?:Tests?|TestCase|Mixin|Base|Suite)|Base.*")
_JAVASCRIPT_CALLEE_PATTERN = re.compile(
    r"(?:t\.|Deno\.)?([xf]?)(it|test|specify|describe|context|suite|(?:before|after)(?:Each|All)?)(?![\w$])(?=\.|$)(.*)",
    re.DOTALL,
)
_JAVASCRIPT_MODIFIER_EFFECTS: dict[str, MarkerEffect] = {
    **dict.fromkeys(("x", "skip", "todo", "fixme", "ignore", "skipIf", "runIf"), "skip"),
    **dict.fromkeys(("failing", "fails", "fail"), "xfail"),
    **dict.fromkeys(("f", "only"), "only"),
}
_JAVASCRIPT_OPTION_PATTERN = re.compile(r"(skip|only|todo|ignore)\s*:\s*(.*)", re.DOTALL)
_JAVASCRIPT_FUNCTION_TYPES = ("arrow_function", "function_expression", "generator_function")
_GO_TEST_PATTERN = re.compile(r"(?:Test|Fuzz)(?![a-z]|Main$)")
_RUST_TEST_PATTERN = re.compile(r"#\[\s*(?:\w+::)*(?:test|rstest|test_case|quickcheck|\w+_test)\b")
_JAVA_TEST_PATTERN = re.compile(r"@(?:\w+\.)*(?:\w*Test|TestFactory|TestTemplate|Theory|Property)\b")


def list_declarations(language: LanguageName, source: bytes, root: Node) -> list[Declaration]:
    return list(_OUTLINERS[language](source, root, "", ()))


def _iter_python(
    source: bytes, block: Node, scope: str, markers: _Markers, is_collected: bool = True
) -> Iterator[Declaration]:
    children = list_code_children(block)
    for child in children:
        if child.type == "expression_statement" and block.type != "if_statement":
            text = get_text(source, child)
            if (
                re.match(r"pytestmark\b|__test__\b|pytest\.(?:skip|importorskip)\(", text)
                or "pytest.importorskip(" in text[:80]
            ):
                markers += tuple(parse_python_markers(source, child))
    for child in children:
        definition = child.child_by_field_name("definition") or child
        if definition.type in _PYTHON_CONTAINER_TYPES:
            yield from _iter_python(source, child, scope, markers, is_collected)
        if definition.type not in ("function_definition", "class_definition"):
            continue
        decorators = [node for node in child.named_children if node.type == "decorator"]
        own_markers = markers + tuple(
            item for node in decorators for item in parse_python_markers(source, node)
        )
        name, body = get_field_text(source, definition, "name"), definition.child_by_field_name("body")
        if definition.type == "function_definition":
            is_fixture = any("fixture" in get_text(source, node).partition("(")[0] for node in decorators)
            is_test = is_collected and name.startswith("test") and not is_fixture
            yield Declaration(scope, name, is_test, child, get_line(definition), body, own_markers)
        elif body:
            has_bases = get_field_text(source, definition, "superclasses") not in ("", "()", "(object)")
            is_test_class = has_bases or bool(_PYTHON_TEST_CLASS_PATTERN.fullmatch(name))
            yield from _iter_python(source, body, f"{scope}{name}.", own_markers, is_test_class)


def _iter_javascript(source: bytes, root: Node, scope: str, markers: _Markers) -> Iterator[Declaration]:
    for call in iter_nodes(root, ("call_expression", "function_declaration")):
        if call.type == "function_declaration":
            name, body = get_field_text(source, call, "name"), call.child_by_field_name("body")
            yield Declaration(scope, name, False, call, get_line(call), body, ())
            yield from _iter_javascript(source, call, scope, markers)
            continue
        callee = get_field_text(source, call, "function")
        match = _JAVASCRIPT_CALLEE_PATTERN.match(callee)
        arguments = list_code_children(call.child_by_field_name("arguments")) if match else []
        callback = next((node for node in arguments if node.type in _JAVASCRIPT_FUNCTION_TYPES), None)
        title = arguments[0] if arguments and arguments[0] != callback else None
        has_title = bool(title and title.type in ("string", "template_string"))
        if not match or not (callback or has_title):
            yield from _iter_javascript(source, call, scope, markers)
            continue
        modifiers = [match[1], *re.findall(r"(?:^|\))?\.\s*(\w+)", re.sub(r"(?s)[(`].*[)`]", "", match[3]))]
        own_markers = markers + tuple(_iter_javascript_markers(source, call, modifiers, arguments))
        name = get_text(source, title).strip("\"'`").replace("\\", "") if title else match[2]
        body = callback.child_by_field_name("body") if callback else None
        if match[2] in ("describe", "context", "suite") or "describe" in modifiers:
            if callback:
                yield from _iter_javascript(source, callback, f"{scope}{name} > ", own_markers)
            continue
        is_hook = any(
            word.startswith(("before", "after", "step", "macro")) for word in (match[2], *modifiers)
        )
        if len(arguments) == 1 and has_title and not is_hook and own_markers == markers:
            own_markers += (Marker("skip", f"{callee}(…) without a function", get_line(call)),)
        yield Declaration(scope, name, not is_hook, call, get_line(call), body, own_markers)
        if callback and re.search(rb"\b(?:t\.test|it)\(", source[callback.start_byte : callback.end_byte]):
            yield from _iter_javascript(source, callback, f"{scope}{name} > ", own_markers)


def _iter_javascript_markers(
    source: bytes, call: Node, modifiers: list[str], arguments: list[Node]
) -> Iterator[Marker]:
    callee = get_field_text(source, call, "function")
    for modifier in modifiers:
        if effect := _JAVASCRIPT_MODIFIER_EFFECTS.get(modifier):
            is_conditional = modifier.endswith("If")
            text = callee if is_conditional else callee.partition("(")[0]
            yield Marker(effect, text, get_line(call), "".join(callee.split()) if is_conditional else "")
    for option in (pair for node in arguments if node.type == "object" for pair in node.named_children):
        match = _JAVASCRIPT_OPTION_PATTERN.fullmatch(get_text(source, option))
        if match and match[2] != "false":
            condition = "" if match[2] == "true" or match[2][:1] in "\"'`" else "".join(match[2].split())
            yield Marker(_JAVASCRIPT_MODIFIER_EFFECTS[match[1]], match[0], get_line(option), condition)


def _iter_go(source: bytes, root: Node, scope: str, markers: _Markers) -> Iterator[Declaration]:
    for node in root.named_children:
        if node.type == "comment" and (text := get_text(source, node)).startswith("//go:build "):
            markers += (Marker("skip", text, get_line(node), "" if text.split()[1:] == ["ignore"] else text),)
        elif node.type in ("function_declaration", "method_declaration"):
            name, body = get_field_text(source, node, "name"), node.child_by_field_name("body")
            receiver = "".join(re.findall(r"\w+", get_field_text(source, node, "receiver"))[-1:])
            yield Declaration(
                receiver, name, bool(_GO_TEST_PATTERN.match(name)), node, get_line(node), body, markers
            )
            if body and b'.Run("' in source[body.start_byte : body.end_byte]:
                yield from _iter_go_subtests(source, body, f"{name}/")


def _iter_go_subtests(source: bytes, root: Node, scope: str) -> Iterator[Declaration]:
    for call in iter_nodes(root, ("call_expression",)):
        arguments = list_code_children(call.child_by_field_name("arguments"))
        inner_scope = scope
        if [node.type for node in arguments] == [
            "interpreted_string_literal",
            "func_literal",
        ] and get_field_text(source, call, "function").endswith(".Run"):
            name = get_text(source, arguments[0]).strip('"')
            yield Declaration(
                scope, name, True, call, get_line(call), arguments[1].child_by_field_name("body"), ()
            )
            inner_scope = f"{scope}{name}/"
        if b'.Run("' in source[call.start_byte + 8 : call.end_byte]:
            yield from _iter_go_subtests(source, call, inner_scope)


def _iter_rust(source: bytes, block: Node, scope: str, markers: _Markers) -> Iterator[Declaration]:
    attributes: list[Node] = []
    for node in block.named_children:
        if node.type == "attribute_item":
            attributes.append(node)
        if node.type == "attribute_item" or node.type in COMMENT_TYPES:
            continue
        if node.type in ("function_item", "mod_item") and (body := node.child_by_field_name("body")):
            name = get_field_text(source, node, "name")
            own_markers = markers + tuple(
                filter(None, (parse_attribute_marker(source, item) for item in attributes))
            )
            if node.type == "mod_item":
                yield from _iter_rust(source, body, f"{scope}{name}::", own_markers)
            elif (
                is_test := any(_RUST_TEST_PATTERN.match(get_text(source, item)) for item in attributes)
            ) or ("test" in scope or b"#[cfg(test)]" not in source):
                yield Declaration(scope, name, is_test, node, get_line(node), body, own_markers)
        attributes = []


def _iter_java(source: bytes, block: Node, scope: str, markers: _Markers) -> Iterator[Declaration]:
    for node in block.named_children:
        if node.type not in ("class_declaration", "interface_declaration", "method_declaration"):
            continue
        modifiers = [
            item
            for child in node.named_children
            if child.type == "modifiers"
            for item in child.named_children
        ]
        own_markers = markers + tuple(
            filter(None, (parse_attribute_marker(source, item) for item in modifiers))
        )
        name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        name = get_text(source, name_node)
        if node.type == "method_declaration":
            is_test = any(_JAVA_TEST_PATTERN.match(get_text(source, item)) for item in modifiers) or (
                name.startswith("test") and b"import org.junit" not in source and b"testng" not in source
            )
            yield Declaration(scope, name, is_test, node, get_line(name_node or node), body, own_markers)
        elif body:
            yield from _iter_java(source, body, f"{scope}{name}.", own_markers)


_OUTLINERS: dict[LanguageName, Callable[[bytes, Node, str, _Markers], Iterator[Declaration]]] = {
    "python": _iter_python,
    "javascript": _iter_javascript,
    "go": _iter_go,
    "rust": _iter_rust,
    "java": _iter_java,
}
