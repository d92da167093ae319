"""Web search through Tavily, for repositories that GitHub's own search misses."""

import re

import httpx
from pydantic import BaseModel

from core.adapters.search.http import HOUR, Provider, make_auth_header
from core.domain.search.candidates import Candidate, parse_full_name
from core.domain.search.faults import ProviderFault

_REPOSITORY_PAGE = re.compile(
    r"https?://(?:www\.)?github\.com/(?!(?:topics|orgs|collections|features|marketplace|sponsors|trending|users)/)"
)
# Tavily's own statuses for a spent plan and a spent pay-as-you-go limit.
_OUT_OF_CREDITS = (432, 433)


class _Result(BaseModel):
    url: str


class _Reply(BaseModel):
    results: list[_Result]


class Tavily(Provider):
    title = "Tavily"
    credential = "TAVILY_API_KEY"

    async def search_web(self, query: str) -> list[Candidate]:
        settings = self.context.settings
        request = self.context.client.build_request(
            "POST",
            f"{settings.get('tavilyBaseUrl')}/search",
            headers=make_auth_header(settings.get("tavilyApiKey")),
            json={
                "query": query,
                "search_depth": "basic",
                "max_results": 10,
                "include_domains": ["github.com"],
            },
        )
        reply = await self.fetch_model(request, HOUR, _Reply)
        names = [
            parse_full_name(result.url) for result in reply.results[:20] if _REPOSITORY_PAGE.match(result.url)
        ]
        return [Candidate(name, url="") for name in names if name]

    def classify_response(self, response: httpx.Response, body: bytes) -> ProviderFault | None:
        fault = super().classify_response(response, body)
        self.context.usage.tavily_credits += response.is_success
        if fault and response.status_code in _OUT_OF_CREDITS:
            fault.kind = "forbidden"
        return fault
