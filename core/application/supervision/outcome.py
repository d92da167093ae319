"""The options of a supervised run, its outcomes, and the rule for how its agent ended."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from core.application.turns.turn_completion import INTERRUPT_EXIT_STATUSES
from protocol.conversation import Turn
from protocol.findings import ReviewCheckResult, Severity
from protocol.testing import TestRunResult

type Outcome = Literal[
    "passed", "findings", "tests_failed", "tests_lost", "agent_failed", "timed_out", "interrupted"
]

# With these, an ACP agent ends its Turn normally although it has not finished the work.
_UNFINISHED_STOP_REASONS = ("refusal", "max_tokens", "max_turn_requests")


class RunPolicy(NamedTuple):
    """`test_command_id` None runs no tests, and `min_severity` None no check."""

    test_command_id: str | None = None
    min_severity: Severity | None = None
    max_retries: int = 0
    revert_on_fail: bool = False


class PromptResult(NamedTuple):
    """The Turns of one run of an agent, oldest first. `exit_status` is None for an ACP agent."""

    turns: list[Turn]
    exit_status: int | None
    is_timed_out: bool


class Verdict(NamedTuple):
    """The outcome of one prompt. `retry_prompt` is set if the agent could fix it."""

    outcome: Outcome
    retry_prompt: str = ""
    tests: TestRunResult | None = None
    findings: ReviewCheckResult | None = None


@dataclass
class Reversal:
    """The undo entry of each reverted Turn, newest Turn first, and a sentence for each change that remains."""

    undo_ids: list[str] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)


class RunReport(NamedTuple):
    """`verdict` and `exit_status` are those of the last prompt. `reversal` is None if no revert was due."""

    verdict: Verdict
    turns: list[Turn]
    exit_status: int | None
    retry_count: int
    reversal: Reversal | None


def find_agent_failure(result: PromptResult) -> Outcome | None:
    """Return why the agent of `result` did not finish its work, or None if it did."""
    turn = result.turns[-1]
    if result.is_timed_out:
        return "timed_out"
    # The Turn of a hook is also interrupted when its agent exits normally without a last event.
    if result.exit_status in INTERRUPT_EXIT_STATUSES or (turn.status == "interrupted" and not turn.source):
        return "interrupted"
    if result.exit_status or turn.status == "failed" or turn.stop_reason in _UNFINISHED_STOP_REASONS:
        return "agent_failed"
    return None
