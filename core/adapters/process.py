"""The process runner: explicit cwd, no inherited stdin, bounded output, process group termination."""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import NamedTuple, cast

from core.adapters.environment import make_child_environment
from core.adapters.process_limits import KILL_GRACE_SECONDS
from core.adapters.tasks import run_shielded
from protocol.limits import KIB

STDOUT = 1
STDERR = 2

_INTERRUPT_POLL_SECONDS = 0.02
_HIGH_WATER_BYTES = 256 * KIB
_PIPE_CAPACITY_BYTES = 1024 * KIB
_WATCHDOG_SCRIPT = 'read line; kill -TERM "-$1" && sleep 1 && kill -KILL "-$1"'

type Argv = Sequence[str | bytes]


class ChildProcess(asyncio.SubprocessProtocol):
    """A running subprocess with backpressure: it blocks on its pipes while its output is not consumed."""

    def __init__(self) -> None:
        self._chunks: deque[tuple[int, bytes]] = deque()
        self._buffered_bytes = 0
        self._open_pipes = {STDOUT, STDERR}
        self._state_changed = asyncio.Event()
        self._exited = asyncio.Event()

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    @property
    def exit_code(self) -> int | None:
        """The exit code: None while the process runs, negative if a signal terminated it."""
        return self._transport.get_returncode()

    async def wait(self) -> int:
        await self._exited.wait()
        return cast(int, self.exit_code)

    async def iter_output(self) -> AsyncIterator[tuple[int, bytes]]:
        """Yield (STDOUT or STDERR, chunk) until the process exits, even if a descendant holds the pipes."""
        while True:
            while self._chunks:
                stream, chunk = self._chunks.popleft()
                self._buffered_bytes -= len(chunk)
                yield stream, chunk
            if self._exited.is_set():
                return
            for stream in self._open_pipes:
                self._get_pipe(stream).resume_reading()
            self._state_changed.clear()
            await self._state_changed.wait()

    def write_stdin(self, data: bytes, *, close: bool = False) -> None:
        """Write `data` to stdin, and close stdin afterwards if `close` is true."""
        pipe = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        pipe.write(data)
        if close:
            pipe.close()

    def signal_group(self, signal_number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal_number)

    async def stop_group(self) -> None:
        """Terminate the process group. SIGTERM precedes SIGKILL so that git removes its lock files."""
        self.signal_group(signal.SIGTERM)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._exited.wait(), KILL_GRACE_SECONDS)
        self.signal_group(signal.SIGKILL)
        await self._exited.wait()

    async def interrupt_group(self, timeout: float) -> None:
        """Send SIGINT to the group, wait up to `timeout` seconds, then terminate the remaining processes."""
        from core.adapters.process_tree import list_group_members, terminate_process_tree

        self.signal_group(signal.SIGINT)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while await asyncio.to_thread(list_group_members, self.pid):
                    # A descendant that outlives the leader must not block on a full pipe.
                    self._chunks.clear()
                    self._buffered_bytes = 0
                    for stream in self._open_pipes:
                        self._get_pipe(stream).resume_reading()
                    await asyncio.sleep(_INTERRUPT_POLL_SECONDS)
        await terminate_process_tree(self.pid, marker_variable="")

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._chunks.append((fd, data))
        self._buffered_bytes += len(data)
        if self._buffered_bytes > _HIGH_WATER_BYTES and not self._exited.is_set():
            self._get_pipe(fd).pause_reading()
        self._state_changed.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._open_pipes.discard(fd)

    def process_exited(self) -> None:
        for stream in self._open_pipes:
            self._get_pipe(stream).pause_reading()
        # Chunks that the event loop has already read are queued as callbacks, and must precede the remainder.
        asyncio.get_running_loop().call_soon(self._collect_remainder)

    def _collect_remainder(self) -> None:
        for stream in self._open_pipes:
            pipe = self._get_pipe(stream)
            if not pipe.is_closing():
                with contextlib.suppress(BlockingIOError):
                    remainder = os.read(pipe.get_extra_info("pipe").fileno(), _PIPE_CAPACITY_BYTES)
                    self._chunks.extend([(stream, remainder)] if remainder else [])
        self._exited.set()
        self._state_changed.set()

    def _get_pipe(self, stream: int) -> asyncio.ReadTransport:
        return cast(asyncio.ReadTransport, self._transport.get_pipe_transport(stream))


