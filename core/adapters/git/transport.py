"""Runs `git fetch` and `git push` with the user's credentials and hooks, and with no way to prompt."""

import asyncio
import re
from collections.abc import Callable
from typing import NamedTuple

from core.adapters.git.history import find_commit
from core.adapters.git.hooks import HOOK_CLEANUP_TIMEOUT_SECONDS, inherit_hooks
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import GitCommandError, GitRunner, find_git_executable
from core.adapters.process import STDERR, STDOUT, spawn_process
from core.adapters.tasks import run_shielded
from core.domain.remotes.config import BranchAddress
from core.domain.remotes.output import OutputLine, OutputParser, classify_transport_failure
from protocol.errors import WorkbenchError
from protocol.paths import from_wire

# A pre-push hook may run a test suite in silence.
_IDLE_TIMEOUT_SECONDS = {"fetch": 300, "push": 1800}
# The process has no terminal. These disable the remaining prompts, and leave `core.sshCommand` as it is.
_ENVIRONMENT = {
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GPG_TTY": "",
    "GIT_LFS_FORCE_PROGRESS": "1",
}
# Pruning tags would delete local ones that were never pushed.
_FETCH_OPTIONS = ("--progress", "--no-write-fetch-head", "--no-prune-tags")
_PUSH_STATUS = re.compile(r"([ +*=!])\t[0-9a-f]+:refs/heads/\S+\t(.*)")
_PORCELAIN_LINE = re.compile(rf"{_PUSH_STATUS.pattern}|To \S+|Done|Pushing to \S+|hint:.*")

type LineListener = Callable[[OutputLine], None]


class PushReport(NamedTuple):
    """The flag and summary of `git push --porcelain`, and the other output."""

    flag: str
    summary: str
    output: str


async def fetch_remote(repository: GitRepository, remote: str, on_line: LineListener) -> None:
    """Fetch what the refspecs of `remote` name."""
    exit_code, lines = await _run_git(repository.git, "fetch", [*_FETCH_OPTIONS, "--", remote], on_line)
    if exit_code:
        raise _make_error(remote, "fetch", exit_code, lines)


async def fetch_branch(
    repository: GitRepository, address: BranchAddress, on_line: LineListener
) -> str | None:
    """Update the tracking ref of `address` and return its commit, or None if the remote lacks the branch."""
    refspec = f"+refs/heads/{address.branch}:{address.tracking_ref}"
    arguments = [*_FETCH_OPTIONS, "--refmap=", "--", address.remote, refspec]
    exit_code, lines = await _run_git(repository.git, "fetch", arguments, on_line)
    if not exit_code:
        return await find_commit(repository, address.tracking_ref)
    if any("couldn't find remote ref" in line for line in lines):
        return None
    raise _make_error(address.remote, "fetch", exit_code, lines)


async def push_commit(
    repository: GitRepository,
    address: BranchAddress,
    commit: str,
    on_line: LineListener,
    *,
    lease: str | None,
    check_submodules: bool,
) -> PushReport:
    """Push `commit` to `address`, and no other ref, whatever the configuration says.

    With `lease`, replace the branch if it is at that commit. A rejection of the ref is returned with the flag `!`.
    """
    git = (await inherit_hooks(repository)).git.with_overrides(
        config={f"remote.{address.remote}.mirror": "false"}
    )
    ref = f"refs/heads/{address.branch}"
    arguments = [
        *("--progress", "--porcelain", "--no-follow-tags"),
        f"--recurse-submodules={'check' if check_submodules else 'no'}",
        *([f"--force-with-lease={ref}:{lease}"] if lease else []),
        *("--", address.remote, f"{commit}:{ref}"),
    ]
    exit_code, lines = await _run_git(git, "push", arguments, on_line)
    statuses = [(match[1], match[2]) for match in map(_PUSH_STATUS.fullmatch, lines) if match]
    lines = [line for line in lines if not _PORCELAIN_LINE.fullmatch(line)]
    output = "\n".join(lines)
    # A remote with several push URLs has a status for each. "[remote failure]" means that it sent none.
    if rejections := [status for status in statuses if status[0] == "!" and "rejected]" in status[1]]:
        return PushReport(*rejections[0], output)
    # A hook's failure is the only one without a status or a fatal error. Its output may look like any other.
    if exit_code == 1 and not statuses and not any(line.startswith("fatal:") for line in lines[-3:]):
        return PushReport("!", "[rejected] (pre-push hook failed)", output)
    if exit_code:
        raise _make_error(address.remote, "push", exit_code, lines)
    return PushReport(*next((status for status in statuses if status[0] != "="), ("=", "")), output)


def _make_error(remote: str, command: str, exit_code: int, lines: list[str]) -> WorkbenchError:
    output = "\n".join(lines)
    return classify_transport_failure(remote, command, output) or GitCommandError(
        command, exit_code, output.encode()
    )


async def _run_git(
    git: GitRunner, command: str, arguments: list[str], on_line: LineListener
) -> tuple[int, list[str]]:
    """Run git, and return its exit status and its last lines of output other than progress."""
    argv: list[str | bytes] = [find_git_executable(), command, *map(from_wire, arguments)]
    environment = git.with_overrides(_ENVIRONMENT).build_environment()
    parser, timeout = OutputParser(), _IDLE_TIMEOUT_SECONDS[command]
    try:
        async with (
            asyncio.timeout(timeout) as deadline,
            spawn_process(argv, cwd=git.cwd, env=environment) as child,
        ):
            try:
                async for stream, chunk in child.iter_output():
                    deadline.reschedule(asyncio.get_running_loop().time() + timeout)
                    for line in parser.feed(stream, chunk):
                        if not _PORCELAIN_LINE.fullmatch(line.text):
                            on_line(line)
            except asyncio.CancelledError:
                await run_shielded(child.interrupt_group(HOOK_CLEANUP_TIMEOUT_SECONDS))
                raise
            for stream in (STDOUT, STDERR):
                parser.feed(stream, b"\n")
            return await child.wait(), list(parser.messages)
    except TimeoutError:
        raise WorkbenchError(
            "GIT_UNAVAILABLE",
            f"git {command} was stopped after {timeout} s without output. Try it in a terminal.",
            retryable=True,
        ) from None
