"""Random methods and external edits, with one invariant: undo recovers whatever a method destroys."""

import pytest
from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

from tests.reliability.machines.branches import BranchMachine, PullMachine
from tests.reliability.machines.checkpoints import CheckpointMachine
from tests.reliability.machines.hooks import HookMachine
from tests.reliability.machines.review import FilterMachine, ReviewMachine
from tests.reliability.machines.rewrites import RewriteMachine
from tests.reliability.machines.turns import TurnMachine
from tests.reliability.machines.worktrees import WorktreeMachine
from tests.support.scale import SCALE


class CombinedMachine(
    ReviewMachine, FilterMachine, HookMachine, TurnMachine, WorktreeMachine, CheckpointMachine, RewriteMachine
):
    """Interleaves the rules that change one workspace. The separate machines make a short run reach each of them."""


@pytest.mark.timeout(300 * SCALE)
@pytest.mark.parametrize(
    ("machine_class", "example_count", "step_count"),
    [
        pytest.param(ReviewMachine, 5, 16, id="review"),
        pytest.param(FilterMachine, 4, 5, id="filters"),
        pytest.param(HookMachine, 4, 5, id="hooks"),
        pytest.param(TurnMachine, 5, 7, id="turns"),
        pytest.param(WorktreeMachine, 4, 3, id="worktrees"),
        pytest.param(BranchMachine, 4, 3, id="branches"),
        pytest.param(PullMachine, 3, 3, id="pulls"),
        pytest.param(CheckpointMachine, 3, 6, id="checkpoints"),
        pytest.param(RewriteMachine, 3, 6, id="rewrites"),
        pytest.param(CombinedMachine, 3, 15, id="combined"),
    ],
)
def test_no_content_is_ever_unrecoverable(
    shared_server, tmp_path_factory, find_tool, machine_class, example_count, step_count
):
    find_tool("git-lfs")
    run_state_machine_as_test(
        lambda: machine_class(shared_server, tmp_path_factory),
        settings=settings(
            max_examples=example_count * SCALE, stateful_step_count=step_count, phases=["generate"]
        ),
    )
