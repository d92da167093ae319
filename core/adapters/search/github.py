"""The GitHub requests that search makes. All are documented REST calls, but for the batch of READMEs."""

import asyncio
import contextlib
import json
import re
import tempfile
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import IO, Any
from urllib.parse import quote

import httpx

from core.adapters.search.github_models import (
    CodeHit,
    File,
    GraphReply,
    IssueHit,
    Page,
    RepositoryRecord,
    Tree,
)
from core.adapters.search.github_rate_limits import RateLimitedGitHub
from core.adapters.search.http import MINUTE, WEEK, make_auth_header
from core.domain.search.candidates import Candidate
from core.domain.search.faults import TRANSIENT_FAULT_KINDS, ProviderFault
from protocol.limits import MIB
from protocol.search import Channel

CACHE_TTL_SECONDS = 15 * MINUTE
RESULTS_PER_SEARCH = 20
MAX_ARCHIVE_BYTES = 40 * MIB
# GitHub keeps this version until March 2028 at least, and older Enterprise servers have no other.
_API_VERSION = "2022-11-28"
_README_NAMES = ("README.md", "readme.md", "Readme.md", "README.rst", "README")
_SEARCHES: dict[Channel, tuple[str, str, type[Page[Any]]]] = {
    "repository": ("repositories", "{} in:name,description,topics,readme", Page[RepositoryRecord]),
    "topic": ("repositories", "topic:{}", Page[RepositoryRecord]),
    "code": ("code", "{}", Page[CodeHit]),
    "issue": ("issues", "{} is:issue", Page[IssueHit]),
}


@dataclass(frozen=True)
class Archive:
    file: IO[bytes]
    cache_key: str
    fault: ProviderFault | None = None
    """Why the download stopped short."""


