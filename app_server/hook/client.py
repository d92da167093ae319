"""Reports an agent's event to the background server.

An agent blocks on a hook's non-zero exit status and may add its output to the model's context. So the process
always exits with status 0, prints nothing, and is limited to `TIMEOUT_SECONDS`.
"""

import os
import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# Below the shortest default timeout of any agent, which is 30 seconds.
TIMEOUT_SECONDS = 25


def run_hook(operands: list[str], database_path: str | None) -> NoReturn:
    """Report the payload on standard input for `operands`, which are AGENT and an optional EVENT, then exit."""
    try:
        exit_signals = (signal.SIGALRM, signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        for signal_number in exit_signals:
            signal.signal(signal_number, lambda *_: os._exit(0))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, exit_signals)
        signal.setitimer(signal.ITIMER_REAL, TIMEOUT_SECONDS)
        _report_event(operands, database_path)
    finally:
        # This also discards any exception, and skips the interpreter's finalization.
        os._exit(0)


def _report_event(operands: list[str], database_path: str | None) -> None:
    # Imported here so that `run_hook` also covers an import that fails, as during an upgrade.
    from app_server.daemon.client import connect_to_daemon
    from app_server.hook.payload import read_payload
    from core.adapters.ancestors import list_ancestor_process_ids
    from core.adapters.daemon_directory import DaemonDirectory
    from core.adapters.data_paths import get_default_database_path
    from protocol.paths import to_wire

    if os.isatty(0):
        return
    payload = read_payload(0)
    params = {
        "agent": operands[0],
        "payload": payload,
        "event": operands[1] if len(operands) > 1 else None,
        "cwd": to_wire(_get_working_directory()),
        "ancestorProcessIds": list_ancestor_process_ids(),
        "runId": os.environ.get("WORKBENCH_RUN_ID") or None,
    }
    database_path = os.path.abspath(database_path or get_default_database_path())
    # Without a database no project is trusted, so there is nothing to record.
    if not (isinstance(payload, dict) and os.path.isfile(database_path)):
        return
    if client := connect_to_daemon(DaemonDirectory(database_path, create=True), start=True):
        client.call("hook/report", params, TIMEOUT_SECONDS)


def _get_working_directory() -> bytes:
    """Return the working directory, or the path in `PWD` if the agent has deleted it."""
    try:
        return os.getcwdb()
    except FileNotFoundError:
        return os.environb.get(b"PWD", b"/")
