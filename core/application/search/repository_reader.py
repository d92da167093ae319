"""Selects the repositories to read, and fetches each one's content with the fewest GitHub API requests."""

import asyncio
import contextlib
import dataclasses
import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING

from core.adapters.search.archives import read_archive
from core.adapters.tasks import gather_all
from core.application.search.evidence import EvidenceCollector
from core.domain.search.candidates import (
    MIN_LOOKUP_COUNT,
    Candidate,
    Results,
    deduplicate_candidates,
    promote_channel_leaders,
    select_finalists,
)
from core.domain.search.evaluation import ProjectEvaluation
from core.domain.search.faults import ProviderFault
from core.domain.search.gate import get_readable_kind
from core.domain.search.snapshot import MAX_PATHS, Snapshot, sort_by_read_priority

if TYPE_CHECKING:
    from core.adapters.search.github import Archive, GitHub

MAX_SCREENED_COUNT = 30
FINALIST_COUNT = 9
# A README alone costs the same request as an archive, so without a batch of them more archives are read.
UNSCREENED_FINALIST_COUNT = 12
# GitHub's `size` includes the history, so this is well above the cap on an archive.
MAX_ARCHIVED_SIZE_KIB = 300 * 1024
MAX_SELECTED_FILES = 24


class RepositoryReader:
    def __init__(self, github: GitHub, evidence: EvidenceCollector) -> None:
        self._github = github
        self._evidence = evidence

    async def read_named(self, names: Sequence[str]) -> list[ProjectEvaluation]:
        site = self._github.api.removesuffix("/api/v3").replace("//api.", "//")
        named = deduplicate_candidates([Candidate(name, f"{site}/{name}") for name in names])
        return await self._read_all(named, is_named=True)

    async def read_best(
        self, ranked: Sequence[Candidate], results: Results, max_results: int
    ) -> list[ProjectEvaluation]:
        ranked = promote_channel_leaders(ranked, results)
        scores = (
            await self._screen_candidates(ranked[:MAX_SCREENED_COUNT])
            if len(ranked) > UNSCREENED_FINALIST_COUNT
            else {}
        )
        ranked = promote_channel_leaders(sorted(ranked, key=lambda one: -scores.get(one.name, 0)), results)
        finalist_count = max(FINALIST_COUNT if scores else UNSCREENED_FINALIST_COUNT, max_results)
        if not self._github.has_free_archives:
            finalist_count = min(
                finalist_count, max(self._github.remaining_request_count - MIN_LOOKUP_COUNT, 1)
            )
        # A huge repository is read only in part, so it does not displace one that can be read whole.
        finalist_count += sum(
            candidate.size_kib > MAX_ARCHIVED_SIZE_KIB
            for candidate in select_finalists(ranked, finalist_count)
        )
        return await self._read_all(select_finalists(ranked, finalist_count), is_named=False)

    async def _screen_candidates(self, candidates: Sequence[Candidate]) -> dict[str, int]:
        self._evidence.trace.send_progress(f"Screening {len(candidates)} candidates by README.")
        try:
            readmes = await self._github.fetch_readmes(candidates)
        except ProviderFault as fault:
            self._evidence.trace.record_fault("github", "screening READMEs", fault)
            return {}
        scores, fully_read = {}, set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._github.context.get_remaining_seconds() / 4):
                for candidate in candidates:
                    if readme := readmes.get(candidate.name):
                        scores[candidate.name], is_whole = await self._evidence.score_readme(
                            candidate, readme
                        )
                        if is_whole:
                            fully_read.add(candidate.name)
        if not scores:
            return {}
        # A README in a legacy encoding, or under a name that was not tried, is no sign of a poor match.
        median_score = statistics.median_low(scores.values())
        return {
            one.name: max(scores.get(one.name, 0), 0 if one.name in fully_read else median_score)
            for one in candidates
        }

    async def _read_all(self, chosen: Sequence[Candidate], *, is_named: bool) -> list[ProjectEvaluation]:
        evaluations, found = [], []
        for candidate, record in zip(
            chosen, await gather_all(map(self._resolve_candidate, chosen)), strict=True
        ):
            if isinstance(record, Candidate):
                found.append(record)
            elif is_named or record.kind != "not_found":  # A web result need not be a repository at all.
                evaluations.append(self._evidence.record_unread(candidate, record))
        found = deduplicate_candidates(found)
        evaluations += await gather_all(
            self._read_archive(one) for one in found if one.size_kib <= MAX_ARCHIVED_SIZE_KIB
        )
        # Last, so that they share what the others left of the budget.
        huge = [candidate for candidate in found if candidate.size_kib > MAX_ARCHIVED_SIZE_KIB]
        request_budget = self._github.remaining_request_count // max(len(huge), 1)
        return evaluations + await gather_all(
            self._read_chosen_files(candidate, request_budget) for candidate in huge
        )

    async def _resolve_candidate(self, candidate: Candidate) -> Candidate | ProviderFault:
        if candidate.default_branch:
            return candidate
        try:
            return dataclasses.replace(
                await self._github.fetch_repository(candidate.name), found_by=candidate.found_by
            )
        except ProviderFault as fault:
            return fault

    async def _read_archive(self, candidate: Candidate) -> ProjectEvaluation:
        async with self._github.download_archive(candidate) as archive:
            evaluation = await self._evidence.evaluate_candidate(
                candidate, lambda: self._unpack_archive(candidate, archive)
            )
        if evaluation.commit is None and evaluation.read != "none":
            with contextlib.suppress(ProviderFault):
                return dataclasses.replace(evaluation, commit=await self._github.fetch_head_commit(candidate))
        return evaluation

    async def _unpack_archive(self, candidate: Candidate, archive: Archive) -> Snapshot:
        snapshot = await asyncio.to_thread(read_archive, archive.file)
        if snapshot.fault and snapshot.fault.kind == "broken_archive":
            await asyncio.to_thread(self._github.context.cache.delete_entry, archive.cache_key)
        fault = snapshot.fault = archive.fault or snapshot.fault
        is_gone = fault is not None and fault.kind in ("not_found", "rejected")
        if not snapshot.paths and (fault is None or (is_gone and candidate.size_kib == 0)):
            snapshot.fault = ProviderFault("empty_repository", "The repository is empty.")
        elif not snapshot.has_readme:
            # Even a whole archive has none if that is a symlink, or marked `export-ignore`.
            await self._add_readme(candidate, snapshot)
        return snapshot

    async def _read_chosen_files(self, candidate: Candidate, request_budget: int) -> ProjectEvaluation:
        github = self._github
        snapshot = Snapshot(
            fault=ProviderFault("too_large", "It is too large to read whole, so files were chosen.")
        )
        with contextlib.suppress(ProviderFault):
            count = (
                MAX_SELECTED_FILES
                if github.has_free_files
                else min(request_budget - 2, MAX_SELECTED_FILES // 3)
            )
            snapshot.commit = await github.fetch_head_commit(candidate) if request_budget > 1 else None
            if snapshot.commit and count > 0:
                await self._add_chosen_files(candidate, snapshot, snapshot.commit, count)
        if not snapshot.has_readme:
            await self._add_readme(candidate, snapshot)

        async def get_snapshot() -> Snapshot:
            return snapshot

        return await self._evidence.evaluate_candidate(candidate, get_snapshot)

    async def _add_chosen_files(
        self, candidate: Candidate, snapshot: Snapshot, commit: str, count: int
    ) -> None:
        async def add_file(path: str) -> None:
            with contextlib.suppress(ProviderFault):
                snapshot.texts[path] = await self._github.fetch_file(candidate, commit, path)

        listed = (await self._github.list_files(candidate, commit))[:MAX_PATHS]
        files = await asyncio.to_thread(sort_by_read_priority, listed, self._evidence.spec)
        snapshot.paths = [path for path, _ in files]
        await gather_all(add_file(path) for path, size in files[:count] if get_readable_kind(path, size))

    async def _add_readme(self, candidate: Candidate, snapshot: Snapshot) -> None:
        try:
            path, text = await self._github.fetch_readme(candidate, snapshot.commit)
            if path not in snapshot.texts and snapshot.register_file(path, len(text)):
                snapshot.texts[path] = text
        except ProviderFault as fault:
            if fault.kind != "not_found":
                snapshot.fault = snapshot.fault or fault
