"""Splits a document into blocks, each with the headings and lead-ins that it stands under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Literal

from core.domain.search.gate.markup import to_markdown
from core.domain.search.gate.terms import fold_bytes

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Role = Literal["heading", "paragraph", "item", "code", "row"]

_MAX_CONTEXT_LENGTH = 400
_FRONT_MATTER = re.compile(r"--- *\n.{0,4000}?\n--- *(?:\n|\Z)", re.DOTALL)
_HTML_BREAK = re.compile(
    r"<(/?)(h[1-6]|p|div|li|[uo]l|table|tr|t[dh]|summary|details|pre|script|style)\b[^<>]{0,1000}>|<!--|-->",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_ANCHOR_EDGE = re.compile(r"<a\s[^<>]{0,1000}>|</a>", re.IGNORECASE)
# A paragraph that is all bold serves as a heading.
_LABEL = re.compile(r"\W{0,4}(?:\*\*|__)[^*\n.!。]{2,80}(?:\*\*|__)[:：]?")
_LABEL_LEVEL = 7


@dataclass
class Block:
    role: Role
    raw: str
    line: int
    headings: tuple[str, ...]
    """Outermost first."""
    lead_ins: tuple[str, ...] = ()
    """The paragraph that introduces a list or table, then the items that this one is nested in."""
    cells: list[str] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)
    """Every row of this row's table, the header first."""


class Document:
    def __init__(self, path: str, text: str) -> None:
        markdown = to_markdown(path, text)
        if front := _FRONT_MATTER.match(markdown):
            markdown = "\n" * front[0].count("\n") + markdown[front.end() :]
        environment: dict[str, dict[str, dict[str, str]]] = {}
        self.blocks = _BlockParser().parse_blocks(markdown, environment)
        self.folded = [fold_bytes(block.raw.encode()) for block in self.blocks]
        self.references = {key: link["href"] for key, link in environment.get("references", {}).items()}


@cache
def _get_markdown_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Inline markup is read later, and only in the blocks that match.
    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])


def _apply_open_anchor(text: str, anchor: str) -> tuple[str, str]:
    """Wrap `text` in the unclosed `<a>` tag `anchor`, and return it with the tag that is still unclosed.

    A banner is one link around several blocks, and each block needs its own copy of the link.
    """
    text = anchor + text
    last = ["</a>", *_ANCHOR_EDGE.findall(text)][-1]
    return (text, "") if last.lower() == "</a>" else (f"{text}</a>", " ".join(last.split()))


class _BlockParser:
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._headings: list[tuple[int, str]] = []
        self._lead_ins: list[str] = []
        self._last_text = ""
        self._table: list[list[str]] = []
        self._row: Block | None = None
        self._in_comment = False

    def parse_blocks(self, markdown: str, environment: dict[str, dict[str, dict[str, str]]]) -> list[Block]:
        opener = ""
        for token in _get_markdown_parser().parse(markdown, environment):
            line = token.map[0] + 1 if token.map else 0
            if token.type == "inline":
                self._add_text(opener, token.content, line)
            elif token.type in ("fence", "code_block"):
                self._add_block("code", token.content, line + (token.type == "fence"))
            elif token.type == "html_block":
                for tag, text, offset in self._split_html(token.content, line):
                    self._add_text(tag, text, offset)
            elif token.nesting:
                opener = token.tag
                self._handle_tag(token.tag, token.nesting > 0, line)
        return self._blocks

    def _split_html(self, content: str, line: int) -> Iterator[tuple[str, str, int]]:
        tag, position, anchor = "td" if self._row else "p", 0, ""
        for found in [*_HTML_BREAK.finditer(content), None]:
            text = content[position : found.start() if found else None]
            if _LINE_BREAK.sub("", text).strip() and not self._in_comment and tag not in ("script", "style"):
                text, anchor = _apply_open_anchor(text, anchor)
                yield tag, text, line
            if found is None:
                return
            line += content.count("\n", position, found.end())
            position = found.end()
            if not found[2]:
                self._in_comment = found[0] == "<!--"
            elif not self._in_comment:
                tag = "p" if found[1] else found[2].lower()
                self._handle_tag(found[2].lower(), not found[1], line)

    def _handle_tag(self, tag: str, is_opening: bool, line: int) -> None:
        if tag in ("ul", "ol", "table"):
            self._row = None
            if tag == "table":
                self._table = []
            if is_opening:
                self._lead_ins.append(self._last_text[-_MAX_CONTEXT_LENGTH:])
            else:
                self._last_text = self._lead_ins.pop() if self._lead_ins else ""
        elif tag == "tr":
            self._row = self._add_block("row", "", line) if is_opening else None
            if self._row:
                self._row.table = self._table
                self._table.append(self._row.cells)
        elif tag in ("td", "th") and is_opening and self._row:
            self._row.cells.append("")
        elif tag == "details" and not is_opening:
            self._close_headings(_LABEL_LEVEL)

    def _add_text(self, tag: str, text: str, line: int) -> None:
        if self._row and self._row.cells:
            if len(self._row.raw) < 10 * _MAX_CONTEXT_LENGTH:
                self._row.line = self._row.line if self._row.raw else line
                self._row.cells[-1] += text
                self._row.raw += "\n" * (line - self._row.line - self._row.raw.count("\n")) + f" {text}"
        elif re.fullmatch(r"h\d|summary", tag):
            self._open_heading(_LABEL_LEVEL if tag == "summary" else int(tag[1]), text, line)
        elif tag == "pre":
            self._add_block("code", text, line)
        elif not self._lead_ins and _LABEL.fullmatch(text):
            self._open_heading(_LABEL_LEVEL, text, line)
        else:
            self._add_block("item" if self._lead_ins else "paragraph", text, line)
            self._last_text = text

    def _open_heading(self, level: int, text: str, line: int) -> None:
        self._close_headings(level)
        self._headings.append((level, text[:_MAX_CONTEXT_LENGTH]))
        self._last_text = ""
        self._lead_ins = []
        self._add_block("heading", text, line)

    def _close_headings(self, level: int) -> None:
        self._headings = [heading for heading in self._headings if heading[0] < level]

    def _add_block(self, role: Role, raw: str, line: int) -> Block:
        block = Block(role, raw, line, tuple(text for _, text in self._headings), tuple(self._lead_ins[-4:]))
        self._blocks.append(block)
        return block
