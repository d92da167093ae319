"""Checks a diff for findings. It runs nothing from the project, so it needs no trust."""

import asyncio
import functools
import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Sequence

from core.adapters.git.patches import DiffOptions
from core.adapters.git.tree_diff import list_tree_changes
from core.adapters.store.database import Database
from core.application.diffs.changed_files import FileInput, iter_comparisons, iter_file_inputs
from core.application.diffs.diff_service import TurnDiffs, create_source_view
from core.application.diffs.pager import DiffView
from core.application.git.status_cache import StatusCache
from core.application.runtime.context import RequestContext
from core.application.runtime.workspace import Workspace
from core.domain.findings.detector import ChangeDetector, UncheckedFileError
from core.domain.findings.registry import Detector
from core.domain.findings.report import CheckReport, FileResult, build_report, check_file, select_detectors
from core.domain.git.comparison import Comparison
from core.domain.paths import is_within_any, parse_path
from protocol.findings import FindingKind, FindingSourceParams
from protocol.limits import KIB, MIB
from protocol.paths import from_wire, to_wire

# A result is charged a fixed overhead, and for its summaries the size of its patch and of its compressed old side.
_MAX_CACHE_BYTES = 16 * MIB
_CACHE_ENTRY_OVERHEAD_BYTES = KIB
# Before each file the check waits this long for a `git/diff` to end, so a stalled diff cannot stop it.
_MAX_PAUSE_SECONDS = 0.1

type _CacheKey = tuple[object, ...]


class FindingChecker:
    def __init__(
        self,
        database: Database,
        status_cache: StatusCache,
        get_turn_diffs: Callable[[], TurnDiffs],
        diff_idle_event: threading.Event,
    ) -> None:
        self._diff_idle_event = diff_idle_event
        self._database = database
        self._status_cache = status_cache
        self._get_turn_diffs = get_turn_diffs
        self._cache: OrderedDict[_CacheKey, tuple[FileResult, int]] = OrderedDict()
        self._cache_bytes = 0

    async def check_diff(self, context: RequestContext, source: FindingSourceParams) -> CheckReport:
        """Return the findings of the diff that `source` selects, with the dismissed ones marked."""
        paths = None if source.paths is None else frozenset(map(parse_path, source.paths))
        # Code that moved to a file outside `paths` was not removed, so such a detector sees the whole change.
        needs_all_files = any(isinstance(item, ChangeDetector) for item in select_detectors(source.kinds))
        listed_paths = frozenset() if needs_all_files or not paths else paths
        view = await create_source_view(
            context, self._get_turn_diffs, self._status_cache, source, listed_paths
        )
        return await self.check_view(context.workspace, view, source.kinds, paths)

    async def check_commit_range(
        self,
        workspace: Workspace,
        old_commit: str | None,
        new_commit: str,
        kinds: Collection[FindingKind] | None = None,
    ) -> CheckReport:
        """Return the findings of the diff between two commit or tree ids. `old_commit` None is the empty tree."""
        repository = await workspace.open_git_repository()
        old_tree = old_commit or repository.empty_tree
        list_changes = functools.partial(list_tree_changes, repository, old_tree, new_commit, ())
        view = DiffView((old_tree, new_commit), repository, DiffOptions(), list_changes)
        return await self.check_view(workspace, view, kinds, None)

    async def check_view(
        self,
        workspace: Workspace,
        view: DiffView,
        kinds: Collection[FindingKind] | None = None,
        paths: frozenset[bytes] | None = None,
        on_batch: Callable[[Sequence[Comparison]], None] = lambda comparisons: None,
    ) -> CheckReport:
        """Return the findings of `view` in `paths`. `on_batch` receives every comparison once."""
        detectors = select_detectors(kinds)
        results: list[FileResult] = []
        unreadable_paths: list[bytes] = []
        async for comparisons in iter_comparisons(view, unreadable_paths):
            on_batch(comparisons)
            results += await self._check_comparisons(view, comparisons, detectors)
        results += (
            FileResult(to_wire(path)).mark_unchecked("unreadable", "Git cannot read this path.")
            for path in unreadable_paths
        )
        results.sort(key=lambda result: result.path)
        reported_paths = (
            None
            if paths is None
            else {result.path for result in results if is_within_any(from_wire(result.path), paths)}
        )
        report = await asyncio.to_thread(build_report, results, kinds, reported_paths)
        dismissed_ids = self._database.dismissed_findings.list_ids(workspace.thread_id)
        for finding in report.findings:
            finding.dismissed = finding.id in dismissed_ids
        return report

    async def _check_comparisons(
        self, view: DiffView, comparisons: Sequence[Comparison], detectors: tuple[Detector, ...]
    ) -> list[FileResult]:
        results: list[FileResult] = []
        missing_keys: dict[bytes, _CacheKey] = {}
        for comparison in comparisons:
            if (key := (_compute_cache_key(comparison), detectors)) in self._cache:
                self._cache.move_to_end(key)
                results.append(self._cache[key][0])
            else:
                missing_keys[comparison.change.path] = key
        missing = [comparison for comparison in comparisons if comparison.change.path in missing_keys]
        async for inputs in iter_file_inputs(view.repository, missing):
            checked = await asyncio.to_thread(_check_inputs, inputs, detectors, self._diff_idle_event)
            for (comparison, old), result in zip(inputs, checked, strict=True):
                self._store_result(
                    missing_keys[comparison.change.path],
                    result,
                    len(comparison.patch.body) + len(old or b"") // 4,
                )
            results += checked
        return results

    def _store_result(self, key: _CacheKey, result: FileResult, content_bytes: int) -> None:
        if key in self._cache:
            return
        size = _CACHE_ENTRY_OVERHEAD_BYTES + (content_bytes if result.summaries or result.detections else 0)
        self._cache[key] = result, size
        self._cache_bytes += size
        while self._cache_bytes > _MAX_CACHE_BYTES:
            self._cache_bytes -= self._cache.popitem(last=False)[1][1]


def _compute_cache_key(comparison: Comparison) -> _CacheKey:
    """Return a key that determines both versions of the file: the old blob and the patch."""
    change, patch = comparison.displayed_change, comparison.patch
    return (
        (change.path, change.original, change.old, change.get_new_mode(comparison.state)),
        (hashlib.sha256(patch.body).digest(), patch.binary, patch.too_large),
        (comparison.unreadable, comparison.uses_textconv),
    )


def _check_inputs(
    inputs: Sequence[FileInput], detectors: Sequence[Detector], diff_idle_event: threading.Event
) -> list[FileResult]:
    results = []
    for file_input in inputs:
        diff_idle_event.wait(_MAX_PAUSE_SECONDS)
        result = FileResult(to_wire(file_input.comparison.change.path))
        try:
            if file := file_input.build_changed_file():
                result = check_file(file, detectors)
        except UncheckedFileError as error:
            result.mark_unchecked(error.cause, str(error))
        results.append(result)
    return results
