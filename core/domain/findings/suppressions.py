"""Detects comments and attributes that silence a linter, a type checker or a coverage tool."""

import bisect
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.domain.changed_file import ChangedFile
from core.domain.findings.detector import Detection, hash_lines, make_detection
from core.domain.findings.quoting import quote_name
from core.domain.findings.syntax.trees import COMMENT_TYPES, LanguageName, detect_language, parse_side
from core.domain.findings.testing.paths import is_test_source, is_vendored_path
from protocol.findings import Severity

_RULES = rb"[\w@/.:-]+(?:[ \t]*,[ \t]*[\w@/.:-]+)*"
# The first group that matches is the directive. The rest of the match lists its rules.
_PATTERNS: dict[LanguageName, re.Pattern[bytes]] = {
    "python": re.compile(
        rb"#[ \t]*(?:((?:(?:ruff|flake8):[ \t]*)?(?i:noqa))\b(?::[ \t]*[A-Z]+\d+(?:[ ,]+[A-Z]+\d+)*)?"
        rb"|((?:type|pyright|ty|pyrefly|ruff):[ \t]*ignore)\b(?:\[[^\]\n]*\])?"
        rb"|(pylint:[ \t]*disable(?:-next)?)[ \t]*=[ \t]*" + _RULES + rb"|(nosec)\b(?:[ :]+B\d+)*"
        rb"|(pragma:[ \t]*no[ \t]*(?:cover|branch)|mypy:[ \t]*ignore-errors|pylint:[ \t]*skip-file|NOSONAR|nosemgrep)\b"
        rb"|(mypy:[ \t]*disable-error-code)[ =\"]+" + _RULES + rb")"
    ),
    "javascript": re.compile(
        rb"(?://|/\*+)[ \t]*(?:((?:eslint|oxlint|tslint)[-:]disable(?:-next-line|-line)?"
        rb"|biome-ignore(?:-all)?|deno-lint-ignore(?:-file)?)"
        rb"(?![\w-])(?:[ \t]+(?!--)" + _RULES + rb")?"
        rb"|(@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|c8|v8) ignore(?! stop| end)"
        rb"|\$FlowFixMe|NOSONAR|nosemgrep)\b)"
    ),
    "go": re.compile(
        rb"//[ \t]*(?:(nolint)\b(?::[ \t]*"
        + _RULES
        + rb")?|(lint:(?:file-)?ignore)[ \t]+"
        + _RULES
        + rb"|(#nosec)\b(?:[ ,]+G\d+)*|(revive:disable|NOSONAR|nosemgrep)\b)"
    ),
    "rust": re.compile(
        rb"#!?\[(?:cfg_attr\([^\n]{1,200}?,[ \t]*)?(?:(allow|expect)\([^)]{0,1000}\)|(coverage\(off\)))\)?\]"
    ),
    "java": re.compile(
        rb"@(?:\w+\.)*(Suppress(?:Warnings|FBWarnings|Lint))[ \t]*\([^)]{0,1000}\)"
        rb"|//[ \t]*(NOSONAR|NOPMD|CHECKSTYLE[:.]? ?OFF|noinspection|nosemgrep)\b"
    ),
}
_FILE_WIDE_PATTERN = re.compile(
    rb"(?:ruff|flake8):\s*noqa|mypy:\s*ignore-errors|pylint:\s*skip-file|@ts-nocheck|eslint-disable|deno-lint-ignore-file"
)
_ATTRIBUTE_TYPES = ("attribute_item", "inner_attribute_item", "annotation")
_MAX_COUNTERPARTS = 100


class _Suppression(NamedTuple):
    """One directive. `rules` is empty if it silences every rule."""

    directive: bytes
    rules: frozenset[bytes]
    text: bytes
    line: int
    column: int


class SuppressionSummary(NamedTuple):
    """A file's added and removed suppressions, each keyed by its text and the code that it applies to."""

    added: list[tuple[bytes, Detection]]
    removed: list[bytes]


def summarize_suppressions(file: ChangedFile) -> SuppressionSummary | None:
    language = detect_language(file.path)
    if not language or is_vendored_path(file.path):
        return None
    pattern = _PATTERNS[language]
    if not pattern.search(file.added_text) and not pattern.search(file.removed_text):
        return None
    summary = SuppressionSummary([], [])
    for edit in file.edits:
        removed, added = _subtract_kept(
            _find_suppressions(pattern, file.old_lines, edit.old),
            _find_suppressions(pattern, file.new_lines, edit.new),
        )
        summary.removed.extend(_make_key(item, file.old_lines) for item in removed)
        summary.added.extend(
            (_make_key(item, file.new_lines), _make_detection(file, item))
            for item in added
            if _is_directive(file, item)
        )
    return summary


