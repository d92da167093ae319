import subprocess

import pytest

from tests.support.projects import (
    PYTEST_SAMPLE,
    RETRIED_SAMPLE,
    add_environment,
    cancel_run,
    get_failure,
    get_statuses,
    index_by_name,
    list_failed_names,
)

PARAMETRIZED_TEST = "tests/test_a.py::TestGroup::test_each"
UNITTEST_SAMPLE = """\
import sys, unittest

class Sums(unittest.TestCase):
    def test_passes(self):
        print("test_fake (x.Y) ... FAIL", file=sys.stderr)

    def test_passes_too(self):
        pass

    def test_fails(self):
        self.assertEqual(1, 2)

    @unittest.skip("not today")
    def test_skipped(self):
        pass

    def test_each(self):
        for number in (1, 2, 3):
            with self.subTest(number=number):
                self.assertEqual(number, 2)

class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no database\\ud800")

    def test_never(self):
        pass
"""


@pytest.fixture(autouse=True)
def environment(repo):
    add_environment(repo)


def test_pytest_reports_each_test_and_reruns_the_failures(workspace, repo):
    repo.commit({"tests/test_a.py": PYTEST_SAMPLE})
    result = workspace.call("test/run", commandId="pytest")
    tests = index_by_name(result)
    assert list(get_statuses(result).items()) == [
        ("tests/test_a.py::test_fails", "failed"),
        (rf"{PARAMETRIZED_TEST}[-x $(y) \xe9::z]", "failed"),
        ("tests/test_a.py::test_passes", "passed"),
        (f"{PARAMETRIZED_TEST}[a.b]", "passed"),
        ("tests/test_a.py::test_skipped", "skipped"),
    ]
    assert [get_failure(test) for test in result["tests"][:3]] == [
        ("assert 41 == 42", "tests/test_a.py", 11),
        ("ValueError: no good", "tests/test_a.py", 4),
        (None, "tests/test_a.py", 6),
    ]
    assert "answer = 41" in tests["tests/test_a.py::test_fails"]["details"]
    assert tests["tests/test_a.py::test_skipped"]["message"] == "not today"
    assert all(test["durationMs"] >= 0 for test in tests.values())
    assert (result["exitCode"], result["item"]["summary"]) == (1, "pytest: 2 failed, 2 passed, 1 skipped")
    again = workspace.call("test/run", commandId="pytest", only=list_failed_names(result))
    assert (list(index_by_name(again)), again["partial"]) == (list_failed_names(result), True)
    assert repo.get_status() == []
    assert again["treeState"] == workspace.call("test/state")["treeState"]


def test_pytest_in_a_package_with_settings_in_an_ancestor(workspace, repo):
    repo.write("pytest.ini", "[pytest]\naddopts = --tb=native --junitxml=mine.xml\njunit_family = xunit2\n")
    repo.write("lib v1.2/setup.py", "")
    repo.write("lib v1.2/tests/test_a.py", PYTEST_SAMPLE)
    result = workspace.call("test/run", commandId="pytest@lib v1.2", only=["tests/test_a.py::test_fails"])
    assert [(test["name"], test["file"], test["line"]) for test in result["tests"]] == [
        ("tests/test_a.py::test_fails", "lib v1.2/tests/test_a.py", 11)
    ]


def test_pytest_names_inherited_tests_and_files_that_do_not_load(workspace, repo):
    repo.write("pytest.ini", "[pytest]\naddopts = --continue-on-collection-errors\n")
    repo.write("tests/base.py", "class Base:\n    def test_it(self):\n        assert 0\n")
    repo.write("tests/test_a.py", "from base import Base\nclass TestChild(Base):\n    pass\n")
    repo.write("tests/test_b.py", "\nimport missing_module\n")
    result = workspace.call("test/run", commandId="pytest")
    assert {name: get_failure(test) for name, test in index_by_name(result).items()} == {
        "tests/test_b.py": ("ModuleNotFoundError: No module named 'missing_module'", "tests/test_b.py", 2),
        "tests/test_a.py::TestChild::test_it": ("AssertionError", "tests/base.py", 3),
    }
    assert list_failed_names(
        workspace.call("test/run", commandId="pytest", only=list_failed_names(result))
    ) == list_failed_names(result)


