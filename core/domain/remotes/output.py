"""Parses the output of `git fetch` and `git push`: progress meters, messages and the cause of a failure."""

import re
from collections import deque
from typing import NamedTuple

from core.domain.escape_sequences import strip_escape_sequences
from core.domain.remotes.urls import redact_credentials
from protocol.errors import WorkbenchError

_MAX_LINE_BYTES = 8192
_MAX_LINE_CHARS = 1000
_MAX_KEPT_LINES = 200
_METER = re.compile(r"(?:remote: )?[A-Z][A-Za-z ]+: +(?:(\d{1,3})% \(\d+/\d+\).*|\d+, done\.)")
_STATISTICS = re.compile(
    r"(?:remote: )?(?:Total \d+ \(delta|Delta compression using|[A-Za-z]+ objects: \d+$)|remote:$"
)
_AUTHENTICATION_FAILURE = re.compile(
    r"Authentication failed|could not read (Username|Password)|unable to get password|Permission denied \(\w"
    r"|Permission to \S+ denied|returned error: 40[13]|Too many authentication failures"
)
_CONNECTION_FAILURE = re.compile(
    r"Could not resolve (host|proxy)|Failed to connect|Couldn't connect|Connection (refused|reset|closed|timed out)"
    r"|Operation timed out|Network is unreachable|No route to host|Empty reply from server|hung up unexpectedly"
    r"|unexpected disconnect|early EOF|(Recv|Send) failure|transfer closed|Broken pipe"
)


class OutputLine(NamedTuple):
    text: str
    percent: int | None


class OutputParser:
    """Splits output into lines without credentials, and keeps the last ones that are not progress meters."""

    def __init__(self) -> None:
        self._partial_lines: dict[int, bytes] = {}
        self.messages: deque[str] = deque(maxlen=_MAX_KEPT_LINES)

    def feed(self, stream: int, chunk: bytes) -> list[OutputLine]:
        """Return the lines that `chunk` of the file descriptor `stream` completes."""
        *raw_lines, partial_line = re.split(rb"[\r\n]", self._partial_lines.get(stream, b"") + chunk)
        self._partial_lines[stream] = partial_line[:_MAX_LINE_BYTES]
        lines = []
        for raw_line in raw_lines:
            text = strip_escape_sequences(raw_line[:_MAX_LINE_BYTES].decode("utf-8", "replace"))
            text = redact_credentials(text).rstrip()[:_MAX_LINE_CHARS]
            if meter := _METER.fullmatch(text):
                lines.append(OutputLine(text, int(meter[1] or 100)))
            elif text and not _STATISTICS.match(text):
                self.messages.append(text)
                lines.append(OutputLine(text, None))
        return lines


def classify_transport_failure(remote: str, command: str, output: str) -> WorkbenchError | None:
    """Return the error for a failure to reach or log in to `remote`, or None if `output` shows neither."""
    details = {"remote": remote, "output": output}
    excerpt = output[-2000:]
    if "Host key verification failed" in output:
        return WorkbenchError(
            "GIT_UNAVAILABLE",
            f"ssh does not know the host key of {remote}, or the key has changed. Run `git ls-remote {remote}` "
            f"in a terminal to check it.\n{excerpt}",
            reason="remote_host_key",
            details=details,
        )
    if _AUTHENTICATION_FAILURE.search(output):
        return WorkbenchError(
            "GIT_UNAVAILABLE",
            f"{remote} did not accept your credentials, or git has none for it. Workbench cannot prompt for them: "
            f"store them in a git credential helper, or add your key with `ssh-add`.\n{excerpt}",
            reason="remote_authentication",
            details=details,
        )
    if _CONNECTION_FAILURE.search(output):
        advice = (
            "It may or may not have the commits; pushing again is safe."
            if command == "push"
            else "Try again."
        )
        return WorkbenchError(
            "GIT_UNAVAILABLE",
            f"The connection to {remote} failed. {advice}\n{excerpt}",
            reason="remote_connection",
            details=details,
            retryable=True,
        )
    return None
