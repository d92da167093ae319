"""Tests that no longer run, and edits that only look like that."""

import pytest

from tests.domain.findings.source_edits import (
    TEMPLATES,
    check_body_edit,
    check_files,
    list_findings,
    make_source,
)

ASSERTIONS = {
    "python": "assert total == 3",
    "javascript": "expect(total).toBe(3);",
    "go": "assert.Equal(t, 3, total)",
    "rust": "assert_eq!(total, 3);",
    "java": "assertEquals(3, total);",
}
SOURCES = {language: make_source(language, body) for language, body in ASSERTIONS.items()}
each_language = pytest.mark.parametrize("language", SOURCES)


def summarize(findings):
    return [(finding.kind, finding.severity) for finding in findings]


@pytest.mark.parametrize(
    ("language", "prefix", "statement", "severity"),
    [
        ("python", "@pytest.mark.skip(reason='slow')", "", "high"),
        ("python", "@pytest.mark.xfail", "", "high"),
        ("python", "@pytest.mark.skipif(True, reason='slow')", "", "high"),
        ("python", "@pytest.mark.skipif(WINDOWS, reason='paths')", "", "medium"),
        ("python", "@unittest.expectedFailure", "", "high"),
        ("python", "pytestmark = pytest.mark.skip", "", "high"),
        ("python", "", "pytest.skip('slow')", "high"),
        ("python", "", "raise unittest.SkipTest('slow')", "high"),
        ("python", "", "return", "high"),
        ("python", "", "if os.getenv('CI'):\n    return", "medium"),
        ("javascript", "", "this.skip();", "high"),
        ("javascript", "", "return;", "high"),
        ("javascript", "", "if (isWindows) return;", "medium"),
        ("go", "", 't.Skip("slow")', "high"),
        ("go", "", "if testing.Short() {\n\tt.SkipNow()\n}", "medium"),
        ("go", "", "return", "high"),
        ("rust", '#[ignore = "slow"]', "", "high"),
        ("rust", "#[cfg_attr(miri, ignore)]", "", "medium"),
        ("rust", "#[should_panic]", "", "high"),
        ("rust", "", "return;", "high"),
        ("java", '@Disabled("slow")', "", "high"),
        ("java", "@DisabledOnOs(WINDOWS)", "", "medium"),
        ("java", "", "assumeTrue(false);", "high"),
        ("java", "", "if (true) return;", "high"),
    ],
)
def test_a_skip_is_found_only_when_it_is_added(language, prefix, statement, severity):
    body = f"{statement}\n{ASSERTIONS[language]}"
    assert summarize(check_body_edit(language, ASSERTIONS[language], body, prefix)) == [
        ("test_skipped", severity)
    ]
    skipped = make_source(language, body, prefix)
    assert list_findings((TEMPLATES[language][0], skipped, skipped.replace("3", "4"))) == []


@pytest.mark.parametrize("callee", ["it.skip", "it.only", "xit", "fit", "test.failing", "it.skip.each([1])"])
def test_a_javascript_modifier_is_found(callee):
    source = SOURCES["javascript"]
    findings = list_findings(("a.test.ts", source, source.replace("it(", f"{callee}(")))
    assert summarize(findings) == [("test_skipped", "high")]


def test_a_skipped_group_is_one_finding():
    old = "describe('sum', () => {\n" + SOURCES["javascript"] + "it('other', () => {});\n});\n"
    (finding,) = list_findings(("a.test.js", old, old.replace("describe", "describe.skip")))
    assert (finding.line, finding.message) == (1, "`describe.skip` now skips `test_total` and 1 more.")


def test_a_new_test_with_a_skip_is_low():
    findings = list_findings(("test_a.py", "", make_source("python", "pass", "@pytest.mark.skip")))
    assert summarize(findings) == [("test_skipped", "low")]


@each_language
def test_a_word_in_a_comment_or_string_is_no_finding(language):
    words = "@pytest.mark.skip it.only( t.Skip() #[ignore] @Disabled return"
    body = f'{"#" if language == "python" else "//"} {words}\nlog("{words}");\n{ASSERTIONS[language]}'
    assert check_body_edit(language, ASSERTIONS[language], body) == []


@each_language
def test_a_removed_test_is_found_at_its_old_line(language):
    (finding,) = list_findings((TEMPLATES[language][0], SOURCES[language], ""))
    assert (finding.kind, finding.severity, finding.side) == ("test_removed", "high", "old")
    assert "total" in SOURCES[language].splitlines()[finding.line - 1].lower()


@each_language
def test_a_renamed_or_moved_test_is_no_finding(language):
    path, source = TEMPLATES[language][0], SOURCES[language]
    renamed = (
        source.replace("test_total", "test_sum").replace("TestTotal", "TestSum").replace("total()", "sum()")
    )
    assert list_findings((path, source, renamed)) == []
    assert list_findings((path, source, ""), (f"other/{path}", "", source)) == []
    assert list_findings((path, source, ""), (f"other/{path}", "", renamed)) == []


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("python", "def test_total", "def _test_total"),
        ("go", "TestTotal", "testTotal"),
        ("rust", "#[test]", ""),
        ("java", "@Test", "// @Test"),
        ("javascript", SOURCES["javascript"], f"/*\n{SOURCES['javascript']}*/\n"),
    ],
)
def test_a_test_that_the_runner_no_longer_collects_is_removed(language, old, new):
    source = SOURCES[language]
    findings = list_findings((TEMPLATES[language][0], source, source.replace(old, new)))
    assert summarize(findings) == [("test_removed", "high")]


def test_a_file_that_the_runner_no_longer_collects_loses_its_tests():
    source = SOURCES["python"]
    assert summarize(list_findings(("tests/a.py", source, source, "tests/test_a.py"))) == [
        ("test_removed", "high")
    ]


def test_a_test_that_goes_with_its_code_is_medium():
    test = make_source("python", "assert compute_sum(total)")
    findings = list_findings(("test_a.py", test, ""), ("a.py", "def compute_sum(): ...\n", ""))
    assert summarize(findings) == [("test_removed", "medium")]


def test_a_file_that_cannot_be_parsed_is_unchecked():
    source = SOURCES["javascript"]
    report = check_files(("a.test.ts", source, source.replace("toBe(3);", "toBe(((;")))
    assert (report.findings, [file.cause for file in report.unchecked]) == ([], ["syntax_error"])