@pytest.mark.parametrize("name", ["--version", "@options", "../outside.py", "missing.py::test_a"])
def test_pytest_takes_only_the_workspaces_tests(workspace, repo, tmp_path, name):
    repo.write("conftest.py", "")
    repo.write("options", "--version")
    (tmp_path / "outside.py").touch()
    assert "names no test" in workspace.expect_error("test/run", commandId="pytest", only=[name]).message


def test_a_file_named_like_an_option_stays_a_file(workspace, repo):
    repo.write("-k_test.py", "def test_a():\n    pass\n")
    result = workspace.call("test/run", commandId="pytest", only=["-k_test.py::test_a"])
    assert get_statuses(result) == {"-k_test.py::test_a": "passed"}


def test_tests_see_the_environment_as_activated(workspace, repo):
    repo.write(".venv/bin/project-tool", "#!/bin/sh\n", 0o755)
    repo.write("test_a.py", "import subprocess\ndef test_a():\n    subprocess.run('project-tool')\n")
    assert workspace.call("test/run", commandId="pytest")["exitCode"] == 0


def test_unittest_reports_each_test_and_reruns_the_failures(workspace, repo):
    repo.commit({"test_a.py": UNITTEST_SAMPLE, "test_b.py": "import unittest\nimport missing_module\n"})
    result = workspace.call("test/run", commandId="unittest")
    assert {name: (test["status"], *get_failure(test)) for name, test in index_by_name(result).items()} == {
        "test_a.Broken": ("failed", "OSError: no database?", "test_a.py", 25),
        "test_a.Sums.test_each": ("failed", "AssertionError: 3 != 2", "test_a.py", 20),
        "test_a.Sums.test_fails": ("failed", "AssertionError: 1 != 2", "test_a.py", 11),
        "test_b": ("failed", "ModuleNotFoundError: No module named 'missing_module'", "test_b.py", 2),
        "test_a.Sums.test_passes": ("passed", None, "test_a.py", 4),
        "test_a.Sums.test_passes_too": ("passed", None, "test_a.py", 7),
        "test_a.Sums.test_skipped": ("skipped", "not today", "test_a.py", 13),
    }
    assert "(number=1)" in index_by_name(result)["test_a.Sums.test_each"]["details"]
    assert index_by_name(result)["test_a.Sums.test_fails"]["durationMs"] > 0
    assert "test_passes (test_a.Sums" in result["stderr"]
    selected = [*list_failed_names(result), "test_a.Sums.test_passes"]
    assert list(index_by_name(workspace.call("test/run", commandId="unittest", only=selected))) == selected
    assert repo.get_status() == []


@pytest.mark.parametrize("name", ["--help", "os.abort"])
def test_choosing_no_real_test_is_no_success(workspace, repo, name):
    repo.write("a_test.py", UNITTEST_SAMPLE)
    result = workspace.call("test/run", commandId="unittest", only=[name])
    assert "Ran 0 tests" in result["stderr"]
    assert result["item"]["status"] == "failed"


@pytest.mark.parametrize(("runner", "prefix"), [("unittest", "test_a.A."), ("pytest", "test_a.py::A::")])
@pytest.mark.parametrize(
    "statement", ["time.sleep(999)", "signal.signal(2, signal.SIG_IGN); time.sleep(999)"]
)
def test_a_cancelled_run_keeps_the_finished_results_and_names_the_hung_test(
    workspace, repo, runner, prefix, statement
):
    if runner == "pytest":
        repo.write("pytest.ini", "")
    repo.write(
        "test_a.py",
        "import signal, time, unittest\nclass A(unittest.TestCase):\n    def test_1(self): pass\n"
        f"    def test_2(self): open('started', 'w').close(); {statement}\n",
    )
    result = cancel_run(workspace, runner, (repo / "started").exists)
    assert (result["cancelled"], result["timedOut"], result["exitCode"]) == (True, False, None)
    assert [(test["name"], test["status"], test["unfinished"], test["line"]) for test in result["tests"]] == [
        (f"{prefix}test_2", "failed", True, 4),
        (f"{prefix}test_1", "passed", False, 3),
    ]


