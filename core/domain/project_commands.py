"""A project's setup and run commands: reads them from its settings, and suggests them from its files."""

import contextlib
import re
from collections.abc import Iterator

from core.domain.testing.node_commands import parse_package_json
from core.domain.testing.source_directory import ManifestError, SourceDirectory, has_section
from protocol.base import JsonObject
from protocol.setup import MAX_COMMAND_CHARS, ProjectCommands

SETUP_COMMAND_KEY = "setupCommand"
RUN_COMMAND_KEY = "runCommand"

# Each command leaves its lock file unchanged, so that setup adds nothing to the changes under review.
_NODE_INSTALL_COMMANDS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}
_REQUIREMENTS_FILES = ("requirements.txt", "requirements-dev.txt", "dev-requirements.txt")
# These servers ignore the PORT variable.
_PORT_OPTION_PROGRAM = re.compile(r"(?:vite(?: dev| serve)?|astro dev|ng serve)(?: -[\w=. -]*)?")
_PORT_OPTION = "--port $WORKBENCH_PORT"
_PACKAGE_DIRECTORY_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
_MAX_PACKAGE_DIRECTORIES = 4


def read_project_commands(settings: JsonObject) -> ProjectCommands:
    """Return the commands in `settings`. `project/update` stores any JSON, and an unusable value counts as unset."""

    def read_command(key: str) -> str | None:
        value = settings.get(key)
        if isinstance(value, str) and len(value) <= MAX_COMMAND_CHARS and "\0" not in value:
            return value.strip() or None
        return None

    return ProjectCommands(
        setup_command=read_command(SETUP_COMMAND_KEY), run_command=read_command(RUN_COMMAND_KEY)
    )


def suggest_project_commands(root: SourceDirectory) -> ProjectCommands:
    """Return commands for the lock files in `root`, or if it has none, in subdirectories such as `frontend/`."""
    steps, run_command = list(_iter_install_commands(root)), _suggest_run_command(root)
    if not steps:
        packages = [
            (child, commands)
            for child in root.list_children()
            if _PACKAGE_DIRECTORY_NAME.fullmatch(child.name)
            and (commands := " && ".join(_iter_install_commands(child)))
        ][:_MAX_PACKAGE_DIRECTORIES]
        steps = [f"(cd {child.name} && {commands})" for child, commands in packages]
        for child, _ in packages:
            if not run_command and (command := _suggest_run_command(child)):
                run_command = f"cd {child.name} && {command}"
    return ProjectCommands(setup_command=" && ".join(steps) or None, run_command=run_command)


def _iter_install_commands(directory: SourceDirectory) -> Iterator[str]:
    if directory.has_entry("uv.lock"):
        is_workspace = has_section(directory, "pyproject.toml", "tool.uv.workspace")
        yield "uv sync --frozen" + " --all-packages" * is_workspace
    elif directory.has_entry("poetry.lock"):
        # Poetry's default location is outside the worktree, where a clean would leave it behind.
        yield "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
    elif names := list(filter(directory.has_entry, _REQUIREMENTS_FILES)):
        yield "python3 -m venv .venv && .venv/bin/pip install " + " ".join(f"-r {name}" for name in names)
    if node_command := _find_node_install_command(directory):
        yield node_command
    if directory.has_entry("Cargo.lock"):
        yield "cargo fetch --locked"
    if directory.has_entry("go.sum"):
        yield "go mod download"


def _find_node_install_command(directory: SourceDirectory) -> str | None:
    """Return the command for the lock file. With several, `packageManager` decides."""
    commands = [command for name, command in _NODE_INSTALL_COMMANDS.items() if directory.has_entry(name)]
    manager = str(_read_package_json(directory).get("packageManager")).partition("@")[0]
    command = min(commands, key=lambda command: command.split()[0] != manager, default=None)
    is_yarn_berry = (
        command and command.startswith("yarn") and "__metadata:" in directory.read_text("yarn.lock")
    )
    return "yarn install --immutable" if is_yarn_berry else command


def _suggest_run_command(directory: SourceDirectory) -> str | None:
    scripts = _read_package_json(directory).get("scripts")
    for name in ("dev", "start"):
        if isinstance(scripts, dict) and isinstance(script := scripts.get(name), str):
            manager = (_find_node_install_command(directory) or "npm").split()[0]
            if _PORT_OPTION_PROGRAM.fullmatch(script):
                return f"{manager} run {name}{' --' * (manager == 'npm')} {_PORT_OPTION}"
            return f"{manager} run {name}"
    if directory.has_entry("manage.py"):
        python = "uv run python" if directory.has_entry("uv.lock") else ".venv/bin/python"
        return f"{python} manage.py runserver $WORKBENCH_PORT"
    if directory.has_entry("Cargo.toml") and directory.has_path("src/main.rs"):
        return "cargo run"
    if directory.has_entry("go.mod") and directory.has_entry("main.go"):
        return "go run ."
    return None


def _read_package_json(directory: SourceDirectory) -> dict[str, object]:
    with contextlib.suppress(ManifestError):
        return parse_package_json(directory)
    return {}
