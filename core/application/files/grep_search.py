"""Runs `git grep` incrementally, and keeps it running between the requests for its pages."""

import asyncio
import bisect
import contextlib
import dataclasses
import functools
import operator
import os
from collections.abc import Callable

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.grep import grep_files
from core.adapters.git.runner import GitRunner
from core.domain.git.grep import MatchParser
from core.domain.paging import decode_cursor, encode_cursor, measure_json_bytes
from core.domain.paths import join_path
from protocol.limits import MAX_PAGE_BYTES
from protocol.navigation import FileGrepParams, FileGrepResult, LineMatch
from protocol.paths import from_wire

_PAUSE_TIMEOUT_SECONDS = 2
_get_match_path = operator.itemgetter("path")


class GrepSearch:
    """A running search that starts at `params.cursor` and prefetches one page.

    It covers `directory`, or only `file_name` in it if that is not empty.
    """

    def __init__(
        self, git: GitRunner, root: bytes, directory: bytes, file_name: bytes, params: FileGrepParams
    ) -> None:
        self._limit = params.limit
        self._cursor_position = tuple(decode_cursor(params.cursor, int, bytes, int)) if params.cursor else ()
        self._parser = MatchParser(directory)
        self._matches: list[LineMatch] = []
        self._remaining_bytes = MAX_PAGE_BYTES
        self._last_pass = 0
        self._pages: asyncio.Queue[FileGrepResult | Exception] = asyncio.Queue()
        git = dataclasses.replace(git, cwd=os.path.join(root, directory))
        self._task = asyncio.create_task(self._produce_pages(git, root, file_name, params))

    async def read_page(self) -> FileGrepResult:
        page = await self._pages.get()
        self._pages.task_done()
        if isinstance(page, Exception):
            raise page
        return page

    async def stop_process(self) -> None:
        if self._task.cancel():
            await asyncio.wait([self._task])

    async def _produce_pages(
        self, git: GitRunner, root: bytes, file_name: bytes, params: FileGrepParams
    ) -> None:
        try:
            with ConfinedDirectory(root) as root_directory:
                # Git opens files by path, so verify that no symlink has led it outside the workspace.
                is_inside = functools.cache(
                    lambda directory: bool(root_directory.get_stat(join_path(from_wire(directory), b".")))
                )
                await grep_files(git, params, file_name, functools.partial(self._consume_chunk, is_inside))
            self._pages.put_nowait(FileGrepResult.model_construct(matches=self._matches, next_cursor=None))
        except Exception as error:
            self._pages.put_nowait(error)

    async def _consume_chunk(self, is_inside: Callable[[str], bool], pass_number: int, chunk: bytes) -> None:
        """Parse a `chunk` of git's output into pages, and block until each full page is read."""
        matches = self._parser.feed(chunk)
        if outside_paths := {
            path for path in set(map(_get_match_path, matches)) if not is_inside(path.rpartition("/")[0])
        }:
            matches = [match for match in matches if match["path"] not in outside_paths]
        if self._cursor_position:
            del matches[
                : bisect.bisect(
                    matches, self._cursor_position, key=functools.partial(_get_match_position, pass_number)
                )
            ]
        while matches:
            if accepted := self._reserve_matches(matches):
                self._matches += accepted
                self._last_pass = pass_number
                del matches[: len(accepted)]
            if matches:
                cursor = encode_cursor(*_get_match_position(self._last_pass, self._matches[-1]))
                self._pages.put_nowait(
                    FileGrepResult.model_construct(matches=self._matches, next_cursor=cursor)
                )
                self._matches, self._remaining_bytes = [], MAX_PAGE_BYTES
                await self._pages.join()

    def _reserve_matches(self, matches: list[LineMatch]) -> list[LineMatch]:
        """Return the longest prefix of `matches` found to fit the page, and deduct it from the byte budget."""
        accepted = matches[: self._limit - len(self._matches)]
        while accepted and (json_bytes := measure_json_bytes(accepted)) > self._remaining_bytes:
            del accepted[len(accepted) * self._remaining_bytes // json_bytes :]
        self._remaining_bytes -= json_bytes if accepted else 0
        return accepted


def _get_match_position(pass_number: int, match: LineMatch) -> tuple[int, bytes, int]:
    return pass_number, from_wire(match["path"]), match["line"]


class PausedSearches:
    """Running searches, keyed by the request for their next page. Each expires after a timeout."""

    def __init__(self, exit_stack: contextlib.AsyncExitStack) -> None:
        self._searches: dict[tuple[bytes, str], GrepSearch] = {}
        self._timers: dict[GrepSearch, asyncio.Task[None]] = {}
        exit_stack.push_async_callback(self._stop_searches)

    def pause_search(self, root: bytes, next_request: FileGrepParams, search: GrepSearch) -> None:
        key = root, next_request.model_dump_json()
        self._searches[key] = search
        self._timers[search] = asyncio.create_task(self._expire_search(key, search))

    def resume_search(self, root: bytes, request: FileGrepParams) -> GrepSearch | None:
        if search := self._searches.pop((root, request.model_dump_json()), None):
            self._timers.pop(search).cancel()
        return search

    async def _expire_search(self, key: tuple[bytes, str], search: GrepSearch) -> None:
        await asyncio.sleep(_PAUSE_TIMEOUT_SECONDS)
        if self._searches.get(key) is search:
            del self._searches[key]
        await search.stop_process()
        del self._timers[search]

    async def _stop_searches(self) -> None:
        for search, timer in list(self._timers.items()):
            timer.cancel()
            await search.stop_process()
