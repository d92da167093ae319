"""The diff method."""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Protocol

from core.adapters.git.history import read_commit, require_commit
from core.adapters.git.patches import DiffOptions
from core.adapters.git.tree_diff import list_changes_since, list_tree_changes
from core.application.diffs.pager import DiffPager, DiffView
from core.application.diffs.since_viewed import narrow_to_unviewed_lines
from core.application.git.base import apply_default_base, resolve_diff_base
from core.application.git.status_cache import StatusCache
from core.application.review.viewed_marks import ViewedMarks
from core.application.runtime.context import RequestContext
from core.application.runtime.method import method
from core.application.runtime.workspace import Workspace
from core.domain.git.changes import ChangeListing, hash_values
from core.domain.paging import make_paging_error
from core.domain.paths import parse_path
from protocol.errors import WorkbenchError
from protocol.git import DiffSourceParams, FileDiff, GitDiffParams, GitDiffResult
from protocol.limits import MAX_DIFF_FILES


class TurnDiffs(Protocol):
    """The diffs of Turns and checkpoints, which the `turns` package supplies."""

    async def create_view(
        self, workspace: Workspace, turn_id: str, paths: frozenset[bytes], options: DiffOptions
    ) -> DiffView: ...

    async def create_checkpoint_view(
        self, workspace: Workspace, checkpoint_id: str, paths: frozenset[bytes], options: DiffOptions
    ) -> DiffView: ...

    async def align_fingerprints(
        self, workspace: Workspace, files: Sequence[FileDiff]
    ) -> dict[str, list[str]]: ...


@method("git/diff")
async def get_diff(
    context: RequestContext,
    params: GitDiffParams,
    diff_pager: DiffPager,
    get_turn_diffs: Callable[[], TurnDiffs],
    viewed_marks: ViewedMarks,
    status_cache: StatusCache,
) -> GitDiffResult:
    """Return the changed files in path order, including untracked ones. The scope `all` compares HEAD with
    the working tree, `staged` HEAD with the index, and `working` the index with the working tree.
    """
    requested_paths = [*(params.paths or ()), *([] if params.path is None else [params.path])]
    paths = frozenset(map(parse_path, requested_paths))
    params = apply_default_base(context.database, params)
    view = await create_diff_view(context, get_turn_diffs, status_cache, params, paths)
    if params.paths == [] and not requested_paths:
        return GitDiffResult(files=[], next_cursor=None)
    if params.since_viewed:
        narrow_files = functools.partial(narrow_to_unviewed_lines, viewed_marks, params.thread_id, view)
        view = view._replace(key=(view.key, "since_viewed"), narrow_files=narrow_files)
    max_files = min(params.limit or MAX_DIFF_FILES, MAX_DIFF_FILES)
    page = await diff_pager.read_page(view, params.cursor, max_files)
    if page.next_cursor and params.limit is None:
        raise make_paging_error("The diff")
    fingerprint_aliases = {}
    if params.turn_id or params.checkpoint_id:
        fingerprint_aliases = await get_turn_diffs().align_fingerprints(context.workspace, page.files)
    viewed_marks.annotate_files(params.thread_id, page.files, fingerprint_aliases)
    if params.unviewed:
        page.files = [file for file in page.files if file.viewed != "yes"]
    if params.ignore_whitespace or params.commit or params.turn_id or params.checkpoint_id:
        for file in page.files:
            file.hunk_scopes = []
    if params.ignore_whitespace:
        # This view hides changes and numbers hunks differently, so its revisions must not pass a check.
        for file in page.files:
            file.revision = hash_values(file.revision)
    return page


async def create_source_view(
    context: RequestContext,
    get_turn_diffs: Callable[[], TurnDiffs],
    status_cache: StatusCache,
    source: DiffSourceParams,
    paths: frozenset[bytes],
) -> DiffView:
    """Return the view that `git/diff` has for `source` with its default options."""
    params = GitDiffParams(**{name: getattr(source, name) for name in DiffSourceParams.model_fields})
    params = apply_default_base(context.database, params)
    return await create_diff_view(context, get_turn_diffs, status_cache, params, paths)


async def create_diff_view(
    context: RequestContext,
    get_turn_diffs: Callable[[], TurnDiffs],
    status_cache: StatusCache,
    params: GitDiffParams,
    paths: frozenset[bytes],
) -> DiffView:
    """Return the view for the Turn, checkpoint, commit, base or scope that `params` selects."""
    if (
        sum(
            map(
                bool,
                (params.base, params.commit, params.turn_id, params.checkpoint_id, params.scope == "working"),
            )
        )
        > 1
    ):
        raise WorkbenchError(
            "INVALID_REQUEST",
            "Give only one of `base`, `commit`, `turnId`, `checkpointId` and the scope `working`.",
        )
    workspace, scope = context.workspace, params.scope
    options = DiffOptions(ignore_whitespace=params.ignore_whitespace)
    if params.turn_id:
        return await get_turn_diffs().create_view(workspace, params.turn_id, paths, options)
    if params.checkpoint_id:
        return await get_turn_diffs().create_checkpoint_view(workspace, params.checkpoint_id, paths, options)
    repository = await workspace.open_git_repository()
    key = workspace, scope, paths, options
    if params.commit:
        commit = await read_commit(repository, await require_commit(repository, params.commit))
        parent = commit.parents[0] if commit.parents else repository.empty_tree
        return DiffView(
            (key, parent, commit.id),
            repository,
            options,
            functools.partial(list_tree_changes, repository, parent, commit.id, paths),
        )
    base = (
        await resolve_diff_base(context.database, repository, params.thread_id, params.base)
        if params.base
        else None
    )

    async def list_changes(paths: Collection[bytes], start_path: bytes = b"") -> ChangeListing:
        if base:
            return await list_changes_since(repository, base, scope, paths, start_path)
        return (await status_cache.read_status(repository, paths, start_path)).list_changes(scope)

    return DiffView(
        (key, base),
        repository,
        options,
        functools.partial(list_changes, paths),
        list_changes,
        status_cache.find_watched_status(repository),
    )
