"""Runs git with a known environment, and reads its output in bounded memory."""

import asyncio
import contextlib
import functools
import os
import shutil
import subprocess
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from core.adapters.process import STDOUT, spawn_process
from protocol.errors import WorkbenchError
from protocol.limits import KIB, MAX_GIT_OUTPUT_BYTES

MIN_GIT_VERSION = (2, 31)
_IDLE_TIMEOUT_SECONDS = 300
# These would point git at another repository, or change how it reads paths and writes patches.
_REMOVED_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
}


class GitCommandError(WorkbenchError):
    """A git command exited with an unexpected status. The error code is derived from `stderr`."""

    def __init__(self, command: str, exit_code: int, stderr: bytes) -> None:
        self.exit_code = exit_code
        self.stderr = stderr.decode("utf-8", "replace").strip()
        if "No space left on device" in self.stderr or "Out of diskspace" in self.stderr:
            super().__init__(
                "CONFLICT",
                f"git {command} ran out of disk space. Free space, then try again.",
                retryable=True,
            )
        elif "index.lock': File exists" in self.stderr:
            super().__init__(
                "CONFLICT",
                "Another git process holds the index (index.lock). Try again when it has finished.",
                retryable=True,
            )
        elif "Permission denied" in self.stderr or "insufficient permission" in self.stderr:
            super().__init__(
                "PERMISSION_DENIED",
                f"git {command} was denied access to a file. Check its owner and permissions: {self.stderr[-4000:]}",
            )
        else:
            super().__init__(
                "GIT_UNAVAILABLE", f"git {command} failed with status {exit_code}: {self.stderr[-4000:]}"
            )


def _check_output_size(command: str, output: bytes | bytearray) -> None:
    if len(output) > MAX_GIT_OUTPUT_BYTES:
        raise WorkbenchError(
            "FILE_TOO_LARGE",
            f"The output of git {command} exceeds the limit of {MAX_GIT_OUTPUT_BYTES:,} bytes. "
            "Request fewer paths or results.",
        )


@functools.cache
def find_git_executable() -> str:
    """Return the path of git. Relative PATH entries are skipped: they could select a `git` in a repository."""
    search_path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    if program := shutil.which("git", path=search_path):
        return program
    raise WorkbenchError("GIT_UNAVAILABLE", "git is not on PATH. Install git, then start Workbench again.")


@functools.cache
def _get_base_environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _REMOVED_VARIABLES}
    # Reads never take index.lock, git never prompts, and error messages are in English.
    return inherited | {
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_EDITOR": ":",
        "LANGUAGE": "C",
    }


@dataclass(frozen=True)
class GitRunner:
    """Runs git commands in `cwd`, with `env` and `config` as overrides."""

    cwd: bytes
    env: Mapping[str, str] = field(default_factory=dict)
    config: Mapping[str, str] = field(default_factory=dict)

    def with_overrides(
        self, env: Mapping[str, str] | None = None, config: Mapping[str, str] | None = None
    ) -> Self:
        """Return a copy with additional `env` and `config` overrides."""
        return replace(self, env={**self.env, **(env or {})}, config={**self.config, **(config or {})})

    def build_environment(self) -> dict[str, str]:
        """Return the process environment. Config is passed in it because `-c` cannot name a key containing `=`."""
        environment = _get_base_environment() | dict(self.env)
        inherited_count = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for index, (key, value) in enumerate(self.config.items(), inherited_count):
            environment[f"GIT_CONFIG_KEY_{index}"] = key
            environment[f"GIT_CONFIG_VALUE_{index}"] = value
        environment["GIT_CONFIG_COUNT"] = str(inherited_count + len(self.config))
        return environment

    @contextlib.asynccontextmanager
    async def stream(
        self,
        command: str,
        *arguments: str | bytes,
        stdin: bytes | int | None = None,
        ok_codes: Collection[int] = (0,),
        stderr: bytearray | None = None,
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        """Run `command` and yield an iterator over chunks of its stdout. Exiting the context early stops git.

        The iterator ends with `GitCommandError` if the exit status is not in `ok_codes`. `stdin` is data or a
        file descriptor. `stderr`, if given, receives the last 32 KiB of standard error.
        """
        stderr_tail = bytearray() if stderr is None else stderr
        stdin_source = (
            subprocess.DEVNULL if stdin is None else subprocess.PIPE if isinstance(stdin, bytes) else stdin
        )
        argv = [find_git_executable(), command, *arguments]
        try:
            async with (
                asyncio.timeout(_IDLE_TIMEOUT_SECONDS) as deadline,
                spawn_process(argv, cwd=self.cwd, env=self.build_environment(), stdin=stdin_source) as child,
            ):
                if isinstance(stdin, bytes):
                    child.write_stdin(stdin, close=True)

                async def read_chunks() -> AsyncIterator[bytes]:
                    async for stream, chunk in child.iter_output():
                        deadline.reschedule(asyncio.get_running_loop().time() + _IDLE_TIMEOUT_SECONDS)
                        if stream == STDOUT:
                            yield chunk
                        else:
                            stderr_tail.extend(chunk)
                            del stderr_tail[: -32 * KIB]
                    if (exit_code := await child.wait()) not in ok_codes:
                        raise GitCommandError(command, exit_code, bytes(stderr_tail))

                yield read_chunks()
        except TimeoutError:
            raise WorkbenchError(
                "GIT_UNAVAILABLE",
                f"git {command} timed out after {_IDLE_TIMEOUT_SECONDS} s without output. Try it in a terminal.",
                retryable=True,
            ) from None

    @contextlib.asynccontextmanager
    async def stream_fields(
        self,
        command: str,
        *arguments: str | bytes,
        stdin: bytes | None = None,
        ok_codes: Collection[int] = (0,),
        max_field_bytes: int | None = None,
        stderr: bytearray | None = None,
    ) -> AsyncIterator[AsyncIterator[list[bytes]]]:
        """Stream batches of the NUL-terminated fields of stdout, each truncated to `max_field_bytes`."""
        async with self.stream(command, *arguments, stdin=stdin, ok_codes=ok_codes, stderr=stderr) as chunks:

            async def split_fields() -> AsyncIterator[list[bytes]]:
                partial_field = b""
                async for chunk in chunks:
                    *complete_fields, partial_field = (partial_field + chunk).split(b"\0")
                    if max_field_bytes:
                        complete_fields, partial_field = (
                            [field[:max_field_bytes] for field in complete_fields],
                            partial_field[:max_field_bytes],
                        )
                    _check_output_size(command, partial_field)
                    yield complete_fields

            yield split_fields()

    async def run(
        self,
        command: str,
        *arguments: str | bytes,
        stdin: bytes | int | None = None,
        ok_codes: Collection[int] = (0,),
    ) -> bytes:
        """Run `command` and return its stdout. Raise FILE_TOO_LARGE above MAX_GIT_OUTPUT_BYTES."""
        output = bytearray()
        async with self.stream(command, *arguments, stdin=stdin, ok_codes=ok_codes) as chunks:
            async for chunk in chunks:
                output += chunk
                _check_output_size(command, output)
        return bytes(output)

    async def run_text(
        self,
        command: str,
        *arguments: str | bytes,
        stdin: bytes | int | None = None,
        ok_codes: Collection[int] = (0,),
    ) -> str:
        """Run `command` and return its decoded stdout, without the final newline."""
        return os.fsdecode(await self.run(command, *arguments, stdin=stdin, ok_codes=ok_codes)).removesuffix(
            "\n"
        )
