"""Recognizes the files that hold tests."""

import re

from core.domain.findings.syntax.trees import detect_language

_VENDORED_PATTERN = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third_party|testdata|_*fixtures_*|site-packages)/|\.min\.js$"
)
_TEST_DIRECTORY_PATTERN = re.compile(
    r"(?:^|/)(?:_*tests?_*|testing|specs?|e2e|cypress|[\w.]+[-_]tests?|tests?[-_]\w+)/"
)
_TEST_NAME_PATTERN = re.compile(
    r"(?:^|/)(?:test[^/]*\.py|conftest\.py|[^/]*_tests?\.py|[^/]*_test\.go"
    r"|(?:[^/]*[._-])?(?:tests?|spec|cy|e2e)(?:[.-][^/]*|Spec)?\.[cm]?[jt]sx?)$"
)
_RUST_TEST_PATTERN = re.compile(rb"#\[(?:\w+::)*(?:\w*test|test_case|quickcheck)\b")


def is_test_source(path: str, content: bytes) -> bool:
    """Return whether the file may hold tests or their helpers."""
    language = detect_language(path)
    if not language or not content or is_vendored_path(path):
        return False
    if language == "rust":
        return bool(_RUST_TEST_PATTERN.search(content) or _TEST_DIRECTORY_PATTERN.search(path))
    if language == "java":
        return b"junit" in content or b"org.testng" in content or b"@Test" in content
    return bool(
        _TEST_NAME_PATTERN.search(path) or (language != "go" and _TEST_DIRECTORY_PATTERN.search(path))
    )


def is_collected_path(path: str) -> bool:
    """Return whether a test runner's default patterns can match `path`."""
    language = detect_language(path)
    if language == "javascript" and _TEST_DIRECTORY_PATTERN.search(path):
        return True
    return language in ("rust", "java") or bool(_TEST_NAME_PATTERN.search(path))


def is_vendored_path(path: str) -> bool:
    """Return whether `path` is a dependency's code or test data, rather than the project's own code."""
    return bool(_VENDORED_PATTERN.search(path))
