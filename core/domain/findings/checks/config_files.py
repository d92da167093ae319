"""Reads the check settings and check commands of each known configuration file."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from xml.etree import ElementTree

from core.domain.findings.checks.commands import CheckCommand, read_check_commands, read_named_script
from core.domain.findings.checks.pipelines import read_pipeline, read_pre_commit_hooks, read_recipes
from core.domain.findings.checks.script_config import parse_script_config
from core.domain.findings.config_text import PathTable
from core.domain.findings.documents import (
    Node,
    as_list,
    as_table,
    as_text,
    get_node,
    iter_scalars,
    parse_ini,
    parse_json,
    parse_toml,
    parse_xml,
    parse_yaml,
    strip_gradle_comments,
)


@dataclass(frozen=True)
class Setting:
    tool: str
    keys: tuple[str, ...]
    value: str


type ConfigEntry = Setting | CheckCommand
type ConfigReader = Callable[[str], Iterator[ConfigEntry]]

_PACKAGE_JSON_TOOLS = {"eslintConfig": "eslint"} | {
    name: name for name in ("jest", "nyc", "c8", "mocha", "xo", "standard", "stylelint")
}


def _read_settings(tool: str, node: Node | None, prefix: tuple[str, ...] = ()) -> Iterator[ConfigEntry]:
    for keys, value in iter_scalars(node, prefix):
        if tool == "pytest" and keys[-1:] == ("addopts",):
            continue
        yield Setting(tool, keys, value)
    if tool == "pytest":
        options = (value for keys, value in iter_scalars(node) if keys[-1:] == ("addopts",))
        yield Setting(tool, ("addopts",), " ".join(options))


def _read_file(tool: str, parse: Callable[[str], Node], text: str) -> Iterator[ConfigEntry]:
    return _read_settings(tool, parse(text))


def _parse_json_or_yaml(text: str) -> Node:
    return parse_json(text) if text.lstrip().startswith(("{", "/")) else parse_yaml(text)


def _read_pyproject(text: str) -> Iterator[ConfigEntry]:
    for tool, node in as_table(get_node(parse_toml(text), "tool")).items():
        table = dict(as_table(node))
        if tool == "mypy":
            for override in as_list(table.pop("overrides", [])):
                for module in as_list(get_node(override, "module")):
                    yield from _read_settings(tool, override, (as_text(module),))
        elif tool == "pytest":
            table |= as_table(table.pop("ini_options", {}))
        yield from _read_settings(tool.removeprefix("based"), table)
        for keys, value in iter_scalars(table):
            if {"scripts", "tasks"} & set(keys):
                yield from read_check_commands(value, keys)


def _read_ini(default_tool: str, text: str) -> Iterator[ConfigEntry]:
    """Read an INI file. `default_tool` owns all sections, if the file is one tool's own."""
    for section, table in as_table(parse_ini(text)).items():
        name, _, qualifier = re.sub(r"^(mypy|pylint)[-.]", r"\1:", section.removeprefix("tool:")).partition(
            ":"
        )
        if default_tool and name != default_tool:
            name, qualifier = default_tool, section
        if name == "testenv":
            yield from _read_settings("tox", table, (section,))
            for line in as_text(get_node(table, "commands")).splitlines():
                command = re.sub(r"^[\w!,{}-]+: ", "", line).replace("{envpython}", "python")
                bypass = command[:12] if command.startswith("-") else ""
                yield from read_check_commands(command.lstrip("- "), (section,), bypass)
        else:
            yield from _read_settings(name, table, (qualifier,) if qualifier else ())


def _read_package_json(text: str) -> Iterator[ConfigEntry]:
    document = as_table(parse_json(text))
    for key, tool in _PACKAGE_JSON_TOOLS.items():
        yield from _read_settings(tool, document.get(key))
    yield from _read_settings("eslint", document.get("eslintIgnore"), ("ignores",))
    for name, script in as_table(document.get("scripts")).items():
        yield from read_named_script(name, as_text(script), ("scripts", f'"{name}"'))


def _read_ci_file(text: str) -> Iterator[ConfigEntry]:
    document = parse_yaml(text)
    triggers = get_node(document, "on")
    is_manual = list(as_table(triggers) or as_list(triggers)) == ["workflow_dispatch"]
    for command in read_pipeline(document):
        yield replace(command, bypass="on: workflow_dispatch", bypass_depth=0) if is_manual else command
    for key in ("language", "matrix", "jobs") if get_node(document, "language") else ():
        yield from _read_settings("travis", get_node(document, key), (key,))


def _read_pre_commit(text: str) -> Iterator[ConfigEntry]:
    document = as_table(parse_yaml(text))
    yield from read_pre_commit_hooks(document)
    yield from _read_settings("pre-commit", document)


def _read_ignore_file(text: str) -> Iterator[ConfigEntry]:
    lines = (line.strip() for line in text.splitlines())
    return (Setting("eslint", ("ignores",), line) for line in lines if line and not line.startswith("#"))


