"""Reports added dependencies, probable misspellings, and packages that no longer come from their registry."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.domain.changed_file import ChangedFile
from core.domain.findings.config_text import LineLocator, read_versions, require_few_changes
from core.domain.findings.dependencies.manifests import Dependency, Ecosystem, find_manifest_reader
from core.domain.findings.dependencies.similarity import NameIndex, get_popular_index, normalize_name
from core.domain.findings.detector import ChangeDetector, Detection, make_detection
from protocol.findings import Severity

_DEFAULT_INDEX = re.compile(
    r"https://([\w.]+\.)?(pypi\.(python\.)?org|rubygems\.org|maven(\.apache)?\.org)(/|$)"
)


class ManifestSummary(NamedTuple):
    ecosystem: Ecosystem
    # Names are normalised, and sources have no revision.
    old: frozenset[Dependency]
    # The detections have a location, and no message yet.
    added: list[tuple[Dependency, Dependency, Detection]]
    is_new_file: bool


def summarize_manifest(file: ChangedFile) -> ManifestSummary | None:
    if not (manifest := find_manifest_reader(file.path)):
        return None
    ecosystem, read = manifest
    old, new = (
        {_normalize_dependency(ecosystem, item): item for item in version}
        for version in read_versions(file, read)
    )
    keys = [key for key in new if key not in old and (key.name or not _DEFAULT_INDEX.match(key.source))]
    require_few_changes(len(keys))
    locator = LineLocator(file, "new")
    added = []
    for key in keys:
        name, source = new[key].name, new[key].source
        line = locator.find_line((), (source, name, name.rpartition(":")[2], name.partition(":")[0]))
        added.append((key, new[key], make_detection(file, "dependency_added", "low", line, "")))
    return ManifestSummary(ecosystem, frozenset(old), added, file.is_added)


def _normalize_dependency(ecosystem: Ecosystem, dependency: Dependency) -> Dependency:
    source = re.sub(r"(\.git)?/?(#.*|@[^/:]*(#.*)?)?$", "", dependency.source[:500], count=1)
    return Dependency(normalize_name(ecosystem, dependency.name), source)


def detect_dependencies(summaries: Sequence[ManifestSummary]) -> Iterator[Detection]:
    groups: defaultdict[Ecosystem, list[ManifestSummary]] = defaultdict(list)
    for summary in summaries:
        groups[summary.ecosystem].append(summary)
    for ecosystem, group in groups.items():
        if any(summary.added for summary in group):
            yield from _detect_in_ecosystem(ecosystem, group)


def _detect_in_ecosystem(ecosystem: Ecosystem, summaries: list[ManifestSummary]) -> Iterator[Detection]:
    old = {dependency for summary in summaries for dependency in summary.old}
    old_names = {dependency.name for dependency in old}
    popular, existing = get_popular_index(ecosystem), NameIndex(old_names)
    for summary in summaries:
        sourced_names = {key.name for key, _, _ in summary.added if key.source}
        for key, dependency, detection in summary.added:
            name, source = dependency.name, dependency.source
            severity: Severity = "low" if summary.is_new_file else "medium"
            # Another manifest had it, so it was moved, or the project already depends on it.
            if key in old or (not source and (key.name in old_names or key.name in sourced_names)):
                continue
            if not name:
                message = f"The package index `{source}` was added."
            elif key.name in old_names:
                severity, message = "high", f"`{name}` now comes from `{source}`."
            elif key.name not in popular.names and (similar := popular.find_similar_name(key.name)):
                severity, message = "high", f"`{name}` was added. It may be a misspelling of `{similar}`."
            elif key.name not in popular.names and (similar := existing.find_similar_name(key.name)):
                severity = "high"
                message = (
                    f"`{name}` was added. It may be a misspelling of the existing dependency `{similar}`."
                )
            else:
                message = f"`{name}` was added from `{source}`." if source else f"`{name}` was added."
                severity = "medium" if source else severity
            yield detection._replace(severity=severity, message=message)


DEPENDENCY_DETECTOR = ChangeDetector(("dependency_added",), summarize_manifest, detect_dependencies)
