"""Records a run of `workbench run` whose agent has hooks. Its prompts are the Turns, and it holds no workspace."""

from typing import NamedTuple

from core.adapters.clock import generate_id, get_current_timestamp
from core.adapters.hooks.processes import find_process
from core.adapters.store.database import Database
from core.application.runtime.records import get_thread, get_turn
from core.application.runtime.turn_log import TurnLog
from core.application.runtime.workspace import WorkspaceManager, require_trust
from core.application.turns.checkpoints import CheckpointManager
from core.application.turns.turn_completion import TurnCompletion
from protocol.conversation import Turn
from protocol.hook import HookAgent
from protocol.turn import TurnStartParams


class HookedRun(NamedTuple):
    """`id` and `params` become those of a Turn only if the hooks report no prompt."""

    id: str
    agent: HookAgent
    params: TurnStartParams
    started_at: str


class HookedRuns:
    def __init__(
        self,
        database: Database,
        turns: TurnLog,
        workspaces: WorkspaceManager,
        checkpoints: CheckpointManager,
        turn_completion: TurnCompletion,
    ) -> None:
        self._database = database
        self._turns = turns
        self._workspaces = workspaces
        self._checkpoints = checkpoints
        self._turn_completion = turn_completion

    async def start_run(self, agent: HookAgent, params: TurnStartParams) -> HookedRun:
        """Take the checkpoint that the run needs if its hooks never fire, as when the user has not trusted them."""
        workspace, run_id = self._workspaces.load_workspace(params.thread_id), generate_id("turn")
        require_trust(workspace)
        await self._workspaces.wait_for_setup(params.thread_id)
        async with self._workspaces.lock_checkout(workspace.root):
            await self._checkpoints.take_start_checkpoint(workspace, run_id, f"Before running {agent}")
        return HookedRun(run_id, agent, params, get_current_timestamp())

    async def finish_prompts(self, run: HookedRun) -> list[Turn]:
        """Return the Turns of the prompts of `run`, whose agent has exited, after ending any that it left active."""
        turns = self._database.turns.list_in_run(
            run.id,
            # Codex runs hooks in a shared background process, which has the environment of whatever started it.
            agent=run.agent if run.agent == "codex" else None,
            thread_id=run.params.thread_id,
            started_at=run.started_at,
        )
        for turn in turns:
            identity = self._database.turns.get_agent_process(turn.id)
            if not turn.completed_at and not (identity and find_process(identity)):
                await self._turn_completion.finish_turn(turn.id, "interrupted", "agent_exited")
        return [get_turn(self._database, turn.id) for turn in turns]

    def convert_to_turn(self, run: HookedRun) -> Turn:
        """Record the whole of `run` as one active Turn, which the caller completes."""
        self._turns.begin_turn(run.id, get_thread(self._database, run.params.thread_id), run.params)
        self._turns.update_turn(run.id, started_at=run.started_at)
        return get_turn(self._database, run.id)
