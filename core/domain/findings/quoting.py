"""Quotes source code in a finding's message."""

import re

_MAX_QUOTED_CHARS = 70
_STRING_PATTERN = re.compile(r"""(["'`])(?:\\.|(?!\1).)*\1?""")
_CREDENTIAL_NAME_PATTERN = re.compile(r"passw|passphrase|pwd|secret|token|credential|auth|key|://\S*@", re.I)
_RANDOM_WORD_PATTERN = re.compile(r"(?<![\w+/=-])(?=[\w+/=-]*\d|[A-Z]{16})[\w+/=-]{16,}")


def quote_code(code: str, context: str = "") -> str:
    """Return `code` on one line between backticks, truncated, and without strings that may be secrets.

    Every string is elided if `code` or its `context` names a credential.
    """
    text = re.sub(r"(?<=[(\[]) |,? (?=[)\]])| (?=\.\w)", "", " ".join(code[:1000].split()))
    names_credential = _CREDENTIAL_NAME_PATTERN.search(f"{text} {context[:1000]}")

    def elide_string(string: re.Match[str]) -> str:
        return '"…"' if names_credential and len(string[0]) > 6 else _RANDOM_WORD_PATTERN.sub("…", string[0])

    return quote_name(_STRING_PATTERN.sub(elide_string, text))


def quote_name(name: str) -> str:
    text = " ".join(name.replace("`", "'").split())
    return f"`{text if len(text) <= _MAX_QUOTED_CHARS else text[: _MAX_QUOTED_CHARS - 1] + '…'}`"
