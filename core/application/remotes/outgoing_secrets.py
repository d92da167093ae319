"""Finds the secrets in the commits that a push would publish."""

import asyncio
import re

from core.adapters.git.added_lines import iter_added_text
from core.adapters.git.remotes import list_unpushed_commits
from core.adapters.git.repository import GitRepository
from core.application.findings.checker import FindingChecker
from core.application.remotes.progress import RemoteProgress
from core.application.runtime.workspace import Workspace
from core.domain.findings.secrets.scanner import scan_secrets
from core.domain.remotes.output import OutputLine
from protocol.errors import WorkbenchError
from protocol.findings import Finding

_MAX_LISTED_SECRETS = 20
# A commit can replace the body of a private key without adding the header that identifies it.
_KEY_BODY = re.compile(rb"(?<![A-Za-z0-9+/])(?![0-9a-f]{40})[A-Za-z0-9+/]{60}")


async def require_no_secrets(
    checker: FindingChecker,
    workspace: Workspace,
    repository: GitRepository,
    head: str,
    remote: str,
    progress: RemoteProgress,
) -> None:
    """Raise CONFLICT if a commit of `head` that `remote` lacks adds a secret, even one that a later commit removes."""
    # A push publishes the whole repository, even if the workspace is a subdirectory.
    checkout = workspace._replace(root=repository.root)
    commits = await list_unpushed_commits(repository, head, remote)
    secrets: dict[str, tuple[str, Finding]] = {}
    for commit, *parents in await _select_candidates(repository, commits, progress):
        for finding in await _find_added_secrets(checker, checkout, commit, parents):
            secrets.setdefault(finding.id, (commit, finding))
    if not secrets:
        return
    listed = list(secrets.values())[:_MAX_LISTED_SECRETS]
    lines = [f"  {commit[:7]} {finding.path}:{finding.line} {finding.message}" for commit, finding in listed]
    if len(secrets) > len(listed):
        lines.append(f"  and {len(secrets) - len(listed):,} more")
    raise WorkbenchError(
        "CONFLICT",
        "Nothing was pushed, because these commits add what looks like a secret:\n"
        + "\n".join(lines)
        + "\nA later commit that removes one does not keep it private. Rewrite the commits, or pass `allowSecrets`.",
        reason="push_has_secrets",
        details={
            "head": head,
            "secretCount": len(secrets),
            "secrets": [finding.model_dump() | {"commit": commit} for commit, finding in listed],
        },
    )


async def _select_candidates(
    repository: GitRepository, commits: list[list[str]], progress: RemoteProgress
) -> list[list[str]]:
    """Return the `commits` that may add a secret. This one pass spares a long history several processes a commit."""
    candidates, checked_count = [], 0
    async for added_text in iter_added_text(repository, commits):
        if added_text is None or await asyncio.to_thread(_may_contain_secret, added_text):
            candidates.append(commits[checked_count])
        checked_count += 1
        text = f"Checking for secrets: commit {checked_count:,} of {len(commits):,}"
        progress.report_line(OutputLine(text, 100 * checked_count // len(commits)))
    return candidates


def _may_contain_secret(text: bytes) -> bool:
    return bool(_KEY_BODY.search(text) or scan_secrets(text.decode("latin-1")))


async def _find_added_secrets(
    checker: FindingChecker, checkout: Workspace, commit: str, parents: list[str]
) -> list[Finding]:
    """Return the secrets that `commit` has and none of its `parents` has, except dismissed ones."""
    report = await checker.check_commit_range(checkout, next(iter(parents), None), commit, ["secret"])
    findings = report.list_open_findings()
    for parent in parents[1:] if findings else ():
        report = await checker.check_commit_range(checkout, parent, commit, ["secret"])
        added_ids = {finding.id for finding in report.findings}
        findings = [finding for finding in findings if finding.id in added_ids]
    return findings
