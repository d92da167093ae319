"""Removes terminal escape sequences from a program's output."""

import re

# A control sequence, or the character set selection that `tput sgr0` emits with one.
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B)")


def strip_escape_sequences(text: str) -> str:
    return _ESCAPE_SEQUENCE.sub("", text)
