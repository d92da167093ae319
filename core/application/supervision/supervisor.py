"""The loop of a supervised run: prompt, verify, retry, and at last revert."""

from collections.abc import Awaitable, Callable, Iterator, Sequence

from core.application.supervision.outcome import (
    PromptResult,
    Reversal,
    RunPolicy,
    RunReport,
    Verdict,
    find_agent_failure,
)
from core.application.supervision.verifier import MethodCaller, RunObserver, Verifier
from core.application.turns import changes_service, revert_service
from core.domain.paging import truncate_to_json_bytes
from protocol.conversation import Turn
from protocol.errors import WorkbenchError
from protocol.limits import MAX_PROMPT_BYTES
from protocol.revert import TurnRevertParams
from protocol.turn import EffectKind, TurnChangesParams, TurnChangesResult

# A revert reverses these effects or reports them file by file, or they changed nothing.
_REVERSIBLE_EFFECTS: set[EffectKind] = {
    "index_changed",
    "ignored_deleted",
    "ignored_overwritten",
    "end_not_captured",
    "checkpoint_missed",
}


async def supervise_run(
    client: MethodCaller,
    thread_id: str,
    policy: RunPolicy,
    run_agent: Callable[[str | None], Awaitable[PromptResult]],
    observer: RunObserver,
) -> RunReport:
    """Call `run_agent` with None for the user's prompt, then with a retry prompt while its work fails `policy`.

    An agent that fails, times out or is interrupted is not verified or retried. An interrupted run is not reverted.
    """
    verifier = Verifier(client, thread_id, policy, observer)
    await verifier.record_baseline()
    turns: list[Turn] = []
    prompt, retry_count = None, 0
    while True:
        result = await run_agent(prompt)
        turns += result.turns
        failure = find_agent_failure(result)
        verdict = Verdict(failure) if failure else await verifier.verify_work(turns[-1].id)
        if not verdict.retry_prompt or retry_count == policy.max_retries:
            break
        retry_count += 1
        observer.report_step(f"retry {retry_count} of {policy.max_retries}")
        prompt = truncate_to_json_bytes(verdict.retry_prompt, MAX_PROMPT_BYTES)
    should_revert = policy.revert_on_fail and verdict.outcome not in ("passed", "interrupted")
    reversal = await _revert_turns(client, turns) if should_revert else None
    return RunReport(verdict, turns, result.exit_status, retry_count, reversal)


async def _revert_turns(client: MethodCaller, turns: Sequence[Turn]) -> Reversal:
    """Revert `turns`, the newest first, and stop at the first that cannot be reverted."""
    reversal = Reversal()
    for turn in reversed(turns):
        try:
            await _revert_turn(client, turn, reversal, is_oldest=turn is turns[0])
        except WorkbenchError as error:
            scope = "" if turn is turns[0] else ", nor the run's earlier Turns"
            reversal.remaining.append(f"Turn {turn.number} was not reverted{scope}. {error.message}")
            break
    return reversal


async def _revert_turn(client: MethodCaller, turn: Turn, reversal: Reversal, *, is_oldest: bool) -> None:
    """Revert `turn`, and add its undo entry and what remains of it to `reversal`."""
    params = TurnChangesParams(thread_id=turn.thread_id, turn_id=turn.id, limit=1)
    changes = await client.call(changes_service.list_changes, params)
    if changes.revert_state not in (None, "reverted"):
        revert_params = TurnRevertParams(thread_id=turn.thread_id, turn_id=turn.id)
        result = await client.call(revert_service.revert_turn, revert_params)
        reversal.undo_ids += filter(None, [result.undo_id])
        # An overlap leaves nothing behind, and the revert of an earlier Turn may still unstage a file.
        harmless_kinds = ("overlap",) if is_oldest else ("overlap", "staged")
        reversal.remaining += (
            notice.summary for notice in result.notices if notice.kind not in harmless_kinds
        )
        changes = await client.call(changes_service.list_changes, params)
    reversal.remaining += _describe_remaining_changes(changes)


def _describe_remaining_changes(changes: TurnChangesResult) -> Iterator[str]:
    """Yield a sentence for each of a reverted Turn's `changes` that its revert does not reverse."""
    yield from (effect.summary for effect in changes.effects if effect.kind not in _REVERSIBLE_EFFECTS)
    for entry in changes.not_captured:
        if entry.status == "added" and entry.reason != "ignored":
            yield f"Added {entry.path}, which no checkpoint holds."
    for file in changes.ignored_files:
        if file.revert_state == "applied" and not file.reverted_by_default:
            yield f"The ignored file {file.path} was {file.status}. A revert restores it only by name."
