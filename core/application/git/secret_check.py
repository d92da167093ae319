"""Stops a commit that adds a secret until the user has accepted it."""

import hashlib
from typing import Protocol, runtime_checkable

from core.application.runtime.context import RequestContext
from core.domain.findings.report import CheckReport
from core.domain.paths import format_path_list
from protocol.commit import GitCommitParams
from protocol.errors import WorkbenchError
from protocol.findings import FindingSourceParams
from protocol.paths import from_wire

_MAX_LISTED_FINDINGS = 100


@runtime_checkable
class DiffChecker(Protocol):
    async def check_diff(self, context: RequestContext, source: FindingSourceParams) -> CheckReport: ...


async def require_accepted_secrets(
    context: RequestContext, params: GitCommitParams, checker: DiffChecker
) -> None:
    """Raise CONFLICT if the staged changes add secrets other than those of `params.accepted_secrets`."""
    source = FindingSourceParams(thread_id=params.thread_id, scope="staged", kinds=["secret"])
    findings = (await checker.check_diff(context, source)).list_open_findings("medium")
    digest = hashlib.sha256("".join(finding.id for finding in findings).encode()).hexdigest()
    if findings and digest != params.accepted_secrets:
        paths = sorted({from_wire(finding.path) for finding in findings})
        raise WorkbenchError(
            "CONFLICT",
            f"The commit would add a secret in {format_path_list(paths)}. Nothing was committed. "
            "Remove it, or pass `details.digest` as `acceptedSecrets`.",
            reason="commit_adds_secret",
            details={
                "findings": [
                    finding.model_dump(by_alias=True) for finding in findings[:_MAX_LISTED_FINDINGS]
                ],
                "findingCount": len(findings),
                "digest": digest,
            },
        )
