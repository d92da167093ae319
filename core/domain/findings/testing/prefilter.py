"""Decides from the changed lines alone whether a test file must be parsed, which is most of a check's cost."""

import re
from collections.abc import Sequence

from core.domain.changed_file import ChangedFile, Edit
from core.domain.findings.testing.paths import is_test_source

_CHECK_WORDS = rb"assert|expect|require\.|should|verify|check|raises|warns|fail|\bt\.\w"
_DECLARATION_WORDS = rb"test|\b[xf]?(?:it|describe|specify|context|suite)\b|\b(?:def|fn|func|class|mod|void) "
_RELEVANT_PATTERN = re.compile(
    _CHECK_WORDS + b"|" + _DECLARATION_WORDS + rb"|\b(?:if|except|catch|raise|throw)\b"
)
_CHECK_PATTERN = re.compile(_CHECK_WORDS + rb"|\bif\b|skip")
_DISABLING_PATTERN = re.compile(
    rb"skip|xfail|expectedfailure|__test__|\bonly\b|\b[xf](?:it|test|describe|context)\b|\.(?:todo|fixme|fail)|todo:"
    rb"|ignore|disabled|enabled|assum|pending\(|go:build|#\[cfg|should_panic|suppress|catch_unwind"
)
# These disable something only when they are added to existing code.
_ENCLOSING_PATTERN = re.compile(rb"\b(?:return|try|except|catch|false)\b|/\*|\"\"\"|'''")
_RUST_TEST_MODULE_PATTERN = re.compile(rb"#\[cfg\(test\)\]\s*mod \w+ \{")
_MAX_ENCLOSING_LINES = 100
_LITERAL_PATTERN = re.compile(rb"""(?<![\w.])\d+\b|"[^"\n]*"|'[^'\n]*'""")
_TOLERANCE_PATTERN = re.compile(
    rb"[<>]|,.*,|approx|almost|close|delta|tol|abs|less|greater|above|below|most|least|\b[lg]te?\b"
)


def needs_comparison(file: ChangedFile) -> bool:
    """Return whether the change of `file` may remove, skip or weaken a test."""
    if _DISABLING_PATTERN.search(file.added_text.lower()):
        return True
    return bool(file.old) and any(_may_affect_test(file, edit) for edit in file.edits)


def may_add_tests(file: ChangedFile) -> bool:
    return bool(_RELEVANT_PATTERN.search(file.added_text.lower()))


def is_before_rust_tests(file: ChangedFile) -> bool:
    """Return whether the file's tests are in a module that starts well after the last edit."""
    if not file.path.endswith(".rs") or not file.edits or b"/*" in file.added_text:
        return False
    module = _RUST_TEST_MODULE_PATTERN.search(file.old)
    if not module or is_test_source(file.path, file.old[: module.start()]):
        return False
    return (
        file.edits[-1].old.stop <= file.old.count(b"\n", 0, module.start())
        and b"test]" not in file.added_text
    )


def _may_affect_test(file: ChangedFile, edit: Edit) -> bool:
    old_text, new_text = (
        b"\n".join(lines[numbers.start - 1 : numbers.stop - 1])
        for lines, numbers in ((file.old_lines, edit.old), (file.new_lines, edit.new))
    )
    # Another expected value weakens nothing, unless it is a bound or a tolerance.
    is_value_edit = _LITERAL_PATTERN.sub(b"0", old_text) == _LITERAL_PATTERN.sub(b"0", new_text)
    may_matter = not is_value_edit or _TOLERANCE_PATTERN.search(old_text.lower())
    if may_matter and (
        _ENCLOSING_PATTERN.search(new_text.lower()) or _RELEVANT_PATTERN.search(old_text.lower())
    ):
        return True
    return _is_inside_check(file.old_lines, edit.old.start - 1)


def _is_inside_check(lines: Sequence[bytes], index: int) -> bool:
    """Return whether, by indentation, the line at `index` may continue an assertion or a skip condition."""
    if index >= len(lines) or not (text := lines[index].lstrip()):
        return False
    indent = len(lines[index]) - len(text) + text.startswith((b")", b"]", b"}"))
    for line in reversed(lines[max(index - _MAX_ENCLOSING_LINES, 0) : index]):
        if (text := line.lstrip()) and len(line) - len(text) < indent:
            indent = len(line) - len(text)
            if re.match(rb"(?:async |pub |public )*(?:def|fn|func|void|it|test)\b", text):
                return False
            if _CHECK_PATTERN.search(text.lower()) or text.startswith((b")", b"]", b"}")):
                return True
    return False
