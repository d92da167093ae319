"""Reports the credentials that a change adds. One that the change removes elsewhere was only moved."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.domain.changed_file import ChangedFile
from core.domain.findings.detector import ChangeDetector, Detection, make_detection
from core.domain.findings.secrets.scanner import SecretMatch, scan_secrets
from protocol.findings import Severity

# Tests and documentation are full of credentials that were generated for them.
_EXAMPLE_PATH = re.compile(
    r"(^|[/_.-])(tests?|testing|testdata|specs?|fixtures?|mocks?|snapshots?|cassettes|e2e|examples?|samples?|docs?)"
    r"([/_.-]|$)|\.(md|mdx|rst|adoc|snap)$|[a-z]Tests?\.\w+$"
)
_SOURCE_PATH = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|c|h|cc|cpp|swift)$")
_ENV_FILE = re.compile(
    r"(^|/)(\.env(\.(?!example|sample|template|dist)[\w.]+)?|\.npmrc|\.pypirc|credentials)$"
)


class SecretSummary(NamedTuple):
    """A file's added and removed credentials. Values are kept as digests, as summaries are cached."""

    added: list[tuple[bytes, Detection]]
    removed: frozenset[bytes]


def summarize_secrets(file: ChangedFile) -> SecretSummary | None:
    # The body of a private key can change while its header does not.
    is_whole_file = b"PRIVATE KEY" in file.new or b"PRIVATE KEY" in file.old
    old, new = (file.old, file.new) if is_whole_file else (file.removed_text, file.added_text)
    # Latin-1 maps each byte to one character, so any encoding that extends ASCII is scanned.
    text = new.decode("latin-1")
    removed = frozenset(_hash_value(match) for match in scan_secrets(old.decode("latin-1")))
    added = []
    if matches := scan_secrets(text):
        existing = {match.value for match in scan_secrets(file.old.decode("latin-1"))}
        numbers = (
            range(1, len(file.new_lines) + 1) if is_whole_file else [n for n, _ in file.iter_added_lines()]
        )
        line_index = offset = 0
        for match in matches:
            line_index += text.count("\n", offset, match.offset)
            offset = match.offset
            if match.value not in existing and not (match.is_bare and _SOURCE_PATH.search(file.path)):
                existing.add(match.value)
                message = f"{match.label[0].upper()}{match.label[1:]} was added."
                severity = _get_severity(file.path, match)
                detection = make_detection(file, "secret", severity, numbers[line_index], message)
                added.append((_hash_value(match), detection))
    return SecretSummary(added, removed) if added or removed else None


def detect_secrets(summaries: Sequence[SecretSummary]) -> Iterator[Detection]:
    removed = {digest for summary in summaries for digest in summary.removed}
    return (item for summary in summaries for digest, item in summary.added if digest not in removed)


def _hash_value(match: SecretMatch) -> bytes:
    return hashlib.sha256(match.value.encode()).digest()


def _get_severity(path: str, match: SecretMatch) -> Severity:
    if _EXAMPLE_PATH.search(path):
        return "medium" if match.label == "a private key" else "high" if match.has_known_format else "low"
    return (
        "high" if match.has_known_format or "password" in match.label or _ENV_FILE.search(path) else "medium"
    )


SECRET_DETECTOR = ChangeDetector(("secret",), summarize_secrets, detect_secrets)
