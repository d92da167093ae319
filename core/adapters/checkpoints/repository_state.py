"""Reads the refs, index, hooks and config for a checkpoint. It writes nothing to the repository."""

import asyncio
import contextlib
import zlib
from collections.abc import Collection

from core.adapters.checkpoints.capture import encode_blob
from core.adapters.checkpoints.git_settings import read_config_and_hooks
from core.adapters.checkpoints.store import CheckpointStore
from core.adapters.files.stat_cache import StatCache, read_stat_snapshot
from core.adapters.git import index
from core.adapters.git.history import find_commit, read_current_branch
from core.adapters.git.objects import read_blob_sizes, read_blobs, read_tree_entries
from core.adapters.git.operations import find_operation_in_progress
from core.adapters.git.refs import list_stashes, read_branches_and_tags
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError
from core.adapters.git.status import read_status
from core.adapters.git.worktrees import get_common_directory
from core.adapters.tasks import gather_pair
from core.domain.states import GITLINK_MODE, Blob, IndexEntry, IndexState, is_index_at
from core.domain.turn_boundary import RepositoryState, StagedEntry, StagingChange
from protocol.turn import MAX_CHECKPOINT_FILE_BYTES, MAX_CHECKPOINT_STAGED_BYTES

_OPERATION_FILES = (
    b"MERGE_HEAD",
    b"MERGE_MSG",
    b"CHERRY_PICK_HEAD",
    b"REVERT_HEAD",
    b"rebase-merge",
    b"rebase-apply",
)
_refs_cache = StatCache[RepositoryState]()
_staged_cache = StatCache[dict[bytes, StagedEntry]]()


async def read_repository_state(repository: GitRepository) -> RepositoryState:
    """Return the current state, whose containers are shared and must not be modified.

    The refs, the index and the config are cached separately, so git runs only for a part whose files have changed.
    """
    git_directory, common_directory = repository.git_dir + b"/", get_common_directory(repository) + b"/"

    async def read_refs_and_index() -> RepositoryState:
        ref_files = [git_directory + name for name in (b"HEAD", b"reftable/tables.list", *_OPERATION_FILES)]
        ref_files += (
            common_directory + name
            for name in (b"packed-refs", b"reftable/tables.list", b"refs/stash", b"logs/refs/stash")
        )
        ref_snapshot = read_stat_snapshot(
            ref_files, [common_directory + b"refs/heads", common_directory + b"refs/tags"]
        )
        state = await _refs_cache.get_value(git_directory, ref_snapshot, lambda: _read_refs(repository))
        staged = await _staged_cache.get_value(
            (repository.workspace, state.head),
            read_stat_snapshot([git_directory + b"index"]),
            lambda: _read_staged_entries(repository, state.head),
        )
        return state._replace(staged=staged)

    state, (config, hooks) = await gather_pair(read_refs_and_index(), read_config_and_hooks(repository))
    return state._replace(hooks=hooks, config=config)


async def _read_refs(repository: GitRepository) -> RepositoryState:
    (branch, refs), stashes = await gather_pair(
        gather_pair(read_current_branch(repository), read_branches_and_tags(repository)),
        list_stashes(repository),
    )
    head = refs.get(f"refs/heads/{branch}") if branch else None
    head = head or await find_commit(repository, "HEAD")
    return RepositoryState(head, branch, {}, stashes, await find_operation_in_progress(repository), refs)


async def store_staged_blobs(
    store: CheckpointStore, repository: GitRepository, state: RepositoryState
) -> dict[str, str]:
    """Copy the staged blobs, which git may prune once unstaged. Return the stored oid by git oid."""
    oids = {oid for entry in state.staged.values() for oid in list_blob_oids(entry.staged)}
    sizes, remaining_bytes = {}, MAX_CHECKPOINT_STAGED_BYTES
    for oid, size in sorted((await read_blob_sizes(repository, oids)).items(), key=lambda pair: pair[1]):
        remaining_bytes -= size
        if size <= MAX_CHECKPOINT_FILE_BYTES and remaining_bytes >= 0:
            sizes[oid] = size

    def store_blob(content: bytes) -> str:
        oid, blob_object = encode_blob(content)
        if store.find_missing_oids([oid]):
            store.add_blob(oid, zlib.compress(blob_object, 1))
        return oid

    stored_oids, chunks = {}, []
    async for oid, chunk in read_blobs(repository, sizes):
        chunks.append(chunk)
        if not chunk:
            stored_oids[oid], chunks = await asyncio.to_thread(store_blob, b"".join(chunks)), []
    return stored_oids


async def compare_staging(
    repository: GitRepository, start: RepositoryState, end: RepositoryState
) -> list[StagingChange]:
    """Compare what was staged on top of HEAD. A path that the Turn committed has nothing staged to revert."""
    paths = {path for path in {*start.staged, *end.staged} if start.staged.get(path) != end.staged.get(path)}
    end_states = await index.read_entries(repository, paths)
    end_tree = await read_tree_entries(repository, end.head, paths)
    start_tree = end_tree
    if start.head != end.head:
        # The Turn may have rewritten that commit and pruned it.
        with contextlib.suppress(GitCommandError):
            start_tree = await read_tree_entries(repository, start.head, paths)
    changes = []
    for path, after in sorted(end_states.items()):
        committed = end_tree.get(path)
        if path in start.staged:
            before = start.staged[path].staged
            # The conflict's merge has been committed or aborted.
            if any(entry.stage for entry in before) and start.operation != end.operation:
                continue
        elif is_index_at(after, start_tree.get(path)):
            continue
        else:
            before = (IndexEntry(*committed),) if committed else ()
        if before != after:
            changes.append(StagingChange(path, before, after, committed))
    return changes


async def list_stashed_paths(repository: GitRepository, stashes: Collection[str]) -> set[bytes]:
    """List the workspace's uncommitted paths that these stash commits change. A pruned stash is skipped."""
    paths: set[bytes] = set()
    for stash in stashes:
        # The third parent is a root commit of the untracked files, if the stash has any.
        for revisions in ((f"{stash}^1", stash), ("--root", "--no-commit-id", f"{stash}^3")):
            options = ("-r", "-z", "--name-only", *revisions, *repository.build_pathspecs())
            names = await repository.git.run("diff-tree", *options, ok_codes=(0, 128))
            paths.update(name[len(repository.prefix) :] for name in names.split(b"\0") if name)
    if paths and not (status := await read_status(repository, paths, renames=False)).next_path:
        paths.intersection_update(record.path for record in status.records)
    return paths


def list_blob_oids(state: IndexState) -> list[str]:
    return [entry.oid for entry in state if entry.mode != GITLINK_MODE and not entry.intent_to_add]


async def _read_staged_entries(repository: GitRepository, head: str | None) -> dict[bytes, StagedEntry]:
    options = ("--cached", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    fields: list[bytes] = []
    async with repository.git.stream_fields(
        "diff-index", *options, head or repository.empty_tree, *repository.build_pathspecs()
    ) as batches:
        async for batch in batches:
            fields += batch
    committed = {}
    for record, path in zip(fields[0::2], fields[1::2], strict=True):
        mode, _, oid, *_ = record[1:].decode().split()
        committed[path[len(repository.prefix) :]] = Blob(int(mode, 8), oid) if int(mode, 8) else None
    states = await index.read_entries(repository, committed)
    return {path: StagedEntry(committed[path], state) for path, state in states.items()}
