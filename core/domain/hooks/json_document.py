"""Edits JSON text in place, so that the formatting and comments of everything else are preserved."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

type JsonPath = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"?|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


class _Child(NamedTuple):
    """An object's member or an array's element. `start` is the offset of its key, if it has one."""

    key: str | int
    start: int
    value_start: int
    end: int


class JsonDocument:
    """A JSON text and its `value`. The constructor raises `json.JSONDecodeError` if the text is invalid."""

    def __init__(self, text: str, *, allows_comments: bool) -> None:
        self._allows_comments = allows_comments
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._set_text(text)
        first_indent = re.search(r'^([ \t]+)"', self._code, re.MULTILINE)
        self._indent_unit = first_indent[1] if first_indent else "  "

    def append_value(self, path: JsonPath, value: object, key: str | None = None) -> None:
        """Append `value` to the array at `path`, or as the member `key` to the object at `path`."""
        start, end = self._find_span(path)
        children, text = self._list_children(start), self.text
        prefix = "" if key is None else f"{json.dumps(key)}: "
        # After any trailing comment, so that it stays with the previous child.
        offset = len(text[: end - 1].rstrip())
        if children and "\n" not in text[start:end]:
            insertion = " " + prefix + json.dumps(value, ensure_ascii=False)
        else:
            outer_indent = self._get_line_indent(start)
            insertion = self._newline + outer_indent + self._indent_unit
            insertion += prefix + self._format_value(value, outer_indent + self._indent_unit)
            if not children and "\n" not in text[offset:end]:
                insertion += self._newline + outer_indent
        text = text[:offset] + insertion + text[offset:]
        if children:
            text = text[: children[-1].end] + "," + text[children[-1].end :]
        self._set_text(text)

    def replace_value(self, path: JsonPath, value: object) -> None:
        start, end = self._find_span(path)
        self._set_text(
            self.text[:start] + self._format_value(value, self._get_line_indent(start)) + self.text[end:]
        )

    def remove_value(self, path: JsonPath) -> None:
        """Remove the member or element at `path`, with its comma. It is the inverse of `append_value`."""
        start, end = self._find_span(path[:-1])
        children, text = self._list_children(start), self.text
        index = _find_child_index(children, path[-1])
        child = children[index]
        before, after = text[: child.start].rstrip(), text[child.end :]
        if _ends_in_line_comment(before) and not after.lstrip(" \t").startswith(("\r", "\n")):
            # The line break ends a comment, which would otherwise extend over what follows.
            before = text[: child.start]
        if index + 1 < len(children):
            comma = self._code.index(",", child.end) - child.end
            after = after[:comma] + after[comma + 1 :]
        elif index:
            comma = self._code.index(",", children[index - 1].end)
            before = before[:comma] + before[comma + 1 :]
        elif len(before) == start + 1 and not text[child.end : end - 1].strip():
            after = text[end - 1 :]
        self._set_text(before + after)

    def has_comments(self, path: JsonPath) -> bool:
        start, end = self._find_span(path)
        return self.text[start:end] != self._code[start:end]

    def _set_text(self, text: str) -> None:
        self.text = text
        # The text with spaces for its comments, so that offsets agree.
        self._code = _STRING_OR_COMMENT.sub(_blank_comment, text) if self._allows_comments else text
        self.value: Any = _DECODER.decode(self._code)

    def _find_span(self, path: JsonPath) -> tuple[int, int]:
        start, end = len(self._code) - len(self._code.lstrip()), len(self._code.rstrip())
        for key in path:
            children = self._list_children(start)
            _, _, start, end = children[_find_child_index(children, key)]
        return start, end

    def _list_children(self, container_start: int) -> list[_Child]:
        children: list[_Child] = []
        offset = container_start + 1
        while self._code[start := self._skip_separators(offset)] not in "]}":
            key, value_start = len(children), start
            if self._code[container_start] == "{":
                key, offset = _DECODER.raw_decode(self._code, start)
                value_start = self._skip_separators(offset)
            _, offset = _DECODER.raw_decode(self._code, value_start)
            children.append(_Child(key, start, value_start, offset))
        return children

    def _skip_separators(self, offset: int) -> int:
        match = _SEPARATORS.match(self._code, offset)
        return match.end() if match else offset

    def _get_line_indent(self, offset: int) -> str:
        match = _INDENT.match(self.text, self.text.rfind("\n", 0, offset) + 1)
        return match[0] if match else ""

    def _format_value(self, value: object, indent: str) -> str:
        return json.dumps(value, indent=self._indent_unit, ensure_ascii=False).replace(
            "\n", self._newline + indent
        )


def _find_child_index(children: Sequence[_Child], key: str | int) -> int:
    """Return the index of the last child with `key`, which is the one that a JSON parser keeps."""
    return max(index for index, child in enumerate(children) if child.key == key)


def _blank_comment(match: re.Match[str]) -> str:
    token = match[0]
    is_comment = token.startswith("//") or (token.startswith("/*") and token[2:].endswith("*/"))
    return re.sub(r"[^\r\n]", " ", token) if is_comment else token


def _ends_in_line_comment(text: str) -> bool:
    tokens = _STRING_OR_COMMENT.finditer(text)
    return any(token.end() == len(text) and token[0].startswith("//") for token in tokens)
