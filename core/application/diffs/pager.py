"""Paginates a diff. The change listing is cached between pages, so reading all pages takes linear time."""

import asyncio
import bisect
import threading
import time
from collections.abc import Awaitable, Callable, Collection, Hashable
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

from core.adapters.clock import CLOCK_TICK_NS
from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.compare import compare_changes
from core.adapters.git.patches import DiffOptions
from core.adapters.git.repository import MAX_PATHSPECS, GitRepository
from core.application.git.status_cache import WatchedStatus
from core.application.runtime.page_states import PageStates
from core.domain.git.changes import Change, ChangeListing
from core.domain.git.comparison import Comparison
from core.domain.git.diff_page import PageBudget, PatchPosition, take_hunks
from core.domain.paging import decode_cursor, encode_cursor, measure_json_bytes
from protocol.errors import WorkbenchError, make_file_changed_error
from protocol.git import FileDiff, GitDiffResult
from protocol.paths import to_wire

_CACHE_TTL_SECONDS = 30
# The maximum JSON size of a FileDiff, excluding its paths, notes and hunks.
_FILE_OVERHEAD_BYTES = 670

type ComparedFiles = list[tuple[Comparison, FileDiff]]


class DiffView(NamedTuple):
    """A diff to paginate, identified by `key`.

    `list_changes_from` lists its changes from a start path. `list_path_changes` lists those of the given
    paths, and is set only if the diff involves the working tree. `narrow_files` replaces the patches of
    compared files. `watched_status` retains the diffs of unchanged files.
    """

    key: Hashable
    repository: GitRepository
    options: DiffOptions
    list_changes_from: Callable[[bytes], Awaitable[ChangeListing]]
    list_path_changes: Callable[[Collection[bytes]], Awaitable[ChangeListing]] | None = None
    watched_status: WatchedStatus | None = None
    narrow_files: Callable[[ComparedFiles], Awaitable[ComparedFiles]] | None = None


@dataclass
class _PaginationState:
    """The state that is cached between two pages of one diff."""

    listing: ChangeListing
    listed_at_ns: int
    index_revision: str | None
    # Files that are compared but not yet fully returned, in path order.
    prefetched: ComparedFiles = field(default_factory=list)


class DiffPager:
    def __init__(self) -> None:
        self._states = PageStates[_PaginationState](_CACHE_TTL_SECONDS)
        self._active_read_count = 0
        # Set while no page is being read. CPU-heavy worker threads wait for it, to leave the GIL to the diff.
        self.idle_event = threading.Event()
        self.idle_event.set()

    async def read_page(self, view: DiffView, cursor: str | None, max_files: int) -> GitDiffResult:
        """Return the page of `view` at `cursor`, with at most `max_files` files."""
        self._active_read_count += 1
        self.idle_event.clear()
        try:
            return await self._read_page(view, cursor, max_files)
        finally:
            self._active_read_count -= 1
            if not self._active_read_count:
                self.idle_event.set()

    async def _read_page(self, view: DiffView, cursor: str | None, max_files: int) -> GitDiffResult:
        start_path, revision, *position = (
            decode_cursor(cursor, bytes, str, *[int] * 5) if cursor else (b"", "")
        )
        state = self._states.take_state((view.key, cursor))
        if state is None or not await _is_cache_valid(view, state, start_path, max_files):
            listed_at_ns, index_revision = (
                time.time_ns() - CLOCK_TICK_NS,
                view.repository.get_index_revision(),
            )
            state = _PaginationState(await view.list_changes_from(start_path), listed_at_ns, index_revision)
        files, next_cursor = await _fill_page(
            view, state, start_path, revision, PatchPosition(*position), max_files
        )
        if next_cursor:
            self._states.put_state((view.key, next_cursor), state)
        unreadable = [] if cursor else list(map(to_wire, state.listing.unreadable))
        return GitDiffResult(files=files, next_cursor=next_cursor, unreadable=unreadable)


def _slice_changes(listing: ChangeListing, start_path: bytes, count: int) -> list[Change]:
    """Return up to `count` changes from `start_path`, by binary search."""
    start_index = bisect.bisect_left(listing.changes, start_path, key=lambda change: change.path)
    return listing.changes[start_index : start_index + count]


