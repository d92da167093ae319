"""The real npm, Vitest, Jest and `node --test`."""

import pytest

from tests.support.projects import (
    cancel_run,
    format_package_json,
    get_failure,
    get_statuses,
    index_by_name,
    list_failed_names,
)
from tests.support.schema import ROOT

VITEST_SAMPLE = """\
describe('sums (a+b)', () => {
  test('passes', () => {})
  test('fails "$HOME" `x` > 1', () => {
    expect(1).toBe(2)
  })
  test.skip('skipped', () => {})
})
"""
NODE_SAMPLE = """\
import { before, describe, test } from "node:test";
import assert from "node:assert";
describe('sums "(a+b)"', () => {
  test("passes", () => {});
  test("fails", () => {
    assert.deepStrictEqual({ total: 1 }, { total: 2 });
  });
  test("skipped", { skip: "not today" }, () => {});
});
test("parent", (t) => t.test("child", () => { throw new Error("no good"); }));
test("other", () => {});
"""


@pytest.fixture
def vitest_workspace(open_workspace, repo, skip_unavailable):
    vitest = ROOT / "desktop/node_modules/.bin/vitest"
    if not vitest.exists():
        skip_unavailable("Vitest is not installed: run `make inspector`")
    repo.commit(
        {
            ".gitignore": "node_modules",
            "package.json": format_package_json(scripts={"test": f"{vitest} --globals"}),
        }
    )
    (repo / "node_modules").mkdir()
    (repo / "node_modules/vitest").symlink_to(vitest.parents[1] / "vitest")
    return open_workspace("npm")


def test_an_npm_script_in_a_package(open_workspace, repo):
    repo.write("web/package.json", format_package_json(scripts={"test": 'node -p "process.cwd()" && exit 4'}))
    result = open_workspace("npm").call("test/run", commandId="npm-test@web")
    assert (result["exitCode"], result["stdout"].splitlines()[-1]) == (4, str(repo / "web"))


def test_vitest_through_npm(vitest_workspace, repo):
    repo.commit({"src/[a].test.js": VITEST_SAMPLE, "src/b.test.js": "not javascript("})
    workspace = vitest_workspace
    result = workspace.call("test/run", commandId="npm-test")
    fails = 'src/[a].test.js > sums (a+b) > fails "$HOME" `x` > 1'
    assert get_statuses(result) == {
        fails: "failed",
        "src/b.test.js": "failed",
        "src/[a].test.js > sums (a+b) > passes": "passed",
        "src/[a].test.js > sums (a+b) > skipped": "skipped",
    }
    assert index_by_name(result)["src/[a].test.js > sums (a+b) > passes"]["line"] == 2
    message, *location = get_failure(index_by_name(result)[fails])
    assert ("expected 1 to be 2" in message, location) == (True, ["src/[a].test.js", 4])
    assert get_statuses(workspace.call("test/run", commandId="npm-test", only=[fails])) == {fails: "failed"}
    assert repo.get_status() == []


def test_vitest_reports_diffs_output_retries_and_unhandled_rejections(vitest_workspace, repo):
    repo.write(
        "a.test.js",
        "test('diff', () => { console.log('captured text'); expect({ a: { b: [1, 'left'] } })"
        ".toEqual({ a: { b: [1, 'right'] } }) })\n"
        "let attempts = 0; test('retried', { retry: 1 }, () => { expect(++attempts).toBe(2) })\n"
        "test('leaks', async () => { Promise.reject(new Error('late')); await new Promise(setImmediate) })\n"
        "describe('suite', () => { beforeAll(() => { throw new Error('no hook') }); test('x', () => {}) })\n",
    )
    tests = index_by_name(vitest_workspace.call("test/run", commandId="npm-test"))
    assert '"right"' in tests["a.test.js > diff"]["details"]
    assert tests["a.test.js > diff"]["output"] == "captured text"
    assert (tests["a.test.js > retried"]["status"], tests["a.test.js > retried"]["flaky"]) == ("passed", True)
    assert get_failure(tests["(run) > unhandled error 1"]) == ("Error: late", "a.test.js", 3)
    assert get_failure(tests["a.test.js > suite"]) == ("Error: no hook", "a.test.js", 4)


