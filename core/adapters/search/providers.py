"""The providers of one run. Importing this loads httpx, which a local search never needs."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from core.adapters.search.cache import DiskCache
from core.adapters.search.github import GitHub
from core.adapters.search.http import WEEK, ProviderContext, create_http_client
from core.adapters.search.tavily import Tavily
from core.domain.settings import Settings
from protocol.search import SearchSpec, SearchUsage
from protocol.version import PRODUCT_VERSION


class Providers:
    def __init__(
        self,
        settings: Settings,
        usage: SearchUsage,
        deadline: Callable[[], float],
        *,
        github_budget: int,
        refresh: bool,
    ) -> None:
        """Create the providers that `settings` configure. This blocks on the cache and the certificates."""
        cache = DiskCache(refresh=refresh)
        self._context = ProviderContext(create_http_client(settings), settings, cache, usage, deadline)
        self.github = GitHub(self._context, github_budget)
        self.tavily = Tavily(self._context) if settings.get("tavilyApiKey") else None
        self.has_llm = any((settings.get("llmApiKey"), settings.get("llmBaseUrl"), settings.get("llmModel")))

    async def write_spec_with_llm(self, request: str) -> SearchSpec:
        from core.adapters.search.llm import SpecWriter  # jsonschema is slow to import

        author = (self._context.settings.get("llmBaseUrl"), self._context.settings.get("llmModel"))
        return await self.load_spec(repr(author), request, SpecWriter(self._context).write_spec)

    async def load_spec(
        self, author: str, request: str, write_spec: Callable[[str], Awaitable[SearchSpec]]
    ) -> SearchSpec:
        """Return the cached spec that `author` wrote for `request`, or call `write_spec` and cache its result."""
        cache, key = self._context.cache, repr((author, PRODUCT_VERSION, request))
        cached = await asyncio.to_thread(cache.read_entry, key, WEEK)
        with contextlib.suppress(ValueError):
            spec = SearchSpec.model_validate_json(cached or b"")
            self._context.usage.cache_hits += 1
            return spec
        spec = await write_spec(request)
        await asyncio.to_thread(cache.store_entry, key, spec.model_dump_json().encode())
        return spec

    async def close_connections(self) -> None:
        await self._context.client.aclose()
        await self.github.save_rate_limits()
