"""Recognizes the decorators, attributes and calls that skip a test."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from core.domain.findings.syntax.expressions import Segment, TokenList
from core.domain.findings.syntax.trees import LanguageName, get_line, get_text
from core.domain.findings.testing.model import Marker, MarkerEffect

if TYPE_CHECKING:
    from tree_sitter import Node

_PYTHON_MARKER_PATTERN = re.compile(r"(?i:skip|xfail)|expectedFailure|__test__")
_PYTHON_NAME_PATTERN = re.compile(r"(?i:skip|xfail)\w*|importorskip|expectedFailure")
_SKIP_ATTRIBUTE_PATTERN = re.compile(r"#\[ignore\b|@(?:\w+\.)*(?:Disabled|Ignore)\b|@Test\(.*\benabled=false")
_CONDITIONAL_ATTRIBUTE_PATTERN = re.compile(
    r"#\[cfg_attr\(.*,ignore\b|#\[cfg\((?!test\))|@(?:\w+\.)*(?:Disabled|Enabled)(?:If|On|For|In)"
)
_SKIP_CALL_PATTERNS: dict[LanguageName, re.Pattern[str]] = {
    "python": re.compile(r"pytest\.(?:skip|xfail|importorskip)|skip|self\.skipTest|(?:unittest\.)?SkipTest"),
    "javascript": re.compile(r"(?:this|t|ctx|context|test)\.(?:skip|todo|fixme)|pending"),
    "go": re.compile(r"(?:t|b|f|tb|tt|\w+\.T)\.Skip(?:f|Now)?"),
    "java": re.compile(r"(?:\w+\.)*assume(?:True|False|That|NotNull|NoException)|Assumptions\.abort"),
}


def parse_python_markers(source: bytes, node: Node) -> Iterator[Marker]:
    """Yield the markers in a decorator, or in a statement such as `pytestmark = pytest.mark.skip`."""
    text = get_text(source, node)
    if not _PYTHON_MARKER_PATTERN.search(text):
        return
    if text.split() == ["__test__", "=", "False"]:
        yield Marker("skip", text, get_line(node))
    tokens = TokenList(source, node)
    texts = tokens.texts
    for index, name in enumerate(texts):
        previous = texts[max(index - 2, 0) : index]
        is_marker = previous in (["@"], ["mark", "."], ["pytest", "."], ["unittest", "."])
        if not is_marker or not _PYTHON_NAME_PATTERN.fullmatch(name):
            continue
        whole = tokens.get_expression(node)
        stop = tokens.closers.get(index + 1, index) + 1
        arguments = whole.slice(index + 2, stop - 1).split((",",))
        condition = arguments[0].key if arguments and name != "skip" else ""
        if condition == " True " or (
            name == "xfail" and re.match(r" (?:reason|strict|raises|run) = ", condition)
        ):
            condition = ""
        elif name not in ("skip", "xfail", "skipif", "expectedFailure"):
            condition = "" if (name, condition) == ("skipUnless", " False ") else f"{name}{condition}"
        start = index
        while start > 1 and texts[start - 1] == ".":
            start -= 2
        effect: MarkerEffect = "xfail" if name.startswith(("xfail", "expected")) else "skip"
        line = get_line(node) + source.count(b"\n", node.start_byte, tokens.starts[start])
        # A mark of `pytest.param` applies to one case.
        condition = condition or ("case" if "marks" in texts[:index] else "")
        yield Marker(effect, whole.slice(0 if start == 1 else start, stop).source_text, line, condition)


def parse_attribute_marker(source: bytes, node: Node) -> Marker | None:
    """Return the marker that a Rust attribute or a Java annotation is, if any."""
    text = get_text(source, node)
    compact_text = "".join(text.split())
    if _SKIP_ATTRIBUTE_PATTERN.match(compact_text) or compact_text in ("#[cfg(any())]", "#[cfg(false)]"):
        return Marker("skip", text, get_line(node))
    if _CONDITIONAL_ATTRIBUTE_PATTERN.match(compact_text):
        return Marker("skip", text, get_line(node), compact_text)
    return Marker("xfail", text, get_line(node)) if compact_text.startswith("#[should_panic") else None


def get_call_effect(chain: Sequence[Segment], language: LanguageName) -> MarkerEffect | None:
    """Return the effect of a call such as `t.Skip()` on the test that makes it."""
    name = ".".join(segment.name for segment in chain)
    if language not in _SKIP_CALL_PATTERNS or not _SKIP_CALL_PATTERNS[language].fullmatch(name):
        return None
    return "xfail" if name.endswith("xfail") else "skip"
