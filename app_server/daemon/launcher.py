"""Starts the background server, detached from everything that belongs to the starting process."""

import contextlib
import os
import subprocess
import sys

from core.adapters.daemon_directory import DaemonDirectory

# The server serves every project, so it takes only the variables that describe the user and the installation.
_INHERITED_VARIABLES = {
    *("HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
    *("PYTHONPYCACHEPREFIX", "WORKBENCH_DAEMON_IDLE_SECONDS"),
}
_SEARCH_PATH_VARIABLES = {"PATH", "LD_LIBRARY_PATH"}
# The shell exits immediately, so the server is no descendant of an agent that terminates its process tree.
_BACKGROUND_SCRIPT = '"$@" &'


def launch_daemon(directory: DaemonDirectory) -> bool:
    """Start a server for `directory`, and return False if another process holds its lock.

    The server inherits the lock and a listening socket. So clients can connect before it has loaded, and they
    get a connection error at once if it fails to start.
    """
    if (lock_descriptor := directory.try_lock()) is None:
        return False
    with contextlib.ExitStack() as resources:
        resources.callback(os.close, lock_descriptor)
        log_descriptor = directory.open_log()
        resources.callback(os.close, log_descriptor)
        descriptors = [resources.enter_context(directory.create_listener()).fileno(), lock_descriptor]
        program = (
            [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "app_server"]
        )
        arguments = ["daemon", "start", f"--database={directory.database_path}", "--descriptors"]
        subprocess.run(
            ["/bin/sh", "-c", _BACKGROUND_SCRIPT, "sh", *program, *arguments, *map(str, descriptors)],
            stdin=subprocess.DEVNULL,
            stdout=log_descriptor,
            stderr=log_descriptor,
            cwd="/",
            env=_build_environment(),
            pass_fds=descriptors,
            start_new_session=True,
        )
    return True


def _build_environment() -> dict[str, str]:
    environment = {name: os.environ[name] for name in _INHERITED_VARIABLES & os.environ.keys()}
    for name in _SEARCH_PATH_VARIABLES & os.environ.keys():
        environment[name] = os.pathsep.join(filter(_is_global_directory, os.environ[name].split(os.pathsep)))
    return environment


def _is_global_directory(path: str) -> bool:
    """Return whether the search path entry `path` is absolute and was not added by npm for one project."""
    return os.path.isabs(path) and not path.rstrip("/").endswith("/node_modules/.bin")
