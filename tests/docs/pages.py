from markdown_it import MarkdownIt

from tests.support.schema import ROOT

MANUAL = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in (ROOT / "docs").rglob("*.md"))]


def list_code_blocks(page):
    """Return the language and text of each code block of `page`."""
    tokens = MarkdownIt().parse((ROOT / page).read_text())
    return [(token.info, token.content) for token in tokens if token.type in ("fence", "code_block")]
