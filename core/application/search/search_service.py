from typing import Literal

from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.application.runtime.records import get_thread
from core.domain.paging import take_page
from protocol.errors import WorkbenchError
from protocol.limits import KIB, MAX_ITEM_BYTES, MAX_PAGE_BYTES
from protocol.search import (
    KeptSearch,
    ProgressStatus,
    SearchEntry,
    SearchFailure,
    SearchListParams,
    SearchListResult,
    SearchProgress,
    SearchReport,
    SearchRunParams,
    Stage,
)

# Space for the request beside the report in an Item.
_ITEM_MARGIN_BYTES = 32 * KIB


@method("search/run", Order.LONG)
async def run_search(context: RequestContext, params: SearchRunParams) -> SearchReport:
    """Find projects for a need, on GitHub or among local ones, and cite the lines that prove each claim."""
    from core.application.search.run import SearchRun  # Slow to load, and of no use to search/list.

    projects = [
        context.projects.get_verified_project(project_id) for project_id in dict.fromkeys(params.project_ids)
    ]
    if params.thread_id:
        get_thread(context.database, params.thread_id)

    def report_progress(stage: Stage, status: ProgressStatus, text: str) -> None:
        context.session.notify(
            SearchProgress(
                run_id=params.run_id, thread_id=params.thread_id, stage=stage, status=status, message=text
            )
        )

    def store_outcome(outcome: SearchReport | SearchFailure) -> None:
        if params.thread_id:
            get_thread(context.database, params.thread_id)
            status: Literal["failed", "completed"] = "failed" if outcome.status == "failed" else "completed"
            payload = KeptSearch(
                query=search.query,
                repositories=search.repositories,
                project_ids=[project.id for project in projects],
                max_results=params.max_results,
                report=outcome,
            ).model_dump(mode="json")
            prompt = f"Search: {search.query}"
            context.turns.record_standalone_item(
                params.thread_id, prompt, "artifact", status, outcome.summary, payload
            )

    search = SearchRun(params, projects, report_progress)
    outcome = await search.execute_search(
        MAX_ITEM_BYTES - _ITEM_MARGIN_BYTES if params.thread_id else MAX_PAGE_BYTES, store_outcome
    )
    if isinstance(outcome, SearchReport):
        return outcome
    if outcome.failure_class != "report_delivery":
        store_outcome(outcome)
    raise WorkbenchError(
        "SEARCH_FAILED", outcome.summary, details=outcome.model_dump(mode="json"), retryable=outcome.retryable
    )


@method("search/list")
def list_searches(context: RequestContext, params: SearchListParams) -> SearchListResult:
    """List the searches that are stored in a Thread, newest first."""
    get_thread(context.database, params.thread_id)
    items = context.database.items.iter_search_reports(params.thread_id, params.offset)
    entries = (
        SearchEntry(
            turn_id=item.turn_id,
            query=item.payload["query"],
            status=item.payload["report"]["status"],
            summary=item.summary,
            created_at=item.created_at,
        )
        for item in items
    )
    searches, more = take_page(entries, params.limit)
    return SearchListResult(searches=searches, next_offset=params.offset + len(searches) if more else None)
