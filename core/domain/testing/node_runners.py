"""Adapters for Vitest, Jest and `node --test`."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from core.domain.testing.report_runner import ReportRunner
from core.domain.testing.runner import MAX_PATTERN_CHARS, Frame, escape_regex
from protocol.testing import MAX_TEST_NAME_CHARS

_SEPARATOR = " > "
_FRAME = re.compile(r"^ +at (?:async )?(?:[^/\n]*? \()?(.+?):(\d{1,9}):\d+\)?(?: \{)?$", re.MULTILINE)
_RUNNER_FRAME = re.compile(r"\n +at .*(?:node_modules/|node:|<anonymous>\)$)[^{\n]*", re.MULTILINE)
_MAJOR_VERSION = re.compile(r'"version": *"(\d{1,4})\.')


class _JavaScriptRunner(ReportRunner):
    def parse_frames(self, details: str) -> Iterator[Frame]:
        for path, line in _FRAME.findall(details):
            yield unquote(path.removeprefix("file://")) if path.startswith("file://") else path, line

    def filter_details(self, details: str) -> str:
        return _RUNNER_FRAME.sub("", details)

    def _find_selected_files(self) -> dict[str, str]:
        return self.context.find_selected_files(_SEPARATOR, "src/app.test.ts > app > starts")

    def _build_name_pattern(self, max_title_count: int | None = None) -> str | None:
        """Return a pattern for the first `max_title_count` titles of the selected tests.

        One pattern applies to all files, so there is none if a whole file is selected.
        """
        alternatives = []
        for name in self._find_selected_files():
            if not (titles := name.split(_SEPARATOR)[1:][:max_title_count]):
                return None
            # Versions differ in how they join titles. A name may be that of a suite, or truncated.
            suffix = "" if len(name) == MAX_TEST_NAME_CHARS else "(?:$| )"
            alternatives.append("(?: | > )".join(map(escape_regex, titles)) + suffix)
        pattern = f"^ ?(?:{'|'.join(alternatives)})"
        return pattern if alternatives and len(pattern) <= MAX_PATTERN_CHARS else None

    def _append_options(self, command: list[str], options: list[str]) -> list[str]:
        """Return `command` with `options` and the name pattern, passed through its package manager."""
        if command[:2] == ["pnpm", "test"]:
            # The short form rejects options that pnpm does not know.
            command = ["pnpm", "run", *command[1:]]
        # npm consumes options unless they follow "--". The other package managers forward them.
        separator = ["--"] if os.path.basename(command[0]) == "npm" and "--" not in command else []
        pattern = self._build_name_pattern()
        return [*command, *separator, *options, *([f"--testNamePattern={pattern}"] if pattern else [])]


class VitestRunner(_JavaScriptRunner):
    def build_argv(self, command: list[str]) -> list[str]:
        options = [
            "--run",
            "--reporter=default",
            f"--reporter={self.context.run_directory}/vitest_reporter.mjs",
        ]
        version = _MAJOR_VERSION.search(self.context.read_file("node_modules/vitest/package.json"))
        # Before version 3 this option is an error, and only a failure has a line.
        if version and int(version[1]) >= 3:
            options.append("--includeTaskLocation")
        return [*self._append_options(command, options), *sorted(set(self._find_selected_files().values()))]


class JestRunner(_JavaScriptRunner):
    def build_argv(self, command: list[str]) -> list[str]:
        reporters = ["--reporters=default", f"--reporters={self.context.run_directory}/jest_reporter.cjs"]
        # `--reporters` takes every argument up to the next option.
        options = [*reporters, "--testLocationInResults", "--watchAll=false"]
        files = sorted(set(self._find_selected_files().values()))
        return [*self._append_options(command, options), *(f"^{escape_regex(file)}$" for file in files)]


class NodeTestRunner(_JavaScriptRunner):
    """Node reads no option after a script's file arguments, so the options go in NODE_OPTIONS."""

    def build_argv(self, command: list[str]) -> list[str]:
        return command

    def build_environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        options = []
        for reporter in ("spec", f"file://{quote(self.context.run_directory)}/node_test_reporter.mjs"):
            options += [f"--test-reporter={reporter}", "--test-reporter-destination=stdout"]
        # A subtest runs only if its top-level test matches.
        if pattern := self._build_name_pattern(max_title_count=1):
            options.append(json.dumps(f"--test-name-pattern={pattern}", ensure_ascii=False))
        return {"NODE_OPTIONS": " ".join([inherited.get("NODE_OPTIONS", ""), *options]).strip()}