def _read_pom(text: str) -> Iterator[ConfigEntry]:
    def convert_element(element: ElementTree.Element) -> Node:
        children: list[Node] = [{child.tag.rpartition("}")[2]: convert_element(child)} for child in element]
        # A plugin's settings are keyed by its name, and a profile's by its id.
        name = element.findtext("{*}artifactId") if element.tag.endswith("plugin") else None
        return {name: children} if name else children or (element.text or "").strip()

    root = parse_xml(text)
    # A profile applies only when it is selected.
    for profiles in root.findall("{*}profiles"):
        root.remove(profiles)
    return _read_settings("maven", convert_element(root))


def _read_gradle(text: str) -> Iterator[ConfigEntry]:
    code = strip_gradle_comments(text)
    names = r"ignoreFailures|abortOnError|allWarningsAsErrors|excludeTestsMatching|excludeTags|minimum|test\.enabled"
    yield Setting("gradle", (), "")
    for name, value in re.findall(
        rf"""\b(?:is)?({names})(?:\.set)?[ =("']++([^\s"')]+)""", code, re.IGNORECASE
    ):
        yield Setting("gradle", (name,), value)
    if re.search(r"\b[tT]est\b[^{}\n]{0,20}\{[^{}]{0,500}?\benabled *= *false", code):
        yield Setting("gradle", ("test", "enabled"), "false")


_SCRIPT = r"[cm]?[jt]s"
_READERS = PathTable[ConfigReader](
    (
        r"(\.(github|gitea|forgejo)/workflows/[^/]+|\.gitlab-ci|\.gitlab/.+|\.circleci/config|\.travis|\.?appveyor"
        r"|azure-pipelines|\.buildkite/.+|\.drone|\.woodpecker(/.+)?|bitbucket-pipelines|\.?lefthook|Taskfile"
        r"|\.github/actions/.+)\.ya?ml",
        _read_ci_file,
    ),
    (r"\.pre-commit-config\.ya?ml", _read_pre_commit),
    (r"(GNUm|M|m)akefile|\.?[jJ]ustfile", read_recipes),
    (r"\.husky/[\w-]+|(scripts?|ci|bin)/(run[_-])?(tests?|lint|check|ci)(\.sh)?", read_check_commands),
    (r"pyproject\.toml", _read_pyproject),
    (r"setup\.cfg|tox\.ini|\.?pytest\.ini|\.?mypy\.ini|\.flake8", partial(_read_ini, "")),
    (r"\.coveragerc", partial(_read_ini, "coverage")),
    (r"\.?pylintrc", partial(_read_ini, "pylint")),
    (r"\.?ruff\.toml", partial(_read_file, "ruff", parse_toml)),
    (r"pyrightconfig\.json", partial(_read_file, "pyright", parse_json)),
    (r"\.?codecov\.ya?ml", partial(_read_file, "codecov", parse_yaml)),
    (r"package\.json", _read_package_json),
    (r"[tj]sconfig[\w.-]*\.json", partial(_read_file, "typescript", parse_json)),
    (r"\.eslintrc(\.json|\.ya?ml)?", partial(_read_file, "eslint", _parse_json_or_yaml)),
    (rf"(\.eslintrc|eslint\.config)\.{_SCRIPT}", partial(_read_file, "eslint", parse_script_config)),
    (r"\.eslintignore", _read_ignore_file),
    (rf"xo\.config\.{_SCRIPT}", partial(_read_file, "xo", parse_script_config)),
    (r"biome\.jsonc?", partial(_read_file, "biome", parse_json)),
    (r"(\.oxlintrc|tslint)\.json", partial(_read_file, "oxlint", parse_json)),
    (r"jest\.config\.json", partial(_read_file, "jest", parse_json)),
    (rf"jest\.config\.{_SCRIPT}", partial(_read_file, "jest", parse_script_config)),
    (rf"vite(st)?\.config\.{_SCRIPT}", partial(_read_file, "vitest", parse_script_config)),
    (rf"next\.config\.{_SCRIPT}", partial(_read_file, "next", parse_script_config)),
    (r"\.(nyc|c8)rc(\.json|\.ya?ml)?", partial(_read_file, "nyc", _parse_json_or_yaml)),
    (r"\.mocharc\.(jsonc?|ya?ml)", partial(_read_file, "mocha", _parse_json_or_yaml)),
    (r"\.golangci\.ya?ml", partial(_read_file, "golangci-lint", parse_yaml)),
    (r"\.golangci\.toml", partial(_read_file, "golangci-lint", parse_toml)),
    (r"Cargo\.toml", partial(_read_file, "cargo", parse_toml)),
    (r"deny\.toml|audit\.toml", partial(_read_file, "cargo-deny", parse_toml)),
    (r"\.rubocop\.ya?ml", partial(_read_file, "rubocop", parse_yaml)),
    (r"pom\.xml", _read_pom),
    (r"build\.gradle(\.kts)?", _read_gradle),
)


def find_config_reader(path: str) -> ConfigReader | None:
    """Return the reader of the file at `path`, or None if it configures no check."""
    return _READERS.find_value(path)
