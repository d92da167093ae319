"""Reads and restores the state of a merge, rebase, cherry-pick or revert that is in progress."""

import contextlib
import os
from pathlib import Path

from core.adapters.git.history import find_commit
from core.adapters.git.repository import GitRepository
from protocol.errors import WorkbenchError
from protocol.git import Operation
from protocol.paths import from_wire, to_wire

_OPERATIONS_BY_FILE: dict[bytes, Operation] = {
    b"rebase-merge": "rebase",
    b"rebase-apply": "rebase",
    b"MERGE_HEAD": "merge",
    # A merge that was killed may leave only this, with the uncommitted changes in it.
    b"MERGE_AUTOSTASH": "merge",
}
# These are files too, but not in a repository that keeps its refs in a reftable.
_OPERATIONS_BY_REF: dict[str, Operation] = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_STATE_FILES = ("MERGE_MSG", "MERGE_MODE", "MERGE_HEAD")

# The "operation" key, and the content of each state file or ref that a commit removes. Empty if no operation is in
# progress.
type OperationState = dict[str, str]


async def find_operation_in_progress(repository: GitRepository) -> Operation | None:
    """Return the git operation in progress, or None."""

    def has_state_file(name: bytes) -> bool:
        return os.path.lexists(os.path.join(repository.git_dir, name))

    for name, operation in _OPERATIONS_BY_FILE.items():
        if has_state_file(name):
            return operation
    # Both operations write MERGE_MSG, so checking for it saves two processes on each status.
    for ref, operation in _OPERATIONS_BY_REF.items() if has_state_file(b"MERGE_MSG") else ():
        if await find_commit(repository, ref):
            return operation
    # After a manual commit in a sequence of picks or reverts, only the remaining steps show it.
    if (
        has_state_file(b"sequencer/todo")
        and (todo := get_state_file_path(repository, "sequencer/todo")).is_file()
    ):
        with contextlib.suppress(FileNotFoundError), todo.open("rb") as file:
            return "revert" if file.read(6) == b"revert" else "cherry-pick"
    return None


async def require_no_operation(
    repository: GitRepository, allowed_operation: OperationState | None = None
) -> None:
    """Raise CONFLICT unless the git operation in progress is `allowed_operation`, ignoring MERGE_MSG.

    If `allowed_operation` is None or empty, no operation may be in progress.
    """
    actual_state = await read_operation_state(repository)
    if actual_state | {"MERGE_MSG": ""} == (allowed_operation or {}) | {"MERGE_MSG": ""}:
        return
    if actual_state:
        raise make_operation_error(actual_state["operation"])
    raise WorkbenchError(
        "CONFLICT",
        "The merge or rebase that this was part of is no longer in progress. Start it again with git.",
    )


def make_operation_error(operation: str) -> WorkbenchError:
    """Return the CONFLICT error for a request that cannot run while `operation` is in progress."""
    return WorkbenchError(
        "CONFLICT",
        f"A {operation} is in progress in the repository. Run `workbench continue` or `workbench abort` first.",
        reason="operation_in_progress",
        details={"operation": operation},
    )


async def read_operation_state(repository: GitRepository) -> OperationState:
    """Return the state of the git operation in progress."""
    if not (operation := await find_operation_in_progress(repository)):
        return {}
    state: OperationState = {"operation": operation}
    for name in _STATE_FILES:
        with contextlib.suppress(FileNotFoundError):
            state[name] = to_wire(get_state_file_path(repository, name).read_bytes())
    return state | {
        ref: commit for ref in _OPERATIONS_BY_REF if (commit := await find_commit(repository, ref))
    }


def list_operation_commits(state: OperationState) -> list[str]:
    """Return the commits that the operation described by `state` refers to."""
    return [commit for name in ("MERGE_HEAD", *_OPERATIONS_BY_REF) for commit in state.get(name, "").split()]


async def replace_operation_state(
    repository: GitRepository, old_state: OperationState, new_state: OperationState
) -> None:
    """Update git's state files and refs from `old_state` to `new_state`."""
    for name in _STATE_FILES:
        if name in new_state:
            get_state_file_path(repository, name).write_bytes(from_wire(new_state[name]))
        elif name in old_state:
            get_state_file_path(repository, name).unlink(missing_ok=True)
    for ref in _OPERATIONS_BY_REF:
        if old_state.get(ref) != new_state.get(ref):
            await repository.git.run(
                "update-ref", *([ref, new_state[ref]] if ref in new_state else ["-d", ref])
            )


def get_state_file_path(repository: GitRepository, name: str) -> Path:
    return Path(os.fsdecode(repository.git_dir), name)
