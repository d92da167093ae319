"""The methods that read commits, committed files and branch names."""

from core.adapters.files.reading import FileRange
from core.adapters.git.history import find_commit, list_branch_names, require_commit
from core.adapters.git.objects import read_blob_prefix
from core.application.files.file_service import build_file_content
from core.application.git.base import resolve_base
from core.application.git.blob_reader import BlobReader
from core.application.git.blob_views import get_blob_view
from core.application.git.log_pager import LogPager
from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from core.application.runtime.records import get_thread
from core.domain.paging import decode_cursor, encode_cursor
from core.domain.paths import parse_file_path, parse_path
from protocol.base import ThreadParams
from protocol.commit import GitLogParams, GitLogResult, GitRefsResult, GitShowParams
from protocol.file import FileReadResult


@method("git/log")
async def list_commits(context: RequestContext, params: GitLogParams, log_pager: LogPager) -> GitLogResult:
    """List the commits that affect the workspace, newest first. Commits created during pagination do not
    shift the pages.
    """
    repository = await context.workspace.open_git_repository()
    ref, skip_count = decode_cursor(params.cursor, str, int) if params.cursor else (params.ref, 0)
    if not (tip := await (find_commit if ref == "HEAD" else require_commit)(repository, ref)):
        return GitLogResult(commits=[], next_cursor=None)
    revisions = [tip]
    if params.base and params.base == get_thread(context.database, params.thread_id).base_ref:
        base = await resolve_base(context.database, repository, params.base, tip)
        revisions += [f"^{commit}" for commit in base.merged_tips]
    elif params.base:
        revisions.append("^" + await require_commit(repository, params.base))
    pathspecs = repository.build_pathspecs([parse_path(params.path or "")])
    commits, has_more = await log_pager.read_page(repository, revisions, pathspecs, skip_count, params.limit)
    return GitLogResult(
        commits=commits,
        next_cursor=encode_cursor(revisions[0], skip_count + len(commits)) if has_more else None,
    )


@method("git/show")
async def show_file(
    context: RequestContext, params: GitShowParams, blob_reader: BlobReader
) -> FileReadResult:
    """Return a file's content at a commit, in the format of `file/read`. In a trusted project, a file at a
    `ref` passes through its smudge filter, and a `blob` has the lines that its diff shows.
    """
    path = parse_file_path(params.path)
    repository, oid, size = await blob_reader.find_blob(context.workspace, path, params.blob, params.ref)
    view = await get_blob_view(repository, path, oid, as_in_diff=params.blob is not None)
    if params.offset or view.is_converted:
        file_range = await blob_reader.read_blob_range(repository, view, params.offset, params.max_bytes + 1)
    else:
        data = await read_blob_prefix(repository, oid, params.max_bytes + 1)
        file_range = FileRange(data, prefix=data, file_size=size)
    return FileReadResult(file=build_file_content(path, file_range, params))


@method("git/refs")
async def list_refs(context: RequestContext, params: ThreadParams) -> GitRefsResult:
    """List the branches that can be passed as `base`."""
    return GitRefsResult(refs=await list_branch_names(await context.workspace.open_git_repository()))
