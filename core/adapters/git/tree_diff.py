"""Lists the changed paths between two trees, or between a commit and the work tree."""

from collections.abc import Collection

from core.adapters.git.repository import GitRepository
from core.adapters.git.status import StatusPage, read_status
from core.adapters.tasks import gather_pair
from core.domain.git.changes import ChangeListing, list_scope_changes, rebase_status_records
from core.domain.git.status import BoundedRecordCollector, RawDiffParser, StatusRecord
from protocol.git import Scope


async def list_tree_changes(
    repository: GitRepository, old_tree: str, new_tree: str, paths: Collection[bytes], start: bytes
) -> ChangeListing:
    """Return a page of the changes from `old_tree` to `new_tree` within `paths`, from path `start` on."""
    records, next_path = await _read_raw_diff(repository, paths, start, "diff-tree", "-r", old_tree, new_tree)
    return ChangeListing(list_scope_changes("staged", records), next_path)


async def list_changes_since(
    repository: GitRepository,
    commit: str,
    scope: Scope,
    paths: Collection[bytes],
    start: bytes,
    first_status: StatusPage | None = None,
) -> ChangeListing:
    """Return a page of the changes in `scope`, as the status would report them if `commit` were HEAD.

    `first_status` is the first page of the status of `paths`, without renames, if the caller has read it.
    """

    async def read_status_page() -> StatusPage:
        if first_status and not start:
            return first_status
        return await read_status(repository, paths, start, renames=False)

    status, (staged, next_path) = await gather_pair(
        read_status_page(),
        _read_raw_diff(
            repository, paths, start, "diff-index", "--cached", "--ita-invisible-in-index", commit
        ),
    )
    next_path = min(filter(None, (next_path, status.next_path)), default=None)
    records = [
        record
        for record in rebase_status_records(status.records, staged)
        if not next_path or record.path < next_path
    ]
    return ChangeListing(list_scope_changes(scope, records), next_path, status.unreadable)


async def _read_raw_diff(
    repository: GitRepository, paths: Collection[bytes], start: bytes, command: str, *arguments: str
) -> tuple[list[StatusRecord], bytes | None]:
    """Run a `--raw` diff `command`. Return a page of records, and the path at which the next page starts.

    The whole workspace is compared, so that a rename is detected whichever side is in `paths`.
    """
    parser, collector = RawDiffParser(repository.prefix), BoundedRecordCollector(paths, start)
    options = ("-z", "--raw", "--no-abbrev", "--find-renames", "--ignore-submodules=dirty")
    async with repository.git.stream_fields(
        command, *options, *arguments, *repository.build_pathspecs()
    ) as batches:
        async for fields in batches:
            collector.add_records(filter(None, map(parser.feed, fields)))
    return collector.finish()
