"""Runs the plan's searches. It finds candidates, and claims nothing about them."""

import asyncio
from typing import TYPE_CHECKING

from core.adapters.tasks import gather_all
from core.application.search.trace import RunTracer, make_provider_failure
from core.domain.search.candidates import Candidate, Results
from core.domain.search.faults import ProviderFault
from core.domain.search.query_plan import plan_chinese_query, split_rounds
from protocol.search import Channel, ChannelQueries, QueryTrace, SearchSpec

if TYPE_CHECKING:
    from core.adapters.search.providers import Providers

MIN_CANDIDATE_COUNT = 8
# The dictionary takes about a second to load, so a Chinese query is a last resort.
MAX_RESULTS_TO_TRANSLATE = 2


class Discovery:
    def __init__(self, providers: Providers, trace: RunTracer) -> None:
        self._providers = providers
        self._trace = trace
        self._github_faults: list[ProviderFault] = []

    async def run_queries(self, spec: SearchSpec, queries: ChannelQueries) -> Results:
        """Run `queries` in rounds, and last a Chinese one for `spec`, until there are enough candidates."""
        results: list[tuple[Channel, list[Candidate]]] = []
        for planned in (*split_rounds(queries), None):
            if planned is None and sum(len(found) for _, found in results) > MAX_RESULTS_TO_TRANSLATE:
                break
            searches = await asyncio.to_thread(plan_chinese_query, spec) if planned is None else planned
            entries = [
                QueryTrace(channel=c, query=words, status="skipped", results=0) for c, words in searches
            ]
            self._trace.queries += entries
            results += await gather_all(map(self._run_query, entries))
            names = {candidate.name.lower() for _, found in results for candidate in found}
            if len(names) >= MIN_CANDIDATE_COUNT or self._github_faults:
                break
        # Without the main channel, finding nothing would wrongly read as "there is no such project".
        has_answered = any(q.channel == "repository" and q.status == "completed" for q in self._trace.queries)
        if not names and self._github_faults and not has_answered:
            raise make_provider_failure("GitHub could not be searched.", self._github_faults)
        return results

    async def _run_query(self, entry: QueryTrace) -> tuple[Channel, list[Candidate]]:
        github, tavily, channel = self._providers.github, self._providers.tavily, entry.channel
        operation = f"{channel} search for “{entry.query}”"
        if (channel == "web" and not tavily) or (channel == "code" and not github.token):
            return channel, []
        try:
            if tavily and channel == "web":
                found, is_complete = await tavily.search_web(entry.query), True
            else:
                found, is_complete = await github.search_repositories(channel, entry.query)
        except ProviderFault as fault:
            # A GitHub Enterprise server may have these two turned off.
            if fault.kind != "not_found" or channel not in ("code", "issue"):
                entry.status = "failed"
                self._trace.record_fault("tavily" if channel == "web" else "github", operation, fault)
                if channel != "web":
                    self._github_faults.append(fault)
            return channel, []
        if not is_complete:
            message = "GitHub's search timed out and returned incomplete results."
            self._trace.record_fault("github", operation, ProviderFault("incomplete_results", message))
        entry.status, entry.results = "completed", len(found)
        self._trace.send_progress(f"Found {len(found)} by {operation}.")
        return channel, found
