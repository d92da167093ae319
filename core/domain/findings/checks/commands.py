"""Recognises the tests, linters and type checkers that a shell script runs, and whether their failure counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

type Category = Literal["test", "lint", "type"]

# The tool of a script that is a check only by its name.
UNKNOWN_TOOL = "(unknown)"

_TOOLS: dict[Category, str] = {
    "test": r"pytest|py\.test|unittest|nosetests|tox|nox|jest|vitest|mocha|ava|tap|karma|jasmine|borp|cypress|rspec"
    r"|phpunit|ctest|gotestsum|nextest|tarpaulin|llvm-cov|miri|runtests\S*",
    "lint": r"ruff|flake8|pylint|black|isort|pycodestyle|pyflakes|bandit|eslint|tslint|xo|standard|oxlint|biome"
    r"|prettier|stylelint|clippy|rustfmt|gofmt|gofumpt|golint|golangci-lint|staticcheck|govulncheck|gosec|rubocop"
    r"|phpcs|shellcheck|codespell|pre-commit|lint-staged|checkstyle\S*|spotbugs\S*|spotless\S*|semgrep|gitleaks",
    "type": r"mypy|pyright|basedpyright|pyrefly|ty|tsc|vue-tsc|tsd|phpstan|psalm",
}
# The subcommands and script names of task runners and compilers.
_TASKS: dict[Category, str] = {
    "type": r"(\S+[:_-])?(type-?check(ing)?|check[:_-]types|types?|typing|mypy|tsc)([:_-]\S+)?",
    "lint": r"(\S+[:_-])?(\w*lint|fmt|vet|audit|deny|clippy|check-?format|format[:_-]check)([:_-]\S+)?",
    "test": r"(\S+[:_-])?((unit|integration)?tests?|spec|e2e|cover(age)?|verify|check)([:_-]\S+)?",
}
_TASK_RUNNERS = re.compile(
    r"npm|yarn|pnpm|bun|deno|make|just|task|mage|rake|go|cargo|cross|mvnw?|gradlew?|dotnet|mix|composer|hatch|pdm"
    r"|poe|invoke|inv|turbo|nx|lerna|grunt|gulp|node|playwright|manage\.py|setup\.py|run-[sp]|npm-run-all|tox|nox"
)
_LAUNCHERS = re.compile(
    r"sudo|time|env|exec|then|do|else|npx|bunx|uvx?|pipx|poetry|pipenv|bundle|run|python[\d.]*|coverage|xvfb-run"
    r"|nyc|c8|cross-env|bash|sh|timeout|\d+\w?|\w+=.*|-.*|\$.*|"
)
_LAUNCHER_OPTION = re.compile(
    r" (--(group|extra|with|python|project|directory|package|source|rcfile)|-[WX]) \S+"
)
_SKIPS_TESTS = re.compile(r"(?<= )(-DskipTests|-Dmaven\.test\.skip|-x test)(=true)?(?!\S)")
_NOT_A_CHECK = re.compile(r"install|add|get|remove|update|upgrade|--version|--notest|--no-run|--write|--fix")
_SEPARATOR = re.compile(r"""("[^"]*+"|'[^']*+'|\$\{\{[^}]*+\}\})|(?<!\S)#.*|(\|\||&&|;|(?<= )&(?= ))""")
_NO_OPERATION = re.compile(
    r"(true|:|exit|echo|printf|cd|set|export|sleep)( |$)|node -e .{0,3}(process.exit.0|$)"
)
_ALWAYS_SUCCEEDS = re.compile(r"(/bin/)?true\b|:(\s|$)|exit 0|echo\b")


@dataclass(frozen=True)
class CheckCommand:
    text: str
    tool: str
    category: Category
    # What keeps its failure from counting, as written: "|| true", "continue-on-error: true".
    bypass: str = ""
    # The keys that lead to it in its file.
    keys: tuple[str, ...] = ()
    # How many of `keys` lead to `bypass`, if not all.
    bypass_depth: int | None = None


def classify_name(name: str) -> Category | None:
    """Return the category of the tool, script or task called `name`."""
    tables = (*_TOOLS.items(), *_TASKS.items())
    return next((category for category, pattern in tables if re.fullmatch(pattern, name)), None)


