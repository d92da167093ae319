"""Handlers of the `hooks/*` methods."""

from core.adapters.hooks.settings_files import is_agent_detected
from core.application.hooks.installation import HookAction, apply_hook_action
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain.hooks.agents import AGENTS
from protocol.hook import HookAgent, HooksParams, HooksResult


@method("hooks/status")
def get_hooks_status(context: RequestContext, params: HooksParams) -> HooksResult:
    """Return whether Workbench's hooks are in the settings of `agents`, by default of every supported agent."""
    return _apply_to_agents("status", params.agents or list(AGENTS))


@method("hooks/install", Order.CHANGE)
def install_hooks(context: RequestContext, params: HooksParams) -> HooksResult:
    """Add or update Workbench's hooks in the user's settings of `agents`, by default of the detected ones. The rest of
    each file stays as written, and a file that cannot be parsed is left untouched."""
    detected_agents = [agent for agent, definition in AGENTS.items() if is_agent_detected(definition)]
    return _apply_to_agents("install", params.agents or detected_agents)


@method("hooks/uninstall", Order.CHANGE)
def uninstall_hooks(context: RequestContext, params: HooksParams) -> HooksResult:
    """Remove Workbench's hooks from the settings of `agents`, by default of every supported agent."""
    return _apply_to_agents("uninstall", params.agents or list(AGENTS))


def _apply_to_agents(action: HookAction, agents: list[HookAgent]) -> HooksResult:
    return HooksResult(agents=[apply_hook_action(agent, action) for agent in dict.fromkeys(agents)])
