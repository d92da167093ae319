"""Runs the finding detectors on a change that is given as text, and makes credentials that no provider issued."""

import difflib
import io
import random
import string

from core.domain.changed_file import ChangedFile, Edit
from core.domain.findings.report import build_report, check_file, select_detectors


def make_changed_file(path, old, new):
    """Return the change of `path` from `old` to `new`. None is a file that does not exist."""
    old_bytes, new_bytes = ((text or "").encode() for text in (old, new))
    # As in git, a carriage return alone ends no line.
    old_lines, new_lines = (
        [line.rstrip(b"\r\n") for line in io.BytesIO(data)] for data in (old_bytes, new_bytes)
    )
    matcher = difflib.SequenceMatcher(None, old_lines, new_lines, autojunk=False)
    edits = [
        Edit(range(old_start + 1, old_end + 1), range(new_start + 1, new_end + 1))
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes()
        if tag != "equal"
    ]
    return ChangedFile(path, path, old_bytes, new_bytes, edits, old is None, new is None)


def check_texts(kind, *changes):
    """Return the report of `kind` for `changes`, each of which is a path, its old text and its new text."""
    detectors = select_detectors([kind])
    return build_report([check_file(make_changed_file(*change), detectors) for change in changes], [kind])


def make_random_text(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def make_github_token(seed=0):
    return "ghp_" + make_random_text(36, seed=seed)
