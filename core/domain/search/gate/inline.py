"""Reduces a block's inline markup to its words, keeping line breaks and where its links lead."""

import html
import re
from collections.abc import Mapping

from core.domain.search.gate.project_names import ProjectNames
from core.domain.search.lexicon.words import count_words

# A link's label is wrapped in these when it leads to another project, or to some other site.
PROJECT_LINK = "⟦⟧"
SITE_LINK = "⟨⟩"

_IMAGE = re.compile(
    r"!\[([^\[\]]{0,300})\](?:\([^()]{0,600}\)|\[[^\[\]]{0,100}\])?|<img\b([^<>]{0,1000})>", re.IGNORECASE
)
_MARK_IMAGE = re.compile(r"""(?:^|alt=["'])(yes|no|[✅✔✓❌✗✘])(?:$|["'])""", re.IGNORECASE)
_LINK = re.compile(
    r"\[(?P<label>[^\[\]]{0,300}|\[[^\[\]]{0,100}\](?=\]\())\]"
    r"(?:\(\s*(?P<url>(?:[^()]|\([^()]{0,100}\)){0,600})\)"
    r"|\[(?P<key>[^\[\]]{0,100})\])?"
)
_ANCHOR = re.compile(
    r"""<a\s[^<>]{0,300}?href=["']?([^"'\s<>]{0,600})[^<>]{0,300}>(.{0,1000}?)</a>""", re.S | re.I
)
_TAG = re.compile(r"</?[a-z][a-z0-9]*(?:\s[^<>]{0,1000})?/?>|<!--[^>]{0,2000}>", re.IGNORECASE)
_URL = re.compile(r"<?https?://[^\s<>)\]，。）]+>?|\[\^[^\]]{1,30}\](?!:)")
_EMPHASIS = re.compile(r"[*`\\]+|(?<!\w)_{1,3}(?=[^\W_])|(?<=[^\W_])_{1,3}(?!\w)")
_TRANSLATION_URL = re.compile(r"readme[._-](?!md|rst)\w{2}(?:[_-]\w{2,4})?\.\w+$|^(?:\./)?readme\.\w+$", re.I)
_PROJECT_URL = re.compile(
    r"https?://(?:www\.)?(?:(?:github|gitlab|gitee)\.com/(?!sponsors|topics)[^/]+|codeberg\.org/[^/]+"
    r"|[\w.-]+/(?:crates|project|gems|package(?:/@[^/]+)?))"
    r"/([^/#?\s]+)/?(?:#readme)?"
)


def strip_markup(raw: str, references: Mapping[str, str], names: ProjectNames) -> str:
    def format_link(label: str, url: str, whole: str) -> str:
        if _TRANSLATION_URL.search(url):
            return _preserve_line_breaks("", whole)
        if project := _PROJECT_URL.fullmatch(url.strip()):
            wrap = "" if names.is_own_project(project[1]) and names.is_own_project(label) else PROJECT_LINK
        else:
            wrap = SITE_LINK if "://" in url and not names.is_mentioned_in(url.partition("?")[0]) else ""
        return _preserve_line_breaks(wrap[:1] + label + wrap[1:] if label.strip() else label, whole)

    def replace_markdown_link(found: re.Match[str]) -> str:
        key = " ".join((found["key"] or found["label"]).upper().split())
        url = references.get(key) if found["url"] is None else found["url"]
        return found[0] if url is None else format_link(found["label"], url, found[0])

    text = _IMAGE.sub(_replace_image, raw)
    text = _LINK.sub(replace_markdown_link, text)
    text = _ANCHOR.sub(lambda found: format_link(found[2], found[1], found[0]), text)
    text = _TAG.sub(lambda found: _preserve_line_breaks(" " if found[0][1:3] == "br" else "", found[0]), text)
    return html.unescape(_EMPHASIS.sub("", _URL.sub("", text))).replace("’", "'")


def has_many_links(raw: str) -> bool:
    return raw.count("](") + raw.count("href=") > 2


def is_menu(raw: str) -> bool:
    """Return whether the paragraph `raw` is a navigation bar: links, and at most two other words."""
    if not has_many_links(raw):
        return False
    for markup in (_IMAGE, _ANCHOR, _LINK, _TAG):
        raw = markup.sub("", raw)
    return count_words(raw) <= 2


def _replace_image(found: re.Match[str]) -> str:
    """Return the alt text of the image `found` if it is a check mark or a cross, and otherwise no text."""
    mark = _MARK_IMAGE.search(found[1] or found[2] or "")
    return _preserve_line_breaks(mark[1] if mark else "", found[0])


def _preserve_line_breaks(replacement: str, original: str) -> str:
    return replacement + "\n" * (original.count("\n") - replacement.count("\n"))
