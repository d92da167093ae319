"""Detects an edit inside moved code, which a diff shows only as one block removed and another added."""

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.domain.changed_file import ChangedFile
from core.domain.changed_segments import FileSegments, extract_segments
from core.domain.findings.detector import Detection, hash_lines
from core.domain.generated_files import classify_by_content
from core.domain.moved_code import Line, Move, MoveEdit, find_moves
from protocol.findings import Severity

_HASH_COMMENT_SUFFIXES = (".py", ".pyi", ".rb", ".sh", ".bash", ".ex", ".exs", ".pl")
_SOURCE_SUFFIXES = (
    *_HASH_COMMENT_SUFFIXES,
    *(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".go", ".rs"),
    *(".java", ".kt", ".scala", ".swift", ".dart", ".cs", ".php", ".c", ".h", ".cc", ".cpp", ".hpp"),
)
_TEST_PATH_PATTERN = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|examples?|_examples|docs?|bench\w*)/|(?:^|/)test[_.]|[_.](?:test|spec)s?\.\w+$"
)
_IMPORT_PATTERN = re.compile(
    r"(?:import|from|package|(?:pub(?:\(\w+\))? )?(?:use|mod)|#include|using) |.*\brequire\(|(?:\w+ )?\"[\w./-]+\"$"
)
# A line of a docstring or a block comment, whose delimiters are outside the edit.
_PROSE_PATTERN = re.compile(
    r'"""|:\w+(?: \w+)?: |\.\. \w+::'
    r"|(?!(?:if|elif|for|while|return|assert|public|private|protected) )(?:[\w`'-]+[,.]? ){6}"
)
_CODE_TOKENS = (
    r"""(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)|\d[\w.]*|\w+"""
    r"|[=!]==?|[-+*/<>]=|&&|\|\||->|=>|::|\S"
)
_HASH_TOKEN_PATTERN = re.compile(rf"(?P<comment>#.*)|{_CODE_TOKENS}")
_SLASH_TOKEN_PATTERN = re.compile(rf"(?P<comment>//.*|/\*.*?(?:\*/|$)|^\*(?:[ /].*|$))|{_CODE_TOKENS}")
# Replacing a token by another of its class changes what the code computes.
_OPERATOR_CLASSES = (
    {"<", "<=", ">", ">=", "==", "!=", "===", "!=="},
    {"+", "-", "*", "/", "%"},
    {"+=", "-=", "*=", "/=", "="},
    {"&&", "||", "and", "or"},
    {"true", "false", "True", "False"},
    {"min", "max"},
    {"any", "all"},
    {"break", "continue"},
)
_POSSIBLE_SECRET_PATTERN = re.compile(r"(?=.*\d).{16}|[A-Z]{16}|.{40}")
_NEGATIONS = (["not"], ["!"])
_MAX_LINE_BYTES = 500
_MAX_EDIT_TOKENS = 300
_MAX_QUOTED_CHARS = 60
# With more edits than this the code was rewritten, and a reviewer does not take it for a plain move.
_MAX_HIDDEN_EDITS = 3
_MIN_EQUAL_LINES_PER_EDIT = 8


class _Replacement(NamedTuple):
    """Tokens of moved code that others replace, at `line` of the new side. Without tokens, its nesting changed."""

    old: list[str]
    new: list[str]
    line: int

    @property
    def changes_value(self) -> bool:
        """Whether a number, an operator or a truth value changed, and nothing else."""
        if len(self.old) != 1 or len(self.new) != 1:
            return self.old + self.new in _NEGATIONS
        old, new = self.old[0], self.new[0]
        if old[0].isdecimal() and new[0].isdecimal():
            return _normalize_number(old) != _normalize_number(new)
        is_only_stricter = {old, new} in ({"==", "==="}, {"!=", "!=="})
        return not is_only_stricter and any({old, new} <= operators for operators in _OPERATOR_CLASSES)

    def format_change(self) -> str:
        if not self.old and not self.new:
            return "the nesting of a line changed"
        if self.old and self.new:
            old, new = _quote_tokens(self.old), _quote_tokens(self.new)
            return "a string or a long value changed" if old == new else f"{old} became {new}"
        return f"{_quote_tokens(self.old or self.new)} was {'removed' if self.old else 'added'}"


def summarize_moved_code(file: ChangedFile) -> FileSegments | None:
    is_source = file.path.endswith(_SOURCE_SUFFIXES) and not classify_by_content(file)
    return extract_segments(file) if is_source and file.edits else None


