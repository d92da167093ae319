"""Finds and terminates all descendants of a process, including those that left its group or session."""

import asyncio
import contextlib
import os
import signal
import time
from collections import defaultdict
from collections.abc import Collection

import psutil

from core.adapters.process_limits import KILL_GRACE_SECONDS

_POLL_INTERVAL_SECONDS = 0.005
_IDLE_SHELL_TIMEOUT_SECONDS = 0.05
_MAX_KILL_ATTEMPTS = 5


async def terminate_process_tree(
    leader_pid: int,
    marker_variable: str,
    initial_signal: signal.Signals = signal.SIGTERM,
    *,
    is_shell: bool = False,
) -> None:
    """Send `initial_signal` to a process tree, then SIGKILL after the grace period.

    The tree is the session of `leader_pid`, every process with `marker_variable` in its environment, and
    their descendants. A process group is not enough: jobs have their own groups, and daemons their own
    sessions. `is_shell` means that the leader is an interactive shell.
    """
    members = await asyncio.to_thread(_list_tree_members, leader_pid, marker_variable)
    deadline = time.monotonic() + KILL_GRACE_SECONDS
    shell = [member for member in members if is_shell and member.pid == leader_pid]
    jobs = [member for member in members if member not in shell]
    if jobs:
        # Suspend the shell, or it would start the next command when its job exits.
        _send_signal(shell, signal.SIGSTOP)
    _send_signal(members, initial_signal)
    _send_signal(jobs, signal.SIGCONT)
    await _wait_for_exit(jobs or shell, deadline if jobs else time.monotonic() + _IDLE_SHELL_TIMEOUT_SECONDS)
    # An interactive shell ignores SIGTERM. On SIGHUP it saves its history and exits.
    _send_signal(shell, signal.SIGHUP)
    _send_signal(shell, signal.SIGCONT)
    await _wait_for_exit(shell, deadline)
    for _ in range(_MAX_KILL_ATTEMPTS):
        members = list(
            {
                *filter(_is_alive, members),
                *await asyncio.to_thread(_list_tree_members, leader_pid, marker_variable),
            }
        )
        if not members:
            return
        _send_signal(members, signal.SIGKILL)
        await _wait_for_exit(members, time.monotonic() + KILL_GRACE_SECONDS / _MAX_KILL_ATTEMPTS)


def list_group_members(group_id: int) -> list[psutil.Process]:
    """Return the live processes of a process group. Signal 0 would count zombies too."""
    members = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            if os.getpgid(pid) == group_id:
                members.append(psutil.Process(pid))
    return list(filter(_is_alive, members))


def _list_tree_members(leader_pid: int, marker_variable: str) -> list[psutil.Process]:
    """Return the live processes of the tree, by breadth-first search in O(number of processes)."""
    own_start_time = psutil.Process().create_time()
    members: list[psutil.Process] = []
    children_by_parent: defaultdict[int, list[psutil.Process]] = defaultdict(list)
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.create_time() < own_start_time:
                continue
            if os.getsid(pid) == leader_pid or _has_marker(process, marker_variable):
                members.append(process)
            else:
                children_by_parent[process.ppid()].append(process)
    for member in members:
        members += children_by_parent.pop(member.pid, [])
    return list(filter(_is_alive, members))


def _has_marker(process: psutil.Process, marker_variable: str) -> bool:
    with contextlib.suppress(psutil.AccessDenied):
        return bool(marker_variable) and marker_variable in process.environ()
    return False


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _send_signal(processes: Collection[psutil.Process], signal_number: signal.Signals) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(signal_number)


async def _wait_for_exit(processes: Collection[psutil.Process], deadline: float) -> None:
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_INTERVAL_SECONDS)
