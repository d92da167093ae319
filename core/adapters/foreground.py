"""Runs a command with this process's terminal, streams and process group, as a shell would."""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import IO

from core.adapters.environment import make_child_environment

# The terminal sends these to the whole process group, so they need no forwarding.
_KEYBOARD_SIGNALS = (signal.SIGINT, signal.SIGQUIT)


class ForegroundProcess:
    """A foreground command. Once it starts, signals go to it and no longer terminate this process."""

    def __init__(
        self,
        argv: Sequence[str],
        cwd: bytes,
        env: Mapping[str, str],
        stdout: int | None = None,
        stdin: IO[bytes] | None = None,
    ) -> None:
        self._marker_variable = f"WORKBENCH_OWNER_{os.urandom(8).hex()}"
        self._is_started = False
        redirect_signals(self._forward_signal)
        # Our own descriptors are close-on-exec; those inherited from the shell, as for `<(...)`, stay open.
        self._process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=make_child_environment({**env, self._marker_variable: "1"}),
            stdin=stdin,
            stdout=stdout,
            close_fds=False,
        )
        self._is_started = True

    async def wait(self) -> int:
        """Wait for the command and return its exit code, which is negative if a signal terminated it."""
        return await asyncio.to_thread(self._process.wait)

    async def stop(self) -> None:
        """Terminate the command and all its descendants."""
        from core.adapters.process_tree import terminate_process_tree

        await terminate_process_tree(self._process.pid, self._marker_variable)
        self._process.kill()

    def _forward_signal(self, signal_number: signal.Signals) -> None:
        if self._is_started and not (signal_number in _KEYBOARD_SIGNALS and _is_foreground_group()):
            self._process.send_signal(signal_number)


def redirect_signals(handler: Callable[[signal.Signals], object]) -> None:
    """Pass the signals that would terminate this process to `handler`, except those that are ignored."""
    for signal_number in (*_KEYBOARD_SIGNALS, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signal_number) is not signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(signal_number, handler, signal_number)


def _is_foreground_group() -> bool:
    with contextlib.suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