@contextlib.asynccontextmanager
async def spawn_process(
    argv: Argv,
    *,
    cwd: str | bytes,
    env: Mapping[str, str] | None = None,
    stdin: int = subprocess.DEVNULL,
) -> AsyncIterator[ChildProcess]:
    """Start a process in a new session. On exit from the block, terminate its group if it still runs.

    `stdin` is a file descriptor, or `subprocess.PIPE` for `ChildProcess.write_stdin`.
    """
    startup = asyncio.ensure_future(
        asyncio.get_running_loop().subprocess_exec(
            ChildProcess,
            *argv,
            cwd=cwd,
            env=make_child_environment(env),
            stdin=stdin,
            start_new_session=True,
        )
    )
    try:
        yield (await asyncio.shield(startup))[1]
    finally:
        if startup.done() and not startup.exception() and startup.result()[1].exit_code is not None:
            startup.result()[0].close()
        else:
            await run_shielded(_stop_after_startup(startup))


async def _stop_after_startup(
    startup: asyncio.Future[tuple[asyncio.SubprocessTransport, ChildProcess]],
) -> None:
    with contextlib.suppress(OSError, ValueError):
        transport, child = await startup
        await child.stop_group()
        transport.close()


class ProcessTree(NamedTuple):
    """A session leader and its descendants, which inherit the environment variable `marker_variable`."""

    leader: ChildProcess
    marker_variable: str

    async def terminate_processes(
        self, initial_signal: signal.Signals = signal.SIGTERM, *, is_shell: bool = False
    ) -> None:
        """Send `initial_signal` to every process in the tree, then SIGKILL after the grace period."""
        from core.adapters.process_tree import terminate_process_tree

        await terminate_process_tree(self.leader.pid, self.marker_variable, initial_signal, is_shell=is_shell)


@contextlib.asynccontextmanager
async def spawn_process_tree(
    argv: Argv, *, cwd: str | bytes, env: Mapping[str, str], stdin: int = subprocess.DEVNULL
) -> AsyncIterator[ProcessTree]:
    """Start a process like `spawn_process`, tracking descendants that leave its process group.

    An exception in the block terminates the whole tree.
    """
    marker_variable = f"WORKBENCH_OWNER_{os.urandom(8).hex()}"
    async with spawn_process(argv, cwd=cwd, env={**env, marker_variable: "1"}, stdin=stdin) as child:
        tree = ProcessTree(child, marker_variable)
        try:
            # The watchdog reads EOF only if this process dies, as by SIGKILL, without terminating the tree.
            watchdog_argv = ["/bin/sh", "-c", _WATCHDOG_SCRIPT, "watchdog", str(child.pid)]
            async with spawn_process(watchdog_argv, cwd="/", stdin=subprocess.PIPE):
                yield tree
        except BaseException:
            await run_shielded(tree.terminate_processes())
            raise


class ProcessResult(NamedTuple):
    exit_code: int
    stdout: bytes
    stderr: bytes


async def run_process(
    argv: Argv,
    *,
    cwd: str | bytes,
    timeout: float | None,
    env: Mapping[str, str] | None = None,
    max_output_bytes: int = 64 * KIB,
    interrupt_timeout: float | None = None,
) -> ProcessResult:
    """Run `argv` to completion and return the last `max_output_bytes` of each stream.

    Raise TimeoutError after `timeout` seconds. With `interrupt_timeout`, a cancellation or timeout first
    sends SIGINT, as Ctrl-C does, and waits up to that many seconds for the process and its descendants to
    clean up.
    """
    output_tails = {STDOUT: bytearray(), STDERR: bytearray()}
    async with asyncio.timeout(timeout), spawn_process(argv, cwd=cwd, env=env) as child:
        try:
            async for stream, chunk in child.iter_output():
                output_tails[stream] += chunk
                del output_tails[stream][:-max_output_bytes]
        except asyncio.CancelledError:
            if interrupt_timeout:
                await run_shielded(child.interrupt_group(interrupt_timeout))
            raise
        return ProcessResult(await child.wait(), bytes(output_tails[STDOUT]), bytes(output_tails[STDERR]))