def detect_changed_moves(files: Sequence[FileSegments]) -> Iterator[Detection]:
    """Yield each changed value in moved code, or else the first other edit of a block that is nearly the same."""
    for move in find_moves(files):
        edits = [(edit, changes) for edit in move.edits if (changes := _list_replacements(move, edit))]
        is_hidden = len(edits) <= max(_MAX_HIDDEN_EDITS, move.equal_line_count // _MIN_EQUAL_LINES_PER_EDIT)
        is_test = bool(_TEST_PATH_PATTERN.search(move.new_path))
        value_edits = [
            (edit, change, all(other.changes_value for other in changes))
            for edit, changes in edits
            for change in changes
            if change.changes_value
        ]
        for edit, change, is_only_change in value_edits[:_MAX_HIDDEN_EDITS]:
            is_high = is_hidden and is_only_change and not is_test and len(value_edits) <= _MAX_HIDDEN_EDITS
            yield _make_detection(move, edit, change, "high" if is_high else "medium", 0)
        if edits and is_hidden and not value_edits:
            edit, changes = edits[0]
            other_count = sum(len(changes) for _, changes in edits) - 1
            is_single = not other_count and not is_test and move.equal_line_count >= _MIN_EQUAL_LINES_PER_EDIT
            yield _make_detection(move, edit, changes[0], "medium" if is_single else "low", other_count)


def _make_detection(
    move: Move, edit: MoveEdit, change: _Replacement, severity: Severity, other_count: int
) -> Detection:
    origin = f"line {move.old_lines.start}"
    if move.old_path != move.new_path:
        origin = f"`{move.old_path}:{move.old_lines.start}`"
    others = f", with {other_count} more edit{'s' * (other_count > 1)}" if other_count else ""
    message = f"In {len(move.new_lines)} lines moved from {origin}, {change.format_change()}{others}."
    digest = hash_lines(line.text for line in edit.old + edit.new)
    return Detection("moved_code_changed", severity, move.new_path, "new", change.line, message, digest)


def _list_replacements(move: Move, edit: MoveEdit) -> list[_Replacement]:
    """Return how the tokens of `edit` differ, leaving out comments, imports and formatting."""
    old, new = _tokenize_lines(move.old_path, edit.old), _tokenize_lines(move.new_path, edit.new)
    old_tokens, new_tokens = [token for token, _ in old], [token for token, _ in new]
    is_reindented = [line.stripped for line in edit.old] == [line.stripped for line in edit.new]
    if is_reindented and new and move.new_path.endswith(".py") and _is_statement(edit.new[0]):
        return [_Replacement([], [], new[0][1])]
    matcher = difflib.SequenceMatcher(None, old_tokens, new_tokens, autojunk=False)
    default_line = max(edit.new_line_before, move.new_lines.start)
    return [
        _Replacement(
            old_tokens[old_start:old_stop],
            new_tokens[new_start:new_stop],
            new[min(new_start, len(new) - 1)][1] if new else default_line,
        )
        for tag, old_start, old_stop, new_start, new_stop in matcher.get_opcodes()
        if tag != "equal"
        and not {*old_tokens[old_start:old_stop], *new_tokens[new_start:new_stop]} <= set(",;(){}")
    ]


def _is_statement(line: Line) -> bool:
    """Return whether `line` looks like a whole Python statement, rather than part of an expression."""
    return line.stripped.count(b"(") == line.stripped.count(b")") and not line.stripped.endswith(b",")


def _tokenize_lines(path: str, lines: Sequence[Line]) -> list[tuple[str, int]]:
    """Return the first tokens of `lines`, each with its line number. All strings get the same quotes."""
    pattern = _HASH_TOKEN_PATTERN if path.endswith(_HASH_COMMENT_SUFFIXES) else _SLASH_TOKEN_PATTERN
    tokens: list[tuple[str, int]] = []
    for line in lines:
        text = line.stripped[:_MAX_LINE_BYTES].decode(errors="replace")
        if len(tokens) < _MAX_EDIT_TOKENS and not (_IMPORT_PATTERN.match(text) or _PROSE_PATTERN.match(text)):
            tokens += (
                (f'"{match[0][1:-1]}"' if match["string"] else match[0], line.number)
                for match in pattern.finditer(text)
                if not match["comment"]
            )
    return tokens


def _normalize_number(token: str) -> object:
    """Return the value of a number literal, so that `1_000`, `1000.0` and `0x3e8` are equal."""
    digits = re.sub(r"_|(?:[uif](?:8|16|32|64|size)|[lLuUn])$", "", token)
    try:
        return int(digits, 0) if digits[:2].lower() in ("0x", "0o", "0b") else float(digits)
    except ValueError:
        return digits


def _quote_tokens(tokens: Sequence[str]) -> str:
    """Return `tokens` as a code span. Strings and long tokens are elided, since they may be secrets."""
    text = ""
    for token in tokens:
        if token[0] in "\"'`":
            # The rest of the line may be inside a string that does not end on it.
            text += '"…"'
            if len(token) == 1:
                break
        else:
            separator = " " if (text[-1:].isalnum() or text[-1:] == ",") and token[0].isalnum() else ""
            text += separator + ("…" if _POSSIBLE_SECRET_PATTERN.match(token) else token)
    return f"`{text[:_MAX_QUOTED_CHARS]}{'…' * (len(text) > _MAX_QUOTED_CHARS)}`"
