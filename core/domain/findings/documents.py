"""Parses configuration files into one shape, so that detectors compare values and ignore their formatting."""

import configparser
import io
import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

# Every scalar is a string, as in INI files: "true", "80".
type Node = str | list[Node] | dict[str, Node]

MAX_DEPTH = 100
# YAML aliases can expand a small file exponentially.
MAX_NODE_COUNT = 200_000

_JSON_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_JSON_COMMENT = re.compile(rf"{_JSON_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_GRADLE_COMMENT = re.compile(r"""("[^"\n]*+"|'[^'\n]*+')|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_JSON_TRAILING_COMMA = re.compile(rf"{_JSON_STRING}|,(?=\s*+[\]}}])")


class DocumentError(ValueError):
    """A file is not valid in its format. The message is a predicate, and quotes nothing: it may be a secret."""


def parse_toml(text: str) -> Node:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise DocumentError("is not valid TOML") from error
    return normalize_document(document)


def parse_json(text: str) -> Node:
    """Parse JSON, with the comments and trailing commas that tsconfig.json and others allow."""
    text = _JSON_TRAILING_COMMA.sub(r"\1", _JSON_COMMENT.sub(r"\1", text))
    try:
        document = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise DocumentError("is not valid JSON") from error
    return normalize_document(document)


def parse_ini(text: str) -> Node:
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes=("#",)
    )
    try:
        parser.read_file(io.StringIO(text, newline=None))
    except configparser.Error as error:
        raise DocumentError("is not a valid INI file") from error
    return normalize_document({name: dict(parser[name]) for name in parser.sections()})


def parse_yaml(text: str) -> Node:
    """Parse YAML without constructing any tagged object. Several documents become a list."""
    import yaml  # Deferred: most changes have no YAML file.

    try:
        # libyaml's loader recurses on the C stack, so the depth is checked on its events first.
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise DocumentError(f"is nested more than {MAX_DEPTH} levels deep")
        documents = list(yaml.load_all(text, yaml.CBaseLoader))
    except yaml.YAMLError as error:
        raise DocumentError("is not valid YAML") from error
    return normalize_document(documents[0] if len(documents) == 1 else documents)


def parse_xml(text: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(text.strip())
    except ElementTree.ParseError as error:
        raise DocumentError("is not valid XML") from error


def strip_gradle_comments(text: str) -> str:
    return _GRADLE_COMMENT.sub(r"\1", text)


def normalize_document(document: object) -> Node:
    """Return `document` with string scalars and YAML merge keys applied. Raise DocumentError past the limits."""
    node_count = 0

    def normalize_value(value: Any, depth: int) -> Node:
        nonlocal node_count
        node_count += 1
        if depth > MAX_DEPTH or node_count > MAX_NODE_COUNT:
            raise DocumentError(f"has more than {MAX_NODE_COUNT:,} values or {MAX_DEPTH} levels")
        if isinstance(value, list | tuple):
            return [normalize_value(item, depth + 1) for item in value]
        if isinstance(value, dict):
            table = {str(key): normalize_value(item, depth + 1) for key, item in value.items()}
            for base in as_list(table.pop("<<", [])):
                table = as_table(base) | table
            return table
        return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)

    return normalize_value(document, 0)


def as_table(node: Node | None) -> dict[str, Node]:
    return node if isinstance(node, dict) else {}


def as_list(node: Node | None) -> list[Node]:
    return node if isinstance(node, list) else [node] if node else []


def as_text(node: Node | None) -> str:
    return node if isinstance(node, str) else ""


def get_node(node: Node | None, *keys: str) -> Node | None:
    """Return the value at the path `keys` below `node`, or None."""
    for key in keys:
        node = as_table(node).get(key)
    return node


def iter_scalars(node: Node | None, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each scalar below `node` with the keys that lead to it. List indexes are left out."""
    if isinstance(node, dict):
        for key, child in node.items():
            yield from iter_scalars(child, (*keys, key))
    elif isinstance(node, list):
        for child in node:
            yield from iter_scalars(child, keys)
    elif node is not None:
        yield keys, node
