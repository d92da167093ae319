"""The environment of the user's login shell, for a server that Finder or a desktop menu started."""

import logging
import os
import pwd
import tempfile
from pathlib import Path

from core.adapters import process

_TIMEOUT_SECONDS = 10
# This quoting works in every shell. Writing to a file excludes the output of startup scripts.
_SCRIPT = """/bin/sh -c '/usr/bin/env -0 > "$WORKBENCH_ENVIRONMENT_FILE"'"""
_SHELL_LOCAL_VARIABLES = {"WORKBENCH_ENVIRONMENT_FILE", "PWD", "OLDPWD", "SHLVL", "_"}


async def read_login_environment() -> dict[str, str]:
    """Return the login shell's environment, or an empty dict if the shell fails or times out."""
    shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    with tempfile.TemporaryDirectory() as temporary_directory:
        output_path = Path(temporary_directory, "environment")
        try:
            # Interactive too, because tools such as nvm set PATH in .zshrc or .bashrc.
            await process.run_process(
                [shell, "-i", "-l", "-c", _SCRIPT],
                cwd=str(Path.home()),
                timeout=_TIMEOUT_SECONDS,
                env={**os.environ, "WORKBENCH_ENVIRONMENT_FILE": str(output_path)},
            )
            entries = os.fsdecode(output_path.read_bytes()).split("\0")
        except OSError as error:
            logging.warning("%s did not give its environment (%r). Continuing without it.", shell, error)
            return {}
    pairs = (entry.partition("=") for entry in entries)
    return {name: value for name, _, value in pairs if name and name not in _SHELL_LOCAL_VARIABLES}
