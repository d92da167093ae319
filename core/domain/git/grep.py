"""Builds the arguments of `git grep` and parses its output."""

import re
from collections.abc import Iterable

from core.domain.paths import join_path, parse_path
from protocol.errors import WorkbenchError
from protocol.navigation import MAX_GREP_LINE_CHARS, LineMatch
from protocol.paths import to_wire

# Git reports the range of each match only through color escapes. Real text is unlikely to use this pair.
MATCH_COLOR = "#01f203 #f405f6"
_MATCH_START, _MATCH_END = b"\x1b[38;2;1;242;3;48;2;244;5;246m", b"\x1b[m"
_MATCH_START_TEXT, _MATCH_END_TEXT = _MATCH_START.decode(), _MATCH_END.decode()
# Anchoring at the line start keeps the scan of an incomplete record linear.
_RECORD = re.compile(rb"^([^\0]++)\0(\d++)\0([^\n]*+)\n", re.MULTILINE)
_LEADING_CONTEXT_CHARS = 60
# Enough bytes for the displayed characters, even if each is a separate match.
_WINDOW_BYTES = (MAX_GREP_LINE_CHARS + 2) * (4 + len(_MATCH_START) + len(_MATCH_END))
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MAX_PATHSPECS = 256


class MatchParser:
    """An incremental parser of `git grep -z -n --color` run in `directory`. It buffers only part of a long line."""

    def __init__(self, directory: bytes) -> None:
        self._directory = directory
        self._buffer = b""

    def feed(self, chunk: bytes) -> list[LineMatch]:
        """Return the matches that `chunk` completes. They are processed in bulk, as a common word has very many."""
        parts = _RECORD.split(self._buffer + chunk)
        names, lines, texts = parts[1::4], parts[2::4], parts[3::4]
        incomplete_fields = parts[-1].split(b"\0", 2)
        self._buffer = b"\0".join(
            [*incomplete_fields[:2], *map(_truncate_around_match, incomplete_fields[2:])]
        )
        paths = {name: to_wire(join_path(self._directory, name)) for name in set(names)}
        colored_text = b"\n".join(map(_truncate_around_match, texts)).decode("utf-8", "replace").split("\n")
        return list(
            map(_parse_match, map(paths.__getitem__, names), map(int, lines), colored_text, strict=False)
        )


def _truncate_around_match(colored_text: bytes) -> bytes:
    """Return a window around the first match, wider on each side than the displayed excerpt."""
    if len(colored_text) <= 2 * _WINDOW_BYTES:
        return colored_text
    match_offset = colored_text.find(_MATCH_START)
    if match_offset < 0:
        return colored_text[-_WINDOW_BYTES:]
    return colored_text[max(match_offset - _WINDOW_BYTES, 0) : match_offset + _WINDOW_BYTES]


def _parse_match(path: str, line: int, colored_text: str) -> LineMatch:
    text, *segments = (colored_text.removeprefix("\ufeff") if line == 1 else colored_text).split(
        _MATCH_START_TEXT
    )
    ranges, end = [], 0
    for segment in segments:
        matched_text, _, after = segment.partition(_MATCH_END_TEXT)
        ranges.append([start := len(text), end := start + len(matched_text)])
        text = f"{text}{matched_text}{after}"
    text = text.removesuffix("\r")
    match: LineMatch = {
        "path": path,
        "line": line,
        "text": text,
        "ranges": ranges,
        "cutBefore": False,
        "cutAfter": False,
    }
    return match if end <= len(text) <= MAX_GREP_LINE_CHARS else _build_excerpt(match)


def _build_excerpt(match: LineMatch) -> LineMatch:
    text, ranges = match["text"], match["ranges"]
    start = max(ranges[0][0] - _LEADING_CONTEXT_CHARS, 0) if ranges and len(text) > MAX_GREP_LINE_CHARS else 0
    end = min(start + MAX_GREP_LINE_CHARS, len(text))
    visible_ranges = [[first - start, min(last, end) - start] for first, last in ranges if first < end]
    return {
        **match,
        "text": text[start:end],
        "ranges": visible_ranges,
        "cutBefore": start > 0,
        "cutAfter": end < len(text),
    }


def build_literal_arguments(query: str) -> list[str]:
    """Return the arguments that search for `query` literally.

    Git quotes a fixed string for PCRE, and a backslash followed by E ends that quoting, so such a query is passed
    as an escaped basic regular expression.
    """
    if "\\E" in query:
        return ["-G", "-e", re.sub(r"[\\.*\[^$]", r"\\\g<0>", query)]
    return ["-F", "-e", query]


def build_perl_pattern(query: str) -> str:
    """Return `query` as a PCRE pattern in which `$` also matches before CRLF, and a leading `^` after a BOM."""
    return "(*ANYCRLF)" + ("^(?:\ufeff)?\\K" + query[1:] if query.startswith("^") else query)


def build_glob_pathspecs(globs: Iterable[str]) -> list[bytes]:
    """Convert `globs` to pathspecs, expanding `{a,b}`.

    As in .gitignore, a glob without a slash matches at any depth, and a directory matches everything below it.
    """
    pending, pathspecs = list(globs), []
    while pending:
        glob = pending.pop()
        if braces := _BRACES.search(glob):
            pending += [
                glob[: braces.start()] + alternative + glob[braces.end() :]
                for alternative in braces[1].split(",")
            ]
        else:
            magic = b":(glob,exclude)" if glob.startswith("!") else b":(glob)"
            glob = glob.removeprefix("!")
            prefix = b"" if "/" in glob.rstrip("/") else b"**/"
            pattern = prefix + (parse_path(glob.lstrip("/")) or b"*")
            pathspecs += [magic + pattern, magic + pattern + b"/**"]
        if len(pending) + len(pathspecs) > _MAX_PATHSPECS:
            raise WorkbenchError(
                "INVALID_REQUEST",
                f"`glob` expands to too many patterns; the limit is {_MAX_PATHSPECS} pathspecs. Pass fewer globs.",
            )
    return pathspecs
