"""Computes a signature that is equal for files that have the same edit, wherever in the file it is."""

import hashlib
import re

from core.domain.changed_file import ChangedFile

_WORD_PATTERN = re.compile(rb"([\w\x80-\xff]+)")
# Replacing one of these is no rename: what it does depends on the rest of its line.
_KEYWORDS = frozenset(
    b"true false True False None null nil undefined and or not if elif else while is in break continue"
    b" return raise throw pass".split()
)


def compute_edit_signature(file: ChangedFile) -> str | None:
    """Return a digest of the edits of `file`, or None if it has none.

    A rename of identifiers counts once, whatever lines it occurs in. Any other edit counts with its exact lines.
    """
    renames: set[tuple[bytes, bytes]] = set()
    replacements = []
    for edit in file.edits:
        old = file.old_lines[edit.old.start - 1 : edit.old.stop - 1]
        new = file.new_lines[edit.new.start - 1 : edit.new.stop - 1]
        if edit_renames := _find_renames(old, new):
            renames |= edit_renames
        else:
            indents = [line[: len(line) - len(line.lstrip())] for line in old + new if line.strip()]
            margin = min(indents, key=len, default=b"")
            replacements.append([[line.removeprefix(margin) for line in side] for side in (old, new)])
    signature = file.is_added, file.is_deleted, sorted(renames), replacements
    return hashlib.sha256(ascii(signature).encode()).hexdigest()[:16] if file.edits else None


def _find_renames(old: list[bytes], new: list[bytes]) -> set[tuple[bytes, bytes]] | None:
    """Return the (old, new) identifiers that turn `old` into `new`, or None if anything else differs."""
    if len(old) != len(new):
        return None
    old_parts, new_parts = (_WORD_PATTERN.split(b"\n".join(lines)) for lines in (old, new))
    if old_parts[::2] != new_parts[::2]:
        return None
    pairs = set(zip(old_parts[1::2], new_parts[1::2], strict=True))
    renames = {(old_word, new_word) for old_word, new_word in pairs if old_word != new_word}
    is_rename = not any(word in _KEYWORDS or word[:1].isdigit() for pair in renames for word in pair)
    return renames if is_rename else None
