"""Installs, removes and inspects Workbench's hooks in one agent's user-level settings."""

from pathlib import Path
from typing import Literal

from core.adapters.hooks import settings_files
from core.domain.hooks import entries
from core.domain.hooks.agents import AGENTS
from protocol.hook import AgentHooks, HookAgent, HookState
from protocol.paths import to_wire

type HookAction = Literal["install", "uninstall", "status"]

_BYTE_ORDER_MARK = "\ufeff"


def apply_hook_action(agent: HookAgent, action: HookAction) -> AgentHooks:
    """Apply `action`, and return the resulting state. A file that cannot be parsed or written is left untouched."""
    definition = AGENTS[agent]
    path = settings_files.get_hooks_path(definition)
    result = AgentHooks(
        agent=agent,
        title=definition.title,
        is_detected=settings_files.is_agent_detected(definition),
        state="error",
        path=to_wire(bytes(path)),
    )
    try:
        text, result.is_changed = _update_file(agent, action, path)
        result.state = _get_state(agent, text)
    except (ValueError, OSError) as error:
        result.error = (error.strerror if isinstance(error, OSError) else None) or str(error)
        return result
    if result.state != "not_installed":
        is_disabled = definition.layout != "plugin" and entries.are_hooks_disabled(
            entries.parse_settings(agent, text)
        )
        result.notice = (
            "This file disables all hooks, so no prompt is recorded."
            if is_disabled
            else definition.trust_step
        )
    return result


def render_hooks_file(agent: HookAgent, text: str = "") -> str:
    """Return `text`, the content of the agent's hooks file, with Workbench's current hooks."""
    program = settings_files.get_workbench_argv()
    if AGENTS[agent].layout != "plugin":
        return entries.add_hook_entries(agent, text, program)
    if text and not _has_hooks(agent, text):
        raise ValueError("it is another plugin with the same name")
    return settings_files.render_opencode_plugin(entries.build_hook_argv(program, agent))


def _update_file(agent: HookAgent, action: HookAction, path: Path) -> tuple[str, bool]:
    """Return the file's resulting text, without a byte order mark, and whether it was changed."""
    stored_text = settings_files.read_hooks_file(path)
    text = new_text = stored_text.removeprefix(_BYTE_ORDER_MARK)
    if action == "install":
        new_text = render_hooks_file(agent, text)
    elif action == "uninstall" and _has_hooks(agent, text):
        new_text = "" if AGENTS[agent].layout == "plugin" else entries.remove_hook_entries(agent, text)
        if AGENTS[agent].is_dedicated_file and not (
            new_text and entries.parse_settings(agent, new_text).value["hooks"]
        ):
            settings_files.delete_hooks_file(path)
            return "", True
    if new_text != text:
        settings_files.replace_hooks_file(
            path, stored_text, stored_text[: len(stored_text) - len(text)] + new_text
        )
    return new_text, new_text != text


def _has_hooks(agent: HookAgent, text: str) -> bool:
    if AGENTS[agent].layout == "plugin":
        return f'"{entries.MARKER}"' in text
    return entries.has_hook_entries(entries.parse_settings(agent, text))


def _get_state(agent: HookAgent, text: str) -> HookState:
    if not _has_hooks(agent, text):
        return "not_installed"
    return "installed" if render_hooks_file(agent, text) == text else "outdated"
