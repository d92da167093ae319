"""Discovery of the test commands of one directory, from its marker files."""

import re
from collections.abc import Iterator

from core.domain.testing.node_commands import discover_node_commands
from core.domain.testing.python_commands import PYTHON_MANIFESTS, discover_python_commands
from core.domain.testing.source_directory import (
    ManifestError,
    SourceDirectory,
    has_section,
    is_test_directory,
)
from protocol.testing import TestCommand

_MANIFESTS = {name.lower(): name for name in ("package.json", "Cargo.toml", "go.mod", *PYTHON_MANIFESTS)}
_FUZZ_TARGETS = re.compile(r"^cargo-fuzz *= *true", re.MULTILINE)


def is_package_directory(directory: SourceDirectory) -> bool:
    """Return whether `directory` has a manifest. Below the workspace root, only such a one has commands."""
    manifests = _MANIFESTS.keys() & map(str.lower, directory.names)
    if (
        manifests == {"requirements.txt"}
        and is_test_directory(directory.name)
        and (parent := directory.parent)
    ):
        # These are the test dependencies of the parent package.
        return bool(parent.parent) and not is_package_directory(parent)
    return bool(manifests)


def discover_directory_commands(directory: SourceDirectory, cwd: str) -> tuple[list[TestCommand], list[str]]:
    """Return the commands of `directory`, whose workspace path is `cwd`, and the problems with its manifests."""
    commands: list[TestCommand] = []
    problems = list(_find_miscased_manifests(directory))
    for discover_commands in (
        discover_python_commands,
        discover_node_commands,
        _discover_cargo_commands,
        _discover_go_commands,
    ):
        try:
            for command in discover_commands(directory):
                commands.append(command)
        except ManifestError as problem:
            problems.append(str(problem))
    for command in commands if cwd else ():
        command.id, command.cwd = f"{command.id}@{cwd}", cwd
    return commands, [f"{cwd}/{problem}" if cwd else problem for problem in problems]


def get_command_directory(command_id: str) -> str:
    return command_id.partition("@")[2]


def _find_miscased_manifests(directory: SourceDirectory) -> Iterator[str]:
    """Yield a problem for each manifest in `directory` that its tool would miss for its letter case."""
    for name in directory.names:
        # No tool looks for requirements.txt by name.
        expected_name = _MANIFESTS.get(name.lower())
        if expected_name and expected_name != "requirements.txt" and not directory.has_entry(expected_name):
            yield f"{name} is ignored: on this file system, tools find it only as {expected_name}. Rename it."


def _discover_cargo_commands(directory: SourceDirectory) -> Iterator[TestCommand]:
    if directory.has_entry("Cargo.toml") and not _FUZZ_TARGETS.search(directory.read_text("Cargo.toml")):
        is_workspace = has_section(directory, "Cargo.toml", "workspace")
        argv = ["cargo", "test", "--no-fail-fast", *(["--workspace"] if is_workspace else [])]
        yield TestCommand(id="cargo-test", label="cargo test", argv=argv, runner="cargo")


def _discover_go_commands(directory: SourceDirectory) -> Iterator[TestCommand]:
    if directory.has_entry("go.mod"):
        yield TestCommand(id="go-test", label="go test", argv=["go", "test", "./..."], runner="go")
