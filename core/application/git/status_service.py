"""The status method."""

from core.adapters.git.operations import find_operation_in_progress
from core.application.git.status_cache import StatusCache
from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from core.domain.git.status import StatusRecord
from core.domain.paging import decode_cursor, encode_cursor, make_paging_error, take_page
from core.domain.paths import parse_path
from protocol.git import GitStatus, GitStatusEntry, GitStatusParams, GitStatusResult
from protocol.paths import to_wire

# More entries than fit in one message.
_MAX_ENTRIES = 7000


@method("git/status")
async def get_status(
    context: RequestContext, params: GitStatusParams, status_cache: StatusCache
) -> GitStatusResult:
    """Return the branch and the changed paths, in path order. Git's index lock is never taken."""
    paths = [parse_path(path) for path in params.paths or ()]
    start_path, skip_tracked = decode_cursor(params.cursor, bytes, bool) if params.cursor else (b"", False)
    repository = await context.workspace.open_git_repository()
    branch, records, next_path, unreadable_paths = await status_cache.read_status(
        repository, paths, start_path
    )
    # A path has two records after `git rm --cached`, and a page can end between them.
    records = [
        record
        for record in records
        if params.paths != [] and (record.untracked or not skip_tracked or record.path != start_path)
    ]
    limit = min(params.limit or len(records), _MAX_ENTRIES)
    skipped_filters = await repository.find_skipped_filters(record.path for record in records[:limit])
    entries, _ = take_page([_build_entry(record, skipped_filters) for record in records[:limit]], limit)
    cursor = None
    if len(entries) < len(records):
        next_record = records[len(entries)]
        cursor = encode_cursor(next_record.path, int(next_record.untracked))
    elif next_path:
        cursor = encode_cursor(next_path, 0)
    if cursor and params.limit is None:
        raise make_paging_error("The status")
    git_status = GitStatus(
        repository_root=to_wire(repository.root),
        branch=branch.name,
        upstream=branch.upstream,
        ahead=branch.ahead,
        behind=branch.behind,
        detached=branch.name is None,
        operation=await find_operation_in_progress(repository),
        entries=entries,
        unreadable=list(map(to_wire, unreadable_paths)),
    )
    return GitStatusResult(status=git_status, next_cursor=cursor)


def _build_entry(record: StatusRecord, skipped_filters: dict[bytes, str]) -> GitStatusEntry:
    return GitStatusEntry(
        path=to_wire(record.path),
        original_path=None if record.original is None else to_wire(record.original),
        index_status=record.staged,
        worktree_status=record.working,
        kind=record.kind,
        nested=record.nested,
        skipped_filter=skipped_filters.get(record.path),
    )
