from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from core.domain.search.markdown_report import escape_markdown

PIECES = [*"\\`*_[]()<>|~&$#!-+=1.: \n", "amp;", "a", "://", "http"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(str.strip))
@example("<img src=x> ![a](b) [c](d) `e` **f** &amp; | g")
@example("1.")
def test_escaped_text_renders_as_itself(text):
    opening, inline, _ = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(escape_markdown(text))
    )
    assert opening.type == "paragraph_open"
    assert [(child.type, child.content) for child in inline.children] == [("text", " ".join(text.split()))]


def test_terminal_controls_and_direction_marks_are_removed():
    assert escape_markdown("a\x1b(B\x07\x9b\u202eb") == "a (B b"
