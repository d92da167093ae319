"""Adapters for pytest, unittest and Django's test command."""

import glob
import os
import re
import signal
from collections.abc import Iterator, Mapping

from core.domain.testing.report_runner import ReportRunner
from core.domain.testing.runner import Frame
from protocol.errors import WorkbenchError

# A frame in Python's format, which an exception group prefixes with "|", or in pytest's.
_FRAME = re.compile(r'^(?:E?[ |]+File "(.+)", line (\d{1,9})|([^\s>].*?):(\d{1,9}):(?: |$))', re.MULTILINE)


class _PythonRunner(ReportRunner):
    # KeyboardInterrupt runs the teardown, and gives the stack of a test that hangs.
    stop_signal = signal.SIGINT

    def parse_frames(self, details: str) -> Iterator[Frame]:
        for native_path, native_line, path, line in reversed(_FRAME.findall(details)):
            yield native_path or path, native_line or line

    def _insert_hook(self, command: list[str], index: int) -> list[str]:
        """Return `command` with the unittest hook as the script, before the argument at `index`."""
        return [*command[:index], f"{self.context.run_directory}/workbench_unittest.py", *command[index:]]


class PytestRunner(_PythonRunner):
    def build_argv(self, command: list[str]) -> list[str]:
        files = self.context.find_selected_files("::", "tests/test_app.py::test_start")
        # With "./", a path can be neither an option nor an `@file` of options.
        paths = sorted({f"./{os.path.relpath(file, self.context.cwd)}" for file in files.values()})
        # `env PYTHONPATH=src pytest` would hide the plugin.
        command = [
            f"{argument}{os.pathsep}{self.context.run_directory}"
            if argument.startswith("PYTHONPATH=")
            else argument
            for argument in command
        ]
        return [*command, "--continue-on-collection-errors", *paths] if paths else command

    def build_environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        return {"PYTEST_PLUGINS": f"{inherited.get('PYTEST_PLUGINS', '')},workbench_pytest".lstrip(",")}


class UnittestRunner(_PythonRunner):
    def build_argv(self, command: list[str]) -> list[str]:
        for index in range(len(command)):
            if command[index : index + 2] == ["-m", "unittest"]:
                return self._insert_hook(command, index)
        raise _make_argv_error("unittest", "-m unittest", command)


class DjangoRunner(_PythonRunner):
    def build_argv(self, command: list[str]) -> list[str]:
        # Unlike a label, a pattern that matches nothing is not an error.
        names = map(glob.escape, self.context.selected_tests)
        patterns = [f"-k={pattern}" for name in names for pattern in (f"*{name}", f"{name}.*")]
        for index, argument in enumerate(command):
            if index and os.path.basename(argument) == "manage.py":
                return [*self._insert_hook(command, index), *patterns]
        raise _make_argv_error("django", "python manage.py", command)


def _make_argv_error(runner_name: str, required: str, command: list[str]) -> WorkbenchError:
    return WorkbenchError(
        "INVALID_REQUEST",
        f"With `runner` {runner_name!r}, `argv` must contain `{required}`; it is {' '.join(command)[:200]!r}.",
    )
