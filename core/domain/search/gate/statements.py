"""Turns a document into statements: sentences, table rows and lines of code, each with its setting."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from core.domain.search.gate import cues, grammar
from core.domain.search.gate.blocks import Block, Document, Role
from core.domain.search.gate.checkmarks import Table, parse_item_mark
from core.domain.search.gate.file_kinds import get_file_kind
from core.domain.search.gate.inline import has_many_links, is_menu, strip_markup
from core.domain.search.gate.phrases import MIN_COVERAGE
from core.domain.search.gate.project_names import ProjectNames
from core.domain.search.gate.query import Query
from core.domain.search.gate.sections import (
    Topic,
    classify_lead_in,
    classify_title,
    is_denied_by_closing,
    resolve_topic,
)
from core.domain.search.gate.terms import fold_text
from core.domain.search.lexicon.words import count_words

_MAX_LINE_LENGTH = 400
_INTRODUCTION_LENGTH = 400
_BANNER_BLOCKS = 5
_MAX_LIST_LENGTH = 20
# An entry that begins with a link and goes on to describe it; or a footnote, whose subject is elsewhere.
_ENTRY = re.compile(r"[^\w⟦⟨]{0,9}(?::\w+: ?)?(?:⟦[^⟧]*⟧\s*(?:$|[-–—:：,，(（|]|by\b|is\b)|\[\^)")
_SITE_ENTRY = re.compile(r"[^\w⟦⟨]{0,9}⟨[^⟩]*⟩\s*[-–—:：|]")
_INTRODUCES = re.compile(r"\W*?⟦[^⟧]*⟧ ?(?:is an?|是)")
_BANNER = re.compile(r"\s*⟨[^⟨⟩]*⟩\s*")
_PAID_LINK = re.compile(r"[?&;]utm_|/sponsors?/[^\s\"')]*\.(?:png|svg|jpe?g|webp)|rel=.sponsored")
_LABEL = re.compile(r"[^.:：]{1,40}[:：]\s*")
_AWAITS_ANSWER = re.compile(r"[?？吗]|[:：]\s*$")
_CONTENTS_ENTRY = re.compile(r"\[[^\]]*\]\([^()#]*#[^()]*\)")
_REFERS_BACK = re.compile(r"\W*(?:It|Its|They|它)(?![a-z])")


@dataclass(frozen=True)
class Statement:
    text: str
    lines: tuple[int, int]
    role: Role
    topic: Topic | None
    in_readme: bool
    folded_context: bytes
    """Its block and headings, folded."""
    context: str
    """Its nearest headings and lead-in, which may supply the words that it leaves out."""
    mark: bool | None = None
    """A tick or a cross on it, or the answer to it if it is a question."""
    is_own_project: bool | None = None
    """Whether it is about this project, where a table or a link settles that."""
    offset: int = 0
    """Where it starts in its block."""
    antecedent: str = ""
    """The sentence whose subject an opening "it" takes over."""


class ParsedDocument:
    def __init__(self, path: str, text: str, names: ProjectNames) -> None:
        is_readme = get_file_kind(path) == "readme"
        self._names = names
        self._is_readme = is_readme
        self._document = Document(path, text)
        self._statements: dict[int, list[Statement]] = {}
        self._tables: dict[int, Table] = {}
        self._normalize = cache(lambda raw: names.normalize_text(self._strip_markup(raw)))
        self._block_topic = cache(self._classify_block)
        self._title_topic = cache(self._classify_title)
        self._lead_topic = cache(self._classify_lead_in)
        self._has_other_subject = cache(self._is_other_project_section)
        self._openings = {
            heading.headings: block.raw
            for heading, block in pairwise(self._document.blocks)
            if (heading.role, block.role) == ("heading", "paragraph")
        }
        parts = [] if is_readme else path.lower().rsplit(".", 1)[0].split("/")
        self._file_topics = [classify_title(part) for part in parts]
        self._opening = self._find_opening_headings() if is_readme else ()

    def get_introduction(self) -> str:
        texts = (
            self._strip_markup(block.raw[:2000])
            for block in self._document.blocks[:40]
            if block.role != "code"
        )
        return " ".join(" ".join(texts).split())[:_INTRODUCTION_LENGTH]

    def rate_blocks(self, query: Query) -> Iterator[tuple[float, int]]:
        """Yield the estimated coverage and the index of each block that may match `query`."""
        for index, folded in enumerate(self._document.folded):
            if (coverage := query.estimate_coverage(folded)) >= MIN_COVERAGE:
                # A context can only complete a match, so it is folded only for the blocks that have one.
                yield coverage + query.estimate_coverage(folded + fold_text(self._get_context(index))), index

    def iter_statements(self, index: int, query: Query) -> Iterator[Statement]:
        """Yield the statements of block `index` that may match `query`."""
        if index not in self._statements:
            self._statements[index] = list(self._split_block(index))
        for statement in self._statements[index]:
            if query.estimate_coverage(fold_text(statement.text)) >= MIN_COVERAGE:
                yield statement

    def _get_context(self, index: int) -> str:
        block = self._document.blocks[index]
        return "\n".join(map(self._normalize, (*block.headings[-2:], *block.lead_ins[-1:])))

    def _strip_markup(self, raw: str) -> str:
        return strip_markup(raw, self._document.references, self._names)

    def _find_opening_headings(self) -> tuple[str, ...]:
        """Return the headings above a README's first paragraph, which are the product's name and slogan."""
        blocks = (
            block
            for block in self._document.blocks
            if block.role == "paragraph" and "<img" not in block.raw[:20]
        )
        headings = (block.headings[:3] for block in blocks if count_words(self._strip_markup(block.raw)) > 3)
        if first := next(headings, ()):
            return first
        # A notice may stand above the title.
        titled = next(filter(None, headings), ())
        return titled[:1] if titled and self._names.is_own_project(self._strip_markup(titled[0])) else ()

    def _split_block(self, index: int) -> Iterator[Statement]:
        block = self._document.blocks[index]
        lines = (block.line, block.line + block.raw.rstrip().count("\n"))
        folded_context = self._document.folded[index][:2000] + fold_text(" ".join(block.headings))
        topic = self._block_topic(index)
        whole = Statement(
            "", lines, block.role, topic, self._is_readme, folded_context, self._get_context(index)
        )
        if block.role == "code":
            for number, line in enumerate(block.raw.split("\n"), block.line):
                yield replace(whole, text=line[:_MAX_LINE_LENGTH], lines=(number, number))
        elif block.role == "row":
            if id(block.table) not in self._tables:
                self._tables[id(block.table)] = Table(block.table, self._strip_markup, self._names)
            for cell in self._tables[id(block.table)].iter_cells(block.cells, block.cells is block.table[0]):
                is_own_project = False if _is_entry(cell.text, whole.topic) else cell.is_own_project
                yield replace(whole, text=cell.text, mark=cell.mark, is_own_project=is_own_project)
        else:
            following = self._document.blocks[index + 1 : index + 2]
            yield from self._split_sentences(
                whole, self._strip_markup(block.raw), following[0] if following else None
            )

    def _split_sentences(self, whole: Statement, text: str, following: Block | None) -> Iterator[Statement]:
        looks_ahead = whole.role == "heading" or _AWAITS_ANSWER.search(text)
        next_text = self._normalize(following.raw[:_MAX_LINE_LENGTH]) if following and looks_ahead else ""
        if _is_entry(text, whole.topic) or _is_external_promotion(text, whole.role, next_text):
            whole = replace(whole, is_own_project=False)
        mark = (
            parse_item_mark(text[:_MAX_LINE_LENGTH]) if whole.role != "paragraph" or len(text) < 100 else None
        )
        line, antecedent = whole.lines[0], ""
        for offset, sentence in grammar.split_sentences(text):
            first = line + sentence[: len(sentence) - len(sentence.lstrip())].count("\n")
            last = first + sentence.strip().count("\n")
            rest = text[offset + len(sentence) : offset + len(sentence) + 80].strip()
            if grammar.is_question(sentence):
                reply = self._names.normalize_text(rest) or next_text
                mark = False if cues.NO.match(reply) else True if cues.YES.match(reply) else None
                last = following.line if following and not rest and mark is not None else last
            elif following and whole.role == "heading" and cues.NOT_YET.fullmatch(next_text):
                mark, last = False, following.line
            elif whole.role == "heading" and _is_disclaimer(next_text):
                continue
            subject = antecedent if _REFERS_BACK.match(sentence) else ""
            yield replace(
                whole, text=sentence, lines=(first, last), mark=mark, antecedent=subject, offset=offset
            )
            line, antecedent, mark = line + sentence.count("\n"), subject or sentence, None

    def _is_advertisement(self, index: int) -> bool:
        """Return whether block `index` has a paid link, or follows an acknowledgement without naming the
        project.
        """
        block = self._document.blocks[index]
        if _PAID_LINK.search(block.raw) and "⟨" in self._normalize(block.raw):
            return True
        above = self._document.blocks[max(index - _BANNER_BLOCKS, 0) : index]
        labels = (one.raw for one in above if one.headings == block.headings and len(one.raw) < 200)
        is_thanked = any(
            cues.THANKS.search(raw.lower()) and count_words(self._normalize(raw)) <= 5 for raw in labels
        )
        return is_thanked and not self._names.is_mentioned_in(self._strip_markup(block.raw))

    def _is_list_denied(self, index: int) -> bool:
        """Return whether block `index` is an item of a list that is closed by "which we do not" or the like."""
        for block in self._document.blocks[index : index + _MAX_LIST_LENGTH]:
            # Without a blank line, the closing words continue the last item.
            closing = block.raw.rpartition("\n")[2] if block.role == "item" else block.raw
            is_closing = block is not self._document.blocks[index] or closing != block.raw
            if is_closing and len(closing) < 100 and is_denied_by_closing(self._normalize(closing)):
                return True
            if block.role != "item":
                break
        return False

    def _is_other_project_section(self, headings: tuple[str, ...]) -> bool:
        """Return whether the section under `headings` opens by introducing another project."""
        opening = self._openings.get(headings)
        return bool(opening and _INTRODUCES.match(self._normalize(opening[:_MAX_LINE_LENGTH])))

    def _classify_title(self, raw: str) -> Topic | None:
        return None if has_many_links(raw) else classify_title(self._normalize(raw))

    def _classify_lead_in(self, raw: str) -> Topic | None:
        lead = self._normalize(raw)
        return (
            "others"
            if _ENTRY.match(lead)
            else "planned"
            if lead.startswith("[ ]")
            else classify_lead_in(lead)
        )

    def _classify_block(self, index: int) -> Topic | None:
        if self._is_advertisement(index):
            return "others"
        if self._is_list_denied(index):
            return "absent"
        block = self._document.blocks[index]
        headings = block.headings
        titles = [self._title_topic(heading) for heading in headings]
        if self._opening and headings[:1] == self._opening[:1] and titles[0] != "planned":
            titles[0] = None
        titles += [
            "others" for depth in range(2, len(headings) + 1) if self._has_other_subject(headings[:depth])
        ]
        topics = [
            "features" if self._is_readme and headings == self._opening[: len(headings)] else None,
            *self._file_topics,
            *titles,
            *map(self._lead_topic, block.lead_ins),
        ]
        # "How we compare" may go on to our own advantages and drawbacks.
        has_parts = "comparison" in topics and any(topics[topics.index("comparison") + 1 :])
        if has_parts and any(
            "we" in re.split(r"\W", self._normalize(raw)) for raw in (*headings[1:], *block.lead_ins)
        ):
            topics.remove("comparison")
        topic = resolve_topic(topics)
        if (
            topic == "features"
            and block.lead_ins
            and _is_unrelated_lead_in(self._normalize(block.lead_ins[0]))
        ):
            return None
        is_contents = _CONTENTS_ENTRY.fullmatch(block.raw) and "features" not in titles
        return "others" if is_contents or (block.role == "paragraph" and is_menu(block.raw)) else topic


def _is_unrelated_lead_in(lead: str) -> bool:
    """Return whether the lead-in `lead` introduces a list that is not about the project."""
    *_, (_, last) = grammar.split_sentences(lead.strip() or " ")
    is_ours = re.search(r"\b(?:we|our|its?|this|you can)\b", last) or cues.AFFIRMATION_BEFORE.search(last)
    return last.endswith(":") and count_words(last) > 3 and not (is_ours or classify_lead_in(last))


def _is_disclaimer(opening: str) -> bool:
    """Return whether a section's `opening` says that its subject is absent or provided by another project."""
    is_other_project = "⟦" in opening and not re.search(r"\bwe\b", opening)
    return bool(
        is_other_project or cues.NEGATION_BEFORE.search(opening[:60]) or cues.DELEGATION.search(opening)
    )


def _is_external_promotion(text: str, role: Role, next_text: str) -> bool:
    """Return whether `text` is an advertisement, or the label of another project's entry in `next_text`."""
    if "⟨" in text and cues.ADVERTISEMENT.search(text[:2000].lower()):
        return True
    if role == "paragraph":
        return bool(_BANNER.fullmatch(text))
    return bool(_LABEL.fullmatch(text) and _ENTRY.match(next_text))


def _is_entry(text: str, topic: Topic | None) -> bool:
    # In a list of features, a link to another site is more often to a standard than to a product.
    return bool(_ENTRY.match(text) or (topic != "features" and _SITE_ENTRY.match(text)))
