"""The method that suggests the next commit's message."""

import asyncio
import sys

from core.adapters.git.history import find_commit, read_commit, read_current_branch
from core.adapters.git.merge_description import read_prepared_message
from core.adapters.git.operations import read_operation_state
from core.adapters.store.undo_store import UndoStore
from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from core.application.transactions.manager import TransactionManager
from core.domain.undo_context import HeadContext, HeadMove
from protocol.base import ThreadParams
from protocol.commit import GitCommitMessageResult

_MAX_SEARCHED_ENTRIES = 50


@method("git/commitMessage")
async def suggest_commit_message(
    context: RequestContext, _params: ThreadParams, transactions: TransactionManager
) -> GitCommitMessageResult:
    """Return the message to start the next commit with: that of a commit that was just undone, or else the one
    that git prepared for the merge, squash, cherry-pick or revert in progress.
    """
    repository = await context.workspace.open_git_repository()
    moves = await asyncio.to_thread(_list_undone_commits, transactions.store, context.workspace.root)
    if moves:
        position = await read_current_branch(repository), await find_commit(repository, "HEAD")
        move = next((move for move in moves if (move.branch, move.before) == position), None)
        operation_state = await read_operation_state(repository)
        # An undone commit is unreachable, so git may have pruned it.
        if (
            move
            and (move.notes_before or {}) == operation_state
            and (commit_id := await find_commit(repository, move.after or ""))
        ):
            commit = await read_commit(repository, commit_id)
            return GitCommitMessageResult(message=f"{commit.subject}\n\n{commit.body}".strip())
    return GitCommitMessageResult(message=read_prepared_message(repository))


def _list_undone_commits(store: UndoStore, root: bytes) -> list[HeadMove]:
    """Return the branch updates of the recent commits in `root` that were undone, newest first."""
    moves = []
    for entry in store.list_entries(root, sys.maxsize, _MAX_SEARCHED_ENTRIES)[0]:
        if (
            entry.operation == "git/commit"
            and entry.undone_by
            and (loaded := store.load_entry(root, entry.id))
        ):
            _, manifest, pack = loaded
            with pack:
                if isinstance(manifest.context, HeadContext):
                    moves.append(manifest.context.move)
    return moves
