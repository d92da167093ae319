"""The commit method."""

import asyncio

from core.adapters.git.committing import list_staged_paths, run_commit
from core.adapters.git.history import find_commit, read_commit, read_current_branch, require_commit
from core.adapters.git.hooks import COMMIT_HOOKS, inherit_hooks
from core.adapters.git.operations import get_state_file_path, make_operation_error, read_operation_state
from core.adapters.git.repository import GitRepository
from core.adapters.git.status import list_dirty_records
from core.adapters.tasks import run_shielded
from core.application.git.secret_check import DiffChecker, require_accepted_secrets
from core.application.git.unmerged import reject_unmerged_records
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.transactions.head_updates import HeadTransaction
from core.application.transactions.hook_backup import track_hook_changes
from core.application.transactions.manager import TransactionManager
from core.application.transactions.transaction import TransactionInfo
from core.domain.paths import format_path_list, parse_file_path
from core.domain.undo_context import HeadMove, OperationState
from protocol.commit import GitCommitParams, GitCommitResult
from protocol.errors import WorkbenchError


@method("git/commit", Order.SLOW_CHANGE, needs_idle=True)
async def create_commit(
    context: RequestContext,
    params: GitCommitParams,
    transactions: TransactionManager,
    finding_checker: DiffChecker,
) -> GitCommitResult:
    """Commit the staged changes with the user's hooks, identity and signing. A rejected commit is CONFLICT,
    with the hooks' `output` and the `message` in its details. Undoing a commit leaves its changes staged,
    and restores a merge, cherry-pick or revert that it concluded. Undoing an `amend` restores the replaced commit.
    Changes that the hooks make to files or
    the index form a separate undo entry, `hookUndoId`, which is also in an error's details.
    """
    repository = await context.workspace.open_git_repository()
    if params.message or not params.amend:
        validate_commit_message(params.message or "")
    staged_paths, outside_paths = await list_staged_paths(repository)
    if outside_paths:
        raise WorkbenchError(
            "CONFLICT",
            f"{format_path_list(outside_paths)} is staged outside this workspace, and would be committed unseen. "
            "Unstage it first.",
        )
    await _require_expected_state(repository, staged_paths, params)
    operation_state = await read_operation_state(repository)
    if not (staged_paths or operation_state or params.amend):
        raise WorkbenchError("CONFLICT", "Nothing is staged. Stage the changes to commit first.")
    previous_head = await find_commit(repository, "HEAD")
    if params.amend:
        _require_amendable(repository, previous_head, operation_state, bool(staged_paths or params.message))
    if params.check_secrets:
        await require_accepted_secrets(context, params, finding_checker)
    repository = await inherit_hooks(repository)
    async with track_hook_changes(context, transactions, repository, COMMIT_HOOKS) as hook_changes:
        try:
            output = await run_commit(repository, params.message, params.amend)
        except (asyncio.CancelledError, WorkbenchError) as error:
            # If git was stopped in the post-commit hook, the commit exists and must be reported.
            if await run_shielded(find_commit(repository, "HEAD")) == previous_head:
                if isinstance(error, WorkbenchError):
                    # git's own message for unmerged paths names git's commands.
                    reject_unmerged_records(await list_dirty_records(repository, untracked=False))
                raise
            output = "The post-commit hook was stopped."

    async def record_commit() -> GitCommitResult:
        new_commit = await read_commit(repository, await require_commit(repository, "HEAD"))
        branch, remaining_state = (
            await read_current_branch(repository),
            await read_operation_state(repository),
        )
        head_move = HeadMove(
            branch,
            previous_head,
            new_commit.id,
            checkout=False,
            notes_before=operation_state,
            notes_after=remaining_state,
        )
        verb = "Amend" if params.amend else "Commit"
        info = TransactionInfo("git/commit", f"{verb} {new_commit.id[:7]} {new_commit.subject}")
        transaction = HeadTransaction(
            repository.workspace, info, repository=repository, move=head_move, is_already_made=True
        )
        return GitCommitResult(
            commit=new_commit,
            output=output,
            undo_id=await transactions.apply(transaction),
            hook_paths=hook_changes.paths,
            hook_undo_id=hook_changes.undo_id,
        )

    return await run_shielded(record_commit())


def _require_amendable(
    repository: GitRepository, head: str | None, operation_state: OperationState, has_changes: bool
) -> None:
    """Raise CONFLICT unless `head` is the commit that the user means to amend, and `has_changes`."""
    if not head:
        raise WorkbenchError("CONFLICT", "There is no commit to amend yet.")
    # At a conflict, HEAD is the commit before the one being applied. A rebase's `edit` step writes this file.
    if operation_state and not get_state_file_path(repository, "rebase-merge/amend").exists():
        raise make_operation_error(operation_state["operation"])
    if not has_changes:
        raise WorkbenchError("CONFLICT", "There is nothing to amend. Stage changes, or pass a new `message`.")


async def _require_expected_state(
    repository: GitRepository, staged_paths: list[bytes], params: GitCommitParams
) -> None:
    """Raise FILE_CHANGED unless the branch, HEAD and staged paths are as `params` expects."""
    if params.expected_branch and params.expected_branch != await read_current_branch(repository):
        raise WorkbenchError(
            "FILE_CHANGED", f"{params.expected_branch} is no longer checked out. Nothing was committed."
        )
    if params.expected_head and params.expected_head != await find_commit(repository, "HEAD"):
        raise WorkbenchError("FILE_CHANGED", "Another commit is now the last one. Nothing was committed.")
    if params.expected_paths is not None and (
        paths := sorted(set(staged_paths) - set(map(parse_file_path, params.expected_paths)))
    ):
        raise WorkbenchError(
            "FILE_CHANGED",
            f"{format_path_list(paths)} was staged after you read the status. Nothing was committed.",
        )


def validate_commit_message(message: str) -> None:
    """Raise INVALID_REQUEST if the commit `message` is blank or contains NUL."""
    if not message.strip() or "\0" in message:
        raise WorkbenchError("INVALID_REQUEST", "The commit `message` must not be blank or contain NUL.")
