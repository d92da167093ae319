"""Reduces a changed file to the tests that differ between its versions.

Added tests matter only as the destination of a removed one, so their file is stored compressed, and parsed only
when one is sought.
"""

import bisect
import re
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.domain.changed_file import ChangedFile, Edit
from core.domain.findings.detector import UncheckedFileError
from core.domain.findings.syntax.trees import (
    detect_language,
    get_last_line,
    get_line,
    parse_side,
    require_valid_syntax,
)
from core.domain.findings.testing.bodies import read_function
from core.domain.findings.testing.model import Function
from core.domain.findings.testing.outlines import Declaration, list_declarations
from core.domain.findings.testing.paths import is_collected_path, is_test_source
from core.domain.findings.testing.prefilter import is_before_rust_tests, may_add_tests, needs_comparison
from protocol.review import Side

_DEFINITION_PATTERN = re.compile(
    rb"\b(?:def|fn|func(?: \([^)\n]*\))?|function|class|struct|type|const|public [\w<>\[\] ]{1,60}?) (\w{4,})"
)


class DeferredFile(NamedTuple):
    """The compressed new version of a file whose added lines may hold tests."""

    path: str
    compressed: bytes
    edits: tuple[Edit, ...]

    def read_changed_functions(self) -> list[Function]:
        file = ChangedFile(self.path, self.path, b"", zlib.decompress(self.compressed), self.edits)
        try:
            side = _ParsedSide(file, "new", is_validated=False)
            return [side.read_declaration(item) for item in side.declarations if side.is_edited(item)]
        except UncheckedFileError, RecursionError:
            return []


class FileSummary(NamedTuple):
    """The functions that a file's change edits, removes and adds. Each of `edited` is (old, new)."""

    path: str
    edits: Sequence[Edit] = ()
    edited: Sequence[tuple[Function, Function]] = ()
    removed: Sequence[Function] = ()
    added: Sequence[Function] = ()
    deferred: DeferredFile | None = None
    # The lines of removed tests and assertions whose text is now in a comment or string.
    commented_lines: frozenset[int] = frozenset()
    # The names of removed tests that the new version still refers to, as a helper or in a table of cases.
    referenced_names: frozenset[str] = frozenset()
    # The hashes of the names whose definitions the code under test loses.
    removed_name_hashes: frozenset[int] = frozenset()


def summarize_tests(file: ChangedFile) -> FileSummary | None:
    if not (detect_language(file.path) or detect_language(file.old_path)):
        return None
    had_tests, has_tests = is_test_source(file.old_path, file.old), is_test_source(file.path, file.new)
    if (not had_tests and not has_tests) or is_before_rust_tests(file):
        hashes = _hash_removed_names(file)
        return FileSummary(file.path, removed_name_hashes=hashes) if hashes else None
    is_uncollected = had_tests and is_collected_path(file.old_path) and not is_collected_path(file.path)
    if is_uncollected or not has_tests or needs_comparison(file):
        return _compare_versions(file, had_tests, has_tests and not is_uncollected)
    if not may_add_tests(file):
        return None
    return FileSummary(
        file.path, deferred=DeferredFile(file.path, zlib.compress(file.new, 1), tuple(file.edits))
    )


def _hash_removed_names(file: ChangedFile) -> frozenset[int]:
    names = set(_DEFINITION_PATTERN.findall(file.removed_text))
    remaining_names = set(re.findall(rb"\w+", file.added_text)) if names else set()
    return frozenset(map(zlib.crc32, names - remaining_names))


class _ParsedSide:
    def __init__(self, file: ChangedFile, side: Side, *, is_validated: bool = True) -> None:
        self._file, self._side = file, side
        path, self._source = (file.path, file.new) if side == "new" else (file.old_path, file.old)
        self._language = detect_language(path) or "python"
        if is_validated:
            require_valid_syntax(file, side)
        self.declarations = list_declarations(self._language, self._source, parse_side(file, side))
        self._node_ids = {item.node.id for item in self.declarations}

    def is_edited(self, declaration: Declaration) -> bool:
        return self._file.has_edit(self._side, get_line(declaration.node), get_last_line(declaration.node))

    def read_declaration(self, declaration: Declaration) -> Function:
        self._node_ids.remove(declaration.node.id)
        function = read_function(self._file.path, self._language, self._source, declaration, self._node_ids)
        self._node_ids.add(declaration.node.id)
        return function