def detect_suppressions(summaries: Sequence[SuppressionSummary]) -> Iterator[Detection]:
    """Yield the added suppressions, except those that moved with their code."""
    removed = Counter(key for summary in summaries for key in summary.removed)
    for key, detection in (item for summary in summaries for item in summary.added):
        removed[key] -= 1
        if removed[key] < 0:
            yield detection


def _find_suppressions(
    pattern: re.Pattern[bytes], lines: Sequence[bytes], numbers: range
) -> list[_Suppression]:
    edited_lines = lines[numbers.start - 1 : numbers.stop - 1]
    offsets = [0, *itertools.accumulate(len(line) + 1 for line in edited_lines)]
    suppressions = []
    for match in pattern.finditer(b"\n".join(edited_lines)):
        group, index = match.lastindex or 0, bisect.bisect_right(offsets, match.start()) - 1
        rule_text = re.split(rb"\b(?:reason|justification)\b", match[0][match.end(group) - match.start() :])[
            0
        ]
        rules = frozenset(re.findall(rb"\w[\w@/.:-]*", rule_text)) - {b"value"}
        suppressions.append(
            _Suppression(match[group], rules, match[0], numbers.start + index, match.start() - offsets[index])
        )
    return suppressions


def _subtract_kept(
    removed: list[_Suppression], added: list[_Suppression]
) -> tuple[list[_Suppression], list[_Suppression]]:
    """Drop from both lists each suppression that one edit keeps, respells or narrows."""
    new = []
    for item in added:
        counterparts = (old for old in removed[:_MAX_COUNTERPARTS] if _is_as_broad_as(old, item))
        if counterpart := next(counterparts, None):
            removed.remove(counterpart)
        else:
            new.append(item)
    return removed, new


def _is_as_broad_as(old: _Suppression, new: _Suppression) -> bool:
    if _get_tool(old) != _get_tool(new) or (_is_file_wide(new) and not _is_file_wide(old)):
        return False
    return not old.rules or bool(new.rules and new.rules <= old.rules)


def _get_tool(suppression: _Suppression) -> bytes:
    """Return a name that is equal for the spellings of one directive, such as `@ts-ignore` and `@ts-expect-error`."""
    name = re.split(rb"[-: ]", suppression.directive.lower())[0]
    return {b"expect": b"allow", b"c8": b"istanbul", b"v8": b"istanbul"}.get(name, name)


def _is_file_wide(suppression: _Suppression) -> bool:
    if suppression.text.startswith(b"#!["):
        return not suppression.rules.isdisjoint((b"warnings", b"clippy::all"))
    return not suppression.rules and bool(_FILE_WIDE_PATTERN.fullmatch(suppression.directive))


def _make_key(suppression: _Suppression, lines: Sequence[bytes]) -> bytes:
    """Return a digest of `suppression` and its code, which is on its line or else on the next."""
    code = lines[suppression.line - 1][: suppression.column].strip() or b"".join(
        lines[suppression.line : suppression.line + 1]
    )
    return hash_lines([_get_tool(suppression), *sorted(suppression.rules), *re.findall(rb"\w+", code)])


def _is_directive(file: ChangedFile, suppression: _Suppression) -> bool:
    """Return whether the match starts a comment or attribute, rather than being text inside another token."""
    row, column = suppression.line - 1, suppression.column
    node = parse_side(file, "new").named_descendant_for_point_range((row, column), (row, column + 1))
    if node is None or suppression.text.startswith((b"#[", b"#![", b"@")):
        return bool(node and node.type in _ATTRIBUTE_TYPES)
    if node.type not in COMMENT_TYPES:
        return False
    # Python's tools also read a directive that follows another comment on a line of code.
    start_row, start_column = node.start_point
    follows_code = bool(file.new_lines[row][:start_column].strip())
    return start_row == row and (start_column == column or follows_code)


def _make_detection(file: ChangedFile, suppression: _Suppression) -> Detection:
    is_file_wide = _is_file_wide(suppression)
    is_routine = file.is_added or (is_test_source(file.path, file.new) and not file.path.endswith(".rs"))
    severity: Severity = (
        ("medium" if is_routine else "high") if is_file_wide else "low" if is_routine else "medium"
    )
    text = quote_name(suppression.text.decode(errors="replace").removeprefix("/*").removeprefix("//"))
    message = f"{text} was added" + (", which turns off all of that tool's checks." if is_file_wide else ".")
    return make_detection(file, "suppression_added", severity, suppression.line, message)
