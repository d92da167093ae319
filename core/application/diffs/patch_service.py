"""The method that returns a diff as patch text."""

import contextlib
import hashlib
import itertools
import tempfile
from collections.abc import Callable
from typing import BinaryIO

from core.adapters.files.path_resolution import find_checkout_root
from core.adapters.git.patch_export import open_patch_builder
from core.application.diffs.diff_service import TurnDiffs, create_source_view
from core.application.diffs.pager import DiffView
from core.application.git.status_cache import StatusCache
from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from core.application.runtime.page_states import PageStates
from core.application.runtime.workspace import Workspace
from core.domain.paging import decode_cursor, encode_cursor
from core.domain.paths import parse_path
from protocol.errors import WorkbenchError
from protocol.patch import GitPatchParams, GitPatchResult, OmittedFile
from protocol.paths import to_wire

_MAX_OMITTED_FILES = 20
_CACHE_TTL_SECONDS = 60


class PatchCache(PageStates[BinaryIO]):
    """Holds each patch in a temporary file between its pages, so that all pages are of one snapshot."""

    def __init__(self) -> None:
        super().__init__(_CACHE_TTL_SECONDS, on_discard=lambda file: file.close())


@method("git/patch")
async def get_patch(
    context: RequestContext,
    params: GitPatchParams,
    patch_cache: PatchCache,
    get_turn_diffs: Callable[[], TurnDiffs],
    status_cache: StatusCache,
) -> GitPatchResult:
    """Return a diff as a patch for `git apply`, including untracked files. Its paths are relative to the
    repository's root. The concatenated pages are the patch.
    """
    result = GitPatchResult(patch="", next_cursor=None, omitted=[], omitted_count=0, unreadable=[])
    if params.paths == []:
        return result
    digest, offset = decode_cursor(params.cursor, str, int) if params.cursor else ("", 0)
    with contextlib.ExitStack() as stack:
        if file := patch_cache.take_state(params.thread_id + digest):
            stack.enter_context(file)
        else:
            paths = frozenset(map(parse_path, params.paths or ()))
            view = await create_source_view(context, get_turn_diffs, status_cache, params, paths)
            file = stack.enter_context(tempfile.TemporaryFile())
            expected_digest, digest = (
                digest,
                await _write_patch(context.workspace, view, params, file, result),
            )
            if params.cursor and digest != expected_digest:
                raise WorkbenchError(
                    "FILE_CHANGED",
                    "The diff changed after `cursor` was returned. Request the first page again.",
                )
        page, has_more = _read_page(file, offset, params.max_bytes)
        result.patch = to_wire(page)
        if has_more:
            result.next_cursor = encode_cursor(digest, offset + len(page))
            stack.pop_all()
            patch_cache.put_state(params.thread_id + digest, file)
    return result


async def _write_patch(
    workspace: Workspace, view: DiffView, params: GitPatchParams, file: BinaryIO, result: GitPatchResult
) -> str:
    """Write the patch of `view` to `file` and return its digest. List what it lacks in a first page's `result`."""
    is_checkpoint_source = bool(params.turn_id or params.checkpoint_id)
    repository = await workspace.open_git_repository() if find_checkout_root(workspace.root) else None
    digest, unreadable_paths = hashlib.sha256(), list[bytes]()

    def write_chunk(chunk: bytes) -> None:
        digest.update(chunk)
        file.write(chunk)

    async with open_patch_builder(repository) as builder:
        start_path: bytes | None = b""
        while start_path is not None:
            changes, start_path, unreadable = await view.list_changes_from(start_path)
            unreadable_paths = unreadable_paths or list(unreadable)
            if is_checkpoint_source:
                await builder.add_checkpoint_changes(view.repository, changes)
            else:
                await builder.add_changes(changes)
        await builder.write_patch(write_chunk, binary=params.binary)
    if not params.cursor:
        result.unreadable = list(map(to_wire, unreadable_paths))
        result.omitted_count = len(builder.omitted)
        result.omitted = [
            OmittedFile(path=to_wire(path), reason=reason)
            for path, reason in itertools.islice(sorted(builder.omitted.items()), _MAX_OMITTED_FILES)
        ]
    return digest.hexdigest()


def _read_page(file: BinaryIO, offset: int, max_bytes: int) -> tuple[bytes, bool]:
    """Return up to `max_bytes` from `offset`, ending at a line break if there is one, and whether more remain."""
    if not 0 <= offset <= file.seek(0, 2):
        raise WorkbenchError(
            "INVALID_REQUEST", "`cursor` is from another patch. Request the first page again."
        )
    file.seek(offset)
    page = file.read(max_bytes + 1)
    if len(page) <= max_bytes:
        return page, False
    return page[: page.rfind(b"\n", 0, max_bytes) + 1 or max_bytes], True
