"""The directory listing method."""

import asyncio
import contextlib
import functools
import itertools
import os
import stat
from typing import Literal

from core.adapters.clock import format_timestamp
from core.adapters.files.confined_directory import ConfinedDirectory, compute_stat_revision
from core.adapters.files.listing import SortKey, make_sort_key, walk_directory
from core.adapters.git.ignores import SubmitPaths, scan_with_ignore_check
from core.adapters.os_errors import translate_os_errors
from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from core.domain.paging import decode_cursor, encode_cursor, take_page
from core.domain.paths import join_path, parse_path
from protocol.errors import WorkbenchError
from protocol.file import FileEntry, FileListParams, FileListResult
from protocol.limits import MAX_LIST_ENTRIES, MAX_PAGE_BYTES
from protocol.paths import from_wire, to_wire

_IGNORE_BATCH_SIZE = 64
# An entry takes up to 250 bytes of JSON plus its path and name, at up to six bytes per character.
_MAX_UNMEASURED_PATH_CHARS = (MAX_PAGE_BYTES - 250 * MAX_LIST_ENTRIES) // 12
# The files of one checkout have few distinct modification times.
_format_modification_time = functools.lru_cache(64)(format_timestamp)


@method("file/list")
async def list_files(context: RequestContext, params: FileListParams) -> FileListResult:
    """List a directory depth-first, directories first, in case-insensitive order. `.git` is excluded, and
    no symlink is followed.
    """
    directory = parse_path(params.path)
    scan = functools.partial(_scan_directory, context.workspace.root, directory, params)
    try:
        entries_by_path, ignored_paths = await scan_with_ignore_check(
            await context.workspace.open_git_repository(), scan
        )
    except WorkbenchError:
        # Outside a repository nothing is ignored. An error from the scan itself is raised again.
        entries_by_path, ignored_paths = await asyncio.to_thread(scan, lambda paths: None), set()
    for path in ignored_paths & entries_by_path.keys():
        entries_by_path[path]["ignored"] = True
    entries, has_more = list(entries_by_path.values())[: params.limit], len(entries_by_path) > params.limit
    # Measuring the page would take 10% of the time, and only very long paths can fill it.
    if sum(len(entry["path"]) for entry in entries) > _MAX_UNMEASURED_PATH_CHARS:
        entries, has_more = take_page(list(entries_by_path.values()), params.limit)
    last_path = from_wire(entries[-1]["path"])[len(directory) :].lstrip(b"/") if has_more else None
    cursor = last_path and encode_cursor(last_path, int(entries[-1]["kind"] == "directory"))
    # Skip validation: the entries are built here, and validating them would add 10% to the time.
    return FileListResult.model_construct(entries=entries, truncated=has_more, next_cursor=cursor or None)


def _scan_directory(
    root: bytes, directory: bytes, params: FileListParams, submit_paths: SubmitPaths
) -> dict[bytes, FileEntry]:
    """Return up to `params.limit + 1` entries, keyed by their path with symlinks resolved.

    `submit_paths` receives each batch for the concurrent ignore check, then an empty one.
    """
    entries: list[tuple[bytes, os.stat_result]] = []
    with translate_os_errors(directory), ConfinedDirectory(root) as root_directory:
        resolved_path = root_directory.resolve_path(directory)
        with (
            root_directory.open_directory(resolved_path) as descriptor,
            contextlib.closing(
                walk_directory(descriptor, resolved_path, params.depth, _decode_sort_keys(params.cursor))
            ) as all_entries,
        ):
            limited_entries = itertools.islice(all_entries, params.limit + 1)
            for batch in itertools.batched(limited_entries, _IGNORE_BATCH_SIZE, strict=False):
                submit_paths([path for path, _ in batch])
                entries += batch
    submit_paths([])
    if resolved_path == directory:
        return {path: _build_entry(path, file_stat) for path, file_stat in entries}
    return {
        path: _build_entry(join_path(directory, path[len(resolved_path) :].lstrip(b"/")), file_stat)
        for path, file_stat in entries
    }


def _decode_sort_keys(cursor: str | None) -> list[SortKey]:
    """Return the sort key of each component of the path in `cursor`."""
    if not cursor:
        return []
    last_path, is_directory = decode_cursor(cursor, bytes, bool)
    *parent_names, name = os.fsdecode(last_path).split("/")
    return [
        *(make_sort_key(parent_name, True) for parent_name in parent_names),
        make_sort_key(name, is_directory),
    ]


def _build_entry(path: bytes, file_stat: os.stat_result) -> FileEntry:
    wire_path, mode = to_wire(path), file_stat.st_mode
    name = wire_path.rpartition("/")[2]
    kind: Literal["file", "directory", "symlink"] = (
        "directory" if stat.S_ISDIR(mode) else "symlink" if stat.S_ISLNK(mode) else "file"
    )
    return {
        "path": wire_path,
        "name": name,
        "kind": kind,
        "size": file_stat.st_size if kind == "file" else None,
        "modifiedAt": _format_modification_time(file_stat.st_mtime)
        if abs(file_stat.st_mtime) < 1e10
        else None,
        "hidden": name[0] == ".",
        "ignored": False,
        "revision": compute_stat_revision(file_stat),
    }
