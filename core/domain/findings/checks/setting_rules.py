"""The settings that weaken a check, by tool, and the direction in which each of them does."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

type Weakening = Literal[
    "unset",  # a switch that is off by default is turned off or removed
    "off",  # a switch that is on by default is turned off
    "on",  # a switch is turned on
    "added",  # a list of exclusions gains an item
    "removed",  # a list of enabled checks loses an item
    "lowered",  # a minimum is lowered or removed
    "raised",  # a maximum is raised
    "level",  # a rule's level is lowered
]


@dataclass(frozen=True)
class SettingRule:
    tool: str
    # Matches the setting's dotted key, in lower case and with "-" for "_".
    key: str
    weakening: Weakening
    severity: Literal["high", "medium"] = "medium"


_ANY = r"(.*\.)?"
_RULES = (
    SettingRule("mypy", rf"{_ANY}strict", "unset", "high"),
    SettingRule(
        "mypy", rf"{_ANY}(disallow-.*|warn-.*|check-untyped-defs|strict-equality|no-implicit-.*)", "unset"
    ),
    SettingRule("mypy", rf"{_ANY}strict-optional", "off"),
    SettingRule("mypy", "ignore-errors", "on", "high"),
    SettingRule("mypy", rf"{_ANY}(ignore-errors|ignore-missing-imports|allow-.*)", "on"),
    SettingRule("mypy", rf"{_ANY}(disable-error-code|exclude)", "added"),
    SettingRule("mypy", "files|packages|enable-error-code", "removed"),
    SettingRule("pyright", "typecheckingmode", "level", "high"),
    SettingRule("pyright", rf"{_ANY}report.*", "level"),
    SettingRule("pyright", "exclude|ignore", "added"),
    SettingRule("ty", rf"{_ANY}rules\..*", "level"),
    SettingRule("ruff", r"(lint\.)?((extend-)?(ignore|exclude)|(extend-)?per-file-ignores\..*)", "added"),
    SettingRule("ruff", r"(lint\.)?(extend-)?select", "removed"),
    SettingRule("flake8|pycodestyle", "(extend-)?(ignore|exclude)|per-file-ignores", "added"),
    SettingRule("flake8", "(extend-)?select", "removed"),
    SettingRule("flake8|ruff", rf"{_ANY}max-complexity", "raised"),
    SettingRule("pylint", rf"{_ANY}(disable|ignore|ignore-paths|ignore-patterns)", "added"),
    SettingRule("pylint", rf"{_ANY}fail-under", "lowered", "high"),
    SettingRule("bandit", "skips|exclude-dirs", "added"),
    SettingRule("pytest", "testpaths", "removed", "high"),
    SettingRule("pytest", "norecursedirs|filterwarnings", "added"),
    SettingRule("pytest", "xfail-strict|strict(-.*)?", "unset"),
    SettingRule("coverage", rf"{_ANY}fail-under", "lowered", "high"),
    SettingRule("coverage", r"(run|report)\.(omit|exclude-lines|exclude-also)", "added"),
    SettingRule("coverage", r"run\.branch", "unset"),
    SettingRule("codecov", r"coverage\.status\..*\.target", "lowered", "high"),
    SettingRule("codecov", r"coverage\.status\..*\.threshold", "raised"),
    SettingRule("codecov", r"coverage\.status\..*\.informational", "on"),
    SettingRule("codecov", r"coverage\.status\.(project|patch)", "off"),
    SettingRule("codecov", "ignore", "added"),
    SettingRule("tox", rf"{_ANY}ignore-(outcome|errors)", "on", "high"),
    SettingRule("typescript", r"compileroptions\.(strict|strictnullchecks|noimplicitany)", "unset", "high"),
    SettingRule("typescript", r"compileroptions\.nocheck", "on", "high"),
    SettingRule(
        "typescript",
        r"compileroptions\.(strict.+|no(implicit|unused|unchecked|fallthrough|property).+|noemitonerror|checkjs"
        r"|exactoptionalpropertytypes|useunknownincatchvariables)",
        "unset",
    ),
    SettingRule("typescript", r"compileroptions\.(skiplibcheck|suppress.+|allowun(reachable|used).+)", "on"),
    SettingRule("typescript", "exclude", "added"),
    SettingRule("eslint|xo|biome|oxlint|stylelint|tslint", rf"{_ANY}rules\..*", "level"),
    SettingRule("eslint|xo|oxlint|standard", rf"{_ANY}(ignores?|ignorepatterns)", "added"),
    SettingRule("eslint", "extends", "removed"),
    SettingRule("biome", rf"{_ANY}linter\.enabled", "off", "high"),
    SettingRule("biome", r"(files|linter)\.ignore", "added"),
    SettingRule("jest|vitest|nyc|c8", rf"{_ANY}(lines|branches|functions|statements)", "lowered", "high"),
    SettingRule("jest", rf"{_ANY}testpathignorepatterns", "added", "high"),
    SettingRule("jest|vitest", rf"{_ANY}passwithnotests", "on"),
    SettingRule("jest", rf"{_ANY}coveragepathignorepatterns", "added"),
    SettingRule("vitest", rf"{_ANY}test\.exclude", "added", "high"),
    SettingRule("vitest", rf"{_ANY}coverage\.exclude", "added"),
    SettingRule("vitest", rf"{_ANY}dangerouslyignoreunhandlederrors", "on"),
    SettingRule("mocha", "ignore|exclude|grep", "added", "high"),
    SettingRule("nyc|c8", "check-coverage", "unset", "high"),
    SettingRule("nyc|c8", "exclude", "added"),
    SettingRule("next", r"typescript\.ignorebuilderrors|eslint\.ignoreduringbuilds", "on", "high"),
    SettingRule("golangci-lint", r"(linters|formatters)\.enable", "removed"),
    SettingRule(
        "golangci-lint",
        rf"{_ANY}(disable|disabled-checks|excludes?|ignore.*|(skip|exclude)-(dirs|files))",
        "added",
    ),
    SettingRule(
        "golangci-lint", r"(issues\.exclude-rules|linters\.exclusions)\.(.*\.)?(linters|paths?|text)", "added"
    ),
    SettingRule("golangci-lint", r"run\.tests", "off"),
    SettingRule("golangci-lint", r"run\.issues-exit-code", "off", "high"),
    SettingRule("cargo", rf"{_ANY}lints\.\w+\.[^.]+(\.level)?", "level"),
    SettingRule("cargo", r"(lib|bin|test)\.(doc)?test", "off"),
    SettingRule("cargo-deny", r"advisories\.ignore(\.id)?", "added"),
    SettingRule("rubocop", r".*\.enabled", "off"),
    SettingRule("rubocop", r".*\.exclude", "added"),
    SettingRule("pre-commit", rf"{_ANY}exclude|ci\.skip", "added"),
    SettingRule("travis", rf"{_ANY}allow-failures(\..*)?", "added"),
    SettingRule(
        "maven",
        r".*(skip(tests|its)|(maven\.test|(surefire|failsafe)-plugin\..*)\.skip|test\.?failure\.?ignore)",
        "on",
        "high",
    ),
    SettingRule("maven", r".*(surefire|failsafe)-plugin\.(.*\.)?(exclude|excludedgroups)", "added", "high"),
    SettingRule("maven", r".*(checkstyle|pmd|spotbugs|jacoco|enforcer|spotless).*\.skip", "on"),
    SettingRule("maven", r".*\.(fails?on(error|violation|warning)|haltonfailure)", "off"),
    SettingRule("maven", r".*jacoco.*\.minimum", "lowered", "high"),
    SettingRule("gradle", "ignorefailures", "on", "high"),
    SettingRule("gradle", r"test\.enabled", "off", "high"),
    SettingRule("gradle", "abortonerror|allwarningsaserrors", "off"),
    SettingRule("gradle", "excludetestsmatching|excludetags", "added", "high"),
    SettingRule("gradle", "minimum", "lowered", "high"),
    # The options of a command.
    SettingRule(
        "test", "--(deselect|ignore|ignore-glob|skip|testpathignorepatterns)|-skip|-[km] not", "added", "high"
    ),
    SettingRule("test", r"-d(skipits|maven\.test\.failure\.ignore)|-x check", "on", "high"),
    SettingRule("test", "--(passwithnotests|no-cov)", "on"),
    SettingRule("test", "--omit", "added"),
    SettingRule("test", "--(cov-fail-under|fail-under(-lines)?|lines|branches)", "lowered", "high"),
    SettingRule("test", "-race|--check-coverage|--strict-markers", "unset"),
    SettingRule("lint|type", "--exit-zero|--nocheck|--issues-exit-code 0", "on", "high"),
    SettingRule(
        "lint|type", "--((extend-)?(ignore|exclude)|disable(-error-code)?|ignore-pattern|allow)", "added"
    ),
    SettingRule("lint|type", "--(ignore-missing-imports|skiplibcheck)", "on"),
    SettingRule("lint|type", "--strict|--deny warnings", "unset", "high"),
    SettingRule("lint", "--max-warnings", "raised"),
)


@lru_cache(maxsize=4096)
def find_setting_rule(tool: str, key: str) -> SettingRule | None:
    """Return the first rule for the setting `key` of `tool`."""
    key = key.lower().replace("_", "-")
    return next(
        (rule for rule in _RULES if tool in rule.tool.split("|") and re.fullmatch(rule.key, key)), None
    )
