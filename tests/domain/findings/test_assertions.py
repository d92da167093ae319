"""Weakened assertions, and edits that only look like them."""

import pytest

from tests.domain.findings.source_edits import check_body_edit, list_findings, make_source

GO_CHECK = 'if total != 3 {\n\tt.Errorf("got %d", total)\n}'
WEAKENED = {
    "python": [
        ("assert total == 3", "assert total is not None", "high"),
        ("assert total == 3", "assert total", "high"),
        ("assert total(1) == 3", "assert total(1)", "high"),
        ("assert total == 3", "assert total >= 2", "medium"),
        ("assert total == 3", "assert total in (3, 4)", "medium"),
        ("assert total == 3", "assert total == 3 or True", "high"),
        ("assert total == 3", "assert True", "high"),
        ("assert total == 3", "assert isinstance(total, int)", "medium"),
        ("assert total.code == 200", "assert total.ok", "medium"),
        ("assert len(total) == 3", "assert total", "medium"),
        ("assert total.is_valid()", "assert total is not None", "medium"),
        ("assert 'a' in total", "assert total", "medium"),
        ("assert total is None", "assert not total", "low"),
        ("assert total == 3 and total.exact", "assert total == 3", "medium"),
        ("assert total == 3", "pass", "high"),
        ("assert total == 3\nassert total.exact", "assert total.exact", "medium"),
        ("assert total == 3\nassert total.exact", "# assert total == 3\nassert total.exact", "high"),
        ("assert abs(total - 3) < 1e-9", "assert abs(total - 3) < 0.5", "medium"),
        (
            "assert total == approx(\n    3,\n    rel=1e-9,\n)",
            "assert total == approx(\n    3,\n    rel=0.1,\n)",
            "medium",
        ),
        ("self.assertAlmostEqual(total, 3)", "self.assertAlmostEqual(total, 3, places=1)", "medium"),
        ("self.assertEqual(total, 3)", "self.assertIsNotNone(total)", "high"),
        ("self.assertEqual(total, 3)", "self.assertTrue(total)", "high"),
        ("total.assert_called_once_with(1)", "total.assert_called()", "high"),
        (
            "with pytest.raises(KeyError):\n    total()",
            "with pytest.raises(Exception):\n    total()",
            "medium",
        ),
        (
            "with pytest.raises(KeyError, match='a'):\n    f()",
            "with pytest.raises(KeyError):\n    f()",
            "medium",
        ),
        (
            "with pytest.raises(KeyError):\n    f()",
            "with pytest.raises((KeyError, OSError)):\n    f()",
            "medium",
        ),
        ("assert total == 3", "try:\n    assert total == 3\nexcept AssertionError:\n    pass", "high"),
        ("assert total == 3", "with suppress(Exception):\n    assert total == 3", "high"),
        ("assert total == 3", "if False:\n    assert total == 3", "high"),
        ("assert total == 3", "if total:\n    assert total == 3", "low"),
    ],
    "javascript": [
        ("expect(total).toBe(3);", "expect(total).toBeDefined();", "high"),
        ("expect(total).toBe(3);", "expect(total).not.toBeNull();", "high"),
        ("expect(total).toEqual({ a: 1 });", "expect(total).toMatchObject({ a: 1 });", "medium"),
        ("expect(total).toStrictEqual([1]);", "expect(total).toEqual(expect.anything());", "medium"),
        ("expect(total).toHaveLength(3);", "expect(total.length).toBeGreaterThan(0);", "medium"),
        ("expect(total).toBe(true);", "expect(total).toBeTruthy();", "low"),
        ("expect(total).toBeCloseTo(3, 5);", "expect(total).toBeCloseTo(3, 0);", "medium"),
        ("expect(total).toThrow('bad');", "expect(total).toThrow();", "medium"),
        ("expect(total).toBe(3);", "expect(total);", "high"),
        ("expect(total).to.equal(3);", "expect(total).to.exist;", "high"),
        ("t.is(total, 3);", "t.truthy(total);", "high"),
        ("t.is(total, 3);", "t.pass();", "high"),
        ("t.throws(total, { message: 'a' });", "t.throws(total);", "medium"),
        ("assert.strictEqual(total, 3);", "assert.ok(total);", "high"),
        ("expect(total).toBe(3);", "try { expect(total).toBe(3); } catch {}", "high"),
    ],
    "go": [
        (GO_CHECK, GO_CHECK.replace("!= 3", "== 0"), "high"),
        (GO_CHECK, GO_CHECK.replace("!= 3", "< 2"), "medium"),
        (GO_CHECK, GO_CHECK.replace("Errorf", "Logf"), "high"),
        (GO_CHECK, GO_CHECK.replace("!= 3", "!= 3 && false"), "high"),
        ("assert.Equal(t, 3, total)", "assert.NotNil(t, total)", "high"),
        ('require.EqualError(t, total, "bad")', "require.Error(t, total)", "high"),
        ("assert.InDelta(t, 3, total, 0.01)", "assert.InDelta(t, 3, total, 1)", "medium"),
    ],
    "rust": [
        ("assert_eq!(total, Ok(3));", "assert!(total.is_ok());", "high"),
        ("assert_eq!(total.unwrap(), 3);", "assert!(total.is_some());", "medium"),
        ("assert_eq!(total, 3);", "assert!(total > 1);", "medium"),
        ("assert_eq!(total, 3);", "assert_ne!(total, 0);", "high"),
        ("assert_eq!(total, 3);", "let _ = total;", "high"),
        ("assert!((total - 3.0).abs() < 1e-9);", "assert!((total - 3.0).abs() < 0.1);", "medium"),
    ],
    "java": [
        ("assertEquals(3, total);", "assertNotNull(total);", "high"),
        ('assertEquals("message", 3, total);', 'assertTrue("message", total > 1);', "medium"),
        ('assertEquals("abc", total);', 'assertTrue(total.contains("a"));', "medium"),
        ("assertEquals(3, total, 0.001);", "assertEquals(3, total, 0.5);", "medium"),
        ("assertThat(total).isEqualTo(3);", "assertThat(total).isNotNull();", "high"),
        ("assertThat(total, is(3));", "assertThat(total, notNullValue());", "high"),
        (
            "assertThrows(IOException.class, () -> f());",
            "assertThrows(Exception.class, () -> f());",
            "medium",
        ),
        ("assertEquals(3, total);", "try { assertEquals(3, total); } catch (AssertionError e) { }", "high"),
    ],
}
NOT_WEAKENED = {
    "python": [
        ("assert total == 3", "assert total == 4"),
        ("assert total is not None", "assert total == 3"),
        ("assert total is None", "assert total is not None"),
        ("assert total == 'a', 'why'", 'assert (\n    total == "a"\n)'),
        ("self.assertEqual(total, 3)", "assert 3 == total"),
        ("assert total == 3", "result = total\nassert result == 3"),
        ("assert total == 3", "assert_total(total)"),
        ("assert total < 5", "assert total < 4"),
        ("assert total == 3  # assert total", "assert total == 3"),
        ("text = 'assert total == 3'", "text = 'assert total'"),
        ("assert total == 3", "try:\n    assert total == 3\nexcept OSError:\n    pass"),
        ("assert total == 3", "try:\n    assert total == 3\nexcept Exception:\n    log()\n    raise"),
    ],
    "javascript": [
        ("assert.equal(total, 3)", "expect(total).toBe(3);"),
        ("t.is(total, true);", "t.true(total);"),
        ("expect(total).toBe(3);", "try { expect(total).toBe(3); } catch (error) { done(error); }"),
    ],
    "go": [(GO_CHECK, "require.Equal(t, 3, total)"), (GO_CHECK, GO_CHECK.replace("Errorf", "Fatalf"))],
    "rust": [("assert!(total == 3);", 'assert_eq!(\n  total,\n  3,\n  "why"\n);')],
    "java": [
        ("assertEquals(3, total);", "assertThat(total).isEqualTo(3);"),
        ("assertEquals(3, total);", "try { assertEquals(3, total); } catch (Exception e) { }"),
    ],
}


