"""Reads and restores HEAD, selected refs, and the state files of the operation in progress."""

import contextlib
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from core.adapters.git import refs
from core.adapters.git.history import read_current_branch
from core.adapters.git.operations import find_operation_in_progress, get_state_file_path
from core.adapters.git.repository import GitRepository
from core.domain.undo_context import STASH_REF, RepositoryState
from protocol.paths import from_wire, to_wire

_STATE_FILES = ("MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "MERGE_RR", "SQUASH_MSG")
_STATE_DIRECTORIES = ("rebase-merge", "rebase-apply", "sequencer")
_OPERATION_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "MERGE_AUTOSTASH")
_LABEL_PREFIX = "refs/rewritten/"


async def read_repository_state(
    repository: GitRepository, ref_names: Collection[str] = ()
) -> RepositoryState:
    """Return the state, with the values of `ref_names`, the stash, and the refs that HEAD or the operation use.

    On a branch with no operation in progress, this runs one git process.
    """
    files, operation = _read_state_files(repository), await find_operation_in_progress(repository)
    listing = await repository.git.run(
        "for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", "refs/heads", STASH_REF, _LABEL_PREFIX
    )
    rows = [to_wire(line).rpartition(" ") for line in listing.splitlines()]
    values = {name: marked_oid[1:] for marked_oid, _, name in rows}
    head_ref = next((name for marked_oid, _, name in rows if marked_oid.startswith("*")), None)
    resolved = {"HEAD": values[head_ref]} if head_ref else {}
    if operation or not head_ref:
        resolved = await resolve_names(repository, ["HEAD", *(_OPERATION_REFS if operation else ())])
    head = resolved.pop("HEAD", None)
    branch = head_ref.removeprefix("refs/heads/") if head_ref else None
    if not head:
        branch = await read_current_branch(repository)
    names = {*ref_names, STASH_REF, f"refs/heads/{branch or ''}"}
    # A rebase updates these branches when it ends.
    for name in ("rebase-merge/head-name", "rebase-apply/head-name", "rebase-merge/update-refs"):
        names.update(files.get(name, "").split())
    selected = {name: oid for name, oid in values.items() if name in names or name.startswith(_LABEL_PREFIX)}
    return RepositoryState(branch, head, selected | resolved, operation, files if operation else {})


async def write_repository_state(
    repository: GitRepository, old: RepositoryState, new: RepositoryState, reflog_message: str
) -> None:
    """Change the state from `old` to `new`, except for the stash. The index and files are not modified."""
    updates = [update for update in old.list_ref_updates(new) if update.ref != STASH_REF]
    if new.branch and new.branch != old.branch:
        await repository.git.run(
            "symbolic-ref", "-m", reflog_message, "HEAD", from_wire(f"refs/heads/{new.branch}")
        )
    elif new.head and not new.branch:
        await repository.git.run("update-ref", "--no-deref", "-m", reflog_message, "HEAD", new.head)
    if branch_updates := [update for update in updates if update.ref not in _OPERATION_REFS]:
        await refs.update_refs(repository, branch_updates, reflog_message)
    # Git leaves REBASE_HEAD behind after some rebases, so these refs have no expected value.
    for ref, _, oid in updates:
        if ref in _OPERATION_REFS:
            await repository.git.run("update-ref", *([ref, oid] if oid else ["-d", ref]))
    _write_state_files(repository, new.files)


async def resolve_names(repository: GitRepository, names: Collection[str]) -> dict[str, str]:
    """Return the object id of each of `names` that exists."""
    lines = await repository.git.run_text(
        "cat-file", "--batch-check=%(objectname)", stdin="\n".join([*names, ""]).encode()
    )
    return {name: oid for name, oid in zip(names, lines.split("\n"), strict=True) if oid.isalnum()}


def _list_state_files(repository: GitRepository) -> dict[str, Path]:
    git_directory = get_state_file_path(repository, "")
    paths = [git_directory / name for name in _STATE_FILES]
    paths += (path for name in _STATE_DIRECTORIES for path in (git_directory / name).glob("*"))
    return {str(path.relative_to(git_directory)): path for path in paths if path.is_file()}


def _read_state_files(repository: GitRepository) -> dict[str, str]:
    return {name: to_wire(path.read_bytes()) for name, path in _list_state_files(repository).items()}


def _write_state_files(repository: GitRepository, files: Mapping[str, str]) -> None:
    for name, content in files.items():
        path = get_state_file_path(repository, name)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(from_wire(content))
    for name, path in _list_state_files(repository).items():
        if name not in files:
            path.unlink()
    for name in _STATE_DIRECTORIES:
        with contextlib.suppress(OSError):
            os.rmdir(get_state_file_path(repository, name))
