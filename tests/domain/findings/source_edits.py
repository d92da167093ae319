"""Runs the syntax-tree detectors on files given as text."""

from core.domain.findings.report import build_report, check_file, select_detectors
from tests.support.text_changes import make_changed_file

KINDS = ("test_removed", "test_skipped", "assertion_weakened", "suppression_added")
# By language: a path, and a test file with the placeholders PREFIX (before a test) and BODY.
TEMPLATES = {
    "python": (
        "tests/test_a.py",
        "import pytest\n\nPREFIX\ndef test_total():\n    total = add(1, 2)\n    BODY\n",
    ),
    "javascript": (
        "a.test.ts",
        "PREFIX\nit('test_total', () => {\n  const total = add(1, 2);\n  BODY\n});\n",
    ),
    "go": (
        "a_test.go",
        "package a\n\nPREFIX\nfunc TestTotal(t *testing.T) {\n\ttotal := add(1, 2)\n\tBODY\n}\n",
    ),
    "rust": ("src/a.rs", "#[test]\nPREFIX\nfn test_total() {\n    let total = add(1, 2);\n    BODY\n}\n"),
    "java": (
        "ATest.java",
        "import org.junit.Test;\nclass ATest {\n  @Test\n  PREFIX\n  void total() {\n    var total = add(1, 2);\n"
        "    BODY\n  }\n}\n",
    ),
}


def check_files(*changes):
    """Return the report for `changes`: each a path, its old and new text, and optionally its old path."""
    results = []
    for path, old, new, *old_paths in changes:
        file = make_changed_file(path, old or None, new or None)
        file.old_path = old_paths[0] if old_paths else path
        results.append(check_file(file, select_detectors(KINDS)))
    return build_report(results, KINDS)


def list_findings(*files):
    report = check_files(*files)
    assert report.unchecked == []
    return report.findings


def make_source(language, body, prefix=""):
    indented_body = body.replace("\n", "\n    ")
    return TEMPLATES[language][1].replace("PREFIX", prefix).replace("BODY", indented_body)


def check_body_edit(language, old_body, new_body, prefix=""):
    """Return the findings for a test whose body changes, and which gains `prefix`."""
    old, new = make_source(language, old_body), make_source(language, new_body, prefix)
    return list_findings((TEMPLATES[language][0], old, new))
