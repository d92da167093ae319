"""Runs an agent's Turn, from spawning its process to the end checkpoint.

Each Turn has its own process, so that nothing writes after the checkpoint or keeps running between Turns. The
agent resumes its previous session if it can.
"""

import asyncio
import contextlib
import logging
import os
import signal
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from core.adapters.acp.transport import AgentTransport
from core.adapters.process import ChildProcess
from core.adapters.store.database import Database
from core.application.runtime.turn_log import TurnFailure, TurnLog
from core.application.runtime.workspace import WorkspaceManager
from core.application.turns.agents.approvals import ApprovalBroker
from core.application.turns.agents.process import start_agent
from core.application.turns.agents.profiles import ProfileSync
from core.application.turns.agents.prompt_content import find_mentioned_paths, get_image
from core.application.turns.agents.prompt_context import PromptContextBuilder
from core.application.turns.agents.registry import LaunchConfig
from core.application.turns.agents.transcript import Transcript
from core.application.turns.checkpoints import CHECKPOINT_ERRORS, CheckpointManager
from core.application.turns.turn_completion import TurnCompletion
from core.domain.agent_activity import AgentError, ToolCall
from core.domain.agent_permission import PermissionOption
from protocol.agent import AgentOption
from protocol.conversation import FinalStatus, Turn

if TYPE_CHECKING:
    from core.adapters.acp.session import AgentSession

_START_TIMEOUT_SECONDS = 60
_CANCEL_TIMEOUT_SECONDS = 3
_EXIT_TIMEOUT_SECONDS = 1
_CHECK_COMMAND_HINT = (
    "Check that its command in the settings starts it in ACP mode, and that it is logged in."
)


class _Outcome(NamedTuple):
    status: FinalStatus
    stop_reason: str


class AgentServices(NamedTuple):
    """What running an agent's Turn needs."""

    database: Database
    turns: TurnLog
    turn_completion: TurnCompletion
    prompt_context: PromptContextBuilder
    checkpoints: CheckpointManager
    workspaces: WorkspaceManager


class AgentRunner:
    """Owns the server's running agent Turns, which outlive a client's connection."""

    def __init__(self, services: AgentServices, exit_stack: contextlib.AsyncExitStack) -> None:
        self._services = services
        self._closing = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._session_grants: defaultdict[tuple[str, str | None, bytes], dict[str, str]] = defaultdict(dict)
        exit_stack.push_async_callback(self._stop_all_turns)

    def start_turn(self, turn: Turn, root: bytes, launch: LaunchConfig, idle_timeout_seconds: float) -> None:
        session_grants = self._session_grants[turn.thread_id, turn.agent, root]
        run = _AgentTurn(
            self._services, turn, root, launch, session_grants, self._closing, idle_timeout_seconds
        )
        task = asyncio.create_task(run.run_to_completion())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _stop_all_turns(self) -> None:
        self._closing.set()
        await asyncio.gather(*self._tasks, return_exceptions=True)


