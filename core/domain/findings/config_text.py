"""Decodes both versions of a configuration file, and finds the line of a value that was parsed from one."""

import bisect
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from core.domain.changed_file import ChangedFile
from core.domain.findings.detector import UncheckedFileError
from core.domain.findings.documents import DocumentError
from protocol.review import Side

# Each value's line is found by a search of the text, so this bounds the time for one file.
MAX_CHANGED_VALUES = 2000


class PathTable[Value]:
    """Maps a path to the first value whose pattern matches the path's last components."""

    def __init__(self, *entries: tuple[str, Value]) -> None:
        self._entries = entries

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        groups = "|".join(f"(?P<_{index}>{pattern})" for index, (pattern, _) in enumerate(self._entries))
        return re.compile(rf"(?:^|/)(?:{groups})$")

    def find_value(self, path: str) -> Value | None:
        match = self._pattern.search(path)
        return self._entries[int(match.lastgroup[1:])][1] if match and match.lastgroup else None


def read_versions[Entry](
    file: ChangedFile, read: Callable[[str], Iterable[Entry]]
) -> tuple[list[Entry], list[Entry]]:
    """Return the entries of the old and the new version. Raise UncheckedFileError if one cannot be parsed."""
    versions = []
    for side, content in (("old", file.old), ("new", file.new)):
        try:
            versions.append(list(read(content.decode("utf-8-sig", "replace"))) if content else [])
        except DocumentError as error:
            raise UncheckedFileError("syntax_error", f"The {side} version {error}.") from error
    return versions[0], versions[1]


def require_few_changes(change_count: int) -> None:
    if change_count > MAX_CHANGED_VALUES:
        raise UncheckedFileError("too_many_findings", f"More than {MAX_CHANGED_VALUES:,} values changed.")


class LineLocator:
    """Parsers drop positions, so a value is looked up in the text: after its keys, on a changed line if possible."""

    def __init__(self, file: ChangedFile, side: Side) -> None:
        lines = [b"" if line.lstrip().startswith((b"#", b"//")) else line for line in file.get_lines(side)]
        self._text = b"\n".join(lines).lower()
        self._line_offsets = list(itertools.accumulate((len(line) + 1 for line in lines), initial=0))
        self._changed_lines = [number for edit in file.edits for number in getattr(edit, side)]
        self._changed_line_set = set(self._changed_lines)

    def find_line(self, keys: Sequence[str], needles: Sequence[str]) -> int:
        """Return the line, after `keys`, of the first of `needles` that occurs."""
        offset = 0
        for key in keys:
            offset = next(iter(self._find_offsets(key, offset)), offset)
        key_line = self._get_line(offset)
        unchanged_line = None
        for start, needle in itertools.product((self._line_offsets[key_line - 1], 0), needles):
            for line in map(self._get_line, self._find_offsets(needle, start)):
                if line in self._changed_line_set:
                    return line
                unchanged_line = unchanged_line or line
        index = bisect.bisect_left(self._changed_lines, key_line)
        return unchanged_line or next(iter(self._changed_lines[index : index + 1]), key_line)

    def _get_line(self, offset: int) -> int:
        return bisect.bisect_right(self._line_offsets, offset)

    def _find_offsets(self, word: str, start: int) -> Iterable[int]:
        """Yield the offsets from `start` at which `word` is not a part of a longer name."""
        needle = word.encode(errors="replace").lower()
        while needle and (offset := self._text.find(needle, start)) >= 0:
            start = offset + len(needle)
            before, after = self._text[max(offset - 1, 0) : offset], self._text[start : start + 1]
            if not (before.isalnum() and needle[:1].isalnum()) and not (
                after.isalnum() and needle[-1:].isalnum()
            ):
                yield offset