def classify_command(command: str) -> tuple[str, Category] | None:
    """Return the check that the simple `command` runs and its category, or None if it runs no check."""
    # `${{ env.CARGO }} test` is usually named after its program.
    command = re.sub(r"\$\{\{ *+(?:\w++\.)*+(\w++) *+\}\}", lambda match: match[1].lower(), command)
    words = [word.strip("\"'()@") for word in _LAUNCHER_OPTION.sub("", command).split()[:40]]
    while words and _LAUNCHERS.fullmatch(words[0].rpartition("/")[2] if "=" not in words[0] else words[0]):
        words.pop(0)
    if not words:
        return None
    program, arguments = words[0].rpartition("/")[2], words[1:]
    is_maven, is_gradle = program.startswith("mvn"), program.startswith("gradle")
    if not is_maven and any(_NOT_A_CHECK.fullmatch(word) for word in arguments):
        return None
    if _TASK_RUNNERS.fullmatch(program):
        for word in arguments:
            task = word.removeprefix("--") if program == "node" else word
            if not task.startswith("-") and "/" not in task and (category := classify_name(task)):
                return f"{program} {task}", category
        # These goals run the tests on their way.
        if (is_maven and {"install", "package"} & set(arguments)) or (is_gradle and "build" in arguments):
            return program, "test"
    if "/" in words[0] and (category := classify_name(program.removesuffix(".sh"))):
        return program, category
    return next(((program, name) for name, pattern in _TOOLS.items() if re.fullmatch(pattern, program)), None)


def split_commands(line: str) -> list[tuple[str, str]]:
    """Return each simple command of `line` with the operator after it. A comment is dropped."""
    commands, start = [], 0
    for match in _SEPARATOR.finditer(line):
        if not match[1]:
            commands.append((line[start : match.start()], match[2] or ""))
            start = match.end()
    return [
        (" ".join(text.split()), operator)
        for text, operator in (*commands, (line[start:], ""))
        if text.strip()
    ]


def read_check_commands(script: str, keys: tuple[str, ...] = (), bypass: str = "") -> Iterator[CheckCommand]:
    """Yield the checks that the shell `script` runs. `bypass` applies to all of them."""
    # A script that reads the exit status handles the failure itself.
    handles_status = "$?" in script or "exit 1" in script
    script_bypass = ""
    for line in re.sub(r"\\\r?\n", " ", script).splitlines():
        commands = split_commands(line)
        line_bypass = ""
        if len(commands) > 1 and not handles_status:
            operator, last = commands[-2][1], commands[-1][0]
            if (operator == "||" and _ALWAYS_SUCCEEDS.match(last)) or (
                operator == ";" and last in ("true", "exit 0")
            ):
                line_bypass = f"{operator} {'echo' if last.startswith('echo') else last}"
        for text, _ in commands:
            if text in ("set +e", "set -e") and not handles_status:
                script_bypass = text if text == "set +e" else ""
            elif text == "exit 0" and line == line.lstrip() and commands[0][0] == text:
                script_bypass = text
            elif check := classify_command(text):
                option = match[0] if (match := _SKIPS_TESTS.search(text)) and check[1] == "test" else ""
                yield CheckCommand(text, *check, bypass or line_bypass or script_bypass or option, keys)


def read_named_script(name: str, script: str, keys: tuple[str, ...]) -> list[CheckCommand]:
    """Return the checks that `script` runs. If none is known, its `name` may show that it is one."""
    commands = list(read_check_commands(script, keys))
    category = classify_name(name.lower().removeprefix("run ").replace(" ", "-"))
    if commands or not category:
        return commands
    programs = (text for line in script.splitlines() for text, _ in split_commands(line))
    text = next((text for text in programs if not _NO_OPERATION.match(text)), None)
    bypass = re.search(r"\|\| *(true|exit 0)\s*$", script)
    return (
        [CheckCommand(text, UNKNOWN_TOOL, category, bypass[0].strip() if bypass else "", keys)]
        if text
        else []
    )
