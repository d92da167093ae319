"""Discovery of pytest, unittest and Django commands, in the project's own environment."""

import re
from collections.abc import Iterator

from core.domain.testing.source_directory import (
    SourceDirectory,
    has_section,
    is_test_directory,
    iter_ancestors,
)
from protocol.testing import TestCommand

_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "conftest.py")
_PYTEST_SECTIONS = {"pyproject.toml": "tool.pytest", "tox.ini": "pytest", "setup.cfg": "tool:pytest"}
PYTHON_MANIFESTS = {
    "pytest.ini",
    "pytest.toml",
    "setup.py",
    "requirements.txt",
    "Pipfile",
    "manage.py",
    *_PYTEST_SECTIONS,
}
DEFAULT_INTERPRETER = "python3"
VIRTUAL_ENVIRONMENT_NAMES = (".venv", "venv")
_MANAGERS = {
    "uv.lock": ["uv", "run", "--frozen"],
    "poetry.lock": ["poetry", "run"],
    "pdm.lock": ["pdm", "run"],
    "Pipfile": ["pipenv", "run"],
}
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
# Tests written for pytest import `unittest.mock`, and unittest would find nothing in them.
_IMPORTS_UNITTEST = re.compile(
    r"^[ \t]*(?:import (?:[\w. ]+,)* *unittest\b(?!\.mock)|from unittest import (?!mock *(?:#.*)?\r?$))",
    re.MULTILINE,
)
_RUNS_UNITTEST = re.compile(r"""^[^#;\n]*-m["', ]+unittest\b""", re.MULTILINE)
_TASK_FILES = ("tox.ini", "pyproject.toml", "Makefile")


def discover_python_commands(directory: SourceDirectory) -> Iterator[TestCommand]:
    """Yield the Python test commands of `directory`, the most likely one first."""
    # Without settings for pytest-django, pytest cannot import a Django project's tests.
    is_django_project = "django" in directory.read_text("manage.py").lower()
    has_pytest_settings = _has_pytest_settings(directory)
    if has_pytest_settings:
        yield _create_pytest_command(directory)
    if is_django_project:
        # Standard input is empty, so the prompt about a leftover test database could not be answered.
        argv = [*_find_interpreter(directory), "manage.py", "test", "--noinput"]
        yield TestCommand(id="django", label="manage.py test", argv=argv, runner="django")
    if has_pytest_settings or is_django_project:
        return
    if _has_test_directory(directory):
        # Such a project seldom has pytest installed.
        if any(_RUNS_UNITTEST.search(directory.read_text(name)) for name in _TASK_FILES):
            yield _create_unittest_command(directory, ["discover", "-v"])
        yield _create_pytest_command(directory)
    else:
        yield from _discover_top_level_tests(directory)


def _discover_top_level_tests(directory: SourceDirectory) -> Iterator[TestCommand]:
    files = set(filter(_TEST_FILE.fullmatch, directory.names))
    unittest_files = {
        name
        for name in (*files, "test.py", "tests.py")
        if name.removesuffix(".py").isidentifier() and _IMPORTS_UNITTEST.search(directory.read_text(name))
    }
    if files - unittest_files or (not unittest_files and _has_package_tests(directory)):
        yield _create_pytest_command(directory)
    if modules := sorted(name.removesuffix(".py") for name in unittest_files):
        # Its discovery takes one pattern, which is `test*.py` by default.
        matches_default_pattern = all(name.startswith("test") for name in modules)
        yield _create_unittest_command(
            directory, ["discover", "-v"] if matches_default_pattern else ["-v", *modules]
        )


def _create_pytest_command(directory: SourceDirectory) -> TestCommand:
    return TestCommand(
        id="pytest", label="pytest", argv=[*_find_interpreter(directory), "-m", "pytest"], runner="pytest"
    )


def _create_unittest_command(directory: SourceDirectory, arguments: list[str]) -> TestCommand:
    argv = [*_find_interpreter(directory), "-m", "unittest", *arguments]
    return TestCommand(id="unittest", label="unittest", argv=argv, runner="unittest")


def _has_pytest_settings(directory: SourceDirectory) -> bool:
    return any(map(directory.has_entry, _PYTEST_FILES)) or any(
        has_section(directory, name, section) for name, section in _PYTEST_SECTIONS.items()
    )


def _has_test_directory(directory: SourceDirectory) -> bool:
    test_directories = (
        descendant
        for child in directory.list_children()
        if is_test_directory(child.name)
        for descendant in child.walk_tree()
    )
    return any(_TEST_FILE.fullmatch(name) for descendant in test_directories for name in descendant.names)


def _has_package_tests(directory: SourceDirectory) -> bool:
    """Return whether `directory` has tests in an import package, as in `app/tests` or `src/app/tests`."""
    if not any(map(directory.has_entry, PYTHON_MANIFESTS)):
        return False
    candidates = (
        candidate
        for child in directory.list_children()
        for candidate in (child.list_children() if child.name == "src" else [child])
    )
    return any(_has_test_directory(candidate) for candidate in candidates if "__init__.py" in candidate.names)


def _find_interpreter(directory: SourceDirectory) -> list[str]:
    """Return the argv of Python for `directory`. An existing environment precedes its manager, which may install."""
    for prefix, ancestor in iter_ancestors(directory):
        for name in VIRTUAL_ENVIRONMENT_NAMES:
            if name in ancestor.names and ancestor.has_path(f"{name}/bin/python"):
                return [f"{prefix}{name}/bin/python"]
        for marker, manager in _MANAGERS.items():
            if ancestor.has_entry(marker):
                return [*manager, "python"]
        if has_section(ancestor, "pyproject.toml", "tool.poetry"):
            return [*_MANAGERS["poetry.lock"], "python"]
    return [DEFAULT_INTERPRETER]
