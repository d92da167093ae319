"""Moved blocks, and the finding for an edit inside one."""

import difflib
import textwrap

import pytest

from core.domain.changed_file import ChangedFile, Edit
from core.domain.changed_segments import extract_segments
from core.domain.findings.moved_code import detect_changed_moves, summarize_moved_code
from core.domain.moved_code import find_moves

FUNCTION = """\
def compute_delay(attempt, response):
    if response.retry_after is not None:
        return float(response.retry_after)

    delay = BASE_DELAY * 2**attempt
    if response.is_throttled:
        delay += THROTTLE_PENALTY
        record_throttle(response.host, "throttled")
    return min(delay, 30)
"""
OTHER = "".join(f"SETTING_{index} = load_setting({index})\n" for index in range(20))


def make_file(path, old, new):
    opcodes = difflib.SequenceMatcher(None, old.splitlines(), new.splitlines(), autojunk=False).get_opcodes()
    edits = [
        Edit(range(old_start + 1, old_stop + 1), range(new_start + 1, new_stop + 1))
        for tag, old_start, old_stop, new_start, new_stop in opcodes
        if tag != "equal"
    ]
    return ChangedFile(path, path, old.encode(), new.encode(), edits, not old, not new)


def move_function(new_text):
    return [make_file("a.py", OTHER + FUNCTION, OTHER), make_file("b.py", "", new_text)]


def list_moves(files):
    return find_moves(list(map(extract_segments, files)))


def list_findings(files):
    detections = detect_changed_moves(list(filter(None, map(summarize_moved_code, files))))
    return [(item.severity, item.path, item.line, item.message) for item in detections]


def test_a_reindented_block_is_moved_without_edits():
    files = move_function("class Retry:\n" + textwrap.indent(FUNCTION, "    "))
    (move,) = list_moves(files)
    assert move[:5] == ("a.py", range(21, 30), "b.py", range(2, 11), [])
    assert list_findings(files) == []


def test_a_move_within_a_file_is_found_but_not_reindentation_in_place():
    (move,) = list_moves([make_file("a.py", FUNCTION + OTHER, OTHER + FUNCTION)])
    assert (move.old_lines, move.new_lines) == (range(1, 10), range(21, 30))
    assert list_moves([make_file("a.py", FUNCTION, "if True:\n" + textwrap.indent(FUNCTION, "    "))]) == []


def test_a_move_does_not_span_code_that_stays():
    import_line, remaining = "from settings import BASE_DELAY\n\n", "def get_limit():\n    return LIMIT\n\n"
    files = [
        make_file("a.py", import_line + remaining + FUNCTION, remaining),
        make_file("b.py", "", import_line + FUNCTION),
    ]
    (move,) = list_moves(files)
    assert move[:5] == ("a.py", range(6, 15), "b.py", range(3, 12), [])


def test_a_line_that_changes_its_nesting_is_an_edit():
    files = move_function(FUNCTION.replace("        record_throttle", "    record_throttle"))
    (move,) = list_moves(files)
    assert [[line.number for line in edit.new] for edit in move.edits] == [[8]]
    assert [finding[2:] for finding in list_findings(files)] == [
        (8, "In 9 lines moved from `a.py:21`, the nesting of a line changed.")
    ]


@pytest.mark.parametrize(
    ("old", "new", "line", "change"),
    [
        ("30", "300", 9, "`30` became `300`"),
        ("2**", "3**", 5, "`2` became `3`"),
        ("+=", "-=", 7, "`+=` became `-=`"),
        ("is not", "is", 2, "`not` was removed"),
    ],
)
def test_a_changed_value_is_high_and_cites_its_line(old, new, line, change):
    assert list_findings(move_function(FUNCTION.replace(old, new))) == [
        ("high", "b.py", line, f"In 9 lines moved from `a.py:21`, {change}.")
    ]


def test_a_dropped_line_is_reported():
    ((_, _, line, message),) = list_findings(
        move_function(FUNCTION.replace("        delay += THROTTLE_PENALTY\n", ""))
    )
    assert (line, message.partition(", ")[2]) == (6, "`delay+=THROTTLE_PENALTY` was removed.")


@pytest.mark.parametrize(
    ("old", "new"), [("30)", "30)  # 60 is too long"), ('"throttled"', "'throttled'"), ("2**", "2 ** ")]
)
def test_comments_and_formatting_are_no_finding(old, new):
    assert list_findings(move_function(FUNCTION.replace(old, new))) == []


def test_a_finding_does_not_quote_a_string():
    ((*_, message),) = list_findings(move_function(FUNCTION.replace('"throttled"', '"hunter2"')))
    assert "hunter2" not in message


def test_many_files_with_common_lines_are_matched_pairwise():
    bodies = [FUNCTION.replace("delay", f"delay_{index}") for index in range(300)]
    files = [make_file(f"old{index:03}.py", body, "") for index, body in enumerate(bodies)]
    files += [make_file(f"new{index:03}.py", "", body) for index, body in enumerate(bodies)]
    assert [(move.old_path, len(move.new_lines), move.edits) for move in list_moves(files)] == [
        (f"old{index:03}.py", 9, []) for index in range(300)
    ]