@pytest.mark.parametrize("options", ["", "-n 1"])
def test_the_last_attempt_counts_and_a_pass_on_retry_is_flaky(workspace, repo, options):
    repo.write("pytest.ini", f"[pytest]\naddopts = {options}\n")
    repo.write("test_a.py", RETRIED_SAMPLE)
    result = workspace.call("test/run", commandId="pytest")
    failed, flaky = result["tests"]
    assert (failed["status"], failed["flaky"], failed["message"]) == ("failed", False, "assert 0")
    assert "captured text" in failed["output"]
    assert (flaky["status"], flaky["flaky"], flaky["message"]) == ("passed", True, "assert 1 == 2")
    assert result["item"]["summary"] == "pytest: 1 failed, 1 passed, 1 flaky"
    assert get_statuses(workspace.call("test/run", commandId="pytest", failed=True)) == {
        failed["name"]: "failed"
    }


def test_rerunning_failures_survives_a_renamed_test_and_a_deleted_file(workspace, repo):
    repo.write("tests/test_a.py", "def test_old(): assert 0\ndef test_kept(): assert 0\n")
    repo.write("tests/test_b.py", "def test_deleted(): assert 0\n")
    workspace.call("test/run", commandId="pytest")
    repo.write("tests/test_a.py", "def test_new(): assert 0\ndef test_kept(): assert 0\n")
    (repo / "tests/test_b.py").unlink()
    assert get_statuses(workspace.call("test/run", commandId="pytest", failed=True)) == {
        "tests/test_a.py::test_kept": "failed",
        "tests/test_a.py::test_old": "skipped",
        "tests/test_b.py::test_deleted": "skipped",
    }


def test_a_failure_is_known_until_its_test_passes(workspace, repo):
    repo.write("tests/test_a.py", "def test_a(): assert 0\ndef test_b(): assert 0\n")
    workspace.call("test/run", commandId="pytest")
    repo.write("conftest.py", "raise ImportError('no database driver')")
    broken = workspace.call("test/run", commandId="pytest", only=["tests/test_a.py::test_a"])
    assert (list_failed_names(broken), broken["earlierFailureCount"]) == (["(run)"], 2)
    assert "no database driver" in broken["tests"][0]["message"]
    repo.write("conftest.py", "")
    repo.write("tests/test_a.py", "def test_a(): pass\ndef test_b(): assert 0\n")
    assert workspace.call("test/run", commandId="pytest", failed=True)["partial"] is False
    assert (
        workspace.call("test/run", commandId="pytest", only=["tests/test_a.py::test_a"])[
            "earlierFailureCount"
        ]
        == 1
    )
    repo.write("tests/test_a.py", "def test_a(): pass\ndef test_b(): pass\n")
    assert (
        workspace.call("test/run", commandId="pytest", failed=True)["item"]["summary"] == "pytest: 1 passed"
    )
    assert workspace.expect_error("test/run", commandId="pytest", failed=True).code == "INVALID_REQUEST"


