"""The part of a project that is held in memory for the gate, within fixed bounds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from core.domain.search.faults import ProviderFault
from core.domain.search.gate import MAX_FILE_BYTES, get_readable_kind
from core.domain.search.parser import extract_keywords
from protocol.limits import KIB, MIB
from protocol.search import SearchSpec

MAX_PATHS = 100_000
MAX_PATH_CHARS = 1000
# Each kind has its own budget, so that no amount of source pushes the README or the docs out.
MAX_BYTES_BY_KIND = {"readme": 4 * MIB, "docs": 12 * MIB, "manifest": 2 * MIB, "source": 24 * MIB}


@dataclass
class Snapshot:
    paths: list[str] = field(default_factory=list)
    texts: dict[str, bytes] = field(default_factory=dict)
    commit: str | None = None
    fault: ProviderFault | None = None
    """Why this is not the whole project."""
    remaining_bytes: dict[str, int] = field(default_factory=MAX_BYTES_BY_KIND.copy)

    def register_file(self, path: str, size: int) -> bool:
        """Record `path`, and return whether its `size` bytes should be read, charging them to its kind's budget."""
        if len(path) > MAX_PATH_CHARS:
            return False
        if len(self.paths) == MAX_PATHS:
            raise ProviderFault("too_large", f"Only its first {MAX_PATHS:,} files were read.")
        self.paths.append(path)
        kind = get_readable_kind(path, size)
        if kind is None:
            if size and get_readable_kind(path, 1) == "readme":
                self.fault = ProviderFault(
                    "too_large", f"{path} is over {MAX_FILE_BYTES // KIB} KiB, and was not read."
                )
            return False
        if size > self.remaining_bytes[kind]:
            self.fault = ProviderFault(
                "too_large", f"Only {MAX_BYTES_BY_KIND[kind] // MIB} MiB of its {kind} was read."
            )
            return False
        self.remaining_bytes[kind] -= size
        return True

    @property
    def has_readme(self) -> bool:
        return any(get_readable_kind(path, len(text)) == "readme" for path, text in self.texts.items())


def sort_by_read_priority(files: Iterable[tuple[str, int]], spec: SearchSpec) -> list[tuple[str, int]]:
    """Sort `files` (path and size) by priority: READMEs, then paths named after a feature of `spec`, then docs."""
    features = [*spec.must_have, *spec.nice_to_have, *spec.exclusions]
    phrases = [phrase for feature in features for phrase in (feature.feature, *feature.aliases)]
    words = {
        word
        for phrase in phrases
        for word in re.findall(r"\w{2,}", " ".join(extract_keywords(phrase)).lower())
    }

    def get_sort_key(file: tuple[str, int]) -> tuple[object, ...]:
        path, kind = file[0], get_readable_kind(*file)
        hits = len(words.intersection(re.findall(r"[^\W_]+", path.lower())))
        return kind != "readme", kind is None, -hits, kind != "docs", path.count("/"), path

    return sorted(files, key=get_sort_key)
