"""Detects the markers of an unresolved merge conflict in added lines."""

import re
from collections import Counter
from collections.abc import Iterator

from core.domain.changed_file import ChangedFile
from core.domain.findings.detector import Detection, make_detection

# A separator alone is not evidence: `=======` also underlines a heading.
_MARKER_PATTERN = re.compile(rb"(?:\xef\xbb\xbf)?(<{7,}|>{7,}) [^<>\s][^<>]*")
_FENCE_PATTERN = re.compile(rb"\s*(?:```|~~~)")
_EXAMPLE_PATH_PATTERN = re.compile(r"(?:^|/)(?:testdata|fixtures?|__snapshots__)/|\.(?:snap|patch|diff)$")


def detect_conflict_markers(file: ChangedFile) -> Iterator[Detection]:
    """Yield one detection for each conflict, and for an end marker whose start marker is gone."""
    if b"<<<<<<< " not in file.added_text and b">>>>>>> " not in file.added_text:
        return
    added_numbers = {number for number, _ in file.iter_added_lines()}
    moved_lines = Counter(text.rstrip() for _, text in file.iter_removed_lines())
    is_markdown = file.path.endswith((".md", ".mdx"))
    is_in_conflict = is_in_fence = False
    for number, text in enumerate(map(bytes.rstrip, file.new_lines), 1):
        is_in_fence ^= is_markdown and not is_in_conflict and bool(_FENCE_PATTERN.match(text))
        if not (marker := _MARKER_PATTERN.fullmatch(text)):
            continue
        is_start = marker[1].startswith(b"<")
        is_reported = is_start or not is_in_conflict
        is_in_conflict = is_start
        if not is_reported or number not in added_numbers:
            continue
        moved_lines[text] -= 1
        if moved_lines[text] < 0:
            may_be_example = is_in_fence or _EXAMPLE_PATH_PATTERN.search(file.path)
            message = f"The conflict marker `{marker[1][:7].decode()}` was added."
            yield make_detection(
                file, "conflict_marker", "low" if may_be_example else "high", number, message
            )
