"""Ranks a repository's files for a query by substring search, and parses only the best, each at most once."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Literal

from core.domain.search.gate.citations import decode_text
from core.domain.search.gate.file_kinds import get_file_kind, get_readable_kind, is_product_file
from core.domain.search.gate.findings import Finding
from core.domain.search.gate.link_lists import is_mostly_links
from core.domain.search.gate.manifests import find_package_name, iter_manifest_findings
from core.domain.search.gate.markup import to_markdown
from core.domain.search.gate.model import FileKind, ProjectContent
from core.domain.search.gate.phrases import MIN_CLAIM_COVERAGE, MIN_COVERAGE
from core.domain.search.gate.project_names import ProjectNames
from core.domain.search.gate.query import Query
from core.domain.search.gate.scoring import score_statement
from core.domain.search.gate.source_code import ParsedSource, match_path
from core.domain.search.gate.statements import ParsedDocument
from core.domain.search.gate.terms import Term, fold_bytes, fold_text

# For each feature: how many files of a kind, and about how many bytes, are parsed.
_BUDGETS: dict[FileKind, tuple[int, int]] = {
    "readme": (4, 200_000),
    "docs": (16, 160_000),
    "manifest": (4, 100_000),
    "source": (8, 200_000),
}
# This many times as many files are ranked again by their best line.
_RERANK_FACTOR = 4
_MAX_RANKED_LINES = 30
_MAX_STATEMENTS = 250
_MAX_PATH_HITS = 500
_MAX_PATHS = 20
_MIN_SOURCE_COUNT = 3
_IDF_SAMPLE_CHARS = 60_000
# A term that occurs this often in the README has half its weight.
_IDF_HALVING_COUNT = 10
_SUBPACKAGE_DOCUMENT = re.compile(r"(?!docs?/|\.github/).+/(?:readme|roadmap|todo)\b[^/]*$", re.IGNORECASE)


@dataclass(frozen=True)
class _File:
    path: str
    folded: bytes


class RepositoryIndex:
    def __init__(self, content: ProjectContent) -> None:
        self.content = content
        self._documents: dict[str, ParsedDocument] = {}
        self._sources: dict[str, ParsedSource] = {}
        self._idfs: dict[str, float] = {}

    @cached_property
    def introduction(self) -> str:
        opening = self._get_document(self._readme_path).get_introduction() if self._readme_path else ""
        return f"{self.content.labels} {opening}"

    @cached_property
    def is_link_list(self) -> bool:
        return is_mostly_links(self._readme, self.content.paths)

    @property
    def has_source(self) -> bool:
        """Whether there is enough source to tell what the product does."""
        return len(self._files["source"]) >= _MIN_SOURCE_COUNT

    def get_idf(self, term: Term) -> float:
        """Return the inverse frequency of `term` in the README: 1 if it is absent, and less the more it occurs.

        A word that a project uses throughout is implied in its other statements, and so need not be repeated.
        """
        if term.text not in self._idfs:
            count = sum(1 for _ in islice(term.iter_occurrences(self._readme[:_IDF_SAMPLE_CHARS]), 50))
            self._idfs[term.text] = 1 / (1 + count / _IDF_HALVING_COUNT)
        return self._idfs[term.text]

    def iter_findings(self, query: Query) -> Iterator[Finding]:
        documents = self._select_files(query, "readme") + self._select_files(query, "docs")
        blocks = [
            (coverage, path, index)
            for path in documents
            for coverage, index in self._get_document(path).rate_blocks(query)
        ]
        blocks.sort(key=lambda block: -block[0])
        statements = (
            (path, statement)
            for _, path, index in blocks
            for statement in self._get_document(path).iter_statements(index, query)
        )
        for path, statement in islice(statements, _MAX_STATEMENTS):
            if finding := score_statement(path, statement, query, self.names):
                # What a sub-package lacks or plans, the project may have elsewhere.
                is_ignored = finding.stance == "denial" and self._is_in_subpackage(path)
                yield replace(finding, stance="mention", weight=0) if is_ignored else finding
        for path in self._select_files(query, "manifest"):
            yield from iter_manifest_findings(path, self._get_text(path), query, self.names)
        for path in self._select_files(query, "source"):
            yield from self._get_source(path).iter_findings(query)
        paths, listing = self._path_listing
        named = (paths[index] for _, index in query.rank_lines(listing, _MAX_PATH_HITS)[:_MAX_PATHS])
        yield from filter(None, (match_path(path, query) for path in named))

    def list_documents(self, term: Term) -> list[tuple[Literal["readme", "docs"], str]]:
        """List the kind and path of the READMEs and the first other documents that may contain `term`."""
        kinds: tuple[Literal["readme", "docs"], ...] = ("readme", "docs")
        return [
            (kind, file.path)
            for kind in kinds
            for file in islice(
                (one for one in self._files[kind] if term.can_occur_in(one.folded)), _BUDGETS[kind][0]
            )
        ]

    def has_terms_in_source(self, query: Query) -> bool:
        """Return whether one source file has all the terms of a phrase of `query`, however far apart."""
        return any(query.estimate_coverage(file.folded) == 1 for file in self._files["source"])

    def _is_in_subpackage(self, path: str) -> bool:
        """Return whether `path` is under a directory that has its own manifest, or is a nested README or roadmap."""
        directories = (file.path.rpartition("/")[0] for file in self._files["manifest"])
        return bool(_SUBPACKAGE_DOCUMENT.match(path)) or any(
            directory and path.startswith(f"{directory}/") for directory in directories
        )

    def _select_files(self, query: Query, kind: FileKind) -> list[str]:
        """Return the paths of the files of `kind` that are likeliest to match `query`, within its budget."""
        max_count, remaining_bytes = _BUDGETS[kind]
        min_coverage = MIN_CLAIM_COVERAGE / 2 if kind == "source" else MIN_COVERAGE
        rated = [(query.estimate_coverage(file.folded), file) for file in self._files[kind]]
        rated = [(coverage, file) for coverage, file in rated if coverage >= min_coverage]
        if kind in ("docs", "source"):
            rated.sort(
                key=lambda pair: (
                    -pair[0],
                    -query.count_key_terms(pair[1].folded) / (len(pair[1].folded) + 5000),
                )
            )
            rated = rated[: max_count * _RERANK_FACTOR]
            rated.sort(
                key=lambda pair: -max(query.rank_lines(pair[1].folded, _MAX_RANKED_LINES), default=(0,))[0]
            )
        paths: list[str] = []
        for _, file in rated[:max_count]:
            if len(file.folded) <= remaining_bytes or not paths:
                paths.append(file.path)
                remaining_bytes -= len(file.folded)
        return paths

    @cached_property
    def _files(self) -> dict[FileKind, list[_File]]:
        """The product's files by kind, the shortest path first, which puts a README before its translations."""
        files: dict[FileKind, list[_File]] = {kind: [] for kind in _BUDGETS}
        for path in sorted(self.content.texts, key=lambda path: (len(path), path)):
            data = self.content.texts[path]
            if (
                (kind := get_readable_kind(path, len(data)))
                and is_product_file(path, kind)
                and b"\0" not in data
            ):
                files[kind].append(_File(path, fold_bytes(data.removeprefix(BOM_UTF8))))
        return files

    @cached_property
    def _readme_path(self) -> str | None:
        return next((file.path for file in self._files["readme"]), None)

    @cached_property
    def _readme(self) -> str:
        return to_markdown(path, self._get_text(path)) if (path := self._readme_path) else ""

    @cached_property
    def names(self) -> ProjectNames:
        manifests = (file.path for file in self._files["manifest"] if "/" not in file.path)
        package_names = filter(None, (find_package_name(self._get_text(path)) for path in manifests))
        return ProjectNames([*self.content.names, *package_names], self._readme)

    @cached_property
    def _path_listing(self) -> tuple[list[str], bytes]:
        """The paths of the source files and of the top level's other files, and the same folded, one to a line."""
        paths = sorted(path for path in self.content.paths if "\n" not in path and _can_name_feature(path))
        return paths, fold_text("\n".join(paths))

    def _get_document(self, path: str) -> ParsedDocument:
        if path not in self._documents:
            self._documents[path] = ParsedDocument(path, self._get_text(path), self.names)
        return self._documents[path]

    def _get_source(self, path: str) -> ParsedSource:
        if path not in self._sources:
            self._sources[path] = ParsedSource(path, self._get_text(path), self.names)
        return self._sources[path]

    def _get_text(self, path: str) -> str:
        return decode_text(self.content.texts[path])


def _can_name_feature(path: str) -> bool:
    kind = get_file_kind(path)
    return (
        is_product_file(path, kind)
        if kind == "source"
        else kind is None and "/" not in path and path[0] != "."
    )
