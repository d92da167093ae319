"""The name of the directory, beside a project, that holds its worktrees."""

import os
import re


def get_managed_directory(project_root: bytes) -> bytes:
    """Return the directory in which new worktrees of the project at `project_root` are created."""
    parent, name = os.path.split(project_root)
    return os.path.join(parent, b".%b.deepcode-worktrees" % name)


def get_adjacent_project(directory: bytes) -> bytes | None:
    """Invert `get_managed_directory`. Return None if `directory` does not have a managed directory's name."""
    parent, name = os.path.split(directory)
    match = re.fullmatch(rb"(?s)\.(.+)\.deepcode-worktrees", name)
    return os.path.join(parent, match[1]) if match else None
