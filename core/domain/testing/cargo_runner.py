"""The adapter for `cargo test`, which parses libtest's text: stable Rust has no other report format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from core.domain.testing.runner import (
    MAX_DETAILS_CHARS,
    RUN_FAILURE_NAME,
    LineBuffer,
    RunContext,
    Runner,
    SourceLocation,
    create_test_case,
    make_test_name_error,
    sanitize_text,
)
from protocol.testing import OutputStream, TestCase, TestStatus

_STATUSES: dict[str, TestStatus] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_TARGET_LINE = re.compile(r" +(?:Running (?:unittests )?(.+) \(.*?([^/]+)-[0-9a-f]+\)|Doc-tests .*)")
_START_LINE = re.compile(r"running (\d{1,9}) tests?")
_MODE = r"(?: - (?:should panic|compile fail|compile))?"
_STATUS_LINE = re.compile(rf"test (.+?){_MODE} \.\.\. (ok|FAILED|ignored)(?:, (.*))?")
_RUNNING_LINE = re.compile(rf"test (.+?){_MODE} (?:\.\.\. |has been running for over \d+ seconds)")
_CAPTURE_HEADING = re.compile(rf"---- (.+?){_MODE} stdout ----")
_DOC_TEST_NAME = re.compile(r"(\w.*\.\w+) - (?:(\w\S*).* )?\(line (\d{1,9})\)")
_PANIC = re.compile(r"panicked at (.+):(\d{1,9}):\d+:\n(.*)")
_FRAME = re.compile(r"\bat (\S+\.rs):(\d{1,9}):\d+")
_STACK_OVERFLOW = re.compile(r"^thread '(.+)'.* has overflowed its stack", re.MULTILINE)
_EXIT_REASON = re.compile(r"process didn't exit successfully: .* \((.+)\)$", re.MULTILINE)
_ERROR_HEADING = re.compile(r"error(?:\[\w+\])?: ")
_ERROR_LOCATION = re.compile(r"^ *--> ((.+):(\d{1,9}):\d+)$", re.MULTILINE)
_MAX_COMPILE_ERRORS = 100


@dataclass
class _Target:
    """What cargo wrote to stderr for one test binary."""

    name: str = ""
    stderr: str = ""


@dataclass
class _Binary:
    """What one test binary wrote to stdout."""

    test_count: int
    is_finished: bool = False
    # The status and skip reason of each test. The status is None while the test runs.
    outcomes: dict[str, tuple[TestStatus | None, str | None]] = field(default_factory=dict)
    captured_output: dict[str, str] = field(default_factory=dict)


class CargoRunner(Runner):
    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._line_buffers = {"stdout": LineBuffer(), "stderr": LineBuffer()}
        self._targets: list[_Target] = []
        self._binaries: list[_Binary] = []
        self._captured_test: str | None = None
        self._compile_errors: list[str] = []
        self._is_in_compile_error = False

    def build_argv(self, command: list[str]) -> list[str]:
        self.stops_on_failure = "--no-fail-fast" not in command
        filters, options = [], ["--exact"]
        for name in self.context.selected_tests:
            if doc_test := _DOC_TEST_NAME.fullmatch(name):
                # rustdoc splits a filter at its spaces, so only a part of the name can be given.
                name, options = doc_test[2] or doc_test[1], []
            if not re.fullmatch(r"\w\S*", name):
                raise make_test_name_error(name, "parser::tests::reads_numbers")
            filters.append(name)
        return [*command, *([] if "--" in command else ["--"]), *options, *filters] if filters else command

    def process_output(self, stream: OutputStream, chunk: bytes) -> bytes:
        parse_line = self._parse_stdout_line if stream == "stdout" else self._parse_stderr_line
        for line in self._line_buffers[stream].feed_chunk(chunk):
            parse_line(sanitize_text(line.decode(errors="replace")))
        return chunk

    def parse_results(self, report: bytes) -> Iterator[TestCase]:
        yield from self._parse_compile_errors()
        # A target with a custom harness has no libtest output, which would misalign the two lists.
        targets = iter(self._targets if len(self._targets) <= len(self._binaries) else [])
        for binary in self._binaries:
            target = next(targets, _Target())
            crash = None if binary.is_finished else _describe_crash(binary, target)
            if crash:
                yield crash
            for name in binary.outcomes:
                if not crash or name != crash.name:
                    yield self._create_test_case(name, binary, target)

    def _parse_compile_errors(self) -> Iterator[TestCase]:
        # A library and its tests are compiled separately, and report the same errors.
        errors = {
            match[1]: (match, text)
            for text in self._compile_errors
            if (match := _ERROR_LOCATION.search(text))
        }
        for position, (match, text) in errors.items():
            location = self.context.find_location([(match[2], match[3])])
            yield create_test_case(
                f"{RUN_FAILURE_NAME} {position}", match[2], "failed", details=text, location=location
            )

    def _create_test_case(self, name: str, binary: _Binary, target: _Target) -> TestCase:
        status, skip_reason = binary.outcomes[name]
        output = binary.captured_output.get(name, "")
        details = output.partition("\nstack backtrace:")[0]
        panic, doc_test = _PANIC.search(details), _DOC_TEST_NAME.fullmatch(name)
        if status == "failed" and not binary.is_finished:
            details = details or "The test binary ended before it printed this failure. Run the test alone."
        return create_test_case(
            name,
            doc_test[1] if doc_test else target.name,
            # Uncaptured output can split the line that has the status of a passed test.
            status or ("passed" if binary.is_finished else None),
            message=panic[3] if panic else skip_reason,
            details=details,
            # The line numbers in a doc test's panic are those of a generated file.
            location=SourceLocation(self.context.find_file(doc_test[1]), int(doc_test[3]))
            if doc_test
            else self.context.find_location(_FRAME.findall(output)),
        )

    def _parse_stderr_line(self, line: str) -> None:
        if match := _TARGET_LINE.fullmatch(line):
            self._targets.append(_Target(f"{match[2]} ({match[1]})" if match[1] else ""))
        elif self._targets:
            self._targets[-1].stderr = _append_line(self._targets[-1].stderr, line)
        elif _ERROR_HEADING.match(line) and len(self._compile_errors) < _MAX_COMPILE_ERRORS:
            self._compile_errors.append(f"{line}\n")
            self._is_in_compile_error = True
        elif not line:
            self._is_in_compile_error = False
        elif self._is_in_compile_error and len(self._compile_errors[-1]) < MAX_DETAILS_CHARS:
            self._compile_errors[-1] += f"{line}\n"

    def _parse_stdout_line(self, line: str) -> None:
        if self._captured_test is None and (match := _START_LINE.fullmatch(line)):
            self._binaries.append(_Binary(int(match[1])))
        elif self._binaries and not self._binaries[-1].is_finished:
            self._parse_binary_line(self._binaries[-1], line)

    def _parse_binary_line(self, binary: _Binary, line: str) -> None:
        if (match := _CAPTURE_HEADING.fullmatch(line)) and match[1] not in binary.captured_output:
            self._captured_test = match[1]
            binary.captured_output[match[1]] = ""
            if not binary.outcomes.get(match[1], (None, None))[0]:
                binary.outcomes[match[1]] = "failed", None
        elif line.startswith("test result: "):
            binary.is_finished, self._captured_test = True, None
        elif line in ("failures:", "successes:"):
            self._captured_test = None
        elif (name := self._captured_test) is not None:
            binary.captured_output[name] = _append_line(binary.captured_output[name], line)
        elif match := _STATUS_LINE.fullmatch(line):
            binary.outcomes[match[1]] = _STATUSES[match[2]], match[3]
        elif match := _RUNNING_LINE.match(line):
            binary.outcomes.setdefault(match[1], (None, None))
        elif binary.outcomes.get(line.strip()) == (None, None):
            # The final list of failures, which also names tests that have no captured output.
            binary.outcomes[line.strip()] = "failed", None


def _describe_crash(binary: _Binary, target: _Target) -> TestCase:
    """Return the failure of a `binary` that ended without a summary, named after its test if that is known."""
    if overflow := _STACK_OVERFLOW.search(target.stderr):
        name = f"{RUN_FAILURE_NAME} {target.name}" if overflow[1] in ("main", "<unknown>") else overflow[1]
        return create_test_case(name, target.name, "failed", message=overflow[0], details=target.stderr)
    running = [name for name, (status, _) in binary.outcomes.items() if status is None]
    unfinished_count = binary.test_count - len(binary.outcomes) + len(running)
    reason = "".join(f" ({text})" for text in _EXIT_REASON.findall(target.stderr)[:1])
    return create_test_case(
        running[0] if running else f"{RUN_FAILURE_NAME} {target.name}".strip(),
        target.name,
        None,
        message=f"The test binary ended{reason} with {unfinished_count} of {binary.test_count} tests unfinished.",
        details=target.stderr,
    )


def _append_line(text: str, line: str) -> str:
    """Return the end of `text` followed by `line`. The cause of a failure is printed last."""
    return f"{text[-4 * MAX_DETAILS_CHARS :]}{line}\n"