class GitHub(RateLimitedGitHub):
    async def search_repositories(self, channel: Channel, words: str) -> tuple[list[Candidate], bool]:
        """Search `channel` for `words`. Return the public repositories, and whether the results are complete."""
        endpoint, form, page_type = _SEARCHES[channel]
        # Code search has no such qualifier. Its private results are dropped below.
        query = form.format(words) + (" is:public" if self.token and channel != "code" else "")
        request = self._build_get_request(f"/search/{endpoint}", q=query, per_page=str(RESULTS_PER_SEARCH))
        page = await self.fetch_model(request, CACHE_TTL_SECONDS, page_type)
        found = [candidate for item in page.items[:RESULTS_PER_SEARCH] if (candidate := item.to_candidate())]
        return found, not page.incomplete_results

    @property
    def has_free_archives(self) -> bool:
        return self.context.settings.get("githubArchiveUrl") is not None

    @property
    def has_free_files(self) -> bool:
        return self.context.settings.get("githubRawUrl") is not None

    def is_cacheable(self, value: object) -> bool:
        return not (isinstance(value, Page) and value.incomplete_results)

    async def fetch_repository(self, name: str) -> Candidate:
        """Fetch the record of the public repository `name`, following a rename."""
        try:
            record = await self.fetch_model(
                self._build_get_request(f"/repos/{name}"), CACHE_TTL_SECONDS, RepositoryRecord
            )
            if candidate := record.to_candidate():
                return candidate
        except ProviderFault as fault:
            if fault.kind != "not_found":
                raise
        raise ProviderFault("not_found", f"GitHub has no public repository named {name}.")

    async def fetch_readmes(self, candidates: Sequence[Candidate]) -> dict[str, dict[str, bytes]]:
        """Fetch the READMEs of `candidates`, by repository and path. Return none if that costs over one API
        request.
        """
        if self.token:
            try:
                return await self._fetch_readmes_by_graphql(candidates)
            except ProviderFault as fault:
                if fault.kind in TRANSIENT_FAULT_KINDS - {"invalid_response"} and not self.has_free_files:
                    raise
        if not self.has_free_files:
            return {}

        async def fetch_raw_readme(candidate: Candidate) -> dict[str, bytes]:
            with contextlib.suppress(ProviderFault):
                return {"README.md": await self.fetch_file(candidate, "HEAD", "README.md")}
            return {}

        texts = await asyncio.gather(*map(fetch_raw_readme, candidates))
        return {candidate.name: text for candidate, text in zip(candidates, texts, strict=True) if text}

    async def fetch_readme(self, candidate: Candidate, commit: str | None) -> tuple[str, bytes]:
        request = self._build_get_request(
            f"/repos/{candidate.name}/readme", **({"ref": commit} if commit else {})
        )
        file = await self.fetch_model(request, CACHE_TTL_SECONDS, File)
        return file.path, file.content

    async def fetch_head_commit(self, candidate: Candidate) -> str:
        def parse_commit(body: bytes) -> str:
            # The bare SHA, or the commit as JSON from a server that ignores the media type.
            if match := re.search(rb'^\s*([0-9a-f]{40})|"sha":\s*"([0-9a-f]{40})"', body):
                return (match[1] or match[2]).decode()
            raise ProviderFault("invalid_response", "GitHub did not name the newest commit.")

        request = self._build_get_request(
            f"/repos/{candidate.name}/commits/{_get_branch_ref(candidate, 'heads/')}"
        )
        request.headers["Accept"] = "application/vnd.github.sha"
        return await self.fetch_cached(request, CACHE_TTL_SECONDS, parse_commit)

    async def list_files(self, candidate: Candidate, commit: str) -> list[tuple[str, int]]:
        """List the path and size of each regular file of `candidate` at `commit`. GitHub may truncate the list."""
        request = self._build_get_request(f"/repos/{candidate.name}/git/trees/{commit}", recursive="1")
        tree = await self.fetch_model(request, WEEK, Tree)
        return [
            (entry.path, entry.size) for entry in tree.tree if entry.type == "blob" and entry.mode != "120000"
        ]

    async def fetch_file(self, candidate: Candidate, ref: str, path: str) -> bytes:
        max_age = CACHE_TTL_SECONDS if ref == "HEAD" else WEEK
        if host := self.context.settings.get("githubRawUrl"):
            url = f"{host}/{candidate.name}/{ref}/{quote(path)}"
            return await self.fetch_cached(self.context.client.build_request("GET", url), max_age, bytes)
        request = self._build_get_request(f"/repos/{candidate.name}/contents/{quote(path)}", ref=ref)
        return (await self.fetch_model(request, max_age, File)).content

    @contextlib.asynccontextmanager
    async def download_archive(self, candidate: Candidate) -> AsyncIterator[Archive]:
        """Download the default branch of `candidate` as a .tar.gz, to a temporary file so that memory stays
        bounded.
        """
        if host := self.context.settings.get("githubArchiveUrl"):
            url = f"{host}/{candidate.name}/tar.gz/{_get_branch_ref(candidate)}"
            request = self.context.client.build_request("GET", url)
        else:
            request = self._build_get_request(f"/repos/{candidate.name}/tarball/{_get_branch_ref(candidate)}")
        request.headers["Accept-Encoding"] = "identity"
        cache, key = self.context.cache, f"{request.url} {candidate.id} {candidate.pushed_at}"
        if cached_file := await asyncio.to_thread(
            cache.open_entry, key, WEEK if candidate.pushed_at else CACHE_TTL_SECONDS
        ):
            self.record_cache_hit(request)
            with cached_file:
                yield Archive(cached_file, key)
            return
        with tempfile.TemporaryFile() as file:
            fault = None
            try:
                await self.send_request(request, timeout=45, output_file=file, max_bytes=MAX_ARCHIVE_BYTES)
                await asyncio.to_thread(cache.store_entry, key, file)
            except ProviderFault as error:
                fault = error
            file.seek(0)
            yield Archive(file, key, fault)

    async def _fetch_readmes_by_graphql(self, candidates: Sequence[Candidate]) -> dict[str, dict[str, bytes]]:
        blobs = " ".join(
            f'f{index}: object(expression: "HEAD:{name}") {{ ... on Blob {{ text }} }}'
            for index, name in enumerate(_README_NAMES)
        )
        fields = " ".join(
            "r{}: repository(owner: {}, name: {}) {{ ...readmes }}".format(
                index, *map(json.dumps, one.name.split("/"))
            )
            for index, one in enumerate(candidates)
        )
        query = f"query {{ {fields} }} fragment readmes on Repository {{ {blobs} }}"
        request = self.context.client.build_request(
            "POST", self.graphql, json={"query": query}, headers=make_auth_header(self.token)
        )
        reply = await self.fetch_model(request, CACHE_TTL_SECONDS, GraphReply)
        found: dict[str, dict[str, bytes]] = {}
        for index, candidate in enumerate(candidates):
            for number, name in enumerate(_README_NAMES):
                blob = (reply.data.get(f"r{index}") or {}).get(f"f{number}")
                if isinstance(blob, dict) and isinstance(text := blob.get("text"), str):
                    found.setdefault(candidate.name, {name: text.encode()})
        return found

    def _build_get_request(self, path: str, **params: str) -> httpx.Request:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": _API_VERSION}
        return self.context.client.build_request(
            "GET", self.api + path, params=params or None, headers=headers | make_auth_header(self.token)
        )


def _get_branch_ref(candidate: Candidate, prefix: str = "refs/heads/") -> str:
    """Return the default branch of `candidate` with `prefix`, because a tag may have the same name."""
    return prefix + quote(candidate.default_branch) if candidate.default_branch else "HEAD"
