"""Creates commits with the user's hooks, identity and signing, and without interactive prompts."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from core.adapters import process
from core.adapters.git.history import find_commit
from core.adapters.git.hooks import HOOK_CLEANUP_TIMEOUT_SECONDS
from core.adapters.git.repository import GitRepository
from core.adapters.git.runner import find_git_executable
from core.adapters.tasks import gather_pair
from protocol.errors import WorkbenchError
from protocol.limits import KIB

_HOOK_TIMEOUT_SECONDS = 1800


async def list_staged_paths(repository: GitRepository) -> tuple[list[bytes], list[bytes]]:
    """Return the staged paths inside the workspace, relative to it, and those outside it."""
    head = await find_commit(repository, "HEAD") or repository.empty_tree
    options = ("-z", "--cached", "--name-only", "--ita-invisible-in-index", "--ignore-submodules=dirty")
    async with repository.git.stream_fields("diff-index", *options, head, "--") as batches:
        paths = [path async for batch in batches for path in batch]
    prefix = repository.prefix
    inside_paths = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
    return inside_paths, [path for path in paths if not path.startswith(prefix)]


async def run_commit(repository: GitRepository, message: str | None, amend: bool) -> str:
    """Run `git commit` and return the output of git and its hooks. With `amend`, None keeps the message."""
    with tempfile.TemporaryDirectory(prefix="workbench-") as directory:
        message_file = Path(directory, "message")
        message_file.write_text(message or "", "utf-8")
        # This mode preserves lines that start with #, regardless of `commit.cleanup`.
        arguments = ["commit", "--quiet", "--cleanup=whitespace", *(["--amend"] if amend else [])]
        arguments.append(f"--file={message_file}" if message else "--no-edit")
        return await _run_as_user(repository, arguments, message)


async def commit_tree(repository: GitRepository, tree: str, parents: Sequence[str], message: str) -> str:
    """Create a commit of `tree` and return its id. No ref moves, so a `commit-msg` failure changes nothing."""
    with tempfile.TemporaryDirectory(prefix="workbench-") as directory:
        message_file = Path(directory, "message")
        message_file.write_text(message.strip() + "\n", "utf-8")
        signing, _ = await gather_pair(
            repository.git.run_text("config", "--type=bool", "commit.gpgSign", ok_codes=(0, 1)),
            _run_as_user(
                repository,
                ["hook", "run", "--ignore-missing", "commit-msg", "--", str(message_file)],
                message,
            ),
        )
        options = [
            *(argument for parent in parents for argument in ("-p", parent)),
            *(["-S"] if signing == "true" else []),
            "-F",
            str(message_file),
        ]
        return (await _run_as_user(repository, ["commit-tree", tree, *options], message)).split()[0]


async def run_with_hooks(repository: GitRepository, arguments: Sequence[str | bytes]) -> tuple[int, str]:
    """Run git with the user's hooks, and return its exit status and output.

    There is no stdin or terminal, so a program that prompts fails instead of blocking.
    """
    environment = repository.git.with_overrides(config={"i18n.commitEncoding": "UTF-8"}).build_environment()
    environment.pop("GPG_TTY", None)
    try:
        exit_code, stdout, stderr = await process.run_process(
            [find_git_executable(), *arguments],
            cwd=repository.root,
            env=environment,
            timeout=_HOOK_TIMEOUT_SECONDS,
            max_output_bytes=32 * KIB,
            interrupt_timeout=HOOK_CLEANUP_TIMEOUT_SECONDS,
        )
    except TimeoutError:
        exit_code, stdout, stderr = 1, b"", b"Timed out after %d seconds." % _HOOK_TIMEOUT_SECONDS
    return exit_code, (stdout + stderr).decode("utf-8", "replace").strip()


async def _run_as_user(repository: GitRepository, arguments: list[str], message: str | None) -> str:
    """Return the output of `run_with_hooks`. Raise CONFLICT, with the commit `message`, if git fails."""
    exit_code, output = await run_with_hooks(repository, arguments)
    if exit_code:
        raise WorkbenchError(
            "CONFLICT",
            f"git or one of its hooks rejected the commit. Fix this error, then commit again:\n{output[-4000:]}",
            details={"output": output, "message": message},
        )
    return output
