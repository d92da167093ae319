"""Locates, reads and replaces the files in which agents' hooks are declared."""

import errno
import importlib.resources
import json
import os
import stat
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from core.adapters.executables import find_executable
from core.domain.hooks.agents import AgentDefinition
from protocol.limits import MIB

_MAX_SETTINGS_BYTES = 4 * MIB


def get_workbench_argv() -> list[str]:
    """Return the command that starts this copy of Workbench, whatever the agent's PATH is."""
    return [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "app_server"]


def get_hooks_path(definition: AgentDefinition) -> Path:
    home = os.environ.get(definition.home_variable or "") or definition.default_home
    return Path(os.path.expanduser(home), definition.settings_path).absolute()


def is_agent_detected(definition: AgentDefinition) -> bool:
    """Return whether one of the agent's programs is on PATH, or its settings directory exists."""
    directory = get_hooks_path(definition).parents[1 if definition.is_dedicated_file else 0]
    return os.path.isdir(directory) or any(find_executable(program, {}) for program in definition.programs)


def has_qwen_system_defaults() -> bool:
    """Return whether Qwen Code finds a system defaults file, which is beside its system settings."""
    directory = "/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code"
    settings_path = os.environ.get("QWEN_CODE_SYSTEM_SETTINGS_PATH") or f"{directory}/settings.json"
    return os.path.exists(os.path.join(os.path.dirname(settings_path), "system-defaults.json"))


def render_opencode_plugin(hook_argv: Sequence[str]) -> str:
    template = importlib.resources.files(__package__).joinpath("opencode_plugin.js").read_text("utf-8")
    return template.replace('["$HOOK_ARGV"]', json.dumps(hook_argv))


def read_hooks_file(path: Path) -> str:
    """Return the text of `path`, which is empty if it is missing. Raise ValueError or OSError if it is unreadable."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ""
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is not a regular file")
    if status.st_size > _MAX_SETTINGS_BYTES:
        raise ValueError(f"it is {status.st_size:,} bytes; the limit is {_MAX_SETTINGS_BYTES:,}")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8") from None


def replace_hooks_file(path: Path, expected_text: str, text: str) -> None:
    """Atomically replace the file that `path` resolves to, keeping its mode, if it still holds `expected_text`."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & stat.S_IWUSR):
        raise PermissionError(errno.EACCES, "it is read-only")
    descriptor, temporary_path = tempfile.mkstemp(dir=target.parent, prefix=".workbench-")
    try:
        with open(descriptor, "wb") as file:
            file.write(text.encode())
            file.flush()
            if target.exists():
                os.fchmod(descriptor, stat.S_IMODE(target.stat().st_mode))
            os.fsync(descriptor)
        if read_hooks_file(path) != expected_text:
            raise ValueError("another program changed it meanwhile")
        os.replace(temporary_path, target)
    finally:
        Path(temporary_path).unlink(missing_ok=True)


def delete_hooks_file(path: Path) -> None:
    path.unlink(missing_ok=True)
