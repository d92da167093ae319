"""Adjusts the inherited environment for a command that runs in a worktree."""

import os
from collections.abc import Mapping


def deactivate_virtual_environment(env: Mapping[str, str]) -> dict[str, str]:
    """Return `env` without its active Python environment, which pip and Poetry would point at the worktree."""
    result = dict(env)
    if directory := result.pop("VIRTUAL_ENV", None):
        entries = result.get("PATH", os.defpath).split(os.pathsep)
        result["PATH"] = os.pathsep.join(
            entry for entry in entries if entry != os.path.join(directory, "bin")
        )
    return result