class _AgentTurn:
    def __init__(
        self,
        services: AgentServices,
        turn: Turn,
        root: bytes,
        launch: LaunchConfig,
        session_grants: dict[str, str],
        closing: asyncio.Event,
        idle_timeout_seconds: float,
    ) -> None:
        self._services = services
        self._turn = turn
        self._root = root
        self._launch = launch
        self._closing = closing
        self._idle_timeout_seconds = idle_timeout_seconds
        self._transcript = transcript = Transcript(services.turns, turn, root)
        self._approvals = ApprovalBroker(
            services.database,
            services.turns,
            turn,
            root,
            transcript,
            session_grants,
            self._take_tool_checkpoint,
        )
        self._last_response_time = 0.0
        self.append_text = transcript.append_text
        self.update_plan = transcript.update_plan
        self.update_tool_call = transcript.update_tool_call

    async def request_permission(self, update: ToolCall, options: Sequence[PermissionOption]) -> str | None:
        try:
            return await self._approvals.request_permission(update, options)
        finally:
            self._last_response_time = time.monotonic()

    async def _take_tool_checkpoint(self, call: ToolCall) -> None:
        """Take a checkpoint before the approved `call`. A failure is shown on the Turn, and does not stop the call."""
        try:
            workspace = self._services.workspaces.load_workspace(self._turn.thread_id)
            await self._services.checkpoints.create_checkpoint(workspace, "tool", call.title, self._turn.id)
        except CHECKPOINT_ERRORS as error:
            message = f"The checkpoint before a tool call was missed. {str(error)[:2000]}"
            self._transcript.add_warning("CHECKPOINT_MISSED", message)

    async def run_to_completion(self) -> None:
        outcome, failure = _Outcome("failed", "error"), None
        try:
            with contextlib.closing(self._transcript):
                outcome = await self._run_process()
        except AgentError as error:
            failure = TurnFailure(error.code, self._format_error(str(error)))
        except Exception as error:
            logging.exception("Turn %s failed", self._turn.id)
            failure = TurnFailure("INTERNAL_ERROR", f"Workbench failed while it ran this Turn: {error}")
        await self._services.turn_completion.finish_turn(self._turn.id, *outcome, failure)

    def _format_error(self, message: str) -> str:
        """Prefix `message` with the agent's name, and redact its secrets."""
        return f"{self._turn.agent} {self._launch.redact_secrets(message)}"

    async def _run_process(self) -> _Outcome:
        async with start_agent(self._launch, self._root, self, self._turn.id) as (leader, transport, session):
            try:
                outcome = await self._supervise_prompt(session, transport)
            except ConnectionError:
                raise transport.failure or _make_exit_error(leader, transport, session.is_prompted) from None
            if session.is_prompted:
                await session.wait_for_save()
            await transport.close()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(leader.wait(), _EXIT_TIMEOUT_SECONDS)
        return outcome

    async def _supervise_prompt(self, session: AgentSession, transport: AgentTransport) -> _Outcome:
        prompt_task = asyncio.create_task(self._run_prompt(session))
        stop_task = asyncio.create_task(self._services.turn_completion.wait_for_stop_request(self._turn))
        closing = asyncio.create_task(self._closing.wait())
        idle_task = asyncio.create_task(self._wait_for_idle_timeout(session, transport))
        tasks: list[asyncio.Future[Any]] = [prompt_task, stop_task, closing, idle_task]
        try:
            await asyncio.wait([*tasks, self._transcript.overflow_error], return_when=asyncio.FIRST_COMPLETED)
            if stop_task.done() or closing.done() or self._services.turns.is_interrupted(self._turn.id):
                reason = (
                    stop_task.result()
                    if stop_task.done()
                    else "server_stopped"
                    if closing.done()
                    else "interrupted"
                )
                if session.is_prompted and not prompt_task.done():
                    self._transcript.is_stopping = True
                    await session.cancel_prompt()
                    self._approvals.close()
                    await asyncio.wait([prompt_task], timeout=_CANCEL_TIMEOUT_SECONDS)
                return _Outcome("interrupted", reason)
            for error_future in (idle_task, self._transcript.overflow_error):
                if error_future.done():
                    raise error_future.result()
            return _Outcome(
                "interrupted" if prompt_task.result() == "cancelled" else "completed", prompt_task.result()
            )
        finally:
            self._approvals.close()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _run_prompt(self, session: AgentSession) -> str:
        """Open the session, send the Turn's prompt with its context, and return the stop reason."""
        previous = await self._services.prompt_context.find_previous_session(self._turn, self._root)
        # A session is bound to its directory: resumed in a worktree, OpenCode keeps editing the project.
        resume_error = await session.open(
            os.fsdecode(self._root), previous.id if previous and previous.is_same_directory else None
        )
        if previous and not previous.is_same_directory:
            resume_error = "it ran in another directory, or its checkpoint has expired"
        if resume_error:
            self._transcript.add_warning(
                "AGENT_SESSION_NOT_RESUMED",
                self._format_error(
                    f"could not resume its session: {resume_error}. It continues from a summary of recent Turns."
                ),
            )
        last_context_turn = previous.last_context_turn if previous and not resume_error else None
        context = await self._services.prompt_context.build_prompt_context(
            self._turn, self._root, last_context_turn
        )
        database, turn = self._services.database, self._turn
        profile_sync = ProfileSync(database, turn.thread_id, turn.agent or "", session)
        rejected_options = await profile_sync.apply_selection()
        try:
            self._report_rejected_options(rejected_options)
            images = [get_image(database, turn.thread_id, image_id) for image_id in turn.image_ids]
            if images and not session.accepts_images:
                raise AgentError("AGENT_ERROR", "does not accept images. Send the prompt without them.")
            paths = await asyncio.to_thread(find_mentioned_paths, turn.prompt, self._root)
            database.turns.update(turn.id, agent_session=session.session_id)
            return await session.send_prompt([*context, turn.prompt], images, paths)
        finally:
            profile_sync.save_profile()

    def _report_rejected_options(self, options: Sequence[AgentOption]) -> None:
        """Add a warning for each option. A mode fails the Turn: in another, the agent may act without asking."""
        for option in options:
            problem = f"did not accept {option.value} as its {option.name}."
            if option.category == "mode":
                raise AgentError("AGENT_ERROR", f"{problem} Check that option, then send the prompt again.")
            self._transcript.add_warning(
                "AGENT_OPTION_NOT_SET", self._format_error(f"{problem} It continues with its default.")
            )

    async def _wait_for_idle_timeout(self, session: AgentSession, transport: AgentTransport) -> AgentError:
        while True:
            timeout_seconds = (
                self._idle_timeout_seconds
                if session.is_prompted
                else min(self._idle_timeout_seconds, _START_TIMEOUT_SECONDS)
            )
            await asyncio.sleep(min(timeout_seconds / 10, 1))
            if (
                not self._approvals.pending_count
                and time.monotonic() - max(transport.last_message_time, self._last_response_time)
                > timeout_seconds
            ):
                hint = "Send the prompt again to continue." if session.is_prompted else _CHECK_COMMAND_HINT
                message = f"sent nothing for {timeout_seconds:g} seconds, and was stopped. {hint}"
                return AgentError("AGENT_HUNG", message + _format_diagnostics(transport))


def _make_exit_error(child: ChildProcess, transport: AgentTransport, is_prompted: bool) -> AgentError:
    code = child.exit_code or 0
    cause = (
        f"was terminated by a signal ({signal.strsignal(-code)})"
        if code < 0
        else f"exited with status {code}"
    )
    stage = (
        "finished. Send the prompt again to continue." if is_prompted else f"answered. {_CHECK_COMMAND_HINT}"
    )
    return AgentError("AGENT_CRASHED", f"{cause} before it had {stage}{_format_diagnostics(transport)}")


def _format_diagnostics(transport: AgentTransport) -> str:
    return f"\nIts last output:\n{transport.diagnostic_output}" if transport.diagnostic_output else ""
