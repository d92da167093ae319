"""The agents in the user's settings, and presets. No command comes from a repository's files."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from core.adapters import settings_file
from core.adapters.executables import find_executable
from protocol.agent import AgentInfo, AgentPreset
from protocol.errors import WorkbenchError

_MODE_VARIABLE = "WORKBENCH_AGENT_MODE"
_MIN_SECRET_LENGTH = 8
_CODEX_KEY_VARIABLES = {"CODEX_API_KEY", "OPENAI_API_KEY"}


class _Preset(NamedTuple):
    """A known agent. `variables` are environment defaults for any configured agent with the same program."""

    title: str
    command: list[str]
    package: str
    variables: Mapping[str, str] = {}


# Each names an installed program: `npx` would prefer a package of that name in the workspace.
# By default, Claude, Codex and Qwen let a model approve their actions. For OpenCode, see opencode.py.
_PRESETS = {
    "claude": _Preset(
        "Claude", ["claude-agent-acp"], "@agentclientprotocol/claude-agent-acp", {_MODE_VARIABLE: "default"}
    ),
    "codex": _Preset(
        "Codex", ["codex-acp"], "@agentclientprotocol/codex-acp", {_MODE_VARIABLE: "workspace-write"}
    ),
    "copilot": _Preset("GitHub Copilot", ["copilot", "--acp"], "@github/copilot"),
    "gemini": _Preset("Gemini CLI", ["gemini", "--acp"], "@google/gemini-cli"),
    "opencode": _Preset("OpenCode", ["opencode", "acp"], "opencode-ai"),
    "qwen": _Preset("Qwen Code", ["qwen", "--acp", "--approval-mode=default"], "@qwen-code/qwen-code"),
}


class LaunchConfig(NamedTuple):
    """How to start an agent. `mode` is the ACP session mode; `secrets` are redacted from error messages."""

    argv: list[str]
    environment: Mapping[str, str]
    mode: str | None
    secrets: list[str]
    is_opencode: bool

    def redact_secrets(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "[hidden]")
        return text


def list_configured_agents() -> list[AgentInfo]:
    """Return the agents in the settings, each with the reason why it cannot be started, if any."""
    agents = []
    for name, stored in settings_file.load_settings().agents.items():
        try:
            _build_launch_config(name, stored)
            problem = None
        except WorkbenchError as error:
            problem = error.message
        agents.append(AgentInfo(name=name, command=stored.command, problem=problem))
    return agents


def list_presets() -> list[AgentPreset]:
    return [
        AgentPreset(
            name=name,
            title=title,
            command=command,
            install=f"npm install -g {package}",
            installed=find_executable(command[0], {}) is not None,
        )
        for name, (title, command, package, _) in _PRESETS.items()
    ]


def get_launch_config(name: str, *, allow_preset: bool = False) -> LaunchConfig:
    """Return the launch configuration of agent `name`, or raise INVALID_REQUEST if it cannot be started.

    With `allow_preset`, `name` may also be a preset that is not in the settings.
    """
    agents = settings_file.load_settings().agents
    if allow_preset and name not in agents and name in _PRESETS:
        return _build_launch_config(name, settings_file.StoredAgent(command=_PRESETS[name].command))
    if name not in agents:
        hint = f"Configured agents: {', '.join(agents)}." if agents else "No agents are configured."
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"No agent named {name} is configured. {hint} Add one with `settings/update`.",
            reason="agent_not_configured",
            details={"agent": name},
        )
    return _build_launch_config(name, agents[name])


def _build_launch_config(name: str, stored: settings_file.StoredAgent) -> LaunchConfig:
    program, *arguments = stored.command or [""]
    preset = next(
        (entry for entry in _PRESETS.values() if entry.command[0] == os.path.basename(program)), None
    )
    if not (executable := find_executable(program, stored.env)):
        install_hint = f" with `npm install -g {preset.package}`" if preset else ""
        raise WorkbenchError(
            "INVALID_REQUEST",
            f"The program of agent {name}, {program}, was not found. Install it{install_hint}, or give its "
            "absolute path in the settings.",
        )
    environment = {**(preset.variables if preset else {}), **os.environ, **stored.env}
    if preset is _PRESETS["codex"] and _CODEX_KEY_VARIABLES & stored.env.keys():
        # codex-acp ignores an API key unless this variable selects that authentication method.
        environment.setdefault("DEFAULT_AUTH_REQUEST", '{"methodId": "api-key"}')
    secrets = [
        value
        for key, value in stored.env.items()
        if key != _MODE_VARIABLE and len(value) >= _MIN_SECRET_LENGTH
    ]
    mode = environment.pop(_MODE_VARIABLE, None) or None
    return LaunchConfig([executable, *arguments], environment, mode, secrets, preset is _PRESETS["opencode"])
