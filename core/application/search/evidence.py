"""Runs the gate on one project at a time, so that only one project's files are in memory."""

import asyncio
import dataclasses
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

from core.adapters.search.local import read_directory
from core.application.search.trace import RunTracer
from core.domain.search.candidates import Candidate
from core.domain.search.encoding import convert_to_utf8
from core.domain.search.evaluation import ProjectEvaluation, evaluate_project, make_unread_evaluation
from core.domain.search.faults import ProviderFault
from core.domain.search.gate import ProjectContent
from core.domain.search.ranking import compute_evidence_score
from core.domain.search.snapshot import Snapshot
from core.domain.settings import Settings
from protocol.paths import from_wire
from protocol.project import Project
from protocol.search import SearchSpec

# Left for ranking and the report.
_REPORT_RESERVE_SECONDS = 0.15


class EvidenceCollector:
    def __init__(self, spec: SearchSpec, settings: Settings, trace: RunTracer) -> None:
        self.spec = spec
        self.trace = trace
        self._settings = settings
        self._lock = asyncio.Lock()

    async def evaluate_candidate(
        self, candidate: Candidate, load_snapshot: Callable[[], Awaitable[Snapshot]]
    ) -> ProjectEvaluation:
        try:
            async with asyncio.timeout_at(self.trace.deadline - _REPORT_RESERVE_SECONDS), self._lock:
                snapshot = await load_snapshot()
                evaluation, faults = await asyncio.to_thread(self._evaluate_snapshot, candidate, snapshot)
        except TimeoutError:
            return self.record_unread(
                candidate, ProviderFault("timeout", "The deadline came before it was read.")
            )
        for fault in faults:
            self._record_fault(candidate, fault)
        self.trace.send_progress(f"Read {evaluation.files_read:,} files of {candidate.name}.")
        return evaluation

    async def evaluate_local_project(
        self, project: Project, all_projects: Sequence[Project]
    ) -> ProjectEvaluation:
        root = from_wire(project.canonical_path)
        is_ambiguous = sum(other.display_name == project.display_name for other in all_projects) > 1
        name = project.canonical_path if is_ambiguous else project.display_name
        candidate = Candidate(name, Path(os.fsdecode(root)).as_uri(), project_id=project.id)
        return await self.evaluate_candidate(candidate, lambda: read_directory(root, self.spec))

    def record_unread(self, candidate: Candidate, fault: ProviderFault) -> ProjectEvaluation:
        self._record_fault(candidate, fault)
        return make_unread_evaluation(candidate, self.spec, fault)

    async def score_readme(self, candidate: Candidate, readme: Mapping[str, bytes]) -> tuple[int, bool]:
        """Score `candidate` by its `readme` alone, for screening. Also return whether all of it could be
        decoded.
        """
        texts, fault = convert_to_utf8(readme)
        content = _build_content(candidate, list(texts), texts)
        async with self._lock:
            evaluation = await asyncio.to_thread(evaluate_project, candidate, content, self.spec)
        return compute_evidence_score(evaluation, self.spec), fault is None

    def _evaluate_snapshot(
        self, candidate: Candidate, snapshot: Snapshot
    ) -> tuple[ProjectEvaluation, list[ProviderFault]]:
        # First, as a secret in UTF-16 would not be found.
        texts, unreadable = convert_to_utf8(snapshot.texts)
        texts = {path: self._settings.redact_secrets(texts[path]) for path in sorted(texts)}
        faults = [fault for fault in (snapshot.fault, unreadable) if fault]
        evaluation = evaluate_project(
            candidate, _build_content(candidate, sorted(snapshot.paths), texts), self.spec
        )
        evaluation = dataclasses.replace(
            evaluation,
            commit=snapshot.commit,
            read="none" if not snapshot.paths else "partial" if faults else "full",
            fault=snapshot.fault,
        )
        return evaluation, faults

    def _record_fault(self, candidate: Candidate, fault: ProviderFault) -> None:
        self.trace.record_fault(
            "local" if candidate.project_id else "github", f"reading {candidate.name}", fault
        )


def _build_content(candidate: Candidate, paths: list[str], texts: Mapping[str, bytes]) -> ProjectContent:
    if candidate.project_id:
        # A directory's name is arbitrary, and no verdict may depend on it.
        return ProjectContent((), paths, texts)
    return ProjectContent((candidate.name.rpartition("/")[2],), paths, texts, candidate.labels)
