"""The interface of a detector. It is a pure function of the change, so its results are cached by content."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from core.domain.changed_file import ChangedFile
from protocol.findings import FindingKind, Severity, UncheckedCause
from protocol.review import Side


class Detection(NamedTuple):
    """A finding without its id. A dismissal lasts while `path`, `kind` and `digest` are the same."""

    kind: FindingKind
    severity: Severity
    path: str
    side: Side
    line: int
    message: str
    digest: bytes


class UncheckedFileError(Exception):
    """Raised by a detector that cannot check a file. The file's other detectors still run."""

    def __init__(self, cause: UncheckedCause, message: str) -> None:
        super().__init__(message)
        self.cause: UncheckedCause = cause


class FileDetector(NamedTuple):
    """A detector that sees one file at a time. Detections that it yields before an error are kept."""

    kinds: tuple[FindingKind, ...]
    detect: Callable[[ChangedFile], Iterable[Detection]]


class ChangeDetector[Summary](NamedTuple):
    """A detector that sees across files.

    `summarize` reduces each file to what `detect` needs, or to None. All summaries of a change are in memory at
    once and are cached, so one must be small, must not refer to the `ChangedFile`, and is never modified.
    """

    kinds: tuple[FindingKind, ...]
    summarize: Callable[[ChangedFile], Summary | None]
    detect: Callable[[Sequence[Summary]], Iterable[Detection]]


def make_detection(
    file: ChangedFile,
    kind: FindingKind,
    severity: Severity,
    line: int,
    message: str,
    *,
    side: Side = "new",
    last_line: int | None = None,
) -> Detection:
    """Return a detection at `line` of `file`, whose dismissal ends when a line up to `last_line` changes."""
    digest = hash_lines(file.get_lines(side)[line - 1 : last_line or line])
    return Detection(kind, severity, file.path, side, line, message, digest)


def hash_lines(lines: Iterable[bytes]) -> bytes:
    """Return a digest of `lines` that ignores their indentation and line endings."""
    return hashlib.blake2b(b"\n".join(line.strip() for line in lines), digest_size=16).digest()
