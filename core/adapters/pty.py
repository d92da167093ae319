"""A shell on a pseudo-terminal, with non-blocking reads and writes."""

import asyncio
import contextlib
import os
import shutil
import sys
import termios
from collections.abc import AsyncIterator, Callable, Mapping

import psutil
from ptyprocess import PtyProcess

from core.adapters.environment import make_child_environment
from core.adapters.process import ProcessTree, spawn_process_tree
from protocol.terminal import MAX_OUTPUT_BYTES

# `PtyProcess.spawn` runs Python between fork and exec, which deadlocks if another thread holds a lock.
# So sh opens the slave: a session leader that opens a terminal acquires it as its controlling terminal.
_ACQUIRE_TERMINAL_SCRIPT = 'exec "$@" <>"$0" >&0 2>&0'
# The value is the same on Linux and macOS.
_IUTF8 = 0x4000
_PARENT_TERMINAL_VARIABLES = ("COLUMNS", "LINES", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID")
# The maximum that Linux returns from one read. Four reads leave space in a message for the bytes of an
# incomplete UTF-8 character from the previous one.
_READ_BYTES = 4095
# Output up to this size is a keystroke's echo, which is delivered without a further read.
_MAX_ECHO_BYTES = 8
# The number of messages that exceeds the kernel's terminal buffer.
_DRAIN_READ_COUNT = 64
_SHELL_NAMES = {"sh", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "nu"}


def get_user_shell() -> str:
    """Return the path of `$SHELL`, or /bin/sh if that is unset or not executable."""
    return shutil.which(os.environ.get("SHELL") or "/bin/sh") or "/bin/sh"


class Pty:
    """The master side of a pseudo-terminal, and the process tree that runs on it."""

    def __init__(self, process_tree: ProcessTree, device: PtyProcess, slave_fd: int) -> None:
        self.pid = process_tree.leader.pid
        self.wait = process_tree.leader.wait
        self._process_tree = process_tree
        self._device = device
        self._master_fd: int = device.fd
        self._slave_fd = slave_fd
        self._input_queue = bytearray()
        self._loop = asyncio.get_running_loop()

    @property
    def queued_bytes(self) -> int:
        return len(self._input_queue)

    def resume_output(self, on_output: Callable[[bytes], None]) -> None:
        """Start or resume passing output to `on_output`."""
        self._loop.add_reader(self._master_fd, lambda: on_output(self._read_output()))

    def pause_output(self) -> None:
        """Stop reading output. The program blocks once the kernel's buffer is full."""
        self._loop.remove_reader(self._master_fd)

    def write_input(self, data: bytes) -> None:
        """Write `data` to the terminal, and queue the part that would block."""
        if self.is_interrupt(data):
            # The kernel also flushes input on Ctrl-C, but not while the Ctrl-C is queued behind it.
            self._input_queue.clear()
            termios.tcflush(self._slave_fd, termios.TCIFLUSH)
        was_idle = not self._input_queue
        self._input_queue += data
        if was_idle:
            self._write_queued()
            if self._input_queue:
                self._loop.add_writer(self._master_fd, self._handle_writable)

    def is_interrupt(self, data: bytes) -> bool:
        """Return whether `data` is a Ctrl-C that the terminal would turn into SIGINT."""
        if data == b"\x03":
            with contextlib.suppress(termios.error):
                _, _, _, local_flags, _, _, control_characters = termios.tcgetattr(self._slave_fd)
                return bool(local_flags & termios.ISIG and control_characters[termios.VINTR] == data)
        return False

    def resize_window(self, columns: int, rows: int) -> None:
        self._device.setwinsize(rows, columns)

    def list_programs(self, shell: str) -> list[str]:
        """Return the names of the children of `shell`, and of the program that replaced it with `exec`."""
        names = []
        with contextlib.suppress(psutil.Error):
            leader = psutil.Process(self.pid)
            if leader.name() not in {*_SHELL_NAMES, os.path.basename(shell)}:
                names.append(leader.name())
            for child in leader.children():
                with contextlib.suppress(psutil.Error):
                    if child.status() != psutil.STATUS_ZOMBIE:
                        names.append(child.name())
        return list(dict.fromkeys(names))

    def list_working_directories(self) -> list[bytes]:
        """Return the working directories of the foreground job and of the shell, where they can be read."""
        directories = []
        for pid in (os.tcgetpgrp(self._master_fd), self.pid):
            with contextlib.suppress(psutil.Error):
                directories.append(os.fsencode(psutil.Process(pid).cwd()))
        return directories

    async def terminate_processes(self) -> bytes:
        """Terminate the process tree, and return the unread output."""
        self.pause_output()
        self._input_queue.clear()
        await self._process_tree.terminate_processes(is_shell=True)
        return b"".join(self._read_output() for _ in range(_DRAIN_READ_COUNT))

    def close(self) -> None:
        """Close the master. On macOS a shell cannot exit while its terminal is open with unread output."""
        if self._device.closed:
            return
        self.pause_output()
        self._loop.remove_writer(self._master_fd)
        # The event loop reaps the shell, so the library must neither wait for it nor sleep.
        self._device.terminated, self._device.delayafterclose = True, 0
        self._device.close()

    def _read_output(self) -> bytes:
        """Return the available output. Reads are coalesced, because a message costs more than a read."""
        data = b""
        try:
            while len(data) + _READ_BYTES <= MAX_OUTPUT_BYTES:
                if not (chunk := os.read(self._master_fd, _READ_BYTES)):
                    raise EOFError
                data += chunk
                if len(data) <= _MAX_ECHO_BYTES:
                    break
        except BlockingIOError:
            pass
        except OSError, EOFError:
            self.pause_output()
        return data

    def _write_queued(self) -> None:
        try:
            del self._input_queue[: os.write(self._master_fd, self._input_queue)]
        except BlockingIOError:
            pass
        except OSError:
            self._input_queue.clear()

    def _handle_writable(self) -> None:
        self._write_queued()
        if not self._input_queue:
            self._loop.remove_writer(self._master_fd)


@contextlib.asynccontextmanager
async def open_pty(
    shell: str, *arguments: str, cwd: bytes, env: Mapping[str, str], columns: int, rows: int
) -> AsyncIterator[Pty]:
    """Start `shell` with `arguments` on a new PTY. `env` overrides the inherited environment."""
    master_fd, slave_fd = os.openpty()
    with contextlib.ExitStack() as slave_cleanup, contextlib.ExitStack() as master_cleanup:
        slave_cleanup.callback(os.close, slave_fd)
        master_cleanup.callback(os.close, master_fd)
        os.set_blocking(master_fd, False)
        termios.tcsetwinsize(slave_fd, (rows, columns))
        attributes = termios.tcgetattr(slave_fd)
        termios.tcsetattr(slave_fd, termios.TCSANOW, [attributes[0] | _IUTF8, *attributes[1:]])
        argv = ["/bin/sh", "-c", _ACQUIRE_TERMINAL_SCRIPT, os.ttyname(slave_fd), shell, *arguments]
        async with spawn_process_tree(
            argv, cwd=cwd, env=_make_terminal_environment() | dict(env)
        ) as process_tree:
            pty = Pty(process_tree, PtyProcess(process_tree.leader.pid, master_fd), slave_fd)
            master_cleanup.pop_all()
            with contextlib.closing(pty):
                yield pty


def _make_terminal_environment() -> dict[str, str]:
    env = {
        name: value
        for name, value in make_child_environment().items()
        if name not in _PARENT_TERMINAL_VARIABLES
    }
    if not any(env.get(name) for name in ("LC_ALL", "LC_CTYPE", "LANG")):
        env["LC_CTYPE"] = "UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    return env | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
