"""The handlers for `attempt/compare` and `attempt/diff`."""

import asyncio
import os

from core.adapters.files.confined_directory import ConfinedDirectory
from core.adapters.git.ancestry import create_unreferenced_commit
from core.adapters.git.history import read_commit
from core.adapters.git.repository import open_repository
from core.adapters.git.snapshots import write_snapshot_tree
from core.adapters.git.status import list_dirty_records
from core.adapters.tasks import gather_all, gather_pair
from core.application.attempts.facts import AttemptReader
from core.application.findings.checker import FindingChecker
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread
from core.application.runtime.workspace import Workspace, require_trust
from core.application.testing.results import ResultStore
from core.domain.paging import take_page
from protocol.attempt import (
    Attempt,
    AttemptCompareParams,
    AttemptCompareResult,
    AttemptDiffParams,
    AttemptDiffResult,
)
from protocol.errors import WorkbenchError
from protocol.limits import MAX_BACKUP_TOTAL_BYTES, MIB
from protocol.paths import to_wire
from protocol.thread import Thread

_MAX_CONCURRENT_READS = 2 * (os.cpu_count() or 1)


@method("attempt/compare", Order.LONG)
async def compare_attempts(
    context: RequestContext,
    params: AttemptCompareParams,
    finding_checker: FindingChecker,
    result_store: ResultStore,
) -> AttemptCompareResult:
    """Describe each worktree of the Thread's project, the oldest first: its latest Turn, the size of its own work,
    its test results and findings, and how far it is from its base. One that cannot be read has an `error`."""
    database, project_id = context.database, context.workspace.project_id
    context.turns.recover_orphans()
    threads = [
        thread
        for thread in database.threads.list_with_worktrees(project_id)
        if (params.thread_ids is None or thread.id in params.thread_ids)
        and params.group_id in (None, database.attempts.find_group_id(thread.id))
    ][params.offset :]
    attempt_reader = AttemptReader(database, context.workspaces, finding_checker, result_store)
    slots = asyncio.Semaphore(_MAX_CONCURRENT_READS)

    async def read_attempt(thread: Thread) -> Attempt:
        async with slots:
            return await attempt_reader.read_attempt(thread)

    attempts, _ = take_page(await gather_all(map(read_attempt, threads[: params.limit])), params.limit)
    return AttemptCompareResult(
        attempts=attempts, next_offset=params.offset + len(attempts) if len(attempts) < len(threads) else None
    )


@method("attempt/diff", Order.LONG, needs_trust=True)
async def diff_attempts(context: RequestContext, params: AttemptDiffParams) -> AttemptDiffResult:
    """Return a commit whose diff leads from another Thread's files to this one's, uncommitted and untracked files
    included. Both Threads must be in one project. It adds git objects, and changes no file, index or ref."""
    workspace, other = context.workspace, context.workspaces.load_workspace(params.other_thread_id)
    require_same_project(workspace, get_thread(context.database, other.thread_id))
    require_trust(other)
    if other.root == workspace.root:
        raise WorkbenchError(
            "INVALID_REQUEST", "Both sides are the same directory. Name two different worktrees."
        )
    old_tree, new_tree = await gather_pair(_write_snapshot(other), _write_snapshot(workspace))
    repository = await workspace.open_git_repository()
    old_title, new_title = (get_thread(context.database, side.thread_id).title for side in (other, workspace))
    parent = await create_unreferenced_commit(repository, old_tree, [], "Snapshot")
    message = f"From “{old_title}” to “{new_title}”\n\nA snapshot of both, with their uncommitted files."
    commit_id = await create_unreferenced_commit(repository, new_tree, [parent], message)
    return AttemptDiffResult(commit=await read_commit(repository, commit_id))


def require_same_project(workspace: Workspace, thread: Thread) -> None:
    """Raise INVALID_REQUEST unless `thread` is in the project of `workspace`."""
    if thread.project_id != workspace.project_id:
        raise WorkbenchError("INVALID_REQUEST", f"Thread {thread.id} ({thread.title}) is in another project.")


async def _write_snapshot(workspace: Workspace) -> str:
    """Return the tree that `git add --all` would stage in the checkout of `workspace`, without nested clones."""
    repository = await open_repository((await workspace.open_git_repository()).root, trusted=True)
    records = await list_dirty_records(repository)
    paths = {record.path for record in records if record.nested != "repository"}
    with ConfinedDirectory(repository.root) as directory:
        total_bytes = sum(info.st_size for info in map(directory.get_stat, paths) if info)
    if total_bytes > MAX_BACKUP_TOTAL_BYTES:
        raise WorkbenchError(
            "FILE_TOO_LARGE",
            f"The uncommitted files in {to_wire(repository.root)} total {total_bytes // MIB:,} MiB; the limit is "
            f"{MAX_BACKUP_TOTAL_BYTES // MIB:,} MiB. Add build output to .gitignore.",
        )
    return await write_snapshot_tree(repository, paths)