@pytest.mark.parametrize(
    ("source", "failed_name"),
    [
        ("import os\ndef test_b(): os._exit(0)", "test_a.py::test_b"),
        ("import pytest\ndef test_b(): pytest.exit('stop', 0)", "test_a.py::test_b"),
        ("def test_b(subtests):\n    with subtests.test(): assert 0", "test_a.py::test_b"),
        ("import pytest\n@pytest.fixture\ndef f(): yield; 1 / 0\ndef test_b(f): pass", "test_a.py::test_b"),
        ("import pytest\n@pytest.mark.xfail(strict=True)\ndef test_b(): pass", "test_a.py::test_b"),
        ("import atexit, os\natexit.register(os._exit, 7)", "(run)"),
    ],
)
def test_a_failed_pytest_run_always_shows_a_failure(workspace, repo, source, failed_name):
    repo.write("test_a.py", f"def test_a(): pass\n{source}\n")
    result = workspace.call("test/run", commandId="pytest")
    assert (result["item"]["status"], list_failed_names(result)) == ("failed", [failed_name])
    assert result["tests"][0]["message"]


def test_a_pytest_that_a_test_starts_is_not_reported(workspace, repo):
    repo.write("inner/check.py", "def test_inner(): assert 0\n")
    repo.write(
        "test_a.py",
        "import subprocess, sys\ndef test_a():\n"
        "    assert subprocess.run([sys.executable, '-m', 'pytest', 'inner/check.py']).returncode == 1\n",
    )
    result = workspace.call("test/run", commandId="pytest", only=["test_a.py::test_a"])
    assert get_statuses(result) == {"test_a.py::test_a": "passed"}


def test_unittest_gives_the_exception_despite_colors_and_exception_groups(start_server, repo):
    repo.write(
        "test_a.py",
        "import unittest\nclass A(unittest.TestCase):\n    def test_equal(self):\n        self.assertEqual(1, 2)\n"
        "    def test_group(self):\n        raise ExceptionGroup('two errors', [ValueError(1), KeyError(2)])\n",
    )
    result = start_server({"FORCE_COLOR": "1"}).open(repo).call("test/run", commandId="unittest")
    assert [get_failure(test) for test in result["tests"]] == [
        ("AssertionError: 1 != 2", "test_a.py", 4),
        ("ExceptionGroup: two errors (2 sub-exceptions)", "test_a.py", 6),
    ]


@pytest.mark.parametrize("module", ["shop.tests", "shop.tests.test_cart"])
def test_django_runs_through_manage_py(workspace, repo, find_tool, module):
    subprocess.run([find_tool("django-admin"), "startproject", "config", repo.path], check=True)
    repo.write("requirements.txt", "django\n")
    repo.write("shop/__init__.py", "")
    if module != "shop.tests":
        repo.write("shop/tests/__init__.py", "")
    path = module.replace(".", "/") + ".py"
    repo.write(
        path,
        "from django.contrib.auth.models import User\nfrom django.test import TestCase\nclass Cart(TestCase):\n"
        "    def test_users(self):\n        self.assertEqual(User.objects.count(), 1)\n"
        "    def test_users_empty(self):\n        self.assertFalse(User.objects.exists())\n",
    )
    assert [command["id"] for command in workspace.call("test/discover")["commands"]] == ["django"]
    result, name = workspace.call("test/run", commandId="django"), f"{module}.Cart.test_users"
    assert get_statuses(result) == {name: "failed", f"{name}_empty": "passed"}
    assert get_failure(result["tests"][0]) == ("AssertionError: 0 != 1", path, 5)
    assert get_statuses(workspace.call("test/run", commandId="django", failed=True)) == {name: "failed"}


def test_results_that_outgrow_a_message_are_paged(workspace, repo):
    repo.write(
        "test_a.py",
        "import unittest\nclass A(unittest.TestCase): pass\nprint('\\1' * 70000)\nfor n in range(3000):\n"
        "    setattr(A, f'test_{n:04}', lambda self, n=n: n % 100 or self.fail('\\1' * 70000))\n",
    )
    result = workspace.call("test/run", commandId="unittest")
    assert result["counts"] == {"failed": 30, "passed": 2970, "skipped": 0}
    pages = [
        result,
        *workspace.iter_pages("test/results", itemId=result["item"]["id"], cursor=result["nextCursor"]),
    ]
    numbers = [int(test["name"][-4:]) for page in pages for test in page["tests"]]
    assert numbers == sorted(range(3000), key=lambda number: number % 100 > 0)
