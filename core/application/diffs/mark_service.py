"""The method that marks changes as viewed."""

import contextlib
import posixpath
from collections.abc import Callable, Mapping

from core.adapters.store.review import ViewedPatch
from core.application.diffs.changed_files import iter_comparisons, iter_file_inputs
from core.application.diffs.diff_service import TurnDiffs, create_source_view
from core.application.diffs.pager import DiffView
from core.application.diffs.since_viewed import hash_old_content
from core.application.git.status_cache import StatusCache
from core.application.review.review_service import publish_review_change
from core.application.review.viewed_marks import ViewedMarks
from core.application.runtime.context import RequestContext
from core.application.runtime.method import Order, method
from core.domain.paths import parse_file_path
from protocol.base import Accepted
from protocol.errors import WorkbenchError
from protocol.paths import from_wire, to_wire
from protocol.review import ReviewMarkParams


@method("review/mark", Order.CHANGE)
async def mark_viewed(
    context: RequestContext,
    params: ReviewMarkParams,
    viewed_marks: ViewedMarks,
    get_turn_diffs: Callable[[], TurnDiffs],
    status_cache: StatusCache,
) -> Accepted:
    """Mark changes as viewed, or clear their marks. `git/diff` reports them. Give the source of the diff that was
    viewed, so that `sinceViewed` can compare with it. Other clients get a `thread.updated` event with `viewedPath`,
    which for several files is their common directory, and for a changed comment one with `commentId`.
    """
    requested = [
        (params.path, params.fingerprint),
        *((file.path, file.fingerprint) for file in params.other_files),
    ]
    fingerprints = {to_wire(parse_file_path(path)): fingerprint for path, fingerprint in requested}
    viewed_marks.set_viewed(context.workspace.thread_id, fingerprints, params.viewed)
    publish_review_change(context, {"viewedPath": posixpath.commonpath(fingerprints) or "."})
    if params.viewed:
        # The mark stands without its patch. `sinceViewed` then shows more of the diff.
        with contextlib.suppress(WorkbenchError):
            paths = frozenset(map(from_wire, fingerprints))
            view = await create_source_view(context, get_turn_diffs, status_cache, params, paths)
            turn_diffs = get_turn_diffs() if params.turn_id or params.checkpoint_id else None
            await _store_patches(context, viewed_marks, turn_diffs, view, fingerprints)
    return Accepted(accepted=True)


async def _store_patches(
    context: RequestContext,
    viewed_marks: ViewedMarks,
    turn_diffs: TurnDiffs | None,
    view: DiffView,
    fingerprints: Mapping[str, str],
) -> None:
    """Store the patch of each file of `view` that still has the fingerprint that the reviewer saw."""
    async for comparisons in iter_comparisons(view, []):
        async for inputs in iter_file_inputs(view.repository, comparisons):
            files = [comparison.build_file_diff() for comparison, _ in inputs]
            if turn_diffs:
                await turn_diffs.align_fingerprints(context.workspace, files)
            viewed_marks.store_patches(
                context.workspace.thread_id,
                [
                    ViewedPatch(file.path, file.fingerprint, hash_old_content(old), comparison.patch.body)
                    for file, (comparison, old) in zip(files, inputs, strict=True)
                    if fingerprints.get(file.path) == file.fingerprint
                    and old is not None
                    and not (file.binary or file.too_large or file.staged_only or comparison.read_only_reason)
                ],
            )