def _compare_versions(file: ChangedFile, had_tests: bool, has_tests: bool) -> FileSummary:
    old = _ParsedSide(file, "old") if had_tests else None
    new = _ParsedSide(file, "new") if has_tests else None
    edited: list[tuple[Function, Function]] = []
    removed: list[Function] = []
    added: list[Function] = []
    for before, after in _pair_declarations(old.declarations if old else [], new.declarations if new else []):
        if old and new and before and after:
            if old.is_edited(before) or new.is_edited(after) or _get_run_key(before) != _get_run_key(after):
                edited.append((old.read_declaration(before), new.read_declaration(after)))
        elif old and before:
            removed.append(old.read_declaration(before))
        elif new and after:
            added.append(new.read_declaration(after))
    old_functions = [*removed, *(before for before, _ in edited)]
    lines = {
        line for item in old_functions for line in (item.line, *(check.line for check in item.assertions))
    }
    # In Rust, the code under test is in the same file.
    test_name_hashes = {zlib.crc32(item.name.encode()) for item in removed}
    return FileSummary(
        file.path,
        file.edits,
        edited,
        removed,
        added,
        removed_name_hashes=_hash_removed_names(file) - test_name_hashes
        if file.path.endswith(".rs")
        else frozenset(),
        commented_lines=_find_commented_lines(file, lines),
        referenced_names=_find_referenced_names(file, old_functions) if new else frozenset(),
    )


def _get_run_key(declaration: Declaration) -> object:
    return declaration.is_test, [(marker.effect, marker.condition) for marker in declaration.markers]


def _pair_declarations(
    old: Sequence[Declaration], new: Sequence[Declaration]
) -> Iterator[tuple[Declaration | None, Declaration | None]]:
    """Pair the declarations whose scope and name are the same and unique. Others are yielded with None."""
    by_name: defaultdict[tuple[str, str], tuple[deque[Declaration], deque[Declaration]]] = defaultdict(
        lambda: (deque(), deque())
    )
    for side_index, declarations in enumerate((old, new)):
        for declaration in declarations:
            by_name[declaration.scope, declaration.name][side_index].append(declaration)
    for before, after in by_name.values():
        if len(before) == len(after):
            yield from zip(before, after, strict=True)
        else:
            yield from ((item, None) for item in before)
            yield from ((None, item) for item in after)


def _find_commented_lines(file: ChangedFile, old_lines: set[int]) -> frozenset[int]:
    comments = {match[1].strip() for match in re.finditer(rb"(?m)^\s*(?:#|//+|/\*)(.*)", file.added_text)}
    return frozenset(line for line in old_lines if file.old_lines[line - 1].strip() in comments)


def _find_referenced_names(file: ChangedFile, functions: Sequence[Function]) -> frozenset[str]:
    """Return the names of `functions` that an added line uses as a whole identifier or string."""
    names = {function.name.encode() for function in functions if function.is_test}
    root = parse_side(file, "new")
    referenced = set()
    for number, text in file.iter_added_lines():
        for match in re.finditer(rb"""(?<=["'`])[^"'`]+(?=["'`])|\w+""", text):
            if match[0] in names:
                node = root.named_descendant_for_point_range(
                    (number - 1, match.start()), (number - 1, match.end())
                )
                parent = (
                    node.parent if node and node.end_byte - node.start_byte <= len(match[0]) + 2 else None
                )
                if parent and not parent.type.endswith(("_definition", "_declaration", "_item")):
                    referenced.add(match[0].decode())
    return frozenset(referenced)


def map_old_line(edits: Sequence[Edit], line: int) -> range:
    """Return the new lines that the old `line` is, or that its edit put in its position."""
    index = bisect.bisect_right(edits, line, key=lambda edit: edit.old.start) - 1
    if index >= 0 and line in edits[index].old:
        return edits[index].new
    shift = edits[index].new.stop - edits[index].old.stop if index >= 0 else 0
    return range(line + shift, line + shift + 1)
