"""Builds citations, with lines numbered as GitHub numbers them."""

import re
from collections.abc import Callable

from core.domain.search.gate.file_kinds import get_file_kind
from core.domain.search.gate.findings import Finding
from core.domain.search.gate.model import Citation, ProjectContent
from core.domain.search.gate.phrases import Match

MAX_EXCERPT_LENGTH = 300
# Not at the start of a line, where spaces would make a paragraph code.
_NO_BREAK_SPACE = re.compile(r"\xa0(?<=\S.)")


def decode_text(content: bytes) -> str:
    """Decode `content` as UTF-8, with LF as the only line terminator."""
    text = _NO_BREAK_SPACE.sub(" ", content.decode("utf-8-sig", "replace")).replace("\r\n", "\n")
    # A stray CR would count as a line in the Markdown parser, but not in GitHub's links.
    return text.replace("\r", " " if "\n" in text else "\n")


def make_citation(
    finding: Finding, content: ProjectContent, find_matches: Callable[[str], list[list[Match]]]
) -> Citation:
    """Cite `finding` in `content`. A long excerpt is cut around the first match that `find_matches` gives."""
    if finding.lines is None:
        return Citation("path", finding.path, finding.path[-MAX_EXCERPT_LENGTH:], finding.aliases, None, None)
    first, last = finding.lines
    text = "\n".join(decode_text(content.texts[finding.path]).split("\n")[first - 1 : last]).strip()
    matches = find_matches(text) if len(text) > MAX_EXCERPT_LENGTH else []
    center = matches[0][0].start if matches else 0
    start = max(0, min(center - MAX_EXCERPT_LENGTH // 2, len(text) - MAX_EXCERPT_LENGTH))
    excerpt = text[start : start + MAX_EXCERPT_LENGTH]
    if len(text) > MAX_EXCERPT_LENGTH:
        first += text.count("\n", 0, start)
        last = first + excerpt.rstrip().count("\n")
    if b"\n" not in content.texts[finding.path]:
        first = last = 1
    kind = get_file_kind(finding.path) or "docs"
    return Citation(
        "source" if kind == "manifest" else kind, finding.path, excerpt, finding.aliases, first, last
    )
