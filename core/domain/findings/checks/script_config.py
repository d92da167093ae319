"""Reads the object literals of a JavaScript or TypeScript configuration file, without running it."""

from typing import TYPE_CHECKING

from core.domain.findings.documents import MAX_DEPTH, DocumentError, Node
from core.domain.findings.syntax.trees import load_grammar

if TYPE_CHECKING:
    import tree_sitter


def parse_script_config(text: str) -> Node:
    """Return the outermost object literals of `text`, with the literal values in them."""
    import tree_sitter

    root = tree_sitter.Parser(load_grammar("ts")).parse(text.encode()).root_node
    if root.has_error:
        raise DocumentError("is not valid JavaScript or TypeScript")
    return _convert_node(root, 0)


def _get_text(node: tree_sitter.Node | None) -> str:
    return ((node and node.text) or b"").decode().strip("\"'`")


def _convert_node(node: tree_sitter.Node, depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise DocumentError(f"is nested more than {MAX_DEPTH} levels deep")
    if node.type in ("string", "template_string", "number", "true", "false", "regex", "unary_expression"):
        return _get_text(node)
    if node.type == "pair" and (value := node.child_by_field_name("value")):
        return {_get_text(node.child_by_field_name("key")): _convert_node(value, depth + 1)}
    return [_convert_node(child, depth + 1) for child in node.named_children]
