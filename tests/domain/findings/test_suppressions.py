"""Comments and attributes that silence a tool."""

import pytest

from tests.domain.findings.source_edits import check_files, list_findings

SUPPRESSIONS = [
    ("a.py", "x = f()\n", "x = f()  # type: ignore[arg-type]\n", "medium"),
    ("a.py", "x = f()  # why\n", "x = f()  # why  # noqa\n", "medium"),
    ("a.py", "x = f()  # noqa: E501\n", "x = f()  # noqa: E501, F821\n", "medium"),
    ("a.py", "x = f()\n", "# mypy: ignore-errors\nx = f()\n", "high"),
    ("test_a.py", "x = f()\n", "x = f()  # pragma: no cover\n", "low"),
    ("a.ts", "f();\n", "// @ts-ignore\nf();\n", "medium"),
    ("a.js", "f();\n", "/* eslint-disable */\nf();\n", "high"),
    ("a.tsx", "f();\n", "// eslint-disable-next-line no-undef -- why\nf();\n", "medium"),
    ("a.go", "package a\nvar x = f()\n", "package a\nvar x = f() //nolint:errcheck\n", "medium"),
    ("a.rs", "fn f() {}\n", "#[allow(\n  dead_code,\n)]\nfn f() {}\n", "medium"),
    ("a.rs", "fn f() {}\n", "#![allow(warnings)]\nfn f() {}\n", "high"),
    ("A.java", "class A {}\n", '@SuppressWarnings("unchecked")\nclass A {}\n', "medium"),
]


@pytest.mark.parametrize(("path", "old", "new", "severity"), SUPPRESSIONS)
def test_a_suppression_is_found_only_when_it_is_added(path, old, new, severity):
    assert [(item.kind, item.severity) for item in list_findings((path, old, new))] == [
        ("suppression_added", severity)
    ]
    assert list_findings((path, new, new.replace("f()", "g()"))) == []
    assert list_findings((path, new, ""), (f"moved/{path}", "", new)) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "", "x = '# noqa'\n"),
        ("a.py", "", "# Write # noqa to silence it.\n"),
        ("a.py", "x = f()  # noqa\n", "x = f()  # noqa: E501\n"),
        ("a.ts", "", "const text = `\n// @ts-ignore\n`;\n"),
        ("a.ts", "// @ts-ignore\nf();\n", "// @ts-expect-error\nf();\n"),
        ("a.rs", "", "/// #[allow(dead_code)]\nfn f() {}\n"),
        ("A.java", "", '// @SuppressWarnings("all")\nclass A {}\n'),
        ("a.md", "", "x = f()  # noqa\n"),
    ],
)
def test_text_or_a_narrower_suppression_is_no_finding(path, old, new):
    assert list_findings((path, old, new)) == []


def test_a_file_with_too_many_findings_is_named_as_unchecked():
    report = check_files(("a.py", "", "x = 1  # noqa\n" * 201))
    assert (len(report.findings), [file.cause for file in report.unchecked]) == (200, ["too_many_findings"])
