"""The orchestrator: it runs the stages in order, inside the deadline, and ends in a report or a failure."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Literal

from core.adapters.tasks import gather_all
from core.application.projects.settings_service import load_effective_settings
from core.application.search.agent_spec import list_usable_agents, write_spec_with_agent
from core.application.search.discovery import Discovery
from core.application.search.evidence import EvidenceCollector
from core.application.search.repository_reader import RepositoryReader
from core.application.search.trace import ProgressCallback, RunFailure, RunTracer, make_provider_failure
from core.domain.search import ranking, report
from core.domain.search.candidates import Candidate, Results, merge_results, parse_full_name
from core.domain.search.evaluation import ProjectEvaluation, list_must_haves
from core.domain.search.faults import TRANSIENT_FAULT_KINDS, ProviderFault
from core.domain.search.parser import ParsedRequest, parse_request
from core.domain.search.query_plan import plan_queries
from core.domain.settings import Settings
from protocol.errors import WorkbenchError
from protocol.project import Project
from protocol.search import (
    ProjectReport,
    SearchFailure,
    SearchReport,
    SearchRunParams,
    SearchSpec,
    SpecSource,
)

if TYPE_CHECKING:
    from core.adapters.search.providers import Providers

MAX_GITHUB_REQUESTS = 25


class SearchRun:
    def __init__(
        self, params: SearchRunParams, projects: Sequence[Project], report_progress: ProgressCallback
    ) -> None:
        self._params = params
        self._projects = projects
        self._is_named = bool(projects or params.repositories)
        self._trace = RunTracer(params.timeout_seconds, report_progress)
        self._settings = Settings({}, {})
        self._providers: Providers | None = None
        self.repositories: list[str] = []
        self.query = ""

    async def execute_search(
        self, max_bytes: int, store_outcome: Callable[[SearchReport], None]
    ) -> SearchReport | SearchFailure:
        """Run the stages, and return a report of at most `max_bytes` or a failure. `store_outcome` stores the
        report.
        """
        try:
            async with asyncio.timeout_at(self._trace.deadline), contextlib.AsyncExitStack() as exit_stack:
                return await self._run_stages(exit_stack, max_bytes, store_outcome)
        except RunFailure as error:
            failure = error
        except TimeoutError:
            message = (
                f"The run exceeded `timeoutSeconds` ({self._params.timeout_seconds}). Pass a larger value."
            )
            failure = RunFailure("execution", message, retryable=True)
        except Exception as error:
            is_delivery = self._trace.current.name == "report_delivery"
            cause = self._settings.redact_secrets(f"{type(error).__name__}: {error}")[:300]
            logging.error("The search failed in %s with %s", self._trace.current.name, cause)
            message = f"The run stopped at an unexpected error. {cause}"
            failure = RunFailure(
                "report_delivery" if is_delivery else "execution", message, retryable=is_delivery
            )
        self._trace.fail_stage(failure.message)
        trace = self._trace.build_run_trace()
        return report.build_failure(
            self.query, failure.failure_class, failure.retryable, trace, self._trace.usage
        )

    async def _run_stages(
        self,
        exit_stack: contextlib.AsyncExitStack,
        max_bytes: int,
        store_outcome: Callable[[SearchReport], None],
    ) -> SearchReport:
        trace, params = self._trace, self._params
        with trace.open_stage("parse", "Reading the request.") as stage:
            await self._prepare_providers(exit_stack)
            request, source = await self._parse_request()
            spec = request.spec
            stage.summary = f"Must have: {'; '.join(feature.feature for feature in list_must_haves(spec))}."
        with trace.open_stage("discovery", "Looking for candidates.") as stage:
            results: Results = []
            if self._providers and not self._is_named:
                queries = await asyncio.to_thread(plan_queries, spec)
                request = replace(request, spec=spec.model_copy(update={"queries": queries}))
                results = await Discovery(self._providers, trace).run_queries(spec, queries)
            ranked = merge_results(results, spec)
            stage.summary = (
                "Skipped: the projects were named." if self._is_named else f"Candidates: {len(ranked)}."
            )
        with trace.open_stage("evidence", "Reading READMEs, docs and source.") as stage:
            evaluations = await self._collect_evidence(spec, ranked, results)
            files = sum(evaluation.files_read for evaluation in evaluations)
            stage.summary = f"Projects: {sum(one.read != 'none' for one in evaluations)}. Files: {files:,}."
        with trace.open_stage("analysis", "Weighing the evidence.") as stage:
            top, others = ranking.select_top_projects(
                evaluations, spec, None if self._is_named else params.max_results, date.today()
            )
            stage.summary = f"Confirmed: {sum(project.core_confirmed for project in [*top, *others])}."
        with trace.open_stage("report_delivery", "Writing the report.") as stage:
            stage.summary = "The report is ready."
            agents = await self._suggest_agents(source, top)
            outcome = report.Outcome(
                self.query, request, source, top, others, trace.build_run_trace(), trace.usage, agents
            )
            delivered = await asyncio.to_thread(report.build_report, outcome, params.diagnostics, max_bytes)
            if delivered is None:
                message = (
                    f"The report exceeds {max_bytes:,} bytes. Pass a smaller `maxResults` or fewer features."
                )
                raise RunFailure("report_delivery", message)
            store_outcome(delivered)
        return delivered

    async def _prepare_providers(self, exit_stack: contextlib.AsyncExitStack) -> None:
        try:
            self._settings = load_effective_settings()
            self.query = self._settings.redact_secrets(self._params.query).strip()
            for text in self._params.repositories:
                if (name := parse_full_name(text)) is None:
                    shown = self._settings.redact_secrets(text)
                    raise RunFailure(
                        "invalid_request",
                        f"`repositories` has “{shown}”; expected OWNER/NAME or a GitHub URL.",
                    )
                self.repositories.append(self._settings.redact_secrets(name))
            # A search of local projects alone touches no network, not even an LLM or an agent.
            if self.repositories or not self._projects:
                self._settings.validate_all()
                self._providers = await asyncio.to_thread(self._create_providers)
                exit_stack.push_async_callback(self._providers.close_connections)
        except (WorkbenchError, ProviderFault) as error:
            raise RunFailure("invalid_request", error.message) from None

    def _create_providers(self) -> Providers:
        from core.adapters.search.providers import Providers

        return Providers(
            self._settings,
            self._trace.usage,
            lambda: self._trace.request_deadline,
            # Each repository that is named must be read, at a record and an archive apiece.
            github_budget=max(MAX_GITHUB_REQUESTS, 2 * len(self.repositories)),
            refresh=self._params.refresh,
        )

    async def _parse_request(self) -> tuple[ParsedRequest, SpecSource]:
        if spec := self._params.spec:
            self.query = self.query or ", ".join(feature.feature for feature in list_must_haves(spec))
            return ParsedRequest(spec), "given"
        agent = self._settings.get("searchAgent")
        if self.query and self._providers and (agent or self._providers.has_llm):
            source: Literal["agent", "llm"] = "agent" if agent else "llm"
            try:
                return ParsedRequest(await self._write_spec(self._providers, agent)), source
            except ProviderFault as fault:
                self._trace.record_fault(source, "writing the spec", fault)
        if request := await asyncio.to_thread(parse_request, self.query):
            return request, "parser"
        message = (
            "The request names nothing to look for. Say what kind of project you need, and what it must do."
        )
        raise RunFailure("invalid_request", message)

    async def _write_spec(self, providers: Providers, agent: str | None) -> SearchSpec:
        """Have `agent` write the spec, or without one the LLM."""
        if agent is None:
            return await providers.write_spec_with_llm(self.query)
        self._trace.send_progress(f"Asking {agent} to write the spec.")
        return await providers.load_spec(
            agent,
            self.query,
            lambda request: write_spec_with_agent(agent, request, self._trace.request_deadline),
        )

    async def _suggest_agents(self, source: SpecSource, top: Sequence[ProjectReport]) -> list[str]:
        """List the agents to offer if the parser's spec found no reliable project in `top`, and none is chosen."""
        is_weak = source == "parser" and not any(project.tier == "reliable" for project in top)
        if not is_weak or not self._providers or self._settings.get("searchAgent"):
            return []
        return await asyncio.to_thread(list_usable_agents)

    async def _collect_evidence(
        self, spec: SearchSpec, ranked: Sequence[Candidate], results: Results
    ) -> list[ProjectEvaluation]:
        evidence = EvidenceCollector(spec, self._settings, self._trace)
        evaluations = []
        if self._providers:
            repositories = RepositoryReader(self._providers.github, evidence)
            if self.repositories:
                evaluations = await repositories.read_named(self.repositories)
            else:
                evaluations = await repositories.read_best(ranked, results, self._params.max_results)
        evaluations += await gather_all(
            evidence.evaluate_local_project(project, self._projects) for project in self._projects
        )
        faults = [evaluation.fault for evaluation in evaluations if evaluation.fault]
        is_down = any(fault.kind in TRANSIENT_FAULT_KINDS or fault.kind == "unauthorized" for fault in faults)
        if is_down and all(evaluation.read == "none" for evaluation in evaluations):
            raise (
                make_provider_failure("No project could be read.", faults)
                if self._providers
                else TimeoutError
            )
        return evaluations
