import os
from pathlib import Path

import pytest


@pytest.fixture
def open_workspace(start_server, repo, find_tool):
    """Return a function that opens `repo` on a server that can use the toolchain of `program` and its caches."""

    def open_repository(program, **extra_env):
        find_tool(program)
        defaults = {"RUSTUP_HOME": Path.home() / ".rustup", "GOCACHE": Path.home() / ".cache/go-build"}
        env = {name: os.environ.get(name, str(path)) for name, path in defaults.items()}
        return start_server(env | {"npm_config_update_notifier": "false"} | extra_env).open(repo)

    return open_repository
