"""search/run: what is asked for, the report, its trace, and the failure artifact."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from protocol.base import Id, Notification, Offset, Params, ThreadParams, Timestamp, WireModel

MAX_FEATURES = 40
MAX_ALIASES = 32
MAX_PROJECTS = 20
MAX_PHRASE_CHARS = 200

Stage = Literal["parse", "discovery", "evidence", "analysis", "report_delivery"]
StageStatus = Literal["completed", "partial", "failed", "not_started"]
ProgressStatus = Literal["running", "completed", "partial", "failed"]
Channel = Literal["repository", "code", "topic", "issue", "web"]
FeatureStatus = Literal["supported", "different", "missing", "unknown"]
Priority = Literal["must_have", "nice_to_have", "excluded"]
Tier = Literal["reliable", "reference", "adjacent"]
ReadDepth = Literal["full", "partial", "none"]
SpecSource = Literal["given", "llm", "agent", "parser"]
ConstraintKind = Literal["language", "license", "maintenance"]
Provider = Literal["github", "llm", "agent", "tavily", "local"]
FailureClass = Literal["invalid_request", "provider", "execution", "report_delivery"]
FaultKind = Literal[
    "rate_limit",
    "secondary_rate_limit",
    "request_budget",
    "incomplete_results",
    "too_large",
    "timeout",
    "network",
    "server_error",
    "unauthorized",
    "forbidden",
    "not_found",
    "rejected",
    "invalid_response",
    "empty_repository",
    "broken_archive",
    "unreadable_text",
    "not_configured",
]

Phrase = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PHRASE_CHARS, pattern=r"\S")
]
Phrases = Annotated[list[Phrase], Field(max_length=MAX_ALIASES)]


class FeatureSpec(Params):
    feature: Phrase
    aliases: Phrases = Field(default=[], description="Other wordings that count as this feature.")
    components: dict[Phrase, Phrases] = Field(
        default={},
        max_length=8,
        description="Parts, each with its aliases, that one statement must all hold. They replace `aliases`.",
    )


class ChannelQueries(Params):
    """Plain words for each channel, best first. Search qualifiers and operators are removed."""

    repository: Phrases = Field(default=[])
    code: Phrases = Field(default=[])
    topic: Phrases = Field(default=[])
    issue: Phrases = Field(default=[])
    web: Phrases = Field(default=[])


class SearchSpec(Params):
    """What a request means. Put the kind of project first among the must-haves."""

    must_have: list[FeatureSpec] = Field(description="At least one, unless `alternativeTo` is given.")
    nice_to_have: list[FeatureSpec] = Field(default=[])
    exclusions: list[FeatureSpec] = Field(default=[])
    language: Phrase | None = Field(default=None, description="The programming language asked for, if any.")
    license: Phrase | None = Field(
        default=None,
        description='An SPDX id or its start, "permissive" or "copyleft". Join several with " or "; "not " negates.',
    )
    maintained: bool = Field(
        default=False, description="It must have had a push within a year, and not be archived."
    )
    alternative_to: Phrase | None = Field(
        default=None, description="A product to replace. It is judged as a must-have, after the others."
    )
    queries: ChannelQueries | None = Field(default=None, description="Derived from the features if left out.")

    @model_validator(mode="after")
    def _validate_feature_count(self) -> Self:
        if not self.must_have and not self.alternative_to:
            raise ValueError("mustHave is empty; it needs at least 1 feature unless alternativeTo is given")
        count = len(self.must_have) + len(self.nice_to_have) + len(self.exclusions)
        if count > MAX_FEATURES:
            raise ValueError(f"the spec has {count} features; the limit is {MAX_FEATURES}")
        return self


class SearchRunParams(Params):
    query: str = Field(max_length=2000, description="The need, in plain English or Chinese.")
    spec: SearchSpec | None = Field(default=None, description="Skips parsing.")
    repositories: list[Phrase] = Field(
        default=[], max_length=MAX_PROJECTS, description="Compare these (owner/name) and skip discovery."
    )
    project_ids: list[Id] = Field(
        default=[], max_length=MAX_PROJECTS, description="Check these local projects and skip discovery."
    )
    max_results: int = Field(default=3, ge=1, le=MAX_PROJECTS)
    diagnostics: bool = Field(default=False, description="Add the requirement, all evidence and the trace.")
    thread_id: Id | None = Field(default=None, description="Keep the report in this Thread's history.")
    timeout_seconds: int = Field(default=120, ge=1, le=1800, description="The deadline of the whole run.")
    refresh: bool = Field(default=False, description="Ask the providers again instead of the disk cache.")
    run_id: Id | None = Field(default=None, description="Repeated in this run's search.progress.")


class EvidenceReference(WireModel):
    kind: Literal["readme", "docs", "path", "source", "record"] = Field(
        description="`record` is the repository's description and topics, cited only for `alternativeTo`."
    )
    locator: str = Field(description="The file's path in its project.")
    excerpt: str
    matched_aliases: list[str]
    line_start: int | None
    line_end: int | None
    url: str | None = Field(description="Pinned to the commit. Null for a local project.")


class FeatureCoverage(WireModel):
    feature: str
    priority: Priority
    status: FeatureStatus
    references: list[EvidenceReference]
    closest: list[EvidenceReference] = Field(
        default=[], description="For `unknown`, the lines that come closest. They are unverified."
    )


class ConstraintCheck(WireModel):
    kind: ConstraintKind
    expected: str
    status: Literal["met", "unmet", "unknown"]
    evidence: str = Field(description="What the repository's record says.")


class ProjectReport(WireModel):
    repo: str = Field(description="owner/name, or a local project's name (its path, if two share one).")
    project_id: str | None
    url: str
    commit: str | None = Field(description="Null for a local project, whose working tree is read.")
    description: str | None
    stars: int | None
    language: str | None
    license: str | None
    archived: bool
    found_by: list[Channel]
    read: ReadDepth
    files_read: int
    tier: Tier
    score: int = Field(ge=0, le=100)
    core_confirmed: bool = Field(description="Every must-have is supported.")
    objections: list[str] = Field(
        description="What keeps it from `reliable`, other than an unproven must-have."
    )
    recommendation: str
    coverage: list[FeatureCoverage]
    constraints: list[ConstraintCheck] = Field(default=[])


class ProjectSummary(WireModel):
    repo: str
    url: str
    read: ReadDepth
    closest: EvidenceReference | None = Field(
        description="Its best line for any must-have. It is unverified."
    )


class SpellingCorrection(WireModel):
    typed: str
    corrected: str


class SearchUsage(WireModel):
    github_requests: int = 0
    github_downloads: int = Field(default=0, description="Archives and files, which use no API quota.")
    llm_requests: int = 0
    llm_input_tokens: int = 0
    llm_output_tokens: int = 0
    tavily_credits: int = 0
    cache_hits: int = 0
    elapsed_ms: int = 0


class ProviderEvent(WireModel):
    provider: Provider
    operation: str
    outcome: Literal["failed", "limited"]
    kind: FaultKind
    stage: Stage
    message: str


class StageTrace(WireModel):
    name: Stage
    status: StageStatus = "not_started"
    summary: str = ""
    duration_ms: int = 0


class QueryTrace(WireModel):
    channel: Channel
    query: str
    status: Literal["completed", "failed", "skipped"]
    results: int


class RunTrace(WireModel):
    status: Literal["completed", "partial", "failed"]
    stages: list[StageTrace]
    queries: list[QueryTrace]
    provider_events: list[ProviderEvent]


class DecisionBrief(WireModel):
    best_project: str | None
    confirmed: list[str]
    gaps: list[str]
    next_step: str


class SearchDiagnostics(WireModel):
    requirement: SearchSpec = Field(description="Edit it and send it back as `spec` to run again.")
    requirement_source: SpecSource
    decision_brief: DecisionBrief
    other_projects: list[ProjectReport] = Field(description="Those that were read and did not make the top.")
    run_trace: RunTrace


class SearchReport(WireModel):
    status: Literal["completed", "partial"]
    summary: str
    report_markdown: str
    top_projects: list[ProjectReport]
    also_read: list[ProjectSummary] = Field(default=[], description="The projects that did not make the top.")
    ignored: list[str] = Field(
        default=[], description="The parts of the request that the parser did not use."
    )
    corrections: list[SpellingCorrection] = Field(default=[])
    suggested_agents: list[str] = Field(
        default=[],
        description="For a weak result of the parser's spec: the installed agents that `searchAgent` could name.",
    )
    usage: SearchUsage
    diagnostics: SearchDiagnostics | None = None


class SearchFailure(WireModel):
    """The `details` of a SEARCH_FAILED error."""

    status: Literal["failed"] = "failed"
    failure_class: FailureClass
    stage: Stage
    summary: str
    retryable: bool
    stages_done: list[Stage]
    stages_not_started: list[Stage]
    report_markdown: str
    usage: SearchUsage
    run_trace: RunTrace


class KeptSearch(WireModel):
    """The payload of the `artifact` Item that keeps a search in a Thread."""

    type: Literal["search_report"] = "search_report"
    query: str
    repositories: list[str]
    project_ids: list[str]
    max_results: int
    report: SearchReport | SearchFailure


class SearchListParams(ThreadParams):
    limit: int = Field(default=20, ge=1, le=100)
    offset: Offset = 0


class SearchEntry(WireModel):
    turn_id: str = Field(description="`turn/read` gives its one Item, whose payload is a KeptSearch.")
    query: str
    status: Literal["completed", "partial", "failed"]
    summary: str
    created_at: Timestamp


class SearchListResult(WireModel):
    searches: list[SearchEntry]
    next_offset: int | None


class SearchProgress(Notification):
    """Sent when a stage opens, as its work advances, and when it closes."""

    method: ClassVar[str] = "search.progress"

    run_id: str | None
    thread_id: str | None
    stage: Stage
    status: ProgressStatus
    message: str
