"""Discovery of package.json test scripts, Vitest and Jest, with the project's own package manager."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

from core.domain.testing.source_directory import ManifestError, SourceDirectory, iter_ancestors
from protocol.testing import RunnerName, TestCommand

_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
# The arguments with which each manager runs an installed binary without downloading it.
_EXEC_ARGUMENTS = {"npm": ["exec", "--no", "--"], "pnpm": ["exec"], "yarn": ["run"], "bun": ["run"]}
_RUNNERS: dict[RunnerName, tuple[str, list[str]]] = {"vitest": ("Vitest", ["run"]), "jest": ("Jest", [])}
_TEST_SCRIPT = re.compile(r"test(?:[:-][\w:.-]{1,100})?")
_INTERACTIVE_SCRIPT = re.compile(r"\b(?:watch|ui|debug|dev|open|update)\b")
_PLACEHOLDER = re.compile(r"(?:echo\b[^&|;]*(?:(?:&&|;)\s*exit \d+)?|exit \d+|true|false)?")
# The runner must be the script's last command, since that is where added options land.
_ENDS_IN_RUNNER = re.compile(
    r"(?:^|&&)\s*(?:cross-env +)?(?:\w+=(?:\"[^\"]*\"|'[^']*'|[^\s\"']*) +)*"
    r"(?:npx +|node +(?:-\S+ +)*)?(?:\S*/)?(vitest|jest|react-scripts test)(?:\.js)?(?: [^&|;<>#]*)?$"
)
# Its options come through the environment, so it may be any command of the script.
_RUNS_NODE_TEST = re.compile(r"\b(?:node|tsx)(?: [^&|;]*)? --test(?![\w-])")
_CONFLICTS_WITH_REPORTER = re.compile(r"--(?:watch|outputFile|json|test-reporter)|\bcd ")
_MAX_SCRIPT_CHARS = 1000


def discover_node_commands(directory: SourceDirectory) -> Iterator[TestCommand]:
    if not directory.has_entry("package.json"):
        return
    package = parse_package_json(directory)
    test_script_runner = None
    for name, script in sorted(_get_object(package, "scripts").items()):
        if _is_test_script(name, script):
            runner, manager = _detect_runner(script), _detect_package_manager(directory)
            test_script_runner = runner if name == "test" else test_script_runner
            # `bun test` is bun's own runner, and not the script.
            argv = [manager, name] if name == "test" and manager != "bun" else [manager, "run", name]
            yield TestCommand(id=f"npm-{name}", label=" ".join(argv), argv=argv, runner=runner)
    dependencies = _get_object(package, "dependencies") | _get_object(package, "devDependencies")
    for runner, (label, arguments) in _RUNNERS.items():
        configured = runner in package or any(
            name.startswith(f"{runner}.config.") for name in directory.names
        )
        if runner != test_script_runner and (configured or runner in dependencies):
            argv = [*_find_binary(directory, runner), *arguments]
            yield TestCommand(id=runner, label=label, argv=argv, runner=runner)


def parse_package_json(directory: SourceDirectory) -> dict[str, Any]:
    try:
        package = json.loads(directory.read_text("package.json") or "{}")
    except (ValueError, RecursionError) as error:
        raise ManifestError(f"package.json is not valid JSON: {error}") from None
    return package if isinstance(package, dict) else {}


def _get_object(package: dict[str, Any], key: str) -> dict[str, Any]:
    value = package.get(key)
    return value if isinstance(value, dict) else {}


def _is_test_script(name: str, script: object) -> bool:
    has_command = isinstance(script, str) and not _PLACEHOLDER.fullmatch(script.strip())
    return has_command and bool(_TEST_SCRIPT.fullmatch(name)) and not _INTERACTIVE_SCRIPT.search(name)


def _detect_runner(script: str) -> RunnerName | None:
    """Return the runner through which `script` can report per-test results, if any."""
    if len(script) > _MAX_SCRIPT_CHARS or _CONFLICTS_WITH_REPORTER.search(script):
        return None
    if match := _ENDS_IN_RUNNER.search(script):
        return "vitest" if match[1] == "vitest" else "jest"
    return "node" if _RUNS_NODE_TEST.search(script) and "NODE_OPTIONS=" not in script else None


def _detect_package_manager(directory: SourceDirectory) -> str:
    for _, ancestor in iter_ancestors(directory):
        with contextlib.suppress(ManifestError):
            if (
                declared_manager := str(parse_package_json(ancestor).get("packageManager")).partition("@")[0]
            ) in _EXEC_ARGUMENTS:
                return declared_manager
        for lock_file, manager in _LOCK_FILES.items():
            if ancestor.has_entry(lock_file):
                return manager
    return "npm"


def _find_binary(directory: SourceDirectory, name: str) -> list[str]:
    for prefix, ancestor in iter_ancestors(directory):
        if ancestor.has_path(path := f"node_modules/.bin/{name}"):
            return [prefix + path]
    manager = _detect_package_manager(directory)
    return [manager, *_EXEC_ARGUMENTS[manager], name]
