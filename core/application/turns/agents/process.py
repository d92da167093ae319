"""Starts an agent's process and connects an ACP session to it."""

import asyncio
import contextlib
import os
import subprocess
from collections.abc import AsyncIterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from core.adapters.acp.transport import AgentTransport
from core.adapters.process import ChildProcess, spawn_process_tree
from core.application.turns.agents.opencode import build_opencode_environment
from core.application.turns.agents.registry import LaunchConfig
from core.domain.agent_activity import AgentError, AgentListener

if TYPE_CHECKING:
    from core.adapters.acp.session import AgentSession

_OPENCODE_RULES_TIMEOUT_SECONDS = 30


class AgentProcess(NamedTuple):
    leader: ChildProcess
    transport: AgentTransport
    session: AgentSession


@contextlib.asynccontextmanager
async def start_agent(
    launch: LaunchConfig, root: bytes, listener: AgentListener | None, run_id: str = ""
) -> AsyncIterator[AgentProcess]:
    """Run the agent `launch` in the directory `root`, and terminate its process tree on exit.

    A session without a `listener` must not be prompted. `run_id` is the id of the agent's Turn, so that its hooks
    start no second one.
    """
    env: Mapping[str, str] = {**launch.environment, "PWD": os.fsdecode(root), "WORKBENCH_RUN_ID": run_id}
    async with contextlib.AsyncExitStack() as stack:
        try:
            if launch.is_opencode:
                env = await build_opencode_environment(
                    launch.argv[0], env, root, _OPENCODE_RULES_TIMEOUT_SECONDS
                )
            process_tree = await stack.enter_async_context(
                spawn_process_tree(launch.argv, cwd=root, env=env, stdin=subprocess.PIPE)
            )
        except OSError as error:
            message = f"could not be started: {error.strerror}. Check its command in the settings."
            raise AgentError("AGENT_NOT_STARTED", message) from None
        stack.push_async_callback(process_tree.terminate_processes)
        session_class = await asyncio.to_thread(_load_sdk)
        transport = AgentTransport(process_tree.leader)
        session = session_class(transport, listener, launch.mode)
        stack.push_async_callback(session.close)
        yield AgentProcess(process_tree.leader, transport, session)


def _load_sdk() -> type[AgentSession]:
    """Import the ACP SDK. That takes most of a second, so it runs in a thread while the agent starts."""
    from core.adapters.acp.session import AgentSession

    return AgentSession
