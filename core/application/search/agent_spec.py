"""Has the user's ACP agent write the spec. It gets the request alone, in an empty directory, and no permission."""

import asyncio
import os
from collections.abc import Sequence

from core.adapters.search.local import create_empty_directory
from core.application.turns.agents.process import start_agent
from core.application.turns.agents.registry import (
    LaunchConfig,
    get_launch_config,
    list_configured_agents,
    list_presets,
)
from core.domain.agent_activity import AgentError, TextKind, ToolCall
from core.domain.agent_permission import PermissionOption, get_default_option_ids
from core.domain.search.faults import ProviderFault
from protocol.errors import WorkbenchError
from protocol.search import FaultKind, SearchSpec

_MAX_ANSWER_CHARS = 100_000
_FAULT_KINDS: dict[str, FaultKind] = {
    "AGENT_NEEDS_LOGIN": "unauthorized",
    "AGENT_NOT_STARTED": "not_configured",
}


def list_usable_agents() -> list[str]:
    """List the names that `searchAgent` can take: the configured agents that start, then the installed presets."""
    configured = list_configured_agents()
    names = {agent.name for agent in configured}
    presets = [preset.name for preset in list_presets() if preset.installed and preset.name not in names]
    return [*(agent.name for agent in configured if not agent.problem), *presets]


async def write_spec_with_agent(name: str, request: str, deadline: float) -> SearchSpec:
    """Return the spec that agent `name` writes for `request` by `deadline`, or raise ProviderFault."""
    try:
        launch = get_launch_config(name, allow_preset=True)
    except WorkbenchError as error:
        raise ProviderFault("not_configured", error.message) from None
    kind: FaultKind
    try:
        async with asyncio.timeout_at(deadline):
            return await _request_spec(launch, request)
    except TimeoutError:
        kind, problem = "timeout", "did not answer within half of `timeoutSeconds`."
    except AgentError as error:
        kind, problem = _FAULT_KINDS.get(error.code, "invalid_response"), str(error)
    raise ProviderFault(kind, launch.redact_secrets(f"The agent {name} {problem}"))


async def _request_spec(launch: LaunchConfig, request: str) -> SearchSpec:
    """Prompt the agent with `request`, and once more to repair an invalid answer."""
    from core.domain.search import spec_prompt  # jsonschema is slow to import

    listener = _DenyingListener()
    with create_empty_directory() as directory:
        async with start_agent(launch, directory, listener) as agent:
            try:
                await agent.session.open(os.fsdecode(directory), None)
                prompt, problem = f"Use no tools. {spec_prompt.build_spec_prompt(request)}", ""
                for _ in range(2):
                    listener.answer = ""
                    await agent.session.send_prompt([prompt])
                    try:
                        return spec_prompt.parse_spec_answer(listener.answer, request)
                    except ValueError as error:
                        prompt = spec_prompt.build_repair_prompt(problem := str(error))
            except ConnectionError:
                raise agent.transport.failure or AgentError(
                    "AGENT_CRASHED", "exited before it answered."
                ) from None
    raise AgentError("AGENT_ERROR", f"wrote no valid spec: {problem}.")


class _DenyingListener:
    """Collects the agent's answer, and denies every permission request."""

    def __init__(self) -> None:
        self.answer = ""

    def append_text(self, kind: TextKind, text: str, message_id: str | None) -> None:
        if kind == "assistant_message":
            self.answer = (self.answer + text)[-_MAX_ANSWER_CHARS:]

    def update_plan(self, steps: Sequence[tuple[str, str]]) -> None:
        """Ignore the plan `steps`."""

    def update_tool_call(self, update: ToolCall) -> ToolCall:
        return update

    async def request_permission(self, update: ToolCall, options: Sequence[PermissionOption]) -> str | None:
        return get_default_option_ids(options)["denied"]
