"""Opens and reads pull requests through the user's GitHub CLI."""

import os
import tempfile
from typing import NamedTuple

from core.adapters.executables import find_executable
from core.adapters.process import run_process
from core.domain.remotes.pull_requests import LISTED_FIELDS, VIEWED_FIELDS, GhPullRequest, parse_gh_output
from core.domain.remotes.urls import HostedRepository, redact_credentials
from protocol.errors import WorkbenchError
from protocol.limits import MIB
from protocol.paths import from_wire

_TIMEOUT_SECONDS = 60
_SSH_CONFIG_TIMEOUT_SECONDS = 10
_MAX_OUTPUT_BYTES = 8 * MIB
_ENVIRONMENT = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": "",
    "GH_DEBUG": "0",
    "CLICOLOR_FORCE": "0",
    "NO_COLOR": "1",
}


class GitHubCli(NamedTuple):
    """The `gh` at `executable`, for `repository`. It runs outside any checkout, so it can never push."""

    executable: str
    repository: HostedRepository

    async def create_pull_request(self, base: str, head: str, title: str, body: str, *, draft: bool) -> str:
        """Open a pull request from `head`, which is `branch` or `owner:branch`, and return its URL."""
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="workbench-") as body_file:
            body_file.write(body)
            body_file.flush()
            options = [
                f"--base={base}",
                f"--head={head}",
                f"--title={title}",
                f"--body-file={body_file.name}",
            ]
            output = await self._run_pr_command("create", *options, *(["--draft"] if draft else []))
        return output.decode("utf-8", "replace").strip().rpartition("\n")[2]

    async def list_pull_requests(self, branch: str) -> list[GhPullRequest]:
        """Return the pull requests from any owner's `branch`, the newest first, without their checks."""
        options = [f"--head={branch}", "--state=all", "--limit=100", f"--json={LISTED_FIELDS}"]
        return parse_gh_output(await self._run_pr_command("list", *options))

    async def read_pull_request(self, number: int) -> GhPullRequest:
        """Return a pull request with all its checks. `gh pr list` gives only the first 100."""
        output = await self._run_pr_command("view", str(number), f"--json={VIEWED_FIELDS}")
        return parse_gh_output(b"[%b]" % output)[0]

    async def _run_pr_command(self, command: str, *arguments: str) -> bytes:
        exit_code, stdout, stderr = await _run_gh(
            self.executable, "pr", command, f"--repo={self.repository.name}", *arguments
        )
        if exit_code:
            output = redact_credentials(stderr.decode("utf-8", "replace")).strip()[-2000:]
            raise WorkbenchError(
                "GIT_UNAVAILABLE", f"gh pr {command} failed with status {exit_code}: {output}"
            )
        return stdout


async def find_github_cli(repository: HostedRepository) -> GitHubCli | None:
    """Return `gh` if it is installed and has a login for the host of `repository`. It uses no network."""
    if not (executable := find_executable("gh", {})):
        return None
    # GH_ENTERPRISE_TOKEN applies to every host, so a token alone does not show that a host is GitHub.
    if repository.host in ("github.com", os.environ.get("GH_HOST")):
        query = ["auth", "token", f"--hostname={repository.host}"]
    else:
        query = ["config", "get", "user", f"--host={repository.host}"]
    exit_code, stdout, _ = await _run_gh(executable, *query)
    return GitHubCli(executable, repository) if not exit_code and stdout.strip() else None


async def resolve_ssh_alias(repository: HostedRepository) -> HostedRepository:
    """Return `repository` with the host that the user's SSH configuration gives its alias. It uses no network."""
    if repository.scheme != "ssh" or not (ssh := find_executable("ssh", {})):
        return repository
    result = await run_process(
        [ssh, "-G", "--", repository.host], cwd="/", timeout=_SSH_CONFIG_TIMEOUT_SECONDS
    )
    settings = dict(
        line.partition(" ")[::2] for line in result.stdout.decode("utf-8", "replace").splitlines()
    )
    return repository.with_host(settings.get("hostname", repository.host))


async def _run_gh(executable: str, *arguments: str) -> tuple[int, bytes, bytes]:
    try:
        return await run_process(
            [executable, *map(from_wire, arguments)],
            cwd="/",
            env=os.environ | _ENVIRONMENT,
            timeout=_TIMEOUT_SECONDS,
            max_output_bytes=_MAX_OUTPUT_BYTES,
        )
    except TimeoutError:
        raise WorkbenchError(
            "GIT_UNAVAILABLE",
            f"gh {' '.join(arguments[:2])} timed out after {_TIMEOUT_SECONDS} s.",
            retryable=True,
        ) from None
