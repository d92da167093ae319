"""The fuzzy file name search method."""

import asyncio
import contextlib
import stat

from core.adapters.files.confined_directory import ConfinedDirectory
from core.application.files.file_indexes import FileIndexes
from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from core.domain.fuzzy.index import PathIndex
from core.domain.paging import take_page
from protocol.navigation import FileFindParams, FileFindResult, PathMatch
from protocol.paths import from_wire


@method("file/find")
async def find_files(
    context: RequestContext, params: FileFindParams, file_indexes: FileIndexes
) -> FileFindResult:
    """Return the files whose path contains `query` as a case-insensitive subsequence, best match first.
    Ignored files are excluded.
    """
    root = context.workspace.root
    cached_index = file_indexes.get_cached_index(root)
    result = await asyncio.to_thread(_search_index, root, await cached_index.refresh_index(), params)
    cached_index.keep_watching()
    return result


def _search_index(root: bytes, index: PathIndex, params: FileFindParams) -> FileFindResult:
    with ConfinedDirectory(root) as root_directory:
        matches = (
            PathMatch(path=path, positions=positions)
            for path, positions in index.search(params.query)
            if _is_file(root_directory, from_wire(path))
        )
        page, has_more = take_page(matches, params.limit)
    return FileFindResult(matches=page, truncated=has_more)


def _is_file(root_directory: ConfinedDirectory, path: bytes) -> bool:
    with contextlib.suppress(OSError):
        return bool((file_stat := root_directory.get_stat(path)) and not stat.S_ISDIR(file_stat.st_mode))
    return False
