"""The comparison of each run with its baseline, with the real runners."""

import pytest

from tests.support.projects import add_environment, cancel_run, format_package_json, set_script_command
from tests.support.repo import Repo
from tests.support.schema import ROOT
from tests.support.server import Workspace


def format_tests(**bodies):
    return "import os, pytest, time\n" + "".join(
        f"def test_{name}(): {body}\n" for name, body in bodies.items()
    )


def run_tests(workspace, command_id="pytest", **params):
    return workspace.call("test/run", commandId=command_id, **params)


def get_kinds(result):
    return {change["name"]: change["kind"] for change in result["comparison"]["changes"]}


@pytest.fixture
def baseline(workspace, repo):
    """Return a full run in which test_a, test_b and test_c pass."""
    add_environment(repo)
    repo.commit({"tests/test_x.py": format_tests(a="pass", b="pass", c="pass")})
    return run_tests(workspace)


def test_each_kind_of_difference_is_reported(workspace, repo):
    add_environment(repo)
    tests = dict.fromkeys(["removed", "skipped", "broken", "moved"], "pass")
    repo.commit(
        {
            "tests/test_x.py": format_tests(**tests, fixed="assert 0"),
            "tests/test_y.py": format_tests(y="pass"),
        }
    )
    baseline = run_tests(workspace)
    assert baseline["comparison"] is None
    repo.write(
        "tests/test_x.py", format_tests(skipped="pytest.skip()", broken="assert 0", fixed="pass", new="pass")
    )
    repo.write("tests/test_y.py", "import pytest\npytest.importorskip('absent')\n" + format_tests(y="pass"))
    repo.write("tests/test_z.py", format_tests(moved="pass"))

    result = run_tests(workspace)

    assert list(get_kinds(result).items()) == [
        ("tests/test_x.py::test_removed", "removed"),
        ("tests/test_x.py::test_skipped", "newly_skipped"),
        ("tests/test_y.py::test_y", "newly_skipped"),
        ("tests/test_x.py::test_broken", "newly_failing"),
        ("tests/test_x.py::test_fixed", "fixed"),
        ("tests/test_x.py::test_new", "added"),
    ]
    item_id, baseline_id = result["item"]["id"], baseline["item"]["id"]
    assert workspace.call("test/compare", itemId=item_id) == result["comparison"] | {"nextCursor": None}
    reverse = workspace.call("test/compare", itemId=baseline_id, baselineItemId=item_id)
    assert reverse["summary"] == "1 removed, 1 newly failing, 1 fixed, 2 added"
    assert workspace.expect_error("test/compare", itemId=baseline_id).code == "INVALID_REQUEST"
    prompt = workspace.call("test/export", itemId=item_id)["markdown"]
    assert "has 1 failing test." in prompt
    assert "- tests/test_x.py::test_removed: removed\n" in prompt


def test_lost_tests_keep_the_baseline_until_a_commit(workspace, repo, baseline):
    repo.write("tests/test_x.py", format_tests(a="pass", b="pytest.skip()"))
    results = [run_tests(workspace), run_tests(workspace)]
    repo.write("unrelated", "edit\n")
    results.append(run_tests(workspace))
    for result in results:
        assert result["item"]["summary"] == "pytest: 1 passed, 1 skipped (1 removed, 1 newly skipped)"
        assert result["comparison"]["baselineItemId"] == baseline["item"]["id"]
    repo.commit()
    repo.write("unrelated", "another edit\n")
    assert get_kinds(run_tests(workspace)) == {}


def test_a_test_that_was_added_and_then_deleted_is_removed(workspace, repo, baseline):
    repo.write("tests/test_new.py", format_tests(new="assert 0"))
    run_tests(workspace)
    (repo / "tests/test_new.py").unlink()
    assert get_kinds(run_tests(workspace)) == {"tests/test_new.py::test_new": "removed"}


def test_a_run_that_is_not_full_removes_nothing_and_is_no_baseline(workspace, repo, baseline):
    assert (
        get_kinds(
            run_tests(workspace, only=["tests/test_x.py::test_a"], baselineItemId=baseline["item"]["id"])
        )
        == {}
    )
    repo.write("pytest.ini", "[pytest]\naddopts = -x\n")
    for body in ("os._exit(0)", "assert 0", "pytest.exit('stop', 0)", "(syntax error"):
        repo.write("tests/test_x.py", format_tests(a=body, b="pass", c="pass"))
        result = run_tests(workspace)
        assert get_kinds(result)["tests/test_x.py::test_c"] == "not_run", body
        assert (result["complete"], result["comparison"]["lostCount"]) == (False, 0), body
    repo.write("tests/test_x.py", format_tests(a="open('started', 'w'); time.sleep(60)", b="pass", c="pass"))
    cancelled = cancel_run(workspace, "pytest", (repo / "started").exists)
    assert cancelled["comparison"]["summary"] == "2 not run"
    assert cancelled["comparison"]["baselineItemId"] == baseline["item"]["id"]


