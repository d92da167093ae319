"""The background server of a test's database."""

import contextlib
import json
from pathlib import Path

import psutil


def stop_daemon(database):
    """Stop the background server of `database`, if one was ever started."""
    if Path(f"{database}-data/daemon").exists():
        from app_server.daemon import control

        control.stop_daemon(database)


def read_daemon_status(cli):
    done = cli("daemon", "status", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def start_daemon(cli, **variables):
    """Start the background server with the extra environment `variables`, and return its process."""
    done = cli("daemon", "start", "--json", env=variables)
    assert done.returncode == 0, done.stderr
    return psutil.Process(json.loads(done.stdout)["processId"])


@contextlib.contextmanager
def connect_client(database):
    """Yield an initialized client of the running background server."""
    from app_server.daemon.client import connect_to_daemon
    from core.adapters.daemon_directory import DaemonDirectory

    with (
        contextlib.closing(DaemonDirectory(str(database))) as directory,
        contextlib.closing(connect_to_daemon(directory, start=False)) as client,
    ):
        yield client
