import pytest

from tests.support.projects import format_package_json
from tests.support.server import Workspace

TEST = "def test_a():\n    pass\n"
UNITTEST = "import unittest\n"
NODE = format_package_json(scripts={"test": "node test.js"})
PYTEST = {"pytest.ini": ""}

MARKERS = [
    ({}, []),
    ({"pyproject.toml": "[project]\nname = 'a'\n"}, []),
    ({"pyproject.toml": "# [tool.pytest.ini_options]\n"}, []),
    ({"pyproject.toml": "[tool.pytest.ini_options] # ours\n"}, ["pytest"]),
    ({"pyproject.toml": "[tool.pytest]\n"}, ["pytest"]),
    ({"pyproject.toml": "[tool.pytest-watcher]\n"}, []),
    ({"tox.ini": "[pytest]\n"}, ["pytest"]),
    ({"tox.ini": "[tox]\n; [pytest]\n"}, []),
    ({"setup.cfg": "[tool:pytest]\n"}, ["pytest"]),
    (PYTEST, ["pytest"]),
    ({"conftest.py": ""}, ["pytest"]),
    ({"tests/unit/test_a.py": UNITTEST}, ["pytest"]),
    ({"Tests/a_test.py": TEST}, ["pytest"]),
    ({"test_a.py": UNITTEST}, ["unittest"]),
    ({"a_test.py": "import os, unittest\n"}, ["unittest"]),
    ({"test_a.py": "from unittest import TestCase, mock\n"}, ["unittest"]),
    ({"test_a.py": "import " + "module, " * 100 + "os\n"}, ["pytest"]),
    ({"test_a.py": "# import unittest\n" + TEST}, ["pytest"]),
    ({"test_a.py": "from unittest import mock\nimport unittest.mock\n" + TEST}, ["pytest"]),
    ({"test_a.py": UNITTEST, "conftest.py": ""}, ["pytest"]),
    ({"test_a.py": UNITTEST, "test_b.py": TEST}, ["pytest", "unittest"]),
    ({"tests.py": UNITTEST}, ["unittest"]),
    ({"site/manage.py": "import django\n", "site/shop/tests.py": ""}, ["django@site"]),
    ({"manage.py": "import django\n", "pytest.ini": ""}, ["pytest", "django"]),
    ({"manage.py": "import flask\n", "tests/test_a.py": TEST}, ["pytest"]),
    ({"test.py": "print(1)\n"}, []),
    ({"setup.py": "", "app/__init__.py": "", "app/tests/test_a.py": TEST}, ["pytest"]),
    ({"pyproject.toml": "", "src/app/__init__.py": "", "src/app/tests/test_a.py": TEST}, ["pytest"]),
    ({"setup.py": "", "docs/tests/test_a.py": TEST}, []),
    ({"tests/requirements.txt": "", "tests/test_a.py": UNITTEST}, ["pytest"]),
    ({"api/tests/requirements.txt": "", "api/tests/test_a.py": TEST}, ["pytest@api/tests"]),
    ({"tests/test_a.py": UNITTEST, "tox.ini": "commands =\n  python -m unittest\n"}, ["unittest", "pytest"]),
    (
        {"tests/test_a.py": UNITTEST, "pyproject.toml": 'x = ["python", "-m", "unittest"]\n'},
        ["unittest", "pytest"],
    ),
    ({"tests/test_a.py": UNITTEST, "Makefile": "# python -m unittest\n"}, ["pytest"]),
    ({"fuzz/Cargo.toml": "[package.metadata]\ncargo-fuzz = true\n"}, []),
    ({f"{name}/a/go.mod": "" for name in ("vendored_parsers", "thirdparty", "TestData", "es-fixtures")}, []),
    ({"vendor-portal/go.mod": ""}, ["go-test@vendor-portal"]),
    ({"package.json": NODE}, ["npm-test"]),
    (
        {"package.json": format_package_json(scripts={"test": 'echo "Error: no test specified" && exit 1'})},
        [],
    ),
    ({"package.json": format_package_json(scripts={"test": 5})}, []),
    ({"package.json": "[]"}, []),
    (
        {
            "package.json": format_package_json(
                scripts={"test:unit": "x", "test:watch": "x", "testify": "x", "lint": "x"}
            )
        },
        ["npm-test:unit"],
    ),
    ({"package.json": format_package_json(devDependencies={"vitest": "4"})}, ["vitest"]),
    ({"package.json": "{}\n", "jest.config.js": ""}, ["jest"]),
    (
        {"package.json": format_package_json(scripts={"test": "vitest"}, devDependencies={"vitest": "4"})},
        ["npm-test"],
    ),
    ({"package.json": format_package_json(scripts={"test": "jest && tsc"}, jest={})}, ["npm-test", "jest"]),
    (
        {"Cargo.toml": "", "tests/it.rs": "", "tests/gen.py": "", "tests/fixtures/test_a.py": ""},
        ["cargo-test"],
    ),
    ({"go.mod": "", "tests/a_test.go": ""}, ["go-test"]),
]


