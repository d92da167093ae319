"""Finds a program without searching the current directory."""

import os
import shutil
from collections.abc import Mapping


def find_executable(program: str, variables: Mapping[str, str]) -> str | None:
    """Resolve `program` to an absolute path, with `variables` added to the environment.

    A relative path or PATH entry is ignored, since it would resolve inside the workspace.
    """
    directories = filter(os.path.isabs, os.get_exec_path({**os.environ, **variables}))
    executable = shutil.which(os.path.expanduser(program), path=os.pathsep.join(directories))
    return executable if executable and os.path.isabs(executable) else None
