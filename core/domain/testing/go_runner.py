"""The adapter for `go test`, which parses the events of `-json`."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from core.domain.testing.runner import (
    MAX_DETAILS_CHARS,
    MAX_PATTERN_CHARS,
    LineBuffer,
    RunContext,
    Runner,
    SourceLocation,
    create_test_case,
    escape_regex,
    make_test_name_error,
    truncate_middle,
)
from protocol.testing import OutputStream, TestCase, TestStatus

_STATUSES: dict[str, TestStatus] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_PACKAGE = r"\w(?:[\w~/-]|\.(?!\.))*"
_TEST_NAME = re.compile(rf"(?:({_PACKAGE})::)?((?:Test|Example|Fuzz)[^/.]*(?:/.*)?)|({_PACKAGE})")
_FILTER_FLAG = re.compile(r"--?(?:run|skip|short|tags)\b")
_PROGRESS_LINE = re.compile(r"=== (?:RUN|PAUSE|CONT|NAME) ")
_STATUS_LINE = re.compile(r" *--- (?:PASS|FAIL|SKIP): |(?:FAIL|PASS|ok)\s")
_LOG_LINE = re.compile(r"^([^\s:]+\.go):(\d{1,9}):(?:\d+:)? *(.*)", re.MULTILINE)
_PANIC = re.compile(r"^(?:panic|fatal error): .*?(?= \[recovered|$)", re.MULTILINE)
_FRAME = re.compile(r"^\t(/.+\.go):(\d{1,9})", re.MULTILINE)
# testify leaves the log line empty, and gives its message below.
_TESTIFY_MESSAGE = re.compile(r"^\s+Error: +\t(.*)", re.MULTILINE)


class _Event(BaseModel):
    """A line of `go test -json`."""

    Action: str
    Package: str = ""
    ImportPath: str = ""
    FailedBuild: str = ""
    Test: str = ""
    Output: str = ""
    OutputType: str = ""
    Elapsed: float | None = None


@dataclass(slots=True)
class _TestState:
    status: TestStatus | None = None
    elapsed_seconds: float | None = None
    output: str = ""
    # The part of `output` that `t.Error` and `t.Fatal` wrote.
    error_output: str = ""


class GoRunner(Runner):
    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._line_buffer = LineBuffer()
        # Keyed by package and test name. The package itself has the empty name.
        self._tests: defaultdict[tuple[str, str], _TestState] = defaultdict(_TestState)
        self._build_output: defaultdict[str, str] = defaultdict(str)

    def build_argv(self, command: list[str]) -> list[str]:
        packages, patterns = set(), []
        for name in self.context.selected_tests:
            if not (match := _TEST_NAME.fullmatch(name)):
                raise make_test_name_error(name, "example.com/app::TestStart")
            packages.add(match[1] or match[3] or "./...")
            patterns.append(match[2] and "/".join(f"^{escape_regex(part)}$" for part in match[2].split("/")))
        # One pattern applies to all packages, so there is none if a whole package is selected.
        pattern = "|".join(patterns) if all(patterns) else ""
        self._read_flags(command)
        argv: list[str] = []
        for argument in command:
            argv += sorted(packages) if packages and argument == "./..." else [argument]
        return [*argv, "-json", *([f"-run={pattern}"] if 0 < len(pattern) <= MAX_PATTERN_CHARS else [])]

    def build_environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        self._read_flags(inherited.get("GOFLAGS", "").split())
        return {}

    def process_output(self, stream: OutputStream, chunk: bytes) -> bytes:
        if stream != "stdout":
            return chunk
        return b"".join(map(self._process_line, self._line_buffer.feed_chunk(chunk)))

    def parse_results(self, report: bytes) -> Iterator[TestCase]:
        for (package, _), test in self._tests.items():
            # A benchmark that passes has no event of its own for that.
            if (parent := self._tests.get((package, ""))) and parent.status == "passed":
                test.status = test.status or "passed"
        failed = [key for key, test in self._tests.items() if key[1] and test.status in ("failed", None)]
        parents = {(package, parent) for package, name in failed for parent in _iter_parent_names(name)}
        for (package, name), test in self._tests.items():
            has_only_child_failures = (package, name) in parents and not (name and test.output.strip())
            if not has_only_child_failures and (name or test.status == "failed"):
                yield self._create_test_case(package, name, test)

    def _read_flags(self, flags: list[str]) -> None:
        self.stops_on_failure |= any("-failfast" in flag for flag in flags)
        self.filter = " ".join([*self.filter.split(), *filter(_FILTER_FLAG.match, flags)])

    def _process_line(self, line: bytes) -> bytes:
        """Apply the event in `line`, and return the text to display for it."""
        try:
            event = _Event.model_validate_json(line)
        except ValidationError:
            return line + b"\n"
        text = event.Output
        if event.ImportPath:
            self._build_output[event.ImportPath] = _append_output(self._build_output[event.ImportPath], text)
            return text.encode()
        test = self._tests[event.Package, event.Test]
        if event.Action in _STATUSES:
            # With `-count`, one failure fails the test.
            if test.status != "failed":
                test.status, test.elapsed_seconds = _STATUSES[event.Action], event.Elapsed
            build_output = self._build_output.get(event.FailedBuild, "")
            test.output = "" if test.status == "passed" else build_output + test.output
        elif _PROGRESS_LINE.match(text):
            return b""
        elif not _STATUS_LINE.match(text):
            test.output = _append_output(test.output, text)
            if event.OutputType.startswith("error"):
                test.error_output = _append_output(test.error_output, text)
        return text.encode()

    def _create_test_case(self, package: str, name: str, test: _TestState) -> TestCase:
        output, error_output = (re.sub("(?m)^    ", "", text) for text in (test.output, test.error_output))
        message, location = None, None
        if panic := _PANIC.search(output):
            self.stops_on_failure = True
            message, location = panic[0], self.context.find_location(_FRAME.findall(output))
        elif test.status and (log_lines := _LOG_LINE.findall(error_output or output)):
            # A compiler's first error is the cause. A skip reason is the last log line.
            path, line, message = log_lines[0 if error_output or not name else -1]
            message = message or "".join(_TESTIFY_MESSAGE.findall(error_output or output)[:1])
            location = self._find_location(package, path, line)
        return create_test_case(
            f"{package}::{name}" if name else package,
            package,
            test.status,
            duration_ms=test.elapsed_seconds and test.elapsed_seconds * 1000,
            message=message,
            details=textwrap.dedent(output),
            location=location,
        )

    def _find_location(self, package: str, path: str, line: str) -> SourceLocation | None:
        """Resolve `path`, a base name in a log line, by trying each suffix of `package` as its directory."""
        parts = package.split("/")
        frames = (("/".join([*parts[start:], path]), line) for start in range(len(parts) + 1))
        return self.context.find_location(frames)


def _append_output(output: str, text: str) -> str:
    output += text
    return truncate_middle(output, 2 * MAX_DETAILS_CHARS) if len(output) > 4 * MAX_DETAILS_CHARS else output


def _iter_parent_names(name: str) -> Iterator[str]:
    """Yield the names of the parent tests of `name`, then "" for its package."""
    while name:
        name = name.rpartition("/")[0]
        yield name