def discover_commands(workspace):
    return {command["id"]: command for command in workspace.call("test/discover")["commands"]}


def write_files(repo, files):
    for name, text in files.items():
        repo.write(name, text)


@pytest.mark.parametrize("as_saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(("files", "ids"), MARKERS)
def test_markers(workspace, repo, files, ids, as_saved):
    write_files(repo, {name: as_saved(text) for name, text in files.items()})
    found = workspace.call("test/discover")
    assert ([command["id"] for command in found["commands"]], found["problems"]) == (ids, [])


@pytest.mark.parametrize(
    ("files", "argv"),
    [
        (PYTEST, "python3 -m pytest"),
        (PYTEST | {".venv/bin/python": "", "uv.lock": ""}, ".venv/bin/python -m pytest"),
        (PYTEST | {"uv.lock": ""}, "uv run --frozen python -m pytest"),
        (PYTEST | {"poetry.lock": ""}, "poetry run python -m pytest"),
        (PYTEST | {"pyproject.toml": "[tool.poetry.dependencies]"}, "poetry run python -m pytest"),
        ({"test_a.py": UNITTEST}, "python3 -m unittest discover -v"),
        ({"test_a.py": UNITTEST, "b_test.py": UNITTEST}, "python3 -m unittest -v b_test test_a"),
        ({"package.json": NODE}, "npm test"),
        ({"package.json": NODE, "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": NODE, "yarn.lock": ""}, "yarn test"),
        ({"package.json": NODE, "bun.lock": ""}, "bun run test"),
        (
            {"package.json": format_package_json(scripts={"test": "x"}, packageManager="yarn@4.1.0")},
            "yarn test",
        ),
        ({"package.json": format_package_json(scripts={"test": "x"}, packageManager="rm@1")}, "npm test"),
        ({"package.json": format_package_json(jest={}), "pnpm-lock.yaml": ""}, "pnpm exec jest"),
        (
            {"package.json": format_package_json(jest={}), "node_modules/.bin/jest": ""},
            "node_modules/.bin/jest",
        ),
        ({"Cargo.toml": "[workspace]\n"}, "cargo test --no-fail-fast --workspace"),
    ],
)
def test_the_projects_own_tools(workspace, repo, files, argv):
    write_files(repo, files)
    assert [command["argv"] for command in discover_commands(workspace).values()] == [argv.split()]


@pytest.mark.parametrize(
    ("script", "runner"),
    [
        ("vitest run --coverage", "vitest"),
        ("pnpm lint && vitest run", "vitest"),
        ("cross-env TZ=UTC NODE_OPTIONS='--a --b' jest", "jest"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"),
        ("react-scripts test", "jest"),
        ("node --test test/*.js && tsc", "node"),
        ("node --import tsx --test", "node"),
        ("node --test --test-reporter=tap", None),
        ("node --test-only a.js", None),
        ("jest && tsc", None),
        ("jest | tee log", None),
        ("jest --watch", None),
        ("echo jest && mocha", None),
        ("jest-like", None),
    ],
)
def test_a_script_reports_single_tests_if_it_ends_in_a_known_runner(workspace, repo, script, runner):
    repo.write("package.json", format_package_json(scripts={"test": script}))
    assert discover_commands(workspace)["npm-test"]["runner"] == runner


MONOREPO = {
    ".gitignore": "build/\n.venv\n",
    ".venv/bin/python": "",
    "pnpm-lock.yaml": "",
    "package.json": NODE,
    "packages/@scope/web app/package.json": NODE,
    "services/api/pyproject.toml": "",
    "services/api/tests/test_a.py": TEST,
    "services/worker/go.mod": "",
    "crates/a/Cargo.toml": "",
    "build/copy/package.json": NODE,
    "node_modules/dependency/package.json": NODE,
    "tests/fixtures/app/package.json": NODE,
    "scripts/test_helper.py": TEST,
}


def test_a_monorepo(workspace, repo):
    write_files(repo, MONOREPO)
    assert {
        name: (entry["cwd"], entry["argv"][0]) for name, entry in discover_commands(workspace).items()
    } == {
        "npm-test": ("", "pnpm"),
        "cargo-test@crates/a": ("crates/a", "cargo"),
        "npm-test@packages/@scope/web app": ("packages/@scope/web app", "pnpm"),
        "pytest@services/api": ("services/api", "../../.venv/bin/python"),
        "go-test@services/worker": ("services/worker", "go"),
    }


@pytest.mark.parametrize(
    "command_id",
    [
        "npm-test@build/copy",
        "npm-test@node_modules/dependency",
        "npm-test@..",
        "npm-test@/",
        "npm-test@\0",
        "npm-test@" + "x" * 300,
        "pytest@scripts",
        "pytest",
        "sh -c true",
    ],
)
def test_what_is_not_discovered_does_not_run(workspace, repo, command_id):
    write_files(repo, MONOREPO)
    assert "test/discover" in workspace.expect_error("test/run", commandId=command_id).message


def test_a_request_cannot_bring_an_argv(workspace):
    assert workspace.expect_error("test/run", commandId="pytest", argv=["true"]).rpc_code == -32602


def test_a_thread_in_a_package_uses_the_monorepos_tools(workspace, repo):
    write_files(repo, MONOREPO)
    start = {"projectId": workspace.project_id, "title": "API", "workspacePath": "services/api"}
    inside = Workspace(workspace.server, workspace.server.call("thread/start", **start)["thread"])
    assert discover_commands(inside)["pytest"]["argv"][0] == "../../.venv/bin/python"


def test_it_runs_nothing_and_needs_no_trust(shared_server, repo, tmp_path):
    trap = f"touch {tmp_path}/ran"
    repo.write(".venv/bin/python", f"#!/bin/sh\n{trap}\n", 0o755)
    repo.commit(
        {
            "conftest.py": f"import os; os.system('{trap}')",
            "a/package.json": format_package_json(scripts={"test": trap}),
        }
    )
    repo.git("config", "core.fsmonitor", trap)
    repo.write(".gitignore", "b")
    repo.write("b/go.mod", "")
    workspace = shared_server.open(repo, trusted=False)
    assert list(discover_commands(workspace)) == ["pytest", "npm-test@a"]
    assert workspace.call("test/state")["treeState"]
    assert workspace.expect_error("test/run", commandId="pytest").code == "PERMISSION_DENIED"
    assert not (tmp_path / "ran").exists()


def test_it_reads_nothing_outside_the_workspace(workspace, repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/package.json").write_text(NODE)
    (repo / "package.json").symlink_to(tmp_path / "outside/package.json")
    (repo / "linked").symlink_to(tmp_path / "outside")
    assert discover_commands(workspace) == {}
    assert workspace.expect_error("test/run", commandId="npm-test@linked").code == "INVALID_REQUEST"


def test_it_works_without_git(shared_server, tmp_path):
    (tmp_path / "plain/a").mkdir(parents=True)
    (tmp_path / "plain/a/go.mod").touch()
    assert list(discover_commands(shared_server.open(tmp_path / "plain"))) == ["go-test@a"]


def test_a_broken_marker_is_named_and_hides_nothing_else(workspace, repo):
    write_files(repo, {"web/package.json": '{"scripts": // ours\n{}}', "web/go.mod": ""})
    found = workspace.call("test/discover")
    assert [command["id"] for command in found["commands"]] == ["go-test@web"]
    assert found["problems"][0].startswith("web/package.json is not valid JSON")


@pytest.mark.parametrize(
    ("saved", "expected_name", "command"),
    [
        ("Package.JSON", "package.json", "npm-test"),
        ("cargo.toml", "Cargo.toml", "cargo-test"),
        ("PyTest.ini", "pytest.ini", "pytest"),
    ],
)
def test_a_marker_in_another_letter_case_counts_if_its_tool_would_find_it(
    workspace, repo, saved, expected_name, command
):
    repo.write(f"app/{saved}", NODE)
    found = workspace.call("test/discover")
    if (repo / "app" / expected_name).exists():
        assert ([entry["id"] for entry in found["commands"]], found["problems"]) == ([f"{command}@app"], [])
    else:
        [problem] = found["problems"]
        assert not found["commands"]
        assert problem.startswith(f"app/{saved} is ignored") and expected_name in problem


def test_commands_from_the_projects_settings(workspace, repo):
    write_files(repo, PYTEST | {"sub/marker": ""})
    entries = [
        {"id": "pytest", "argv": ["tox"]},
        {"id": "list", "label": "List", "argv": ["ls"], "cwd": "sub"},
        {"id": "text", "argv": "make check"},
        {"id": "away", "argv": ["ls"], "cwd": ".."},
    ]
    workspace.server.call(
        "project/update", projectId=workspace.project_id, settings={"testCommands": entries}
    )
    found = workspace.call("test/discover")
    assert [(entry["label"], entry["argv"], entry["custom"]) for entry in found["commands"]] == [
        ("pytest", ["tox"], True),
        ("List", ["ls"], True),
    ]
    assert "testCommands[2] is ignored. argv" in found["problems"][0]
    assert "testCommands[3]" in found["problems"][1]
    assert workspace.call("test/run", commandId="list")["stdout"] == "marker\n"
