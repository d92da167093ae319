"""The text search methods."""

import asyncio
import dataclasses
import os
import stat

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.files.reading import stat_entry
from core.adapters.files.transcoding import find_skip_reasons
from core.adapters.git.browsing import open_for_browsing
from core.adapters.git.grep import list_binary_candidates, list_non_ascii_files
from core.adapters.os_errors import translate_os_errors
from core.application.files.grep_search import GrepSearch, PausedSearches
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain.paths import join_path, parse_path
from protocol.errors import WorkbenchError
from protocol.navigation import (
    FileGrepParams,
    FileGrepResult,
    FileGrepSkippedParams,
    FileGrepSkippedResult,
    SkippedFile,
)
from protocol.paths import to_wire

_MAX_LISTED_FILES = 200


@method("file/grep", Order.LONG)
async def grep_workspace(
    context: RequestContext, params: FileGrepParams, paused_searches: PausedSearches
) -> FileGrepResult:
    """Return the lines that match `query` in tracked and untracked text files, ordered by path and line.
    Ignored files are excluded, and no symlink is followed.
    """
    if not {"\0", "\n"}.isdisjoint(params.query):
        raise WorkbenchError("INVALID_REQUEST", "`query` must be one line. Remove the line break or NUL.")
    root = context.workspace.root
    directory, file_name = _resolve_scope(root, params.path)
    if not (search := paused_searches.resume_search(root, params)):
        repository, _ = await open_for_browsing(root, context.database.data_directory)
        search = GrepSearch(repository.git, root, directory, file_name, params)
    try:
        page = await search.read_page()
    except BaseException:
        await search.stop_process()
        raise
    # Restarting git for each page would be quadratic. A client is likely to request every page if it has
    # passed a cursor, or a `limit` above what fits in one page.
    if page.next_cursor and (params.cursor or len(page.matches) < params.limit):
        paused_searches.pause_search(root, params.model_copy(update={"cursor": page.next_cursor}), search)
    else:
        await search.stop_process()
    return page


@method("file/grepSkipped", Order.LONG)
async def list_skipped_files(context: RequestContext, params: FileGrepSkippedParams) -> FileGrepSkippedResult:
    """List the files that `file/grep` cannot search with the same `path` and `glob`."""
    root = context.workspace.root
    directory, file_name = _resolve_scope(root, params.path)
    repository, _ = await open_for_browsing(root, context.database.data_directory)
    git = dataclasses.replace(repository.git, cwd=os.path.join(root, directory))
    binary_paths = await list_binary_candidates(git, params, file_name)
    text_paths = await list_non_ascii_files(git, params, file_name) if params.non_ascii else set()
    reasons = await asyncio.to_thread(find_skip_reasons, git.cwd, binary_paths, text_paths)
    paths = sorted(reasons, key=lambda path: (reasons[path] == "binary", path))[:_MAX_LISTED_FILES]
    return FileGrepSkippedResult(
        files=[SkippedFile(path=to_wire(join_path(directory, path)), reason=reasons[path]) for path in paths],
        file_count=len(reasons),
    )


def _resolve_scope(root: bytes, wire_path: str) -> tuple[bytes, bytes]:
    """Return the directory to search, and the file's name if `wire_path` is a file."""
    path = parse_path(wire_path)
    with translate_os_errors(path), ConfinedDirectory(root) as root_directory:
        path = root_directory.resolve_path(path)
        is_directory = stat.S_ISDIR(stat_entry(root_directory, path or b".").st_mode)
    return (path, b"") if is_directory else os.path.split(path)
