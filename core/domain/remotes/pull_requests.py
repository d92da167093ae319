"""Parses the JSON that `gh` prints for pull requests."""

from collections import Counter
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from protocol.errors import WorkbenchError
from protocol.remote import CheckState, PullRequest, PullRequestCheck

LISTED_FIELDS = "number,url,title,state,isDraft,baseRefName,headRefOid,headRepositoryOwner"
VIEWED_FIELDS = f"{LISTED_FIELDS},reviewDecision,statusCheckRollup"
_MAX_LISTED_CHECKS = 100
_MAX_TEXT_CHARS = 1000
_STATES_BY_SEVERITY: tuple[CheckState, ...] = get_args(CheckState)
# Any other result, such as CANCELLED or TIMED_OUT, is a failure.
_CHECK_STATES: dict[str, CheckState] = {
    "SUCCESS": "passed",
    **dict.fromkeys(("SKIPPED", "NEUTRAL"), "skipped"),
    **dict.fromkeys(("", "PENDING", "EXPECTED", "STALE"), "pending"),
}
_STATES: dict[str, Literal["merged", "closed"]] = {"MERGED": "merged", "CLOSED": "closed"}
_REVIEWS: dict[str, Literal["approved", "changes_requested", "review_required"]] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "REVIEW_REQUIRED": "review_required",
}


class _GhModel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _GhOwner(_GhModel):
    login: str = ""


class _GhCheck(_GhModel):
    """A check run (`name`, `conclusion`, `details_url`) or a commit status (`context`, `state`, `target_url`)."""

    name: str = ""
    workflow_name: str = ""
    conclusion: str = ""
    details_url: str = ""
    context: str = ""
    state: str = ""
    target_url: str = ""

    def to_check(self) -> PullRequestCheck:
        url = self.details_url or self.target_url
        return PullRequestCheck(
            name=" / ".join(filter(None, (self.workflow_name, self.name, self.context)))[:_MAX_TEXT_CHARS],
            state=_CHECK_STATES.get(self.conclusion or self.state, "failed"),
            url=url if url.startswith(("https://", "http://")) and len(url) <= _MAX_TEXT_CHARS else None,
        )


class GhPullRequest(_GhModel):
    number: int
    url: str
    title: str
    state: str
    is_draft: bool
    base_ref_name: str
    head_ref_oid: str
    head_repository_owner: _GhOwner | None = None
    review_decision: str = ""
    status_check_rollup: list[_GhCheck] | None = None

    def is_from_owner(self, owner: str) -> bool:
        return bool(self.head_repository_owner and self.head_repository_owner.login.lower() == owner.lower())

    def to_pull_request(self, local_head: str | None) -> PullRequest:
        checks = [check.to_check() for check in self.status_check_rollup or ()]
        checks.sort(key=lambda check: _STATES_BY_SEVERITY.index(check.state))
        counts = Counter(check.state for check in checks)
        return PullRequest(
            number=self.number,
            url=self.url,
            title=self.title,
            state=_STATES.get(self.state, "draft" if self.is_draft else "open"),
            base=self.base_ref_name,
            head=self.head_ref_oid,
            is_current=self.head_ref_oid == local_head,
            review=_REVIEWS.get(self.review_decision),
            checks=checks[:_MAX_LISTED_CHECKS],
            check_counts={state: counts[state] for state in _STATES_BY_SEVERITY},
            check_state=checks[0].state if checks else None,
        )


def parse_gh_output(output: bytes) -> list[GhPullRequest]:
    try:
        return TypeAdapter(list[GhPullRequest]).validate_json(output)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise WorkbenchError(
            "GIT_UNAVAILABLE", f"gh printed unexpected JSON at {problem['loc']}: {problem['msg']}. Update gh."
        ) from None
