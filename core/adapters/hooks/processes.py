"""Identifies an agent's process, and inspects its descendants."""

import contextlib
import os
from collections.abc import Sequence

import psutil

# The programs that may stand between an agent and its hook.
_WRAPPER_NAMES = {"sh", "ash", "bash", "dash", "zsh", "ksh", "fish", "nu", "pwsh", "busybox"}
_START_TIME_TOLERANCE_SECONDS = 1.5


def identify_agent_process(ancestor_ids: Sequence[int]) -> str | None:
    """Return the identity of the nearest ancestor that is not a shell: its id and start time, since ids are reused."""
    for index, process_id in enumerate(ancestor_ids):
        try:
            process = psutil.Process(process_id)
            if process.name() not in _WRAPPER_NAMES:
                return f"{process_id} {_get_start_time(process)}"
        except psutil.Error:
            # The hook's own shell exits when the hook times out. Any other ancestor may have been the agent.
            if index:
                return f"{process_id} -inf"
    return None


def find_process(identity: str) -> psutil.Process | None:
    """Return the process of `identity`, or None if it has exited."""
    process_id, start_time = identity.split()
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(int(process_id))
        is_same = abs(_get_start_time(process) - float(start_time)) < _START_TIME_TOLERANCE_SECONDS
        if is_same and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def has_exited(process_id: int) -> bool:
    with contextlib.suppress(psutil.Error):
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    return True


def is_own_ancestor(identity: str) -> bool:
    """Return whether this process descends from the process of `identity`."""
    return find_process(identity) in psutil.Process(os.getpid()).parents()


def list_descendant_commands(identity: str) -> list[tuple[float, str]]:
    """Return the start time, as a Unix time, and the command line of each descendant of `identity`."""
    command_lines = []
    with contextlib.suppress(psutil.Error):
        process = find_process(identity)
        for descendant in process.children(recursive=True) if process else ():
            with contextlib.suppress(psutil.Error):
                command_lines.append((descendant.create_time(), " ".join(descendant.cmdline())))
    return command_lines


def _get_start_time(process: psutil.Process) -> float:
    # Linux derives it from the boot time, which changes when the clock is set.
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)
