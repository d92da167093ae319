"""Reads ticks and crosses: in task lists, and in tables, where only the project's own column counts."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from core.domain.search.gate.project_names import ProjectNames

_TICK = r"[✅✔✓☑√🟢👍🗸]|:(?:white_check_mark|heavy_check_mark|ballot_box_with_check|check|\+1|green_circle):"
_CROSS = (
    r"[❌❎✖✗✘×🚫⛔🔴🚧⏳🔜⬜☐🔲]|:(?:x|heavy_multiplication_x|negative_squared_cross_mark|no_entry(?:_sign)?"
    r"|construction|soon|red_circle|white_large_square|hourglass\w*):"
)
_YES_CELL = re.compile(
    rf"{_TICK}|\[x\]|(?:yes|supported|done|full|implemented|built-?in|partial(?:ly)?)\b|[y+是有]$|已?支持"
    r"|已完成|已实现",
    re.IGNORECASE,
)
_NO_CELL = re.compile(
    rf"{_CROSS}|\[ \]|(?:no|none|n|n/a|[-–—否无])\s*(?:$|[(,.（])|(?:not (?:yet|supported|implemented"
    r"|planned|available)"
    r"|unsupported|planned|todo|wip|coming soon|in progress)\b|暂?不支持|未实现|计划中|开发中|待",
    re.IGNORECASE,
)
_DONE_ITEM = re.compile(
    rf"^\s*(?:\[[x✓✔]\]|{_TICK})|(?:{_TICK}|\(done\)|[(（]已完成[)）])\W*$", re.IGNORECASE
)
_OPEN_ITEM = re.compile(rf"^\s*(?:\[ ?\]|{_CROSS})|(?:{_CROSS})\W*$")
# Under these titles, "no" is a setting's value and not an absence.
_SETTING = re.compile(r"requir|optional|default|mandatory|null|value|必[填须选需]|默认|可选", re.IGNORECASE)
_MAX_MARK_LENGTH = 12
_SAMPLED_ROWS = 60


@dataclass(frozen=True)
class Cell:
    text: str
    mark: bool | None = None
    is_own_project: bool | None = None
    """Whose it is, where the table compares projects."""


def parse_item_mark(text: str) -> bool | None:
    return False if _OPEN_ITEM.search(text) else True if _DONE_ITEM.search(text) else None


def _parse_cell_mark(text: str) -> bool | None:
    text = text.strip()
    return False if _NO_CELL.match(text) else True if _YES_CELL.match(text) else None


class Table:
    def __init__(
        self, rows: list[list[str]], strip_markup: Callable[[str], str], names: ProjectNames
    ) -> None:
        self._strip_markup = strip_markup
        self._names = names
        self._rows = [self._clean_row(row) for row in rows[:_SAMPLED_ROWS] if row] or [[""]]
        self._header, *self._body = self._rows
        self._own_column = next(
            (i for i, cell in enumerate(self._header) if names.is_own_project(cell)), None
        )
        self._own_row = next((row for row in self._body if names.is_own_project(row[0])), None)

    def iter_cells(self, raw_row: list[str], is_header: bool) -> Iterator[Cell]:
        row = self._clean_row(raw_row)
        if self._own_column is not None:
            yield from () if is_header else self._iter_own_column(row, self._own_column)
        elif self._own_row and is_header:
            for index, (label, own) in enumerate(zip(row, self._own_row, strict=False)):
                others = [other[index] for other in self._body if index < len(other)]
                yield from self._compare_cell(label, own, self._own_row, others)
        elif self._own_row:
            yield Cell(" | ".join(row), is_own_project=self._names.is_own_project(row[0]))
        elif is_header:
            for index, label in enumerate(row):
                # A column's title is a claim only over ticks.
                mark = _combine_marks([other[index] for other in self._body if index < len(other)])
                yield Cell(label, mark, is_own_project=False if mark is None else None)
        else:
            words = [cell for cell in row if _parse_cell_mark(cell) is None or len(cell) > _MAX_MARK_LENGTH]
            marks = [
                cell for cell, title in zip(row, self._header, strict=False) if not _SETTING.search(title)
            ]
            yield Cell(" | ".join(words), _combine_marks(marks))

    def _clean_row(self, row: list[str]) -> list[str]:
        return [" ".join(self._strip_markup(cell).split()) for cell in row]

    def _iter_own_column(self, row: list[str], own: int) -> Iterator[Cell]:
        if own >= len(row):
            return
        first_mark = next((i for i, cell in enumerate(row[:own]) if _parse_cell_mark(cell) is not None), None)
        # With no corner cell, the first column is a rival's, not the rows' labels.
        has_labels = (
            own > 0 and first_mark != 0 and not (len(row) == 2 and _parse_cell_mark(row[own]) is None)
        )
        label = (row[0] or row[own - 1]) if has_labels else ""
        column = [other[own] for other in self._body if own < len(other)]
        yield from self._compare_cell(label, row[own], column, row)
        yield Cell(" | ".join(cell for cell in row if cell not in (label, row[own])), is_own_project=False)

    @staticmethod
    def _compare_cell(label: str, own: str, all_own: list[str], others: list[str]) -> Iterator[Cell]:
        mark = _parse_cell_mark(own)
        if not own:
            # A blank is a cross only where ticks are the table's way to say yes.
            is_ticked = all(any(_parse_cell_mark(cell) for cell in cells) for cells in (all_own, others))
            yield Cell(label, False if is_ticked else None, is_own_project=is_ticked)
        elif mark is False:
            yield Cell(label, False, is_own_project=True)
        else:
            yield Cell(f"{label}: {own}", mark, is_own_project=True)


def _combine_marks(cells: list[str]) -> bool | None:
    """Return True if any of `cells` is checked, False if any is crossed, and otherwise None."""
    marks = {
        _parse_cell_mark(cell) for cell in cells if cell.strip("-–— ") and cell.lower() not in ("none", "n/a")
    }
    return True if True in marks else False if False in marks else None