def test_a_new_filter_loses_tests_without_removing_them(workspace, repo, baseline):
    repo.write("pytest.ini", "[pytest]\naddopts = -k test_a\n")
    assert run_tests(workspace)["item"]["summary"] == "pytest: 1 passed (2 not run)"


def test_a_worktree_starts_from_the_run_at_its_fork_point(workspace, repo, baseline):
    repo.write("tests/test_uncommitted.py", format_tests(other="pass"))
    run_tests(workspace)
    fork = Workspace(workspace.server, workspace.call("thread/fork")["thread"])
    thread = fork.call("git/worktree/create")["thread"]
    Repo(thread["workspacePath"]).commit({"tests/test_x.py": format_tests(a="pass", b="pass")})
    assert get_kinds(run_tests(fork)) == {"tests/test_x.py::test_c": "removed"}
    (attempt,) = workspace.call("attempt/compare")["attempts"]
    assert attempt["tests"]["status"] == "partial"


def test_unittest_reports_a_skipped_class_and_a_failed_import(workspace, repo):
    add_environment(repo)
    source = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
    repo.commit({"test_x.py": source, "test_y.py": source})
    run_tests(workspace, "unittest")
    repo.write(
        "test_x.py", source + "    @classmethod\n    def setUpClass(cls): raise unittest.SkipTest('no')\n"
    )
    repo.write("test_y.py", "import absent\n" + source)
    assert get_kinds(run_tests(workspace, "unittest")) == {
        "test_x.A.test_a": "newly_skipped",
        "test_y": "newly_failing",
        "test_y.A.test_a": "not_run",
    }


def test_go_distinguishes_a_removed_test_from_a_failed_subtest_and_a_panic(open_workspace, repo):
    def write_tests(**bodies):
        functions = "".join(f"func Test{name}(t *testing.T) {{ {body} }}\n" for name, body in bodies.items())
        repo.write("a_test.go", f'package app\nimport "testing"\n{functions}')

    repo.write("go.mod", "module app\n")
    write_tests(A='t.Run("sub", func(t *testing.T) {})', B="", C="")
    repo.commit()
    workspace = open_workspace("go")
    run_tests(workspace, "go-test")
    write_tests(A='t.Run("sub", func(t *testing.T) {})', B='panic("no")', C="")
    assert get_kinds(run_tests(workspace, "go-test")) == {
        "app::TestB": "newly_failing",
        "app::TestC": "not_run",
    }
    write_tests(A='t.Run("sub", func(t *testing.T) { t.Fail() })', B="")
    assert get_kinds(run_tests(workspace, "go-test")) == {
        "app::TestC": "removed",
        "app::TestA/sub": "newly_failing",
    }


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_javascript_runners_report_their_filter(open_workspace, repo, find_tool, skip_unavailable, runner):
    vitest = ROOT / "desktop/node_modules/.bin/vitest"
    if runner == "vitest" and not vitest.exists():
        skip_unavailable("Vitest is not installed: run `make inspector`")
    script = f"{vitest} run --globals" if runner == "vitest" else find_tool("jest")
    repo.write("package.json", format_package_json(scripts={"test": script}))
    source = "test('same', () => {});\n"
    repo.commit(
        {".gitignore": "node_modules", "one.test.js": source * 2, "two.test.js": "test('b', () => {})"}
    )
    workspace = open_workspace("npm")
    run_tests(workspace, "npm-test")
    repo.write("one.test.js", source)
    assert get_kinds(run_tests(workspace, "npm-test")) == {"one.test.js > same": "removed"}
    repo.write("package.json", format_package_json(scripts={"test": f"{script} one.test"}))
    assert set(get_kinds(run_tests(workspace, "npm-test")).values()) == {"not_run"}


def test_the_prompt_is_bounded(workspace, repo):
    add_environment(repo)
    repo.write(
        "tests/test_x.py",
        format_tests(**{f"n{number}": "raise ValueError('```' + 'x' * 9000)" for number in range(25)}),
    )
    prompt = workspace.call("test/export", itemId=run_tests(workspace)["item"]["id"])["markdown"]
    assert "has 25 failing tests." in prompt
    assert "test_n0 (tests/test_x.py:2)\n````\n" in prompt
    assert prompt.endswith("5 more are not shown.")
    assert len(prompt) < 60_000


def test_without_failed_tests_the_prompt_has_the_end_of_the_output(workspace):
    command_id = set_script_command(workspace, r"seq 20000; printf '\033[31mno compiler\n'; exit 2")
    prompt = workspace.call("test/export", itemId=run_tests(workspace, command_id)["item"]["id"])["markdown"]
    assert "exited with status 2." in prompt
    assert prompt.endswith("20000\nno compiler\n```")
    assert len(prompt) < 7000
