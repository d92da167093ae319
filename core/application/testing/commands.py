"""Lookup of a workspace's test commands: the discovered ones, and those in the project's settings."""

import asyncio
import contextlib
import functools
import os
from collections.abc import Collection, Iterator

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.source_directory import ConfinedSourceDirectory
from core.adapters.git.ignores import find_ignored_paths
from core.adapters.testing.source_files import find_nearest_file
from core.application.runtime.workspace import Workspace
from core.domain.paging import take_page
from core.domain.paths import is_within, join_path
from core.domain.testing.custom_commands import parse_custom_commands
from core.domain.testing.discovery import (
    discover_directory_commands,
    get_command_directory,
    is_package_directory,
)
from core.domain.testing.python_commands import DEFAULT_INTERPRETER, VIRTUAL_ENVIRONMENT_NAMES
from core.domain.testing.source_directory import is_searched_directory
from protocol.base import JsonObject
from protocol.errors import WorkbenchError
from protocol.limits import KIB
from protocol.paths import from_wire, to_wire
from protocol.testing import TestCommand, TestDiscoverResult

_MAX_DEPTH = 5
_MAX_DIRECTORIES = 20_000
_MAX_COMMANDS = 1000
_MAX_PROBLEMS = 20


async def discover_commands(workspace: Workspace, settings: JsonObject) -> TestDiscoverResult:
    """Return the commands of every package in `workspace`, and the custom commands in `settings`."""
    custom, problems = parse_custom_commands(settings)
    with _open_workspace_root(workspace) as root:
        discovered, manifest_problems = await asyncio.to_thread(
            _discover_package_commands, root, await _find_packages(workspace, root)
        )
    discovered = [_apply_project_interpreter(workspace, command) for command in discovered]
    # A custom command replaces the discovered command with the same id.
    commands, has_more = take_page(
        {command.id: command for command in (*discovered, *custom)}.values(), _MAX_COMMANDS, 800 * KIB
    )
    truncation_notice = [
        f"Only the first {len(commands):,} commands are listed. Start a Thread in a package's directory."
    ] * has_more
    problems = [problem[:1000] for problem in (*truncation_notice, *problems, *manifest_problems)]
    return TestDiscoverResult(commands=commands, problems=problems[:_MAX_PROBLEMS])


async def find_command(workspace: Workspace, settings: JsonObject, command_id: str) -> TestCommand:
    """Return the command `command_id` as `discover_commands` would list it, reading only its directory."""
    candidates, _ = parse_custom_commands(settings)
    path = from_wire(get_command_directory(command_id))
    names = os.fsdecode(path).split("/") if path else []
    if len(names) <= _MAX_DEPTH and all(
        name and is_searched_directory(name) and "\0" not in name for name in names
    ):
        with _open_workspace_root(workspace) as root:
            directory = functools.reduce(ConfinedSourceDirectory.get_child, names, root)
            if not path or (
                is_package_directory(directory) and not await _find_ignored_paths(workspace, [path])
            ):
                candidates += (
                    await asyncio.to_thread(discover_directory_commands, directory, to_wire(path))
                )[0]
    for command in candidates:
        if command.id == command_id:
            return _apply_project_interpreter(workspace, command)
    raise WorkbenchError(
        "INVALID_REQUEST",
        f"`commandId` {command_id[:200]!r} is not a test command. `test/discover` lists the commands.",
        reason="test_command_missing",
    )


def find_nearest_command(commands: list[TestCommand], directory: str) -> TestCommand:
    """Return the first of `commands` whose `cwd` is `directory` or its nearest ancestor."""
    enclosing = [
        command for command in commands if not command.cwd or f"{directory}/".startswith(f"{command.cwd}/")
    ]
    if enclosing or len(commands) == 1:
        return max(enclosing or commands, key=lambda command: len(command.cwd))
    hint = (
        f"Name one, such as {commands[0].id}: `workbench test --list` shows them."
        if commands
        else "Add one to `testCommands` in the project's settings."
    )
    raise WorkbenchError("INVALID_REQUEST", f"No test command was found for this directory. {hint}")