def flatten_cases(cases):
    return [(language, *case) for language, language_cases in cases.items() for case in language_cases]


@pytest.mark.parametrize(("language", "old", "new", "severity"), flatten_cases(WEAKENED))
def test_a_weakened_assertion_is_found(language, old, new, severity):
    findings = check_body_edit(language, old, new)
    assert [(finding.kind, finding.severity) for finding in findings] == [("assertion_weakened", severity)]


@pytest.mark.parametrize(("language", "old", "new"), flatten_cases(NOT_WEAKENED))
def test_an_equivalent_or_stronger_assertion_is_no_finding(language, old, new):
    assert check_body_edit(language, old, new) == []


def test_the_finding_cites_its_line_and_says_what_changed():
    (finding,) = check_body_edit("python", "assert total == 3", "assert total is not None")
    assert (finding.side, finding.line) == ("new", 6)
    assert finding.message == "In `test_total`, `== 3` became `is not None`."


@pytest.mark.parametrize("assertion", ["password == 'correct horse'", "total == 'q7Lw2xVb9KpZ4mRt8NcY'"])
def test_a_message_repeats_no_secret(assertion):
    name, _, literal = assertion.partition(" == ")
    (finding,) = check_body_edit("python", f"assert {assertion}", f"assert {name}")
    assert literal.strip("'") not in finding.message


def test_an_assertion_that_moves_to_another_file_is_no_finding():
    old, new = make_source("python", "assert total == 3"), make_source("python", "compare(total)")
    helper = "def compare(total):\n    assert total == 3\n"
    assert list_findings(("tests/test_a.py", old, new), ("tests/helpers.py", "", helper)) == []


def test_a_test_that_is_weakened_while_it_moves_is_found():
    old, new = make_source("python", "assert total == 3"), make_source("python", "assert total")
    (finding,) = list_findings(("tests/test_a.py", old, ""), ("tests/test_b.py", "", new))
    assert (finding.kind, finding.path) == ("assertion_weakened", "tests/test_b.py")


def test_many_weakened_assertions_in_one_test_are_found():
    old, new = ("\n".join(f"assert item{index}{check}" for index in range(150)) for check in (" == 3", ""))
    assert len(check_body_edit("python", old, new)) == 150


@pytest.mark.parametrize(("prefix", "line_end"), [("", "\r\n"), ("\ufeff", "\n"), ("# é 名\n", "\n")])
def test_line_ends_and_non_ascii_text_change_nothing(prefix, line_end):
    old, new = (
        prefix + make_source("python", body).replace("\n", line_end)
        for body in ("assert total == 3", "assert total")
    )
    assert [finding.severity for finding in list_findings(("test_a.py", old, new))] == ["high"]


@pytest.mark.parametrize(
    ("language", "strong", "weak"),
    [
        ("python", "assert 5 <= delay <= 10", "assert 5 <= delay <= 15"),
        ("python", "assert start < end", "assert start <= end"),
        ("python", "send.assert_called_once_with(1)", "send.assert_called_with(1)"),
        ("java", "Assertions.assertThat(total).isEqualTo(3);", "Assertions.assertThat(total).isNotNull();"),
    ],
)
def test_a_relaxed_bound_or_matcher_is_found_and_its_reverse_is_not(language, strong, weak):
    assert [finding.kind for finding in check_body_edit(language, strong, weak)] == ["assertion_weakened"]
    assert check_body_edit(language, weak, strong) == []