async def _is_cache_valid(view: DiffView, state: _PaginationState, start_path: bytes, count: int) -> bool:
    """Return whether the cached listing is still valid for the next `count` changes from `start_path`."""
    upcoming_changes = _slice_changes(state.listing, start_path, max(count, len(state.prefetched)))
    if not upcoming_changes or state.index_revision != view.repository.get_index_revision():
        return False

    def find_changed_paths() -> set[bytes]:
        with ConfinedDirectory(view.repository.workspace) as root_directory:
            return root_directory.find_changed_since(
                [change.path for change in upcoming_changes if change.on_disk], state.listed_at_ns
            )

    if not (paths := await asyncio.to_thread(find_changed_paths)):
        return True
    # Recheck only the changed paths, so that ongoing edits do not cost a full `git status` per page.
    if view.list_path_changes is None or len(paths) > MAX_PATHSPECS:
        return False
    state.prefetched = []
    return (await view.list_path_changes(paths)).changes == [
        change for change in upcoming_changes if change.path in paths
    ]


async def _fill_page(
    view: DiffView,
    state: _PaginationState,
    start_path: bytes,
    revision: str,
    position: PatchPosition,
    max_files: int,
) -> tuple[list[FileDiff], str | None]:
    """Return one page of files and the next cursor.

    `revision` and `position` are set when the page resumes inside the file `start_path`. Raise FILE_CHANGED
    if that file no longer has `revision`.
    """
    upcoming_changes = _slice_changes(state.listing, start_path, max_files + 1)
    if revision and (not upcoming_changes or upcoming_changes[0].path != start_path):
        raise make_file_changed_error(to_wire(start_path), revision, None)
    files: list[FileDiff] = []
    budget = PageBudget()
    while len(files) < min(len(upcoming_changes), max_files):
        state.prefetched = state.prefetched or await _build_file_diffs(
            view, upcoming_changes[len(files) : max_files]
        )
        comparison, file_diff = state.prefetched[0]
        if revision and not files and file_diff.revision != revision:
            raise make_file_changed_error(file_diff.path, revision, file_diff.revision)
        remaining_budget = replace(budget)
        remaining_budget.json_bytes -= _FILE_OVERHEAD_BYTES + measure_json_bytes(
            [file_diff.path, file_diff.original_path, file_diff.notes]
        )
        try:
            hunks, next_position = take_hunks(
                comparison.patch.body, PatchPosition() if files else position, remaining_budget
            )
        except ValueError, IndexError:
            raise WorkbenchError(
                "INVALID_REQUEST", "`cursor` is from another diff. Request the first page again."
            ) from None
        # Split only a file that exceeds a page, since a split file can change between its pages.
        if files and (next_position or remaining_budget.json_bytes < 0):
            break
        if next_position:
            partial_diff = file_diff.model_copy(update={"hunks": hunks, "continues": True})
            return [partial_diff], encode_cursor(comparison.change.path, file_diff.revision, *next_position)
        del state.prefetched[0]
        file_diff.hunks = hunks
        files.append(file_diff)
        budget = remaining_budget
    next_path = (
        upcoming_changes[len(files)].path if len(files) < len(upcoming_changes) else state.listing.resume
    )
    return files, None if next_path is None else encode_cursor(next_path, "", *PatchPosition())


async def _build_file_diffs(view: DiffView, changes: list[Change]) -> ComparedFiles:
    # The pager and its callers modify each FileDiff.
    files = [
        (comparison, file_diff.model_copy()) for comparison, file_diff in await compare_files(view, changes)
    ]
    return await view.narrow_files(files) if view.narrow_files else files


async def compare_files(view: DiffView, changes: list[Change]) -> ComparedFiles:
    """Return the diffs of a prefix of `changes`, comparing only the files whose diff is not retained."""
    watched = view.watched_status
    diffs: dict[bytes, tuple[Comparison, FileDiff]] = {
        change.path: diff
        for change in changes
        if watched and (diff := watched.get_derived_value(change.record, (change, view.options)))
    }
    if pending := [change for change in changes if change.path not in diffs]:
        for comparison in await compare_changes(view.repository, pending, view.options):
            change = comparison.change
            diff = diffs[change.path] = comparison, comparison.build_file_diff()
            if watched:
                watched.set_derived_value(
                    change.record, (change, view.options), diff, len(comparison.patch.body)
                )
    return [diffs[change.path] for change in takewhile(lambda change: change.path in diffs, changes)]
