"""How to run each real agent against a `ModelEndpoint`: a dummy key, and no telemetry or updates."""

import json
from typing import NamedTuple


class AgentSetup(NamedTuple):
    """`files` are relative to the home directory. `shell_tool` is a name, its command parameter and other arguments."""

    files: dict
    variables: dict
    shell_tool: tuple
    # What the interface shows once it accepts a prompt.
    ready_text: str


def configure_claude(url, directory):
    state = {
        "hasCompletedOnboarding": True,
        "hasSeenAutoDefaultNudge": True,
        "projects": {directory: {"hasTrustDialogAccepted": True}},
    }
    variables = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_AUTH_TOKEN": "scripted-key",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    files = {".claude.json": state, ".claude/settings.json": {"permissions": {"defaultMode": "default"}}}
    return AgentSetup(files, variables, ("Bash", "command", {}), "manual mode on")


def configure_codex(url, directory):
    config = f"""
model = "scripted"
model_provider = "local"
check_for_update_on_startup = false
sandbox_mode = "read-only"
approval_policy = "on-request"
analytics.enabled = false
feedback.enabled = false
[model_providers.local]
name = "local"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
[projects.{json.dumps(directory)}]
trust_level = "trusted"
"""
    escalation = {"sandbox_permissions": "require_escalated", "justification": "It writes a file."}
    return AgentSetup(
        {".codex/config.toml": config},
        {"SCRIPTED_KEY": "scripted-key"},
        ("exec_command", "cmd", escalation),
        "for shortcuts",
    )


def configure_gemini(url, directory):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
    }
    files = {".gemini/settings.json": settings, ".gemini/trustedFolders.json": {directory: "TRUST_FOLDER"}}
    variables = {"GEMINI_API_KEY": "scripted-key", "GOOGLE_GEMINI_BASE_URL": url}
    return AgentSetup(files, variables, ("run_shell_command", "command", {}), "Type your message")


def configure_qwen(url, directory):
    settings = {
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "openai"}},
        "tools": {"approvalMode": "default"},
        "ui": {"enableFollowupSuggestions": False},
    }
    variables = {"OPENAI_API_KEY": "scripted-key", "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "scripted"}
    return AgentSetup(
        {".qwen/settings.json": settings},
        variables,
        ("run_shell_command", "command", {"is_background": False}),
        "Type your message",
    )


def configure_opencode(url, directory):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "scripted-key"},
        "models": {"scripted": {}},
    }
    config = {"provider": {"local": provider}, "model": "local/scripted", "permission": {"bash": "ask"}}
    variables = {
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "npm_config_offline": "true",
    }
    return AgentSetup(
        {".config/opencode/opencode.json": config},
        variables,
        ("bash", "command", {"description": "Run"}),
        "Ask anything",
    )


def configure_copilot(url, directory):
    variables = {
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": "scripted-key",
        "COPILOT_MODEL": "scripted",
        # This also turns telemetry off.
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
    }
    files = {".copilot/config.json": {"trustedFolders": [directory]}}
    return AgentSetup(files, variables, ("bash", "command", {"description": "Run"}), "commands")


AGENT_SETUPS = {
    "claude": configure_claude,
    "codex": configure_codex,
    "gemini": configure_gemini,
    "qwen": configure_qwen,
    "opencode": configure_opencode,
    "copilot": configure_copilot,
}


def write_files(home, files):
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
