"""Handlers that read and update the user's settings file."""

import asyncio
import os

from core.adapters import settings_file
from core.adapters.settings_file import StoredAgent, StoredSettings
from core.adapters.tasks import run_shielded
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain.paging import measure_json_bytes
from core.domain.settings import DEFINITIONS, Settings, validate_setting
from protocol.errors import WorkbenchError
from protocol.limits import MAX_SETTINGS_BYTES
from protocol.paths import to_wire
from protocol.settings import AgentState, SettingsReadParams, SettingsResult, SettingsUpdateParams


def load_effective_settings() -> Settings:
    """Return the effective settings: environment variables override the settings file."""
    return Settings(os.environ, settings_file.load_settings().values)


@method("settings/read")
def read_settings(context: RequestContext, params: SettingsReadParams) -> SettingsResult:
    """Return the effective settings and the source of each. Secret values are omitted."""
    return _build_result(settings_file.load_settings())


@method("settings/update", Order.CHANGE)
async def update_settings(context: RequestContext, params: SettingsUpdateParams) -> SettingsResult:
    """Update the user's private settings file. Environment variables still override it."""
    async with settings_file.lock_settings():
        stored = _apply_updates(settings_file.load_settings(), params)
        if (size := measure_json_bytes(stored.model_dump())) > MAX_SETTINGS_BYTES:
            raise WorkbenchError(
                "INVALID_REQUEST",
                f"The settings would be {size:,} bytes; the limit is {MAX_SETTINGS_BYTES:,}.",
            )
        await run_shielded(asyncio.to_thread(settings_file.save_settings, stored))
    return _build_result(stored)


def _apply_updates(stored: StoredSettings, params: SettingsUpdateParams) -> StoredSettings:
    updates = params.model_dump(exclude_unset=True)
    for name in DEFINITIONS:
        if value := (updates.get(name) or "").strip():
            validate_setting(name, value)
            stored.values[name] = value
        elif name in updates:
            stored.values.pop(name, None)
    for agent_name, agent in params.agents.items():
        if agent is None:
            stored.agents.pop(agent_name, None)
            continue
        env = (
            stored.agents[agent_name].env
            if agent.env is None and agent_name in stored.agents
            else agent.env or {}
        )
        if (
            not agent.command[0]
            or "\0" in "".join([*agent.command, *env, *env.values()])
            or "=" in "".join(env)
        ):
            message = f"Agent {agent_name} needs a program, no NUL character, and no = in a variable's name."
            raise WorkbenchError("INVALID_REQUEST", message)
        stored_agent = stored.agents.setdefault(agent_name, StoredAgent(command=[]))
        stored_agent.command, stored_agent.env = agent.command, env
    return stored


def _build_result(stored: StoredSettings) -> SettingsResult:
    settings = Settings(os.environ, stored.values)
    return SettingsResult(
        path=to_wire(os.fsencode(settings_file.get_settings_path())),
        settings=[settings.get_state(name) for name in DEFINITIONS],
        agents={
            name: AgentState(command=agent.command, env_names=sorted(agent.env))
            for name, agent in stored.agents.items()
        },
    )
