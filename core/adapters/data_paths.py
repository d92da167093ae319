"""The locations of the database and its data directory.

`workbench hook` imports this module, so it avoids platformdirs and pathlib, which would double a hook's time.
"""

import os
import sys

_USER_DATA_DIRECTORY = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"


def get_default_database_path() -> str:
    """Return `WORKBENCH_DATABASE`, or else the path in the user's data directory."""
    if configured_path := os.environ.get("WORKBENCH_DATABASE"):
        return configured_path
    directory = os.environ.get("XDG_DATA_HOME", "").strip()
    if not os.path.isabs(directory):
        directory = os.path.expanduser(_USER_DATA_DIRECTORY)
    return os.path.join(directory, "code-workbench", "workbench.sqlite3")


def get_data_directory(database_path: str) -> str:
    """Return the directory that holds the other stores of the database at `database_path`."""
    return f"{database_path}-data"
