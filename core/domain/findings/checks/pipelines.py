"""Reads the checks that CI files, git hook managers and task runners run."""

import re
from collections.abc import Iterator
from dataclasses import replace

from core.domain.findings.checks.commands import (
    Category,
    CheckCommand,
    read_check_commands,
    read_named_script,
)
from core.domain.findings.documents import Node, as_list, as_table, as_text, get_node, iter_scalars

_SCRIPT_KEYS = {"run", "script", "command", "commands", "cmd", "cmds", "bash", "pwsh", "test_script"}
_CHECK_STEP_NAME = re.compile(r"(run )?((unit|integration) )?(tests?|lint|type ?check)", re.IGNORECASE)
_FALSE = r"false|0|\$\{\{\s*(false|0)\s*\}\}|(\$\{\{\s*)?false\s*&&[^|]*|[^|]*&&\s*false(\s*\}\})?"
_TRUE = r"true|yes|\$\{\{\s*true\s*\}\}"
# The keys, in GitHub Actions, GitLab, Azure, Buildkite, Woodpecker, Task and Lefthook, that void a job or a step.
_BYPASS_VALUES = {
    "continue-on-error": _TRUE,
    "allow_failure": _TRUE,
    "continueOnError": _TRUE,
    "soft_fail": _TRUE,
    "ignore_error": _TRUE,
    "skip": _TRUE,
    "failure": "ignore",
    "when": "never|manual|false",
    "if": _FALSE,
    "condition": _FALSE,
    "enabled": _FALSE,
}
_ACTIONS: dict[Category, str] = {
    "lint": r"lint|clippy|ruff|pre-commit|black|rustfmt|staticcheck|shellcheck|govulncheck|cargo-deny|audit|analyze",
    "type": "pyright|mypy",
    "test": r"cypress|tarpaulin|workflows/[\w-]*(test|ci)",
}


def read_pipeline(node: Node, keys: tuple[str, ...] = ()) -> list[CheckCommand]:
    """Return the checks below `node`, which `keys` lead to. What voids a job voids its steps."""
    if isinstance(node, list):
        return [command for child in node for command in read_pipeline(child, keys)]
    table = as_table(node)
    name = as_text(table.get("name")) if keys else ""
    keys = (*keys, name) if name else keys
    commands = list(_read_action(table, keys))
    for key, child in table.items():
        if key in _SCRIPT_KEYS:
            script = "\n".join(map(as_text, as_list(child)))
            commands += read_named_script(name if _CHECK_STEP_NAME.fullmatch(name) else "", script, keys)
        commands += read_pipeline(child, (*keys, key))
    for key, pattern in _BYPASS_VALUES.items() if commands else ():
        if re.fullmatch(pattern, value := as_text(table.get(key))[:200], re.IGNORECASE):
            depth = len(keys) - bool(name) if "steps" in table else len(keys)
            return [replace(command, bypass=f"{key}: {value}", bypass_depth=depth) for command in commands]
    return commands


def _read_action(step: dict[str, Node], keys: tuple[str, ...]) -> Iterator[CheckCommand]:
    action = as_text(step.get("uses")).partition("@")[0]
    if action == "actions-rs/cargo":
        arguments = " ".join(as_text(get_node(step, "with", key)) for key in ("command", "args"))
        yield from read_check_commands(f"cargo {arguments}", keys)
    elif category := next((name for name, pattern in _ACTIONS.items() if re.search(pattern, action)), None):
        yield CheckCommand(action, action, category, keys=keys)


def read_pre_commit_hooks(document: Node) -> Iterator[CheckCommand]:
    for repository in as_list(get_node(document, "repos")):
        for hook in as_list(get_node(repository, "hooks")):
            name = as_text(get_node(hook, "id"))
            bypass = "stages: [manual]" if get_node(hook, "stages") == ["manual"] else ""
            for command in read_check_commands(as_text(get_node(hook, "entry"))):
                bypass = bypass or command.bypass
            text = " ".join([name, *(value for _, value in iter_scalars(get_node(hook, "args")))])
            category: Category = "test" if "test" in name.split("-") or name == "pytest" else "lint"
            yield CheckCommand(text, name, category, bypass, (f"id: {name}",))


def read_recipes(text: str) -> Iterator[CheckCommand]:
    """Yield the checks in the recipes of a Makefile or a justfile."""
    target = ""
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        if not line[:1].isspace():
            target = line.partition(":")[0] or target
            continue
        recipe = line.lstrip(" \t@+")
        # $(GO) test, $(PYTEST) and $(MAKE) lint are usually named after their programs.
        script = re.sub(r"\$[({](\w+)[)}]", lambda match: match[1].lower(), recipe.lstrip("-@"))
        for command in read_check_commands(script, (target,)):
            yield replace(command, bypass=f"-{recipe[1:].split()[0]}") if recipe.startswith("-") else command
