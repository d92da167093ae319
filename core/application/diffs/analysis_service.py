"""The method that analyzes a whole change. It is separate from `git/diff`, whose pages cost only what they show."""

import hashlib
from collections.abc import Callable

from pydantic_core import to_json

from core.application.diffs.analyzer import analyze_view
from core.application.diffs.diff_service import TurnDiffs, create_source_view
from core.application.git.status_cache import StatusCache
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain.paging import decode_cursor, encode_cursor, take_page
from protocol.analysis import FileAnalysis, MovedBlock, ReviewAnalyzeParams, ReviewAnalyzeResult
from protocol.errors import WorkbenchError


class AnalysisCache:
    """Holds the last analysis that exceeded a page, so that reading all its pages takes linear time."""

    def __init__(self) -> None:
        self.key: tuple[str, str] | None = None
        self.items: list[FileAnalysis | MovedBlock] = []


@method("review/analyze", Order.LONG)
async def analyze_change(
    context: RequestContext,
    params: ReviewAnalyzeParams,
    analysis_cache: AnalysisCache,
    get_turn_diffs: Callable[[], TurnDiffs],
    status_cache: StatusCache,
) -> ReviewAnalyzeResult:
    """Return what a reviewer need not read line by line: moved code, generated files, and files that have the same
    edit. A result applies to a file of `git/diff` only while the fingerprints are equal.
    """
    expected_digest, offset = decode_cursor(params.cursor, str, int) if params.cursor else ("", 0)
    digest, items = expected_digest, analysis_cache.items
    if analysis_cache.key != (params.thread_id, expected_digest):
        view = await create_source_view(context, get_turn_diffs, status_cache, params, frozenset())
        turn_diffs = get_turn_diffs() if params.turn_id or params.checkpoint_id else None
        items = await analyze_view(context.workspace, view, params.commit, turn_diffs)
        digest = hashlib.sha256(to_json(items)).hexdigest()
    if params.cursor and digest != expected_digest:
        raise WorkbenchError(
            "CONFLICT", "The diff changed after `cursor` was returned. Request the first page again."
        )
    offset = max(offset, 0)
    page, has_more = take_page(items[offset:], len(items))
    if has_more:
        analysis_cache.key, analysis_cache.items = (params.thread_id, digest), items
    return ReviewAnalyzeResult(
        files=[item for item in page if isinstance(item, FileAnalysis)],
        moves=[item for item in page if isinstance(item, MovedBlock)],
        next_cursor=encode_cursor(digest, offset + len(page)) if has_more else None,
    )