def test_jest(open_workspace, repo, find_tool):
    repo.write("package.json", format_package_json(scripts={"test": find_tool("jest")}))
    repo.write("a (1).test.js", VITEST_SAMPLE)
    repo.write("b.test.js", "\nrequire('./missing')")
    repo.write("c.test.js", "jest.retryTimes(1); let n = 0; test('retried', () => { expect(++n).toBe(2) })")
    workspace = open_workspace("npm")
    result = workspace.call("test/run", commandId="npm-test")
    tests, name = index_by_name(result), 'a (1).test.js > sums (a+b) > fails "$HOME" `x` > 1'
    assert result["item"]["summary"] == "npm test: 2 failed, 2 passed, 1 skipped, 1 flaky"
    assert get_failure(tests[name])[1:] == ("a (1).test.js", 4)
    assert get_failure(tests["b.test.js"]) == (
        "Cannot find module './missing' from 'b.test.js'",
        "b.test.js",
        2,
    )
    assert get_statuses(workspace.call("test/run", commandId="npm-test", only=[name])) == {name: "failed"}


@pytest.mark.parametrize("command", ["node --test", "node --test test/*.mjs"])
def test_node_test_reports_each_test(open_workspace, repo, command):
    repo.write("package.json", format_package_json(scripts={"test": command}))
    repo.write("test/a.mjs", NODE_SAMPLE)
    repo.write("test/b.mjs", "not javascript(")
    workspace = open_workspace("npm")
    result, suite = workspace.call("test/run", commandId="npm-test"), 'test/a.mjs > sums "(a+b)"'
    assert get_statuses(result) == {
        f"{suite} > fails": "failed",
        "test/a.mjs > parent > child": "failed",
        "test/b.mjs": "failed",
        f"{suite} > passes": "passed",
        "test/a.mjs > other": "passed",
        f"{suite} > skipped": "skipped",
    }
    tests = index_by_name(result)
    assert get_failure(tests["test/a.mjs > parent > child"]) == ("Error: no good", "test/a.mjs", 10)
    assert get_failure(tests[f"{suite} > fails"])[1:] == ("test/a.mjs", 6)
    assert tests["test/b.mjs"]["message"].startswith("SyntaxError")
    assert "fails" in result["stdout"]
    repo.write("test/b.mjs", "")
    rerun = workspace.call("test/run", commandId="npm-test", only=[f"{suite} > fails"])
    assert get_statuses(rerun) == {f"{suite} > fails": "failed", f"{suite} > passes": "passed"}


def test_node_test_shows_an_error_after_its_tests_passed(open_workspace, repo):
    repo.write("package.json", format_package_json(scripts={"test": "node --test"}))
    repo.write(
        "a.test.js", "require('node:test')('a', () => { setTimeout(() => { throw Error('late') }, 50) })"
    )
    result = open_workspace("npm").call("test/run", commandId="npm-test")
    assert list_failed_names(result) == ["a.test.js"]
    assert "late" in result["tests"][0]["details"]


@pytest.mark.parametrize("runner", ["vitest", "node"])
def test_a_cancelled_run_names_the_hung_test(request, open_workspace, repo, tmp_path, runner):
    source = "test('finishes', () => {})\ntest('hangs', { timeout: 1e6 }, () => new Promise(r => setTimeout(r, 1e6)))"
    if runner == "node":
        repo.write("package.json", format_package_json(scripts={"test": "node --test"}))
        source = f"const test = require('node:test')\n{source}"
    else:
        request.getfixturevalue("vitest_workspace")
    repo.write("a.test.js", source)
    workspace = open_workspace("npm", TMPDIR=str(tmp_path))

    def has_started():
        return any(b"> hangs" in report.read_bytes() for report in tmp_path.glob("workbench-test-*/report"))

    result = cancel_run(workspace, "npm-test", has_started)
    assert [(test["name"], test["status"], test["unfinished"]) for test in result["tests"]] == [
        ("a.test.js > hangs", "failed", True),
        ("a.test.js > finishes", "passed", False),
    ]
