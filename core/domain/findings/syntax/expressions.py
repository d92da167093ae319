"""Expressions as runs of tokens, which ignore layout, comments and quoting style.

One reader then serves every language, and also the arguments of Rust macros, which have no syntax tree.
"""

import bisect
import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from core.domain.findings.syntax.trees import COMMENT_TYPES

if TYPE_CHECKING:
    from tree_sitter import Node

_STRING_TYPES = frozenset(
    [
        "string",
        "template_string",
        "string_literal",
        "raw_string_literal",
        "interpreted_string_literal",
        "char_literal",
        "regex",
    ]
)
_NUMBER_PATTERN = re.compile(r"(-?(?:\d[\d_]*\.?[\d_]*|\.\d+)(?:[eE][-+]?\d+)?)(?:[fFdDlL]|[fiu]\d\d?)?")
_CONSTANTS = frozenset(["true", "false", "True", "False", "None", "null", "nil", "undefined"])
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_CHAIN_SEPARATORS = frozenset((".", "?.", "::", "!", "?"))
_LAYOUT_TOKENS = frozenset(("(", ")", ",", ";", "&", "await"))


class TokenList:
    """The tokens of `root` without the subtrees in `excluded_ids`, and its named nodes of `node_types`."""

    def __init__(
        self, source: bytes, root: Node, node_types: Collection[str] = (), excluded_ids: Collection[int] = ()
    ) -> None:
        self.source = source
        self.texts: list[str] = []
        self.starts: list[int] = []
        self.ends: list[int] = []
        # The index of each opening bracket's closing bracket.
        self.closers: dict[int, int] = {}
        self.nodes: list[Node] = []
        open_indexes: list[int] = []
        pending = [root]
        while pending:
            node = pending.pop()
            node_type = node.type
            if node_type in COMMENT_TYPES or node_type == "line_continuation" or node.id in excluded_ids:
                continue
            if node_type in node_types and node.is_named:
                self.nodes.append(node)
            if node.child_count and node_type not in _STRING_TYPES:
                pending += node.children[::-1]
                continue
            start, end = node.byte_range
            text = source[start:end].decode(errors="replace")
            if node_type in _STRING_TYPES and node.is_named:
                text = '"' + text.lstrip("bfruBFRU#").strip("\"'`#").replace("\\", "") + '"'
            elif text in _OPENERS:
                open_indexes.append(len(self.texts))
            elif text in _CLOSERS and open_indexes:
                self.closers[open_indexes.pop()] = len(self.texts)
            self.texts.append(text)
            self.starts.append(start)
            self.ends.append(end)

    def get_expression(self, node: Node) -> Expression:
        start, stop = (bisect.bisect_left(self.starts, offset) for offset in node.byte_range)
        return Expression(self, start, stop)


class Segment(NamedTuple):
    """One name of a chain such as `expect(a).not.toBe(1)`. `arguments` is None if the name is not called."""

    name: str
    arguments: list[Expression] | None
    start: int


class Expression(NamedTuple):
    """The tokens from index `start` up to `stop`."""

    tokens: TokenList
    start: int
    stop: int

    @property
    def texts(self) -> list[str]:
        return self.tokens.texts[self.start : self.stop]

    @property
    def key(self) -> str:
        """The tokens without those that a formatter adds or removes, each between spaces."""
        return f" {' '.join(text for text in self.texts if text not in _LAYOUT_TOKENS)} "

    @property
    def source_text(self) -> str:
        if self.start >= self.stop:
            return ""
        tokens = self.tokens
        return tokens.source[tokens.starts[self.start] : tokens.ends[self.stop - 1]].decode(errors="replace")

    @property
    def is_literal(self) -> bool:
        return all(text in _CONSTANTS or not text.isidentifier() for text in self.texts)

    def parse_number(self) -> float | None:
        match = _NUMBER_PATTERN.fullmatch("".join(self.texts)) if self.stop - self.start <= 2 else None
        return float(match[1].replace("_", "")) if match else None

    def slice(self, start: int | None = None, stop: int | None = None) -> Expression:
        """Return the part between two indexes of the token list."""
        return Expression(
            self.tokens, self.start if start is None else start, self.stop if stop is None else stop
        )

    def strip_parentheses(self) -> Expression:
        start, stop = self.start, self.stop
        while self.tokens.closers.get(start) == stop - 1 and self.tokens.texts[start] == "(":
            start, stop = start + 1, stop - 1
        return self.slice(start, stop)

    def iter_top_level(self) -> Iterator[tuple[int, str]]:
        """Yield the index and text of each token outside brackets, and of each outermost opening bracket."""
        index = self.start
        while index < self.stop:
            yield index, self.tokens.texts[index]
            index = self.tokens.closers.get(index, index) + 1

    def split(self, separators: Collection[str]) -> list[Expression]:
        """Return the non-empty parts between the top-level `separators`."""
        indexes = [index for index, text in self.iter_top_level() if text in separators]
        starts, stops = [self.start, *(index + 1 for index in indexes)], [*indexes, self.stop]
        return [self.slice(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]

    def parse_chain(self) -> list[Segment]:
        """Return the names and call arguments of a chain of member accesses and calls, or [] for anything else."""
        segments: list[Segment] = []
        type_depth = 0
        for index, text in self.iter_top_level():
            if text in ("<", ">", ">>") or type_depth:
                type_depth += {"<": 1, ">": -1, ">>": -2}.get(text, 0)
            elif text == "(" and segments:
                arguments = self.slice(index + 1, self.tokens.closers.get(index, index)).split((",",))
                segments[-1] = segments[-1]._replace(arguments=arguments)
            elif text.replace("$", "_").isidentifier():
                segments.append(Segment(text, None, index))
            elif text not in _CHAIN_SEPARATORS and text not in _OPENERS and index != self.start:
                return []
        return [] if type_depth else segments
