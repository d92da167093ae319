"""Gives the agent that `workbench run` starts Workbench's hooks, for that run only."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from core.adapters.hooks import settings_files
from core.application.hooks.installation import apply_hook_action, render_hooks_file
from core.domain.hooks.agents import AGENTS
from core.domain.hooks.entries import build_hook_entries
from protocol.hook import HookAgent

_OPENCODE_CONFIG_VARIABLE = "OPENCODE_CONFIG_CONTENT"
_QWEN_DEFAULTS_VARIABLE = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
_PLUGIN_MANIFEST = json.dumps({"name": "workbench", "description": "Records each prompt as a Turn."})


class HookedLaunch(NamedTuple):
    """The command line of `agent`, and the variables to add to its environment."""

    agent: HookAgent
    argv: list[str]
    variables: dict[str, str]


def prepare_hooked_launch(argv: list[str], directory: Path) -> HookedLaunch | None:
    """Return how to run `argv` with hooks, or None if it is not an agent that will run them.

    Any files that the agent needs are written to `directory`. Installed hooks are used as they are, since a second
    set would report each event twice.
    """
    program = os.path.basename(argv[0])
    agent = next((agent for agent, definition in AGENTS.items() if program in definition.programs), None)
    if agent is None:
        return None
    if apply_hook_action(agent, "status").state in ("installed", "outdated"):
        return HookedLaunch(agent, argv, {})

    def write_file(name: str, text: str) -> Path:
        settings_files.replace_hooks_file(directory / name, "", text)
        return directory / name

    options, variables = [], {}
    match agent:
        case "claude" | "copilot":
            write_file(".claude-plugin/plugin.json" if agent == "claude" else "plugin.json", _PLUGIN_MANIFEST)
            write_file("hooks/hooks.json", render_hooks_file(agent))
            options = [f"--plugin-dir={directory}"]
        case "codex":
            for event, entry in build_hook_entries(settings_files.get_workbench_argv(), agent).items():
                command = json.dumps(entry["hooks"][0]["command"], ensure_ascii=False)
                options += ["-c", f'hooks.{event}=[{{hooks=[{{type="command",command={command}}}]}}]']
        # The variable would hide the defaults that an administrator has set.
        case "qwen" if (
            _QWEN_DEFAULTS_VARIABLE not in os.environ and not settings_files.has_qwen_system_defaults()
        ):
            variables[_QWEN_DEFAULTS_VARIABLE] = str(write_file("defaults.json", render_hooks_file(agent)))
        case "opencode":
            plugin_url = write_file("workbench.js", render_hooks_file(agent)).as_uri()
            try:
                config = json.loads(os.environ.get(_OPENCODE_CONFIG_VARIABLE) or "{}")
                config["plugin"] = [*config.get("plugin", ()), plugin_url]
            except ValueError, TypeError, AttributeError:
                return None
            variables[_OPENCODE_CONFIG_VARIABLE] = json.dumps(config)
        case _:
            return None
    return HookedLaunch(agent, [argv[0], *options, *argv[1:]], variables)
