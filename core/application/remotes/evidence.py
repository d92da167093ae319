"""Collects the Turns and test runs that the description of a pull request cites."""

import itertools

from core.adapters.git.refs import compare_trees
from core.adapters.git.repository import GitRepository
from core.adapters.git.status import read_status
from core.application.runtime.context import RequestContext
from core.application.testing.results import ResultStore
from core.application.testing.tree_state import compute_tree_state
from core.application.turns.checkpoints import CheckpointManager
from core.domain.remotes.description import MAX_QUOTED_TURNS, TestEvidence, TurnText
from protocol.paths import to_wire

_MAX_SEARCHED_TURNS = 100
_MAX_SEARCHED_RUNS = 500


async def collect_turn_texts(
    context: RequestContext,
    checkpoints: CheckpointManager,
    repository: GitRepository,
    fork_point: str,
    head: str,
) -> list[TurnText]:
    """Return the latest Turns that changed a file that the commits change and were not reverted, oldest first."""
    workspace, database = context.workspace, context.database
    changed_paths = (await compare_trees(repository, fork_point, head)).keys()
    texts: list[TurnText] = []
    for turn in list(
        itertools.islice(database.turns.iter_in_thread(workspace.thread_id, 0), _MAX_SEARCHED_TURNS)
    ):
        if turn.revert_undo_id or not turn.completed_at or len(texts) == MAX_QUOTED_TURNS:
            continue
        recorded = await checkpoints.find_recorded_turn(workspace, turn.id)
        if recorded and any(
            repository.prefix + step.path in changed_paths for step in recorded.changes.files
        ):
            message = database.items.find_last_assistant_message(turn.id)
            reply = str(message.payload.get("text", "")) if message and turn.status == "completed" else ""
            # An absolute path would publish the user's name and directories.
            texts.append(TurnText(turn.prompt, reply.replace(to_wire(repository.root + b"/"), "")))
    return texts[::-1]


async def collect_test_evidence(
    context: RequestContext, result_store: ResultStore, repository: GitRepository
) -> TestEvidence:
    workspace = context.workspace
    latest_runs = result_store.list_latest_runs(workspace.thread_id, _MAX_SEARCHED_RUNS)
    tree_state = await compute_tree_state(workspace.root, trusted=workspace.trusted) if latest_runs else None
    return TestEvidence(latest_runs, tree_state, bool((await read_status(repository)).records))
