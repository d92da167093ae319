"""The real `go test` and `cargo test`."""

import pytest

from tests.support.projects import (
    CARGO_MANIFEST,
    get_failure,
    get_statuses,
    index_by_name,
    list_failed_names,
)

GO_SAMPLE = """\
package sums

import "testing"

func TestPasses(t *testing.T) {}

func TestEach(t *testing.T) {
	t.Run("one (1)", func(t *testing.T) {
		t.Log("about to compare")
		t.Errorf("got 1, want 2")
	})
	t.Run("two", func(t *testing.T) { t.Skip("not today") })
}

func TestPanics(t *testing.T) {
	panic("no good")
}
"""
RUST_SAMPLE = """\
/// ```
/// assert_eq!(sums::one(), 2);
/// ```
pub fn one() -> i32 { 1 }

#[cfg(test)]
mod tests {
    #[test] fn passes() {}
    #[test] fn fails() {
        println!("test fake ... ok");
        assert_eq!(super::one(), 2, "one is not two");
    }
    #[test] fn fails_not() {}
    #[test] #[ignore = "not today"] fn skipped() {}
    #[test] #[should_panic] fn panics() { panic!() }
}
"""


def test_go(open_workspace, repo):
    repo.commit(
        {
            "go.mod": "module example.com/app\n",
            "sums/sums_test.go": GO_SAMPLE,
            "broken/a_test.go": "package broken\n\nfunc f() { missing() }\n",
            "untested/a.go": "package untested\n",
        }
    )
    workspace = open_workspace("go")
    result = workspace.call("test/run", commandId="go-test")
    tests, sums = index_by_name(result), "example.com/app/sums::"
    assert tests.pop("example.com/app/broken")["status"] == "failed"
    assert {
        name.removeprefix(sums): (test["status"], *get_failure(test)) for name, test in tests.items()
    } == {
        "TestEach/one_(1)": ("failed", "got 1, want 2", "sums/sums_test.go", 10),
        "TestPanics": ("failed", "panic: no good", "sums/sums_test.go", 16),
        "TestPasses": ("passed", None, None, None),
        "TestEach/two": ("skipped", "not today", "sums/sums_test.go", 12),
    }
    assert "--- FAIL: TestEach" in result["stdout"]
    assert '"Action"' not in result["stdout"]
    selected = [f"{sums}TestEach/one_(1)", f"{sums}TestPasses"]
    assert list(index_by_name(workspace.call("test/run", commandId="go-test", only=selected))) == selected
    for name in ("-exec=x", "sums/../../a_test.go"):
        assert workspace.expect_error("test/run", commandId="go-test", only=[name]).code == "INVALID_REQUEST"
    assert repo.get_status() == []


def test_cargo(open_workspace, repo):
    repo.write("Cargo.toml", '[workspace]\nmembers = ["sums"]\nresolver = "2"\n')
    repo.write("sums/Cargo.toml", '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n')
    repo.write("sums/src/lib.rs", RUST_SAMPLE)
    repo.write("sums/tests/whole.rs", "#[test]\nfn works() {}\n")
    workspace = open_workspace("cargo")
    result = workspace.call("test/run", commandId="cargo-test@sums")
    tests = index_by_name(result)
    assert get_statuses(result) == {
        "tests::fails": "failed",
        "sums/src/lib.rs - one (line 1)": "failed",
        "tests::fails_not": "passed",
        "tests::panics": "passed",
        "tests::passes": "passed",
        "works": "passed",
        "tests::skipped": "skipped",
    }
    assert [get_failure(test) for test in result["tests"][:2]] == [
        ("assertion `left == right` failed: one is not two", "sums/src/lib.rs", 11),
        ("assertion `left == right` failed", "sums/src/lib.rs", 1),
    ]
    assert (tests["works"]["group"], tests["tests::skipped"]["message"]) == (
        "whole (tests/whole.rs)",
        "not today",
    )
    for name in list_failed_names(result):
        assert get_statuses(workspace.call("test/run", commandId="cargo-test", only=[name])) == {
            name: "failed"
        }
    assert (
        workspace.expect_error("test/run", commandId="cargo-test", only=["--list"]).code == "INVALID_REQUEST"
    )


def test_go_takes_the_message_from_the_error_and_from_the_failed_build(open_workspace, repo):
    repo.write("go.mod", "module example.com/app\n\ngo 1.27\n")
    repo.write(
        "a/a_test.go",
        'package a\nimport "testing"\nfunc TestA(t *testing.T) {\n'
        't.Cleanup(func() { t.Log("cleaned up") })\nt.Errorf("got 1, want 2")\n}\n',
    )
    repo.write("b/b_test.go", 'package b\nimport _ "example.com/app/missing"\n')
    repo.write("c/c.go", "package c\nfunc F() { undeclared() }\n")
    repo.write("d/d_test.go", 'package d\nimport _ "example.com/app/c"\n')
    tests = index_by_name(open_workspace("go").call("test/run", commandId="go-test"))
    assert get_failure(tests["example.com/app/a::TestA"]) == ("got 1, want 2", "a/a_test.go", 5)
    assert get_failure(tests["example.com/app/d"]) == ("undefined: undeclared", "c/c.go", 2)
    message, *location = get_failure(tests["example.com/app/b"])
    assert ("example.com/app/missing" in message, location) == (True, ["b/b_test.go", 2])


@pytest.mark.parametrize(
    ("body", "name", "message"),
    [
        ("fn f(n: u64) -> u64 { f(n + 1) + std::hint::black_box(1) } f(0);", "b", "overflowed its stack"),
        ('let _: i32 = "";', "(run) src/lib.rs:2:31", "error[E0308]: mismatched types"),
        ("std::process::abort();", None, "SIGABRT"),
        ("std::process::exit(0);", None, "tests unfinished"),
    ],
)
def test_a_cargo_crash_or_compile_error_is_a_failed_result(open_workspace, repo, body, name, message):
    repo.write("Cargo.toml", CARGO_MANIFEST)
    repo.write("src/lib.rs", f"#[test] fn a() {{}}\n#[test] fn b() {{ {body} }}\n")
    workspace = open_workspace("cargo")
    result = workspace.call("test/run", commandId="cargo-test")
    assert result["item"]["status"] == "failed"
    assert message in result["tests"][0]["message"]
    if name:
        assert list_failed_names(result) == [name]
        assert list_failed_names(workspace.call("test/run", commandId="cargo-test", failed=True)) == [name]
