"""The interface of a test runner adapter, and the construction of a bounded `TestCase`."""

import math
import os
import re
import signal
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from core.domain.escape_sequences import strip_escape_sequences
from protocol.errors import WorkbenchError
from protocol.limits import MIB
from protocol.paths import to_wire
from protocol.testing import MAX_TEST_NAME_CHARS, OutputStream, TestCase, TestStatus

# Starts the name of a failure that belongs to no test. Selecting such a name runs the whole command.
RUN_FAILURE_NAME = "(run)"
MAX_DETAILS_CHARS = 8000
# Linux limits one argument to 128 KiB, and npm joins all of a script's arguments into one.
MAX_PATTERN_CHARS = 20_000
_MAX_MESSAGE_CHARS = 500
_MAX_LINE_BYTES = MIB

type Frame = tuple[str, str | int]


class SourceLocation(NamedTuple):
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class RunContext:
    """What a runner adapter knows of one run. `cwd` and `run_directory` are absolute.

    `find_file` resolves a reported path to an absolute path in the workspace. `read_file` returns the text
    of the nearest file with a relative path, in `cwd` or an ancestor.
    """

    cwd: str
    run_directory: str
    selected_tests: Sequence[str]
    find_file: Callable[[str], str | None]
    read_file: Callable[[str], str] = lambda path: ""

    def find_location(self, frames: Iterable[Frame], test_file: str | None = None) -> SourceLocation | None:
        """Return the first of `frames` in `test_file`, or in any workspace file if `test_file` is None."""
        for path, line in frames:
            if (file := self.find_file(path)) and test_file in (None, file):
                return SourceLocation(file, int(line))
        return None

    def find_selected_files(self, separator: str, example: str) -> dict[str, str]:
        """Map each selected test to its file, whose path precedes `separator` in its name.

        A test whose file no longer exists is omitted. Raise INVALID_REQUEST if that leaves none.
        """
        files = {
            name: file
            for name in self.selected_tests
            if (file := self.find_file(os.path.join(self.cwd, name.partition(separator)[0])))
        }
        if self.selected_tests and not files:
            raise make_test_name_error(self.selected_tests[0], example)
        return files


class Runner:
    """The base adapter, used as is for a command without per-test results."""

    stop_signal = signal.SIGTERM
    # Both are final once the results are parsed. `filter` has the runner's own options that select tests.
    stops_on_failure = False
    filter = ""

    def __init__(self, context: RunContext) -> None:
        self.context = context

    def build_argv(self, command: list[str]) -> list[str]:
        """Return `command` with the options that produce a report and select tests."""
        if self.context.selected_tests:
            raise WorkbenchError(
                "INVALID_REQUEST", "`only` needs a command with a `runner`; this command's `runner` is null."
            )
        return command

    def build_environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """Return the variables to set in addition to `inherited`."""
        return {}

    def process_output(self, stream: OutputStream, chunk: bytes) -> bytes:
        """Parse `chunk` of `stream` and return the bytes to display. An empty `chunk` ends the stream."""
        return chunk

    def parse_results(self, report: bytes) -> Iterable[TestCase]:
        """Return the results, with absolute `file` paths. Raise ValueError if `report` is malformed."""
        return ()


class LineBuffer:
    """Splits a stream of chunks into lines."""

    def __init__(self) -> None:
        self._partial_line = b""

    def feed_chunk(self, chunk: bytes) -> list[bytes]:
        """Return the lines that `chunk` completes. An empty `chunk` or a line over 1 MiB flushes the buffer."""
        *lines, self._partial_line = (self._partial_line + chunk).split(b"\n")
        if self._partial_line and (not chunk or len(self._partial_line) > _MAX_LINE_BYTES):
            lines, self._partial_line = [*lines, self._partial_line], b""
        # A runner that is given a terminal, as by `docker run -t`, ends its lines with CRLF.
        return [line.removesuffix(b"\r") for line in lines]


def create_test_case(
    name: str,
    group: str,
    status: TestStatus | None,
    *,
    duration_ms: float | None = None,
    message: str | None = None,
    details: str | None = None,
    output: str | None = None,
    location: SourceLocation | None = None,
    flaky: bool = False,
) -> TestCase:
    """Return a `TestCase` with bounded text and no escape sequences.

    A `status` of None means that the test started and did not finish, which is a failure. `message`
    defaults to the first line of `details`.
    """
    details, output = (sanitize_text(text or "").strip("\r\n") for text in (details, output))
    message = sanitize_text(message or (details if status else "The test did not finish."))
    has_failure = status in ("failed", None) or flaky
    file, line = location or SourceLocation()
    return TestCase(
        name=_replace_surrogates(name[:MAX_TEST_NAME_CHARS]),
        group=_replace_surrogates(group[:MAX_TEST_NAME_CHARS]),
        status=status or "failed",
        duration_ms=round(duration_ms, 3) if duration_ms is not None and math.isfinite(duration_ms) else None,
        message=message.strip().partition("\n")[0].strip()[:_MAX_MESSAGE_CHARS] or None,
        details=truncate_middle(details) if details and has_failure else None,
        output=truncate_middle(output) if output and has_failure else None,
        file=file and to_wire(os.fsencode(file)),
        line=line if file else None,
        flaky=flaky,
        unfinished=status is None,
    )


def truncate_middle(text: str, max_chars: int = MAX_DETAILS_CHARS) -> str:
    """Return `text`, with its middle replaced by a marker if it is longer than `max_chars`."""
    return f"{text[: max_chars // 2]}\n[…]\n{text[-max_chars // 2 :]}" if len(text) > max_chars else text


def escape_regex(text: str) -> str:
    """Return a JavaScript or Go regular expression that matches `text` literally."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def make_test_name_error(name: str, example: str) -> WorkbenchError:
    return WorkbenchError(
        "INVALID_REQUEST",
        f"`only` has {name[:200]!r}, which names no test of this command. "
        f"Pass the `name` of a result, such as {example}.",
    )


def sanitize_text(text: str) -> str:
    """Return `text` without terminal escape sequences and lone surrogates."""
    return _replace_surrogates(strip_escape_sequences(text))


def _replace_surrogates(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()
