"""Formats untrusted text as Markdown code, with a delimiter that the text cannot close."""

import re


def format_code_span(text: str) -> str:
    """Format the untrusted `text` as inline Markdown code, on one line."""
    text = text.replace("\n", "\\n").replace("\r", "\\r")
    delimiter = _make_delimiter(text, 1)
    padding = " " if len(delimiter) > 1 else ""
    return f"{delimiter}{padding}{text}{padding}{delimiter}"


def format_code_block(text: str) -> str:
    delimiter = _make_delimiter(text, 3)
    return f"{delimiter}\n{text}\n{delimiter}"


def _make_delimiter(text: str, min_length: int) -> str:
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", text))])
