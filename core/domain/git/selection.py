"""Applies or reverts selected lines of a patch, preserving all other bytes."""

import io
from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import NamedTuple

from core.domain.git.patch import Hunk, iter_hunks
from protocol.errors import WorkbenchError
from protocol.git import LineChoice


class ChangedLine(NamedTuple):
    """An added or deleted line. `number` refers to the new side if `added`, and otherwise to the old side."""

    added: bool
    number: int


class PatchMismatchError(Exception):
    """The file's lines differ from those in the patch, because a filter converts the content."""


class _HunkRow(NamedTuple):
    """One line of a hunk. `line` is None for context. `text` includes the line ending, if any."""

    line: ChangedLine | None
    text: bytes


def select_lines(
    body: bytes, hunks: Collection[int], lines: Collection[LineChoice]
) -> frozenset[ChangedLine]:
    """Return the changed lines that the hunk indexes `hunks` and the line numbers `lines` select in `body`.

    Raise INVALID_REQUEST if one is not in the patch, or the selection is empty.
    """
    lines_by_hunk = [{row.line for row in _parse_rows(body, hunk) if row.line} for hunk in iter_hunks(body)]
    if invalid_indexes := [index for index in hunks if not 0 <= index < len(lines_by_hunk)]:
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"There is no hunk {invalid_indexes[0]}: this diff has {len(lines_by_hunk)}, from 0.",
        )
    selected, changed = (
        set[ChangedLine]().union(*(lines_by_hunk[index] for index in set(hunks))),
        set[ChangedLine]().union(*lines_by_hunk),
    )
    for choice in lines:
        line = ChangedLine(choice.old_line is None, choice.old_line or choice.new_line or 0)
        if line not in changed or None not in (choice.old_line, choice.new_line):
            raise WorkbenchError(
                "INVALID_REQUEST",
                f"Line {line.number} is not {'added' if line.added else 'deleted'} in this diff. Name a deleted "
                "line by `oldLine` alone, and an added one by `newLine` alone.",
            )
        selected.add(line)
    if not selected:
        raise WorkbenchError(
            "INVALID_REQUEST", "Nothing is selected. Omit `hunks` and `lines` to select the whole file."
        )
    return frozenset(selected)


def collect_changed_lines(body: bytes) -> frozenset[ChangedLine]:
    return frozenset(row.line for hunk in iter_hunks(body) for row in _parse_rows(body, hunk) if row.line)


def apply_lines(old: bytes, body: bytes, selected: Collection[ChangedLine]) -> bytes:
    """Return the content `old` with the `selected` changes of the patch `body` applied."""
    return _splice_lines(old, body, selected, from_new=False)


def revert_lines(new: bytes, body: bytes, selected: Collection[ChangedLine]) -> bytes:
    """Return the content `new` with the `selected` changes of the patch `body` reverted."""
    return _splice_lines(new, body, selected, from_new=True)


def _splice_lines(base: bytes, body: bytes, selected: Collection[ChangedLine], *, from_new: bool) -> bytes:
    """Return `base` with the `selected` changes applied, or reverted if `from_new`.

    Unchanged lines are copied from `base`. If the patch shows its CRLF as LF, inserted lines get CRLF.
    """
    source = io.BytesIO(base).readlines()
    result: list[bytes] = []
    inserted_indexes: list[int] = []
    uses_crlf = False
    source_index = 0
    for hunk in iter_hunks(body):
        first = (hunk.new_first if from_new else hunk.old_first) - 1
        result += source[source_index:first]
        source_index = first
        for line, text in _interleave_changes(_parse_rows(body, hunk)):
            if line is None or line.added == from_new:
                if source_index >= len(source) or source[source_index] not in (
                    text,
                    text.replace(b"\n", b"\r\n"),
                ):
                    raise PatchMismatchError
                uses_crlf = uses_crlf or source[source_index] != text
                if line not in selected:
                    result.append(source[source_index])
                source_index += 1
            elif line in selected:
                inserted_indexes.append(len(result))
                result.append(text)
    result += source[source_index:]
    for index in inserted_indexes if uses_crlf else ():
        result[index] = result[index].replace(b"\n", b"\r\n")
    # A former last line without a line ending may now be followed by other lines.
    line_ending = b"\r\n" if any(line.endswith(b"\r\n") for line in result[:2]) else b"\n"
    return b"".join(
        [*(line if line.endswith(b"\n") else line + line_ending for line in result[:-1]), *result[-1:]]
    )


def _parse_rows(body: bytes, hunk: Hunk) -> list[_HunkRow]:
    rows: list[_HunkRow] = []
    old, new = hunk.old_first, hunk.new_first
    for raw in io.BytesIO(body[hunk.start : hunk.end]):
        marker = raw[:1]
        if marker == b"\\":
            rows[-1] = rows[-1]._replace(text=rows[-1].text[:-1])
            continue
        rows.append(
            _HunkRow(
                ChangedLine(True, new)
                if marker == b"+"
                else ChangedLine(False, old)
                if marker == b"-"
                else None,
                raw[1:],
            )
        )
        old += marker != b"+"
        new += marker != b"-"
    return rows


def _interleave_changes(rows: list[_HunkRow]) -> Iterator[_HunkRow]:
    """Yield `rows` with the deletions and additions of each block alternating.

    Git lists all deletions first. Interleaving keeps a selected replacement at the position of the line it
    replaces.
    """
    deleted: list[_HunkRow] = []
    added: list[_HunkRow] = []
    for row in (*rows, None):
        if row and row.line:
            (added if row.line.added else deleted).append(row)
            continue
        yield from (paired_row for pair in zip_longest(deleted, added) for paired_row in pair if paired_row)
        deleted, added = [], []
        if row:
            yield row