def _apply_project_interpreter(workspace: Workspace, command: TestCommand) -> TestCommand:
    """Return `command` with the project's virtual environment, if it is in a worktree that has none."""
    is_worktree = not is_within(workspace.root, workspace.project_root)
    if is_worktree and not command.custom and command.argv[0] == DEFAULT_INTERPRETER:
        directory = os.fsdecode(join_path(workspace.project_root, from_wire(command.cwd)))
        for name in VIRTUAL_ENVIRONMENT_NAMES:
            interpreter = find_nearest_file(directory, f"{name}/bin/python")
            if interpreter and is_within(os.fsencode(interpreter), workspace.project_root):
                return command.model_copy(update={"argv": [str(interpreter), *command.argv[1:]]})
    return command


async def _find_ignored_paths(workspace: Workspace, paths: Collection[bytes]) -> set[bytes]:
    """Return the `paths` that git ignores, which are none outside a repository."""
    with contextlib.suppress(WorkbenchError):
        return await find_ignored_paths(await workspace.open_git_repository(), paths)
    return set()


@contextlib.contextmanager
def _open_workspace_root(workspace: Workspace) -> Iterator[ConfinedSourceDirectory]:
    """Yield the root of `workspace`, with ancestors up to the project root, which may have the lock file."""
    root = workspace.project_root if is_within(workspace.root, workspace.project_root) else workspace.root
    with ConfinedDirectory(workspace.root), ConfinedDirectory(root) as confined_root:
        names = filter(None, os.fsdecode(workspace.root[len(root) :]).split("/"))
        yield functools.reduce(
            ConfinedSourceDirectory.get_child, names, ConfinedSourceDirectory(confined_root, b"")
        )


async def _find_packages(
    workspace: Workspace, root: ConfinedSourceDirectory
) -> list[ConfinedSourceDirectory]:
    """Return the package directories under `root`, searching breadth first to skip ignored directories."""
    packages: list[ConfinedSourceDirectory] = []
    level, remaining_count = [root], _MAX_DIRECTORIES - 1
    for depth in range(_MAX_DEPTH + 1):
        children = await asyncio.to_thread(
            _scan_level, root, level, packages, remaining_count if depth < _MAX_DEPTH else 0
        )
        ignored_paths = await _find_ignored_paths(workspace, children) if children else set()
        level = [children.pop(path) for path in list(children) if path not in ignored_paths]
        remaining_count -= len(level)
    return sorted(packages, key=lambda package: package.path)


def _scan_level(
    root: ConfinedSourceDirectory,
    level: list[ConfinedSourceDirectory],
    packages: list[ConfinedSourceDirectory],
    max_children: int,
) -> dict[bytes, ConfinedSourceDirectory]:
    """Append the packages in `level` to `packages`, and return at most `max_children` subdirectories by path.

    `level` is emptied, which frees the listing of each directory.
    """
    children: list[ConfinedSourceDirectory] = []
    level.reverse()
    while level:
        if (directory := level.pop()) is root or is_package_directory(directory):
            packages.append(directory)
        children += directory.list_children()[: max_children - len(children)]
    return {_get_relative_path(root, child): child for child in children}


def _discover_package_commands(
    root: ConfinedSourceDirectory, packages: list[ConfinedSourceDirectory]
) -> tuple[list[TestCommand], list[str]]:
    discovered = [
        discover_directory_commands(package, to_wire(_get_relative_path(root, package)))
        for package in packages
    ]
    return [command for commands, _ in discovered for command in commands], [
        problem for _, problems in discovered for problem in problems
    ]


def _get_relative_path(root: ConfinedSourceDirectory, directory: ConfinedSourceDirectory) -> bytes:
    return directory.path[len(root.path) :].lstrip(b"/")
