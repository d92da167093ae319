"""Classifies a file by its path: README, documentation, source, or not read."""

import re

from core.domain.search.gate.model import FileKind

MAX_FILE_BYTES = 512 * 1024

_DOCUMENT_SUFFIX = re.compile(r"md|markdown|mdx|mdown|mkd|rst|adoc|asciidoc")
_SOURCE_SUFFIX = re.compile(
    r"pyx?|[mc]?[jt]s|[jt]sx|vue|svelte|go|rs|[ch](?:pp|xx)?|cc|hh|mm?|swift|java|kts?|scala|groovy|cs|fs|vb"
    r"|rb|php|p[lm]|lua|r|jl|dart|exs?|erl|hs|ml|cljs?|el|lisp|scm|zig|nim|cr|(?:ba|z|fi)?sh|ps1|vim|sol"
)
_MANIFEST = re.compile(
    r"(?:[^/.][^/]*/){0,2}(?:(?:package|composer)\.json|(?:cargo|pyproject)\.toml|setup\.cfg|requirements\.txt"
    r"|go\.mod|pom\.xml|gemfile|[^/]+\.gemspec|pubspec\.yaml)"
)
_SCRIPT = re.compile(r"(?:bin/)?(?!configure|gradlew|mvnw|\w*file$|readme|todo|licen|change)[a-z][a-z\d_-]*")
_README = re.compile(r"(?:\.github/)?readme(?:[._-][a-z]{2}(?:[_-][a-z]{2,4})?)?(?:\.\w+)?")
_LANGUAGE = r"(?:ar|de|es|fa|fr|he|hi|id|it|ja|jp|ko|kr|nl|pl|pt|ru|th|tr|uk|vi)(?:[_-][a-z]{2})?"
_TRANSLATION = re.compile(rf"(?:readme[_-]|\.){_LANGUAGE}\.\w+$|(?:^|/){_LANGUAGE}/")
# Elsewhere a .txt file is more often data, or a list of requirements, than prose.
_PLAIN_DOCUMENT = re.compile(
    r"(?:^|/)(?:readme|todo|roadmap|faq|features|changelog|changes|news)(?:\.txt)?$"
    r"|(?:^|/)docs?/(?:[^/]+/)*(?!requirements|cmakelists|robots)[^/]+\.txt$"
)
_VENDORED_DIRECTORY = re.compile(
    r"(?:^|/)(?:\.[^/]+|node_modules|_?vendor\w*|third[-_]?party|3rd[-_]?party|external|deps|dist"
    r"|target|generated|site-packages|venv|bower_components|pods|__pycache__|testdata|_*fixtures_*)/"
)
_IGNORED_FILE_NAME = re.compile(
    r"[.-](?:min|bundle|chunk|generated|gen|pb|g)\.\w+$|_(?:pb2|generated)\.\w+$"
    r"|^(?:licen[sc]e|copying|notice|code[-_]of[-_]conduct|agents|claude)\b.*\.(?:md|rst|txt)$"
)
_NON_PRODUCT_PATH = re.compile(
    r"(?:^|[/_.-])(?:tests?|testing|specs?|e2e|mocks?|bench|benches|benchmarks?|(?:oss)?fuzz\w*|travis|appveyor)[/_.-]"
    r"|(?:^|(?<!com)(?<!org)/)_?(?:(?:example|sample|demo)s?(?:[-_]\w+)?|playground|scripts?|ci|benchsuite|cmake|packaging)/"
    r"|(?:^|/)(?:setup\.py|conf(?:test)?\.py|build\.rs|[^/]*\.config\.\w+|(?:gulp|grunt|nox)file\.\w+)$",
    re.IGNORECASE,
)
_TEST_CLASS = re.compile(r"[a-z]Tests?[./]")
_DOCS_SITE_DIRECTORY = re.compile(r"(?:^|/)(?:docs?|docs[-_]\w+|website|site)/", re.IGNORECASE)


def get_readable_kind(path: str, size: int) -> FileKind | None:
    """Return the kind of the file at `path`, or None if it is vendored, generated, binary, or `size` is out
    of range.
    """
    return get_file_kind(path) if 0 < size <= MAX_FILE_BYTES else None


def get_file_kind(path: str) -> FileKind | None:
    if _SCRIPT.fullmatch(path):
        return "source"
    path = path.lower()
    name = path.rpartition("/")[2]
    suffix = name.rpartition(".")[2] if "." in name else ""
    is_markup = _DOCUMENT_SUFFIX.fullmatch(suffix)
    if _README.fullmatch(path) and (is_markup or suffix in ("", "txt")):
        return "readme"
    if _VENDORED_DIRECTORY.search(path) or _IGNORED_FILE_NAME.search(name):
        return None
    if _MANIFEST.fullmatch(path):
        return "manifest"
    if is_markup or _PLAIN_DOCUMENT.search(path):
        return "docs"
    return "source" if _SOURCE_SUFFIX.fullmatch(suffix) else None


def is_unread_translation(path: str) -> bool:
    """Return whether `path` is a translation into a language for which the gate has no negation cues."""
    return bool(_TRANSLATION.search(path.lower()))


def is_product_file(path: str, kind: FileKind) -> bool:
    """Return False if `path` is a test, example, benchmark, build script or a documentation site's code."""
    if kind in ("source", "manifest") and (_TEST_CLASS.search(path) or _DOCS_SITE_DIRECTORY.search(path)):
        return False
    # A guide may be called testing.md; only its directory marks it as non-product.
    return not _NON_PRODUCT_PATH.search(path if kind == "source" else path[: path.rfind("/") + 1])


def is_document(path: str) -> bool:
    """Return whether the gate parses `path` as prose."""
    kind = get_file_kind(path)
    return kind in ("readme", "docs") and is_product_file(path, "docs")


def is_product_source(path: str) -> bool:
    return get_file_kind(path) == "source" and is_product_file(path, "source")
