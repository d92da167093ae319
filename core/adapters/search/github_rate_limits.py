"""GitHub's rate limits, tracked for each resource, and our own budget of requests for a run."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator

import httpx
from pydantic import RootModel, ValidationError

from core.adapters.search.github_models import GraphErrors
from core.adapters.search.http import HOUR, MINUTE, Provider, ProviderContext, parse_numeric_header
from core.domain.search.faults import ProviderFault
from protocol.search import FaultKind

# GitHub advises against concurrent API calls.
CONCURRENT_API_CALLS = 3
CONCURRENT_DOWNLOADS = 8
# A secondary limit closes the whole API. These two are served by other hosts, each with its own limit.
_SECONDARY = "secondary"
_DOWNLOADS = ("archive", "raw file")
_MAX_FORMATTED_TIME = 2**32
_GRAPHQL_TIMEOUTS = (502, 504)

_ResetTimes = RootModel[dict[str, float]]


class RateLimitedGitHub(Provider):
    title = "GitHub"
    credential = "GITHUB_TOKEN"

    def __init__(self, context: ProviderContext, budget: int) -> None:
        """Allow `budget` API requests, and load the rate limits that earlier runs reached. This blocks."""
        super().__init__(context)
        self.api = context.settings.get("githubApiUrl") or ""
        # GitHub Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql.
        self.graphql = self.api.removesuffix("/v3") + "/graphql"
        self.token = context.settings.get("githubToken")
        self.remaining_request_count = self._budget = budget
        self._api_calls = asyncio.Semaphore(CONCURRENT_API_CALLS)
        self._downloads = asyncio.Semaphore(CONCURRENT_DOWNLOADS)
        self._limits_key = repr(("limits", self.api, self.token))
        self._blocked_until: dict[str, float] = {}
        with contextlib.suppress(ValidationError):
            stored = context.cache.read_entry(self._limits_key, HOUR)
            self._blocked_until = _ResetTimes.model_validate_json(stored or "{}").root

    async def save_rate_limits(self) -> None:
        """Store the active rate limits for later runs, because GitHub may ban a client that ignores them."""
        if blocked := {name: until for name, until in self._blocked_until.items() if until > time.time()}:
            content = _ResetTimes(blocked).model_dump_json().encode()
            await asyncio.to_thread(self.context.cache.store_entry, self._limits_key, content)
        else:
            await asyncio.to_thread(self.context.cache.delete_entry, self._limits_key)

    @contextlib.asynccontextmanager
    async def acquire_request_slot(self, request: httpx.Request) -> AsyncIterator[None]:
        usage, resource = self.context.usage, self._get_resource(request)
        is_download = resource in _DOWNLOADS
        async with self._downloads if is_download else self._api_calls:
            for blocked in (resource,) if is_download else (resource, _SECONDARY):
                if self._blocked_until.get(blocked, 0) > time.time():
                    raise self._make_limit_fault(blocked)
            if is_download:
                usage.github_downloads += 1
            elif self.remaining_request_count > 0:
                self.remaining_request_count -= 1
                usage.github_requests += 1
            else:
                raise ProviderFault("request_budget", f"The run has used its {self._budget} API requests.")
            yield

    def record_cache_hit(self, request: httpx.Request) -> None:
        super().record_cache_hit(request)
        # Charged like the request that it saves, so that a repeat reads the same files.
        self.remaining_request_count -= self._get_resource(request) not in _DOWNLOADS

    def classify_response(self, response: httpx.Response, body: bytes) -> ProviderFault | None:
        resource = self._get_resource(response.request)
        if resource == "graphql" and response.status_code in _GRAPHQL_TIMEOUTS:
            # Not tried again: each time-out takes ten seconds, and costs the token extra quota.
            return ProviderFault("timeout", "GitHub ran out of time for the query.")
        is_exhausted = parse_numeric_header(response, "x-ratelimit-remaining") == 0
        exceeded_limit = _find_exceeded_limit(response, body, resource, is_exhausted)
        if exceeded_limit or is_exhausted:
            self._blocked_until[exceeded_limit or resource] = _get_reset_time(response, is_exhausted)
        return (
            self._make_limit_fault(exceeded_limit)
            if exceeded_limit
            else super().classify_response(response, body)
        )

    def _make_limit_fault(self, limit: str) -> ProviderFault:
        kind: FaultKind = "secondary_rate_limit" if limit == _SECONDARY else "rate_limit"
        token_helps = not self.token and limit != "archive"
        advice = "Try again then, or set a GitHub token (GITHUB_TOKEN)." if token_helps else "Try again then."
        end_time = self._blocked_until[limit]
        message = (
            f"GitHub's {limit} rate limit was reached, and ends at {_format_end_time(end_time)}. {advice}"
        )
        return ProviderFault(kind, message, retry_after=max(end_time - time.time(), 0))

    def _get_resource(self, request: httpx.Request) -> str:
        """Return the quota that `request` counts against: an `x-ratelimit-resource` value, or a download host."""
        resources = {
            f"{self.api}/search/code": "code search",
            f"{self.api}/search/": "search",
            f"{self.api}/repos/": "core",
            f"{self.api}/repositories/": "core",
            self.graphql: "graphql",
        }
        if raw := self.context.settings.get("githubRawUrl"):
            resources[f"{raw}/"] = "raw file"
        url = str(request.url)
        return next(
            (name for start, name in resources.items() if url.startswith(str(httpx.URL(start)))), "archive"
        )


def _find_exceeded_limit(
    response: httpx.Response, body: bytes, resource: str, is_exhausted: bool
) -> str | None:
    """Return the name of the rate limit for which `response` is a rejection, or None."""
    if response.status_code == 429 or (
        response.status_code == 403
        and (is_exhausted or "retry-after" in response.headers or b"rate limit" in body.lower())
    ):
        return resource if is_exhausted or resource in _DOWNLOADS else _SECONDARY
    if resource == "graphql":
        # It reports both kinds inside a 200, and has called the first both RATE_LIMITED and RATE_LIMIT.
        with contextlib.suppress(ValidationError):
            for error in GraphErrors.model_validate_json(body).errors:
                if "secondary rate limit" in error.message.lower():
                    return _SECONDARY
                if error.type in ("RATE_LIMITED", "RATE_LIMIT"):
                    return resource
    return None


def _format_end_time(end_time: float) -> str:
    """Format `end_time`, which a response header sets, as local time rounded up to the minute."""
    seconds = min(max(end_time, time.time()), _MAX_FORMATTED_TIME)
    return time.strftime("%H:%M %Z on %Y-%m-%d", time.localtime(math.ceil(seconds / MINUTE) * MINUTE))


def _get_reset_time(response: httpx.Response, is_exhausted: bool) -> float:
    if (seconds := parse_numeric_header(response, "retry-after")) is not None:
        return time.time() + seconds
    reset = parse_numeric_header(response, "x-ratelimit-reset") if is_exhausted else None
    # The reset time is cut to whole seconds.
    return time.time() + MINUTE if reset is None else reset + 1
