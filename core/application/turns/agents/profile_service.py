"""Handlers that read an agent's options and slash commands, and select an option's value."""

import asyncio
import contextlib
import os

from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread
from core.application.turns.agents.process import start_agent
from core.application.turns.agents.profiles import ProfileSync
from core.application.turns.agents.registry import LaunchConfig, get_launch_config
from core.domain.agent_activity import AgentError
from protocol.agent import AgentConfigureParams, AgentParams, AgentProfile, AgentProfileResult
from protocol.errors import WorkbenchError

_PROBE_TIMEOUT_SECONDS = 60
_COMMANDS_TIMEOUT_SECONDS = 2


@method("agent/read")
def read_profile(context: RequestContext, params: AgentParams) -> AgentProfileResult:
    """Return the options and slash commands that an agent last announced in this Thread. Each Turn updates them."""
    get_thread(context.database, params.thread_id)
    return AgentProfileResult(
        profile=context.database.agent_profiles.find_in_thread(params.thread_id, params.agent)
    )


@method("agent/probe", Order.LONG, needs_trust=True)
async def probe_agent(context: RequestContext, params: AgentParams) -> AgentProfileResult:
    """Start an agent in the workspace without a prompt, and store the options and slash commands that it announces."""
    launch = get_launch_config(params.agent)
    try:
        async with asyncio.timeout(_PROBE_TIMEOUT_SECONDS):
            profile = await context.workspaces.run_until_revoked(
                params.thread_id, _fetch_profile(context, params.agent, launch)
            )
    except TimeoutError:
        problem = f"did not open a session within {_PROBE_TIMEOUT_SECONDS} seconds."
    except ConnectionError:
        problem = "exited before it opened a session. Check its command in the settings."
    except AgentError as error:
        problem = launch.redact_secrets(str(error))
    else:
        return AgentProfileResult(profile=profile)
    raise WorkbenchError("NOT_SUPPORTED", f"{params.agent} {problem}")


@method("agent/configure", Order.CHANGE)
def configure_agent(context: RequestContext, params: AgentConfigureParams) -> AgentProfileResult:
    """Select a value of one of an agent's options, such as its model or mode, for its next Turns in this Thread."""
    database = context.database
    with database.transaction():
        get_thread(database, params.thread_id)
        profile = database.agent_profiles.find_in_thread(params.thread_id, params.agent)
        if not profile or not any(
            (option.id, choice.value) == (params.option_id, params.value)
            for option in profile.options
            for choice in option.choices
        ):
            raise WorkbenchError(
                "INVALID_REQUEST",
                f"{params.agent} has announced no option {params.option_id!r} with the value {params.value!r}. "
                "`agent/probe` lists its options.",
            )
        profile.selected[params.option_id] = params.value
        database.agent_profiles.replace_in_thread(params.thread_id, params.agent, profile)
    return AgentProfileResult(profile=profile)


async def _fetch_profile(context: RequestContext, name: str, launch: LaunchConfig) -> AgentProfile:
    workspace = context.workspace
    with context.workspaces.mark_occupied(workspace):
        async with start_agent(launch, workspace.root, None) as agent:
            await agent.session.open(os.fsdecode(workspace.root), None)
            sync = ProfileSync(context.database, workspace.thread_id, name, agent.session)
            await sync.apply_selection()
            # The commands follow the session's creation, and an agent need not send any.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(
                    agent.session.announcements.has_commands.wait(), _COMMANDS_TIMEOUT_SECONDS
                )
            get_thread(context.database, workspace.thread_id)
            return sync.save_profile()
