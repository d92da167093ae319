"""Converts a patch into wire hunks, one page at a time."""

from dataclasses import dataclass
from typing import NamedTuple

from pydantic_core import to_json

from core.domain.git.patch import parse_hunk
from core.domain.paging import measure_json_bytes, truncate_to_json_bytes
from protocol.git import DiffHunk, DiffLine
from protocol.limits import MAX_DIFF_LINES, MAX_DIFF_TEXT_BYTES, MAX_PAGE_BYTES

# Upper bounds on the JSON bytes of a line or hunk, excluding its text.
_LINE_OVERHEAD_BYTES = 100
_HUNK_OVERHEAD_BYTES = 130
_ADDED, _DELETED, _META = b"+-\\"


class PatchPosition(NamedTuple):
    """A resumable position in a patch. Offsets are in bytes, and `line_offset` is 0 at the start of a hunk."""

    hunk_index: int = 0
    hunk_offset: int = 0
    line_offset: int = 0
    old_line: int = 0
    new_line: int = 0


@dataclass
class PageBudget:
    """The remaining capacity of a page."""

    line_count: int = MAX_DIFF_LINES
    text_bytes: int = MAX_DIFF_TEXT_BYTES
    json_bytes: int = MAX_PAGE_BYTES


def take_hunks(
    body: bytes, position: PatchPosition, budget: PageBudget
) -> tuple[list[DiffHunk], PatchPosition | None]:
    """Return the hunks of `body` from `position` that fit `budget`, and the next position (None at the end).

    `budget` is decremented. Each part of a split hunk is a valid hunk.
    """
    hunks: list[DiffHunk] = []
    while position.hunk_offset < len(body):
        hunk = parse_hunk(body, position.hunk_offset)
        if not position.line_offset:
            position = position._replace(
                line_offset=hunk.start, old_line=hunk.old_first, new_line=hunk.new_first
            )
        heading = _decode_line(hunk.heading.removesuffix(b"\r"))
        budget.json_bytes -= _HUNK_OVERHEAD_BYTES + measure_json_bytes(heading)
        lines, next_position = _take_lines(body, position, hunk.end, budget)
        if lines:
            old_count = next_position.old_line - position.old_line
            new_count = next_position.new_line - position.new_line
            hunks.append(
                DiffHunk(
                    index=position.hunk_index,
                    # As in git, an empty range starts at the preceding line.
                    old_start=position.old_line - (not old_count),
                    old_lines=old_count,
                    new_start=position.new_line - (not new_count),
                    new_lines=new_count,
                    heading=heading,
                    lines=lines,
                )
            )
        if next_position.line_offset < hunk.end:
            return hunks, next_position
        position = PatchPosition(position.hunk_index + 1, hunk.end)
    return hunks, None


def _take_lines(
    body: bytes, position: PatchPosition, end: int, budget: PageBudget
) -> tuple[list[DiffLine], PatchPosition]:
    lines: list[DiffLine] = []
    offset, old_line, new_line = position.line_offset, position.old_line, position.new_line
    while offset < end and budget.line_count:
        newline_offset = body.index(b"\n", offset)
        marker = body[offset]
        # A CR that ends the file, with no LF after it, is text.
        is_crlf = body[newline_offset - 1] == 13 and body[newline_offset + 1 : newline_offset + 2] != b"\\"
        text = _decode_line(
            body[offset + 1 : min(newline_offset - is_crlf, offset + MAX_DIFF_TEXT_BYTES + 2)]
        )
        text_bytes = len(text) if text.isascii() else len(text.encode())
        json_bytes = _LINE_OVERHEAD_BYTES + len(to_json(text))
        is_truncated = text_bytes > budget.text_bytes or json_bytes > budget.json_bytes
        if is_truncated:
            if budget.line_count < MAX_DIFF_LINES:
                break
            text = truncate_to_json_bytes(text, MAX_DIFF_TEXT_BYTES)
            budget.line_count = 1
        line: DiffLine
        if marker == _ADDED:
            line = {"kind": "addition", "text": text, "oldLine": None, "newLine": new_line}
            new_line += 1
        elif marker == _DELETED:
            line = {"kind": "deletion", "text": text, "oldLine": old_line, "newLine": None}
            old_line += 1
        elif marker == _META:
            line = {"kind": "meta", "text": "\\ No newline at end of file", "oldLine": None, "newLine": None}
        else:
            line = {"kind": "context", "text": text, "oldLine": old_line, "newLine": new_line}
            old_line += 1
            new_line += 1
        if is_crlf:
            line["crlf"] = True
        if is_truncated:
            line["cut"] = True
        lines.append(line)
        budget.line_count -= 1
        budget.text_bytes -= text_bytes
        budget.json_bytes -= json_bytes
        offset = newline_offset + 1
    return lines, position._replace(line_offset=offset, old_line=old_line, new_line=new_line)


def _decode_line(raw: bytes) -> str:
    return raw.decode("utf-8", "backslashreplace")
